Web server: 網頁伺服器
Serves a folder of the project's volume with nginx, with an optional password.: 以 nginx 提供專案磁碟區中的資料夾，可設定密碼。
Web: 網站
Server: 伺服器
Access: 存取
Storage: 儲存空間
Part of the project's volume: 專案磁碟區的部分
A notebook sees shared as /project. Only an admin writes to www.: shared 在筆記本中是 /project；www 只有管理員可以寫入。
Folder: 資料夾
A folder within that, if only that is to be served.: 若只要提供其中一個資料夾，請在此填寫。
Image: 映像檔
Replicas: 副本數
Registry login: 映像檔倉庫登入資料
Secrets to mount: 要掛載的密鑰
Password file: 密碼檔
An htpasswd file in a mounted Secret. Without one, whoever may open the Site reads the pages.: 已掛載密鑰中的 htpasswd 檔。未設定時，能開啟這個服務的人都能讀取網頁。
More volumes: 其他磁碟區
A volume mounted below /srv/www is served too.: 掛載在 /srv/www 之下的磁碟區也會一併提供。
a relative path: 須為相對路徑
an absolute path: 須為絕對路徑
