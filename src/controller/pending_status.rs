//! A new Site's first status, held back while Kubernetes has not yet looked at its workloads. It would be outdated in a
//! moment, and no write costs the API server more. Losing one is the same as being killed just before writing it.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::api::{Key, Site, SiteStatus};

const LONGEST_HOLD: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct PendingStatuses(Mutex<HashMap<Key, Pending>>);

struct Pending {
    uid: Option<String>,
    status: SiteStatus,
    since: Instant,
}

impl PendingStatuses {
    /// The Site as its next reconcile must see it.
    pub fn over(&self, key: &Key, stored: Option<Arc<Site>>) -> Option<Arc<Site>> {
        let mut all = self.0.lock();
        match (&stored, all.get(key)) {
            (Some(site), Some(pending)) if site.metadata.uid == pending.uid && site.ready_condition().is_none() => {
                Some(Arc::new(Site { status: Some(pending.status.clone()), ..(**site).clone() }))
            }
            _ => {
                all.remove(key);
                stored
            }
        }
    }

    /// Returns how much longer the status may be held, or nothing if it must be written now.
    pub fn hold(&self, stored: &Site, status: &SiteStatus) -> Option<Duration> {
        if stored.ready_condition().is_some() {
            return None;
        }
        let (mut all, key) = (self.0.lock(), Key::of(stored));
        let since = all.get(&key).map_or_else(Instant::now, |pending| pending.since);
        all.insert(key, Pending { uid: stored.metadata.uid.clone(), status: status.clone(), since });
        LONGEST_HOLD.checked_sub(since.elapsed())
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}
