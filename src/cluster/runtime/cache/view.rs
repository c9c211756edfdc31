//! One Site's view of the cluster.

use std::{sync::Arc, time::Duration};

use super::{
    cluster::Cluster,
    index::{Index, Known},
    lineage::Dependent,
    live::{Live, Seen},
    pod_summary::{PodSummary, Stage},
    pods::Pods,
    users::Users,
};
use crate::cluster::runtime::{
    Kind, Target, Topic,
    watch::{Refusal, WatchState, listed, version_number},
};
use crate::core::api::{Cause, Detail, Entry, Fault, Json, Key, Message, ObjectId, Reason, names};
use crate::core::domain::{Blocked, Until, Wait};
use crate::core::kinds::{Rule, Sighting, Trouble};

/// How long a reconcile waits for a kind's first listing, before it says that it is waiting.
const LISTING: Duration = Duration::from_secs(30);

/// Whatever is looked at through a view wakes its Site when it changes.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub cluster: &'a Cluster,
    pub site: &'a Key,
    /// The service account that the Site's own objects are written as.
    pub account: Option<&'a str>,
}

impl<'a> View<'a> {
    pub fn new(cluster: &'a Cluster, site: &'a Key) -> Self {
        Self { cluster, site, account: None }
    }

    pub fn namespace(&self) -> &'a str {
        &self.site.namespace
    }

    pub fn may_look(&self) -> Result<(), Fault> {
        let refusal = || Fault::new(Reason::SourceUnavailable, Detail::Forbidden("it is not looked at".into()));
        (!self.cluster.is_blind).then_some(()).ok_or_else(refusal)
    }

    pub fn rule(&self, id: &ObjectId) -> Arc<Rule> {
        self.cluster.rules().get(id.group_kind()).clone()
    }

    pub fn subscribe(&self, topic: Topic) {
        self.cluster.subscriptions.add(self.site, topic);
    }

    pub fn unsubscribe(&self, topic: Topic) {
        self.cluster.subscriptions.remove(self.site, topic);
    }

    pub fn target(&self, kind: &Kind, name: &'a str) -> Target<'a> {
        Target::new(&self.cluster.client, kind, self.namespace(), name)
    }

    pub fn writer(&self, kind: &Kind, name: &'a str) -> Target<'a> {
        let mut target = self.target(kind, name);
        target.user = self.account.map(|account| format!("system:serviceaccount:{}:{account}", self.namespace()));
        target
    }

    /// The kind in the very version that a manifest names.
    pub async fn served(&self, id: &ObjectId) -> Result<Arc<Kind>, Fault> {
        let kind = self.cluster.find(&id.kind, |resource| resource.api_version == id.api_version).await?;
        kind.ok_or_else(|| unserved(id))
    }

    pub async fn kind_named(&self, (kind, group): (&str, Option<&str>)) -> Result<Option<Arc<Kind>>, Fault> {
        self.may_look()?;
        self.cluster.find(kind, |resource| group.is_none_or(|group| group == resource.group)).await
    }

    /// The kind's index once it is synced, or nothing if the cluster has no such kind.
    pub async fn index(&self, (group, kind): (&str, &str)) -> Result<Option<Arc<Index>>, Blocked> {
        self.may_look()?;
        let Some(index) = self.cluster.index(kind, |resource| resource.group == group).await? else { return Ok(None) };
        drop(tokio::time::timeout(LISTING, listed(&index.state)).await);
        self.subscribe(index.kind_topic());
        let state = index.state.borrow().clone();
        match state {
            WatchState::Synced => Ok(Some(index)),
            WatchState::Listing => {
                Err(Wait::new(Until::WatchDelivers, Detail::KindNotListed { kind: kind.into() }).into())
            }
            WatchState::Refused(Refusal::Forbidden(why)) => {
                Err(Fault::new(Reason::ApplyFailed, Detail::MayNotWatch { kind: kind.into(), why }).into())
            }
            WatchState::Refused(Refusal::NotServed(why)) => {
                self.cluster.kinds.forget(kind);
                let unwatchable =
                    Fault::transient(Reason::ApplyFailed, format!("the kind {kind} cannot be watched: {why}"));
                let served = self.cluster.find(kind, |resource| resource.group == group).await?;
                served.map_or(Ok(None), |_| Err(unwatchable.into()))
            }
        }
    }

    pub fn known(&self, index: &Index, name: &str) -> Known {
        let object = index.object_topic(self.namespace(), name);
        self.subscribe(object);
        if self.cluster.is_watched() { index.known(object) } else { Known::Unlabelled }
    }

    /// Asks the server, for when the watch may lag or has kept no summary.
    pub async fn fetch(&self, index: &Index, id: &ObjectId) -> Result<Option<Arc<Live>>, Fault> {
        let seen = self.target(&index.kind, &id.name).get::<Seen>().await.map_err(|error| error.into_fault(id))?;
        Ok(seen.map(|seen| index.record(&seen)))
    }

    /// Every watched object that carries this Site's name in its label.
    pub fn labelled(&self) -> Vec<(ObjectId, Arc<Live>)> {
        let of_kind = |index: Arc<Index>| {
            let objects = index.labelled_for(self.namespace(), &self.site.name).into_iter();
            objects.map(move |live| (index.id_of(&live.name), live))
        };
        self.cluster.indexes().into_iter().flat_map(of_kind).collect()
    }

    /// The workload's pods that have not succeeded, at any depth of ownership.
    pub fn pods(&self, id: &ObjectId) -> Vec<Arc<PodSummary>> {
        let workload = Pods::topic(self.namespace(), &id.kind, &id.name);
        self.subscribe(workload);
        self.cluster.pods.of(workload)
    }

    /// Those that have not ended, and so hold their GPUs and volumes even while they terminate.
    pub fn running_pods(&self, id: &ObjectId) -> Vec<Arc<PodSummary>> {
        let mut pods = self.pods(id);
        pods.retain(|pod| pod.stage != Stage::Failed);
        pods
    }

    /// The same for each of these that was made, and may run pods.
    pub fn running_pods_of(&self, objects: &[Entry]) -> Vec<Arc<PodSummary>> {
        let workloads = objects.iter().filter(|entry| entry.uid.is_some() && self.rule(&entry.id).may_run_pods());
        workloads.flat_map(|entry| self.running_pods(&entry.id)).collect()
    }

    /// The latest incident among the workload's pods, even if that pod has gone.
    pub fn sighting(&self, id: &ObjectId) -> Option<Arc<Sighting>> {
        let workload = Pods::topic(self.namespace(), &id.kind, &id.name);
        self.subscribe(Pods::trouble_topic(workload));
        self.cluster.pods.sighting(workload)
    }

    pub fn forget_sightings(&self, id: &ObjectId) {
        self.cluster.pods.forget_sightings(Pods::topic(self.namespace(), &id.kind, &id.name));
    }

    /// Those that lack the labels of a Site's pods. A change to any other wakes nobody.
    pub fn unlabelled_pods(&self, id: &ObjectId) -> Vec<Arc<PodSummary>> {
        let workload = Pods::topic(self.namespace(), &id.kind, &id.name);
        self.subscribe(Pods::trouble_topic(workload));
        let mut pods = self.cluster.pods.of(workload);
        pods.retain(|pod| pod.membership.is_none() && pod.stage != Stage::Failed && !pod.is_deleting);
        pods
    }

    /// Whether a workload or a pod of a Site with another owner refers to the name, given as `Kind/name`.
    pub fn is_used_by_other_than(&self, owner: Option<&str>, name: &str) -> bool {
        let (owner, name) = (Topic::new(names::owner_hash(owner)), Users::name(self.namespace(), name));
        self.cluster.pods.is_used_by_other_than(owner, name)
            || self.cluster.indexes().iter().any(|index| index.is_used_by_other_than(owner, name))
    }

    /// The same for any Site's, even a stopped one's.
    pub fn is_used(&self, name: &str) -> bool {
        // No owner has the empty name.
        self.is_used_by_other_than(Some(""), name)
    }

    /// An object with running pods that is named after this one, and whose kind may not be watched.
    pub fn untraced_below(&self, id: &ObjectId) -> Option<Detail> {
        self.subscribe(Cluster::refusal_topic());
        let is_named_after =
            |name: &str| name.strip_prefix(&id.name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
        let mut owners = self.cluster.untraced_owners(self.namespace()).into_iter();
        let owner = owners.find(|owner| is_named_after(&owner.name) && !self.running_pods(owner).is_empty())?;
        Some(Detail::Untraced { owner })
    }

    /// What the object itself owns, pods aside, among the kinds that are watched.
    pub fn dependents(&self, id: &ObjectId) -> Vec<Arc<Dependent>> {
        let owner = Pods::topic(self.namespace(), &id.kind, &id.name);
        self.subscribe(owner);
        self.cluster.pods.dependents(owner)
    }

    /// Why the workload's pods are not running. `refused` is its UID, if it lacks some.
    pub fn pod_trouble(&self, id: &ObjectId, refused: Option<&str>) -> Option<Trouble> {
        let workload = Pods::topic(self.namespace(), &id.kind, &id.name);
        self.subscribe(Pods::trouble_topic(workload));
        let warning = |uid: &str| Some(Trouble { cause: self.cluster.warnings.about(uid)?.into(), is_failure: false });
        let of_pod = |pod: &Arc<PodSummary>| {
            // A bare Pod's own health tells what its status says.
            let own = pod.trouble.clone().filter(|_| id.kind != "Pod");
            let trouble = own.or_else(|| warning(&pod.uid).filter(|_| pod.stage == Stage::Preparing))?;
            Some(Trouble { cause: Cause::InPod(pod.name.clone(), trouble.cause.into()), ..trouble })
        };
        // A pod that failed long ago may still be there.
        let (failed, others): (Vec<_>, Vec<_>) =
            self.cluster.pods.of(workload).into_iter().partition(|pod| pod.stage == Stage::Failed);
        let refusal = || {
            let below = || self.cluster.pods.descendants(workload).iter().find_map(|it| warning(&it.uid));
            warning(refused?).or_else(below)
        };
        others.iter().find_map(of_pod).or_else(refusal).or_else(|| failed.iter().find_map(of_pod))
    }

    /// An object that the Site refers to, without its contents. The server is asked only if it has changed.
    pub async fn facts(&self, group_kind: (&str, &str), name: &str) -> Result<Option<Arc<Json>>, Blocked> {
        let Some((index, topic)) = self.refer_to(group_kind, name).await? else { return Ok(None) };
        if let Some(facts) = index.facts(topic) {
            return Ok(Some(facts));
        }
        let Some(object) = self.contents(group_kind, name).await? else { return Ok(None) };
        let facts = Arc::new(without_contents(&object));
        index.remember_facts(topic, version_number(object["metadata"]["resourceVersion"].as_str()), facts.clone());
        Ok(Some(facts))
    }

    /// The whole object, which is never cached.
    pub async fn contents(&self, group_kind: (&str, &str), name: &str) -> Result<Option<Json>, Blocked> {
        let Some((index, _)) = self.refer_to(group_kind, name).await? else { return Ok(None) };
        let object = self.target(&index.kind, name).get().await;
        Ok(object.map_err(|error| Fault::new(Reason::SourceUnavailable, error.detail()).about(&index.id_of(name)))?)
    }

    /// The same for an object that the Site itself makes. One that is absent, or was just written, costs no request.
    pub async fn own_contents(&self, group_kind: (&str, &str), name: &str) -> Result<Option<Json>, Blocked> {
        if let Ok(Some(index)) = self.index(group_kind).await {
            let (known, written) =
                (self.known(&index, name), index.written(index.object_topic(self.namespace(), name)));
            if matches!(known, Known::Absent) || written.is_some() {
                return Ok(written);
            }
        }
        self.contents(group_kind, name).await
    }

    async fn refer_to(&self, group_kind: (&str, &str), name: &str) -> Result<Option<(Arc<Index>, Topic)>, Blocked> {
        let index = self.index(group_kind).await;
        let index = index.map_err(|blocked| blocked.map_fault(|fault| fault.with_reason(Reason::SourceUnavailable)))?;
        Ok(index.map(|index| {
            let topic = index.object_topic(self.namespace(), name);
            self.subscribe(Index::every_change(topic));
            (index, topic)
        }))
    }

    /// Whether any object still runs in the Site's name, kept ones aside.
    pub fn has_leftovers(&self) -> bool {
        // Another controller may have copied the label, but not the record of who applied it.
        let is_left = |index: &Index, live: &Live| {
            !live.kept && live.fields.is_some() && matches!(self.known(index, &live.name), Known::Labelled(_))
        };
        self.cluster.indexes().iter().any(|index| {
            // An object that goes while its watch is down is only missing from the next list.
            self.subscribe(index.kind_topic());
            index.labelled_for(self.namespace(), &self.site.name).iter().any(|live| is_left(index, live))
        })
    }
}

pub fn unserved(id: &ObjectId) -> Fault {
    let detail = Detail::KindNotServed { kind: id.kind.clone(), api_version: id.api_version.clone() };
    Fault::transient(Reason::ApplyFailed, Message::of_object(id, detail))
}

fn without_contents(object: &Json) -> Json {
    let metadata = &object["metadata"];
    let annotations =
        metadata["annotations"].as_object().into_iter().flatten().filter(|(key, _)| key.starts_with("gsp.io/"));
    let keys = object["data"].as_object().into_iter().flatten().map(|(key, _)| (key.clone(), Json::Null));
    let spec = ["volumeName", "claimRef", "resources", "active", "selector", "ports", "devices", "spec"];
    serde_json::json!({
        "kind": object["kind"],
        "type": object["type"],
        "metadata": {
            "name": metadata["name"],
            "uid": metadata["uid"],
            "resourceVersion": metadata["resourceVersion"],
            "deletionTimestamp": metadata["deletionTimestamp"],
            "creationTimestamp": metadata["creationTimestamp"],
            "labels": metadata["labels"],
            "ownerReferences": metadata["ownerReferences"],
            "annotations": Json::Object(annotations.map(|(key, value)| (key.clone(), value.clone())).collect()),
        },
        "data": Json::Object(keys.collect()),
        "spec": spec.into_iter().filter_map(|key| Some((key, object["spec"].get(key)?.clone()))).collect::<Json>(),
        "status": {"phase": object["status"]["phase"], "conditions": object["status"]["conditions"]},
    })
}
