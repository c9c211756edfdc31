//! When a run has lasted as long as it may.

use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::Time,
    jiff::{SignedDuration, Timestamp},
};
use kube::ResourceExt;

use super::cover::Cover;
use crate::core::api::{Clocks, Hold, Period, RunLimit, Site, StopCause, Timing};
use crate::core::domain::deadline::stored;

pub fn later(time: Timestamp, by: SignedDuration) -> Timestamp {
    time.checked_add(by).unwrap_or(time)
}

/// The shortest limit on a run, and the policy that sets it. With `is_dry_run`, among the policies that are such.
pub fn strictest(own: Option<&Period>, covers: &[Cover], is_dry_run: bool) -> Option<(SignedDuration, Option<String>)> {
    let policies = covers.iter().map(|cover| &cover.policy).filter(|policy| policy.spec.dry_run == is_dry_run);
    let lengths =
        policies.filter_map(|policy| Some((policy.spec.max_run_time.as_ref()?.length(), Some(policy.name_any()))));
    lengths.chain(own.filter(|_| !is_dry_run).map(|own| (own.length(), None))).min_by_key(|(length, _)| *length)
}

/// Brings both limits up to date with the Site and the policies.
pub fn track(site: &Site, timing: &mut Timing, covers: &[Cover], now: Timestamp) {
    let Timing { start_time, clocks, .. } = timing;
    let counts = start_time.is_some() && !clocks.awaits_pod;
    for (limit, is_dry_run) in [(&mut clocks.run_limit, false), (&mut clocks.dry_run_limit, true)] {
        let strictest = strictest(site.spec.time_limit.as_ref(), covers, is_dry_run).filter(|_| counts);
        *limit = strictest.map(|(length, policy)| adjusted(limit.take(), length, policy, stored(now).0));
    }
}

/// When the run ends: at its limit, or sooner if the queue has not granted all of that.
pub fn deadline(timing: &Timing) -> Option<(Timestamp, Hold)> {
    let Clocks { run_limit, terms, awaits_pod, .. } = &timing.clocks;
    let terms = terms.as_ref().filter(|_| timing.start_time.is_some());
    let planned = terms.and_then(|it| it.stop.as_ref()).map(|stop| (stop.at.0, Hold { by: stop.by, policy: None }));
    let terms = terms.filter(|_| !awaits_pod);
    let granted = terms.and_then(|it| Some(later(it.end.as_ref()?.0, SignedDuration::from_secs(-it.grace_seconds))));
    let policy = run_limit.as_ref().and_then(|limit| limit.policy.clone());
    let by = if policy.is_some() { StopCause::MaxRunTime } else { StopCause::TimeLimit };
    granted
        .into_iter()
        .chain(run_limit.as_ref().map(|limit| limit.deadline.0))
        .min()
        .map(|at| (at, Hold { by, policy }))
        .into_iter()
        .chain(planned)
        .min_by_key(|(at, _)| *at)
}

/// A new or a shorter limit gives a running Site the whole of itself from now, so that it stops nothing at once.
fn adjusted(before: Option<RunLimit>, length: SignedDuration, policy: Option<String>, now: Timestamp) -> RunLimit {
    let seconds = length.as_secs();
    let deadline = match &before {
        None => later(now, length),
        Some(before) if seconds < before.seconds => before.deadline.0.min(later(now, length)),
        Some(before) if seconds > before.seconds => before.deadline.0.max(later(before.since.0, length)),
        Some(before) => before.deadline.0,
    };
    RunLimit { policy, seconds, since: before.map_or(Time(now), |before| before.since), deadline: Time(deadline) }
}
