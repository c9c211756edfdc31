PostgreSQL: PostgreSQL 資料庫
One PostgreSQL server, whose data outlives the Site.: 一台 PostgreSQL 資料庫伺服器，刪除服務後資料仍會保留。
Databases: 資料庫
Database: 資料庫名稱
Lower-case letters, digits and underscores, not starting with a digit.: 小寫英文字母、數字與底線，不能以數字開頭。
Secret with the key `password`: 含有 `password` 鍵的密鑰
Without one a password is generated, and the Site's page shows it to you.: 未選擇時會自動產生密碼，可在服務頁面查看。
Size: 大小
Storage in GiB: 儲存空間（GiB）
Connections: 連線數
Ready: 就緒
