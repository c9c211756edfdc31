//! What many pages say.

phrases! {
    its_work_has_ended: "Its work has ended. It runs again from its start, and may overwrite what that run wrote.",
        "工作已結束。它將從頭重新執行，可能覆寫先前的結果。";
    cancel: "Cancel", "取消";
    catalog: "Catalog", "服務目錄";
    search: "Search", "搜尋";
    show: "Show", "顯示";
    edit: "Edit", "編輯";
    owner: "Owner", "擁有者";
    back_to: "Back to ", "返回 ";
}
