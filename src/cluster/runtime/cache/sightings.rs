//! The latest incident among each workload's pods. An evicted pod may have gone before its Site is reconciled.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::cluster::runtime::Topic;
use crate::core::kinds::Sighting;

/// By then the Site's status has it.
const KEPT: Duration = Duration::from_mins(30);

#[derive(Default)]
pub struct Sightings(Mutex<HashMap<Topic, (Instant, Arc<Sighting>)>>);

impl Sightings {
    pub fn note(&self, workload: Topic, seen: &Arc<Sighting>) {
        let mut all = self.0.lock();
        if all.get(&workload).is_none_or(|(_, before)| seen.supersedes(&before.incident)) {
            all.insert(workload, (Instant::now(), seen.clone()));
        }
    }

    pub fn latest(&self, workloads: &[Topic]) -> Option<Arc<Sighting>> {
        let all = self.0.lock();
        let seen = workloads.iter().filter_map(|workload| Some(&all.get(workload)?.1));
        seen.reduce(|before, seen| if seen.supersedes(&before.incident) { seen } else { before }).cloned()
    }

    pub fn forget(&self, workloads: &[Topic]) {
        self.0.lock().retain(|workload, _| !workloads.contains(workload));
    }

    pub fn sweep(&self) {
        self.0.lock().retain(|_, (at, _)| at.elapsed() < KEPT);
    }
}
