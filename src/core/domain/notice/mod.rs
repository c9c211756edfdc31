//! What people are told by mail and in chat. A notice has only names, causes and times, so it can hold no hidden value.

mod outbox;
mod words;

use k8s_openapi::jiff::Timestamp;
pub use outbox::Outbox;
pub use words::{Digest, address_of};

use crate::core::api::{Condition, Phase, Reason, SiteStatus, StopCause};

#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub project: String,
    /// Nothing for news of a budget, or of the project.
    pub site: Option<String>,
    pub owner: Option<String>,
    /// When the Site's run began. A run's failure is told once, however often it comes back.
    pub run: Option<Timestamp>,
    pub news: News,
}

/// The most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum News {
    StopsSoon {
        at: Timestamp,
        cause: StopCause,
    },
    Failed,
    Interrupted,
    Stopped(StopCause),
    /// In hundredths of an hour.
    Budget {
        spent: i64,
        allowed: i64,
    },
    ProjectEnds {
        at: Timestamp,
    },
    Completed,
    Started,
}

fn has_failed(status: &SiteStatus) -> bool {
    Condition::ready_among(&status.conditions).is_some_and(|ready| ready.reason == Reason::Unhealthy.to_string())
}

/// What a Site's change of status is worth telling.
pub fn news_of(before: &SiteStatus, after: &SiteStatus) -> Vec<News> {
    let (earlier, timing) = (&before.timing, &after.timing);
    let has_started =
        before.phase == Some(Phase::Queueing) && earlier.start_time.is_none() && timing.start_time.is_some();
    // A Site that comes back from a backup has no status to compare with.
    let has_completed =
        after.phase == Some(Phase::Completed) && before.phase != after.phase && earlier.start_time.is_some();
    let warning = timing.clocks.warned_of.as_ref().zip(timing.next_stop_by);
    let warning = warning.filter(|(at, cause)| earlier.clocks.warned_of.as_ref() != Some(at) && cause.is_policy());
    let stop = timing
        .stopped_by
        .filter(|cause| cause.is_policy() && earlier.stopped_by.is_none() && earlier.start_time.is_some());
    [
        has_started.then_some(News::Started),
        has_completed.then_some(News::Completed),
        (has_failed(after) && !has_failed(before) && earlier.start_time.is_some()).then_some(News::Failed),
        warning.map(|(at, cause)| News::StopsSoon { at: at.0, cause }),
        stop.map(|cause| if cause == StopCause::Interruption { News::Interrupted } else { News::Stopped(cause) }),
    ]
    .into_iter()
    .flatten()
    .collect()
}

#[cfg(test)]
mod tests;
