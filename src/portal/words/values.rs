//! What is wrong with a value, in a member's words: they see a field and its label, and no key or pattern.

use maud::{Markup, html};

use super::Locale;
use crate::core::api::{Detail, Message, RowFault, Subject, Unmet};
use crate::core::params::Language;
use crate::portal::problem::sentence;

/// It stands beside its field. A pattern is shown only where the author has said nothing else of the field.
pub fn complaint(t: Locale, language: &Language, message: &Message, is_described: bool) -> Markup {
    let is_name = message.subject() == Some(&Subject::Name);
    let (words, in_full) = match &message.detail {
        Detail::Value { unmet: Unmet::Described { rule, description }, .. } => {
            let rule = if matches!(**rule, Unmet::Pattern { .. }) {
                t.say("This is not in the right form", "格式不正確").to_owned()
            } else {
                unmet(t, rule)
            };
            (
                format!("{rule}{}{}", t.say(": ", "："), language.translate(description).trim_end_matches(['.', '。'])),
                None,
            )
        }
        Detail::Value { unmet: it @ Unmet::Pattern { pattern }, .. } => {
            (unmet(t, it), (!is_described).then_some(pattern))
        }
        Detail::Value { unmet: it, .. } => (unmet(t, it), None),
        Detail::InRow { row, fault } => (in_row(t, *row, fault), None),
        Detail::Refused { why } if is_name => (
            t.say("The Site cannot have this name. Try a shorter one", "服務無法使用這個名稱，請改用較短的名稱").into(),
            Some(why),
        ),
        Detail::Refused { why } => {
            (t.say("The Site cannot run with this value", "服務無法使用這個值").into(), Some(why))
        }
        Detail::AlreadyExists { .. } | Detail::AnothersClaim { .. } if is_name => (
            t.say(
                "Another Site, or data that one has left, uses this name. Choose another",
                "其他服務或其保留的資料已使用這個名稱，請改用其他名稱",
            )
            .into(),
            None,
        ),
        Detail::Immutable { .. } => {
            (t.say("This cannot be changed once the Site is made", "服務建立後就不能變更這項設定").into(), None)
        }
        Detail::ClaimNotShrunk { has, .. } => {
            let has = has.as_memory();
            (
                t.say(
                    format!("Its volume has {has}, and cannot be made smaller"),
                    format!("磁碟區目前為 {has}，不能縮小"),
                ),
                None,
            )
        }
        Detail::NameTooLong { length, longest, .. } if t == Locale::English => (
            format!(
                "This is too long for this template. Leave out at least {} characters",
                length.saturating_sub(*longest)
            ),
            None,
        ),
        Detail::Repeated { value } if t == Locale::English => {
            (format!("{value} is in use already. Choose another"), None)
        }
        Detail::NoSuchKey { secret, key } if t == Locale::English => {
            (format!("The Secret {secret} lacks the key “{key}”"), None)
        }
        _ if t == Locale::English => (message.without_subject(), None),
        _ => return super::without_subject(t, message),
    };
    html! {
        (t.say(sentence(&words), format!("{words}。")))
        @if let Some(in_full) = in_full { small lang="en" { (in_full) } }
    }
}

pub fn bounds(t: Locale, min: Option<f64>, max: Option<f64>) -> String {
    match (min, max) {
        (Some(min), Some(max)) => t.say(format!("{min} to {max}"), format!("{min} 至 {max}")),
        (Some(min), None) => t.say(format!("at least {min}"), format!("至少 {min}")),
        (None, Some(max)) => t.say(format!("at most {max}"), format!("最多 {max}")),
        (None, None) => String::new(),
    }
}

