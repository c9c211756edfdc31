//! Values that many cached objects have in common, each stored once.

use std::{
    collections::HashSet,
    hash::Hash,
    sync::{Arc, LazyLock},
};

use parking_lot::Mutex;

use crate::core::api::{Cause, Health};
use crate::core::kinds::Assessment;
use crate::core::render::{Demand, Footprint};

type Pool<T> = LazyLock<Mutex<HashSet<Arc<T>>>>;

fn intern<T: Eq + Hash + ?Sized>(pool: &Pool<T>, value: Arc<T>) -> Arc<T> {
    let mut all = pool.lock();
    all.get(&value).cloned().unwrap_or_else(|| {
        if all.len() == all.capacity() {
            all.retain(|other| Arc::strong_count(other) > 1);
            // Otherwise a pool that is nearly full would be swept for each new value.
            let spare = all.len() / 4;
            all.reserve(spare);
        }
        all.insert(value.clone());
        value
    })
}

/// Most pods and Sites take the same as many others.
pub fn shared(demand: Demand) -> Arc<Demand> {
    static DEMANDS: Pool<Demand> = LazyLock::new(Mutex::default);
    intern(&DEMANDS, demand.into())
}

/// The scheduler works out once where the Sites of one footprint fit.
pub fn shared_footprint(footprint: Footprint) -> Arc<Footprint> {
    static FOOTPRINTS: Pool<Footprint> = LazyLock::new(Mutex::default);
    intern(&FOOTPRINTS, footprint.into())
}

/// Of most objects there is nothing to say.
pub fn shared_if_well(assessment: Assessment) -> Arc<Assessment> {
    static WELL: LazyLock<Arc<Assessment>> = LazyLock::new(|| Assessment::new(Health::Healthy, Cause::None).into());
    if assessment == **WELL { WELL.clone() } else { assessment.into() }
}

/// All of a Site's objects have its name, its UID and its other marks.
pub fn text(text: &str) -> Arc<str> {
    static TEXTS: Pool<str> = LazyLock::new(Mutex::default);
    intern(&TEXTS, text.into())
}
