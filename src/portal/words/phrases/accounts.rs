//! Signing in, projects, apps, kept data and usage.

phrases! {
    site_is_open_to_owner:
        "this Site is open to its owner and the project's admins, and to the project only if its owner shares it",
        "這個服務只開放給擁有者與專案管理員；擁有者分享後，專案成員才能開啟。";
    this_link_has_expired:
        "this link has expired, or the browser keeps no cookies for this address; press Open in the portal again",
        "連結已過期，或瀏覽器未保存這個網址的 Cookie。請在入口網站再按一次「開啟」。";
    there_is_no_site_at_address: "there is no Site at this address; it may have been deleted",
        "這個網址沒有對應的服務，它可能已被刪除。";
    go_to_the_portal: "Go to the portal", "前往入口網站";
    sign_in_again: "Sign in again", "重新登入";
    your_sign_in_has_expired:
        "Your sign-in has expired. Keep this tab open: your work is still here, and goes on once you have signed in again.",
        "登入已逾時。請保持這個分頁開啟：您的工作都還在，重新登入後即可繼續。";
    you_are_signed_out: "You are signed out.", "您已登出。";
    this_site_is_stopped: "This Site is stopped. Keep this tab open if it has unsaved work, and start the Site again.",
        "服務已停止。若有尚未存檔的內容，請保持這個分頁開啟，並重新啟動服務。";
    this_site: "This Site", "這個服務";
    your_sign_in_ends_soon: "Your sign-in ends soon. Sign in again now, and nothing here is interrupted.",
        "登入即將逾時。現在重新登入，這裡的工作就不會中斷。";
    form_is_over_512_kib: "the form is over 512 KiB, or did not arrive whole", "表單超過 512 KiB，或未完整送達。";
    the_request_took_too_long: "the request took too long", "處理時間過久。";
    page_of_another_site: "a page of another site may not send this request", "其他網站的頁面不能送出這個請求。";
    too_many_requests(what, caller, seconds): "too many {what} from {caller}; try again in {seconds} s",
        "操作太頻繁，請在 {seconds} 秒後再試。";
    go_on: "Continue", "繼續";
    opening: "Opening", "正在開啟";
    close_this_tab: "Close this tab, and go on in the one where you were.", "請關閉這個分頁，回到原本的分頁繼續。";
    you_are_signed_in_again: "You are signed in again", "已重新登入";
    this_cannot_be_opened: "This cannot be opened", "無法開啟";
    it_may_still_be_starting:
        "It may still be starting. This page tries again by itself. If that goes on, look at the Site's log.",
        "它可能還在啟動，這個頁面會自動重試。若一直沒有回應，請查看服務的日誌。";
    app_does_not_answer_yet: "The app does not answer yet", "應用程式尚未回應";
    no_volume: "No volume", "沒有磁碟區";
    left_by: "Left by", "原本的服務";
    size: "Size", "大小";
    made: "Made", "建立時間";
    kept_data: "Kept data", "保留的資料";
    about_kept_data:
        "Volumes and passwords that deleted Sites have left. They count against the project's storage.",
        "已刪除的服務留下的磁碟區與密碼，仍會佔用專案的儲存空間。";
    no_deleted_site_has_left_anything: "No deleted Site has left anything", "目前沒有保留的資料";
    reuse: "Reuse", "再次使用";
    remove: "Remove", "移除";
    in_use_by: "In use by ", "使用中：";
    remove_the_data_of_name(name): "Remove the data of {name}?", "要移除 {name} 的資料嗎？";
    files_and_passwords_are_deleted: "Its files and passwords are deleted for good", "其中的檔案與密碼將永久刪除";
    passwords_and_settings_are_deleted: "Its passwords and settings are deleted for good", "其中的密碼與設定將永久刪除";
    files_in_a_home: "Files in a home, or elsewhere on the project's own volume, stay.",
        "家目錄與專案磁碟區中的其他檔案不受影響。";
    sites: "Sites", "服務";
    usage: "Usage", "用量";
    change_project: "Change project", "切換專案";
    project: "Project", "專案";
    skip_to_the_content: "Skip to the content", "跳至主要內容";
    english: "English", "中文";
    sign_out: "Sign out", "登出";
    the_portal_cannot_be_reached: "The portal cannot be reached, so the present state is unknown.",
        "無法連線到入口網站，因此不知道目前的狀態。";
    page_catches_up_by_itself: "This page catches up by itself. Sites run on without the portal.",
        "恢復連線後，頁面會自動更新。服務本身不受影響。";
    no_apps_domain: "GspPlatform/default has no spec.portal.appsDomain",
        "平台尚未設定 spec.portal.appsDomain，請洽平台管理員。";
    open: "Open", "開啟";
    no_pod_has_an_address:
        "None of its pods has an address to open. A cluster with no real machine, such as the demo's, runs no container.",
        "服務的 Pod 都沒有可開啟的位址。沒有實際機器的叢集（例如示範環境）不會執行任何容器。";
    who_may_open_it: "Who may open it", "誰可以開啟";
    it_has_no_address_yet: "It has no address yet. An admin sets portal.appsDomain in the platform.",
        "尚無網址，請管理員在平台設定 portal.appsDomain。";
    every_member_of_the_project: "Every member of the project, who can then use its files.",
        "專案的所有成員，他們也能使用其中的檔案。";
    its_owner: "Its owner, and the project's admins.", "擁有者與專案管理員。";
    sharing_warning:
        "Whoever opens it can do all that its owner can there: read their files, and find the app's password. Change that after you stop sharing.",
        "能開啟的人可以在其中做擁有者能做的一切：讀取擁有者的檔案，也能取得應用程式的密碼。停止分享後請更換密碼。";
    share: "Share", "分享";
    stop_sharing: "Stop sharing", "停止分享";
    your_projects: "Your projects", "我的專案";
    no_project_is_listed_for_you: "No project is listed for you", "沒有列出您的專案";
    if_you_know_your_projects_name:
        "If you know your project's name, type it below. Otherwise ask its admin to add you, by this name:",
        "若您知道專案名稱，請在下方輸入；否則請專案管理員以這個名稱將您加入：";
    open_project_by_name: "Open a project by its name", "輸入名稱以開啟專案";
    sign_in_expired_title: "Your sign-in has expired", "登入已逾時";
    you_may_not_do_that: "You may not do that", "您沒有這項權限";
    nothing_is_here: "Nothing is here", "找不到這個項目";
    please_wait_a_moment: "Please wait a moment", "請稍候再試";
    that_did_not_work: "That did not work", "操作未完成";
    the_projects_sites: "The project's Sites", "專案的服務";
    what_you_typed_is_kept: "What you typed is kept.", "您輸入的內容仍然保留。";
    back_to_the_form: "Back to the form", "返回表單";
    access_token: "Access token", "存取權杖";
    your_kubernetes_bearer_token: "Your Kubernetes bearer token. Your platform's admin can tell you where to get one.",
        "您的 Kubernetes 權杖。取得方式請洽平台管理員。";
    sign_in: "Sign in", "登入";
    start_notebooks: "Start notebooks, databases and other services in your project.",
        "在您的專案中啟動筆記本、資料庫與其他服務。";
    sign_in_with_your_account: "Sign in with your account", "使用您的帳號登入";
    use_a_token_instead: "Use a token instead", "改用權杖";
    sign_in_again_to_go_on: "Your sign-in has expired. Sign in again to go on where you were.",
        "登入已逾時，請重新登入以繼續。";
    that_link_is_no_longer_valid: "That link is no longer valid.", "這個連結已失效。";
    cluster_does_not_accept_that_token: "The cluster does not accept that token. It may have expired.",
        "叢集不接受這個權杖，它可能已過期。";
    that_sign_in_took_too_long: "That sign-in took too long, or began in another browser. Try again.",
        "登入逾時，或是在其他瀏覽器開始的，請再試一次。";
    your_provider_refused: "Your provider refused: ", "身分提供者拒絕登入：";
    your_provider_knows_you:
        "Your provider knows you, but the cluster does not accept its token. An admin must have the API server trust that provider and client.",
        "身分提供者已確認您的身分，但叢集不接受它的權杖。請管理員讓 API 伺服器信任該提供者與用戶端。";
    you_are_still_signed_in:
        "You are still signed in. This signs you out of the portal and of all its apps in this browser. Your Sites run on.",
        "您仍在登入狀態。登出會結束這個瀏覽器中入口網站與所有應用程式的登入，服務則會繼續執行。";
    sign_out_failed(problem): "you are still signed in, since {problem}; try again, or close the browser",
        "目前無法登出，您仍在登入狀態。請再試一次，或關閉瀏覽器。";
    your_provider_could_not_be_told:
        "Your provider could not be told, and may still remember you. On a shared computer, sign out there too, or close the browser.",
        "無法通知身分提供者，它可能仍保留您的登入。若使用公用電腦，請一併在該處登出，或關閉瀏覽器。";
    signing_out: "Signing out", "正在登出";
    try_again: "Try again", "再試一次";
    you_are_signed_out_of_portal: "You are signed out of the portal and its apps", "已登出入口網站與所有應用程式";
    what_your_sites_have_held: "What your Sites have held.", "您的服務佔用的資源。";
    what_projects_sites_have_held: "What the project's Sites have held.", "專案中所有服務佔用的資源。";
    days_are_in_utc: "Days are in UTC.", "日期以 UTC 計。";
    download_csv: "Download CSV", "下載 CSV";
    this_month_so_far: "This is the month so far.", "以下為本月至今的用量。";
    from: "From", "起始日";
    before: "Before", "截止日（不含）";
    nothing_was_held_in_period: "Nothing was held in this period", "這段期間沒有用量";
    gpu_hours: "GPU hours", "GPU 時數";
    cpu_hours: "CPU hours", "CPU 時數";
    each_day: " each day", "（每日）";
    days_in_each_bar(days_in_bar): " each {days_in_bar} days", "（每 {days_in_bar} 日）";
    highest: "Highest: ", "最高：";
    template_column: "Template", "範本";
    gib_hours: "GiB hours", "記憶體 GiB 時數";
    hours_that_are_left_out: "Hours that are left out, because no operator saw when a Site let go: ",
        "因 operator 未運作而無法確認、未計入的時數：";
}
