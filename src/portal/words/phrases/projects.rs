//! A project's people, and its end.

phrases! {
    members: "Members", "成員";
    about_members: "Admins manage the members and act for any of them. Members run Sites of their own. Viewers only look.",
        "管理員可管理成員並代為操作；成員可執行自己的服務；檢視者只能查看。";
    these_admins_manage_the_members: "These admins manage the project's members.", "以下管理員負責管理專案成員。";
    project_admin: "Admin", "管理員";
    member: "Member", "成員";
    viewer: "Viewer", "檢視者";
    removed: "Removed", "已移除";
    role: "Role", "角色";
    person_or_group: "Name", "名稱";
    a_group: "group", "群組";
    names_one_on_each_line: "User names, one on each line", "使用者名稱，每行一個";
    these_are_groups: "These are groups", "這些是群組";
    add_people: "Add", "加入";
    search_for_the_others(count): "{count} more are not shown. Search for them.", "另有 {count} 位未顯示，請使用搜尋。";
    remove_someone_of_a_group: "Remove someone who is here through a group", "移除透過群組加入的人";
    remove_from_the_project(names): "Remove {names} from the project?", "要將 {names} 移出專案嗎？";
    their_sites_stop: "Their Sites stop now. Their data stays.", "他們的服務會立即停止，資料則會保留。";
    a_groups_sites_run_on: "The group loses its role. Its people's Sites run on until you remove each person.",
        "群組將失去角色；其成員的服務會繼續執行，直到您逐一移除。";
    the_project_ends(when): "This project ends {when}. Its Sites stop then, and its data stays.",
        "這個專案將於{when}結束；屆時服務會停止，資料則會保留。";
    the_project_has_ended: "This project has ended, so no Site runs. Its data stays until an admin removes it.",
        "這個專案已結束，服務不再執行；資料會保留到管理員移除為止。";
    a_removed_persons_home: "Home folder", "家目錄";
    the_projects_volume: "All homes and the shared folder", "所有家目錄與共用資料夾";
    being_erased: "Being erased: ", "正在清除：";
    every_file_is_erased: "Every file in it is deleted for good.", "其中的所有檔案將永久刪除。";
}
