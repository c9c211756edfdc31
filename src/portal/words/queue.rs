//! Why a Site waits, in a member's words. The condition has the names that an admin knows the limits by.

use super::Locale;
use crate::core::api::{Detail, PoolWait};

fn named(resource: &str) -> String {
    super::resource(Locale::English, resource)
}

fn budget(policy: Option<&str>) -> &'static str {
    if policy.is_some() { "The personal budget" } else { "The project's budget" }
}

pub fn english(detail: &Detail) -> Option<String> {
    Some(match detail {
        Detail::NeverFits { resource, needed, hard, .. } => {
            format!("{}: it needs {needed}, and the project has {hard} in all. Choose a smaller size.", named(resource))
        }
        Detail::QuotaShort { resource, needed, free, hard, .. } => {
            format!(
                "{}: it needs {needed}, and the project has {free} of {hard} free. It starts when there is room.",
                named(resource)
            )
        }
        Detail::QuotaRefuses { resource, needed, free, .. } => {
            format!("{}: it needs {needed}, and the project has {free} free.", named(resource))
        }
        Detail::BehindOlderSites { resources } => {
            let resources: Vec<_> = resources.iter().map(|resource| named(resource)).collect();
            format!(
                "{}: Sites ahead of this one are waiting for that. This one starts in its turn.",
                resources.join("; ")
            )
        }
        Detail::InQueue { .. } => "It is in the queue for room, and starts in its turn.".to_owned(),
        Detail::InPool { pool, why } => format!("In the pool {pool}, {why}."),
        Detail::SoonerWithLimit { .. } | Detail::SoonerWithFewer { .. } | Detail::SoonerIfInterruptible => {
            crate::portal::problem::sentence(&detail.to_string())
        }
        Detail::BudgetSpent { policy } => {
            format!("{} has no GPU-hours left. It starts when that is renewed or raised.", budget(policy.as_deref()))
        }
        Detail::OverBudget { policy, hours } => format!(
            "This run may cost {hours} GPU-hours. {} has less left, so choose a shorter time limit or fewer GPUs.",
            budget(policy.as_deref())
        ),
        Detail::NeverAllowed { resource, needed, hard, .. } => {
            format!("{}: it needs {needed}, and each person may have {hard}. Choose a smaller size.", named(resource))
        }
        Detail::OwnerShort { resource, needed, hard, others, .. } => format!(
            "{}: it needs {needed}, and each person may have {hard} at once. It starts when these leave room: {}.",
            named(resource),
            others.join(", ")
        ),
        _ => return None,
    })
}

pub fn chinese(why: &PoolWait) -> String {
    match why {
        PoolWait::Full => "可用的 GPU 都已被使用，輪到時即會啟動".into(),
        PoolWait::Behind => "閒置的 GPU 已保留給排在前面的服務".into(),
        PoolWait::Next => "下一個就輪到這個服務，釋出的 GPU 會為它保留".into(),
        PoolWait::Returning => "這個服務在專案的保證額度內，借出的 GPU 正在收回".into(),
        PoolWait::InTheWay { own, others } => {
            let others = (*others > 0).then(|| format!("其他專案的 {others} 個服務"));
            let all: Vec<_> = own.iter().cloned().chain(others).collect();
            format!("下一個就輪到這個服務，但要等沒有時間上限的工作結束：{}", all.join("、"))
        }
        PoolWait::OwnWork => "要等擁有者的其他工作結束後才能啟動".into(),
        PoolWait::CannotBorrow { limit } => {
            format!("閒置的 GPU 是其他專案的保證額度，只能借給可中斷或時間上限在 {limit} 以內的服務")
        }
        PoolWait::Reserved { from } => {
            format!("所需的 GPU 自 {from} 起已被預約，在那之前只能借給可中斷或能及時結束的服務")
        }
        PoolWait::ReservedNow { until } => format!("閒置的 GPU 已被預約，未使用的部分將於 {until} 釋出"),
        PoolWait::OnReservation => "這個服務在專案的預約額度內，GPU 收回後即會啟動".into(),
        PoolWait::OutOfService => "目前上線的節點不足，節點恢復後即會啟動".into(),
        PoolWait::NeverFits { gpus, pods } => {
            format!("即使節點全部空著，也放不下這 {pods} 個 Pod（共 {gpus} 個 GPU），請選擇較小的規格")
        }
        PoolWait::MustBorrow { most, limit } => {
            format!(
                "專案不必歸還的 GPU 最多只有 {most} 個；請設為可中斷、將時間上限設在 {limit} 以內，或選擇較小的規格"
            )
        }
        PoolWait::OverLimit { needed, limit } => {
            format!("需要 {needed} 個 GPU，但專案同時最多只能使用 {limit} 個，請選擇較小的規格")
        }
        PoolWait::AtLimit { limit } => format!("專案同時最多使用 {limit} 個 GPU，其他服務釋出後即會啟動"),
        PoolWait::Unbound { selector } => {
            format!(
                "服務的 Pod 可能排到資源池內或池外的節點；請選擇節點選擇器為 {selector} 的規格，或不使用這些節點的規格"
            )
        }
        PoolWait::TwoPools { other } => format!("服務另有 Pod 屬於資源池 {other}，但一個服務只能使用一個資源池"),
        PoolWait::Uncounted => "無法得知服務最多會用多少；範本須註明其規格與副本數上限".into(),
    }
}
