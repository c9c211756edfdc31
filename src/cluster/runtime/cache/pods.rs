//! The watch of pods. Not all carry a label of ours, so all are watched, and a summary of each is kept.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use kube::{
    Api, Client,
    runtime::watcher::{Config, Event},
};
use parking_lot::Mutex;
use tokio::sync::watch::Sender;

use super::{
    lineage::{Dependent, Lineage},
    live::Seen,
    owners::OwnerFeed,
    pod_summary::{PodSummary, PodUsage, Stage},
    sightings::Sightings,
    users::Users,
};
use crate::cluster::runtime::{
    Kind, Subscriptions, Topic,
    watch::{Update, WatchState, watch},
};
use crate::core::api::{Key, ObjectId};
use crate::core::kinds::{Sighting, workload_of};
use crate::core::render::Demand;

#[derive(Default)]
pub struct Pods {
    pub state: Sender<WatchState>,
    /// Grows when any summary changes, or whose it is.
    pub changes: AtomicU64,
    sightings: Sightings,
    tables: Mutex<Tables>,
    /// Locked before the tables.
    lineage: Mutex<Lineage>,
}

#[derive(Default)]
struct Tables {
    by_workload: HashMap<Topic, Vec<Arc<PodSummary>>>,
    /// By the pod's own topic.
    workloads: HashMap<Topic, Topic>,
    /// By namespace, and then by the pod's own topic.
    usage: HashMap<Box<str>, HashMap<Topic, PodUsage>>,
    users: Users,
}

impl Pods {
    /// Notified when the summary of any of the workload's pods changes, at any depth, or what it owns.
    pub fn topic(namespace: &str, kind: &str, name: &str) -> Topic {
        Topic::new(("pods of", namespace, kind, name))
    }

    /// Notified only when their trouble does, or one comes that lacks its Site's labels.
    pub fn trouble_topic(workload: Topic) -> Topic {
        Topic::new(("trouble of", workload))
    }

    /// At any depth.
    pub fn of(&self, workload: Topic) -> Vec<Arc<PodSummary>> {
        let (lineage, tables) = (self.lineage.lock(), self.tables.lock());
        lineage
            .downwards(workload)
            .iter()
            .filter_map(|owner| tables.by_workload.get(owner))
            .flatten()
            .cloned()
            .collect()
    }

    /// Each with the workload at the top of its chain of owners.
    pub fn usage(&self, namespace: &str) -> Vec<PodUsage> {
        let (lineage, tables) = (self.lineage.lock(), self.tables.lock());
        let top = |pod: &PodUsage| lineage.upwards(pod.workload).pop().unwrap_or(pod.workload);
        let pods = tables.usage.get(namespace).into_iter().flat_map(HashMap::values);
        pods.map(|pod| PodUsage { workload: top(pod), ..pod.clone() }).collect()
    }

    /// What each pod takes of its node, in the namespaces that are wanted.
    pub fn for_each_placed(&self, is_wanted: impl Fn(&str) -> bool, mut visit: impl FnMut(&str, &Demand)) {
        let tables = self.tables.lock();
        for pod in tables.usage.iter().filter(|(namespace, _)| is_wanted(namespace)).flat_map(|(_, pods)| pods.values())
        {
            pod.node.iter().for_each(|node| visit(node, &pod.demand));
        }
    }

    pub fn demand(&self, namespace: &str, name: &str) -> Option<Arc<Demand>> {
        Some(self.tables.lock().usage.get(namespace)?.get(&Self::topic(namespace, "Pod", name))?.demand.clone())
    }

    pub fn owns_any(&self, object: Topic) -> bool {
        self.lineage.lock().is_owner(object) || self.tables.lock().by_workload.contains_key(&object)
    }

    pub fn sighting(&self, workload: Topic) -> Option<Arc<Sighting>> {
        self.sightings.latest(&self.lineage.lock().downwards(workload))
    }

    pub fn forget_sightings(&self, workload: Topic) {
        self.sightings.forget(&self.lineage.lock().downwards(workload));
    }

    pub fn is_used_by_other_than(&self, owner: Topic, name: Topic) -> bool {
        self.tables.lock().users.has_other_than(owner, name)
    }

