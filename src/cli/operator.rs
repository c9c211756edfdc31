//! `gsp operator`.

use std::{io::IsTerminal, net::SocketAddr};

use tracing_subscriber::EnvFilter;

use super::connection::Connection;
use crate::controller;

#[derive(clap::Args)]
pub struct Arguments {
    /// Serve /healthz and /readyz at this address, such as 0.0.0.0:8080
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    // At every level kube logs the server's answers, and those may echo a hidden value.
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("info"));
    let filter = filter.add_directive("kube_client=off".parse()?).add_directive("kube_runtime=off".parse()?);
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
    controller::run(arguments.connection.client().await?, arguments.listen).await
}
