//! A Site's headline, its badge and its colour.

use maud::{Markup, html};

use super::Locale;
use crate::service::headline::Headline;

/// The most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Bad,
    Waiting,
    Busy,
    Good,
    Idle,
}

impl Tone {
    pub const ALL: [Self; 5] = [Self::Good, Self::Busy, Self::Waiting, Self::Bad, Self::Idle];

    /// Its class in the style sheet, and its name in a list's filter.
    pub fn name(self) -> &'static str {
        ["bad", "waiting", "busy", "good", "idle"][self as usize]
    }

    pub fn label(self, t: Locale) -> &'static str {
        match self {
            Self::Bad => t.say("In trouble", "有問題"),
            Self::Waiting => t.say("Waiting", "等候中"),
            Self::Busy => t.say("Starting or stopping", "啟動或停止中"),
            Self::Good => t.say("Running", "運作中"),
            Self::Idle => t.say("Stopped or finished", "已停止或完成"),
        }
    }
}

/// The badge in both languages, and the sentence in Chinese.
fn words(headline: Headline) -> (Tone, [&'static str; 3]) {
    match headline {
        Headline::Deleting => (Tone::Idle, ["Deleting", "刪除中", "正在刪除。"]),
        Headline::Paused => (Tone::Waiting, ["Paused", "暫停管理", "服務已暫停管理，恢復之前任何變更都不會生效。"]),
        Headline::Running => (Tone::Good, ["Ready", "運作中", "服務運作中。"]),
        Headline::Working => (Tone::Good, ["Running", "執行中", "工作執行中。"]),
        Headline::Completed => (Tone::Idle, ["Completed", "已完成", "工作已完成。"]),
        Headline::Stopped => (Tone::Idle, ["Stopped", "已停止", "服務已停止，資料與連接埠仍會保留。"]),
        Headline::Stopping => (Tone::Busy, ["Stopping", "停止中", "正在停止。"]),
        Headline::GivingWay => {
            (Tone::Waiting, ["Interrupted", "讓出資源", "正在讓出資源給其他服務，稍後會自動再次啟動。"])
        }
        Headline::SettingUp => (Tone::Busy, ["Starting", "準備中", "正在準備中。"]),
        Headline::OutOfMemory => (Tone::Bad, ["Out of memory", "記憶體不足", "服務因記憶體不足而被終止。"]),
        Headline::Crashing => (Tone::Bad, ["Crashing", "程式錯誤", "程式因錯誤而結束。"]),
        Headline::CannotPull => (Tone::Bad, ["No image", "無映像檔", "無法下載映像檔。"]),
        Headline::CannotStart => (Tone::Bad, ["Cannot start", "無法啟動", "程式無法啟動。"]),
        Headline::Unschedulable => (Tone::Waiting, ["No machine", "等候機器", "正在等候有足夠資源的機器。"]),
        Headline::NoEligibleNode => {
            (Tone::Waiting, ["No machine", "等候機器", "正在等候合適的機器上線，屆時會自動啟動。"])
        }
        Headline::AwaitsVolume => {
            (Tone::Waiting, ["No storage", "等候儲存空間", "正在等候儲存空間；若一直如此，請洽平台管理員。"])
        }
        Headline::StopsSoon => (Tone::Bad, ["Stops soon", "即將停止", "服務即將停止，請立即儲存您的工作。"]),
        Headline::WorkOutOfMemory => (Tone::Bad, ["Out of memory", "記憶體不足", "工作因記憶體不足而失敗。"]),
        Headline::TooLarge => (Tone::Bad, ["Too large", "規格過大", "所需資源超過上限，這個規格無法啟動。"]),
        Headline::Queued => (Tone::Waiting, ["Queueing", "排隊中", "正在排隊等候資源。"]),
        Headline::OwnerFull => (Tone::Waiting, ["Queueing", "排隊中", "正在等候擁有者的其他服務釋出資源。"]),
        Headline::OverBudget => (Tone::Waiting, ["Over budget", "預算不足", "預算的 GPU 時數不足，正在等候。"]),
        Headline::NeedsValues => (Tone::Bad, ["Error", "設定有誤", "有設定需要您修正。"]),
        Headline::WorkFailed => (Tone::Bad, ["Failed", "已失敗", "工作執行失敗。"]),
        Headline::Failed => (Tone::Bad, ["Error", "錯誤", "服務發生錯誤。"]),
        Headline::Waiting => (Tone::Waiting, ["Waiting", "等候中", "正在等候，稍後會自動重試。"]),
    }
}

pub fn tone(headline: Headline) -> Tone {
    words(headline).0
}

pub fn badge(t: Locale, headline: Headline) -> Markup {
    let (tone, [english, chinese, _]) = words(headline);
    html! { span.badge.(tone.name()) { (t.say(english, chinese)) } }
}

pub fn headline(t: Locale, headline: Headline) -> String {
    t.say(headline.to_string(), words(headline).1[2].to_owned())
}
