//! The watch of Warning events, for the trouble that no object's status tells of.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::Event as Warning;
use kube::{
    Api, Client,
    runtime::watcher::{Config, Event},
};
use parking_lot::Mutex;

use super::pods::Pods;
use crate::cluster::runtime::{
    Subscriptions,
    watch::{Update, watch},
};

/// A workload's pod was refused, or a pod cannot get its volumes or its network. Each controller ends the word its own way.
const REASONS: [&str; 4] = ["FailedCreate", "FailedToCreate", "FailedMount", "FailedAttachVolume"];

/// By the UID of the object that they are about: the latest event's name, and its words.
#[derive(Default)]
pub struct Warnings(Mutex<HashMap<String, (Option<String>, String)>>);

impl Warnings {
    pub fn about(&self, uid: &str) -> Option<String> {
        self.0.lock().get(uid).map(|(_, words)| words.clone())
    }

    pub async fn watch(&self, client: Client, pods: &Pods, subscriptions: &Subscriptions) {
        watch(Api::<Warning>::all(client), Config::default().fields("type=Warning"), |update| match update {
            Update::Event(Event::Init) => self.0.lock().clear(),
            Update::Event(Event::InitApply(warning) | Event::Apply(warning)) => self.note(warning, pods, subscriptions),
            Update::Event(Event::Delete(Warning { involved_object, metadata, .. })) => {
                let (mut warnings, uid) = (self.0.lock(), involved_object.uid.unwrap_or_default());
                if warnings.get(&uid).is_some_and(|(event, _)| *event == metadata.name) {
                    warnings.remove(&uid);
                }
            }
            Update::Event(Event::InitDone) | Update::Refused(_) => {}
        })
        .await;
    }

    fn note(&self, warning: Warning, pods: &Pods, subscriptions: &Subscriptions) {
        let Some(reason) = warning.reason.filter(|reason| REASONS.iter().any(|start| reason.starts_with(start))) else {
            return;
        };
        let words = format!("{reason}: {}", warning.message.unwrap_or_default());
        let words: String = words.replace('\n', " ").chars().take(1000).collect();
        let about = warning.involved_object;
        let [uid, namespace, kind, name] =
            [about.uid, about.namespace, about.kind, about.name].map(Option::unwrap_or_default);
        if self.0.lock().insert(uid, (warning.metadata.name, words.clone())).is_none_or(|(_, before)| before != words) {
            for topic in pods.troubled_by(Pods::topic(&namespace, &kind, &name)) {
                subscriptions.notify(topic);
            }
        }
    }
}
