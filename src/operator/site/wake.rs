//! Queues Sites for a reconcile.

use std::{collections::HashMap, sync::Arc};

use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;

use crate::cluster::runtime::{Queue, Store};
use crate::core::api::{Key, Site};
use crate::scheduler::Rank;

#[derive(Clone)]
pub struct Waker {
    pub sites: Arc<Store<Site>>,

    pub queue: Arc<Queue>,
    /// By project: when the Sites whose scheduled start had come were last woken.
    pub scheduled_starts: Arc<Mutex<HashMap<Arc<str>, Timestamp>>>,
}

fn is_due_to_start(site: &Site, now: Timestamp) -> bool {
    site.timing().next_start_time.as_ref().is_some_and(|at| at.0 <= now)
}

impl Waker {
    /// Oldest first, so that few have to wait for an older one to ask for its grant.
    pub fn wake(&self, mut keys: Vec<Key>) {
        keys.sort_by_cached_key(|key| self.sites.get(key).as_deref().map(Rank::of));
        for key in &keys {
            self.queue.add(key);
        }
    }

    /// Each Site has a timer of its own. The first to ring wakes all that start with it, so that they queue in order.
    pub fn wake_scheduled_with(&self, site: &Site) {
        let now = Timestamp::now();
        if !is_due_to_start(site, now) {
            return;
        }
        let (mut scheduled_starts, namespace) = (self.scheduled_starts.lock(), Key::of(site).namespace);
        if scheduled_starts.get(&namespace).is_none_or(|&woken| !is_due_to_start(site, woken)) {
            let sites = self.sites.within(&namespace);
            self.wake(sites.iter().filter(|site| is_due_to_start(site, now)).map(|site| Key::of(&**site)).collect());
            scheduled_starts.insert(namespace, now);
        }
    }
}
