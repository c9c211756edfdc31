//! One Site.

use axum::{
    extract::{Path, Query},
    http::HeaderMap,
};
use k8s_openapi::{api::core::v1::Event, jiff::Timestamp};
use kube::{Api, ResourceExt, api::ListParams};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    actions::shown,
    budget,
    layout::{Frame, short_name, stale_notice, tile},
    open,
    progress::Progress,
    schedule, work,
};
use crate::client::SiteView;
use crate::core::api::{Json, JsonMap, Quantity, Site, SiteStatus, State, Subject, text_of};
use crate::core::params::Shape;
use crate::portal::{
    Shared,
    caller::Name,
    problem::Outcome,
    words::{self, Locale},
};
use crate::service::{self, Member, Reviewed, Solution, headline::Headline};

const MOST_EVENTS: usize = 15;
const SHOWN_CHANGES: usize = 3;

/// The path in the Site's app that the reader was on their way to.
#[derive(Deserialize)]
pub struct Onward {
    pub open: Option<String>,
}

/// For each list of variables, their names.
async fn variable_names(reviewed: Reviewed<'_>, site: &Site, solution: Option<&Solution>) -> JsonMap {
    let mut names = JsonMap::new();
    let parameters = solution.into_iter().flat_map(|solution| solution.package.example_schema().parameters.values());
    for parameter in parameters.filter(|parameter| parameter.shape() == Shape::Env).collect::<Vec<_>>() {
        let saved = service::saved_variables(&reviewed.service.own, site, parameter).await;
        names.insert(parameter.name.clone(), saved.iter().flatten().map(|variable| variable["key"].clone()).collect());
    }
    names
}

/// The Site's own, newest first. They say no more than its status has said.
async fn events(reviewed: Reviewed<'_>, site: &Site) -> Vec<Event> {
    let api = Api::<Event>::namespaced(reviewed.service.own.clone(), &reviewed.member.project);
    let own = ListParams::default().fields(&format!("involvedObject.uid={}", site.uid().unwrap_or_default()));
    let mut events = api.list(&own).await.map(|list| list.items).unwrap_or_default();
    events.sort_by_key(|event| std::cmp::Reverse(event.event_time.clone()));
    events.truncate(MOST_EVENTS);
    events
}

pub async fn page(
    axum::extract::State(portal): axum::extract::State<Shared>,
    member: Member,
    frame: Frame,
    headers: HeaderMap,
    Path(Name { name }): Path<Name>,
    Query(onward): Query<Onward>,
) -> Outcome<Markup> {
    let (t, (site, reviewed)) = (frame.locale, member.site(&name).await?);
    let (view, solution, mut values, events, pods, open, may_change, place) = tokio::join!(
        reviewed.view(&site, t.tag()),
        reviewed.running_solution(&site),
        reviewed.parameters(&site),
        events(reviewed, &site),
        member.containers(&site),
        open::button(&portal, t, &member, &site, &headers, onward.open.as_deref()),
        member.may_change(&site),
        member.place_of(&site),
    );
    let (headline, pods) = (Headline::of(&site, Timestamp::now()), pods.unwrap_or_default());
    let may_change = may_change? && headline != Headline::Deleting;
    let budgets = async {
        let is_spending = may_change && site.gpus() > Quantity::ZERO;
        if is_spending { reviewed.budgets_of(site.owner_name(), Some(&view.solution)).await } else { Vec::new() }
    };
    let (charts, log, budgets) =
        tokio::join!(work::charts(&portal, t, &site, &pods), work::end_of_log(t, &member, &site, &pods), budgets);
    values.extend(variable_names(reviewed, &site, solution.as_ref().filter(|_| may_change)).await);
    let progress = Progress {
        t,
        member: &member,
        site: &site,
        view: &view,
        headline,
        may_change,
        has_logs: !pods.is_empty(),
        place: place.as_ref(),
    };
    let title = solution.as_ref().map_or(view.solution.clone(), |solution| solution.words(t.tag())[0].clone());
    let label = |name: &str| {
        let solution = solution.as_ref()?;
        let field = solution.package.example_schema().form.fields().find(|field| field.parameter == name)?;
        Some(solution.language(t.tag()).translate(&field.label))
    };
    let body = html! {
        (stale_notice(t))
        div #live data-changes=(member.link(&format!("/changes?site={name}"))) {
            div.heading {
                div.titled {
                    (tile(&view.solution, &title))
                    div {
                        h1 { (name) " " span #phase { (words::badge(t, headline)) } }
                        p.quiet {
                            (title) " " (view.version.as_deref().unwrap_or_default())
                            @if let Some(owner) = &view.owner { " · " span title=(owner) { (short_name(owner)) } }
                            " · " (t.ago(view.created_at.as_deref().unwrap_or_default()))
                        }
                    }
                }
                @if may_change { (actions(t, &member, &site, &view)) }
            }
            (progress.render(&open))
            div.split {
                div {
                    (charts) (log)
                    @if !view.outputs.is_empty() {
                        section.card { h2 { (t.outputs()) } dl { @for (name, value) in &view.outputs { dt { (name) } dd { (output(value)) } } } }
                    }
                    @if let Some(status) = site.status.as_ref().filter(|_| !view.objects.is_empty()) { (objects(t, status)) }
                    @if !events.is_empty() { (history(t, &events)) }
                }
                aside {
                    (budget::card(t, &budgets))
                    @if may_change && !view.revealable.is_empty() {
                        form.card method="post" action=(member.site_link(&name, "/reveal")) {
                            h2 { (t.hidden_values()) }
                            div.actions { @for name in &view.revealable {
                                button id={ "reveal-" (name) } name="parameter" value=(name) { (t.reveal_button()) (label(name).unwrap_or_else(|| name.clone())) }
                            } }
                        }
                    }
                    (schedule::card(t, &member, &site, may_change))
                    @if site.exposed().is_some() { (open::sharing(t, &member, &site, &headers, may_change)) }
                    section.card {
                        h2 { (t.details()) }
                        dl {
                            @for column in &view.columns { dt { (column.label) } dd { (column.value) } }
                            @for (name, value) in values.iter().filter(|(_, value)| **value != Json::Array(Vec::new())) {
                                @if let Some(label) = label(name) { dt { (label) } dd { (setting(value)) } }
                            }
                            @if let Some(limit) = &view.time_limit { dt { (t.time_limit()) } dd { (limit) } }
                            @if view.interruptible { dt { (t.interruptible()) } dd { "✓" } }
                            (share(t, &site, headline))
                        }
                    }
                }
            }
        }
    };
    Ok(frame.project_page(&name, &member, &body))
}

