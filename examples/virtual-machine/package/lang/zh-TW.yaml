Virtual machine: 虛擬機器
A Linux server in OpenStack that you reach by SSH, with a floating IP if you want one.: OpenStack 中以 SSH 連線的 Linux 伺服器，可選用浮動 IP。
Compute: 運算
Size: 規格
Image: 映像檔
Zone: 可用區域
SSH key: SSH 金鑰
Network: 網路
Public network: 公用網路
The cloud's external network, if you want a floating IP.: 若需要浮動 IP，請選擇雲端的外部網路。
