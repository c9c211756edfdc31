//! `gsp wait`, and following Sites for other commands.

use std::{collections::BTreeSet, time::Duration};

use anyhow::{Context, ensure};
use futures::{StreamExt, stream::BoxStream};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use tokio::time::{Instant, timeout_at};

use super::selection::Selection;
use crate::cli::output;
use crate::client::SiteQuery;
use crate::core::api::Site;
use crate::service::{self, Member, headline::Headline};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Give up after this long [default: never]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
}

/// A watch that starts again after a long break does not tell of what has been deleted meanwhile.
const BETWEEN_LISTS: Duration = Duration::from_mins(1);

pub struct Changes<'a> {
    member: &'a Member,
    events: BoxStream<'static, service::Result<(Site, bool)>>,
    /// Those that have not been seen to go.
    names: BTreeSet<String>,
    list_at: Instant,
}

impl<'a> Changes<'a> {
    /// The selector, if any, finds all of those Sites.
    pub fn of(member: &'a Member, label_selector: Option<String>, names: &[String]) -> Self {
        let only = names.first().filter(|_| names.len() == 1);
        let events = member.watch(SiteQuery { label_selector, ..SiteQuery::default() }, only.map(String::as_str));
        Self { member, events, names: names.iter().cloned().collect(), list_at: Instant::now() + BETWEEN_LISTS }
    }

    /// A name, with its Site unless that has gone. It waits through an outage, and fails only if the right to look has ended.
    pub async fn next(&mut self) -> anyhow::Result<(String, Option<Site>)> {
        loop {
            let change = match timeout_at(self.list_at, self.events.next()).await {
                Ok(event) => event
                    .context("the watch has ended")?
                    .map(|(site, has_gone)| Some((site.name_any(), (!has_gone).then_some(site)))),
                Err(_) => self.missing().await.map(|name| name.map(|name| (name, None))),
            };
            match change {
                Ok(Some((name, Some(site)))) if self.names.contains(&name) => return Ok((name, Some(site))),
                Ok(Some((name, None))) if self.names.remove(&name) => return Ok((name, None)),
                Ok(_) => {}
                Err(error) if matches!(error.code(), Some(401 | 403)) => return Err(error.into()),
                Err(_) => tokio::time::sleep(Duration::from_secs(1)).await,
            }
        }
    }

    /// For changes of one Site.
    pub async fn next_state(&mut self) -> anyhow::Result<Site> {
        self.next().await?.1.context("the Site was deleted")
    }

    async fn missing(&mut self) -> service::Result<Option<String>> {
        self.list_at = Instant::now() + BETWEEN_LISTS;
        let listed = self.member.list_sites(&SiteQuery::default()).await?.iter().map(|site| site.name_any()).collect();
        let missing = self.names.difference(&listed).next().cloned();
        if missing.is_some() {
            self.list_at = Instant::now();
        }
        Ok(missing)
    }
}

/// Nothing while it is on its way, or its work goes on. Otherwise whether it is ready, or has completed.
pub fn outcome(site: &Site) -> Option<bool> {
    let now = Timestamp::now();
    match Headline::of(site, now) {
        Headline::Completed => Some(true),
        Headline::Running | Headline::StopsSoon if !site.has_unfinished_work() => Some(true),
        Headline::Stopped => Some(false),
        Headline::GivingWay => None,
        _ => (site.is("Stalled") && site.is_status_current(now)).then_some(false),
    }
}

/// The headline, and for trouble the Ready condition's own words.
pub fn account(site: &Site) -> String {
    let why =
        site.ready_condition().filter(|_| outcome(site) == Some(false)).map(|ready| format!(" {}", ready.message));
    output::printable(&format!(
        "Site {}: {}{}",
        site.name_any(),
        Headline::of(site, Timestamp::now()),
        why.unwrap_or_default()
    ))
}

pub async fn run(Arguments { selection, timeout }: Arguments) -> anyhow::Result<()> {
    let (session, sites) = selection.find().await?;
    let names: Vec<_> = sites.iter().map(ResourceExt::name_any).collect();
    let mut changes = Changes::of(&session.member, selection.selector.clone(), &names);
    let (mut left, mut failed) = (BTreeSet::from_iter(names), 0);
    let settle = async {
        while !left.is_empty() {
            let (name, site) = changes.next().await?;
            let outcome = site.as_ref().map_or(Some(false), outcome);
            if outcome.is_some() && left.remove(&name) {
                failed += usize::from(outcome == Some(false));
                // A reader that has gone, such as `head`, must not change the exit code.
                drop(output::line(site.as_ref().map_or(format!("Site {name} was deleted"), account)));
            }
        }
        anyhow::Ok(())
    };
    let settled = tokio::time::timeout(timeout.map_or(Duration::MAX, Duration::from_secs), settle).await;
    settled
        .ok()
        .with_context(|| format!("the time is up, and these carry on: {}", Vec::from_iter(left).join(", ")))??;
    ensure!(failed == 0, "{failed} of {} failed or were stopped", sites.len());
    Ok(())
}
