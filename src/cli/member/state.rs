//! `gsp stop`, `gsp start` and `gsp restart`.

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::selection::{Targets, confirm, for_each_site, warn_of_work};
use crate::core::api::{Site, State};
use crate::service::{self, Member};

#[derive(clap::Args)]
pub struct Stop {
    /// Keep a scheduled Site stopped past its next scheduled start, until gsp start
    #[arg(long)]
    hold: bool,
    #[command(flatten)]
    selection: Targets,
}

pub async fn stop(Stop { hold, selection }: Stop) -> anyhow::Result<()> {
    let doing = |site: &Site| {
        Some(if site.starts_by_itself() && !hold { "stopping until its next scheduled start" } else { "stopping" })
    };
    change(&selection, true, doing, async |member, site| {
        if hold { member.hold(site).await } else { member.set_state(site, State::Stopped).await }
    })
    .await
}

pub async fn start(selection: Targets) -> anyhow::Result<()> {
    let doing =
        |site: &Site| (site.timing().start_time.is_none() || site.is_stopped(Timestamp::now())).then_some("starting");
    change(&selection, false, doing, async |member, site| member.set_state(site, State::Running).await).await
}

pub async fn restart(selection: Targets) -> anyhow::Result<()> {
    change(&selection, true, |_| Some("restarting"), Member::restart).await
}

async fn change(
    Targets { selection, yes }: &Targets,
    ends_work: bool,
    doing: impl Fn(&Site) -> Option<&'static str>,
    act: impl AsyncFn(&Member, &Site) -> service::Result<Site>,
) -> anyhow::Result<()> {
    let (session, sites) = selection.find().await?;
    // Whoever names a Site knows what it runs.
    if ends_work && warn_of_work(&sites) && selection.name.is_none() {
        confirm("Go on?", *yes)?;
    }
    for_each_site(&sites, async |site| {
        act(&session.member, site).await?;
        let name = site.name_any();
        let when = if site.spec.paused { " once it is no longer paused" } else { "" };
        let state =
            doing(site).map_or("running, and its idle time starts afresh".to_owned(), |doing| format!("{doing}{when}"));
        Ok(format!("Site {name} is {state}; see: gsp status {name}"))
    })
    .await
}
