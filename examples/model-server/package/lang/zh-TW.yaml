Model server: 模型伺服器
Serves a model from the project's volume through vLLM's OpenAI API, with more replicas under load.: 以 vLLM 的 OpenAI API 提供專案磁碟區中的模型，負載高時會增加副本。
Machine learning: 機器學習
Model: 模型
Scaling: 自動擴充
A folder within the project's shared/models.: 專案 shared/models 中的資料夾。
API key: API 金鑰
If you leave it empty one is generated, and the Site's page shows it to you.: 留空會自動產生，可在服務頁面查看。
Most replicas: 副本數上限
Add replicas for: 增加副本的依據
Waiting requests are the better sign for a GPU, and need KEDA and Prometheus in the cluster.: 對 GPU 而言，等候中的請求數較準確，但叢集需要有 KEDA 與 Prometheus。
Give a folder's name, with no slash.: 請填入資料夾名稱，不含斜線。
