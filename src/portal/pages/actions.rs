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

use super::{Locale, entries::Entries, filter::Filter, layout::Frame, site::Onward, words};
use crate::{
    api::{Site, State},
    member::{self, headline::Headline},
    portal::{
        caller::{Member, Name, check_is_shown},
        headers::escaped,
        problem::{Outcome, Problem},
    },
};

const NAMED: usize = 30;

#[derive(Deserialize)]
pub struct Wish {
    state: Option<State>,
    action: Option<Action>,
    uid: Option<String>,
    /// The last restart that the page knew of. After a later one, this press has been heard already.
    restarted: Option<String>,
    warned: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Restart,
    /// A restart, for the version that waits.
    Update,
    Resume,
}

/// The hidden inputs of each form that acts on a Site.
pub fn shown(site: &Site) -> Markup {
    html! {
        input type="hidden" name="uid" value=[site.uid()];
        input type="hidden" name="restarted" value=(site.restart_requested_at().unwrap_or_default());
    }
}

pub fn work_is_lost(t: Locale) -> &'static str {
    t.say(
        "Its work is still running. That run ends, and what it has not written to a volume is lost.",
        "工作仍在執行。目前的執行會被中止，尚未寫入磁碟區的進度將會遺失。",
    )
}

pub fn work_is_repeated(t: Locale) -> &'static str {
    t.say(
        "Its work has ended. It runs again from its start, and may overwrite what that run wrote.",
        "工作已結束。它將從頭重新執行，可能覆寫先前的結果。",
    )
}

pub async fn on_one(
    member: Member,
    frame: Frame,
    Path(Name { name }): Path<Name>,
    Query(onward): Query<Onward>,
    Form(wish): Form<Wish>,
) -> Outcome<Response> {
    let (t, (site, _)) = (frame.locale, member.site(&name).await?);
    member.check_may_change(&site).await?;
    check_is_shown(&site, wish.uid.as_deref())?;
    let is_heard =
        wish.restarted.as_deref().is_some_and(|known| known != site.restart_requested_at().unwrap_or_default());
    let (stops, restarts) = (
        wish.state == Some(State::Stopped),
        matches!(wish.action, Some(Action::Restart | Action::Update)) && !is_heard,
    );
    let loses_work = site.has_unfinished_work() && !site.is_stopped(Timestamp::now());
    let interrupts = restarts && Headline::of(&site, Timestamp::now()).is_up();
    // "Run it again" says so itself.
    let repeats = restarts && wish.action == Some(Action::Update) && site.has_ended_work();
    if wish.warned.is_none() && (interrupts || repeats || (loses_work && (stops || restarts))) {
        let verb = if stops { t.say("Stop", "停止") } else { t.say("Restart", "重新啟動") };
        let title = t.say(format!("{verb} {name}?"), format!("要{verb} {name} 嗎？"));
        let body = html! {
            form.card.narrow.wide method="post" data-asks {
                h1 { (title) }
                p #warning .notice.bad { @if loses_work { (work_is_lost(t)) } @else if repeats { (work_is_repeated(t)) } @else { (t.say("What you have open there and have not saved is lost.", "其中尚未存檔的內容將會遺失。")) } }
                (shown(&site)) input type="hidden" name="warned" value="on";
                div.actions {
                    button #confirm .primary.danger name=(if stops { "state" } else { "action" }) value=(if stops { "Stopped" } else { "restart" }) { (verb) }
                    a.button href=(member.site_link(&name, "")) { (t.say("Cancel", "取消")) }
                }
            }
        };
        return Ok(frame.project_page(&title, &member, &body).into_response());
    }
    match (wish.state, wish.action) {
        (Some(state), _) => drop(member.set_state(&site, state).await?),
        (_, Some(Action::Resume)) => drop(member.patch(&site, json!({"spec": {"paused": false}})).await?),
        _ if restarts => restart_once(&member, site).await?,
        _ => {}
    }
    let onward = onward.open.filter(|_| !stops).map(|path| format!("?open={}", escaped(&path)));
    Ok(Redirect::to(&member.site_link(&name, &onward.unwrap_or_default())).into_response())
}

/// Of several presses that arrive together, one is written, and the others then find it.
async fn restart_once(member: &Member, mut site: Site) -> Outcome<()> {
    let (uid, known) = (site.uid(), site.restart_requested_at().map(str::to_owned));
    while site.uid() == uid && site.restart_requested_at() == known.as_deref() {
        let mut patch = member::restart(&site);
        patch["metadata"]["resourceVersion"] = json!(site.resource_version());
        match member.patch(&site, patch).await {
            Err(problem) if problem.status == StatusCode::CONFLICT => site = member.site(&site.name_any()).await?.0,
            outcome => return outcome.map(drop),
        }
    }
    Ok(())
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
    for turn in member::waiting_first(sites.iter().cloned()) {
        let changes: Vec<_> = turn
            .iter()
            .map(|site| async { Some((site.name_any(), member.set_state(site, state).await.err()?)) })
            .collect();
        failed.extend(stream::iter(changes).buffered(16).filter_map(std::future::ready).collect::<Vec<_>>().await);
    }
    if failed.is_empty() {
        return Ok(Redirect::to(&back).into_response());
    }
    let title = t.say(
        format!("{} of {} were not changed", failed.len(), sites.len()),
        format!("{} 個服務中有 {} 個未能變更", sites.len(), failed.len()),
    );
    let body = html! {
        section.card.narrow.wide data-asks {
            h1 { (title) }
            @for (name, problem) in failed.iter().take(NAMED) { p { strong { (name) } " " (words::problem(t, problem)) } }
            a.button href=(back) { (t.say("Back to the list", "返回清單")) }
        }
    };
    Ok((StatusCode::CONFLICT, frame.project_page(&title, &member, &body)).into_response())
}

fn confirmation(t: Locale, sites: &[&Site], state: State, back: &str) -> (String, Markup) {
    let (stops, count) = (state == State::Stopped, sites.len());
    let verb = if stops { t.say("Stop", "停止") } else { t.say("Start", "啟動") };
    let title = match count {
        0 => t.say(format!("No chosen Site is left to {}", verb.to_lowercase()), format!("所選的服務中沒有可{verb}的")),
        _ => t.say(
            format!("{verb} {count} Site{}?", if count == 1 { "" } else { "s" }),
            format!("要{verb} {count} 個服務嗎？"),
        ),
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
            @if !working.is_empty() { p #warning .notice.bad { strong { (names(&working)) } ": " (work_is_lost(t)) } }
            @for site in sites { input type="hidden" name="site" value=[site.uid()]; }
            input type="hidden" name="warned" value="on";
            div.actions {
                @if count > 0 { button #confirm .primary name="state" value=(format!("{state:?}")) { (verb) } }
                a.button href=(back) { (t.say("Back to the list", "返回清單")) }
            }
        }
    };
    (title, body)
}
