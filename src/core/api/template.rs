//! `GspTemplate`, the catalog's entry, and `GspTemplateRevision`, one accepted version of it.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::{apis::meta::v1::LabelSelector, util::intstr::IntOrString};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Condition, Site, SiteDefaults};

/// A package's text files, by their path within it.
pub type Files = BTreeMap<String, String>;

/// The package, and who may use it.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gsp.io",
    version = "v1alpha1",
    kind = "GspTemplate",
    category = "gsp",
    status = "TemplateStatus",
    doc = "A GSP package, published for projects to run as Sites.",
    printcolumn(name = "Version", type_ = "string", json_path = ".status.version"),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].reason"),
    printcolumn(name = "Sites", type_ = "integer", json_path = ".status.sites.total"),
    printcolumn(name = "Ready-Sites", type_ = "integer", json_path = ".status.sites.ready"),
    printcolumn(name = "Updated", type_ = "integer", json_path = ".status.sites.updated"),
    printcolumn(name = "Deferred", type_ = "integer", json_path = ".status.sites.deferred"),
    printcolumn(name = "Held-Back", type_ = "integer", json_path = ".status.sites.heldBack"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Message", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].message", priority = 1),
    validation = kube::core::Rule::new("self.metadata.name.size() <= 63").message("a GspTemplate's name is at most 63 characters")
)]
#[serde(rename_all = "camelCase")]
pub struct TemplateSpec {
    /// The package's files, verbatim, by path: metadata.yaml, site.yaml, usually forms.yaml, and any that those
    /// include. At most 64 files and 1 MiB.
    #[schemars(extend("x-kubernetes-map-type" = "atomic"))]
    pub files: Files,
    /// The projects that may use the template. Absent: all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-kubernetes-map-type" = "atomic"))]
    pub namespace_selector: Option<LabelSelector>,
    /// Writes each Site's objects as this account of the Site's own namespace, and not with the operator's rights.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 253), regex(pattern = r"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"))]
    pub service_account_name: Option<String>,
    /// Which pods may connect to a Site's pods: Owner, Project or Cluster. Absent: Owner for a Site with an owner,
    /// Project once that is shared, and any for a Site with no owner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reachable_from: Option<ReachableFrom>,
    /// What the form, the commands and the REST API write into a new Site, unless its maker says otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site_defaults: Option<SiteDefaults>,
    /// How Sites that are not pinned move to a new version.
    #[serde(default)]
    pub rollout: Rollout,
    /// How many earlier versions to keep, besides those that Sites use.
    #[serde(default = "ten")]
    #[schemars(range(min = 0, max = 1000))]
    pub revision_history_limit: i32,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Rollout {
    /// Progressive moves Sites a batch at a time, while those that moved are Ready again. `OnRestart` moves a Site
    /// only when it starts.
    pub strategy: Strategy,
    /// The size of a batch: a number of Sites, or a percentage, rounded down but at least one.
    #[schemars(schema_with = "count_or_percentage")]
    pub max_unavailable: IntOrString,
    /// No Site is made, started or moved to run an older version than this, pinned or not. Running Sites are left alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 128))]
    pub min_version: Option<String>,
    /// If true, a rollout also replaces the running pods of Sites that have an owner. Otherwise such a Site takes the
    /// version when it is next started or restarted.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub restart_owned_sites: bool,
}

fn count_or_percentage(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"x-kubernetes-int-or-string": true, "minimum": 1, "maximum": 1_000_000, "maxLength": 4, "pattern": "^([1-9][0-9]?|100)%$"})
}

impl Default for Rollout {
    fn default() -> Self {
        Self {
            strategy: Strategy::Progressive,
            max_unavailable: IntOrString::String("25%".into()),
            min_version: None,
            restart_owned_sites: false,
        }
    }
}

