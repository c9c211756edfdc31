SQL browser: SQL 瀏覽器
pgweb, to look into one of your PostgreSQL Sites and query it.: 以 pgweb 瀏覽並查詢您的 PostgreSQL 服務。
Databases: 資料庫
PostgreSQL Site: PostgreSQL 服務
