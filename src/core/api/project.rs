//! `GspProject`: a namespace with its people, its quota and its storage.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Budget, Condition, JsonMap, PoolShare, Resources, Roles};

/// What the project has. Its name is that of its namespace.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gsp.io",
    version = "v1alpha1",
    kind = "GspProject",
    category = "gsp",
    status = "ProjectStatus",
    doc = "A lab or a course: a namespace of the same name, with its people, its quota and its storage.",
    printcolumn(name = "Title", type_ = "string", json_path = ".spec.displayName"),
    printcolumn(name = "People", type_ = "integer", json_path = ".status.people"),
    printcolumn(name = "Ends", type_ = "string", json_path = ".spec.endsAt"),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    validation = kube::core::Rule::new("self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')")
        .message("a GspProject is named as its namespace is: up to 63 of a to z, digits and inner hyphens"),
    validation = kube::core::Rule::new("!self.metadata.name.startsWith('kube-')")
        .message("a namespace that starts with kube- is Kubernetes' own, and cannot be a project")
)]
#[serde(rename_all = "camelCase", default)]
pub struct ProjectSpec {
    /// What the portal calls it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 256))]
    pub display_name: Option<String>,
    /// Put on the namespace, for policies and templates to select.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-map-type" = "atomic"))]
    pub labels: BTreeMap<String, String>,
    #[serde(flatten)]
    pub roles: Roles,
    /// A ResourceQuota's hard limits, such as requests.nvidia.com/gpu.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-map-type" = "atomic"))]
    pub quota: Resources,
    /// Its part of each GspPool. In any other it has no guarantee, no limit and the weight 1.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub pools: Vec<PoolShare>,
    /// The GPU-hours that all its Sites may spend.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
    /// The Pod Security level that is enforced. Absent: baseline, or restricted if the namespace has that already.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_security: Option<PodSecurity>,
    /// Volumes that its Sites may read, and not change.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub datasets: Vec<Dataset>,
    /// From this time its Sites are stopped, and none starts. Its data stays.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64), extend("format" = "date-time"))]
    pub ends_at: Option<String>,
}

impl GspProject {
    pub fn end(&self) -> Option<Timestamp> {
        self.spec.ends_at.as_ref()?.parse().ok()
    }

    pub fn has_ended(&self, now: Timestamp) -> bool {
        self.end().is_some_and(|end| end <= now)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PodSecurity {
    Privileged,
    Baseline,
    Restricted,
}

impl PodSecurity {
    pub fn label(self) -> &'static str {
        match self {
            Self::Privileged => "privileged",
            Self::Baseline => "baseline",
            Self::Restricted => "restricted",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dataset {
    /// The folder that it is seen as.
    #[schemars(length(max = 48), regex(pattern = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))]
    pub name: String,
    /// Where it is, as in a PersistentVolume's spec: csi, nfs or another source, and any mountOptions or nodeAffinity.
    #[schemars(schema_with = "super::any_map")]
    pub volume: JsonMap,
}

/// What the operator last saw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct ProjectStatus {
    /// The generation that this status describes; -1 until the operator has seen the project.
    pub observed_generation: i64,
    #[serde(flatten)]
    pub roles: Roles,
    /// How many users have a role. The people in its groups cannot be counted.
    pub people: u32,
    /// How much of each limit in spec.quota is in use.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64))]
    pub used: Resources,
    /// The Pod Security level that the namespace enforces now.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63))]
    pub pod_security: Option<String>,
    /// When the last warning of its end was due.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub warned_at: Option<Time>,
    /// Ready, Reconciling and Stalled.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}
