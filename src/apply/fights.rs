//! Slows the repair of an object that something else keeps changing. A repair is delayed, never dropped.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::Topic;

const FREE_REPAIRS: u32 = 8;
const LONGEST_DELAY: Duration = Duration::from_mins(1);
/// An object that is left alone for this long after its delay starts afresh.
const PEACE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Fights(Mutex<HashMap<Topic, Fight>>);

struct Fight {
    repairs: u32,
    next: Instant,
    rivals: String,
}

impl Fights {
    /// How long the object's next repair must still wait, and who else writes it.
    pub fn delay(&self, object: Topic) -> Option<(Duration, String)> {
        let fights = self.0.lock();
        let fight = fights.get(&object)?;
        Some((fight.next.checked_duration_since(Instant::now())?, fight.rivals.clone()))
    }

    pub fn note_repair(&self, object: Topic, rivals: String) {
        let (mut fights, now) = (self.0.lock(), Instant::now());
        fights.retain(|_, fight| now < fight.next + PEACE);
        let repairs = fights.get(&object).map_or(1, |fight| fight.repairs.saturating_add(1));
        let delay = repairs
            .checked_sub(FREE_REPAIRS)
            .map_or(Duration::ZERO, |excess| Duration::from_secs(2_u64.saturating_pow(excess)));
        fights.insert(object, Fight { repairs, next: now + delay.min(LONGEST_DELAY), rivals });
    }
}
