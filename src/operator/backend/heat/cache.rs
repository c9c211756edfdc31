//! What one reconcile of a stack leaves for the next. Losing it costs some requests, and nothing else.

use std::{collections::HashMap, sync::Arc, time::Instant};

use parking_lot::Mutex;

use crate::cluster::runtime::{ProjectLocks, Topic};
use crate::cluster::sources::openstack::Cloud;
use crate::core::api::Key;
use crate::core::domain::Blocked;

#[derive(Default)]
pub struct Cache {
    cached: Mutex<HashMap<Key, Cached>>,
    /// By OpenStack project.
    pub admitting: ProjectLocks,
}

#[derive(Default)]
pub struct Cached {
    pub cloud: Option<Arc<Cloud>>,
    /// Heat's answers to the latest requests, newest last: a Site that is held back asks about two versions.
    pub verdicts: Vec<HeatAnswer>,
    /// When Heat last took a request, and the stack's fingerprint before it.
    pub requested: Option<(Instant, Topic)>,
    /// When that request was first seen to have failed, and at which generation.
    pub failed: Option<(Instant, Option<i64>)>,

    /// A check has found a stack that is the Site's, and of which its status knows nothing.
    pub has_unrecorded_stack: bool,
}

pub struct HeatAnswer {
    pub question: Topic,
    pub answer: Result<(), Blocked>,
    pub until: Option<Instant>,
}

impl Cache {
    pub fn with<T>(&self, site: &Key, work: impl FnOnce(&mut Cached) -> T) -> T {
        work(self.cached.lock().entry(site.clone()).or_default())
    }

    /// Returns whether there were any.
    pub fn remove(&self, site: &Key) -> bool {
        self.cached.lock().remove(site).is_some()
    }

    pub fn clear(&self) {
        self.cached.lock().clear();
    }
}
