//! The last time that one of a Site's pods was cut short. It stays on record after the pod is back, or has gone.

use std::fmt;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Incident {
    /// `Exited`, `OutOfMemory` or `Evicted`, by the pod's own doing. `NodePressure`, `Drained`, `Preempted`, `NodeLost`
    /// or `PodRemoved`, by the cluster's.
    pub cause: IncidentCause,
    /// When it happened.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub at: Time,
    /// The pod. Empty if no operator saw it go.
    #[schemars(length(max = 253))]
    pub pod: String,
    /// The container whose log is saved.
    #[schemars(length(max = 63))]
    pub container: String,
    /// What that container ended with, if it ended by itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<i64>,
    /// How many times in a row this has been the cause.
    pub count: i32,
}

/// Of several at once, a later one here explains an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum IncidentCause {
    Exited,
    OutOfMemory,
    Evicted,
    PodRemoved,
    NodePressure,
    NodeLost,
    Preempted,
    Drained,
}

impl IncidentCause {
    /// Whether it is the cluster's doing, and says nothing against the work.
    pub fn is_disruption(self) -> bool {
        self >= Self::PodRemoved
    }
}

impl fmt::Display for Incident {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cause, at, pod, container, count, .. } = self;
        write!(out, "at {} ", at.0)?;
        match cause {
            IncidentCause::Exited => write!(out, "container {container} ended with an error"),
            IncidentCause::OutOfMemory => write!(out, "container {container} was killed for using too much memory"),
            IncidentCause::Evicted => write!(out, "pod {pod} was evicted for using too much of its node's disk"),
            IncidentCause::PodRemoved => write!(out, "its pods had been removed, as when a node is drained"),
            IncidentCause::NodePressure => {
                write!(out, "pod {pod} was evicted, because its node ran short or shut down")
            }
            IncidentCause::NodeLost => write!(out, "pod {pod} was evicted, because its node was lost"),
            IncidentCause::Preempted => write!(out, "pod {pod} was preempted by one of a higher priority"),
            IncidentCause::Drained => write!(out, "pod {pod} was evicted, as when its node is drained"),
        }?;
        if *count > 1 { write!(out, " ({count} times so far)") } else { Ok(()) }
    }
}
