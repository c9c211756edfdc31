//! An object as the server sends it, and the few facts about it that are worth keeping.

use std::{borrow::Cow, sync::Arc};

use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference, Time},
    jiff::Timestamp,
};
use kube::{Resource, core::DynamicResourceScope, discovery::ApiResource};
use serde::Deserialize;
use serde_json::{json, value::RawValue};

use super::{
    interned::{shared, shared_if_well, text},
    users::Users,
};
use crate::cluster::runtime::{Kind, Topic, watch::version_number};
use crate::core::api::{Cause, Health, Json, ObjectId, Quantity, names};
use crate::core::kinds::{self, Activity, Assessment, Published, Rule};
use crate::core::render::{Demand, PodDefaults, objects_used_by, pods};

/// Most objects on a watch are not ours, so the large parts stay unparsed. With `METADATA_ONLY` they are never sent.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Wire")]
pub struct Seen<const METADATA_ONLY: bool = false> {
    pub metadata: ObjectMeta,
    our_fields: Option<Box<RawValue>>,
    stopped_at: Option<Timestamp>,
    spec: Option<Box<RawValue>>,
    status: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Wire {
    metadata: WireMetadata,
    spec: Option<Box<RawValue>>,
    status: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireMetadata {
    name: Option<String>,
    namespace: Option<String>,
    uid: Option<String>,
    resource_version: Option<String>,
    generation: Option<i64>,
    creation_timestamp: Option<Time>,
    deletion_timestamp: Option<Time>,
    deletion_grace_period_seconds: Option<i64>,
    labels: Option<std::collections::BTreeMap<String, String>>,
    annotations: Option<std::collections::BTreeMap<String, String>>,
    owner_references: Option<Vec<OwnerReference>>,
    managed_fields: Option<Vec<Manager>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manager {
    #[serde(rename = "manager")]
    name: Option<String>,
    operation: Option<String>,
    time: Option<Time>,
    fields_v1: Option<Box<RawValue>>,
}

impl<const METADATA_ONLY: bool> From<Wire> for Seen<METADATA_ONLY> {
    fn from(Wire { metadata: wire, spec, status }: Wire) -> Self {
        let is_ours = |manager: &Manager| {
            manager.name.as_deref() == Some(names::MANAGER) && manager.operation.as_deref() == Some("Apply")
        };
        let stopper =
            wire.managed_fields.iter().flatten().find(|manager| manager.name.as_deref() == Some(names::STOP_MANAGER));
        let stopped_at = stopper.map(|manager| manager.time.as_ref().map_or(Timestamp::UNIX_EPOCH, |time| time.0));
        let our_fields = wire.managed_fields.into_iter().flatten().find(is_ours).and_then(|manager| manager.fields_v1);
        let metadata = ObjectMeta {
            name: wire.name,
            namespace: wire.namespace,
            uid: wire.uid,
            resource_version: wire.resource_version,
            generation: wire.generation,
            creation_timestamp: wire.creation_timestamp,
            deletion_timestamp: wire.deletion_timestamp,
            deletion_grace_period_seconds: wire.deletion_grace_period_seconds,
            labels: wire.labels,
            annotations: wire.annotations,
            owner_references: wire.owner_references,
            ..ObjectMeta::default()
        };
        Self { metadata, our_fields, stopped_at, spec, status }
    }
}

impl<const METADATA_ONLY: bool> Resource for Seen<METADATA_ONLY> {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        resource.kind.as_str().into()
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        resource.group.as_str().into()
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        resource.version.as_str().into()
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        resource.plural.as_str().into()
    }

    fn metadata_api() -> bool {
        METADATA_ONLY
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

fn parsed(raw: Option<&RawValue>) -> Json {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}

impl<const METADATA_ONLY: bool> Seen<METADATA_ONLY> {
    pub fn place(&self) -> (&str, &str) {
        (self.metadata.namespace.as_deref().unwrap_or_default(), self.metadata.name.as_deref().unwrap_or_default())
    }

    pub fn resource_version(&self) -> u64 {
        version_number(self.metadata.resource_version.as_deref())
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.metadata.labels.as_ref()?.get(key).map(String::as_str)
    }

    pub(super) fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata.annotations.as_ref()?.get(key).map(String::as_str)
    }

    pub fn controller(&self) -> Option<&OwnerReference> {
        self.metadata.owner_references.iter().flatten().find(|owner| owner.controller == Some(true))
    }

    /// The next step on the way to a Site's own object. A kept one has no owner reference, and is known by its label.
    pub fn owner(&self) -> Option<ObjectId> {
        let owner = self.controller().or_else(|| self.metadata.owner_references.as_ref()?.first())?;
        let is_a_sites = (self.label(names::SITE_LABEL).is_some() && self.our_fields.is_some())
            || (owner.kind == "Site" && owner.api_version.starts_with("gsp.io/"));
        (!is_a_sites).then(|| ObjectId::new(&owner.api_version, &owner.kind, &owner.name))
    }

    pub fn spec(&self) -> Json {
        parsed(self.spec.as_deref())
    }

    pub fn status(&self) -> Json {
        parsed(self.status.as_deref())
    }

    /// Only a `GspKind` reads more of the metadata than the generation.
    fn for_rule(&self, kind: &Kind, rule: &Rule) -> Json {
        let mut object = if rule.source().is_some() {
            json!({"apiVersion": kind.resource.api_version, "kind": kind.resource.kind, "metadata": self.metadata})
        } else {
            json!({"metadata": {"generation": self.metadata.generation}})
        };
        (object["spec"], object["status"]) = (self.spec(), self.status());
        object
    }

    fn classes(&self) -> Box<[Option<String>]> {
        let (spec, class) = (self.spec(), |spec: &Json| spec["storageClassName"].as_str().map(str::to_owned));
        match spec["volumeClaimTemplates"].as_array() {
            Some(templates) => templates.iter().map(|template| class(&template["spec"])).collect(),
            None => [class(&spec)].into(),
        }
    }

    fn size(&self) -> Option<Quantity> {
        let asked = Quantity::of(&self.spec()["resources"]["requests"]["storage"])?;
        Some(Quantity::of(&self.status()["capacity"]["storage"]).map_or(asked, |given| given.min(asked)))
    }

    pub fn summary(&self, kind: &Kind, rule: &Rule) -> Live {
        let mut held = parsed(self.our_fields.as_deref());
        held.sort_all_objects();
        let fields = self.our_fields.as_ref().map(|_| text(&names::digest(held.to_string())));
        let ((namespace, name), object) = (self.place(), self.for_rule(kind, rule));
        let (mut assessment, activity) = rule.read(&object);
        let used = pods(&object).into_iter().flat_map(|(_, pod)| objects_used_by(&pod["spec"]));
        let suspend_field = rule.suspend_field();
        let is_suspended_by_us = self.stopped_at.is_some()
            || suspend_field.as_ref().is_some_and(|field| held.pointer(&field.replace('/', "/f:")).is_some());
        if rule.health == kinds::HealthCheck::Pod && self.metadata.deletion_timestamp.is_some() {
            // A pod that is stopped ends as Succeeded or Failed too, without having finished its work.
            assessment = Assessment::new(Health::Progressing, Cause::Deleting);
        } else if activity.is_suspended && !is_suspended_by_us && assessment.health == Health::Healthy {
            assessment = Assessment::new(Health::Progressing, Cause::SuspendedByOther);
        }
        let is_at_rest =
            assessment.has_ended || self.stopped_at.is_some() || self.metadata.deletion_timestamp.is_some();
        let makes_pods =
            rule.is_native() && self.our_fields.is_some() && !is_at_rest && self.annotation(names::STOPPED).is_none();
        let takes = makes_pods.then(|| Demand::of_object(rule, &object, &PodDefaults::default()));
        Live {
            applied_record: self.annotation(names::APPLIED).map(text),
            takes: takes.filter(|demand| !demand.is_empty()).map(shared),
            restarted_at: self.annotation(names::RESTARTED_AT).map(Into::into),
            spec_digest: self.annotation(names::SPEC_DIGEST).map(Into::into),
            stopped_at: self.stopped_at,
            is_stopped_through_kueue: self.annotation(names::STOPPED).is_some(),
            queue: suspend_field.and_then(|_| self.label(kinds::QUEUE_LABEL)).map(Into::into),
            activity,
            size: (rule.health == kinds::HealthCheck::Claim).then(|| self.size()).flatten().map(Box::new),
            classes: matches!(rule.health, kinds::HealthCheck::Claim | kinds::HealthCheck::StatefulSet)
                .then(|| self.classes()),
            uses: used.map(|used| Users::name(namespace, &used)).collect(),
            published: kinds::published(kind.group_kind(), name, &object["spec"]).into(),
            revision: self.annotation(names::REVISION).and_then(|number| number.parse().ok()),
            settings: self.annotation(names::SETTINGS).map(Topic::new),
            has_pod_additions: self.annotation(names::POD_ADDITIONS).is_some(),
            name: text(name),
            uid: self.metadata.uid.as_deref().unwrap_or_default().into(),
            site: self.label(names::SITE_LABEL).map(text),
            site_uid: self.label(names::UUID_LABEL).map(text),
            template: self.annotation(names::TEMPLATE).map(text),
            owner: self.annotation(names::OWNER).map(text),
            digest: self.annotation(names::DIGEST).map(Into::into),
            controller: self.controller().map(|owner| Controller {
                kind: text(&owner.kind),
                name: text(&owner.name),
                uid: text(&owner.uid),
            }),
            fields,
            kept: kinds::traits(kind.group_kind()).is_kept(self.annotation(names::KEEP)),
            deleting: self.metadata.deletion_timestamp.is_some(),
            assessment: shared_if_well(assessment),
        }
    }
}

/// What ownership, drift and health need. A change to anything else wakes nobody.
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
#[derive(Clone, Debug, PartialEq)]
pub struct Live {
    pub name: Arc<str>,
    pub uid: Box<str>,
    pub site: Option<Arc<str>>,
    pub site_uid: Option<Arc<str>>,
    pub template: Option<Arc<str>>,
    pub owner: Option<Arc<str>>,
    /// Of the manifest that was last applied.
    pub digest: Option<Box<str>>,
    pub controller: Option<Controller>,
    /// A digest of the fields that the operator holds. Whoever edits one takes it, and so changes this.
    pub fields: Option<Arc<str>>,
    pub applied_record: Option<Arc<str>>,
    pub restarted_at: Option<Box<str>>,
    pub spec_digest: Option<Box<str>>,
    /// When the stopping manager last wrote, if it holds any field.
    pub stopped_at: Option<Timestamp>,
    pub is_stopped_through_kueue: bool,
    /// The queue of Kueue that it is in, if it is of a kind that Kueue suspends.
    pub queue: Option<Box<str>>,
    /// Of one of Kubernetes' own workloads: what its pods take, even if they have yet to be made.
    pub takes: Option<Arc<Demand>>,
    pub activity: Activity,
    /// Of a claim: the least that it may ask for.
    pub size: Option<Box<Quantity>>,
    /// The storage class of a claim, or of each of a StatefulSet's templates.
    pub classes: Option<Box<[Option<String>]>>,
    /// The names that its pod templates refer to.
    pub(super) uses: Box<[Topic]>,
    pub published: Box<[Published]>,
    /// Of a Secret: how many contents it has had.
    pub revision: Option<i32>,
    /// Of a kept claim: a hash of the settings that it notes.
    pub settings: Option<Topic>,
    pub has_pod_additions: bool,
    pub kept: bool,
    pub deleting: bool,
    pub assessment: Arc<Assessment>,
}

impl Live {
    pub(super) fn whose(&self) -> Topic {
        Topic::new(names::owner_hash(self.owner.as_deref()))
    }

    /// Another controller's object may have its Site's label, and does not say whose it is.
    pub(super) fn names_used(&self) -> &[Topic] {
        if self.fields.is_some() { &self.uses } else { &[] }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Controller {
    pub kind: Arc<str>,
    pub name: Arc<str>,
    pub uid: Arc<str>,
}
