//! The operator: watches feed queues, and workers run one short reconciler for each kind.

pub mod backend;
mod budgets;
mod events;
mod idle_gpus;
mod kind;
mod notices;
mod owner;
mod places;
mod policy;
mod pool;
mod project;
mod reservation;
mod server;
mod site;
mod state;
mod template;
mod turn;
mod usage;
mod webhook;

use std::{net::SocketAddr, sync::Arc};

use anyhow::Context as _;
use kube::Client;
pub use project::Features;
use state::Controller;
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};

use self::backend::Backend;
use crate::cluster::runtime::{Action, Election, Supervisor};
use crate::core::api::Key;
use crate::core::package::ContainerType;

/// A reconcile spends its time waiting for a server, so this is the number of requests in flight.
const SITE_WORKERS: usize = 16;
const STACK_WORKERS: usize = 8;
const TEMPLATE_WORKERS: usize = 2;
const SCHEDULER_WORKERS: usize = 4;
const PROJECT_WORKERS: usize = 8;

pub async fn run(
    client: Client,
    features: Features,
    listen: Option<SocketAddr>,
    webhook: Option<SocketAddr>,
) -> anyhow::Result<()> {
    tracing::debug!("starting");
    let mut terminate = signal(SignalKind::terminate())?;
    let (supervisor, tasks) = Supervisor::new();
    let election = Election::new(client.clone());
    let controller = Controller::start(client.clone(), features, election.term.clone(), &tasks);
    let bind = async |address| TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"));
    if let Some(address) = listen {
        tasks.spawn("serve health and metrics", server::serve(bind(address).await?, controller.clone()));
    }
    if let Some(address) = webhook {
        tasks.spawn("serve the webhook", webhook::serve(bind(address).await?, client.clone(), controller.clone()));
    }
    let campaign = async {
        loop {
            controller.sync().await;
            tracing::info!(version = env!("CARGO_PKG_VERSION"), "the operator is running");
            let serve = async {
                election.win().await;
                tokio::select! {
                    () = election.keep() => {}
                    () = lead(&controller) => {}
                }
            };
            tokio::select! {
                () = serve => {}
                () = controller.until_in_doubt() => election.resign().await,
            }
        }
    };
    // A reconcile may be cut off at any point, so there is nothing to wait for.
    let outcome = tokio::select! {
        () = Box::pin(campaign) => Ok(()),
        _ = terminate.recv() => Ok(()),
        _ = tokio::signal::ctrl_c() => Ok(()),
        error = supervisor.run() => Err(error.context("a part of the operator stopped")),
    };
    election.resign().await;
    outcome
}

/// Reconciles until it is dropped, which cancels the reconciles under way.
async fn lead(controller: &Arc<Controller>) {
    let (sites, stacks) = (controller.kubernetes.queue.open(), controller.heat.queue.open());
    let (templates, kinds) = (controller.templates.open(), controller.kinds.open());
    let (policies, owners) = (controller.policies.open(), controller.owners.open());
    let (turns, projects) = (controller.context.scheduler.queue.open(), controller.projects.queue.open());
    controller.start_afresh();
    tokio::join!(
        sites.work(SITE_WORKERS, |key| dispatch(controller.clone(), key, ContainerType::Docker)),
        stacks.work(STACK_WORKERS, |key| dispatch(controller.clone(), key, ContainerType::Vm)),
        templates.work(TEMPLATE_WORKERS, |key| template::reconcile(controller.clone(), key)),
        turns.work(SCHEDULER_WORKERS, |key| turn::reconcile(controller.clone(), key)),
        projects.work(PROJECT_WORKERS, |key| Box::pin(project::reconcile(controller.clone(), key))),
        kinds.work(1, |key| kind::reconcile(controller.clone(), key)),
        policies.work(1, |key| policy::reconcile(controller.clone(), key)),
        owners.work(1, |key| owner::reconcile(controller.clone(), key)),
        controller.context.isolation.sweep(&controller.context),
        policy::idle::watch(controller),
        idle_gpus::watch(controller),
        notices::send(controller),
        usage::keep_record(controller),
        places::recall_past_use(&controller.context),
        places::publish(&controller.context),
    );
}

/// Each backend has a queue and workers of its own, so that a slow cloud holds up no other Site. A Site that comes up
/// in another backend's queue is handed over.
async fn dispatch(controller: Arc<Controller>, key: Key, queue: ContainerType) -> Action {
    let Controller { context, kubernetes, heat, .. } = &*controller;
    let backend = context.sites.get(&key).map_or(ContainerType::Docker, |site| context.container_type(&site));
    if backend != queue {
        controller.queue_of(backend).add(&key);
        return Action::OnChange;
    }
    match backend {
        ContainerType::Docker => {
            heat.backend.forget(&key, &context.cluster.subscriptions);
            Box::pin(site::reconcile(&controller, kubernetes, &key)).await
        }
        ContainerType::Vm => Box::pin(site::reconcile(&controller, heat, &key)).await,
    }
}
