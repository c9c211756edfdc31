//! Each of the operator's messages, in Chinese.

use super::{Locale, causes, values};
use crate::core::api::{Detail, StopCause};

const T: Locale = Locale::Chinese;

fn resource(name: &str) -> String {
    super::resource(T, name)
}

fn budget(policy: Option<&str>) -> &'static str {
    if policy.is_some() { T.personal_budget() } else { T.projects_budget() }
}

fn resources(names: &[String]) -> String {
    names.iter().map(|name| resource(name)).collect::<Vec<_>>().join("、")
}

#[expect(clippy::too_many_lines, reason = "it is a table")]
pub fn chinese(detail: &Detail) -> String {
    match detail {
        Detail::Text(words) | Detail::Predicate(words) => words.clone(),
        Detail::InPackage(finding) => finding.to_string(),
        Detail::OverQuota(words) => format!("專案配額不足（{words}）"),
        Detail::Forbidden(words) => format!("權限不足，請洽平台管理員（{words}）"),

        Detail::InvalidName => "請使用最多 63 個小寫英文字母、數字或連字號，並以字母開頭".into(),
        Detail::Value { unmet, .. } => values::unmet(T, unmet),
        Detail::InRow { row, fault } => values::in_row(T, *row, fault),
        Detail::Repeated { value } => format!("「{value}」重複了，請改用其他值"),
        Detail::NameTaken => "專案中已有同名的服務".into(),
        Detail::Refused { why } => format!("叢集不接受這個值（{why}）"),
        Detail::NotAChoice { given, .. } => format!("「{given}」不在可選的項目中"),
        Detail::LookingUp => "正在查詢選項".into(),
        Detail::NoSuchObject { kind, name, .. } => {
            format!("專案中沒有可選用的 {kind}「{name}」，請先建立或改選其他項目")
        }
        Detail::NotOffered { kind, name, .. } => {
            format!(
                "專案中沒有您可選用的 {kind}「{name}」，請改選其他項目，或請專案管理員加上標籤 gsp.io/selectable=true"
            )
        }
        Detail::SetsGpuVariable { variable } => format!("只有範本可以設定 {variable}，請透過規格選擇 GPU"),
        Detail::NoSuchKey { secret, key } => format!("密鑰 {secret} 缺少「{key}」這個鍵"),
        Detail::NotAPullSecret { secret } => format!("密鑰 {secret} 不是映像檔倉庫的登入資料"),
        Detail::PlatformLacks { field } => format!("平台尚未設定 {field}，請洽平台管理員"),
        Detail::NeedsOwner { field } => format!("範本需要 spec.owner.{field}，請加上後重新建立服務"),
        Detail::ChoosesProjectPath => "不能選擇專案磁碟區或其中的資料夾，因為那裡有所有成員的家目錄".into(),
        Detail::InvalidTime { field } => format!("{field} 不是有效的時間，格式應如 2027-01-31T18:00:00Z"),

        Detail::BelowMinimum { version, minimum } => {
            format!("版本 {version} 低於允許啟動的最低版本 {minimum}，請取消固定版本或重新啟動")
        }
        Detail::AwaitsRestart { version } => format!("已有版本 {version}，重新啟動後即會更新"),
        Detail::AwaitsWork { version } => format!("已有版本 {version}，執行中的工作結束後即會更新"),
        Detail::NoSuchTemplate { template } => format!("範本「{template}」不存在，發布後服務即會啟動"),
        Detail::NoSuchVersion { template, version, kept } => {
            format!("範本「{template}」沒有版本 {version}，現有版本為 {}", kept.join("、"))
        }
        Detail::TemplateNotReady { template, why } => {
            format!("範本「{template}」尚未就緒（{}）", why.as_deref().unwrap_or("尚未檢查"))
        }
        Detail::NotForNamespace { template, .. } => format!("範本「{template}」未開放給這個專案，請洽平台管理員"),
        Detail::InvalidSelector { template, error } => {
            format!("範本「{template}」的 namespaceSelector 無效（{error}）")
        }
        Detail::VersionNotNewer { version, current } => format!("套件已變更，但版本 {version} 不比 {current} 新"),
        Detail::VersionUsed { version } => format!("套件已變更，但版本 {version} 已被使用過"),
        Detail::Moving { version } => format!("正在更新至版本 {version}"),
        Detail::HeldBack { version, why } => format!("版本 {version} 不適用於這個服務，因此維持目前的版本（{why}）"),

        Detail::NeverFits { resource: name, needed, hard, .. } => {
            format!("{}需要 {needed}，但專案配額總共只有 {hard}，請選擇較小的規格", resource(name))
        }
        Detail::QuotaShort { resource: name, needed, free, hard, .. } => {
            format!("{}需要 {needed}，專案配額 {hard} 中只剩 {free}，資源足夠時即會啟動", resource(name))
        }
        Detail::BehindOlderSites { resources: names } | Detail::BehindOlderStacks { resources: names } => {
            format!("排在前面的服務正在等候{}，輪到時即會啟動", resources(names))
        }
        Detail::InQueue { .. } => "正在排隊等候資源，輪到時即會啟動".into(),
        Detail::InPool { pool, why } => format!("GPU 資源池 {pool}：{}", super::queue::chinese(why)),
        Detail::SoonerWithLimit { limit } => format!("若將時間上限設為 {limit} 以內，即可立即啟動"),
        Detail::SoonerWithFewer { gpus } => format!("若改用 {gpus} 個 GPU，即可立即啟動"),
        Detail::SoonerIfInterruptible => "若設為可中斷，即可立即啟動".into(),
        Detail::NotExtended { at } => format!("其他服務需要這些資源或預算不足，目前無法延長；服務將於 {at} 停止"),
        Detail::BudgetSpent { policy } => format!("{}已用完，重設或追加後即會啟動", budget(policy.as_deref())),
        Detail::OverBudget { policy, hours } => {
            format!(
                "這次執行最多花費 {hours} GPU 小時，超過{}的餘額，請縮短時間上限或減少 GPU",
                budget(policy.as_deref())
            )
        }
        Detail::Interrupted => "服務正在停止，之後會重新排隊並自動啟動，資料會保留".into(),
        Detail::InvalidTimeLimit => "時間上限的格式不正確，請寫成 30m、4h 或 2d".into(),
        Detail::NeverFitsCloud { resource, needed, hard } => {
            format!("需要 {needed} {resource}，但 OpenStack 總共只給專案 {hard}，請選擇較小的規格")
        }
        Detail::CloudShort { resource, more, free, hard } => {
            format!("還需要 {more} {resource}，OpenStack 配額 {hard} 中只剩 {free}，資源足夠時即會啟動")
        }
        Detail::ProjectPortsUsed { allowed } => format!("專案的 {allowed} 個連接埠已用完，釋出後即會啟動"),
        Detail::AllPortsUsed { first, last } => format!("連接埠 {first} 至 {last} 都已使用，釋出後即會啟動"),

        Detail::NeverAllowed { resource: name, needed, hard, .. } => {
            format!("{}需要 {needed}，但每人最多只能使用 {hard}，請選擇較小的規格", resource(name))
        }
        Detail::Uncounted { object, .. } => {
            format!("每人的用量有上限，但無法得知 {object} 最多會用多少；範本須註明其規格與副本數上限")
        }
        Detail::OwnerShort { resource: name, needed, hard, others, .. } => {
            format!(
                "{}每人同時最多 {hard}，這個服務需要 {needed}；其他服務釋出後即會啟動：{}",
                resource(name),
                others.join("、")
            )
        }
        Detail::InvalidSchedule { field, given, why } => format!("排程的 {field}「{given}」無效（{why}）"),
        Detail::StoppedBy { cause: StopCause::ProjectEnd, .. } => {
            "專案已結束，服務已停止；專案延長後即可再次啟動".into()
        }
        Detail::StoppedBy { cause: StopCause::OwnerRemoved, .. } => {
            "擁有者已被移出專案，服務已停止；重新加入後即可再次啟動".into()
        }
        Detail::ProjectEnds { at } => format!("專案將於 {at} 結束；屆時服務會停止，資料則會保留"),
        Detail::StoppedBy { cause, .. } => format!("服務已停止（{}），按「啟動」即可再次執行", T.cause(*cause)),
        Detail::StopsSoon { at, cause } => {
            format!(
                "服務將於 {at} 停止（{}），{}",
                T.cause(*cause),
                if *cause == StopCause::Idle {
                    "按「保持運作」即可延後"
                } else {
                    "請先儲存您的工作"
                }
            )
        }
        Detail::WouldStop { policy, at, cause, .. } => {
            format!("試行：政策 {policy} 若生效，會在 {at} 停止服務（{}）", T.cause(*cause))
        }
        Detail::WouldWait(why) => format!("試行：政策若生效，服務將需等候，因為{}", chinese(why)),

        Detail::Health(cause) => causes::chinese(cause),
        Detail::AlreadyExists { .. } => "已存在且不屬於這個服務，請刪除它或改用其他名稱".into(),
        Detail::AnothersClaim { claim } => format!("磁碟區 {claim} 已存在且不屬於這個服務，請改用其他名稱"),
        Detail::NameInUse => "其他成員的工作負載仍在參照這個名稱，請改用其他名稱，或等它移除".into(),
        Detail::ClusterScoped => "屬於整個叢集，而服務只能在自己的專案中建立物件".into(),
        Detail::Immutable { fields } => format!("{} 建立後就不能變更，請改回原本的值", fields.join("、")),
        Detail::KindNotServed { kind, api_version } => format!("叢集沒有安裝 {api_version} 的 {kind}，請洽平台管理員"),
        Detail::KindNotListed { kind } => format!("正在等候叢集列出 {kind}"),
        Detail::MayNotWatch { kind, .. } => format!("operator 沒有 {kind} 的權限，請洽平台管理員"),
        Detail::WaitsFor { dependency } => format!("正在等候 {dependency}"),
        Detail::Contested { rivals } => format!("持續被 {rivals} 變更，因此放慢修復"),
        Detail::StillUsed { pod } => format!("已不再需要，等 Pod {pod} 不再使用後即會移除"),
        Detail::ClaimNotGrown { has, wanted } => {
            format!("大小仍為 {has} 而非 {wanted}；StatefulSet 不會自動擴充磁碟區，請洽專案管理員")
        }
        Detail::ClaimNotShrunk { has, wanted } => format!("磁碟區不能縮小為 {wanted}，因此維持 {has}"),
        Detail::OutputWithheld { name } => format!("「{name}」含有隱藏的值，因此不顯示"),
        Detail::NameTooLong { length, longest, .. } => {
            format!("名稱太長，請至少縮短 {} 個字元", length.saturating_sub(*longest))
        }
        Detail::PodsStopping => "Pod 正在停止".into(),
        Detail::CannotStop { why } => format!("無法停止（{why}）；刪除服務才能釋出資源"),
        Detail::HeldByKueue { queue, why } => format!("正在 Kueue 的佇列 {queue} 中等候（{why}）"),
        Detail::Untraced { owner } => format!("operator 沒有 {owner} 的權限，而它仍有 Pod 在執行，請洽平台管理員"),
        Detail::BegunWorkChanged => "工作已開始執行，這項變更不會生效；請改回原本的值或重新啟動服務".into(),
        Detail::WaitsForSite { name, is_stopped: true } => format!("服務 {name} 已停止，請先啟動它"),
        Detail::WaitsForSite { name, .. } => format!("正在等候服務 {name} 就緒"),
        Detail::SitesInCycle { cycle } => format!("服務不能循環使用彼此：{}", cycle.join(" → ")),
        Detail::ClassNotChanged { wanted } => format!("儲存類別建立後就不能改為「{wanted}」，因此維持原狀"),
        Detail::Incident(incident) => format!("{}（{}）", causes::incident(T, incident), incident.at.0),
        Detail::WaitsForOldPod { pod } => format!("正在等候上一次執行的 Pod {pod} 結束"),
        Detail::Unchangeable { was, is_kept } => format!(
            "{}，因此不能變更；{}",
            if *is_kept {
                "同名的保留資料是以這項設定建立的"
            } else {
                "服務已用這項設定執行過"
            },
            was.as_ref().map_or("請留空".to_owned(), |was| format!("請填入「{was}」"))
        ),
        Detail::InternalObject { kind, name } => format!("{kind}「{name}」會隨服務建立與移除，因此不能選用"),
        Detail::QuotaRefuses { resource: name, needed, free, .. } => {
            format!("{}需要 {needed}，但專案配額只剩 {free}", resource(name))
        }
        Detail::KeepsOldRender => "維持開始執行時的內容；重新啟動服務後才會套用範本目前的結果".into(),
        Detail::HeatAtWork => "Heat 正在處理".into(),

        Detail::Healthy => "所有物件都已套用且正常".into(),
        Detail::Completed => "所有工作都已完成".into(),
        Detail::Stopped => "服務已停止，資料與連接埠仍會保留".into(),
        Detail::Paused => "服務已暫停管理，物件維持原狀".into(),
        Detail::Deleting => "正在刪除服務".into(),
    }
}
