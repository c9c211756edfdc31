//! Why a member's action was refused, as a page says it.

use crate::core::api::Detail;
use crate::core::domain::project::people::Misspelling;
use crate::portal::problem::sentence;
use crate::service::{Error, Private};

/// In English and in Chinese. Nothing where the words are the API server's, or stand beside the form's fields.
pub fn refusal(error: &Error) -> Option<[String; 2]> {
    let both = |english: &str, chinese: &str| Some([english, chinese].map(str::to_owned));
    let chinese = match error {
        Error::MayNot { verb: "act-as", .. } => {
            return both("Only the project's admins may do that.", "只有專案管理員可以執行這項操作。");
        }
        Error::MayNot { verb: "create", .. } => {
            return both(
                "You may look at this project's Sites, but not make or change one. A project admin can make you a member.",
                "您只能檢視這個專案的服務，不能建立或變更。請專案管理員將您加為成員。",
            );
        }
        Error::MayNot { .. } => {
            return both(
                "You are not a member of this project, or there is none of that name.",
                "您不是這個專案的成員，或這個專案不存在。",
            );
        }
        Error::NotYoursToChange => {
            return both(
                "Only its owner and the project's admins may change this Site.",
                "只有擁有者與專案管理員可以變更這個服務。",
            );
        }
        Error::Request(error) if matches!(error.detail(), Detail::Forbidden(_)) => {
            return both(
                "Your role in this project does not allow that. A project admin can change it.",
                "您在這個專案的角色不允許這項操作，請洽專案管理員。",
            );
        }
        Error::Request(_) | Error::Values(_) | Error::NameTaken(_) | Error::MayNotHide(_) => return None,
        Error::NotYoursToSee(Private::Logs) => "只有擁有者與專案管理員可以查看服務的日誌。".into(),
        Error::NotYoursToSee(Private::HiddenValues) => "只有擁有者與專案管理員可以查看服務的隱藏值。".into(),
        Error::NotYoursToSee(Private::Containers) => "只有擁有者與專案管理員可以進入服務的容器。".into(),
        Error::NoShell => "這個服務的範本未開放終端機。".into(),
        Error::NoPort(_) => "這個服務的範本未開放轉送這個連接埠。".into(),
        Error::NoRunningPod(_) => "服務目前沒有這個執行中的 Pod。".into(),
        Error::NotYoursToRemove => "只有擁有者或專案管理員可以移除保留的資料。".into(),
        Error::NoProject => "沒有這個名稱的專案。".into(),
        Error::NotOpenToPortal(name) => {
            format!("入口網站在這個命名空間沒有權限，請管理員執行：kubectl label namespace {name} gsp.io/project=true")
        }
        Error::ProjectDeleted => "這個專案已刪除，管理員可用 gsp kept 查看留下的資料。".into(),
        Error::Removed => "您已被移出這個專案，請專案管理員重新將您加入。".into(),
        Error::NotManaged(name) => format!("{name} 是一般的命名空間，成員需以 RoleBinding 管理。"),
        Error::Misspelt(Misspelling::Invisible { given, .. }) => format!("{given:?} 含有看不見的字元，請重新輸入。"),
        Error::Misspelt(Misspelling::Case { given, known }) => {
            format!("「{given}」與「{known}」只有大小寫不同，叢集會視為兩個人。")
        }
        Error::BadName(name) => {
            format!("無法加入「{name}」：名稱需為 1 至 253 個字元，且只有服務帳號能以 system: 開頭。")
        }
        Error::NoMember(name) => format!("「{name}」不是這個專案的成員，也沒有任何服務。"),
        Error::NotRemovable(name) => format!("「{name}」的角色由平台管理員指定，只有平台管理員可以移除。"),
        Error::NotInForce(why) => format!("變更已儲存，但尚未生效：{why}"),
        Error::NoSite { name, project } => format!("專案 {project} 中沒有服務「{name}」，它可能已被刪除。"),
        Error::NothingToExtend => "只有執行中、且以自己的時間上限結束的服務才能延長。".into(),
        Error::BadHours => "時數必須是大於 0 且不超過一百萬的數字。".into(),
        Error::NoBudget => "這個專案的成員沒有個人預算，因此無法追加時數。".into(),
        Error::BeyondProjectsBudget(most) => format!("追加後將超過專案剩餘的預算，最多只能追加 {most} 小時。"),
        Error::NotPlatformAdmin => "只有可以查看所有專案的平台管理員才能開啟這個頁面。".into(),
        Error::NoSolution { name, .. } => format!("這個專案沒有可用的方案「{name}」。"),
        Error::NoKeptData(_) => "找不到這份保留的資料，它可能已被移除或取回。".into(),
        Error::NoContainer(_) => "服務目前沒有這個容器，因此沒有日誌。".into(),
        Error::NotRevealable { .. } | Error::Unset(_) => "服務目前沒有這個可顯示的值。".into(),
        Error::NotItsOwn { .. } => "這個值來自不屬於此服務的密鑰，請洽建立該密鑰的人。".into(),
        Error::Replaced => "頁面上的服務已被刪除，現在同名的是另一個新服務；未對它做任何變更。".into(),
        Error::Changed => "其他人剛剛變更了這個服務，請再試一次。".into(),
        Error::InUse(users) => format!("{} 仍在使用這份資料，請等它不再使用後再移除。", users.join("、")),
        Error::TemplateUnusable(_) => "服務的範本不存在或尚未就緒，因此無法檢查設定。".into(),
        Error::BadPeriod(_) => "期間或分組方式無效；起始日必須早於截止日。".into(),
        Error::Unavailable(why) => format!("目前無法查詢選項，因此無法檢查設定，請稍後再試：{why}"),
    };
    // These start with a name or end in a command, which must stay as they are.
    let is_verbatim = matches!(error, Error::NotOpenToPortal(_) | Error::NotManaged(_));
    Some([if is_verbatim { error.to_string() } else { sentence(&error.to_string()) }, chinese])
}
