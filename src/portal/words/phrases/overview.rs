//! The overview, budgets, the bill, notices, and a Site's use.

phrases! {
    overview: "Overview", "總覽";
    cluster: "Cluster", "叢集";
    there_is_no_pool: "The cluster has no pool of GPUs, so each project has only its own quota.", "叢集沒有 GPU 資源池，各專案只受自己的配額限制。";
    pool_figures(held, capacity, waiting, idle): "{held} of {capacity} GPUs held · {waiting} waited for · {idle} idle",
        "已使用 {held}／{capacity} 個 GPU · 等候 {waiting} 個 · 閒置 {idle} 個";
    share_figures(held, guaranteed, waiting): "{held} held · {guaranteed} guaranteed · {waiting} waited for",
        "使用 {held} · 保證 {guaranteed} · 等候 {waiting}";
    how_to_read_shares: "Solid is held, faint is waited for, and the line is the guarantee. Grey is held by other projects.",
        "實色為使用中，淡色為等候中，直線為保證額度，灰色為其他專案所使用。";
    more_projects(count): "{count} smaller projects are not shown.", "另有 {count} 個較小的專案未顯示。";
    reservations_this_week: "Reservations in the coming week", "未來一週的預約";
    how_to_read_the_week: "From now, with a line for each day.", "從現在起算，每條線代表一天。";
    another_project: "Another project", "其他專案";
    under_way: "under way", "進行中";
    cannot_be_had(count): "{count} cannot be had", "尚缺 {count} 個";
    who_holds_gpus: "People who hold GPUs", "使用 GPU 的人";
    longest_waits: "Sites that wait", "等候中的服務";
    held_and_idle: "Sites with idle GPUs", "GPU 閒置的服務";
    asked: "Asked ", "提出於 ";
    nobody: "None.", "目前沒有。";
    none_or_not_measured: "None, or their use is not measured.", "目前沒有，或未量測使用率。";

    budgets: "Budgets", "預算";
    about_budgets: "Each GPU-hour counts at its pool's rate. Hours that you add last until the budget is next renewed.",
        "每個 GPU 小時依資源池的費率計算；追加的時數到預算下次重設為止有效。";
    personal_budget: "Personal budget", "個人預算";
    projects_budget: "The project's budget", "專案預算";
    hours_left(left, all): "{left} of {all} GPU-hours left", "剩餘 {left}／{all} GPU 小時";
    it_is_renewed: "Renewed ", "重設時間：";
    nobody_has_a_budget: "No policy gives people a budget here", "沒有政策為這個專案的成員設定預算";
    grant_hours: "Add hours", "追加時數";
    would_wait_for_hours: "It would not start until its budget has the hours.", "預算的時數足夠之前不會啟動。";
    run_may_cost(hours): "This run may cost {hours} GPU-hours.", "這次執行最多花費 {hours} GPU 小時。";
    each_hour_costs(rate, hours): "Each hour of it costs {rate}, so what is left lasts {hours} hours. It is stopped then.",
        "每小時花費 {rate}，剩餘的預算可用 {hours} 小時，用完即停止。";

    bill: "Bill", "帳單";
    about_the_bill: "GPU-hours at the rate that each pool had. Months are in UTC.", "GPU 小時依各資源池當時的費率計算，月份以 UTC 為準。";
    about_your_bill: "Your own Sites' GPU-hours, at the rate that each pool had. Months are in UTC.",
        "您的服務所用的 GPU 小時，依各資源池當時的費率計算，月份以 UTC 為準。";
    month: "Month", "月份";
    pool: "Pool", "資源池";
    rate: "Rate", "費率";
    charged_hours: "Charged hours", "計費時數";
    total: "Total", "總計";
    the_csv_has_each_owner: "There are too many owners to show here. The CSV has each of them.", "擁有者過多，無法全部顯示；CSV 中有完整的明細。";

    notices: "Notices", "通知";
    about_notices: "If the platform sends notices, you are told when your work starts after a wait, ends, fails or stops soon, and when a budget or a project nears its end.",
        "若平台已設定通知，您的工作在等候後啟動、結束、失敗或即將停止，以及預算或專案即將到期時，都會通知您。";
    notices_are_on: "Your notices are on.", "您的通知已開啟。";
    notices_are_off: "Your notices are off.", "您的通知已關閉。";
    turn_on: "Turn them on", "開啟通知";
    turn_off: "Turn them off", "關閉通知";

    use_in_the_last_hour: "Use in the last hour", "最近一小時的使用量";
    gpu_memory: "GPU memory", "GPU 記憶體";
    memory: "Memory", "記憶體";
    gpus_are_idle(count): "GPUs that have been idle for a quarter of an hour: {count}. Others may be waiting for them.",
        "有 {count} 個 GPU 已閒置十五分鐘，其他人可能正在等候。";
    end_of_the_log: "The end of the log", "日誌的結尾";
}
