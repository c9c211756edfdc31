//! What a Site asks of the queue, and on what terms it is admitted.

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Period, StopCause};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[value(rename_all = "verbatim")]
pub enum Priority {
    Low,
    #[default]
    Normal,
    High,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct SiteDefaults {
    /// A new Site's timeLimit, as in 4h.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_limit: Option<Period>,
    /// Whether a new Site is interruptible.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub interruptible: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Terms {
    /// When it had begun to wait. It has that place again after an interruption.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub queued_at: Time,
    /// When it was admitted.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub admitted_at: Time,
    /// Until a pod of it has run, when its time for starting ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub start_by: Option<Time>,
    /// When its pods will have gone. Other Sites are planned by this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub end: Option<Time>,
    /// Its pods' longest grace period.
    #[serde(default)]
    pub grace_seconds: i64,
    /// True if one of its kinds has no way to be stopped. Then it has no end.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cannot_stop: bool,
    /// Whether it had agreed to be interrupted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interruptible: bool,
    /// Whether it took its project past its guarantee.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub borrows: bool,
    /// Since when each Site had waited that it has passed by being interruptible.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<String>", length(max = 16), extend("x-kubernetes-list-type" = "atomic"))]
    pub passed: Vec<Time>,
    /// When it is interrupted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub interrupt_at: Option<Time>,
    /// The end of the reservation that it was admitted on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub reserved_until: Option<Time>,
    /// Whether the hours of its whole run are set aside in its budgets.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub prepaid: bool,
    /// A stop that the queue has decided on, after which it does not start again by itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop: Option<PlannedStop>,
    /// True while a later end has been asked for, and cannot be given.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub extension_refused: bool,
    /// What it has of a pool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pool: Option<PoolPart>,
    /// The nodes on which its pods were found to fit. They prefer those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), inner(length(max = 253)), extend("x-kubernetes-list-type" = "atomic"))]
    pub nodes: Vec<String>,
}

impl Terms {
    pub fn new(queued_at: Time, admitted_at: Time) -> Self {
        Self {
            queued_at,
            admitted_at,
            start_by: None,
            end: None,
            grace_seconds: 0,
            cannot_stop: false,
            interruptible: false,
            borrows: false,
            passed: Vec::new(),
            interrupt_at: None,
            reserved_until: None,
            prepaid: false,
            stop: None,
            extension_refused: false,
            pool: None,
            nodes: Vec::new(),
        }
    }

    /// Once a pod has run, others can be planned by the run's real end, if that is sooner than the one that was granted.
    pub fn follow(&mut self, wanted_end: Timestamp) {
        let granted = self.end.as_ref().map_or(Timestamp::MAX, |end| end.0);
        self.extension_refused &= wanted_end > granted;
        (self.start_by, self.end) = (None, Some(wanted_end.min(granted)).filter(|&end| end < Timestamp::MAX).map(Time));
    }

    /// A run that has had no end is no longer paid for, whatever end it gets later.
    pub fn lengthen(&mut self, end: Option<Time>) {
        (self.prepaid, self.extension_refused, self.end) = (self.prepaid && end.is_some(), false, end);
    }

    /// Otherwise they say nothing that is worth a place in a status.
    pub fn are_binding(&self) -> bool {
        self.end.is_some() || self.interruptible || self.pool.is_some() || self.stop.is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PoolPart {
    /// The GspPool.
    #[schemars(length(max = 63))]
    pub name: String,
    /// How many of its GPUs.
    pub gpus: i64,
    /// In how many pods.
    pub pods: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PlannedStop {
    /// When.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub at: Time,
    /// Budget or Reservation.
    pub by: StopCause,
}
