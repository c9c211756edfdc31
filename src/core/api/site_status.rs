//! A Site's status.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Condition, Detail, Entrance, Entry, Exposure, Health, Incident, Json, JsonMap, Message, ObjectId, PoolPart,
    ReachableFrom, Reason, Resources, StackStatus, Timing, any_map,
};

/// What the operator last saw and did.
// The operator holds one for each Site, so the large parts that most of them lack are boxed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SiteStatus {
    /// The state in one word, for display. Programs should read the conditions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub phase: Option<Phase>,
    /// The generation that this status describes; -1 until the operator has seen the Site.
    #[serde(default)]
    pub observed_generation: i64,
    /// The version of the template that was last applied.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 128))]
    pub template_version: Option<String>,
    /// A newer version that the Site has not moved to, because it does not fit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_back: Option<HeldBack>,
    /// A version that the Site has yet to take, because it waits for a restart or for its running work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 128))]
    pub available_version: Option<String>,
    /// The version that broke the Site in a rollout. That stays halted even if the Site is stopped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 128))]
    pub failed_version: Option<String>,
    /// The last time in the annotation gsp.io/restart-requested-at that has been acted on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub restarted_at: Option<String>,
    /// Set from a rollout's move until the Site is Ready again or its spec changes. The rollout waits meanwhile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_at_generation: Option<i64>,
    /// The last time that a container failed or a pod was evicted, since the Site was last started or changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_incident: Option<Box<Incident>>,
    /// How many of its GPUs have been under 5 % busy for a quarter of an hour, where that is measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub idle_gpus: Option<i64>,
    /// The Sites of its project whose outputs it runs on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "atomic"))]
    pub uses: Vec<String>,
    /// True from when the Site is stopped until it has been started.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stopped: bool,
    #[serde(flatten)]
    pub timing: Timing,
    /// What counts against its owner's allowance, while a GspPolicy gives them one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-kubernetes-map-type" = "atomic"))]
    pub admitted_for: Option<Resources>,
    /// Its place in the queue, while it waits for room.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub queued: Option<Queued>,
    /// True while the Site's objects may hold a hidden value, so that events do not show their old text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub holds_hidden_values: bool,
    /// True if one of its values chooses a folder of the project's volume. A new or starting Site may not do that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exposes_project_volume: bool,
    /// The account that the Site's objects are written as.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253))]
    pub service_account_name: Option<String>,
    /// The template's reachableFrom, which still holds if the template is deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reachable_from: Option<ReachableFrom>,
    /// For a restored Site, the UID that it first had, which its template still sees as `site_id`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 128))]
    pub site_id: Option<String>,
    /// The values that were last applied, as resolved, without the hidden ones.
    #[serde(default, skip_serializing_if = "JsonMap::is_empty")]
    #[schemars(schema_with = "any_map")]
    pub parameters: JsonMap,
    /// The Site's objects, in the order in which they are applied.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 5000), extend("x-kubernetes-list-type" = "atomic"))]
    pub resources: Vec<Entry>,
    /// For a package for OpenStack, its Heat stack, from when one may exist.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stack: Option<Box<StackStatus>>,
    /// What the Site takes from its project's quota.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
    /// The template's outputs, without any that holds a hidden value.
    #[serde(default, skip_serializing_if = "JsonMap::is_empty")]
    #[schemars(schema_with = "any_map")]
    pub outputs: JsonMap,
    /// What people open through the portal, and where.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exposed: Option<Box<Exposure>>,
    /// Where its owner may run commands, and which ports they may forward.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "atomic"))]
    pub entrances: Vec<Entrance>,
    /// The hidden parameters that its owner may ask to see.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "atomic"))]
    pub revealable: Vec<String>,
    /// The lines of the Ready condition as data, for the portal's and gsp's own words. Programs should read the conditions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "any_maps")]
    pub causes: Vec<Json>,
    /// Ready, Reconciling and Stalled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

