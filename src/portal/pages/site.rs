//! One Site.

use axum::{
    Form,
    extract::{Path, Query},
    http::HeaderMap,
    response::Redirect,
};
use k8s_openapi::api::core::v1::Event;
use kube::{Api, ResourceExt, api::ListParams};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    Locale,
    layout::{Frame, short_name, tile},
    logs, open,
    timing::timing,
};
use crate::{
    api::{Json, Site, State, StopCause, text_of},
    portal::{
        caller::{Member, Name, Reviewed},
        headers::escaped,
        problem::Outcome,
        sites::SiteView,
    },
};

const MOST_EVENTS: usize = 15;
const SHOWN_CHANGES: usize = 3;

#[derive(Deserialize)]
pub struct Wish {
    state: State,
}

/// The path in the Site's app that the reader was on their way to.
#[derive(Deserialize)]
pub struct Onward {
    open: Option<String>,
}

pub async fn set_state(
    member: Member,
    Path(Name { name }): Path<Name>,
    Query(onward): Query<Onward>,
    Form(Wish { state }): Form<Wish>,
) -> Outcome<Redirect> {
    member.set_state(&member.site(&name).await?.0, state).await?;
    let onward = onward.open.filter(|_| state == State::Running).map(|path| format!("?open={}", escaped(&path)));
    Ok(Redirect::to(&member.site_link(&name, &onward.unwrap_or_default())))
}

/// The Site's own, newest first. They say no more than its status has said.
async fn events(reviewed: Reviewed<'_>, site: &Site) -> Vec<Event> {
    let api = Api::<Event>::namespaced(reviewed.portal.own.clone(), &reviewed.member.project);
    let own = ListParams::default().fields(&format!("involvedObject.uid={}", site.uid().unwrap_or_default()));
    let mut events = api.list(&own).await.map(|list| list.items).unwrap_or_default();
    events.sort_by_key(|event| std::cmp::Reverse(event.event_time.clone()));
    events.truncate(MOST_EVENTS);
    events
}

pub async fn page(
    member: Member,
    frame: Frame,
    headers: HeaderMap,
    Path(Name { name }): Path<Name>,
    Query(onward): Query<Onward>,
) -> Outcome<Markup> {
    let (t, (site, reviewed)) = (frame.locale, member.site(&name).await?);
    let (view, solution, values, events, pods, open, may_change) = tokio::join!(
        reviewed.view(&site, t.tag()),
        reviewed.running_solution(&site),
        reviewed.parameters(&site),
        events(reviewed, &site),
        logs::links(&member, &site),
        open::button(t, &member, &site, &headers, onward.open.as_deref()),
        member.may_change(&site),
    );
    let may_change = may_change? && view.phase != "Deleting";
    let title = solution.as_ref().map_or(view.solution.clone(), |solution| solution.words(t.tag())[0].clone());
    let label = |name: &str| {
        let solution = solution.as_ref()?;
        let field = solution.package.example_schema().form.fields().find(|field| field.parameter == name)?;
        Some(solution.language(t.tag()).translate(&field.label))
    };
    let body = html! {
        div #live data-changes=(member.link("/changes")) {
            div.heading {
                div.titled {
                    (tile(&view.solution, &title))
                    div {
                        h1 { (name) " " span #phase { (t.badge(&view.phase)) } }
                        p.quiet {
                            (title) " " (view.version.as_deref().unwrap_or_default())
                            @if let Some(owner) = &view.owner { " · " span title=(owner) { (short_name(owner)) } }
                            " · " (t.ago(view.created_at.as_deref().unwrap_or_default()))
                        }
                    }
                }
                form.actions method="post" { (open) @if may_change { (actions(t, &member, &view)) } }
            }
            (progress(t, &view))
            div.split {
                div {
                    @if !view.objects.is_empty() { (objects(t, &view)) }
                    @if !events.is_empty() { (history(t, &events)) }
                }
                aside {
                    @if !view.outputs.is_empty() {
                        section.card { h2 { (t.say("Outputs", "連線資訊")) } dl { @for (name, value) in &view.outputs { dt { (name) } dd { (output(value)) } } } }
                    }
                    @if may_change && !view.revealable.is_empty() {
                        form.card method="post" action=(member.site_link(&name, "/reveal")) {
                            h2 { (t.say("Hidden values", "隱藏的值")) }
                            div.actions { @for name in &view.revealable {
                                button id={ "reveal-" (name) } name="parameter" value=(name) { (t.say("Show ", "顯示")) (label(name).unwrap_or_else(|| name.clone())) }
                            } }
                        }
                    }
                    @if site.exposed().is_some() { (open::sharing(t, &member, &site, &headers, may_change)) }
                    section.card {
                        h2 { (t.say("Details", "詳細資料")) }
                        dl {
                            @for column in &view.columns { dt { (column.label) } dd { (column.value) } }
                            @for (name, value) in values.iter().filter(|(_, value)| **value != Json::Array(Vec::new())) {
                                @if let Some(label) = label(name) { dt { (label) } dd { (setting(value)) } }
                            }
                            @if let Some(estimate) = site.status.as_ref().and_then(|status| status.estimate.as_ref()) {
                                dt { (t.say("Takes from the quota", "使用的配額")) }
                                dd { (estimate.cpu) " CPU · " (estimate.memory) " · " (estimate.gpus()) }
                            }
                        }
                    }
                    @if !pods.is_empty() {
                        section.card { h2 { (t.say("Logs", "日誌")) } ul.links { @for link in &pods { li { (link) } } } }
                    }
                }
            }
        }
    };
    Ok(frame.project_page(&name, &member, &body))
}

