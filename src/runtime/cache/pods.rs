//! The watch of pods. They carry no label of ours, so all are watched; only their trouble and their demand are kept.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use kube::{
    Api, Client,
    runtime::watcher::{Config, Event},
};
use parking_lot::Mutex;
use tokio::sync::watch::Sender;

use super::{
    live::Seen,
    owners::{KindFeed, OwnerFeed},
};
use crate::{
    api::{Json, ObjectId},
    domain::quota::{Node, Owner},
    kinds::{pod_trouble, workload_of},
    render::Demand,
    runtime::{
        Kind, Subscriptions, Topic,
        watch::{Update, WatchState, watch},
    },
};

/// By workload, then by pod.
type Troubles = HashMap<Topic, BTreeMap<String, String>>;

#[derive(Default)]
pub struct Pods {
    pub state: Sender<WatchState>,
    troubles: Mutex<Troubles>,
}

impl Pods {
    /// Notified when the trouble of the workload's pods changes.
    pub fn topic(namespace: &str, kind: &str, name: &str) -> Topic {
        Topic::new(("pods of", namespace, kind, name))
    }

    pub fn first_trouble(&self, workload: Topic) -> Option<String> {
        let troubles = self.troubles.lock();
        troubles.get(&workload)?.first_key_value().map(|(pod, cause)| format!("pod {pod}: {cause}"))
    }

    pub async fn watch(&self, client: Client, subscriptions: &Subscriptions, owners: &OwnerFeed) {
        let api = Api::<Seen>::all_with(client, &Kind::core("Pod", "pods", true).resource);
        let (mut listed, mut owners) = (Troubles::new(), owners.for_kind());
        watch(api, Config::default().fields("status.phase!=Succeeded"), |update| {
            let mut changed = Vec::new();
            match update {
                Update::Refused(why) => drop(self.state.send_replace(WatchState::Refused(why))),
                Update::Event(Event::Init) => {
                    listed.clear();
                    owners.start_listing();
                }
                Update::Event(Event::InitApply(pod)) => drop(note(&mut listed, &mut owners, &pod, true)),
                Update::Event(Event::InitDone) => {
                    owners.end_listing(("", "Pod"));
                    let mut troubles = self.troubles.lock();
                    let before = std::mem::replace(&mut *troubles, std::mem::take(&mut listed));
                    changed.extend(before.keys().chain(troubles.keys()));
                    self.state.send_replace(WatchState::Synced);
                }
                Update::Event(Event::Apply(pod)) => {
                    changed.extend(note(&mut self.troubles.lock(), &mut owners, &pod, true));
                }
                Update::Event(Event::Delete(pod)) => {
                    changed.extend(note(&mut self.troubles.lock(), &mut owners, &pod, false));
                }
            }
            for workload in changed {
                subscriptions.notify(workload);
            }
        })
        .await;
    }
}

/// Returns the pod's workload if its trouble changed.
fn note(troubles: &mut Troubles, owners: &mut KindFeed, pod: &Seen, exists: bool) -> Option<Topic> {
    let ((namespace, name), status) = (pod.place(), pod.status());
    owners.set(namespace, &ObjectId::new("v1", "Pod", name), exists.then(|| node(pod, &status)));
    // A bare Pod's own health tells of its trouble.
    let (_, kind, workload) = Some(workload_of(&pod.metadata)).filter(|&(_, kind, _)| kind != "Pod")?;
    let workload = Pods::topic(namespace, kind, workload);
    let trouble = pod_trouble(&status).filter(|_| exists && pod.metadata.deletion_timestamp.is_none());
    let pods = troubles.entry(workload).or_default();
    let before = match &trouble {
        Some(cause) => pods.insert(name.to_owned(), cause.clone()),
        None => pods.remove(name),
    };
    if pods.is_empty() {
        troubles.remove(&workload);
    }
    (before != trouble).then_some(workload)
}

fn node(pod: &Seen, status: &Json) -> Node {
    let owner = match workload_of(&pod.metadata) {
        (_, "Pod", _) => pod.owner(),
        (api_version, kind, name) => Some(Owner::Object(ObjectId::new(api_version, kind, name))),
    };
    Node { owner, demand: (status["phase"] != "Failed").then(|| Arc::new(Demand::of_pod(&Json::Null, &pod.spec()))) }
}
