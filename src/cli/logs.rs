//! `gsp logs`.

use std::io::Write;

use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use kube::{Client, Config};
use tokio_util::bytes::Bytes;

use super::{
    connection::Connection,
    status::site_named,
    through_portal::{self, PortalClient},
};
use crate::{
    api::Site,
    member::logs::{self, Container, Containers, Wanted},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a Site
    name: String,
    #[command(flatten)]
    wanted: Wanted,
    #[command(flatten)]
    connection: Connection,
}

type Log = BoxStream<'static, anyhow::Result<Bytes>>;

pub async fn run(Arguments { name, wanted, connection }: Arguments) -> anyhow::Result<()> {
    let mut config = connection.config().await?;
    // A log may be silent for hours.
    config.read_timeout = None;
    let client = Client::try_from(config.clone())?;
    let site = site_named(&client, &name).await?;
    let (mut log, container, count) = match with_own_rights(&client, &site, &wanted).await {
        Err(error) if through_portal::is_forbidden(&error) => ask_portal(&config, &name, wanted.clone()).await?,
        found => found?,
    };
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

async fn with_own_rights(client: &Client, site: &Site, wanted: &Wanted) -> anyhow::Result<(Log, Container, usize)> {
    let all = logs::containers(client, site).await?;
    let container = wanted.among(&all).map_err(anyhow::Error::msg)?;
    Ok((logs::read(client, site, container, wanted).await?.err_into().boxed(), container.clone(), all.len()))
}

async fn ask_portal(config: &Config, name: &str, wanted: Wanted) -> anyhow::Result<(Log, Container, usize)> {
    let (portal, site) =
        (PortalClient::find(config).await?, format!("/api/v1/projects/{}/sites/{name}", config.default_namespace));
    let Containers { items } = portal.get(&format!("{site}/containers")).await?;
    let container = wanted.among(&items).map_err(anyhow::Error::msg)?.clone();
    let exact = Wanted { pod: Some(container.pod.clone()), container: Some(container.name.clone()), ..wanted };
    let body = portal.send("GET", &format!("{site}/logs?{}", serde_urlencoded::to_string(exact)?)).await?;
    Ok((axum::body::Body::new(body).into_data_stream().err_into().boxed(), container, items.len()))
}