    /// Those that have the labels of a Site's pod, and have not ended.
    pub fn labelled(&self, wanted: impl Fn([Topic; 2]) -> bool) -> Vec<Arc<PodSummary>> {
        let tables = self.tables.lock();
        let pods = tables.by_workload.values().flatten().filter(|pod| pod.stage != Stage::Failed);
        pods.filter(|pod| pod.groups().is_some_and(&wanted)).cloned().collect()
    }

    /// What the object itself owns, pods aside.
    pub fn dependents(&self, owner: Topic) -> Vec<Arc<Dependent>> {
        let lineage = self.lineage.lock();
        lineage.directly_below(owner).iter().filter_map(|&object| lineage.dependent(object)).collect()
    }

    pub fn descendants(&self, owner: Topic) -> Vec<Arc<Dependent>> {
        let lineage = self.lineage.lock();
        lineage.downwards(owner).into_iter().skip(1).filter_map(|object| lineage.dependent(object)).collect()
    }

    /// The trouble topics that news of this object or pod concerns.
    pub fn troubled_by(&self, object: Topic) -> Vec<Topic> {
        let (lineage, tables) = (self.lineage.lock(), self.tables.lock());
        let workload = tables.workloads.get(&object).copied().unwrap_or(object);
        lineage.upwards(workload).into_iter().map(Self::trouble_topic).collect()
    }

    /// Takes in an object of another kind, and returns the topics that have changed.
    pub fn set_owner(&self, dependent: Dependent, owner: Option<&ObjectId>) -> Vec<Topic> {
        let topic = |id: &ObjectId| Self::topic(&dependent.namespace, &id.kind, &id.name);
        let (object, owner, mut lineage) = (topic(&dependent.id), owner.map(topic), self.lineage.lock());
        let before = lineage.upwards(object);
        let is_news = match owner {
            Some(owner) => lineage.link(object, owner, Some(dependent)),
            None => lineage.unlink(object).is_some(),
        };
        if !is_news {
            return Vec::new();
        }
        self.changes.fetch_add(1, Ordering::Relaxed);
        let tables = self.tables.lock();
        if let Some(owner) = owner {
            tables.link_if_owner(&mut lineage, owner);
        }
        before.get(1).into_iter().for_each(|&earlier| tables.prune(&mut lineage, earlier));
        with_trouble(before.into_iter().skip(1).chain(lineage.upwards(object).into_iter().skip(1)))
    }

    pub fn forget_owner(&self, object: Topic) -> Vec<Topic> {
        let mut lineage = self.lineage.lock();
        let above = lineage.upwards(object);
        lineage.mark_gone(object);
        self.tables.lock().prune(&mut lineage, object);
        with_trouble(above.into_iter().skip(1))
    }

    /// The kind has been listed afresh, and these are all of its objects that have an owner.
    pub fn retain_owners(&self, group_kind: (&str, &str), listed: &HashSet<Key>) -> Vec<Topic> {
        let is_gone = |it: &Dependent| {
            it.id.group_kind() == group_kind && !listed.contains(&Key::new(&it.namespace, &it.id.name))
        };
        let gone: Vec<_> =
            self.lineage.lock().dependents().filter(|(_, it)| is_gone(it)).map(|(object, _)| object).collect();
        gone.into_iter().flat_map(|object| self.forget_owner(object)).collect()
    }

    /// Returns the topics that have changed.
    fn pass_up(&self, changes: Vec<Change>) -> Vec<Topic> {
        let (mut lineage, tables, mut topics) = (self.lineage.lock(), self.tables.lock(), Vec::new());
        for Change { workload, of_trouble, sighting, left } in changes {
            sighting.inspect(|seen| self.sightings.note(workload, seen));
            self.changes.fetch_add(1, Ordering::Relaxed);
            let above = lineage.upwards(workload);
            topics.extend(if of_trouble { with_trouble(above.into_iter()) } else { above });
            topics.extend(left);
            tables.prune(&mut lineage, workload);
        }
        topics
    }

