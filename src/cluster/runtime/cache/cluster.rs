//! The watches of the kinds that Sites make or refer to, each started when it is first needed.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, atomic::Ordering},
};

use kube::{
    Api, Client,
    api::{DynamicObject, ListParams},
    discovery::ApiResource,
};
use parking_lot::{Mutex, RwLock};
use tokio::sync::{mpsc::UnboundedReceiver, watch::Sender};

use super::{
    index::Index,
    live::Live,
    owners::{OwnerFeed, UsageObserver},
    pod_summary::{PodSummary, PodUsage, Stage},
    pods::Pods,
    warnings::Warnings,
};
use crate::cluster::runtime::{
    Kind, Subscriptions, Tasks, Topic, WatchState,
    discovery::{Kinds, REFRESH},
    timed,
    watch::listed,
};
use crate::core::api::{Entry, Fault, Message, ObjectId};
use crate::core::kinds::{self, Rules};
use crate::core::render::Demand;

pub struct Cluster {
    pub client: Client,
    pub subscriptions: Arc<Subscriptions>,
    pub(super) kinds: Kinds,
    pub(super) pods: Arc<Pods>,
    pub(super) warnings: Warnings,
    indexes: Mutex<HashMap<Topic, Arc<Index>>>,
    /// The kinds of pods' owners that may not be watched.
    refused: Mutex<HashSet<Topic>>,
    /// Changed only while the indexes are locked.
    rules: RwLock<Arc<Rules>>,
    watches: Option<(Tasks, Arc<OwnerFeed>)>,
    pub(super) is_blind: bool,
    /// What a preview has gone on without.
    pub unchecked: Mutex<Vec<Message>>,
}

impl Cluster {
    /// `prober` finds out whether a kind may be watched. A refusal is then no fault, so that client is not metered.
    pub fn watched(
        client: Client,
        prober: Client,
        subscriptions: Arc<Subscriptions>,
        observer: UsageObserver,
        tasks: &Tasks,
    ) -> Arc<Self> {
        let pods = Arc::<Pods>::default();
        let (feed, owners) = OwnerFeed::new(observer, pods.clone(), subscriptions.clone());
        let feed = Arc::new(feed);
        let watches = Some((tasks.clone(), feed.clone()));
        let cluster = Arc::new(Self { subscriptions, pods, watches, ..Self::unwatched(client) });
        let this = cluster.clone();
        tasks.spawn("watch Pod", async move { this.pods.watch(this.client.clone(), &this.subscriptions, &feed).await });
        let this = cluster.clone();
        tasks.spawn("watch Event", async move {
            this.warnings.watch(this.client.clone(), &this.pods, &this.subscriptions).await;
        });
        tasks.spawn("watch the owners of pods", cluster.clone().watch_owners(prober, owners));
        cluster
    }

    /// For a caller who may not watch the whole cluster: every look is a request.
    pub fn unwatched(client: Client) -> Self {
        let (subscriptions, kinds) = (Arc::new(Subscriptions::new(drop)), Kinds::default());
        Self {
            client,
            subscriptions,
            kinds,
            pods: Arc::default(),
            rules: RwLock::default(),
            warnings: Warnings::default(),
            indexes: Mutex::default(),
            refused: Mutex::default(),
            watches: None,
            is_blind: false,
            unchecked: Mutex::default(),
        }
    }

    /// For a caller who must learn nothing of a project's objects: every look is refused, as RBAC would refuse it.
    pub fn blind(client: Client) -> Self {
        Self { is_blind: true, ..Self::unwatched(client) }
    }

    pub fn rules(&self) -> Arc<Rules> {
        self.rules.read().clone()
    }

    /// Each kind whose rule is then another is listed afresh, which wakes its Sites.
    pub fn change_rules(&self, change: impl FnOnce(&mut Rules)) {
        let indexes = self.indexes.lock();
        let rules = self.edited_rules(change);
        for index in indexes.values() {
            index.set_rule(rules.get(index.kind.group_kind()));
        }
    }

    fn edited_rules(&self, change: impl FnOnce(&mut Rules)) -> Arc<Rules> {
        let mut rules = Rules::clone(&self.rules());
        change(&mut rules);
        *self.rules.write() = Arc::new(rules);
        self.rules()
    }

    /// The pods that have not ended, below these objects of a Site. Nobody is woken when they change.
    pub fn running_pods(&self, namespace: &str, objects: &[Entry]) -> Vec<Arc<PodSummary>> {
        let made = objects.iter().filter(|entry| entry.uid.is_some());
        let pods = made.flat_map(|Entry { id, .. }| self.pods.of(Pods::topic(namespace, &id.kind, &id.name)));
        pods.filter(|pod| pod.stage != Stage::Failed).collect()
    }

    /// The pods that have not ended, by their two `Membership::group`s. Their Site may have gone.
    pub fn labelled_pods(&self, wanted: impl Fn([Topic; 2]) -> bool) -> Vec<Arc<PodSummary>> {
        self.pods.labelled(wanted)
    }

    pub fn pod_usage(&self, namespace: &str) -> Vec<PodUsage> {
        self.pods.usage(namespace)
    }

    pub fn for_each_placed_pod(&self, in_namespace: impl Fn(&str) -> bool, visit: impl FnMut(&str, &Demand)) {
        self.pods.for_each_placed(in_namespace, visit);
    }

    pub fn demand_of_pod(&self, namespace: &str, name: &str) -> Option<Arc<Demand>> {
        self.pods.demand(namespace, name)
    }

