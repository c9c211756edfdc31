//! Gives a StatefulSet or DaemonSet the deadline for progress that a Deployment has by default.

use std::time::Duration;

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};

use crate::api::Progress;

const DEADLINE: Duration = Duration::from_mins(10);

/// The record of its last progress, given its counts now.
pub fn track(before: Option<Progress>, counts: Option<String>, now: Timestamp) -> Option<Progress> {
    let counts = counts?;
    // The API server keeps whole seconds.
    let since = Time(Timestamp::from_second(now.as_second()).unwrap_or(now));
    Some(before.filter(|before| before.counts == counts).unwrap_or(Progress { counts, since }))
}

/// Nothing once the deadline has passed.
pub fn time_left(progress: &Progress, now: Timestamp) -> Option<Duration> {
    let waited = Duration::try_from(now.duration_since(progress.since.0)).unwrap_or_default();
    DEADLINE.checked_sub(waited).filter(|left| !left.is_zero())
}