    fn delivered(&self, feed: &OwnerFeed, pod: &Seen, exists: bool) -> Vec<Topic> {
        let (changes, takes_otherwise) = self.tables.lock().note(pod, exists);
        let (namespace, name) = pod.place();
        follow_owner(feed, pod);
        if takes_otherwise {
            (feed.observer)(Some(namespace));
        }
        self.link_owning_pods(|_| vec![Self::topic(namespace, "Pod", name)]);
        self.pass_up(changes)
    }

    fn link_owning_pods(&self, candidates: impl FnOnce(&Lineage) -> Vec<Topic>) {
        let (mut lineage, tables) = (self.lineage.lock(), self.tables.lock());
        for pod in candidates(&lineage) {
            tables.link_if_owner(&mut lineage, pod);
        }
    }

    pub async fn watch(&self, client: Client, subscriptions: &Subscriptions, feed: &OwnerFeed) {
        let api = Api::<Seen>::all_with(client, &Kind::core("Pod", "pods", true).resource);
        let mut listed = Tables::default();
        let watching = watch(api, Config::default(), |update| {
            let changed = match update {
                Update::Refused(why) => return drop(self.state.send_replace(WatchState::Refused(why))),
                Update::Event(Event::Init) => return listed = Tables::default(),
                Update::Event(Event::InitApply(pod)) => {
                    listed.note(&pod, true);
                    return follow_owner(feed, &pod);
                }
                Update::Event(Event::InitDone) => {
                    let changes = self.tables.lock().replace(std::mem::take(&mut listed));

                    self.link_owning_pods(Lineage::owners);
                    (feed.observer)(None);
                    self.state.send_replace(WatchState::Synced);
                    self.pass_up(changes)
                }
                Update::Event(Event::Apply(pod)) => self.delivered(feed, &pod, true),
                Update::Event(Event::Delete(pod)) => self.delivered(feed, &pod, false),
            };
            for topic in changed {
                subscriptions.notify(topic);
            }
        });
        tokio::select! {
            () = watching => {}
            () = self.sweep(feed) => {}
        }
    }

    async fn sweep(&self, feed: &OwnerFeed) {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            self.sightings.sweep();
            if *self.state.borrow() == WatchState::Synced {
                feed.forget_owners_of_nothing();
            }
        }
    }
}

fn follow_owner(feed: &OwnerFeed, pod: &Seen) {
    let owner = match workload_of(&pod.metadata) {
        (_, "Pod", _) => pod.owner(),
        (api_version, kind, name) => Some(ObjectId::new(api_version, kind, name)),
    };
    owner.inspect(|owner| feed.follow(pod.place().0, owner));
}

/// A change to the pods that a workload itself owns.
struct Change {
    workload: Topic,
    of_trouble: bool,
    sighting: Option<Arc<Sighting>>,
    /// The owner's group of a pod that has ended or gone.
    left: Option<Topic>,
}

impl Change {
    fn of(workload: Topic, before: Option<&PodSummary>, now: Option<&PodSummary>) -> Self {
        let is_live = |pod: &&PodSummary| pod.stage != Stage::Failed;
        // Nothing more can happen to a pod that has failed, though a drain marks it too.
        let is_news = |seen: &Arc<Sighting>| {
            before.is_none_or(|it| it.sighting.as_ref() != Some(seen) && (is_live(&it) || it.sighting.is_none()))
        };
        let sighting = now.and_then(|pod| pod.sighting.clone()).filter(is_news);
        let lacks_labels = |pod: &PodSummary| pod.membership.is_none();
        let of_trouble = before.and_then(|it| it.trouble.as_ref()) != now.and_then(|it| it.trouble.as_ref())
            || (now.is_some_and(lacks_labels) && !before.is_some_and(lacks_labels))
            || sighting.is_some();
        let left = before.filter(is_live).filter(|_| !now.as_ref().is_some_and(is_live)).and_then(PodSummary::groups);
        Self { workload, of_trouble, sighting, left: left.map(|[owner, _]| owner) }
    }
}

fn same_pod<'a>(pod: &PodSummary, among: &'a [Arc<PodSummary>]) -> Option<&'a PodSummary> {
    among.iter().find(|other| other.uid == pod.uid).map(AsRef::as_ref)
}

