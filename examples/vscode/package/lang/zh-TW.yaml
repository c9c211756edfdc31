VS Code in the browser, with the same files as your notebook.: 瀏覽器中的 VS Code，檔案與您的筆記本相同。
Machine learning: 機器學習
