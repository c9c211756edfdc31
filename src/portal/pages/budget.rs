//! What is left of a budget, and the page on which a project admin adds to someone's.

use axum::{
    extract::Form,
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{Frame, short_name};
use crate::client::{BudgetView, NewHours};
use crate::portal::{
    problem::{Outcome, Problem},
    words::{self, Locale},
};
use crate::service::Member;

const MOST_ROWS: usize = 500;

pub fn hours(hours: f64) -> String {
    format!("{hours:.*}", if hours < 10.0 { 2 } else { 1 })
}

fn meter(t: Locale, it: &BudgetView) -> Markup {
    let words = t.hours_left(&hours(it.left), &hours(it.hours));
    html! {
        (words)
        meter value=(it.left) max=(it.hours) low=(it.hours / 5.0) optimum=(it.hours) aria-label=(words) {}
        @if let Some(at) = &it.renews_at { small { (t.it_is_renewed()) (t.time_left(at)) } }
    }
}

pub fn list(t: Locale, budgets: &[BudgetView]) -> Markup {
    html! { @if !budgets.is_empty() { dl.budgets { @for it in budgets { div {
        dt { @if it.policy.is_some() { (t.personal_budget()) } @else { (t.projects_budget()) } }
        dd { (meter(t, it)) }
    } } } } }
}

pub fn card(t: Locale, budgets: &[BudgetView]) -> Markup {
    html! { @if !budgets.is_empty() { section #budget .card aria-label=(t.budgets()) { (list(t, budgets)) } } }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    user: String,
    hours: String,
}

pub async fn page(member: Member, frame: Frame) -> Outcome<Markup> {
    show(&member, &frame, &Fields::default(), None).await
}

async fn show(member: &Member, frame: &Frame, fields: &Fields, problem: Option<&Problem>) -> Outcome<Markup> {
    member.review("act-as").await?;
    let t = frame.locale;
    let (mut people, shared): (Vec<_>, Vec<_>) =
        member.budgets().await?.items.into_iter().partition(|it| it.policy.is_some());
    people.sort_by(|left, right| left.left.total_cmp(&right.left));
    let body = html! {
        div.heading { div { h1 { (t.budgets()) } p.quiet { (t.about_budgets()) } } }
        @if let Some(problem) = problem { p #problem .card.notice.bad role="alert" { (words::problem(t, problem)) } }
        (card(t, &shared))
        @if people.is_empty() { div.card.empty { h2 { (t.nobody_has_a_budget()) } } } @else {
            form #grant .card.period method="post" {
                label { (t.person_or_group()) input #user name="user" value=(fields.user) list="people" required autocapitalize="none"; }
                datalist #people { @for it in people.iter().filter_map(|it| it.owner.as_ref()) { option value=(it); } }
                label { (t.gpu_hours()) input #hours name="hours" value=(fields.hours) inputmode="decimal" required; }
                button #save .primary { (t.grant_hours()) }
            }
            section.card.flush { table #people-budgets .stacking {
                thead { tr { th scope="col" { (t.owner()) } th scope="col" { (t.personal_budget()) } } }
                tbody { @for it in people.iter().take(MOST_ROWS) { tr {
                    th scope="row" title=[&it.owner] { (it.owner.as_deref().map_or("—", short_name)) small { (it.policy.as_deref().unwrap_or_default()) } }
                    td { (meter(t, it)) }
                } } }
            } }
        }
    };
    Ok(frame.project_page(t.budgets(), member, &body))
}

pub async fn grant(member: Member, frame: Frame, Form(fields): Form<Fields>) -> Outcome<Response> {
    let hours = NewHours { user: fields.user.trim().to_owned(), gpu_hours: fields.hours.trim().parse().unwrap_or(0.0) };
    match member.grant_hours(&hours).await.map_err(Problem::from) {
        Ok(()) => Ok(Redirect::to(&member.link("/budgets")).into_response()),
        Err(problem) => Ok((problem.status, show(&member, &frame, &fields, Some(&problem)).await?).into_response()),
    }
}
