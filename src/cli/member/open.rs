//! `gsp open`.

use std::io::IsTerminal;

use anyhow::Context;

use crate::cli::{connection::Connection, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a Site
    name: String,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(Arguments { name, connection }: Arguments) -> anyhow::Result<()> {
    let site = connection.session().await?.member.site(&name).await?.0;
    let exposed = site
        .exposed()
        .with_context(|| format!("Site {name} exposes nothing to open, or has not run yet; see: gsp status {name}"))?;
    let url = exposed
        .url
        .as_deref()
        .context("the platform gives Sites no address; an admin sets spec.portal.appsDomain in GspPlatform/default")?;
    output::line(output::printable(url))?;
    if std::io::stdout().is_terminal()
        && let Err(error) = ::open::that_detached(url)
    {
        eprintln!("No browser could be started ({error}); open the address yourself.");
    }
    Ok(())
}
