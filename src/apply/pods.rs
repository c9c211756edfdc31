//! Why a workload's pods are not running. Pods carry no label of ours, so all are watched, and only trouble is kept.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use kube::{
    Api, Client,
    api::ObjectMeta,
    runtime::watcher::{Config, Event},
};
use parking_lot::Mutex;

use super::{Interests, Kind, Topic, Update, follow, health, live::Seen};

type ByWorkload = HashMap<Topic, BTreeMap<String, String>>;

#[derive(Default)]
pub struct PodTroubles(Mutex<ByWorkload>);

impl PodTroubles {
    pub fn topic(namespace: &str, kind: &str, name: &str) -> Topic {
        Topic::new(("pods of", namespace, kind, name))
    }

    pub fn first(&self, workload: Topic) -> Option<String> {
        let troubles = self.0.lock();
        troubles.get(&workload)?.first_key_value().map(|(pod, cause)| format!("pod {pod}: {cause}"))
    }

    pub async fn run(self: Arc<Self>, client: Client, interests: Arc<Interests>) {
        let api = Api::<Seen>::all_with(client, &Kind::core("Pod", "pods", true).resource);
        let mut listed = ByWorkload::new();
        follow(api, Config::default().fields("status.phase!=Succeeded"), |update| {
            let changed = match update {
                Update::Event(Event::Init) | Update::Refused(_) => return listed.clear(),
                Update::Event(Event::InitApply(pod)) => {
                    note(&mut listed, &pod, true);
                    return;
                }
                Update::Event(Event::InitDone) => {
                    let mut troubles = self.0.lock();
                    let before = std::mem::replace(&mut *troubles, std::mem::take(&mut listed));
                    before.keys().chain(troubles.keys()).copied().collect()
                }
                Update::Event(Event::Apply(pod)) => Vec::from_iter(note(&mut self.0.lock(), &pod, true)),
                Update::Event(Event::Delete(pod)) => Vec::from_iter(note(&mut self.0.lock(), &pod, false)),
            };
            for workload in changed {
                interests.notify(workload);
            }
        })
        .await;
    }
}

/// The kind and name of what a Site would have made to get this pod.
pub fn workload_of(pod: &ObjectMeta) -> (&str, &str) {
    let Some(owner) =
        pod.owner_references.iter().flatten().find(|owner| owner.controller == Some(true) && owner.kind != "Site")
    else {
        return ("Pod", pod.name.as_deref().unwrap_or_default());
    };
    // A Deployment names each of its ReplicaSets after itself and this hash.
    let hash = pod.labels.as_ref().and_then(|labels| labels.get("pod-template-hash"));
    let deployment = hash.and_then(|hash| owner.name.strip_suffix(hash.as_str())?.strip_suffix('-'));
    deployment.map_or((&owner.kind, &owner.name), |name| ("Deployment", name))
}

/// Returns the pod's workload if its trouble changed.
fn note(troubles: &mut ByWorkload, pod: &Seen, exists: bool) -> Option<Topic> {
    let (namespace, name) = pod.place();
    // A bare Pod's own health tells of its trouble.
    let (kind, workload) = Some(workload_of(&pod.metadata)).filter(|&(kind, _)| kind != "Pod")?;
    let workload = PodTroubles::topic(namespace, kind, workload);
    let trouble = health::pod_trouble(&pod.status()).filter(|_| exists && pod.metadata.deletion_timestamp.is_none());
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
