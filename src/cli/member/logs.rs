//! `gsp logs`.

use std::io::Write;

use futures::TryStreamExt;

use super::session::Session;
use crate::cli::connection::Connection;
use crate::client::Wanted;

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a Site
    name: String,
    #[command(flatten)]
    wanted: Wanted,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(Arguments { name, wanted, connection }: Arguments) -> anyhow::Result<()> {
    let mut config = connection.config().await?;
    // A log may be silent for hours.
    config.read_timeout = None;
    let session = Session::new(config).await?;
    let (site, _) = session.member.site(&name).await?;
    let containers = session.containers(&site).await?;
    let (container, count) = (wanted.among(&containers).map_err(anyhow::Error::msg)?, containers.len());
    let exact = Wanted { pod: Some(container.pod.clone()), container: Some(container.name.clone()), ..wanted.clone() };
    let mut log = session.log(&site, &exact).await?;
    if container.saved {
        eprintln!("Pod {} has gone. This is as much of its log as could be saved.", container.pod);
    }
    if count > 1 && (wanted.pod.is_none() || wanted.container.is_none()) {
        eprintln!(
            "This is {}/{}, of {count} containers; choose with --pod and --container.",
            container.pod, container.name
        );
    }
    while let Some(bytes) = log.try_next().await? {
        let mut out = std::io::stdout();
        out.write_all(&bytes).and_then(|()| out.flush())?;
    }
    Ok(())
}
