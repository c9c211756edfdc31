//! From how a reconcile ended to the status that it publishes.

use k8s_openapi::jiff::Timestamp;

use super::{Observation, Outcome, WorkingStatus, work};
use crate::core::api::{
    Detail, Entry, Health, Json, Mask, Message, Phase, Readiness, Reason, Site, SiteStatus, Standing, StopCause,
    Subject, Success,
};
use crate::core::kinds::Rules;

/// A status must stay small, however many of a Site's objects are in trouble.
const MOST_CAUSES: usize = 32;
const CAUSE_BYTES: usize = 1024;
const ALL_CAUSES_BYTES: usize = 8192;

pub fn next_status(
    working: &WorkingStatus,
    outcome: &Outcome,
    observations: &[Observation],
    rules: &Rules,
    mask: &Mask,
    now: Timestamp,
) -> SiteStatus {
    let (site, mut status) = (working.site(), SiteStatus::clone(working));
    let mut standing = standing(outcome, &status, observations, rules);
    standing.messages.extend_from_slice(working.notes());
    let before = site.status.as_ref().map_or(&[][..], |before| &before.conditions);
    status.observed_generation = site.metadata.generation.unwrap_or(0);
    status.conditions = standing.conditions(status.observed_generation, before, mask, now);
    status.phase = Some(phase(&standing, site, is_at_work(outcome, &status, observations, rules)));
    status.causes = causes(&standing, mask);
    for entry in &mut status.resources {
        entry.cause = cause(entry, &standing, mask);
    }
    let is_undecided = !status.stopped && (may_be_the_versions_fault(&standing) || status.is_health_unknown());
    status.moved_at_generation =
        status.moved_at_generation.filter(|&generation| generation == status.observed_generation && is_undecided);
    let is_failing = matches!(standing.readiness, Readiness::Stalled(_)) || observations.iter().any(|it| it.is_failing);
    if matches!(standing.readiness, Readiness::Ready(Success::Ready | Success::Completed)) {
        status.failed_version = None;
    } else if is_failing && status.moved_at_generation.is_some() {
        status.failed_version.clone_from(&status.template_version);
    }
    status
}

fn standing(outcome: &Outcome, status: &SiteStatus, observations: &[Observation], rules: &Rules) -> Standing {
    let stopped = || {
        let mut standing = Standing::ready(Success::Stopped, Detail::Stopped);
        // It may end just as its time does, and its owner must not take it to have been cut short.
        let is_in_time =
            status.timing.stopped_by.is_some_and(StopCause::is_policy) && work::has_all_completed(status, rules);
        standing.messages.extend(is_in_time.then(|| Detail::Completed.into()));
        standing
    };
    let mut standing = match outcome {
        Outcome::Deleting => return Standing::progressing(vec![Detail::Deleting.into()]),
        Outcome::Stopping(running) if running.is_empty() => return stopped(),
        Outcome::Stopping(running) => {
            return Standing::progressing(
                running.iter().map(|id| Message::of_object(id, Detail::PodsStopping)).collect(),
            );
        }
        Outcome::Failed(fault) => fault.into(),
        Outcome::Waiting(wait) => {
            Standing { readiness: Readiness::Reconciling(wait.until.reason()), messages: wait.messages.clone() }
        }
        Outcome::Applied(postponed) => by_health(&status.resources, observations, &postponed.messages, rules),
        Outcome::Paused if status.stopped => stopped(),
        Outcome::Paused if status.resources.is_empty() => Standing::progressing(Vec::new()),
        // Its hidden values are not known, so causes, which may echo them, are left out.
        Outcome::Paused => {
            let has_pods = observations.iter().any(|observed| observed.has_pods);
            let bare = |entry: &Entry| Observation {
                has_pods,
                ..Observation::new(entry.health, &entry.id, Detail::Predicate(format!("is {:?}", entry.health)))
            };
            by_health(&status.resources, &status.resources.iter().map(bare).collect::<Vec<_>>(), &[], rules)
        }
    };
    standing.messages.extend(matches!(outcome, Outcome::Paused).then(|| Detail::Paused.into()));
    standing.messages.extend(status.held_back.as_ref().map(|held| held.detail().into()));
    standing
}

