//! The record of the objects that a Site has made.

use std::fmt;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An object of the Site.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    #[serde(flatten)]
    pub id: ObjectId,
    /// The object's UID. Absent until it has been made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 128))]
    pub uid: Option<String>,
    /// Healthy, Progressing, Pending (a claim not yet bound, or a load balancer with no address), Completed, Unhealthy or Missing.
    pub health: Health,
    /// Why it is not healthy, as the Ready condition says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024))]
    pub cause: Option<String>,
    /// For a StatefulSet or DaemonSet that is not healthy, when it last made progress.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub progress: Option<Progress>,
    /// For a custom kind that serves, when it was changed or restarted, until its pods have shown how that went.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub changed_at: Option<Time>,
    /// True for the first object that the template wrote, which the `list` columns of its form describe.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub first: bool,
    /// A digest of which fields the operator holds, to notice edits without asking the API server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub fields: Option<String>,
    /// For work that runs to an end, such as a Job, a digest of what it ran, so that finished work is not run again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub work: Option<String>,
    /// For work, a digest of the version and the values that asked for it. No other change runs it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub asked: Option<String>,
    /// For work, true if the cluster has taken a pod from this run. If the run then fails, it is run again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
    /// For a Secret that a workload uses, how many contents it has had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<i32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Progress {
    /// Its generation, and how many of its pods were ready and updated.
    #[schemars(length(max = 64))]
    pub counts: String,
    /// When those last changed.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub since: Time,
}

impl Entry {
    /// Whether it is work that has completed, or failed for good.
    pub fn has_ended(&self) -> bool {
        self.work.is_some() && self.health.ends_work()
    }

    pub fn missing(id: ObjectId) -> Self {
        Self {
            id,
            uid: None,
            health: Health::Missing,
            cause: None,
            progress: None,
            changed_at: None,
            first: false,
            fields: None,
            work: None,
            asked: None,
            interrupted: false,
            revision: None,
        }
    }
}

/// An object within a known namespace. The version is no part of its identity.
#[derive(Clone, Debug, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ObjectId {
    /// The object's API group and version.
    #[schemars(length(max = 317))]
    pub api_version: String,
    /// The object's kind.
    #[schemars(length(max = 63))]
    pub kind: String,
    /// The object's name, in the Site's namespace.
    #[schemars(length(max = 253))]
    pub name: String,
}

impl ObjectId {
    pub fn new(api_version: &str, kind: &str, name: &str) -> Self {
        Self { api_version: api_version.to_owned(), kind: kind.to_owned(), name: name.to_owned() }
    }

    /// How messages and events name a Site's Heat stack.
    pub fn of_stack(namespace: &str, site: &str) -> Self {
        Self::new("", "Stack", &super::names::stack(namespace, site))
    }

    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    pub fn group_kind(&self) -> (&str, &str) {
        (self.group(), &self.kind)
    }
}

impl PartialEq for ObjectId {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.group_kind() == other.group_kind()
    }
}

impl std::hash::Hash for ObjectId {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (self.group_kind(), &self.name).hash(hasher);
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.kind, self.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Health {
    Healthy,
    Progressing,
    Pending,
    Completed,
    Unhealthy,
    Missing,
}

impl Health {
    /// Work stays so. Anything else may yet recover.
    pub fn ends_work(self) -> bool {
        matches!(self, Self::Completed | Self::Unhealthy)
    }
}
