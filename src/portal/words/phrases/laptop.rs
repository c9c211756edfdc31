//! Working from one's own machine, and the terminal.

phrases! {
    laptop: "Laptop", "本機連線";
    laptop_title: "From your laptop", "從您的電腦連線";
    get_gsp(version): "You need the program gsp, in version {version}, which your admin can give you. You need no kubeconfig and no key.",
        "您需要 {version} 版的 gsp 程式，可向管理員索取；不需要 kubeconfig，也不需要金鑰。";
    step_sign_in: "Sign in. On a machine with no browser, open the address that it prints on any other.",
        "登入。若這台電腦沒有瀏覽器，請在其他電腦開啟它顯示的網址。";
    step_shell: "Open a shell in one of your Sites, copy files to it, or reach one of its ports.",
        "在您的服務中開啟終端機、複製檔案，或連到它的連接埠。";
    step_editor: "Set up ssh once, for scp, sftp, rsync and VS Code's Remote-SSH.", "設定一次 ssh，即可使用 scp、sftp、rsync 與 VS Code 的 Remote-SSH。";
    step_run: "Run a command as a job, with your home folder and the project's datasets.", "以工作的形式執行指令，並使用您的家目錄與專案資料集。";
    step_token: "Make a token that lets a script call one app.", "建立權杖，讓腳本呼叫單一應用程式。";
    your_code: "Your code for gsp login", "gsp login 的驗證碼";
    paste_the_code(user): "Paste it where gsp login asks for it, within ten minutes. That machine is then signed in as {user}.",
        "請在十分鐘內貼到 gsp login 的提示處，該電腦就會以 {user} 的身分登入。";
    give_the_code_to_nobody: "Give it to nobody. If you did not just run gsp login yourself, close this page.",
        "請勿交給任何人。如果您剛才沒有親自執行 gsp login，請關閉這個頁面。";
    terminal: "Terminal", "終端機";
    the_terminal_has_ended: "This terminal has ended.", "這個終端機已結束。";
    open_another: "Open another", "重新開啟";
    no_terminal_library(name): "This portal runs without xterm.js; its admin gives the folder with --xterm-folder. Meanwhile, use: gsp ssh {name}",
        "這個入口網站沒有 xterm.js，管理員可用 --xterm-folder 指定。目前請改用：gsp ssh {name}";
}
