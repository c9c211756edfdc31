command: 指令
workers: 工作節點數
arguments: 引數
index: 陣列索引
Job: 工作
Runs any command in any image, with your home folder and the project's datasets.: 在任意映像檔中執行指令，並使用您的家目錄與專案資料集。
Machine learning: 機器學習
A line for the shell, as in python train.py. It starts in your home folder.: 一行 shell 指令，例如 python train.py，會在您的家目錄中執行。
A JSON list. With one, the command is a program's name, and no shell is used.: JSON 清單。若有填寫，指令即為程式名稱，且不經過 shell。
The command finds it in GSP_ARRAY_INDEX.: 指令可由 GSP_ARRAY_INDEX 取得這個值。
Give an image's name, as in python:3.13.: 請填寫映像檔名稱，例如 python:3.13。
