//! `/healthz`, `/readyz` and `/metrics`.

use std::sync::Arc;

use axum::{
    Router,
    extract::State,
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
    routing::get,
};
use kube::ResourceExt;
use tokio::net::TcpListener;

use super::{backend::Context, state::Controller};
use crate::cluster::metrics::METRICS;
use crate::core::api::{Condition, GspReservation, GspTemplate, Phase, ProjectUse};

const PHASES: [(Option<Phase>, &str); 10] = [
    (None, "New"),
    (Some(Phase::Queueing), "Queueing"),
    (Some(Phase::Initializing), "Initializing"),
    (Some(Phase::Ready), "Ready"),
    (Some(Phase::Running), "Running"),
    (Some(Phase::Updating), "Updating"),
    (Some(Phase::Completed), "Completed"),
    (Some(Phase::Stopped), "Stopped"),
    (Some(Phase::Error), "Error"),
    (Some(Phase::Deleting), "Deleting"),
];

type Shared = State<Arc<Controller>>;

pub async fn serve(listener: TcpListener, controller: Arc<Controller>) {
    let routes =
        Router::new().route("/healthz", get("ok\n")).route("/readyz", get(readiness)).route("/metrics", get(metrics));
    if let Err(error) = axum::serve(listener, routes.with_state(controller)).await {
        tracing::error!(%error, "the health server failed");
    }
}

/// A standby is ready too: it could lead at once.
async fn readiness(State(controller): Shared) -> impl IntoResponse {
    match controller.doubt() {
        None => (StatusCode::OK, "ok\n".to_owned()),
        Some(doubt) => (StatusCode::SERVICE_UNAVAILABLE, doubt + "\n"),
    }
}

async fn metrics(State(controller): Shared) -> impl IntoResponse {
    let context = &controller.context;
    METRICS.leader.set(context.term.is_running().into());
    for queue in [&controller.kubernetes.queue, &controller.heat.queue, &controller.templates] {
        METRICS.queue_depth.set(queue.kind, queue.depth());
    }
    let (sites, templates) = (context.sites.all(|_| true), context.catalog.templates.all(|_| true));
    for (phase, name) in PHASES {
        let is_in_phase = sites.iter().filter(|site| site.status.as_ref().and_then(|status| status.phase) == phase);
        METRICS.sites.set(name, is_in_phase.count());
    }
    for state in ["Ready", "RollingOut", "RolloutHalted", "NotReady"] {
        METRICS.templates.set(state, templates.iter().filter(|template| state_of(template) == state).count());
    }
    count_pools(context);
    let text = METRICS.text().map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
}

fn count_pools(context: &Context) {
    let (pools, [of_pools, of_projects]) = (&context.scheduler.pools, &METRICS.pools);
    let is_ready =
        |it: &GspReservation| it.status.as_ref().is_some_and(|status| Condition::holds(&status.conditions, "Ready"));
    METRICS.reservations.set("Ready", pools.reservations.all(is_ready).len());
    METRICS.reservations.set("NotReady", pools.reservations.all(|it| !is_ready(it)).len());
    of_pools.clear();
    of_projects.clear();
    for (pool, status) in
        pools.store.all(|_| true).iter().filter_map(|pool| Some((pool.name_any(), pool.status.as_ref()?)))
    {
        let labels = |state: &str| vec![("pool", pool.clone()), ("state", state.to_owned())];
        let states = |it: &ProjectUse| {
            [("guaranteed", it.guaranteed), ("held", it.held), ("waiting", it.waiting), ("idle", it.idle)]
        };
        of_pools.get_or_create(&labels("capacity")).set(status.capacity);
        for (state, _) in states(&ProjectUse::default()) {
            of_pools.get_or_create(&labels(state)).set(0);
        }
        for (project, (state, gpus)) in status.projects.iter().flat_map(|it| states(it).map(|state| (&it.name, state)))
        {
            of_pools.get_or_create(&labels(state)).inc_by(gpus);
            of_projects.get_or_create(&[labels(state), vec![("project", project.clone())]].concat()).set(gpus);
        }
    }
}

fn state_of(template: &GspTemplate) -> &'static str {
    match template.status.as_ref().filter(|status| Condition::holds(&status.conditions, "Ready")) {
        Some(status) if status.halt().is_some() => "RolloutHalted",
        Some(status) if status.rollout.is_some() => "RollingOut",
        Some(_) => "Ready",
        None => "NotReady",
    }
}
