//! `GspUsage`: one page of the record of who held what, and when.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Estimate, Quantity};

/// A project, and some of the spans of time in which its Sites held resources.
#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gsp.io",
    version = "v1alpha1",
    kind = "GspUsage",
    doc = "One page of the record behind gsp usage. Only the operator writes it.",
    printcolumn(name = "Project", type_ = "string", json_path = ".spec.project"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
pub struct UsageSpec {
    /// The namespace, which may since have gone.
    #[schemars(length(min = 1, max = 63))]
    pub project: String,
    /// Where two spans of one Site overlap, in any pages, the later one ends the earlier.
    #[schemars(length(max = 1000), extend("x-kubernetes-list-type" = "atomic"))]
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    /// The Site's name.
    #[schemars(length(max = 63))]
    pub site: String,
    /// Its owner's username. Absent if it had none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 256))]
    pub owner: Option<String>,
    /// Its template.
    #[schemars(length(max = 253))]
    pub template: String,
    /// Its flavor, or several joined with +.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024))]
    pub flavor: Option<String>,
    /// How many of its GPUs were of each GspPool.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64))]
    pub pools: BTreeMap<String, Quantity>,
    /// The rate that each of those pools had, unless it was 1.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64))]
    pub rates: BTreeMap<String, Quantity>,
    /// When the span began.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub from: Time,
    /// When it ended. Absent while it lasts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub until: Option<Time>,
    /// What the Site held throughout.
    pub holds: Estimate,
    /// True if no operator was watching, so that the Site may have held that for any part of the span.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unknown: bool,
}
