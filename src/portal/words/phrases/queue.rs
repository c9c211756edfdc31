//! A Site's place in the queue, and its terms.

phrases! {
    place_in_pool(position, pool): "Number {position} in the queue of {pool}.", "在 {pool} 的佇列中排第 {position} 位。";
    place_in_project(position): "Number {position} in the project's queue.", "在專案的佇列中排第 {position} 位。";
    expected_to_start: " Expected to start ", "預計";
    after_expected_time: ".", "啟動。";
    no_basis_for_a_time: " There is no basis for a time, since what it waits for has no known end.",
        "它等候的資源沒有已知的結束時間，因此無法估計何時啟動。";
    running_time: "Running time", "執行時間";
    time_limit: "Time limit", "時間上限";
    time_limit_hint: "As in 30m, 4h or 2d. It is stopped after that. With a short limit it may start sooner.",
        "例如 30m、4h 或 2d，時間到即停止。上限較短可能較早啟動。";
    interruptible: "Interruptible", "可中斷";
    interruptible_hint:
        "It may use GPUs that others will need. It is then warned and stopped, and starts again by itself. Only what it has saved is kept.",
        "可以使用他人稍後需要的 GPU；屆時會先通知再停止，之後自動再次啟動，只有已儲存的內容會保留。";
    extend: "Extend", "延長";
    extend_by: "Extend by", "延長多久";
    hours(count): "{count} h", "{count} 小時";
    change_its_terms: "Change its time limit or size", "變更時間上限或規格";
}
