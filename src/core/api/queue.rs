//! `GspQueue`: where a project's waiting Sites stand. That changes at each turn, so it is in no Site's status.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Detail, Period, site_status::any_maps};

/// The first of the Sites that wait, in their order.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gsp.io",
    version = "v1alpha1",
    kind = "GspQueue",
    namespaced,
    doc = "The places and expected starts of a project's waiting Sites. Only the operator writes it, and it goes when none waits.",
    printcolumn(name = "Waiting", type_ = "integer", json_path = ".spec.waiting"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase", default)]
pub struct QueueSpec {
    /// How many of the project's Sites wait.
    pub waiting: usize,
    /// The first 500 of them.
    #[schemars(length(max = 500), extend("x-kubernetes-list-type" = "atomic"))]
    pub places: Vec<QueuePlace>,
    /// By pool, or by an empty name for quotas: the recent use of each owner of those Sites, from which a form works out a place.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("x-kubernetes-map-type" = "atomic"))]
    pub recent_use: BTreeMap<String, BTreeMap<String, f64>>,
}

impl GspQueue {
    pub const NAME: &str = "default";
    pub const MOST_PLACES: usize = 500;
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct QueuePlace {
    /// The Site.
    #[schemars(length(max = 63))]
    pub site: String,
    /// The GspPool that it waits in.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63))]
    pub pool: Option<String>,
    /// From 1: among all that wait in that pool, or else among its project's other Sites.
    pub position: usize,
    /// If nobody else comes, and each run is as long as its owner's usually are. Absent: there is no basis for a time.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub expected_start_time: Option<Time>,
    /// Why it waits, as data for the portal's and gsp's own words.
    #[schemars(schema_with = "any_maps")]
    pub causes: Vec<Detail>,
    /// Each change with which it would start now.
    #[serde(skip_serializing_if = "Sooner::is_empty")]
    pub sooner: Sooner,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Sooner {
    /// A time limit of this or less.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_limit: Option<Period>,
    /// This many GPUs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpus: Option<i64>,
    /// Being interruptible.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub interruptible: bool,
}

impl Sooner {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn advice(&self) -> Vec<Detail> {
        let limit = self.time_limit.clone().map(|limit| Detail::SoonerWithLimit { limit });
        let gpus = self.gpus.map(|gpus| Detail::SoonerWithFewer { gpus });
        limit.into_iter().chain(gpus).chain(self.interruptible.then_some(Detail::SoonerIfInterruptible)).collect()
    }
}
