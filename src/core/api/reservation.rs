//! `GspReservation`: GPUs of a pool that are kept for one project at set times.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Condition, Period, Schedule};

/// Whose GPUs they are, and when.
#[expect(clippy::duplicated_attributes, reason = "printer columns have the same type")]
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gsp.io",
    version = "v1alpha1",
    kind = "GspReservation",
    category = "gsp",
    status = "ReservationStatus",
    doc = "GPUs of a pool that are kept for one project, once or on a schedule.",
    printcolumn(name = "Project", type_ = "string", json_path = ".spec.project"),
    printcolumn(name = "Pool", type_ = "string", json_path = ".spec.pool"),
    printcolumn(name = "GPUs", type_ = "integer", json_path = ".spec.gpus"),
    printcolumn(name = "Held", type_ = "integer", json_path = ".status.held"),
    printcolumn(name = "From", type_ = "string", json_path = ".status.from"),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].reason"),
    printcolumn(
        name = "Message",
        type_ = "string",
        json_path = ".status.conditions[?(@.type=='Ready')].message",
        priority = 1
    )
)]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "has(self.schedule) ? has(self.schedule.start) && has(self.schedule.stop) : has(self.from) && has(self.until)",
        "message": "give from and until, or a schedule with both start and stop"},
    {"rule": "!has(self.from) || !has(self.until) || self.from < self.until", "message": "until must come after from"},
]))]
#[serde(rename_all = "camelCase")]
pub struct ReservationSpec {
    /// The namespace whose Sites get them.
    #[schemars(length(min = 1, max = 63))]
    pub project: String,
    /// The GspPool.
    #[schemars(length(min = 1, max = 63))]
    pub pool: String,
    /// How many.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub gpus: u32,
    /// Each period lasts from a start until the next stop. Absent: there is one period.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Schedule>,
    /// Nothing is reserved before this time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64), extend("format" = "date-time"))]
    pub from: Option<String>,
    /// Nor after this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64), extend("format" = "date-time"))]
    pub until: Option<String>,
    /// What is unused this long into a period goes back to the pool. Absent: 30m.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release_after: Option<Period>,
}

/// What the operator last saw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ReservationStatus {
    /// The generation that this status describes; -1 until the operator has seen the reservation.
    pub observed_generation: i64,
    /// When the present period began, or the next begins.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub from: Option<Time>,
    /// When that ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub until: Option<Time>,
    /// The GPUs that Sites hold on it now.
    pub held: i64,
    /// Ready, Reconciling and Stalled.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReservedPeriod {
    /// The GspReservation.
    #[schemars(length(max = 253))]
    pub name: String,
    /// Its project.
    #[schemars(length(max = 63))]
    pub project: String,
    /// Its GPUs.
    pub gpus: i64,
    /// When the period begins.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub from: Time,
    /// When what is unused goes back.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub release_time: Time,
    /// When it ends.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub until: Time,
    /// How many of its GPUs cannot be had by then.
    #[serde(default)]
    pub lacking: i64,
}
