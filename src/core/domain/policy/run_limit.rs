//! When a run has lasted as long as it may.

use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::Time,
    jiff::{SignedDuration, Timestamp},
};
use kube::ResourceExt;

use super::cover::Cover;
use crate::core::api::{RunLimit, Timing};
use crate::core::domain::deadline::stored;

pub fn later(time: Timestamp, by: SignedDuration) -> Timestamp {
    time.checked_add(by).unwrap_or(time)
}

/// Brings both limits up to date with the policies.
pub fn track(timing: &mut Timing, covers: &[Cover], now: Timestamp) {
    let Timing { start_time, clocks, .. } = timing;
    let counts = start_time.is_some() && !clocks.awaits_pod;
    for (limit, is_dry_run) in [(&mut clocks.run_limit, false), (&mut clocks.dry_run_limit, true)] {
        let policies = covers.iter().map(|cover| &cover.policy).filter(|policy| policy.spec.dry_run == is_dry_run);
        let lengths =
            policies.filter_map(|policy| Some((policy.spec.max_run_time.as_ref()?.length(), policy.name_any())));
        let strictest = lengths.min().filter(|_| counts);
        *limit = strictest.map(|(length, policy)| adjusted(limit.take(), length, policy, stored(now).0));
    }
}

/// A new or a shorter limit gives a running Site the whole of itself from now, so that it stops nothing at once.
fn adjusted(before: Option<RunLimit>, length: SignedDuration, policy: String, now: Timestamp) -> RunLimit {
    let seconds = length.as_secs();
    let deadline = match &before {
        None => later(now, length),
        Some(before) if seconds < before.seconds => before.deadline.0.min(later(now, length)),
        Some(before) if seconds > before.seconds => before.deadline.0.max(later(before.since.0, length)),
        Some(before) => before.deadline.0,
    };
    RunLimit { policy, seconds, since: before.map_or(Time(now), |before| before.since), deadline: Time(deadline) }
}
