//! The few facts about a pod that are worth keeping.

use std::sync::Arc;

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::{
    interned::{self, shared},
    live::Seen,
    users::Users,
};
use crate::cluster::runtime::Topic;
use crate::core::api::{Json, ObjectId, items_of, names};
use crate::core::kinds::{QUEUE_LABEL, Sighting, Trouble, condition, pod_trouble};
use crate::core::render::{Demand, PodDefaults, objects_used_by};

const LONG_WAIT: SignedDuration = SignedDuration::from_mins(1);

#[derive(Debug, PartialEq)]
pub struct PodSummary {
    pub name: Box<str>,
    pub uid: Box<str>,
    pub stage: Stage,
    pub is_deleting: bool,
    pub trouble: Option<Trouble>,
    /// Which template of its StatefulSet it was made from.
    pub revision: Option<Box<str>>,
    /// The queue of Kueue that it is in by itself, as a Deployment's pods are.
    pub queue: Option<Box<str>>,
    pub demand: Arc<Demand>,
    pub node: Option<Arc<str>>,
    /// When it was given a node, and so came to hold what it asks for.
    pub placed_at: Option<Timestamp>,
    /// Whether that was long after it was made.
    pub has_waited: bool,
    /// Whether any of its containers has been started, or has failed to.
    pub has_begun: bool,
    /// For one that is being deleted, the end of its grace period.
    pub gone_by: Option<Timestamp>,
    pub(super) sighting: Option<Arc<Sighting>>,
    pub(super) uses: Box<[Topic]>,
    /// Nothing unless it has the labels of a Site's pod.
    pub(super) membership: Option<Membership>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Membership {
    /// Of the owner's hash.
    pub(super) owner: Topic,
    /// Of its namespace and the owner's hash, and of those and its Site's name.
    pub(super) groups: [Topic; 2],
}

impl Membership {
    /// With an empty `site`, all of the owner's pods in the project.
    pub fn group(namespace: &str, owner_hash: &str, site: &str) -> Topic {
        Topic::new((namespace, owner_hash, site))
    }

    fn of(pod: &Seen) -> Option<Self> {
        let (owner, site) = (pod.label(names::OWNER_HASH_LABEL)?, pod.label(names::SITE_NAME_LABEL)?);
        Some(Self { owner: Topic::new(owner), groups: ["", site].map(|site| Self::group(pod.place().0, owner, site)) })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Its volumes and its network are not set up yet.
    Preparing,
    Starting,
    Running,
    Ready,
    Failed,
}

impl PodSummary {
    /// Nothing for one that has succeeded.
    pub(super) fn of(pod: &Seen, spec: &Json, status: &Json, demand: Arc<Demand>) -> Option<Self> {
        let holds = |type_| condition(status, type_, "True").is_some();
        let stage = match status["phase"].as_str() {
            Some("Succeeded") => return None,
            Some("Failed") => Stage::Failed,
            _ if holds("Ready") => Stage::Ready,
            Some("Running") => Stage::Running,
            _ if holds("PodReadyToStartContainers") => Stage::Starting,
            _ => Stage::Preparing,
        };
        let is_deleting = pod.metadata.deletion_timestamp.is_some();
        let scheduled_at: Option<Timestamp> =
            condition(status, "PodScheduled", "True").and_then(|it| it["lastTransitionTime"].as_str()?.parse().ok());
        let is_placed = spec["nodeName"].is_string() || matches!(stage, Stage::Running | Stage::Ready);
        let made_at = pod.metadata.creation_timestamp.as_ref().map(|time| time.0);
        let trouble = pod_trouble(status);
        let is_initializing =
            items_of(&status["initContainerStatuses"]).iter().any(|it| it["state"]["waiting"].is_null());
        Some(Self {
            has_waited: scheduled_at.zip(made_at).is_some_and(|(placed, made)| placed.duration_since(made) > LONG_WAIT),
            has_begun: matches!(stage, Stage::Running | Stage::Ready)
                || is_initializing
                || trouble.as_ref().is_some_and(|trouble| trouble.is_failure),
            gone_by: pod.metadata.deletion_timestamp.as_ref().map(|time| time.0),
            sighting: Sighting::of(&pod.metadata, spec, status).map(Arc::new),
            demand,
            node: spec["nodeName"].as_str().map(interned::text),
            placed_at: scheduled_at.or(made_at).filter(|_| is_placed),
            name: pod.place().1.into(),
            uid: pod.metadata.uid.as_deref().unwrap_or_default().into(),
            stage,
            is_deleting,
            trouble: trouble.filter(|_| !is_deleting),
            revision: pod.label("controller-revision-hash").map(Into::into),
            queue: pod.label(QUEUE_LABEL).filter(|_| stage == Stage::Preparing).map(Into::into),
            uses: objects_used_by(spec).iter().map(|used| Users::name(pod.place().0, used)).collect(),
            membership: Membership::of(pod),
        })
    }

    /// The groups that its labels put it in: its owner's, and its Site's.
    pub fn groups(&self) -> Option<[Topic; 2]> {
        Some(self.membership?.groups)
    }

    pub fn uses(&self, namespace: &str, id: &ObjectId) -> bool {
        self.stage != Stage::Failed
            && id.group().is_empty()
            && self.uses.contains(&Users::name(namespace, &id.to_string()))
    }
}

/// What one pod takes of its project's limits. Unlike a summary, it is kept for a pod that has succeeded too.
#[derive(Clone, Debug, PartialEq)]
pub struct PodUsage {
    pub workload: Topic,
    /// By its labels: the topic of its owner's hash, and its Site's name.
    pub site: Option<(Topic, Arc<str>)>,
    pub demand: Arc<Demand>,
    /// Nothing until it has one, and once it has ended.
    pub node: Option<Arc<str>>,
    pub gone_by: Option<Timestamp>,
    /// For one that is being deleted, when Kubernetes stops counting it if it will not go, as on a node that was lost.
    pub uncounted_from: Option<Timestamp>,
}

impl PodUsage {
    pub(super) fn of(pod: &Seen, spec: &Json, status: &Json, workload: Topic) -> Self {
        let grace = SignedDuration::from_secs(pod.metadata.deletion_grace_period_seconds.unwrap_or(0));
        let uncounted_from = pod.metadata.deletion_timestamp.as_ref().and_then(|at| at.0.checked_add(grace).ok());
        let has_ended = matches!(status["phase"].as_str(), Some("Succeeded" | "Failed"))
            || uncounted_from.is_some_and(|at| at <= Timestamp::now());
        let noted = pod.annotation(names::DEVICES).map(|it| serde_json::json!({"annotations": {names::DEVICES: it}}));
        let demand = if has_ended {
            Demand::of_ended_pod()
        } else {
            Demand::of_pod(&noted.unwrap_or_default(), spec, &PodDefaults::default())
        };
        let node = spec["nodeName"].as_str().filter(|_| !has_ended).map(interned::text);
        let labels = pod.label(names::OWNER_HASH_LABEL).zip(pod.label(names::SITE_NAME_LABEL));
        let site = labels.map(|(owner, site)| (Topic::new(owner), interned::text(site)));
        Self {
            workload,
            site,
            demand: shared(demand),
            node,
            gone_by: pod.metadata.deletion_timestamp.as_ref().map(|at| at.0),
            uncounted_from,
        }
    }
}
