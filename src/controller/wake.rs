//! Queues Sites for a reconcile.

use std::{collections::HashMap, sync::Arc};

use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;

use crate::{
    api::{Key, Site},
    backend::Quota,
    domain::{Intent, intent, quota::Rank},
    runtime::{Queue, Store},
};

#[derive(Clone)]
pub struct Waker {
    pub sites: Arc<Store<Site>>,
    pub quota: Arc<Quota>,
    pub queue: Arc<Queue>,
    /// By project: when the Sites whose scheduled start had come were last woken.
    pub classes: Arc<Mutex<HashMap<Arc<str>, Timestamp>>>,
}

fn is_due_to_start(site: &Site, now: Timestamp) -> bool {
    site.timing().next_start_time.as_ref().is_some_and(|at| at.0 <= now)
}

impl Waker {
    pub fn wake(&self, keys: Vec<Key>) {
        self.queue_all(keys, |site| site.status.as_ref().is_some_and(|status| !status.resources.is_empty()));
    }

    /// For a new leader. The last one may have been killed after it admitted a Site, and before the status said so.
    pub fn wake_afresh(&self, keys: Vec<Key>) {
        self.queue_all(keys, |_| true);
    }

    /// Each Site has a timer of its own. The first to ring wakes all that start with it, so that they queue in order.
    pub fn wake_classmates(&self, site: &Site) {
        let now = Timestamp::now();
        if !is_due_to_start(site, now) {
            return;
        }
        let (mut classes, namespace) = (self.classes.lock(), Key::of(site).namespace);
        if classes.get(&namespace).is_none_or(|&woken| !is_due_to_start(site, woken)) {
            let sites = self.sites.within(&namespace);
            self.wake(sites.iter().filter(|site| is_due_to_start(site, now)).map(|site| Key::of(&**site)).collect());
            classes.insert(namespace, now);
        }
    }

    /// The ledger hears of all of them before any can ask it, so that the oldest is admitted first.
    fn queue_all(&self, keys: Vec<Key>, may_have_workloads: impl Fn(&Site) -> bool) {
        if !self.queue.is_open() {
            return;
        }
        let now = Timestamp::now();
        let mut woken: Vec<_> = keys.into_iter().map(|key| (self.sites.get(&key), key)).collect();
        woken.sort_by_cached_key(|(site, _)| site.as_deref().map(Rank::of));
        for site in woken.iter().filter_map(|(site, _)| site.as_deref()) {
            let is_requested = site.timing().clocks.hold.is_some() && !site.is_stopped(now);
            if intent(site, now) == Intent::Run || is_requested || is_due_to_start(site, now) {
                self.quota.expect(site, may_have_workloads(site));
            }
        }
        for (_, key) in &woken {
            self.queue.add(key);
        }
    }
}