impl Rollout {
    /// Whether it leaves the Site's running pods alone.
    pub fn spares(&self, site: &Site) -> bool {
        site.spec.owner.is_some() && !self.restart_owned_sites
    }

    pub fn batch_size(&self, sites: usize) -> usize {
        let size = match &self.max_unavailable {
            IntOrString::Int(count) => usize::try_from(*count).ok(),
            IntOrString::String(share) => {
                share.trim_end_matches('%').parse().ok().map(|percent: usize| sites * percent / 100)
            }
        };
        size.unwrap_or(1).max(1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Strategy {
    Progressive,
    OnRestart,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum ReachableFrom {
    Owner,
    Project,
    Cluster,
}

fn ten() -> i32 {
    10
}

/// What the operator made of the package.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TemplateStatus {
    /// The generation that this status describes; -1 until the operator has seen the template.
    #[serde(default)]
    pub observed_generation: i64,
    /// The last accepted version. It keeps serving when an edit is refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 128))]
    pub version: Option<String>,
    /// What `gsp lint` warns of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), extend("x-kubernetes-list-type" = "atomic"))]
    pub warnings: Vec<String>,
    /// How many Sites run the template.
    #[serde(default)]
    pub sites: SiteCounts,
    /// Present while the rollout waits for a Site that has moved to be Ready again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rollout: Option<RolloutStatus>,
    /// Ready, Reconciling and Stalled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SiteCounts {
    /// All of the template's Sites.
    pub total: i32,
    /// Those that are Ready.
    pub ready: i32,
    /// Those on the last accepted version.
    pub updated: i32,
    /// Those that wait, as they should, for a start, a restart or the end of their work.
    #[serde(default)]
    pub deferred: i32,
    /// Those that the last accepted version does not fit.
    #[serde(default, rename = "heldBack")]
    pub held_back: i32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RolloutStatus {
    /// While a Site has failed on the newest version, the one that new Sites get instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 128))]
    pub last_good_version: Option<String>,
    /// The Site, as namespace/name.
    #[schemars(length(max = 127))]
    pub waiting_for: String,
    /// The reason of its Ready condition.
    #[schemars(length(max = 1024))]
    pub reason: String,
    /// The message of its Ready condition.
    #[schemars(length(max = 32768))]
    pub message: String,
}

/// The package as it was accepted. It cannot be changed.
#[expect(clippy::duplicated_attributes, reason = "two printer columns have the same type")]
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gsp.io",
    version = "v1alpha1",
    kind = "GspTemplateRevision",
    category = "gsp",
    doc = "One accepted version of a GspTemplate. The operator writes it, and keeps it while any Site uses it.",
    printcolumn(name = "Template", type_ = "string", json_path = ".spec.template"),
    printcolumn(name = "Version", type_ = "string", json_path = ".spec.version"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "a revision cannot be changed"}]))]
pub struct RevisionSpec {
    /// The name of the GspTemplate.
    #[schemars(length(min = 1, max = 253))]
    pub template: String,
    /// The version in the package's metadata.yaml.
    #[schemars(length(min = 1, max = 128))]
    pub version: String,
    /// The package's files, by path.
    #[schemars(extend("x-kubernetes-map-type" = "atomic", "maxProperties" = 64))]
    pub files: Files,
}

impl GspTemplate {
    /// The newest version that the operator has accepted.
    pub fn accepted_version(&self) -> Option<&str> {
        self.status.as_ref()?.version.as_deref()
    }

    pub fn version_for_new_sites(&self) -> Option<&str> {
        let last_good = || self.status.as_ref()?.rollout.as_ref()?.last_good_version.as_deref();
        last_good().or(self.accepted_version())
    }
}

impl TemplateStatus {
    /// What the rollout waits for, if that is more than a matter of time.
    pub fn halt(&self) -> Option<&RolloutStatus> {
        self.rollout.as_ref().filter(|rollout| rollout.reason != "Progressing" || rollout.last_good_version.is_some())
    }
}
