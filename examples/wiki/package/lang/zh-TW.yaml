A wiki with its own PostgreSQL database. The data and its password outlive the Site.: 附有專屬 PostgreSQL 資料庫的維基網站，刪除服務後資料與密碼仍會保留。
Web: 網站
For the wiki, and again for its database.: 維基與它的資料庫各使用一份。
Storage in GiB: 儲存空間（GiB）
