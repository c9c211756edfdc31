//! `GspKind`: how to judge, stop and count the objects of one custom kind.

use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Condition, JsonMap, any_map};

/// The rule. Its expressions are CEL over an object's `kind`, `metadata`, `spec` and `status`.
#[expect(clippy::duplicated_attributes, reason = "printer columns have the same type")]
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gsp.io",
    version = "v1alpha1",
    kind = "GspKind",
    category = "gsp",
    status = "KindStatus",
    doc = "How to judge, stop and count a custom kind. It is named as the kind's CustomResourceDefinition is.",
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(
        name = "Message",
        type_ = "string",
        json_path = ".status.conditions[?(@.type=='Ready')].message",
        priority = 1
    )
)]
#[serde(rename_all = "camelCase", default)]
pub struct KindSpec {
    /// The first of failed, completed and ready that is true decides. With none of them, the object's conditions do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<HealthRule>,
    /// What stops its pods. Absent: its Site cannot be stopped while it runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop: Option<StopRule>,
    /// CEL giving a list of {template, count}: the pods that it runs at once. Absent: each pod template in its spec,
    /// times the replicas beside it. An item has atLeast: true if it may come to take more, by an unknown amount.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 4096))]
    pub pods: Option<String>,
    /// What others change in its spec, which is not repaired as drift.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignore: Option<IgnoreRule>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct HealthRule {
    /// CEL: it has failed. For a kind that can complete, that is its end too.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 4096))]
    pub failed: Option<String>,
    /// CEL: it has run to its end. A kind with this gives its quota back, and is not made again once it has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 4096))]
    pub completed: Option<String>,
    /// CEL: it serves, or its work runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 4096))]
    pub ready: Option<String>,
    /// CEL giving the words that say why it is not ready. Absent: those of its conditions.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 4096))]
    pub message: Option<String>,
    /// CEL: its controller deletes it some time after its end. If it goes while no operator runs, it is not made again.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 4096))]
    pub removes_itself: Option<String>,
    /// True for a kind whose status.observedGeneration does not follow its own generation.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignore_observed_generation: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct StopRule {
    #[serde(flatten)]
    pub method: StopMethod,
    /// Other ways, for objects of which `when` is not true. The first that fits is taken.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8), extend("x-kubernetes-list-type" = "atomic"))]
    pub otherwise: Vec<StopMethod>,
    /// Fields of the spec that are set on starting, for a kind that does not resume when the stopping ones only go.
    #[serde(skip_serializing_if = "JsonMap::is_empty")]
    #[schemars(schema_with = "any_map")]
    pub resume: JsonMap,
    /// CEL: it has stopped. Only for a kind whose pods the operator cannot trace through their owners.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 4096))]
    pub done: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct StopMethod {
    /// CEL: this way is safe for the object. Absent: always.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 4096))]
    pub when: Option<String>,
    /// Fields of the spec that are set while the Site is stopped, and let go on starting.
    #[serde(skip_serializing_if = "JsonMap::is_empty")]
    #[schemars(schema_with = "any_map")]
    pub spec: JsonMap,
    /// Annotations that are set while the Site is stopped, and removed on starting.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 16))]
    pub annotations: BTreeMap<String, String>,
    /// True: the object is deleted, and made again on starting.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub delete: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct IgnoreRule {
    /// CEL giving JSON pointers to fields that are set at creation and then left to others. * stands for each item of a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 4096))]
    pub fields: Option<String>,
    /// Field managers whose edits stay until the template renders another spec.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), inner(length(min = 1, max = 128)), extend("x-kubernetes-list-type" = "atomic"))]
    pub managers: Vec<String>,
}

/// Whether the rule can be used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KindStatus {
    /// The generation that this status describes; -1 until the operator has seen the rule.
    #[serde(default)]
    pub observed_generation: i64,
    /// Ready, Reconciling and Stalled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}
