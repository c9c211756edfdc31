//! Stopping, starting and restarting one Site or many. A press names the Sites that were shown, and acts on those only.

use axum::{
    Form,
    extract::{Path, Query},
    http::StatusCode,
    response::{IntoResponse, Redirect, Response},
};
use futures::{StreamExt, stream};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::json;

use super::{entries::Entries, filter::Filter, layout::Frame, site::Onward};
use crate::core::api::{Site, State};
use crate::portal::{
    caller::Name,
    headers::escaped,
    problem::{Outcome, Problem},
    words::{self, Locale},
};
use crate::service::{self, Member, check_is_shown, headline::Headline};

const NAMED: usize = 30;

#[derive(Deserialize)]
pub struct Press {
    state: Option<State>,
    action: Option<Action>,
    uid: Option<String>,
    /// The last restart that the page knew of. After a later one, this press has been heard already.
    restarted: Option<String>,
    warned: Option<String>,
    /// The time limit that an extension asks for.
    limit: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Restart,
    /// A restart, for the version that waits.
    Update,
    Resume,
    Extend,
}

/// The hidden inputs of each form that acts on a Site.
pub fn shown(site: &Site) -> Markup {
    html! {
        input type="hidden" name="uid" value=[site.uid()];
        input type="hidden" name="restarted" value=(site.restart_requested_at().unwrap_or_default());
    }
}

pub async fn on_one(
    member: Member,
    frame: Frame,
    Path(Name { name }): Path<Name>,
    Query(onward): Query<Onward>,
    Form(press): Form<Press>,
) -> Outcome<Response> {
    let (t, (site, _)) = (frame.locale, member.site(&name).await?);
    member.check_may_change(&site).await?;
    check_is_shown(&site, press.uid.as_deref())?;
    let is_heard =
        press.restarted.as_deref().is_some_and(|known| known != site.restart_requested_at().unwrap_or_default());
    let (stops, restarts) = (
        press.state == Some(State::Stopped),
        matches!(press.action, Some(Action::Restart | Action::Update)) && !is_heard,
    );
    let loses_work = site.has_unfinished_work() && !site.is_stopped(Timestamp::now());
    let interrupts = restarts && Headline::of(&site, Timestamp::now()).is_up();
    // "Run it again" says so itself.
    let repeats = restarts && press.action == Some(Action::Update) && site.has_ended_work();
    if press.warned.is_none() && (interrupts || repeats || (loses_work && (stops || restarts))) {
        let verb = if stops { t.stop() } else { t.restart() };
        let title = t.confirm_on_site(&verb, &name);
        let body = html! {
            form.card.narrow.wide method="post" data-asks {
                h1 { (title) }
                p #warning .notice.bad { @if loses_work { (t.its_work_is_still_running()) } @else if repeats { (t.its_work_has_ended()) } @else { (t.what_you_have_open_there()) } }
                (shown(&site)) input type="hidden" name="warned" value="on";
                div.actions {
                    button #confirm .primary.danger name=(if stops { "state" } else { "action" }) value=(if stops { "Stopped" } else { "restart" }) { (verb) }
                    a.button href=(member.site_link(&name, "")) { (t.cancel()) }
                }
            }
        };
        return Ok(frame.project_page(&title, &member, &body).into_response());
    }
    match (press.state, press.action) {
        (Some(state), _) => drop(member.set_state(&site, state).await?),
        (_, Some(Action::Resume)) => drop(member.patch(&site, json!({"spec": {"paused": false}})).await?),
        (_, Some(Action::Extend)) => {
            drop(member.extend(&site, service::read_time_limit(&press.limit.unwrap_or_default())?).await?);
        }
        _ if restarts => drop(member.restart(&site).await?),
        _ => {}
    }
    let onward = onward.open.filter(|_| !stops).map(|path| format!("?open={}", escaped(&path)));
    Ok(Redirect::to(&member.site_link(&name, &onward.unwrap_or_default())).into_response())
}

