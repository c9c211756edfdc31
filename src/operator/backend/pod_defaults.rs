//! Watches what the API server adds to each new pod, which a quota then charges for.

use k8s_openapi::api::{core::v1::LimitRange, node::v1::RuntimeClass};
use kube::Client;
use tokio::sync::watch::Sender;

use crate::cluster::runtime::{Store, Subscriptions, Topic, View, WatchState};
use crate::core::api::Key;
use crate::core::render::PodDefaults;

pub struct DefaultsCache {
    limit_ranges: Store<LimitRange>,
    runtime_classes: Store<RuntimeClass>,
}

fn topic(namespace: &str) -> Topic {
    Topic::new(("defaults for pods", namespace))
}

impl DefaultsCache {
    pub fn new(client: &Client) -> Self {
        Self { limit_ranges: Store::new(client), runtime_classes: Store::new(client) }
    }

    pub async fn watch(&self, subscriptions: &Subscriptions) {
        let notify = |changed: Key| subscriptions.notify(topic(&changed.namespace));
        tokio::select! {
            () = self.limit_ranges.watch( |range, _| notify(Key::of(range))) => {}
            () = self.runtime_classes.watch( |class, _| notify(Key::of(class))) => {}
        }
    }

    pub fn states(&self) -> [&Sender<WatchState>; 2] {
        [&self.limit_ranges.state, &self.runtime_classes.state]
    }

    pub fn of(&self, view: View) -> PodDefaults {
        view.subscribe(topic(view.namespace()));
        view.subscribe(topic(""));
        let (ranges, classes) = (self.limit_ranges.within(view.namespace()), self.runtime_classes.all(|_| true));
        PodDefaults::of(&ranges, &classes)
    }
}
