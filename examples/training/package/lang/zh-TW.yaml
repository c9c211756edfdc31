script: 訓練腳本
workers: 工作節點數
Distributed training: 分散式訓練
Runs a script from the project's volume with torchrun, on several workers.: 以 torchrun 在多個工作節點上執行專案磁碟區中的腳本。
Machine learning: 機器學習
Its path in the project's shared folder, as in train.py.: 腳本在專案共用資料夾中的路徑，例如 train.py。
