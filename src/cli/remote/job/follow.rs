//! Follows a job from the queue to its end, and finds its exit code.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use kube::ResourceExt;
use tokio::{sync::watch, time::timeout};

use crate::cli::{
    member::{
        changes::Changes,
        logs::{Cursor, of_one_among_many},
        session::Session,
        status::place_facts,
        wait::{account, outcome},
    },
    output,
};
use crate::client::Wanted;
use crate::core::api::{Phase, Site};
use crate::portal::words::Locale;

/// A place in the queue changes with no change to the Site.
const BETWEEN_PLACES: Duration = Duration::from_secs(10);
/// How long the operator may take to learn the code of work that it knows has failed.
const CODE_LAGS: Duration = Duration::from_secs(10);
/// For the end of a log.
const LAST_TRIES: u32 = 5;

async fn exit_code(session: &Session, site: &Site) -> u8 {
    if outcome(site) == Some(true) {
        return 0;
    }
    let known = async {
        let mut changes = Changes::of(&session.member, None, &[site.name_any()]);
        loop {
            if let Some(incident) = changes.next_state().await.ok()?.last_incident() {
                return u8::try_from(incident.exit_code?).ok();
            }
        }
    };
    let code = if site.has_ended_work() { timeout(CODE_LAGS, known).await.ok().flatten() } else { None };
    code.unwrap_or(1)
}

/// Tells of each change, and passes it on, until the job has ended.
async fn narrate(session: &Session, first: Site, t: Locale, latest: watch::Sender<Site>) -> anyhow::Result<Site> {
    let (mut changes, mut site, mut told) =
        (Changes::of(&session.member, None, &[first.name_any()]), first, Vec::new());
    while outcome(&site).is_none() {
        let place = if site.phase() == Some(Phase::Queueing) { session.member.place_of(&site).await } else { None };
        let facts =
            place.iter().flat_map(|place| place_facts(t, place)).map(|(name, value)| format!("  {name}: {value}"));
        let lines: Vec<_> = [account(&site)].into_iter().chain(facts).collect();
        // The time that is left to wait changes with each look, and is no news.
        let news: Vec<_> = lines.iter().take(2).cloned().collect();
        if news != told {
            eprintln!("{}", output::printable(&lines.join("\n")));
            told = news;
        }
        let pause = if place.is_some() { BETWEEN_PLACES } else { Duration::from_secs(2) };
        if let Ok(newer) = timeout(pause, changes.next_state()).await {
            site = newer?;
            latest.send_replace(site.clone());
        }
    }
    Ok(site)
}

/// The first worker's log, of each run in turn, until nobody tells of the Site any more. Returns the pods that it has read.
async fn print_logs(session: &Session, mut latest: watch::Receiver<Site>) -> anyhow::Result<Vec<String>> {
    let (mut cursors, mut tries_left) = (HashMap::<String, Cursor>::new(), LAST_TRIES);
    loop {
        let (has_ended, site) = (latest.has_changed().is_err(), latest.borrow_and_update().clone());
        let is_placed = site.phase().is_some_and(|phase| phase != Phase::Queueing);
        let printing = async {
            let containers = if is_placed { session.containers(&site).await? } else { Vec::new() };
            let Some(first) = containers.iter().filter(|it| !it.saved).min_by_key(|it| &it.pod) else { return Ok(()) };
            let wanted = Wanted { follow: !has_ended, ..Wanted::default() };
            cursors.entry(first.pod.clone()).or_default().print(session, &site, first, &wanted).await
        };
        let printed = tokio::select! {
            printed = Box::pin(printing) => printed,
            () = async { while latest.changed().await.is_ok() {} }, if !has_ended => continue,
        };
        match printed {
            Err(error) if output::is_unread(&error) => return Err(error),
            // A container that has yet to start has no log.
            _ if !has_ended => {
                drop(timeout(Duration::from_secs(if is_placed { 2 } else { 60 }), latest.changed()).await);
            }
            Err(error) if site.has_ended_work() && tries_left == 0 => {
                return Err(error.context("the job has ended, but the end of its log cannot be read"));
            }
            Err(_) if site.has_ended_work() => {
                tries_left -= 1;
                tokio::time::sleep(Duration::from_secs(2)).await;
            }
            _ => return Ok(cursors.into_keys().collect()),
        }
    }
}

pub async fn one(session: &Session, name: &str, t: Locale) -> anyhow::Result<u8> {
    let first = session.member.site(name).await?.0;
    let (sender, receiver) = watch::channel(first.clone());
    let (site, read) = tokio::try_join!(narrate(session, first, t, sender), print_logs(session, receiver))?;
    let code = exit_code(session, &site).await;
    let site = session.member.site(name).await.map_or(site, |(site, _)| site);
    // Another worker's, or that of a pod which had gone before it could be read.
    if let Some(incident) = site.last_incident().filter(|it| code != 0 && !it.pod.is_empty() && !read.contains(&it.pod))
    {
        eprintln!("The end of the log of {}:", incident.pod);
        of_one_among_many(
            session,
            &site,
            &Wanted { pod: Some(incident.pod.clone()), tail: Some(50), ..Wanted::default() },
        )
        .await?;
    }
    eprintln!("{}", account(&site));
    Ok(code)
}

/// Each Site's log is printed when it has ended. The code is that of the first one that failed.
pub async fn array(session: &Session, selector: String, names: &[String]) -> anyhow::Result<u8> {
    let (mut changes, mut codes) = (Changes::of(&session.member, Some(selector), names), BTreeMap::new());
    eprintln!("Each Site's log follows when it ends. See their places with: gsp queue");
    while codes.len() < names.len() {
        let (name, site) = changes.next().await?;
        let place = names.iter().position(|it| *it == name).filter(|place| !codes.contains_key(place));
        let (code, words) = match site {
            _ if place.is_none() => continue,
            None => (1, format!("Site {name} was deleted")),
            Some(site) if outcome(&site).is_some() => {
                of_one_among_many(session, &site, &Wanted::default()).await?;
                (exit_code(session, &site).await, account(&site))
            }
            Some(_) => continue,
        };
        codes.extend(place.zip(Some(code)));
        eprintln!("[{}/{}] {words}", codes.len(), names.len());
    }
    Ok(codes.into_values().find(|code| *code != 0).unwrap_or(0))
}
