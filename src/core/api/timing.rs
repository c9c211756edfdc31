//! When a Site starts and stops: its schedule, and what its status says of that.

use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::Time,
    jiff::{SignedDuration, Timestamp},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Terms;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Schedule {
    /// When the Site is started, as five fields of cron. Absent: it is never started for you.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 256))]
    pub start: Option<String>,
    /// When the Site is stopped, as five fields of cron.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 256))]
    pub stop: Option<String>,
    /// A name from the IANA database, such as Asia/Taipei. Absent: UTC.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub time_zone: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum StopCause {
    Request,
    StopAt,
    Schedule,
    MaxRunTime,
    Idle,
    ProjectEnd,
    OwnerRemoved,
    TimeLimit,
    Interruption,
    Reservation,
    Budget,
}

impl StopCause {
    /// Whether a limit has made the stop. It then holds for a paused Site too.
    pub fn is_policy(self) -> bool {
        !matches!(self, Self::Request | Self::StopAt | Self::Schedule)
    }

    /// Otherwise only a person ends the stop, or a start each minute would undo a policy's.
    pub fn ends_on_schedule(self) -> bool {
        !self.is_policy() || matches!(self, Self::TimeLimit | Self::Reservation | Self::Budget)
    }

    /// Words that go on from "starts it again".
    pub fn condition(self) -> &'static str {
        match self {
            Self::ProjectEnd => " if the project goes on",
            Self::OwnerRemoved => " if they are added again",
            Self::Budget => " once there are hours",
            _ => "",
        }
    }
}

/// Words that go on from "stops" or "was stopped".
impl std::fmt::Display for StopCause {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(match self {
            Self::Request => "on request",
            Self::StopAt => "by its stopAt",
            Self::Schedule => "by its schedule",
            Self::MaxRunTime => "by the limit on its run time",
            Self::Idle => "for being idle",
            Self::ProjectEnd => "with the end of its project",
            Self::OwnerRemoved => "because its owner was removed from the project",
            Self::TimeLimit => "at its time limit",
            Self::Interruption => "to give way to another Site",
            Self::Reservation => "with the end of its reservation",
            Self::Budget => "for lack of GPU-hours in its budget",
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Timing {
    /// When it was admitted to run. Absent while it is stopped or queued to start, and once its work has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub start_time: Option<Time>,
    /// The earliest known stop.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub next_stop_time: Option<Time>,
    /// What stops it then: StopAt, Schedule, MaxRunTime, Idle, ProjectEnd, TimeLimit, Interruption, Reservation or Budget.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_stop_by: Option<StopCause>,
    /// When its schedule starts it again.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub next_start_time: Option<Time>,
    /// What has stopped it: Request, OwnerRemoved, or one of the causes in nextStopBy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_by: Option<StopCause>,
    /// The operator's own notes, from which it works these times out.
    #[serde(skip_serializing_if = "Clocks::is_empty")]
    pub clocks: Clocks,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Clocks {
    /// When it was last started or kept awake. Its wait in the queue and its idle clock start no earlier.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub woken_at: Option<Time>,
    /// True if that was the doing of its schedule or of the queue, which do not retry failed work.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub woken_by_schedule: bool,
    /// The last time in the annotation gsp.io/start-requested-at that has been acted on.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub start_requested_at: Option<String>,
    /// The same for gsp.io/stop-requested-at.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub stop_requested_at: Option<String>,
    /// True from when it is admitted until one of its pods first runs. Its run time does not count meanwhile.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaits_pod: bool,
    /// How far its schedule has been followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Followed>,
    /// What keeps it stopped until a start, whatever its spec says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hold: Option<Hold>,
    /// The limit on this run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_limit: Option<RunLimit>,
    /// The same among policies that are dry runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dry_run_limit: Option<RunLimit>,
    /// What the queue has admitted this run on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terms: Option<Box<Terms>>,
    /// While it is being interrupted, the time from which its next wait counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub requeued_from: Option<Time>,
    /// The stop that an event has warned of.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub warned_of: Option<Time>,
    /// A digest of the copy that a backup takes along, of these notes and of the work that has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub saved: Option<String>,
}

impl Timing {
    /// When its pods would have gone by its limits, or the last of all times. Nothing until a pod has run on some terms.
    pub fn wanted_end(&self) -> Option<Timestamp> {
        let terms = self.clocks.terms.as_ref().filter(|_| self.start_time.is_some() && !self.clocks.awaits_pod)?;
        let limit = self.clocks.run_limit.as_ref().filter(|_| !terms.cannot_stop);
        let end = limit.and_then(|it| it.deadline.0.checked_add(SignedDuration::from_secs(terms.grace_seconds)).ok());
        Some(end.unwrap_or(Timestamp::MAX))
    }

    /// Whether it runs, and its member has been warned of its next stop.
    pub fn stops_soon(&self) -> bool {
        self.start_time.is_some() && self.next_stop_time.is_some() && self.next_stop_time == self.clocks.warned_of
    }
}

impl Clocks {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Followed {
    /// Of the schedule, so that a changed one is noticed.
    #[schemars(length(max = 64))]
    pub digest: String,
    /// Its starts and stops up to this time have been acted on.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub until: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hold {
    /// Any cause but StopAt.
    pub by: StopCause,
    /// The GspPolicy, for MaxRunTime and Idle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub policy: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunLimit {
    /// The GspPolicy with the shortest maxRunTime. Absent if the Site's own timeLimit is shorter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub policy: Option<String>,
    /// That time.
    pub seconds: i64,
    /// When a limit first covered this run.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub since: Time,
    /// When the run ends.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub deadline: Time,
}
