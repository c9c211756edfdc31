script: 訓練腳本
workers: 工作節點數