/// Each button keeps its place, so that a second press cannot undo the first.
fn actions(t: Locale, member: &Member, site: &Site, view: &SiteView) -> Markup {
    let is_stopped = view.state == State::Stopped;
    html! {
        form.actions method="post" {
            (shown(site))
            button #start .primary[is_stopped] name="state" value="Running" disabled[!is_stopped] { (t.start()) }
            button #stop name="state" value="Stopped" disabled[is_stopped] { (t.stop()) }
            @if site.has_shell() && !is_stopped && !site.has_ended_work() { a #open-terminal .button href=(member.site_link(&view.name, "/terminal")) { (t.terminal()) } }
            a #edit .button href=(member.site_link(&view.name, "/edit")) { (t.edit()) }
            a #delete .button.danger href=(member.site_link(&view.name, "/delete")) { (t.delete()) }
        }
    }
}

/// The estimate of a Site that is stopped is that of its last run, and is not shown.
fn share(t: Locale, site: &Site, headline: Headline) -> Markup {
    let Some(estimate) = site.status.as_ref().and_then(|status| status.estimate.as_ref()) else { return html! {} };
    let is_waiting = site.timing().start_time.is_none()
        && matches!(headline, Headline::Queued | Headline::OwnerFull | Headline::TooLarge);
    html! {
        dt { @if is_waiting { (t.asks_of_the_quota()) } @else { (t.takes_from_the_quota()) } }
        dd #share-of-quota {
            @if is_waiting || site.timing().start_time.is_some() || headline.is_up() {
                (estimate.cpu) " CPU · " (estimate.memory) " · " (estimate.gpus())
            } @else { (t.nothing_now()) }
        }
    }
}

fn objects(t: Locale, status: &SiteStatus) -> Markup {
    let messages = status.messages();
    html! {
        details #objects .card.flush.folded {
            summary { h2 { (t.objects()) } }
            table.stacking { tbody { @for entry in status.parts() {
                tr {
                    th scope="row" { (entry.id.name) small { (entry.id.kind) } }
                    td {
                        (t.badge(entry.health))
                        @if let Some(message) = messages.iter().find(|it| it.subject() == Some(&Subject::Object(entry.id.clone()))) {
                            small { (words::without_subject(t, message)) }
                        } @else if let Some(cause) = &entry.cause { small lang="en" { (cause) } }
                    }
                }
            } } }
        }
    }
}

fn history(t: Locale, events: &[Event]) -> Markup {
    html! {
        details #events .card.folded {
            summary { h2 { (t.events()) } }
            ol.events { @for event in events {
                li id={ "event-" (event.uid().unwrap_or_default()) } .warning[event.type_.as_deref() == Some("Warning")] {
                    strong { (words::event_reason(t, event.reason.as_deref().unwrap_or_default())) } " "
                    @if let Some(time) = &event.event_time { (t.ago(&time.0.to_string())) }
                    p lang="en" { (gist(event)) }
                }
            } }
        }
    }
}

/// A change lists every field. A warning is shown whole.
fn gist(event: &Event) -> String {
    let message = event.message.as_deref().unwrap_or_default();
    match message.match_indices("; ").nth(SHOWN_CHANGES - 1) {
        Some((end, _)) if event.type_.as_deref() != Some("Warning") => format!("{}; …", &message[..end]),
        _ => message.to_owned(),
    }
}

/// Only a web address is a link: any other scheme could run a script, or a program.
fn output(value: &Json) -> Markup {
    let text = text_of(value);
    html! {
        @if text.starts_with("http://") || text.starts_with("https://") {
            a href=(text) target="_blank" rel="noopener noreferrer" { (text) }
        } @else { code { (text) } }
    }
}

fn setting(value: &Json) -> Markup {
    html! {
        @match value {
            Json::Array(items) => { @for item in items { div { (setting(item)) } } }
            Json::Object(row) => (row.values().filter(|cell| !cell.is_boolean()).map(text_of).collect::<Vec<_>>().join(" → ")),
            value => (text_of(value)),
        }
    }
}
