//! What stands beside a form: the estimate with the operator's verdict, and the Site as YAML.

use maud::{Markup, html};

use super::budget::hours;
use crate::core::api::{Detail, Quantity};
use crate::portal::words::{self, Locale};
use crate::service::estimate::{Estimate, Row};

fn is_over(row: &Row) -> bool {
    [row.free, row.allowed].into_iter().flatten().any(|left| row.needed > Some(left))
}

#[expect(clippy::cast_precision_loss, reason = "it is only shown")]
fn cost(t: Locale, Estimate { cost: (rate, seconds), budgets, .. }: &Estimate) -> String {
    let left = budgets.iter().map(|it| it.left).fold(f64::MAX, f64::min);
    match seconds {
        Some(seconds) => t.run_may_cost(&hours(rate * *seconds as f64 / 3600.0)),
        None => t.each_hour_costs(&hours(*rate), &hours(left / rate)),
    }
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
        None => if is_known { t.no_limit() } else { "—" }.to_owned(),
    };
    let never_fits = estimate.waits_for.iter().any(|why| {
        matches!(why, Detail::NeverFits { .. } | Detail::NeverAllowed { .. } | Detail::Uncounted { .. })
            || matches!(why, Detail::InPool { why, .. } if why.is_refusal())
    });
    let is_refused = estimate.waits_for.iter().any(|why| matches!(why, Detail::QuotaRefuses { .. }));
    let waits = !estimate.waits_for.is_empty() || estimate.rows.values().any(is_over);
    html! {
        section #estimate .card aria-live="polite" {
            h2 { (t.estimate()) }
            p #unestimated .hint.warning role="status" hidden {
                (t.estimate_cannot_be_updated_now())
            }
            table.estimate {
                thead { tr { td {} th scope="col" { (t.needs()) } th scope="col" { (t.quota_left()) }
                    @if has_allowance { th #allowance scope="col" { (t.yours_left()) } }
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
            (super::budget::list(t, &estimate.budgets))
            @if estimate.cost.0 > 0.0 && !estimate.budgets.is_empty() { p #cost .hint { (cost(t, estimate)) } }
            div #verdict {
                @if !estimate.is_known {
                    p.hint { (t.size_is_not_known_yet()) }
                } @else if never_fits {
                    p.error { (t.would_never_start_at_size()) }
                } @else if estimate.waits_for.iter().any(|why| matches!(why, Detail::BudgetSpent { .. } | Detail::OverBudget { .. })) {
                    p.error { (t.would_wait_for_hours()) }
                } @else if is_refused {
                    p.error { (t.projects_quota_would_refuse()) }
                } @else if waits {
                    p.hint.warning { (t.would_wait_until_there_is_room()) }
                } @else if !estimate.unchecked.is_empty() {
                    p.hint.warning {
                        (t.room_is_unknown())
                        span lang="en" { (estimate.unchecked.join(", ")) }
                    }
                } @else {
                    p.hint { (t.there_is_room_now()) }
                }
                @if let Some(place) = &estimate.place { (super::queue::place(t, place)) }
                @for why in estimate.waits_for.iter().filter(|why| !estimate.place.iter().any(|it| it.causes.contains(why))) { p.hint { (words::line(t, &why.clone().into())) } }
                @if is_stopped { p.hint { (t.takes_nothing_until_started()) } }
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
                    data-done=(t.copied()) data-failed=(t.not_copied()) { (t.copy_as_yaml()) }
            }
            p #uncopied .hint.warning role="status" {
                @match yaml {
                    Yaml::Text(_) => {}
                    Yaml::HasHiddenValues => (t.hidden_value_cannot_go_in_yaml()),
                    Yaml::IsInvalid => (t.these_values_would_be_refused()),
                }
            }
            @if let Yaml::Text(text) = yaml { pre #yaml tabindex="0" { (text) } }
        }
    }
}