fn by_health(resources: &[Entry], observations: &[Observation], postponed: &[Message], rules: &Rules) -> Standing {
    let messages = |wanted: &[Health]| -> Vec<_> {
        let matching = observations.iter().filter(|observed| wanted.contains(&observed.health));
        matching.map(|observed| observed.message.clone()).collect()
    };
    let (failed, unbound) = (messages(&[Health::Unhealthy]), messages(&[Health::Pending]));
    // What is missing because it is postponed has a better message.
    let waiting =
        messages(if postponed.is_empty() { &[Health::Progressing, Health::Missing] } else { &[Health::Progressing] });
    if !failed.is_empty() {
        let messages = [&failed, postponed].concat();
        return Standing { readiness: Readiness::Stalled(Reason::Unhealthy), messages };
    }
    if !waiting.is_empty() || !postponed.is_empty() {
        let is_queued = observations.iter().any(|observed| observed.is_queued);
        let reason = if is_queued { Reason::QuotaExceeded } else { Reason::Progressing };
        return Standing {
            readiness: Readiness::Reconciling(reason),
            messages: [&waiting, postponed, &unbound].concat(),
        };
    }
    let is_completed = |entry: &Entry| entry.health == Health::Completed;
    let keeps_running = |entry: &Entry| !is_completed(entry) && rules.get(entry.id.group_kind()).is_workload();
    let has_pods = observations.iter().any(|observed| observed.has_pods);
    if resources.iter().any(is_completed) && !resources.iter().any(keeps_running) && !has_pods {
        return Standing::ready(Success::Completed, Detail::Completed);
    }
    // A claim may bind only once a pod uses it; if one does, that pod holds the Site back.
    let mut ready = Standing::ready(Success::Ready, Detail::Healthy);
    ready.messages.extend(unbound);
    ready
}

/// Whether its work is under way, and nothing else is left to wait for.
fn is_at_work(outcome: &Outcome, status: &SiteStatus, observations: &[Observation], rules: &Rules) -> bool {
    let is_applied = matches!(outcome, Outcome::Applied(postponed) if postponed.messages.is_empty());
    let awaited: Vec<_> =
        observations.iter().filter(|it| !matches!(it.health, Health::Healthy | Health::Pending)).collect();
    let runs_while_ready = |entry: &Entry| work::runs_while_ready(entry, entry.health, rules);
    match awaited.as_slice() {
        [] => is_applied && work::only_works(status, rules) && status.resources.iter().any(runs_while_ready),
        awaited => is_applied && awaited.iter().all(|observed| observed.is_working()),
    }
}

fn phase(standing: &Standing, site: &Site, is_at_work: bool) -> Phase {
    let has_run = (site.status.as_ref())
        .is_some_and(|before| before.template_version.is_some() && before.phase != Some(Phase::Initializing));
    match standing.readiness {
        _ if site.metadata.deletion_timestamp.is_some() => Phase::Deleting,
        Readiness::Ready(Success::Ready) | Readiness::Reconciling(Reason::Progressing) if is_at_work => Phase::Running,
        Readiness::Ready(Success::Completed) => Phase::Completed,
        Readiness::Ready(Success::Stopped) => Phase::Stopped,
        Readiness::Ready(_) => Phase::Ready,
        Readiness::Stalled(_) => Phase::Error,
        Readiness::Reconciling(Reason::QuotaExceeded) => Phase::Queueing,
        Readiness::Reconciling(_) if has_run => Phase::Updating,
        Readiness::Reconciling(_) => Phase::Initializing,
    }
}

/// None where the condition's reason says it all, as for most Sites.
fn causes(standing: &Standing, mask: &Mask) -> Vec<Json> {
    if matches!((standing.readiness, standing.messages.len()), (Readiness::Ready(_), 1)) {
        return Vec::new();
    }
    let mut bytes = 0;
    let fits = |cause: &Json| {
        bytes += cause.to_string().len();
        bytes <= ALL_CAUSES_BYTES
    };
    standing.messages.iter().take(MOST_CAUSES).map(|message| message.as_data(mask)).take_while(fits).collect()
}

fn cause(entry: &Entry, standing: &Standing, mask: &Mask) -> Option<String> {
    let is_about_it = |message: &&Message| matches!(message.subject(), Some(Subject::Object(id)) if *id == entry.id);
    let mut cause = mask.apply(&standing.messages.iter().take(MOST_CAUSES).find(is_about_it)?.without_subject());
    cause.truncate(cause.floor_char_boundary(CAUSE_BYTES));
    Some(cause)
}

/// Anything else that goes wrong after a move is the project's doing, and holds no rollout up. An outage only
/// hides how the move went.
fn may_be_the_versions_fault(standing: &Standing) -> bool {
    let (Readiness::Reconciling(reason) | Readiness::Stalled(reason)) = standing.readiness else { return false };
    matches!(
        reason,
        Reason::Progressing
            | Reason::Unhealthy
            | Reason::ApplyFailed
            | Reason::RenderFailed
            | Reason::SourceUnavailable
    )
}