    /// The workloads that were applied for Sites and are meant to have pods. Their Sites may have gone.
    pub fn workloads_in(&self, namespace: &str) -> Vec<Arc<Live>> {
        self.indexes().iter().flat_map(|index| index.taking_in(namespace)).collect()
    }

    /// What `PodUsage::workload` is for the object's pods.
    pub fn workload_topic(namespace: &str, id: &ObjectId) -> Topic {
        Pods::topic(namespace, &id.kind, &id.name)
    }

    /// For a new leader, whose watches may lack the last leader's last writes. Reconciles wait for the new lists.
    pub fn relist_workloads(&self) {
        self.indexes().iter().filter(|index| index.rule().may_run_pods()).for_each(|index| index.relist(index.rule()));
    }

    /// Whether it has a node, and a container of it cannot start or keeps crashing.
    pub fn is_stuck(&self, pod: &PodSummary) -> bool {
        let cannot_mount = pod.stage == Stage::Preparing && self.warnings.about(&pod.uid).is_some();
        cannot_mount || pod.trouble.as_ref().is_some_and(|trouble| trouble.is_failure)
    }

    pub fn pods_state(&self) -> &Sender<WatchState> {
        &self.pods.state
    }

    /// A number that changes when any pod does.
    pub fn pod_changes(&self) -> u64 {
        self.pods.changes.load(Ordering::Relaxed)
    }

    pub(super) fn is_watched(&self) -> bool {
        self.watches.is_some()
    }

    /// Returns when the usual kinds have been listed, or refused.
    pub async fn sync(&self) -> Result<(), Fault> {
        let mut indexes = Vec::new();
        for (group, kind) in kinds::watched_from_start() {
            indexes.extend(self.index(kind, |resource| resource.group == group).await?);
        }
        for index in indexes {
            listed(&index.state).await;
        }
        Ok(())
    }

    pub(super) async fn find(
        &self,
        kind: &str,
        fits: impl Fn(&ApiResource) -> bool,
    ) -> Result<Option<Arc<Kind>>, Fault> {
        let found = self.kinds.find(&self.client, kind, fits).await;
        found.map_err(|error| error.into_fault("asking which kinds the cluster serves"))
    }

    pub(super) async fn index(
        &self,
        kind: &str,
        fits: impl Fn(&ApiResource) -> bool,
    ) -> Result<Option<Arc<Index>>, Fault> {
        Ok(self.find(kind, fits).await?.map(|kind| self.index_of(&kind)))
    }

    pub(super) fn indexes(&self) -> Vec<Arc<Index>> {
        self.indexes.lock().values().cloned().collect()
    }

    fn index_of(&self, kind: &Arc<Kind>) -> Arc<Index> {
        let start = || {
            let rules = self.edited_rules(|rules| rules.learn_plural(kind.group_kind(), &kind.resource.plural));
            let rule = rules.get(kind.group_kind()).clone();
            let index = Arc::new(Index::new(kind.clone(), rule, self.subscriptions.clone(), self.is_watched()));
            if let Some((tasks, feed)) = &self.watches {
                tasks.spawn(
                    format!("watch {}", kind.resource.kind),
                    index.clone().watch(self.client.clone(), feed.clone()),
                );
            }
            index
        };
        let version = Topic::new((&kind.resource.api_version, &kind.resource.kind));
        self.indexes.lock().entry(version).or_insert_with(start).clone()
    }

    /// A kind between a pod and its Site, as a RayCluster is under a RayJob, is watched if the operator may.
    async fn watch_owners(self: Arc<Self>, prober: Client, mut owners: UnboundedReceiver<ObjectId>) {
        let mut missed = HashSet::new();
        while let Some(owner) = owners.recv().await {
            let is_watched = self.indexes().iter().any(|index| index.kind.group_kind() == owner.group_kind());
            if is_watched || owner.group_kind() == ("", "Pod") {
                continue;
            }
            let look_up =
                async || self.find(&owner.kind, |resource| resource.group == owner.group()).await.ok().flatten();
            // It may have been installed since the last discovery, and a quiet pod would not bring it up again.
            if look_up().await.is_none() && missed.insert(Topic::new(owner.group_kind())) {
                tokio::time::sleep(REFRESH).await;
            }
            let Some(kind) = look_up().await.filter(|kind| kind.namespaced) else { continue };
            let api = Api::<DynamicObject>::all_with(prober.clone(), &kind.resource);
            let (listed, topic) =
                (timed(api.list_metadata(&ListParams::default().limit(1))).await, Topic::new(kind.group_kind()));
            if listed.is_ok() {
                self.index_of(&kind);
                self.refused.lock().remove(&topic);
            } else if listed.is_err_and(|error| error.code() == Some(403)) && self.refused.lock().insert(topic) {
                tracing::info!(kind = owner.kind, "may not follow pods' owners through this kind");
                self.subscriptions.notify(Self::refusal_topic());
            }
        }
    }

    pub(super) fn refusal_topic() -> Topic {
        Topic::new("a kind of owner is refused")
    }

    /// The owners of pods whose own owners cannot be seen.
    pub(super) fn untraced_owners(&self, namespace: &str) -> Vec<ObjectId> {
        let refused = self.refused.lock().clone();
        let feed = self.watches.as_ref().filter(|_| !refused.is_empty());
        let mut owners = feed.map(|(_, feed)| feed.custom_owners(namespace)).unwrap_or_default();
        owners.retain(|owner| refused.contains(&Topic::new(owner.group_kind())));
        owners
    }
}
