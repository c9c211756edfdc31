//! Queues Sites for a reconcile.

use std::sync::Arc;

use crate::cluster::runtime::{Queue, Store};
use crate::core::api::{Key, Site};
use crate::scheduler::Rank;

#[derive(Clone)]
pub struct Waker {
    pub sites: Arc<Store<Site>>,
    pub queue: Arc<Queue>,
}

impl Waker {
    /// Oldest first, so that few have to wait for an older one to ask for its grant.
    pub fn wake(&self, mut keys: Vec<Key>) {
        keys.sort_by_cached_key(|key| self.sites.get(key).as_deref().map(Rank::of));
        for key in &keys {
            self.queue.add(key);
        }
    }
}
