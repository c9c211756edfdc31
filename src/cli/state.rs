//! `gsp stop`, `gsp start` and `gsp restart`.

use k8s_openapi::jiff::Timestamp;
use kube::{
    Api,
    api::{Patch, PatchParams},
};

use super::{connection::Connection, output};
use crate::{
    api::{Json, Site, State},
    member,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a Site
    name: String,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(arguments: Arguments, state: State) -> anyhow::Result<()> {
    let doing = |site: &Site| match state {
        State::Stopped => Some("stopping"),
        State::Running => {
            (site.timing().start_time.is_none() || site.is_stopped(Timestamp::now())).then_some("starting")
        }
    };
    change(arguments, doing, |site| member::state_change(site, state)).await
}

pub async fn restart(arguments: Arguments) -> anyhow::Result<()> {
    change(arguments, |_| Some("restarting"), member::restart).await
}

async fn change(
    Arguments { name, connection }: Arguments,
    doing: impl Fn(&Site) -> Option<&'static str>,
    patch: impl Fn(&Site) -> Json,
) -> anyhow::Result<()> {
    let sites = Api::<Site>::default_namespaced(connection.client().await?);
    let site = sites.get(&name).await?;
    sites.patch(&name, &PatchParams::default(), &Patch::Merge(patch(&site))).await?;
    let Some(doing) = doing(&site) else {
        return output::line(format!(
            "Site {name} is running, and its idle time starts afresh; see: gsp status {name}"
        ));
    };
    let when = if site.spec.paused { " once it is no longer paused" } else { "" };
    output::line(format!("Site {name} is {doing}{when}; see: gsp status {name}"))
}
