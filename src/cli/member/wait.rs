//! `gsp wait`, and following Sites for other commands.

use std::{collections::BTreeSet, time::Duration};

use anyhow::{Context, ensure};
use futures::{StreamExt, stream::BoxStream};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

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

pub struct Changes(BoxStream<'static, service::Result<(Site, bool)>>);

impl Changes {
    pub fn of(member: &Member, label_selector: Option<String>, name: Option<&str>) -> Self {
        Self(member.watch(SiteQuery { label_selector, ..SiteQuery::default() }, name))
    }

    /// With whether the Site has gone. It waits through an outage, and fails only if the right to look has ended.
    pub async fn next(&mut self) -> anyhow::Result<(Site, bool)> {
        loop {
            match self.0.next().await.context("the watch has ended")? {
                Ok(change) => return Ok(change),
                Err(error) if matches!(error.code(), Some(401 | 403)) => return Err(error.into()),
                Err(_) => tokio::time::sleep(Duration::from_secs(1)).await,
            }
        }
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
    let mut changes = Changes::of(&session.member, selection.selector.clone(), selection.name.as_deref());
    let (mut left, mut failed): (BTreeSet<_>, _) = (sites.iter().map(ResourceExt::name_any).collect(), 0);
    let settle = async {
        while !left.is_empty() {
            let (site, is_deleted) = changes.next().await?;
            let outcome = if is_deleted { Some(false) } else { outcome(&site) };
            if outcome.is_some() && left.remove(&site.name_any()) {
                failed += usize::from(outcome == Some(false));
                output::line(if is_deleted {
                    format!("Site {} was deleted", site.name_any())
                } else {
                    account(&site)
                })?;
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
