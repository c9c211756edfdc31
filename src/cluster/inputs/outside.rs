//! A short cache, for each project, of what outside services list. No reconcile ever waits for one of them.

use std::{
    collections::HashMap,
    panic::AssertUnwindSafe,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use futures::FutureExt;
use parking_lot::Mutex;

use crate::cluster::runtime::{Topic, View};
use crate::cluster::sources::{Project, Unlisted};
use crate::core::api::Detail;
use crate::core::domain::{Blocked, Until, Wait};
use crate::core::params::{Choice, Source};

const FRESH: Duration = Duration::from_secs(5);
/// An answer is still used while the next is fetched, so that a waiting Site's condition does not flicker.
const USABLE: Duration = Duration::from_secs(45);

type Listing = Result<Arc<Vec<Choice>>, Unlisted>;

#[derive(Default)]
pub struct Outside {
    slots: Mutex<HashMap<Topic, Slot>>,
    misses: AtomicUsize,
}

#[derive(Default)]
struct Slot {
    last: Option<(Instant, Listing)>,
    fetching: bool,
}

impl Outside {
    /// How often choices were asked for that had not come yet.
    pub fn misses(&self) -> usize {
        self.misses.load(Ordering::Relaxed)
    }

    pub fn choices(
        self: &Arc<Self>,
        view: View,
        project: Project,
        source: Source,
        listed: &[String],
    ) -> Result<Arc<Vec<Choice>>, Blocked> {
        let addresses =
            serde_json::json!([project.platform.registries, project.platform.ceph, project.platform.openstack]);
        let topic = Topic::new((view.namespace(), source, listed, addresses));
        view.subscribe(topic);
        let mut slots = self.slots.lock();
        slots.retain(|_, slot| slot.fetching || slot.last.as_ref().is_some_and(|(at, _)| at.elapsed() < USABLE));
        let slot = slots.entry(topic).or_default();
        if !slot.fetching && slot.last.as_ref().is_none_or(|(at, _)| at.elapsed() > FRESH) {
            slot.fetching = true;
            let (cache, listed, subscriptions) = (self.clone(), listed.to_vec(), view.cluster.subscriptions.clone());
            tokio::spawn(async move {
                // Even after a panic the slot is filled, or its Sites would wait for ever.
                let listing = AssertUnwindSafe(project.outside(source, &listed)).catch_unwind().await;
                let listing =
                    listing.unwrap_or_else(|_| Err(Unlisted::Unavailable("the listing failed".into()))).map(Arc::new);
                cache.slots.lock().insert(topic, Slot { last: Some((Instant::now(), listing)), fetching: false });
                subscriptions.notify(topic);
            });
        }
        match &slot.last {
            None => {
                self.misses.fetch_add(1, Ordering::Relaxed);
                Err(Wait::new(Until::LookupEnds, Detail::LookingUp).into())
            }
            Some((_, listing)) => Ok(listing.clone()?),
        }
    }
}
