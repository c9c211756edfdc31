//! Slows the repair of an object that something else keeps changing. A repair is delayed, never dropped.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::cluster::runtime::Topic;

const FREE_REPAIRS: u32 = 8;
const LONGEST_DELAY: Duration = Duration::from_mins(1);
/// An object that is left alone for this long after its delay starts afresh.
const QUIET: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct RepairBackoff(Mutex<HashMap<Topic, Repairs>>);

struct Repairs {
    count: u32,
    next: Instant,
    rivals: String,
}

impl RepairBackoff {
    /// How long the object's next repair must still wait, and who else writes it.
    pub fn delay(&self, object: Topic) -> Option<(Duration, String)> {
        let objects = self.0.lock();
        let known = objects.get(&object)?;
        Some((known.next.checked_duration_since(Instant::now())?, known.rivals.clone()))
    }

    pub fn note_repair(&self, object: Topic, rivals: String) {
        let (mut objects, now) = (self.0.lock(), Instant::now());
        objects.retain(|_, known| now < known.next + QUIET);
        let repairs = objects.get(&object).map_or(1, |known| known.count.saturating_add(1));
        let delay = repairs
            .checked_sub(FREE_REPAIRS)
            .map_or(Duration::ZERO, |excess| Duration::from_secs(2_u64.saturating_pow(excess)));
        objects.insert(object, Repairs { count: repairs, next: now + delay.min(LONGEST_DELAY), rivals });
    }
}
