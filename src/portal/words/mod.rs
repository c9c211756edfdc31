//! All that the portal says, in English and in Chinese. The operator's messages come as data, so the compiler sees that none lacks its Chinese.

mod causes;
mod details;
mod headlines;
pub mod locale;
mod phrases;
mod queue;
mod refusals;
mod values;

pub use causes::incident;
pub use headlines::{Tone, badge, headline, tone};
use maud::{Markup, html};
pub use values::{bounds, column, complaint};

use super::problem::{Problem, sentence};
use crate::core::api::{Detail, Message, Subject};
pub use locale::Locale;
pub use refusals::refusal;

/// The words of Kubernetes, of an outside service or of a template's author.
fn is_foreign(detail: &Detail) -> bool {
    matches!(detail, Detail::Text(_) | Detail::InPackage(_) | Detail::Predicate(_))
}

pub fn line(t: Locale, message: &Message) -> Markup {
    from_subject(t, message, 0)
}

/// For a terminal.
pub fn plain(t: Locale, detail: &Detail) -> String {
    t.say(queue::english(detail).unwrap_or_else(|| detail.to_string()), format!("{}。", details::chinese(detail)))
}

/// For a place that already shows what it is about.
pub fn without_subject(t: Locale, message: &Message) -> Markup {
    from_subject(t, message, 1)
}

fn from_subject(t: Locale, message: &Message, first: usize) -> Markup {
    let english = queue::english(&message.detail)
        .unwrap_or_else(|| if first == 0 { message.to_string() } else { message.without_subject() });
    let subject = |subject: &Subject| match subject {
        Subject::Name => "名稱：".to_owned(),
        Subject::Parameter(name) => format!("設定「{name}」："),
        other => format!("{other}："),
    };
    let subjects: String = message.subjects().iter().skip(first).map(subject).collect();
    html! {
        @if t == Locale::English || is_foreign(&message.detail) { span lang="en" { (english) } }
        @else { (subjects) (details::chinese(&message.detail)) "。" }
    }
}

impl Locale {
    /// Nothing if the words are another system's.
    pub fn own_words(self, problem: &Problem) -> Option<String> {
        problem.words.as_deref().map(|[english, chinese]| self.say(english, chinese).clone())
    }
}

pub fn problem(t: Locale, problem: &Problem) -> Markup {
    html! {
        @match t.own_words(problem) {
            Some(words) => (words),
            None => { (t.say("", "系統回覆：")) span lang="en" { (sentence(&problem.message)) } }
        }
    }
}

/// By the name that a quota or a policy has for it.
pub fn resource(t: Locale, name: &str) -> String {
    let (base, scope) = name.split_at(name.find(' ').unwrap_or(name.len()));
    let words = match base {
        "requests.cpu" => t.say("CPU cores", "CPU 核心"),
        "limits.cpu" => t.say("CPU cores, at most", "CPU 核心上限"),
        "requests.memory" => t.say("Memory", "記憶體"),
        "limits.memory" => t.say("Memory, at most", "記憶體上限"),
        "requests.nvidia.com/gpu" => "GPU",
        "requests.storage" => t.say("Storage", "儲存空間"),
        "persistentvolumeclaims" => t.say("Volumes", "磁碟區數"),
        "pods" | "count/pods" => t.say("Pods", "Pod 數"),
        "Sites" => t.say("Sites", "服務數"),
        other => other.strip_prefix("requests.").unwrap_or(other),
    };
    format!("{words}{scope}")
}

/// An event's note is a record that Kubernetes keeps, and stays as it was written.
pub fn event_reason(t: Locale, reason: &str) -> &str {
    let chinese = match reason {
        "Created" => "已建立",
        "Updated" => "已更新",
        "Adopted" => "已取回",
        "Started" => "已啟動",
        "Stopped" => "已停止",
        "Replaced" => "已替換",
        "Repaired" => "已修復",
        "Pruned" => "已移除",
        "Kept" => "已保留",
        "Revealed" => "已顯示隱藏的值",
        "Ready" => "運作中",
        "Completed" => "已完成",
        "Progressing" => "處理中",
        "StopsSoon" => "即將停止",
        "Schedule" => "依排程停止",
        "MaxRunTime" => "到達執行時間上限",
        "Idle" => "閒置過久",
        "ProjectEnd" => "專案結束",
        "TimeLimit" => "到達時間上限",
        "Interruption" => "讓出資源",
        "Reservation" => "預約結束",
        "Budget" => "預算用完",
        "NotExtended" => "無法延長",
        "OwnerRemoved" => "擁有者被移出專案",
        "OutOfMemory" => "記憶體不足",
        "Evicted" | "PodRemoved" | "NodePressure" | "NodeLost" | "Drained" => "被驅離",
        "Preempted" => "被搶佔",
        "Request" => "依要求停止",
        "HeldBack" => "暫不更新",
        "QuotaExceeded" => "配額不足",
        "Unhealthy" => "異常",
        "InvalidParameters" | "InvalidSchedule" => "設定有誤",
        "ReferenceNotFound" => "找不到所選項目",
        "Conflict" | "Contested" => "衝突",
        "ApplyFailed" | "RenderFailed" => "套用失敗",
        other => other,
    };
    t.say(reason, chinese)
}
