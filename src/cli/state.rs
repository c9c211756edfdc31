//! `gsp stop`, `gsp start` and `gsp restart`.

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::selection::{Selection, confirm, for_each, warn_of_work};
use crate::{
    api::{Json, Site, State},
    member,
};

pub async fn run(selection: Selection, state: State) -> anyhow::Result<()> {
    let doing = |site: &Site| match state {
        State::Stopped => Some("stopping"),
        State::Running => {
            (site.timing().start_time.is_none() || site.is_stopped(Timestamp::now())).then_some("starting")
        }
    };
    change(&selection, state == State::Stopped, doing, |site| member::state_change(site, state)).await
}

pub async fn restart(selection: Selection) -> anyhow::Result<()> {
    change(&selection, true, |_| Some("restarting"), member::restart).await
}

async fn change(
    selection: &Selection,
    ends_work: bool,
    doing: impl Fn(&Site) -> Option<&'static str>,
    patch: impl Fn(&Site) -> Json,
) -> anyhow::Result<()> {
    let (client, sites) = selection.find().await?;
    // Whoever names a Site knows what it runs.
    if ends_work && warn_of_work(&sites) && selection.selector.is_some() {
        confirm("Go on?", selection.yes)?;
    }
    for_each(&sites, ResourceExt::name_any, |site| async {
        member::patch(&client, site, patch(site)).await?;
        let name = site.name_any();
        let when = if site.spec.paused { " once it is no longer paused" } else { "" };
        let state =
            doing(site).map_or("running, and its idle time starts afresh".to_owned(), |doing| format!("{doing}{when}"));
        Ok(format!("Site {name} is {state}; see: gsp status {name}"))
    })
    .await
}
