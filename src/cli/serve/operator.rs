//! `gsp operator`.

use std::net::SocketAddr;

use super::log::Log;
use crate::cli::connection::Connection;
use crate::operator;

#[derive(clap::Args)]
pub struct Arguments {
    /// Serve /healthz, /readyz and /metrics at this address, such as 0.0.0.0:8080
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// Serve the validating webhook at this address, such as 0.0.0.0:9443
    #[arg(long, value_name = "ADDR")]
    admission_listen: Option<SocketAddr>,
    #[command(flatten)]
    features: operator::Features,
    #[command(flatten)]
    log: Log,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(arguments: Arguments) -> anyhow::Result<()> {
    arguments.log.start()?;
    operator::run(
        arguments.connection.client().await?,
        arguments.features,
        arguments.listen,
        arguments.admission_listen,
    )
    .await
}
