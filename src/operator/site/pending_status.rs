//! A status that is held back because it would be outdated in a moment: no write costs the API server more. Losing one
//! is the same as being killed just before writing it.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::cluster::runtime::Action;
use crate::core::api::{Condition, Health, Key, Site, SiteStatus};
use crate::core::domain::{Observation, Outcome};

const LONGEST_HOLD: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct PendingStatuses(Mutex<HashMap<Key, Pending>>);

struct Pending {
    /// The Site as it was stored.
    follows: Arc<Site>,
    status: SiteStatus,
    since: Instant,
}

/// Why a status will not last.
#[derive(Clone, Copy)]
pub enum Passing {
    /// Kubernetes' controllers have yet to act on what was written.
    AwaitsControllers,
    /// They are at work, and nothing has ended or gone wrong.
    UnderWay,
}

impl Passing {
    pub fn of(outcome: &Outcome, status: &SiteStatus, observations: &[Observation]) -> Option<Self> {
        let is_well = |observed: &Observation| matches!(observed.health, Health::Pending | Health::Healthy);
        match outcome {
            // The run ends once the pods have been told to go.
            Outcome::Stopping(objects) if !objects.is_empty() && status.timing.start_time.is_some() => {
                Some(Self::AwaitsControllers)
            }
            Outcome::Applied(postponed) if postponed.messages.is_empty() && is_progressing(status) => {
                if observations.iter().all(|it| it.is_unseen || is_well(it)) {
                    observations.iter().any(|it| it.is_unseen).then_some(Self::AwaitsControllers)
                } else {
                    let is_under_way = |it: &Observation| it.health == Health::Progressing || is_well(it);
                    observations.iter().all(is_under_way).then_some(Self::UnderWay)
                }
            }
            _ => None,
        }
    }
}

fn is_progressing(status: &SiteStatus) -> bool {
    Condition::ready_among(&status.conditions).is_some_and(|ready| ready.reason == "Progressing")
}

impl PendingStatuses {
    /// The Site as its next reconcile must see it.
    pub fn over(&self, key: &Key, stored: Option<Arc<Site>>) -> Option<Arc<Site>> {
        let mut all = self.0.lock();
        match (&stored, all.get(key)) {
            (Some(site), Some(Pending { follows, status, .. }))
                if site.metadata.uid == follows.metadata.uid && site.status == follows.status =>
            {
                Some(Arc::new(Site { status: Some(status.clone()), ..(**site).clone() }))
            }
            _ => {
                all.remove(key);
                stored
            }
        }
    }

    /// Returns when to look again, or nothing if the status must be written now.
    pub fn hold(&self, stored: Arc<Site>, status: &SiteStatus, why: Passing) -> Option<Action> {
        let (mut all, key) = (self.0.lock(), Key::of(&*stored));
        let since = all.get(&key).map(|pending| pending.since);
        let is_current = stored.ready_condition().map(|ready| ready.observed_generation) == stored.metadata.generation;
        let (may_hold, action): (_, fn(Duration) -> Action) = match why {
            // Nobody may be told meanwhile that the Site is Ready.
            Passing::AwaitsControllers => (!(is_current && stored.is("Ready")), Action::Awaited),
            // Pods may take minutes, so this keeps no place in the queue.
            Passing::UnderWay => {
                (since.is_some() && is_current && stored.status.as_ref().is_some_and(is_progressing), Action::After)
            }
        };
        let since = since.unwrap_or_else(Instant::now);
        let left = LONGEST_HOLD.checked_sub(since.elapsed()).filter(|_| may_hold)?;
        all.insert(key, Pending { follows: stored, status: status.clone(), since });
        Some(action(left))
    }

    pub fn forget(&self, key: &Key) {
        self.0.lock().remove(key);
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Passing::*, *};

    /// At generation 2, with a status for `observed`.
    fn site(reason: &str, observed: i64) -> Arc<Site> {
        let ready = json!({"type": "Ready", "status": if reason == "Ready" { "True" } else { "False" }, "reason": reason,
            "message": "", "observedGeneration": observed, "lastTransitionTime": "2026-01-01T00:00:00Z"});
        let site = json!({"metadata": {"name": "a", "uid": "1", "generation": 2}, "spec": {"templateRef": {"name": "t"}},
            "status": {"observedGeneration": observed, "conditions": [ready]}});
        Arc::new(serde_json::from_str(&site.to_string()).unwrap())
    }

    #[test]
    fn a_status_is_held_only_while_the_stored_one_misleads_nobody() {
        let held = |stored: Arc<Site>, reasons: &[Passing]| {
            let pending = PendingStatuses::default();
            let hold = |&why| pending.hold(stored.clone(), &SiteStatus::default(), why).is_some();
            reasons.iter().map(hold).collect::<Vec<_>>()
        };
        assert_eq!(held(site("Ready", 2), &[AwaitsControllers, UnderWay]), [false, false]);
        assert_eq!(held(site("Ready", 1), &[AwaitsControllers, UnderWay]), [true, false]);
        assert_eq!(held(site("QuotaExceeded", 2), &[AwaitsControllers, UnderWay]), [true, false]);
        assert_eq!(held(site("Progressing", 2), &[UnderWay, AwaitsControllers, UnderWay]), [false, true, true]);
    }

    #[test]
    fn a_held_status_gives_way_to_a_later_stored_one() {
        let (pending, key, held) = (PendingStatuses::default(), Key::new("", "a"), SiteStatus::default());
        pending.hold(site("Ready", 1), &held, AwaitsControllers).unwrap();
        let seen = |stored| pending.over(&key, Some(stored)).unwrap().status.clone();
        assert_eq!(seen(site("Ready", 1)), Some(held));
        assert_eq!(seen(site("Progressing", 2)), site("Progressing", 2).status);
        assert_eq!(seen(site("Ready", 1)), site("Ready", 1).status);
    }
}
