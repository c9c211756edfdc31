//! The one exit of a Site's pass: its outcome becomes a status, events and a log line, with hidden values masked.

use super::{
    events,
    queue::{A_MOMENT, Next},
    site::Pass,
};
use crate::{
    api::{Entry, Fault, Health, Phase, Reason, Retry, Standing},
    apply::{Observation, observe},
};

pub const DELETING: &str = "the Site is being deleted";

pub async fn report(mut pass: Pass<'_>, outcome: Result<(), Fault>) -> Next {
    match &outcome {
        Err(Fault { retry: Retry::AtOnce, .. }) => return Next::After(A_MOMENT),
        Err(Fault { reason: Reason::QuotaExceeded, .. }) if pass.applied_for_quota => {}
        Err(_) => pass.context.quota.step_aside(pass.view, pass.inventory.has_workloads()),
        Ok(()) => {}
    }
    let observations = observe(pass.view, &mut pass.inventory).await;
    let Pass { context, site, mut status, inventory, mask, done, .. } = pass;
    let before = site.status.clone().unwrap_or_default();
    let deleting = site.metadata.deletion_timestamp.is_some();
    status.resources = inventory.entries();
    let mut standing = match outcome {
        _ if deleting => Standing::NotReady(Fault::new(Reason::Progressing, DELETING)),
        Ok(()) => by_health(&status.resources, &observations),
        Err(fault) => Standing::NotReady(fault),
    };
    match &mut standing {
        Standing::Ready { message, .. } => *message = mask.apply(message),
        Standing::NotReady(fault) => fault.messages.iter_mut().for_each(|message| *message = mask.apply(message)),
    }
    let has_run = before.template_version.is_some() && before.phase != Some(Phase::Initializing);
    status.phase = Some(match &standing {
        _ if deleting => Phase::Deleting,
        Standing::Ready { reason: "Completed", .. } => Phase::Completed,
        Standing::Ready { .. } => Phase::Ready,
        Standing::NotReady(fault) if fault.stalled => Phase::Error,
        Standing::NotReady(Fault { reason: Reason::QuotaExceeded, .. }) => Phase::Queueing,
        Standing::NotReady(_) if has_run => Phase::Updating,
        Standing::NotReady(_) => Phase::Initializing,
    });
    status.observed_generation = site.metadata.generation.unwrap_or(0);
    status.conditions = standing.conditions(status.observed_generation, &before.conditions);

    let client = &context.cluster.client;
    let written = if status == before { Ok(()) } else { context.sites.write_status(site, &status).await };
    events::changes(client, site, &done, &mask).await;
    match written {
        Ok(()) => events::announce(client, site, &before.conditions, &status.conditions, &mask).await,
        Err(error) if error.code() == Some(404) => return Next::OnChange,
        Err(error) => {
            tracing::warn!(site = %pass.view.site, error = mask.apply(&error.to_string()), "cannot write the status");
            return Next::WithBackoff;
        }
    }
    if matches!(standing, Standing::NotReady(Fault { retry: Retry::Later, .. })) {
        Next::WithBackoff
    } else {
        Next::OnChange
    }
}

fn by_health(resources: &[Entry], observations: &[Observation]) -> Standing {
    let messages = |wanted: &[Health]| -> Vec<_> {
        observations
            .iter()
            .filter(|observed| wanted.contains(&observed.health))
            .map(|observed| observed.message.as_str())
            .collect()
    };
    let (failed, waiting, unbound) = (
        messages(&[Health::Unhealthy]),
        messages(&[Health::Progressing, Health::Missing]),
        messages(&[Health::Pending]),
    );
    if !failed.is_empty() {
        return Standing::NotReady(Fault::all(Reason::Unhealthy, failed));
    }
    if !waiting.is_empty() {
        return Standing::NotReady(Fault::all(Reason::Progressing, [waiting, unbound].concat()));
    }
    let keeps_running = |entry: &Entry| {
        entry.health != Health::Completed && matches!(entry.id.group_kind(), ("apps" | "batch", _) | ("", "Pod"))
    };
    if resources.iter().any(|entry| entry.health == Health::Completed) && !resources.iter().any(keeps_running) {
        return Standing::Ready { reason: "Completed", message: "all of the Site's work has completed".into() };
    }
    // A claim may bind only once a pod uses it; if one does, that pod holds the Site back.
    Standing::Ready {
        reason: "Ready",
        message: [vec!["the Site's objects are applied and healthy"], unbound].concat().join("\n"),
    }
}