pub fn unmet(t: Locale, unmet: &Unmet) -> String {
    let english = match unmet {
        Unmet::Pattern { .. } => "This is not in the right form".to_owned(),
        Unmet::Cleared { default } => format!("Enter a value. The usual one is {default}"),
        other => format!("This {other}"),
    };
    let chinese = match unmet {
        Unmet::Required => "此欄位為必填".into(),
        Unmet::GivenTwice => "重複指定了".into(),
        Unmet::Automatic => "會自動填入，請移除".into(),
        Unmet::NotOffered | Unmet::Unknown { .. } => "範本的表單沒有這項設定，請移除".into(),
        Unmet::Utf8 | Unmet::Text => "必須是文字".into(),
        Unmet::Number => "必須是數字".into(),
        Unmet::Whole => "必須是整數".into(),
        Unmet::Cleared { default } => format!("請輸入值，預設為 {default}"),
        Unmet::Boolean => "必須是「是」或「否」".into(),
        Unmet::List => "必須是以逗號分隔的清單".into(),
        Unmet::ListOrMap | Unmet::Json { .. } => "必須是 JSON 清單或物件".into(),
        Unmet::Mounts => "必須是掛載清單".into(),
        Unmet::Range { min, max } => format!("數值必須為 {}", bounds(t, *min, *max)),
        Unmet::Length { min, max } => format!("長度必須為 {}", bounds(t, *min, *max)),
        Unmet::Modulo { step, offset } => format!("必須是 {offset} 加上 {step} 的倍數"),
        Unmet::Pattern { .. } => "格式不正確".into(),
        Unmet::NoChoices => "目前沒有可選的項目".into(),
        Unmet::OneOf { choices } => format!("必須是下列之一：{}", choices.join("、")),
        Unmet::AmongMany { nearest, .. } => format!("不在可選的項目中，最接近的是：{}", nearest.join("、")),
        Unmet::ReservedCharacter => "含有不能使用的保留字元".into(),
        Unmet::TooManyChoices => "選取的項目過多".into(),
        Unmet::TooDeep => "巢狀層數過多".into(),
        Unmet::Described { rule, description } => format!("{}（{description}）", self::unmet(t, rule)),
    };
    t.say(english, chinese)
}

/// The label of one cell in a row of mounts or variables.
pub fn column(t: Locale, key: &str, is_variable: bool) -> &'static str {
    match key {
        "secret" if is_variable => t.say("From a Secret", "取自密鑰"),
        "secret" => t.say("Secret", "密鑰"),
        "persistent_volume" => t.say("Volume", "磁碟區"),
        "name" => t.say("Bucket", "儲存貯體"),
        "key" => t.say("Name", "名稱"),
        "value" => t.say("Value, or the Secret's key", "值，或密鑰中的鍵"),
        "readOnly" => t.say("Access", "存取方式"),
        _ => t.say("Mount path", "掛載路徑"),
    }
}

pub fn in_row(t: Locale, row: usize, fault: &RowFault) -> String {
    let label = |key: &str| column(t, key, false);
    let what = match fault {
        RowFault::Cell { column, unmet: Unmet::Required } => {
            t.say(format!("fill in “{}”", label(column)), format!("請填寫「{}」", label(column)))
        }
        RowFault::Cell { column, .. } | RowFault::NotAName { column, .. } => {
            t.say(format!("“{}” is not valid", label(column)), format!("「{}」無效", label(column)))
        }
        RowFault::VariableName => t
            .say(
                "a name has only letters, digits, _, - and ., and does not start with a digit",
                "名稱只能包含英文字母、數字、_、- 與 .，且不能以數字開頭",
            )
            .into(),
        RowFault::GpuVariable => t
            .say(
                "a name may not start with NVIDIA_; GPUs come with the size that you choose",
                "名稱不能以 NVIDIA_ 開頭，GPU 由所選的規格決定",
            )
            .into(),
        RowFault::SecretKey { .. } => {
            t.say("give the key that the Secret has the value under", "請填入該值在密鑰中的鍵").into()
        }
        RowFault::MountPath { .. } => t
            .say(
                "a mount path starts with /, as in /data, and has no ..",
                "掛載路徑須以 / 開頭（例如 /data），且不能包含 ..",
            )
            .into(),
        RowFault::NotAMap | RowFault::UnknownColumn { .. } | RowFault::VariableValue { .. } => {
            t.say(fault.to_string(), format!("內容無效（{fault}）"))
        }
    };
    t.say(format!("Row {row}: {what}"), format!("第 {row} 列：{what}"))
}
