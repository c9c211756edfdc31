//! Queues Sites for a reconcile.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;

use crate::{
    api::{Key, Site},
    backend::Quota,
    domain::{Intent, intent},
    runtime::{Queue, Store},
};

#[derive(Clone)]
pub struct Waker {
    pub sites: Arc<Store<Site>>,
    pub quota: Arc<Quota>,
    pub queue: Arc<Queue>,
}

impl Waker {
    pub fn wake(&self, keys: Vec<Key>) {
        self.queue_all(keys, |site| site.status.as_ref().is_some_and(|status| !status.resources.is_empty()));
    }

    /// For a new leader. The last one may have been killed after it admitted a Site, and before the status said so.
    pub fn wake_afresh(&self, keys: Vec<Key>) {
        self.queue_all(keys, |_| true);
    }

    /// The ledger hears of all of them before any can ask it, so that the oldest is admitted first.
    fn queue_all(&self, keys: Vec<Key>, may_have_workloads: impl Fn(&Site) -> bool) {
        if !self.queue.is_open() {
            return;
        }
        let now = Timestamp::now();
        let mut woken: Vec<_> = keys.into_iter().map(|key| (self.sites.get(&key), key)).collect();
        woken.sort_by(|(left, _), (right, _)| left.as_deref().map(Site::age).cmp(&right.as_deref().map(Site::age)));
        for site in woken.iter().filter_map(|(site, _)| site.as_deref()).filter(|site| intent(site, now) == Intent::Run)
        {
            self.quota.expect(site, may_have_workloads(site));
        }
        for (_, key) in &woken {
            self.queue.add(key);
        }
    }
}
