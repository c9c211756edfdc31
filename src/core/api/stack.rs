//! The record of the Heat stack that a `vm` Site has made.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Health, JsonMap};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StackStatus {
    /// The stack's name.
    #[schemars(length(max = 255))]
    pub name: String,
    /// The stack's id. Absent until it has been made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 255))]
    pub id: Option<String>,
    /// The OpenStack project that holds it. Credentials for another are refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 255))]
    pub project_id: Option<String>,
    /// The region that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 255))]
    pub region: Option<String>,
    /// Heat's own word, such as `CREATE_COMPLETE`. Absent while the cloud cannot be asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 255))]
    pub state: Option<String>,
    /// True if its last create or update failed. Suspending and resuming it would hide that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub change_failed: bool,
    /// True while its servers are suspended one by one, because Heat cannot suspend a stack with a failed resource.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub servers_suspended: bool,
    /// The choices that it was last Ready with. The Site may go back to them, even if they are no longer offered.
    #[serde(default, skip_serializing_if = "JsonMap::is_empty")]
    #[schemars(schema_with = "super::any_map")]
    pub ready_with: JsonMap,
    /// When Heat was asked to make it, until its answer is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub requested_at: Option<Time>,
    /// What it takes of the project's OpenStack limits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub takes: Option<Amounts>,
    /// The part of that which Heat is still making, and the cloud may not count yet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reserved: Option<Amounts>,
    /// Its resources, and those of the stacks within it. The first 500 are listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 500), extend("x-kubernetes-list-type" = "atomic"))]
    pub resources: Vec<StackResource>,
}

impl StackStatus {
    pub const MOST_RESOURCES: usize = 500;

    /// A stack has failed as soon as one resource has, while Heat goes on with the others.
    pub fn is_stirring(&self) -> bool {
        self.resources.iter().any(|resource| resource.health == Health::Progressing)
    }

    /// Whether it may exist, and is not known to be suspended.
    pub fn is_awake(&self) -> bool {
        !self.servers_suspended && self.state.as_deref().map_or(self.id.is_none(), |state| state != "SUSPEND_COMPLETE")
    }

    /// Whether it exists, and the cloud could not be asked about it.
    pub fn is_unobserved(&self) -> bool {
        self.id.is_some() && self.state.is_none()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StackResource {
    /// Its type, such as `OS::Nova::Server`.
    #[serde(rename = "type")]
    #[schemars(length(max = 4096))]
    pub type_: String,
    /// Its name in the template, after those of the groups that hold it.
    #[schemars(length(max = 4096))]
    pub name: String,
    /// Healthy, Progressing, Unhealthy or Missing.
    pub health: Health,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Amounts {
    /// Servers.
    pub instances: i64,
    /// Cores.
    pub cores: i64,
    /// Memory.
    #[serde(rename = "memoryMiB")]
    pub memory_mib: i64,
    /// Floating IPs.
    #[serde(rename = "floatingIPs")]
    pub floating_ips: i64,
    /// What its flavors ask of Placement, by resource class, such as VGPU.
    #[serde(rename = "resourceClasses", skip_serializing_if = "BTreeMap::is_empty")]
    pub resource_classes: BTreeMap<String, i64>,
}

impl Amounts {
    pub const INSTANCES: &str = "instances";
    pub const CORES: &str = "cores";
    pub const MEMORY: &str = "MiB of memory";
    pub const FLOATING_IPS: &str = "floating IPs";

    /// Each that is more than nothing, by the name that messages give it.
    pub fn each(&self) -> impl Iterator<Item = (&str, i64)> {
        let usual = [
            (Self::INSTANCES, self.instances),
            (Self::CORES, self.cores),
            (Self::MEMORY, self.memory_mib),
            (Self::FLOATING_IPS, self.floating_ips),
        ];
        let classes = self.resource_classes.iter().map(|(class, &amount)| (class.as_str(), amount));
        usual.into_iter().chain(classes).filter(|&(_, amount)| amount > 0)
    }

    pub fn of(&self, resource: &str) -> i64 {
        self.each().find(|&(name, _)| name == resource).map_or(0, |(_, amount)| amount)
    }

    fn combine(&self, other: &Self, with: impl Fn(i64, i64) -> i64) -> Self {
        let classes = self.resource_classes.keys().chain(other.resource_classes.keys());
        let classes = classes.map(|class| (class.clone(), with(self.of(class), other.of(class))));
        Self {
            instances: with(self.instances, other.instances),
            cores: with(self.cores, other.cores),
            memory_mib: with(self.memory_mib, other.memory_mib),
            floating_ips: with(self.floating_ips, other.floating_ips),
            resource_classes: classes.filter(|&(_, amount)| amount > 0).collect(),
        }
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.combine(other, i64::saturating_add)
    }

    /// Never below nothing.
    pub fn less(&self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours.saturating_sub(theirs).max(0))
    }

    pub fn times(&self, count: i64) -> Self {
        self.combine(self, |amount, _| amount.saturating_mul(count))
    }
}