/// The first press names ticked Sites, or all that the list's filter finds. The second, on the page that lists them, acts.
pub async fn on_many(
    member: Member,
    frame: Frame,
    Query(filter): Query<Filter>,
    Form(sent): Form<Vec<(String, String)>>,
) -> Outcome<Response> {
    let (t, entries, reviewed) = (frame.locale, Entries(sent), member.review("act-as").await?);
    let state = if entries.first("state").as_deref() == Some("Stopped") { State::Stopped } else { State::Running };
    let (ticked, back) =
        (entries.all("site").collect::<std::collections::HashSet<_>>(), filter.link(&member, filter.page));
    let mut sites = reviewed.sites().await?;
    if entries.first("all").is_some() {
        sites = filter.apply(&sites, &member, &reviewed.solutions().await?);
    } else {
        sites.retain(|site| site.uid().is_some_and(|uid| ticked.contains(&uid)));
    }
    sites.retain(|site| site.is_stopped(Timestamp::now()) != (state == State::Stopped));
    if entries.first("warned").is_none() {
        let sites: Vec<_> = sites.iter().map(AsRef::as_ref).collect();
        let (title, body) = confirmation(t, &sites, state, &back);
        return Ok(frame.project_page(&title, &member, &body).into_response());
    }
    let mut failed = Vec::<(String, Problem)>::new();
    for turn in service::waiting_first(sites.iter().cloned()) {
        let changes: Vec<_> = turn
            .iter()
            .map(|site| async { Some((site.name_any(), member.set_state(site, state).await.err()?.into())) })
            .collect();
        failed.extend(stream::iter(changes).buffered(16).filter_map(std::future::ready).collect::<Vec<_>>().await);
    }
    if failed.is_empty() {
        return Ok(Redirect::to(&back).into_response());
    }
    let (unchanged, all) = (failed.len(), sites.len());
    let title = t.unchanged_of_all_were_not_changed(&unchanged, &all);
    let body = html! {
        section.card.narrow.wide data-asks {
            h1 { (title) }
            @for (name, problem) in failed.iter().take(NAMED) { p { strong { (name) } " " (words::problem(t, problem)) } }
            a.button href=(back) { (t.back_to_the_list()) }
        }
    };
    Ok((StatusCode::CONFLICT, frame.project_page(&title, &member, &body)).into_response())
}

fn confirmation(t: Locale, sites: &[&Site], state: State, back: &str) -> (String, Markup) {
    let (stops, count) = (state == State::Stopped, sites.len());
    let verb = if stops { t.stop() } else { t.start() };
    let title = match count {
        0 if stops => t.none_is_left_to_stop().to_owned(),
        0 => t.none_is_left_to_start().to_owned(),
        1 => t.confirm_on_one_site(&verb),
        _ => t.confirm_on_sites(&verb, &count),
    };
    let names = |sites: &[&Site]| {
        let named: Vec<_> = sites.iter().take(NAMED).map(|site| site.name_any()).collect();
        format!("{}{}", named.join(", "), if sites.len() > NAMED { ", …" } else { "" })
    };
    let working: Vec<_> = sites.iter().copied().filter(|site| stops && site.has_unfinished_work()).collect();
    let body = html! {
        form.card.narrow.wide method="post" data-asks {
            h1 { (title) }
            p #chosen { (names(sites)) }
            @if !working.is_empty() { p #warning .notice.bad { strong { (names(&working)) } ": " (t.its_work_is_still_running()) } }
            @for site in sites { input type="hidden" name="site" value=[site.uid()]; }
            input type="hidden" name="warned" value="on";
            div.actions {
                @if count > 0 { button #confirm .primary name="state" value=(format!("{state:?}")) { (verb) } }
                a.button href=(back) { (t.back_to_the_list()) }
            }
        }
    };
    (title, body)
}
