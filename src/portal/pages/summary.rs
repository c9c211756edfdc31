//! What stands beside a form: the estimate with the operator's verdict, and the Site as YAML.

use maud::{Markup, html};

use super::{Locale, words};
use crate::{
    api::{Detail, Quantity},
    portal::estimate::{Estimate, Row},
};

fn is_over(row: &Row) -> bool {
    [row.free, row.allowed].into_iter().flatten().any(|left| row.needed > Some(left))
}

pub fn estimate(t: Locale, estimate: &Estimate, is_stopped: bool) -> Markup {
    let has_allowance = estimate.rows.values().any(|row| row.allowed.is_some());
    let shown = |name: &str, amount: Quantity| {
        if name.contains("memory") || name.contains("storage") { amount.as_memory() } else { amount.decimal() }
    };
    // Under a quota of `limits.cpu` alone, a row for requests would say that cores have no limit.
    let is_repeat = |name: &str, row: &Row| {
        let base = |name: &str| name.split_once('.').map(|(_, rest)| rest.split(' ').next().unwrap_or(rest).to_owned());
        let is_limited = |row: &Row| row.free.is_some() || row.allowed.is_some();
        !is_limited(row) && estimate.rows.iter().any(|(other, row)| is_limited(row) && base(other) == base(name))
    };
    let left = |name: &str, left: Option<Quantity>, is_known: bool| match left {
        Some(left) => shown(name, left),
        None => if is_known { t.say("No limit", "無上限") } else { "—" }.to_owned(),
    };
    let never_fits = estimate
        .waits_for
        .iter()
        .any(|why| matches!(why, Detail::NeverFits { .. } | Detail::NeverAllowed { .. } | Detail::Uncounted { .. }));
    let is_refused = estimate.waits_for.iter().any(|why| matches!(why, Detail::QuotaRefuses { .. }));
    let waits = !estimate.waits_for.is_empty() || estimate.rows.values().any(is_over);
    html! {
        section #estimate .card aria-live="polite" {
            h2 { (t.say("Estimate", "資源預估")) }
            p #unestimated .hint.warning role="status" hidden {
                (t.say("The estimate cannot be updated now: the portal does not answer, or your sign-in has expired.", "目前無法更新預估：入口網站沒有回應，或登入已逾時。"))
            }
            table.estimate {
                thead { tr { td {} th scope="col" { (t.say("Needs", "需要")) } th scope="col" { (t.say("Quota left", "剩餘配額")) }
                    @if has_allowance { th #allowance scope="col" { (t.say("Yours left", "個人剩餘")) } }
                } }
                tbody { @for (name, row) in estimate.rows.iter().filter(|(name, row)| !is_repeat(name, row)) {
                    tr.over[is_over(row)] {
                        th scope="row" { @if name.strip_prefix("requests.") == Some(&estimate.gpu_resource) { "GPU" } @else { (words::resource(t, name)) } }
                        td { (row.needed.map_or("—".to_owned(), |needed| shown(name, needed))) }
                        td { (left(name, row.free, estimate.is_quota_known)) }
                        @if has_allowance { td { (left(name, row.allowed, true)) } }
                    }
                } }
            }
            div #verdict {
                @if !estimate.is_known {
                    p.hint { (t.say("This shows once the fields that decide its size are right.", "決定大小的欄位填妥後即會顯示。")) }
                } @else if never_fits {
                    p.error { (t.say("It would never start at this size.", "這個規格永遠無法啟動。")) }
                } @else if is_refused {
                    p.error { (t.say("The project's quota would refuse it.", "專案的配額不足，服務將被拒絕。")) }
                } @else if waits {
                    p.hint.warning { (t.say("It would wait until there is room.", "服務將排隊等候資源。")) }
                } @else if !estimate.unchecked.is_empty() {
                    p.hint.warning {
                        (t.say("Whether there is room cannot be told, because of: ", "無法判斷資源是否足夠，因為無法確認："))
                        span lang="en" { (estimate.unchecked.join(", ")) }
                    }
                } @else {
                    p.hint { (t.say("There is room for it now.", "目前資源足夠。")) }
                }
                @for why in &estimate.waits_for { p.hint { (words::line(t, &why.clone().into())) } }
                @if is_stopped { p.hint { (t.say("It takes nothing until it is started.", "啟動之前不佔用資源。")) } }
            }
        }
    }
}

pub enum Yaml {
    Text(String),
    /// No manifest that a member can apply holds them.
    HasHiddenValues,
    IsInvalid,
}

pub fn yaml(t: Locale, yaml: &Yaml) -> Markup {
    html! {
        section #as-yaml .card {
            div.heading.tight {
                h2 { "YAML" }
                button #copy .scripted type="button" hidden disabled[matches!(yaml, Yaml::HasHiddenValues)] aria-describedby="uncopied"
                    data-done=(t.say("Copied", "已複製")) data-failed=(t.say("Not copied", "未複製")) { (t.say("Copy as YAML", "複製 YAML")) }
            }
            p #uncopied .hint.warning role="status" {
                @match yaml {
                    Yaml::Text(_) => {}
                    Yaml::HasHiddenValues => (t.say(
                        "A hidden value cannot go in YAML. Save the form, and the edit form's YAML then refers to the Secret that holds it.",
                        "隱藏的值不能放進 YAML。請先儲存，之後編輯表單的 YAML 會參照存放該值的密鑰。",
                    )),
                    Yaml::IsInvalid => (t.say(
                        "These values would be refused. Save the form to see what to correct.",
                        "這些設定會被拒絕。請按儲存，查看需要修正的欄位。",
                    )),
                }
            }
            @if let Yaml::Text(text) = yaml { pre #yaml tabindex="0" { (text) } }
        }
    }
}
