//! `gsp wait`.

use std::{collections::BTreeSet, time::Duration};

use anyhow::{Context, ensure};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::{changes::Changes, selection::Selection};
use crate::cli::output;
use crate::core::api::Site;
use crate::service::headline::Headline;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Give up after this long [default: never]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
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
