//! `GspPolicy`: limits on what each person runs, and for how long.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Budget, Condition, Period, Quantity};

/// By a ResourceQuota's names, such as `requests.cpu`.
pub type Resources = BTreeMap<String, Quantity>;

/// Which Sites it covers, and its limits. Where several policies cover a Site, the strictest of each limit holds.
#[expect(clippy::duplicated_attributes, reason = "printer columns have the same type")]
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gsp.io",
    version = "v1alpha1",
    kind = "GspPolicy",
    plural = "gsppolicies",
    category = "gsp",
    status = "PolicyStatus",
    derive = "PartialEq",
    doc = "Limits on what each person may run at once, for how long, and for how long it may be idle.",
    printcolumn(name = "Sites", type_ = "integer", json_path = ".status.sites"),
    printcolumn(name = "Dry-Run", type_ = "boolean", json_path = ".spec.dryRun"),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].reason"),
    printcolumn(name = "Unreadable", type_ = "string", json_path = ".status.unreadableSignals"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase", default)]
pub struct PolicySpec {
    /// The projects that it covers. Absent: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-kubernetes-map-type" = "atomic"))]
    pub namespace_selector: Option<LabelSelector>,
    /// The templates that it covers. Absent: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 256), inner(length(min = 1, max = 253)), extend("x-kubernetes-list-type" = "set"))]
    pub templates: Option<Vec<String>>,
    /// What one owner may run at once in one project. Sites that have no owner share one allowance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_owner: Option<PerOwner>,
    /// A Site is stopped this long after one of its pods first ran, as in 8h or 1h30m.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_run_time: Option<Period>,
    /// A Site is stopped once all of its signals have stayed below their marks for a time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle: Option<Idle>,
    /// If true, statuses and events say what the policy would do, and it does nothing.
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PerOwner {
    /// How many Sites.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 1_000_000))]
    pub sites: Option<u32>,
    /// How much their pods may ask for, by a ResourceQuota's names, such as requests.nvidia.com/gpu.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64))]
    pub hard: Resources,
    /// The GPU-hours that their Sites may spend.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Idle {
    /// For how long, as in 1h.
    pub after: Period,
    /// The mark for the cores that all of a Site's pods use together.
    #[serde(default = "Idle::usual_cpu")]
    pub cpu: Quantity,
    /// The mark for the busiest of a Site's GPUs. Absent: GPU use is not looked at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 100))]
    pub gpu_percent: Option<u8>,
}

impl Idle {
    fn usual_cpu() -> Quantity {
        Quantity::parse("50m").unwrap_or_default()
    }
}

/// What the operator last saw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PolicyStatus {
    /// The generation that this status describes; -1 until the operator has seen the policy.
    #[serde(default)]
    pub observed_generation: i64,
    /// How many Sites it covers, running or not.
    #[serde(default)]
    pub sites: u32,
    /// The signals of idleness that cannot be read for some running Site: CPU, GPU or Portal. The Ready condition says why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8), inner(length(max = 64)), extend("x-kubernetes-list-type" = "atomic"))]
    pub unreadable_signals: Vec<String>,
    /// Ready, Reconciling and Stalled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}
