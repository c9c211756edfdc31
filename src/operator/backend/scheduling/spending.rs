//! What each project has spent of its budgets. It follows the record of usage, so deleting a Site sheds nothing.

use std::collections::HashMap;

use k8s_openapi::jiff::Timestamp;
use kube::{Api, Client, api::ListParams};
use parking_lot::Mutex;

use crate::cluster::runtime::{RequestError, list_all};
use crate::core::api::GspUsage;
use crate::core::domain::usage::{Balance, BudgetSettings, Ledger, Period, pages_within};

const PAGES_AT_ONCE: u32 = 50;

/// Nothing until the record has been read.
#[derive(Default)]
pub struct Spending(Mutex<Option<Known>>);

struct Known {
    since: Timestamp,
    ledgers: HashMap<String, Ledger>,
}

impl Spending {
    pub fn clear(&self) {
        self.0.lock().take();
    }

    pub fn reaches(&self, since: Timestamp) -> bool {
        self.0.lock().as_ref().is_some_and(|known| known.since <= since)
    }

    /// Afterwards it has the record from `since` on, and no more.
    pub async fn reach(&self, client: &Client, since: Timestamp) -> Result<(), RequestError> {
        if let Some(known) = self.0.lock().as_mut().filter(|known| known.since <= since) {
            if std::mem::replace(&mut known.since, since) < since {
                known.ledgers.values_mut().for_each(|ledger| ledger.forget_before(since));
            }
            return Ok(());
        }
        let request = ListParams::default().labels(&pages_within(Period { since, until: Timestamp::now() }, None));
        let of_page = |page: GspUsage| Some((Ledger::of(&page), page.spec.project));
        let mut ledgers = HashMap::<_, Ledger>::new();
        for (page, project) in list_all(&Api::all(client.clone()), request.limit(PAGES_AT_ONCE), of_page).await? {
            ledgers.entry(project).or_default().absorb(page);
        }
        *self.0.lock() = Some(Known { since, ledgers });
        Ok(())
    }

    pub fn note(&self, page: &GspUsage) {
        if let Some(known) = &mut *self.0.lock() {
            known.ledgers.entry(page.spec.project.clone()).or_default().absorb(Ledger::of(page));
        }
    }

    pub fn projects(&self) -> Vec<String> {
        self.0.lock().iter().flat_map(|known| known.ledgers.keys().cloned()).collect()
    }

    pub fn balances(&self, project: &str, settings: &BudgetSettings, now: Timestamp) -> Vec<Balance> {
        let (mut known, mut blank) = (self.0.lock(), Ledger::default());
        known.as_mut().and_then(|known| known.ledgers.get_mut(project)).unwrap_or(&mut blank).balances(settings, now)
    }
}
