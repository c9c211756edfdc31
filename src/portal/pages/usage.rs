//! Hours held in a period: a chart by day, a table, and the same table as CSV.

use axum::{
    extract::Query,
    http::{
        StatusCode,
        header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    },
    response::IntoResponse,
};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};

use super::layout::{Frame, short_name};
use crate::client::UsageQuery;
use crate::core::domain::usage::{Column, Period, Row, report};
use crate::portal::{
    problem::{Outcome, Problem},
    words::{self, Locale},
};
use crate::service::{Error, Member, usage::Record};

const BY: [Column; 2] = [Column::Owner, Column::Template];
const MOST_BARS: i64 = 62;

pub async fn csv(member: Member, Query(query): Query<UsageQuery>) -> Outcome<impl IntoResponse> {
    let columns = query.columns()?;
    download(&format!("usage-{}", member.project), member.usage(&query).await?.report(&columns).csv(&columns))
}

pub fn download(name: &str, file: csv::Result<Vec<u8>>) -> Outcome<impl IntoResponse + use<>> {
    let file = file.map_err(|error| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    let saved_as = format!("attachment; filename=\"{name}.csv\"");
    Ok(([(CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()), (CONTENT_DISPOSITION, saved_as)], file))
}

fn date(time: Timestamp) -> String {
    time.strftime("%F").to_string()
}

pub async fn page(member: Member, frame: Frame, Query(query): Query<UsageQuery>) -> Outcome<Markup> {
    let (t, mut refusal) = (frame.locale, None);
    let record = match member.usage(&query).await {
        Err(error @ Error::BadPeriod(_)) => {
            refusal = Some(error.into());
            member.usage(&UsageQuery::default()).await?
        }
        record => record?,
    };
    let (Period { since, until }, rows) = (record.period, record.report(&BY).items);
    let (title, budgets) = (t.usage(), member.review("list").await?.budgets_of(Some(member.caller.name()), None).await);
    let body = html! {
        div.heading {
            div {
                h1 { (title) }
                p.quiet {
                    @if record.only_of.is_some() { (t.what_your_sites_have_held()) }
                    @else { (t.what_projects_sites_have_held()) }
                    " " (t.days_are_in_utc())
                }
            }
            div.actions {
                @if record.only_of.is_none() && !budgets.is_empty() { a #to-budgets .button href=(member.link("/budgets")) { (t.budgets()) } }
                a #to-bill .button href=(member.link("/bill")) { (t.bill()) }
                a #csv .button href=(member.link(&format!("/usage.csv?since={since}&until={until}"))) { (t.download_csv()) }
            }
        }
        (super::budget::card(t, &budgets))
        @if let Some(problem) = &refusal {
            p #trouble .card.notice.bad role="alert" { (words::problem(t, problem)) " " (t.this_month_so_far()) }
        }
        form.period.card method="get" {
            label { (t.from()) input type="date" name="since" value=(date(since)); }
            label { (t.before()) input type="date" name="until" value=[(until.as_second() % 86400 == 0).then(|| date(until))]; }
            button #show { (t.show()) }
        }
        @if rows.is_empty() {
            div.card.empty { h2 { (t.nothing_was_held_in_period()) } }
        } @else {
            (chart(t, &record, rows.iter().any(|row| row.gpu_hours > 0.0)))
            (table(t, &rows))
        }
    };
    Ok(frame.project_page(title, &member, &body))
}

/// A bar for each day, or for each few days of a long period.
fn chart(t: Locale, record: &Record, has_gpus: bool) -> Markup {
    let (Period { since, until }, spans) = (record.period, record.spans());
    let days = (until.duration_since(since).as_secs() - 1) / 86400 + 1;
    let days_in_bar = (days - 1) / MOST_BARS + 1;
    let step = |time: &Timestamp| time.checked_add(SignedDuration::from_hours(24 * days_in_bar)).ok();
    let bar = |since: Timestamp| {
        let period = Period { since, until: step(&since).map_or(until, |next| next.min(until)) };
        let sums = report(&spans, period, &[]).pop().unwrap_or_default();
        (date(since), if has_gpus { sums.gpu_hours } else { sums.cpu_hours })
    };
    let bars: Vec<_> = std::iter::successors(Some(since), step).take_while(|&time| time < until).map(bar).collect();
    let highest = bars.iter().map(|(_, hours)| *hours).fold(f64::MIN_POSITIVE, f64::max);
    let what = if has_gpus { t.gpu_hours() } else { t.cpu_hours() };
    let each = if days_in_bar == 1 { t.each_day().to_owned() } else { t.days_in_each_bar(&days_in_bar) };
    html! {
        section.card {
            h2 { (what) (each) }
            small { (t.highest()) (format!("{highest:.2}")) }
            svg #chart .chart viewBox={ "0 0 " (bars.len() * 10) " 100" } preserveAspectRatio="none" role="img" aria-label={ (what) (each) } {
                @for (index, (day, hours)) in bars.iter().enumerate() {
                    @let height = hours / highest * 100.0;
                    rect x=(index * 10 + 1) width="8" y=(format!("{:.2}", 100.0 - height)) height=(format!("{height:.2}")) {
                        title { (day) ": " (format!("{hours:.2}")) }
                    }
                }
            }
            div.axis { @for (day, _) in [bars.first(), bars.last()].into_iter().flatten() { small { (day) } } }
        }
    }
}

fn table(t: Locale, rows: &[Row]) -> Markup {
    let [owner, template, sums @ ..] = [t.owner(), t.template_column(), t.gpu_hours(), t.cpu_hours(), t.gib_hours()];
    let unknown: f64 = rows.iter().map(|row| row.unknown_hours).sum();
    html! {
        section.card.flush {
            table #usage .stacking {
                thead { tr { @for label in [owner, template].iter().chain(&sums) { th scope="col" { (label) } } } }
                tbody { @for row in rows {
                    tr {
                        th scope="row" title=(row.name(Column::Owner)) {
                            @match row.name(Column::Owner) { "" => "—", name => (short_name(name)) }
                        }
                        td data-label=(template) { (row.name(Column::Template)) }
                        @for (label, sum) in sums.iter().zip([row.gpu_hours, row.cpu_hours, row.memory_gib_hours]) {
                            td data-label=(label) { (format!("{sum:.2}")) }
                        }
                    }
                } }
            }
        }
        @if unknown > 0.0 {
            p.hint.warning {
                (t.hours_that_are_left_out())
                (format!("{unknown:.2}"))
            }
        }
    }
}
