//! How long an object has to make progress, or to show what a change has done to it.

use std::time::Duration;

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};

use crate::core::api::{Entry, Progress};

/// What a Deployment has by default, for a StatefulSet or DaemonSet.
pub const DEADLINE: Duration = Duration::from_mins(10);
/// Many custom kinds do not say which generation their status describes, so it still says Ready after a bad change.
const SETTLING: Duration = Duration::from_secs(10);

/// The API server keeps whole seconds.
pub fn stored(time: Timestamp) -> Time {
    Time(Timestamp::from_second(time.as_second()).unwrap_or(time))
}

/// The record of its last progress, given its counts now.
pub fn track(before: Option<Progress>, counts: Option<String>, now: Timestamp) -> Option<Progress> {
    let counts = counts?;
    let since = stored(now);
    Some(before.filter(|before| before.counts == counts).unwrap_or(Progress { counts, since }))
}

/// Until the entry's health may change with no word from a watch.
pub fn next_look(entry: &Entry, now: Timestamp) -> Option<Duration> {
    let deadline = entry.progress.as_ref().and_then(|progress| time_left(progress, now));
    deadline.or_else(|| settling_left(entry, now))
}

/// Nothing once the deadline has passed.
pub fn time_left(progress: &Progress, now: Timestamp) -> Option<Duration> {
    left_of(DEADLINE, &progress.since, now)
}

pub fn settling_left(entry: &Entry, now: Timestamp) -> Option<Duration> {
    left_of(SETTLING, entry.changed_at.as_ref()?, now)
}

fn left_of(length: Duration, since: &Time, now: Timestamp) -> Option<Duration> {
    let waited = Duration::try_from(now.duration_since(since.0)).unwrap_or_default();
    length.checked_sub(waited).filter(|left| !left.is_zero())
}
