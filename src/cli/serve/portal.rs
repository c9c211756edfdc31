//! `gsp portal`.

use std::net::SocketAddr;

use anyhow::Context;
use tokio::net::TcpListener;

use super::log::Log;
use crate::cli::{connection::Connection, output};
use crate::portal::{Portal, Settings};

#[derive(clap::Args)]
pub struct Arguments {
    /// On loopback, and with no --host, it prints a private link that signs in as the kubeconfig's user
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8088")]
    listen: SocketAddr,
    #[command(flatten)]
    log: Log,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(Arguments { listen, settings, log, connection }: Arguments) -> anyhow::Result<()> {
    log.start()?;
    let listener = TcpListener::bind(listen).await.with_context(|| format!("cannot listen on {listen}"))?;
    let address = listener.local_addr()?;
    let portal = Portal::new(connection.config().await?, settings, address).await?;
    tracing::info!(%address, "the portal is listening");
    if let Some(key) = portal.private_key() {
        output::line(format!("Keep this link private; it signs in as you:\nhttp://{address}/sign-in?key={key}"))?;
    }
    portal.serve(listener).await
}
