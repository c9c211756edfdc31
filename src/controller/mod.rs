//! The operator: watches feed two queues, and workers run one short reconciler for each kind.

mod catalog;
mod context;
mod events;
mod memo;
mod queue;
mod report;
mod rollout;
mod server;
mod site;
mod template;
mod versions;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::Context as _;
use kube::Client;
use tokio::{
    signal::unix::{SignalKind, signal},
    task::JoinSet,
};

use context::Context;

/// A pass spends its time waiting for the API server, so this is the number of requests in flight.
const SITE_WORKERS: usize = 16;
const TEMPLATE_WORKERS: usize = 2;

pub async fn run(client: Client, listen: Option<SocketAddr>) -> anyhow::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut tasks = JoinSet::new();
    let context = Context::start(client, &mut tasks);
    let ready = Arc::<std::sync::atomic::AtomicBool>::default();
    if let Some(address) = listen {
        let listener =
            tokio::net::TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
        tasks.spawn(server::serve(listener, ready.clone()));
    }
    tasks.spawn(async move {
        context.filled().await;
        while let Err(fault) = context.cluster.warm_up().await {
            tracing::warn!(%fault, "cannot start yet");
            tokio::time::sleep(Duration::from_secs(2)).await;
        }
        ready.store(true, std::sync::atomic::Ordering::Relaxed);
        tracing::info!(version = env!("CARGO_PKG_VERSION"), "the operator is running");
        tokio::join!(
            context.site_queue.work(SITE_WORKERS, |key| site::reconcile(context.clone(), key)),
            context.template_queue.work(TEMPLATE_WORKERS, |key| template::reconcile(context.clone(), key)),
        );
    });
    // A pass may be cut off at any point, so there is nothing to wait for.
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = tokio::signal::ctrl_c() => Ok(()),
        ended = tasks.join_next() => anyhow::bail!("a part of the operator stopped: {ended:?}"),
    }
}
