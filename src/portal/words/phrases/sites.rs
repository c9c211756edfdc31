//! The list of Sites, and a Site's own pages.

phrases! {
    stop: "Stop", "停止";
    restart: "Restart", "重新啟動";
    confirm_on_site(verb, name): "{verb} {name}?", "要{verb} {name} 嗎？";
    its_work_is_still_running:
        "Its work is still running. That run ends, and what it has not written to a volume is lost.",
        "工作仍在執行。目前的執行會被中止，尚未寫入磁碟區的進度將會遺失。";
    what_you_have_open_there: "What you have open there and have not saved is lost.", "其中尚未存檔的內容將會遺失。";
    unchanged_of_all_were_not_changed(unchanged, all): "{unchanged} of {all} were not changed",
        "{all} 個服務中有 {unchanged} 個未能變更";
    back_to_the_list: "Back to the list", "返回清單";
    start: "Start", "啟動";
    none_is_left_to_stop: "No chosen Site is left to stop", "所選的服務中沒有可停止的";
    none_is_left_to_start: "No chosen Site is left to start", "所選的服務中沒有可啟動的";
    confirm_on_one_site(verb): "{verb} 1 Site?", "要{verb} 1 個服務嗎？";
    confirm_on_sites(verb, count): "{verb} {count} Sites?", "要{verb} {count} 個服務嗎？";
    the_files_under: "The files under ", "";
    after_paths: "", " 之下的檔案";
    objects: "Objects", "資源物件";
    delete_name(name): "Delete {name}?", "要刪除 {name} 嗎？";
    this_cannot_be_undone: "This cannot be undone. To free its resources and keep the Site, stop it instead.",
        "刪除後無法復原。若只想釋出資源，請改為停止服務。";
    these_sites_use_it: "These Sites use it, and will stop working: ", "下列服務正在使用它，刪除後將無法運作：";
    what_goes: "What goes", "將會刪除";
    its_address: "Its address. A new Site of this name may get another, so saved links stop working.",
        "服務的網址。日後同名的服務可能有不同的網址，已儲存的連結將會失效。";
    its_servers_with_their_disks: "Its servers with their disks, and its volumes unless the template retains them.",
        "服務的虛擬機器及其磁碟，以及未被範本保留的磁碟區。";
    its_settings: "Its settings, and every file that is not listed below.", "服務的設定，以及未列在下方的所有檔案。";
    what_stays: "What stays", "將會保留";
    the_projects_own_volumes: "The project's own volumes, buckets and Secrets, with their data.",
        "專案本身的磁碟區、儲存貯體與密鑰，及其中的資料。";
    what_it_has_kept: "What it has kept of its own is then listed under Kept data, to reuse or to remove.",
        "服務自己留下的資料會列在「保留的資料」中，可以再次使用或移除。";
    delete: "Delete", "刪除";
    by_name: "By name", "依名稱";
    newest_first: "Newest first", "最新優先";
    trouble_first: "Trouble first", "問題優先";
    by_owner: "By owner", "依擁有者";
    search_by_name: "Search by name, owner or template", "以名稱、擁有者或方案搜尋";
    state: "State", "狀態";
    any_state: "Any state", "所有狀態";
    template: "Template", "方案";
    any_template: "Any template", "所有方案";
    order: "Order", "排序";
    my_sites: "My Sites", "我的服務";
    everyones_sites: "Everyone's Sites", "所有人的服務";
    new_site: "New Site", "建立服務";
    whose: "Whose", "範圍";
    mine: "Mine", "我的";
    everyones: "Everyone's", "所有人的";
    no_site_matches: "No Site matches", "沒有符合的服務";
    clear_the_search: "Clear the search", "清除搜尋條件";
    no_sites_yet: "No Sites yet", "還沒有任何服務";
    site_is_one_running_service: "A Site is one running service, such as a notebook or a database.",
        "從服務目錄啟動筆記本、資料庫等服務後，會顯示在這裡。";
    browse_the_catalog: "Browse the catalog", "瀏覽服務目錄";
    all_found(found): "All {found}", "全部 {found} 個";
    ticked: "ticked", "個已勾選";
    site: "Site", "服務";
    created: "Created", "建立時間";
    pages: "Pages", "分頁";
    first_to_last_of_found(first, last, found): "{first} to {last} of {found}",
        "第 {first} 至 {last} 個，共 {found} 個";
    previous: "Previous", "上一頁";
    next: "Next", "下一頁";
    version_waits(version): "Version {version} waits", "有版本 {version} 可更新";
    log_of: "Log of ", "日誌：";
    its_pod_has_gone: "its pod has gone, and this is as much as could be saved", "Pod 已不存在，以下為保存下來的結尾";
    before_its_last_restart: "before its last restart", "上次重新啟動之前";
    last_500_lines: "from its last 500 lines", "自最後 500 行起";
    current_log: "Current log", "目前的日誌";
    logs_before_its_last_restart: "Before its last restart", "上次重新啟動之前";
    download_all: "Download all", "下載完整日誌";
    refresh: "Refresh", "重新整理";
    no_more_is_coming_for_now: "No more is coming for now: the container has ended, or cannot be reached.",
        "目前沒有新的內容：容器已結束或無法連線。";
    log: "Log", "日誌";
    nothing_yet: "Nothing yet.", "目前沒有內容。";
    keep_awake: "Keep awake", "保持運作";
    restart_on_version(version): "Restart on version {version}", "以版本 {version} 重新啟動";
    save_what_you_have_open_there: "Save what you have open there first.", "請先儲存其中尚未存檔的內容。";
    open_bracket: " (", "（";
    close_bracket: ").", "）。";
    change_its_size: "Change its size", "變更規格";
    check_its_settings: "Check its settings", "檢查設定";
    read_its_log: "Read its log", "查看日誌";
    run_it_again: "Run it again", "重新執行";
    resume: "Resume", "恢復管理";
    see_your_running_sites: "See your running Sites", "查看運作中的服務";
    reveal_is_on_record: "The Site's events now say that you have seen this.", "服務的事件已記錄您查看過這個值。";
    outputs: "Outputs", "連線資訊";
    hidden_values: "Hidden values", "隱藏的值";
    reveal_button: "Show ", "顯示";
    details: "Details", "詳細資料";
    logs: "Logs", "日誌";
    asks_of_the_quota: "Asks of the quota", "需要的配額";
    takes_from_the_quota: "Takes from the quota", "使用的配額";
    nothing_now: "Nothing now", "目前未佔用";
    events: "Events", "事件";
    stops_when(when, why): " stops {when}, {why}. Save your work.", "：{when}停止（{why}），請儲存您的工作。";
    stops_soon: "Stops soon", "即將停止";
}
