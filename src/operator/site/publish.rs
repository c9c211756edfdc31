//! Writes a Site's status and events, and says when the Site is reconciled next.

use std::time::Duration;

use k8s_openapi::jiff::Timestamp;

use super::pending_status::Passing;
use crate::cluster::runtime::{Action, Queue};
use crate::core::api::{Detail, Key, Mask, Phase, Site, SiteStatus, Standing};
use crate::core::domain::{Blocked, Observation, Outcome, Postponed, Until};
use crate::operator::{
    backend::{Context, Run},
    events,
    state::Controller,
};

/// How many Sites must be waiting for a reconcile.
const BURST: usize = 100;
const A_MOMENT: Duration = Duration::from_millis(30);

pub async fn publish(
    controller: &Controller,
    queue: &Queue,
    run: Run<'_>,
    status: &SiteStatus,
    outcome: &Outcome,
    observations: &[Observation],
) -> Action {
    let action = requeue(queue, &run, outcome);
    let (Run { context, site, view, .. }, mask) = (&run, run.status.mask());
    let (client, before) = (&context.cluster.client, site.status.clone().unwrap_or_default());
    let (site, mut done) = (*site, Vec::from_iter(&run.done));
    if before.resources.is_empty() && controller.kubernetes.queue.depth() > BURST {
        // The event would be a sixth of a new Site's writes, and would say only what its status does.
        done.retain(|done| done.verb != "Created");
    }
    let stored = context.sites.get(view.site).filter(|stored| stored.metadata.uid == site.metadata.uid);
    let is_stored = stored.as_ref().is_some_and(|stored| stored.status.as_ref() == Some(status));
    let passing = Passing::of(outcome, status, observations).filter(|_| !is_stored);
    let held = stored.zip(passing).and_then(|(stored, why)| controller.pending.hold(stored, status, why));
    let written = if is_stored || held.is_some() { Ok(()) } else { context.sites.write_status(site, status).await };
    if held.is_none() && written.is_ok() {
        controller.pending.forget(view.site);
    }
    events::changes(client, site, done, mask).await;
    match written {
        // A long queue would cost an event for each Site, which would say only what its status does.
        Ok(()) if is_in_long_queue(status) || (is_in_long_queue(&before) && matches!(outcome, Outcome::Applied(_))) => {
        }
        Ok(()) => events::announce(client, site, &before.conditions, &status.conditions, mask).await,
        Err(error) if error.code() == Some(404) => return Action::OnChange,
        Err(error) => {
            tracing::warn!(site = %view.site, error = mask.apply(&error.to_string()), "cannot write the status");
            return Action::WithBackoff;
        }
    }
    controller.tell_of_site(site, &before, status);
    events::stops(client, site, &before, status, run.status.notes()).await;
    if let Some(version) = status.held_back.as_ref().filter(|&version| before.held_back.as_ref() != Some(version)) {
        events::publish(client, site, "Warning", "HeldBack", &version.detail().to_string()).await;
    }
    if let Outcome::Applied(Postponed { contested: Some((_, message)), .. }) = outcome
        && status.conditions != before.conditions
    {
        events::publish(client, site, "Warning", "Contested", &mask.apply(&message.to_string())).await;
    }
    held.unwrap_or(action)
}

fn is_in_long_queue(status: &SiteStatus) -> bool {
    status.queued.is_some() && status.messages().iter().any(|message| matches!(message.detail, Detail::InQueue { .. }))
}

/// For a Site whose saved state cannot be read. Its generation stays unobserved, so that the next reconcile reads again.
pub async fn publish_unstarted(context: &Context, site: &Site, blocked: Blocked) -> Action {
    let Blocked::Failed(fault) = blocked else { return Action::WithBackoff };
    tracing::warn!(site = %Key::of(site), %fault, "cannot read the saved state");
    let (before, mask) = (site.status.clone().unwrap_or_default(), Mask::default());
    let conditions = Standing::from(&fault).conditions(
        site.metadata.generation.unwrap_or(0),
        &before.conditions,
        &mask,
        Timestamp::now(),
    );
    let phase = Some(if fault.is_stalled() { Phase::Error } else { Phase::Initializing });
    let status = SiteStatus { conditions, phase, observed_generation: -1, ..before.clone() };
    if status != before && context.sites.write_status(site, &status).await.is_ok() {
        events::announce(&context.cluster.client, site, &before.conditions, &status.conditions, &mask).await;
    }
    Action::WithBackoff
}

/// Sets when the Site is reconciled next, if nothing wakes it sooner.
pub fn requeue(queue: &Queue, run: &Run, outcome: &Outcome) -> Action {
    if let Some(delay) = run.status.revisit() {
        queue.add_after(run.view.site, delay);
    }
    match outcome {
        Outcome::Applied(Postponed { contested: Some((delay, _)), .. }) => Action::After(*delay),
        Outcome::Waiting(wait) if wait.until == Until::Retry => Action::After(A_MOMENT),
        Outcome::Failed(fault) if fault.is_retried() => Action::WithBackoff,
        _ => Action::OnChange,
    }
}
