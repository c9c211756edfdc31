//! The watch of pods. They carry no label of ours, so all are watched, and a summary of each is kept.

use std::{collections::HashMap, sync::Arc, time::Duration};

use k8s_openapi::jiff::Timestamp;
use kube::{
    Api, Client,
    runtime::watcher::{Config, Event},
};
use parking_lot::Mutex;
use tokio::sync::watch::Sender;

use super::{
    live::Seen,
    owners::{KindFeed, OwnerFeed},
    pod_summary::{PodSummary, uncounted_from, workloads_of},
};
use crate::{
    api::{Json, Key, ObjectId},
    domain::quota::{Node, Owner},
    kinds::workload_of,
    render::{Demand, PodDefaults},
    runtime::{
        Kind, Subscriptions, Topic,
        watch::{Update, WatchState, watch},
    },
};

#[derive(Default)]
pub struct Pods {
    pub state: Sender<WatchState>,
    tables: Mutex<Tables>,
}

#[derive(Default)]
struct Tables {
    by_workload: HashMap<Topic, Vec<Arc<PodSummary>>>,
    /// By the pod's namespace and name.
    workloads: HashMap<Topic, Box<[Topic]>>,
    /// Pods that are being deleted, with when they stop counting, and their owners.
    leaving: HashMap<Key, (Timestamp, Option<Owner>)>,
}

impl Pods {
    /// Notified when the summary of any of the workload's pods changes.
    pub fn topic(namespace: &str, kind: &str, name: &str) -> Topic {
        Topic::new(("pods of", namespace, kind, name))
    }

    /// Notified only when their trouble does.
    pub fn trouble_topic(workload: Topic) -> Topic {
        Topic::new(("trouble of", workload))
    }

    pub fn of(&self, workload: Topic) -> Vec<Arc<PodSummary>> {
        self.tables.lock().by_workload.get(&workload).cloned().unwrap_or_default()
    }

    pub fn workloads_of(&self, namespace: &str, pod: &str) -> Box<[Topic]> {
        self.tables.lock().workloads.get(&Topic::new((namespace, pod))).cloned().unwrap_or_default()
    }

    pub async fn watch(&self, client: Client, subscriptions: &Subscriptions, feed: &OwnerFeed) {
        let api = Api::<Seen>::all_with(client, &Kind::core("Pod", "pods", true).resource);
        let (mut listed, mut owners) = (Tables::default(), feed.for_kind());
        let watching = watch(api, Config::default(), |update| {
            let changed = match update {
                Update::Refused(why) => return drop(self.state.send_replace(WatchState::Refused(why))),
                Update::Event(Event::Init) => {
                    listed = Tables::default();
                    return owners.start_listing();
                }
                Update::Event(Event::InitApply(pod)) => return drop(listed.note(&mut owners, &pod, true)),
                Update::Event(Event::InitDone) => {
                    owners.end_listing(("", "Pod"));
                    let mut tables = self.tables.lock();
                    let before = std::mem::replace(&mut *tables, std::mem::take(&mut listed));
                    self.state.send_replace(WatchState::Synced);
                    let all = before.by_workload.keys().chain(tables.by_workload.keys());
                    let changed =
                        all.filter(|workload| before.by_workload.get(workload) != tables.by_workload.get(workload));
                    changed.flat_map(|&workload| [workload, Self::trouble_topic(workload)]).collect()
                }
                Update::Event(Event::Apply(pod)) => self.tables.lock().note(&mut owners, &pod, true),
                Update::Event(Event::Delete(pod)) => self.tables.lock().note(&mut owners, &pod, false),
            };
            for topic in changed {
                subscriptions.notify(topic);
            }
        });
        tokio::select! {
            () = watching => {}
            () = self.uncount_stuck_pods(feed.for_kind()) => {}
        }
    }

    /// No event tells when a grace period is over.
    async fn uncount_stuck_pods(&self, mut owners: KindFeed<'_>) {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let now = Timestamp::now();
            for (pod, (_, owner)) in self.tables.lock().leaving.extract_if(|_, (at, _)| *at <= now) {
                let node = Node { owner, demand: Some(Arc::new(Demand::of_ended_pod())) };
                owners.set(&pod.namespace, &ObjectId::new("v1", "Pod", &pod.name), Some(node));
            }
        }
    }
}

impl Tables {
    /// Returns the topics that have changed.
    fn note(&mut self, owners: &mut KindFeed, pod: &Seen, exists: bool) -> Vec<Topic> {
        let ((namespace, name), spec, status) = (pod.place(), pod.spec(), pod.status());
        self.leaving.remove(&Key::new(namespace, name));
        let node = exists.then(|| self.node(pod, &spec, &status));
        owners.set(namespace, &ObjectId::new("v1", "Pod", name), node);

        let summary = exists.then(|| PodSummary::of(pod, &spec, &status)).flatten().map(Arc::new);
        let workloads = workloads_of(pod).into_iter().map(|(kind, workload)| Pods::topic(namespace, kind, workload));
        let workloads: Box<[_]> = workloads.filter(|_| summary.is_some()).collect();
        // They differ if the pod has been orphaned or adopted.
        let earlier = self.workloads.remove(&Topic::new((namespace, name))).unwrap_or_default();
        let mut changed = Vec::new();
        for &workload in workloads.iter().chain(earlier.iter().filter(|workload| !workloads.contains(workload))) {
            let (pods, now) = (
                self.by_workload.entry(workload).or_default(),
                summary.as_ref().filter(|_| workloads.contains(&workload)),
            );
            let place = pods.partition_point(|other| *other.name < *name);
            let before = pods.get(place).is_some_and(|other| *other.name == *name).then(|| pods.remove(place));
            pods.splice(place..place, now.cloned());
            if pods.is_empty() {
                self.by_workload.remove(&workload);
            }
            changed.extend((before.as_ref() != now).then_some(workload));
            let has_other_trouble =
                before.as_ref().and_then(|it| it.trouble.as_ref()) != now.and_then(|it| it.trouble.as_ref());
            changed.extend(has_other_trouble.then(|| Pods::trouble_topic(workload)));
        }
        self.workloads.extend(summary.map(|_| (Topic::new((namespace, name)), workloads)));
        changed
    }

    fn node(&mut self, pod: &Seen, spec: &Json, status: &Json) -> Node {
        let owner = match workload_of(&pod.metadata) {
            (_, "Pod", _) => pod.owner(),
            (api_version, kind, name) => Some(Owner::Object(ObjectId::new(api_version, kind, name))),
        };
        let uncounted_from = uncounted_from(pod);
        let has_ended = matches!(status["phase"].as_str(), Some("Succeeded" | "Failed"))
            || uncounted_from.is_some_and(|at| at <= Timestamp::now());
        self.leaving.extend(uncounted_from.filter(|_| !has_ended).map(|at| (Key::of(pod), (at, owner.clone()))));
        let demand =
            if has_ended { Demand::of_ended_pod() } else { Demand::of_pod(&Json::Null, spec, &PodDefaults::default()) };
        Node { owner, demand: Some(Arc::new(demand)) }
    }
}
