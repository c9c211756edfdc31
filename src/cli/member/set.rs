//! `gsp set`.

use super::selection::{confirm, warn_of_work};
use crate::cli::{author::render::assignment, connection::Connection, output};
use crate::client::SiteChange;
use crate::core::api::Json;

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a Site
    name: String,
    /// A parameter's new value, with JSON for a list or a map
    #[arg(value_name = "NAME=VALUE", value_parser = assignment, required_unless_present = "unset")]
    assignments: Vec<(String, String)>,
    /// Take a parameter back to its default
    #[arg(long, value_name = "NAME")]
    unset: Vec<String>,
    /// Do not ask before running work is ended. It asks only on a terminal
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(Arguments { name, assignments, unset, yes, connection }: Arguments) -> anyhow::Result<()> {
    let session = connection.session().await?;
    let (site, _) = session.member.site(&name).await?;
    if warn_of_work(std::slice::from_ref(&site)) {
        confirm("Go on?", yes)?;
    }
    let given = assignments.into_iter().map(|(name, value)| (name, value.into()));
    let parameters = unset.into_iter().map(|name| (name, Json::Null)).chain(given).collect();
    session.change(&site, &SiteChange { parameters, ..SiteChange::default() }).await?;
    output::line(format!("Site {name} is changed; see: gsp wait {name}"))
}
