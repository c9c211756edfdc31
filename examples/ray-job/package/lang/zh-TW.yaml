Ray job: Ray 工作
Runs a script from the project's volume on a Ray cluster of its own. It needs KubeRay.: 在專屬的 Ray 叢集上執行專案磁碟區中的腳本。需要 KubeRay。
Machine learning: 機器學習
Script: 腳本
Its path in the project's shared folder, as in train.py.: 腳本在專案共用資料夾中的路徑，例如 train.py。
Workers: 工作節點數
