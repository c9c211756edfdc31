//! `GspPool`: one kind of GPU, shared between projects.

use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Condition, Period, Quantity, ReservedPeriod, names};

/// Which GPUs these are, and how they are lent.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gsp.io",
    version = "v1alpha1",
    kind = "GspPool",
    category = "gsp",
    status = "PoolStatus",
    doc = "One kind of GPU, shared between projects through one queue.",
    printcolumn(name = "Capacity", type_ = "integer", json_path = ".status.capacity"),
    printcolumn(name = "Held", type_ = "integer", json_path = ".status.held"),
    printcolumn(name = "Waiting", type_ = "integer", json_path = ".status.waiting"),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Message", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].message", priority = 1),
    validation = kube::core::Rule::new("self.metadata.name.size() <= 63").message("a GspPool's name is at most 63 characters")
)]
#[schemars(extend("x-kubernetes-validations" = [
    {"rule": "has(self.resource) != has(self.deviceClassName)", "message": "give either resource, such as nvidia.com/gpu, or deviceClassName"},
    {"rule": "!has(self.warning) || duration(self.warning) < duration(has(self.reclaimWithin) ? self.reclaimWithin : '1h')", "message": "the warning must be shorter than reclaimWithin"},
]))]
#[serde(rename_all = "camelCase", default)]
pub struct PoolSpec {
    /// The extended resource that counts its GPUs, such as nvidia.com/gpu.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 317), regex(pattern = r"^[a-z0-9][-.a-z0-9]*/[A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?$"))]
    pub resource: Option<String>,
    /// For GPUs that pods claim through DRA, their DeviceClass.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 253))]
    pub device_class_name: Option<String>,
    /// The labels of its nodes. Absent: every node that has such GPUs.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 32, "x-kubernetes-map-type" = "atomic"))]
    pub node_selector: BTreeMap<String, String>,
    /// A guarantee is honoured within this time. Absent: 1h.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reclaim_within: Option<Period>,
    /// How long before an interruption its Site is warned. Absent: 10m, or a quarter of reclaimWithin if that is less.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<Period>,
    /// The time that a Site has for starting, beside its time limit. Absent: 5m, or a quarter of reclaimWithin if that is less.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_within: Option<Period>,
    /// Past use counts half after this time. Absent: 168h.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub half_life: Option<Period>,
    /// What one GPU-hour costs, in a budget's hours. Absent: 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<Quantity>,
}

impl PoolSpec {
    /// As a demand names it.
    pub fn counted(&self) -> String {
        let of_class = self.device_class_name.as_deref().map(names::devices_of);
        format!("requests.{}", of_class.or(self.resource.clone()).unwrap_or_default())
    }

    pub fn selects(&self, labels: &BTreeMap<String, String>) -> bool {
        self.node_selector.iter().all(|(key, value)| labels.get(key) == Some(value))
    }
}

/// A project's part of one pool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "!has(self.limit) || !has(self.guaranteed) || self.guaranteed <= self.limit", "message": "guaranteed is more than limit",
}]))]
pub struct PoolShare {
    /// The GspPool.
    #[schemars(length(min = 1, max = 63))]
    pub name: String,
    /// The GPUs that the project gets within the pool's reclaimWithin, whoever has borrowed them.
    #[serde(default)]
    #[schemars(range(max = 1_000_000))]
    pub guaranteed: u32,
    /// The most that it may hold at once. Absent: no limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 1_000_000))]
    pub limit: Option<u32>,
    /// Beyond their guarantees, projects get GPUs in proportion to this. Absent: 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1_000_000))]
    pub weight: Option<u32>,
}

/// What the operator last saw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct PoolStatus {
    /// The generation that this status describes; -1 until the operator has seen the pool.
    pub observed_generation: i64,
    /// The GPUs of its ready, schedulable nodes, less those of pods that it does not queue.
    pub capacity: i64,
    /// Those that Sites hold.
    pub held: i64,
    /// The GPUs that waiting Sites ask for.
    pub waiting: i64,
    /// Each project that has a share of it, or holds or awaits some.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 2000), extend("x-kubernetes-list-type" = "atomic"))]
    pub projects: Vec<ProjectUse>,
    /// The present and the next periods of its reservations, the soonest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 500), extend("x-kubernetes-list-type" = "atomic"))]
    pub reservations: Vec<ReservedPeriod>,
    /// The capacity of each of its nodes, from which a form works out a start.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 5000))]
    pub nodes: BTreeMap<String, i64>,
    /// Ready, Reconciling and Stalled.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ProjectUse {
    /// The project.
    #[schemars(length(max = 63))]
    pub name: String,
    /// Its guarantee, which shrinks while the capacity is less than all guarantees together.
    pub guaranteed: i64,
    /// Its limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<u32>,
    /// Its weight, unless that is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<u32>,
    /// The GPUs that its Sites hold.
    pub held: i64,
    /// The GPUs that its waiting Sites ask for.
    pub waiting: i64,
    /// How many of those that it holds have been idle for a quarter of an hour, where that is measured.
    pub idle: i64,
    /// Its GPU-hours as the order counts them, when this status last changed.
    pub recent_use: f64,
}
