//! `gsp stop`, `gsp start` and `gsp restart`.

use kube::{
    Api,
    api::{Patch, PatchParams},
};
use serde_json::json;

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
    let doing = if state == State::Running { "starting" } else { "stopping" };
    change(arguments, doing, |site| json!({"spec": member::state_change(site, state)})).await
}

pub async fn restart(arguments: Arguments) -> anyhow::Result<()> {
    change(arguments, "restarting", member::restart).await
}

async fn change(
    Arguments { name, connection }: Arguments,
    doing: &str,
    patch: impl Fn(&Site) -> Json,
) -> anyhow::Result<()> {
    let sites = Api::<Site>::default_namespaced(connection.client().await?);
    let site = sites.get(&name).await?;
    sites.patch(&name, &PatchParams::default(), &Patch::Merge(patch(&site))).await?;
    let when = if site.spec.paused { " once it is no longer paused" } else { "" };
    output::line(format!("Site {name} is {doing}{when}; see: gsp status {name}"))
}
