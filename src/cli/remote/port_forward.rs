//! `gsp port-forward`.

use std::{net::Ipv4Addr, sync::Arc, time::Duration};

use anyhow::Context;
use futures::future::try_join_all;
use tokio::net::TcpListener;

use super::Remote;
use crate::cli::{connection::Connection, member::session::is_refusal, output};
use crate::client::tunnel;

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a Site
    name: String,
    /// A number, or the name that gsp status gives. LOCAL is the same number unless given, and with :PORT any free one
    #[arg(value_name = "[LOCAL:]PORT", required = true)]
    ports: Vec<String>,
    /// The pod [default: the first]
    #[arg(long)]
    pod: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(Arguments { name, ports, pod, connection }: Arguments) -> anyhow::Result<()> {
    let remote = Arc::new(Remote::find(&connection, &name, pod).await?);
    try_join_all(ports.iter().map(|pair| serve(&remote, pair))).await.map(drop)
}

/// Until access ends. Each connection finds its pod afresh, so it outlasts a restart.
async fn serve(remote: &Arc<Remote>, pair: &str) -> anyhow::Result<()> {
    let (local, port) = pair.split_once(':').map_or((None, pair), |(local, port)| (Some(local), port));
    let wanted = remote.port(port);
    let target = remote.session.target(&remote.site, &wanted).await?;
    let local = match local {
        None => port.parse().unwrap_or(target.port),
        Some("") => 0,
        Some(local) => local.parse().with_context(|| format!("{local:?} is no port's number"))?,
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, local)).await;
    let listener =
        listener.with_context(|| format!("cannot listen on the port {local}; give another as LOCAL:{port}"))?;
    output::line(format!("Forwarding from {} -> {}", listener.local_addr()?, target.port))?;
    let accept = async {
        loop {
            let ((stream, _), remote, port) = (listener.accept().await?, remote.clone(), port.to_owned());
            stream.set_nodelay(true)?;
            tokio::spawn(async move {
                if let Err(error) = async { tunnel::join(remote.forward(&port).await?, stream).await }.await {
                    eprintln!("warning: a connection has failed: {}", output::explained(&error));
                }
            });
        }
    };
    tokio::select! {
        failed = accept => failed,
        refusal = until_refused(async || remote.session.target(&remote.site, &wanted).await.map(drop)) => Err(refusal),
    }
}

/// The portal ends what is open. This ends a command that has nothing open, and would seem to work.
pub async fn until_refused(ask: impl AsyncFn() -> anyhow::Result<()>) -> anyhow::Error {
    loop {
        tokio::time::sleep(Duration::from_secs(30)).await;
        if let Some(refusal) = ask().await.err().filter(is_refusal) {
            return refusal;
        }
    }
}