fn with_trouble(workloads: impl Iterator<Item = Topic>) -> Vec<Topic> {
    workloads.flat_map(|workload| [workload, Pods::trouble_topic(workload)]).collect()
}

impl Tables {
    /// A pod may own a workload, as a LeaderWorkerSet's leader does.
    fn link_if_owner(&self, lineage: &mut Lineage, pod: Topic) {
        if let Some(&workload) = self.workloads.get(&pod).filter(|_| lineage.is_owner(pod)) {
            lineage.link(pod, workload, None);
        }
    }

    fn prune(&self, lineage: &mut Lineage, object: Topic) {
        lineage.prune(object, |workload| self.by_workload.contains_key(&workload));
    }

    fn replace(&mut self, listed: Self) -> Vec<Change> {
        let before = std::mem::replace(self, listed);
        let mut changes = Vec::new();
        for &workload in before.by_workload.keys().chain(self.by_workload.keys()).collect::<HashSet<_>>() {
            let [old, new] = [&before, &*self].map(|it| it.by_workload.get(&workload).map_or(&[][..], Vec::as_slice));
            let change = |before, now| Change { of_trouble: true, ..Change::of(workload, before, now) };
            changes.extend(
                new.iter().filter(|pod| !old.contains(pod)).map(|pod| change(same_pod(pod, old), Some(&**pod))),
            );
            changes.extend(old.iter().filter(|pod| same_pod(pod, new).is_none()).map(|pod| change(Some(&**pod), None)));
        }
        changes
    }

    /// Also returns whether what the pod takes has changed.
    fn note(&mut self, pod: &Seen, exists: bool) -> (Vec<Change>, bool) {
        let ((namespace, name), spec, status) = (pod.place(), pod.spec(), pod.status());
        let (own_topic, (_, kind, owner)) = (Pods::topic(namespace, "Pod", name), workload_of(&pod.metadata));
        let usage = exists.then(|| PodUsage::of(pod, &spec, &status, Pods::topic(namespace, kind, owner)));
        let summary =
            usage.as_ref().and_then(|it| PodSummary::of(pod, &spec, &status, it.demand.clone())).map(Arc::new);
        let takes_otherwise = self.set_usage(namespace, own_topic, usage);
        let current = summary.as_ref().map(|_| Pods::topic(namespace, kind, owner));
        // They differ if the pod has been orphaned or adopted.
        let earlier = self.workloads.remove(&own_topic).filter(|&earlier| Some(earlier) != current);
        self.workloads.extend(current.map(|workload| (own_topic, workload)));
        let mut changes = Vec::new();
        for workload in current.into_iter().chain(earlier) {
            let (pods, now) =
                (self.by_workload.entry(workload).or_default(), summary.as_ref().filter(|_| Some(workload) == current));
            let place = pods.partition_point(|other| *other.name < *name);
            let before = pods.get(place).is_some_and(|other| *other.name == *name).then(|| pods.remove(place));
            pods.splice(place..place, now.cloned());
            if pods.is_empty() {
                self.by_workload.remove(&workload);
            }
            if let Some((pod, membership)) = before.as_ref().and_then(|pod| pod.membership.map(|it| (pod, it))) {
                self.users.remove(own_topic, membership.owner, &pod.uses);
            }
            changes.extend(
                (before.as_ref() != now).then(|| Change::of(workload, before.as_deref(), now.map(AsRef::as_ref))),
            );
        }
        if let Some((pod, membership)) = summary.as_ref().and_then(|pod| pod.membership.map(|it| (pod, it)))
            && pod.stage != Stage::Failed
        {
            self.users.add(own_topic, membership.owner, &pod.uses);
        }
        (changes, takes_otherwise)
    }

    fn set_usage(&mut self, namespace: &str, pod: Topic, usage: Option<PodUsage>) -> bool {
        let pods = self.usage.entry(namespace.into()).or_default();
        let is_changed = pods.remove(&pod) != usage;
        pods.extend(usage.map(|usage| (pod, usage)));
        if pods.is_empty() {
            self.usage.remove(namespace);
        }
        is_changed
    }
}