pub(super) fn any_maps(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"type": "array", "maxItems": 64, "x-kubernetes-list-type": "atomic", "items": any_map(generator)})
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Phase {
    Queueing,
    Initializing,
    Ready,
    Running,
    Updating,
    Completed,
    Stopped,
    Error,
    Deleting,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Estimate {
    /// Cores.
    #[schemars(length(max = 64))]
    pub cpu: String,
    /// Memory.
    #[schemars(length(max = 64))]
    pub memory: String,
    /// GPUs, shared ones and slices included.
    #[schemars(length(max = 64))]
    pub gpu: String,
    /// Those of the GPUs that another resource than the platform's counts, by its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub gpu_resources: BTreeMap<String, String>,
}

impl Estimate {
    /// As in `2 GPU (1 nvidia.com/mig-1g.10gb)`.
    pub fn gpus(&self) -> String {
        let parts: Vec<_> = self.gpu_resources.iter().map(|(name, amount)| format!("{amount} {name}")).collect();
        format!("{} GPU{}", self.gpu, if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) })
    }
}

impl std::fmt::Display for Estimate {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} CPU, {} memory, {}", self.cpu, self.memory, self.gpus())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Queued {
    /// When it began to wait.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub since: Time,
    /// The most that it asks to take. Asking for more than this sends it to the back.
    #[schemars(extend("x-kubernetes-map-type" = "atomic"))]
    pub wants: Resources,
    /// What it asks of a pool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pool: Option<PoolPart>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HeldBack {
    /// The version that does not fit.
    #[schemars(length(max = 128))]
    pub version: String,
    /// The reason that the Site's Ready condition would have on it.
    #[schemars(length(max = 1024))]
    pub reason: String,
    /// What is wrong.
    #[schemars(length(max = 32768))]
    pub message: String,
}

impl HeldBack {
    pub fn detail(&self) -> Detail {
        Detail::HeldBack { version: self.version.clone(), why: self.message.clone() }
    }
}

impl SiteStatus {
    /// The lines of the Ready condition. They are only words where another release has written them.
    pub fn messages(&self) -> Vec<Message> {
        let read: Option<Vec<_>> = self.causes.iter().map(|cause| Message::deserialize(cause).ok()).collect();
        read.filter(|messages| !messages.is_empty()).unwrap_or_else(|| {
            let ready = Condition::ready_among(&self.conditions);
            ready.iter().flat_map(|ready| ready.message.lines()).map(Message::from).collect()
        })
    }

    /// For display: the Site's objects, then the resources of its stack, each with its type as its kind.
    pub fn parts(&self) -> impl Iterator<Item = Entry> {
        let of_stack = self.stack.iter().flat_map(|stack| &stack.resources).map(|resource| Entry {
            health: resource.health,
            cause: (resource.health == Health::Progressing).then(|| Detail::HeatAtWork.to_string()),
            ..Entry::missing(ObjectId::new("", &resource.type_, &resource.name))
        });
        self.resources.iter().cloned().chain(of_stack)
    }

    /// The values that the Site has run with. It may keep them, or go back to them, when they are no longer offered.
    pub fn earlier_values(&self, parameter: &str) -> impl Iterator<Item = &Json> {
        let last_ready = self.stack.as_ref().and_then(|stack| stack.ready_with.get(parameter));
        self.parameters.get(parameter).into_iter().chain(last_ready)
    }

    /// Whether what the Site runs could not be looked at, so that it may be well or broken.
    pub fn is_health_unknown(&self) -> bool {
        let is_unavailable = Condition::ready_among(&self.conditions)
            .is_some_and(|ready| ready.reason == Reason::SourceUnavailable.to_string());
        self.stack.as_ref().is_some_and(|stack| stack.is_unobserved() || is_unavailable)
    }

    /// Whether the Site was admitted with this very estimate, and has not given its quota back.
    pub fn runs_with(&self, estimate: &Estimate) -> bool {
        self.estimate.as_ref() == Some(estimate) && !self.stopped && self.phase != Some(Phase::Completed)
    }
}
