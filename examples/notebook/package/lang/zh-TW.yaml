GPU notebook: GPU 筆記本
JupyterLab, with your home directory and the project's volume.: JupyterLab，可使用您的家目錄與專案磁碟區。
Machine learning: 機器學習
You need none to open the notebook from here. If you leave it empty one is generated.: 從這裡開啟筆記本不需要密碼。留空會自動產生。
