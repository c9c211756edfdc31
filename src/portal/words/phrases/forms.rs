//! The catalog and the forms.

phrases! {
    pick_a_service: "Pick a service, fill in its form, and it starts in your project.",
        "選擇服務並填寫表單，即可在您的專案中啟動。";
    search_the_catalog: "Search the catalog", "搜尋服務目錄";
    other: "Other", "其他";
    version: "Version ", "版本 ";
    nothing_has_been_published_for_project: "Nothing has been published for this project yet.",
        "這個專案還沒有可用的服務。";
    nothing_matches_that_search: "Nothing matches that search. ", "沒有符合的服務。";
    show_all: "Show all", "顯示全部";
    optional: "optional", "選填";
    saved_values_are_hidden: "Saved values are hidden. Leave one empty to keep it.", "已儲存的值不會顯示，留空即保留。";
    choices_cannot_be_listed_now: "The choices cannot be listed now: ", "目前無法列出選項：";
    project_has_nothing_to_choose_here: "This project has nothing to choose here yet.", "這個專案目前沒有可選的項目。";
    a_value_is_saved: "A value is saved, and hidden. Leave this empty to keep it; what you enter replaces all of it.",
        "已儲存的值不會顯示。留空即保留；輸入的內容會將它完全取代。";
    remove_the_saved_value: "Remove the saved value", "移除已儲存的值";
    cannot_be_changed_once_site: "This cannot be changed once the Site has run.", "服務執行過後就不能變更這項設定。";
    yes: "Yes", "是";
    no: "No", "否";
    add_a_row: "Add a row", "新增一列";
    read_and_write: "Read and write", "可讀寫";
    read_only: "Read only", "唯讀";
    unchanged: "Unchanged", "維持不變";
    remove_this_row: "Remove this row", "移除這一列";
    settings: "Settings", "設定";
    save_changes: "Save changes", "儲存變更";
    create: "Create", "建立";
    update_the_estimate: "Update the estimate", "更新預估";
    a_change_may_restart_it: "A change may restart it, so save what you have open there first.",
        "變更可能會重新啟動服務，請先儲存其中尚未存檔的內容。";
    name: "Name", "名稱";
    takes_kept_data_back: "With this name it takes the kept data back. ", "使用這個名稱即可取回保留的資料。";
    use_earlier_settings: "Give it the settings that it had.", "請填入與原本相同的設定。";
    these_are_earlier_settings: "These are the settings that it had, apart from hidden ones.",
        "以下是原本的設定，不含隱藏的值。";
    this_is_a_draft: "This is a draft that you have not saved", "這是您尚未儲存的草稿";
    saving_also_saves_what_you_changed: "Saving also saves what you changed earlier in:",
        "儲存時，也會一併儲存您先前在下列欄位的變更：";
    drop_the_draft: "Drop the draft", "捨棄草稿";
    nothing_has_been_saved: "Nothing has been saved", "尚未儲存";
    changed_by_someone_else:
        "Someone has changed these too while you had this form open. Save again to put your values in their place.",
        "您編輯期間，其他人也變更了下列欄位。再次儲存會以您的內容取代。";
    saving_ends_its_work:
        "Its work is still running. This change ends that run and starts a new one, and what it has not written to a volume is lost.",
        "工作仍在執行。這項變更會中止目前的執行並重新開始，尚未寫入磁碟區的進度將會遺失。";
    end_run_when_i_save: "End the run when I save", "儲存時中止目前的執行";
    run_again_when_i_save: "Run it again when I save", "儲存時重新執行";
    not_all_values_are_checked: "Not all of these values could be checked, so the Site may fail with them.",
        "部分設定無法檢查，服務可能因此無法執行。";
    save_them_unchecked: "Save them unchecked", "不檢查，直接儲存";
    every_day: "every day", "每天";
    comma: ", ", "、";
    starts: "Starts", "啟動";
    stops: "Stops", "停止";
    schedule: "Schedule", "排程";
    time_zone: "Time zone", "時區";
    schedule_is_off: "The schedule is off until you press Start.", "按下「啟動」之前，排程不會生效。";
    change_the_schedule: "Change the schedule", "變更排程";
    start_and_stop_at_set_times: "Start and stop it at set times", "設定定時啟動與停止";
    outside_these_hours: "It is outside these hours now, so it stops at once. What is not saved there is lost.",
        "現在不在排程的時段內，服務會立即停止，尚未存檔的內容將會遺失。";
    stop_it_when_i_save: "Stop it when I save", "儲存時停止服務";
    schedule_of_name(name): "Schedule of {name}", "{name} 的排程";
    leave_time_empty_for_none: "Leave a time empty for none. With both empty, it has no schedule.",
        "時間留空表示不設定；兩者都留空即取消排程。";
    save: "Save", "儲存";
    no_limit: "No limit", "無上限";
    estimate: "Estimate", "資源預估";
    estimate_cannot_be_updated_now:
        "The estimate cannot be updated now: the portal does not answer, or your sign-in has expired.",
        "目前無法更新預估：入口網站沒有回應，或登入已逾時。";
    needs: "Needs", "需要";
    quota_left: "Quota left", "剩餘配額";
    yours_left: "Yours left", "個人剩餘";
    size_is_not_known_yet: "This shows once the fields that decide its size are right.",
        "決定大小的欄位填妥後即會顯示。";
    would_never_start_at_size: "It would never start at this size.", "這個規格永遠無法啟動。";
    projects_quota_would_refuse: "The project's quota would refuse it.", "專案的配額不足，服務將被拒絕。";
    would_wait_until_there_is_room: "It would wait until there is room.", "服務將排隊等候資源。";
    room_is_unknown: "Whether there is room cannot be told, because of: ",
        "無法判斷資源是否足夠，因為無法確認：";
    there_is_room_now: "There is room for it now.", "目前資源足夠。";
    takes_nothing_until_started: "It takes nothing until it is started.", "啟動之前不佔用資源。";
    copied: "Copied", "已複製";
    not_copied: "Not copied", "未複製";
    copy_as_yaml: "Copy as YAML", "複製 YAML";
    hidden_value_cannot_go_in_yaml:
        "A hidden value cannot go in YAML. Save the form, and the edit form's YAML then refers to the Secret that holds it.",
        "隱藏的值不能放進 YAML。請先儲存，之後編輯表單的 YAML 會參照存放該值的密鑰。";
    these_values_would_be_refused: "These values would be refused. Save the form to see what to correct.",
        "這些設定會被拒絕。請按儲存，查看需要修正的欄位。";
}