fn actions(t: Locale, member: &Member, view: &SiteView) -> Markup {
    html! {
        @if view.next_stop_by == Some(StopCause::Idle) {
            button #awake .primary name="state" value="Running" { (t.say("Keep awake", "保持運作")) }
        }
        a #edit .button href=(member.site_link(&view.name, "/edit")) { (t.say("Edit", "編輯")) }
        @if view.state == State::Stopped { button #state .primary name="state" value="Running" { (t.say("Start", "啟動")) } }
        @else { button #state name="state" value="Stopped" { (t.say("Stop", "停止")) } }
        a #delete .button.danger href=(member.site_link(&view.name, "/delete")) { (t.say("Delete", "刪除")) }
    }
}

fn progress(t: Locale, view: &SiteView) -> Markup {
    let (tone, headline) = match view.ready().map_or("Progressing", |ready| &ready.reason) {
        _ if view.phase == "Deleting" => ("idle", t.say("It is being deleted.", "正在刪除。")),
        "Ready" => ("good", t.say("It is running.", "服務運作中。")),
        "Completed" => ("good", t.say("Its work has finished.", "工作已完成。")),
        "Stopped" => {
            ("idle", t.say("It is stopped. Its data and ports are kept.", "服務已停止，資料與連接埠仍會保留。"))
        }
        "Progressing" if view.state == State::Stopped => ("busy", t.say("It is stopping.", "正在停止。")),
        "Progressing" => ("busy", t.say("It is being set up.", "正在準備中。")),
        "QuotaExceeded" => (
            "waiting",
            t.say("It waits for room in the project's quota, or in your own.", "正在等候專案或您個人的配額。"),
        ),
        "InvalidParameters" | "InvalidSchedule" | "ReferenceNotFound" => {
            ("bad", t.say("One of its settings needs your attention.", "有設定需要您修正。"))
        }
        _ if view.phase == "Error" => ("bad", t.say("It has failed.", "服務發生錯誤。")),
        _ => ("waiting", t.say("It is waiting, and will try again by itself.", "正在等候，稍後會自動重試。")),
    };
    let done = view.objects.iter().filter(|object| matches!(&*object.health, "Healthy" | "Completed")).count();
    let timing = timing(t, view);
    // For a Site that is well, the first line says what the headline does.
    let lines =
        view.ready().into_iter().flat_map(|ready| ready.message.lines().skip(usize::from(ready.status == "True")));
    html! {
        section #progress .card.notice.(tone) {
            h2 { (headline) }
            @if tone == "busy" {
                progress value=[(view.is_current && done < view.objects.len()).then_some(done)] max=(view.objects.len().max(1)) aria-label=(headline) {}
            }
            @if !timing.0.is_empty() { p #timing { (timing) } }
            @for line in lines { p lang="en" { (line) } }
        }
    }
}

fn objects(t: Locale, view: &SiteView) -> Markup {
    html! {
        section.card.flush {
            h2 { (t.say("Objects", "資源物件")) }
            table.stacking { tbody { @for object in &view.objects {
                tr {
                    th scope="row" { (object.name) small { (object.kind) } }
                    td { (t.badge(&object.health)) @if let Some(cause) = &object.cause { small lang="en" { (cause) } } }
                }
            } } }
        }
    }
}

fn history(t: Locale, events: &[Event]) -> Markup {
    html! {
        section.card {
            h2 { (t.say("Events", "事件")) }
            ol.events { @for event in events {
                li.warning[event.type_.as_deref() == Some("Warning")] {
                    strong lang="en" { (event.reason.as_deref().unwrap_or_default()) } " "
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
