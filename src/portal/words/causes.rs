//! Why an object is not healthy, in Chinese.

use super::Locale;
use crate::core::api::{Cause, ContainerState, ContainerTrouble, Incident, IncidentCause};

pub fn chinese(cause: &Cause) -> String {
    match cause {
        Cause::None => String::new(),
        Cause::Said(words) => words.clone(),
        Cause::Both(first, second) => format!("{}；{}", chinese(first), chinese(second)),
        Cause::Missing => "尚未建立".into(),
        Cause::Unseen => "控制器尚未處理".into(),
        Cause::ChangeUnseen => "控制器尚未處理這項變更".into(),
        Cause::Unreported => "控制器尚未回報狀態".into(),
        Cause::NotReady => "尚未就緒".into(),
        Cause::PodsReady { ready, wanted } => format!("{wanted} 個 Pod 中有 {ready} 個就緒"),
        Cause::PodsUpdated { updated, wanted } => format!("{wanted} 個 Pod 中有 {updated} 個已更新"),
        Cause::OldPodsStopping => "舊的 Pod 正在停止".into(),
        Cause::Settling => "正在等候 Pod 反映上次的變更".into(),
        Cause::NotCompleted { .. } => "尚未完成".into(),
        Cause::Suspended => "已暫停".into(),
        Cause::SuspendedByOther => "已被其他程式暫停".into(),
        Cause::NoAddress => "負載平衡器尚未取得位址".into(),
        Cause::Unbound => "尚未繫結到磁碟區".into(),
        Cause::Deleting => "正在刪除".into(),
        Cause::LastRunDeleting => "正在刪除上一次的執行".into(),
        Cause::Gone => "已不存在".into(),
        Cause::VolumeGone => "磁碟區已不存在".into(),
        Cause::Failed(why) => format!("執行失敗{}", why.as_ref().map(|why| format!("（{why}）")).unwrap_or_default()),
        Cause::FailedAndRemoved => "執行失敗，且已被移除".into(),
        Cause::PastDeadline(why) => format!("超過期限仍未就緒：{}", chinese(why)),
        Cause::NoProgress(why) => format!("已十分鐘沒有進展：{}", chinese(why)),
        Cause::OutlivedByPod(pod) => format!("已結束，但 Pod {pod} 仍在執行；停止服務即可釋出它佔用的資源"),
        Cause::InPod(pod, why) => format!("Pod {pod}：{}", chinese(why)),
        Cause::Unschedulable(words) => format!("目前沒有機器可以執行（{words}）"),
        Cause::NoEligibleNode(words) => format!("目前沒有合適且可用的機器（{words}）"),
        Cause::AwaitsVolume(words) => format!("正在等候磁碟區（{words}）"),
        Cause::Interrupted => "執行被中斷，將重新執行".into(),
        Cause::Container(trouble) => of_container(trouble),
    }
}

fn of_container(ContainerTrouble { name, state, is_backing_off, restarts }: &ContainerTrouble) -> String {
    let what = match state {
        ContainerState::OutOfMemory => "因記憶體用量過高而被終止".to_owned(),
        ContainerState::Exited { code, .. } => format!("以代碼 {code} 結束"),
        ContainerState::CannotPull(words) => format!("無法下載映像檔（{words}）"),
        ContainerState::Waiting(words) => format!("無法啟動（{words}）"),
    };
    let restarts = if *restarts > 0 { format!("，已重新啟動 {restarts} 次") } else { String::new() };
    format!("容器 {name} {what}{restarts}{}", if *is_backing_off { "，稍後會再試" } else { "" })
}

/// Without its time, which a page shows in its own way.
pub fn incident(t: Locale, Incident { cause, count, .. }: &Incident) -> String {
    let what = match cause {
        IncidentCause::Exited => t.say("Its program ended with an error", "程式因錯誤而結束"),
        IncidentCause::OutOfMemory => t.say("It was killed for using too much memory", "服務因記憶體用量過高而被終止"),
        IncidentCause::Evicted => {
            t.say("It was evicted for using too much of its machine's disk", "服務因佔用過多機器磁碟空間而被驅離")
        }
        IncidentCause::PodRemoved | IncidentCause::Drained => {
            t.say("It was evicted, as when its machine is taken out for maintenance", "服務被驅離，例如機器停機維護")
        }
        IncidentCause::NodePressure => {
            t.say("It was evicted, because its machine ran short or shut down", "服務因機器資源不足或關機而被驅離")
        }
        IncidentCause::NodeLost => t.say("It was evicted, because its machine was lost", "服務因機器失聯而被驅離"),
        IncidentCause::Preempted => {
            t.say("It had to make way for work of a higher priority", "服務被優先權較高的工作搶佔")
        }
    };
    if *count > 1 {
        t.say(format!("{what}, {count} times so far"), format!("{what}，至今 {count} 次"))
    } else {
        what.to_owned()
    }
}
