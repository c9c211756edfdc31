//! What each Site of a project takes, and the running total.

use std::collections::HashMap;

use super::{Name, limits::Limit, owners::Charge};
use crate::{api::Quantity, render::Demand};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Account {
    /// What its workloads were admitted for. Unknown from a restart until its first whole reconcile.
    pub holds: Option<Demand>,
    /// Set aside while it waited, until its reconcile comes to ask again.
    pub granted: Demand,
    /// Set aside for the reconcile that is under way.
    pub reserved: Demand,
    /// What its pods take now.
    pub pods: Demand,
}

impl Account {
    pub fn held(&self, limit: &Limit) -> Quantity {
        self.holds.as_ref().map(|holds| limit.taken_by(holds)).unwrap_or_default()
    }

    /// They are all the same pods, so the largest counts.
    fn takes(&self) -> Demand {
        let mut takes = self.pods.clone();
        self.holds.iter().chain([&self.granted, &self.reserved]).for_each(|demand| takes.raise_to(demand));
        takes
    }
}

#[derive(Default)]
pub struct Usage {
    /// Pods of no Site are under the empty name.
    accounts: HashMap<Name, Account>,
    total: Demand,
}

impl Usage {
    pub fn is_empty(&self) -> bool {
        self.accounts.is_empty()
    }

    pub fn account(&self, site: &str) -> Account {
        self.accounts.get(site).cloned().unwrap_or_default()
    }

    pub fn total(&self) -> &Demand {
        &self.total
    }

    pub fn of_others(&self, site: &str) -> Demand {
        let mut others = self.total.clone();
        others.subtract(&self.accounts.get(site).map(Account::takes).unwrap_or_default());
        others
    }

    pub fn change(&mut self, site: &Name, change: impl FnOnce(&mut Account)) {
        let account = self.accounts.entry(site.clone()).or_default();
        self.total.subtract(&account.takes());
        change(account);
        self.total.add(&account.takes());
        if *account == Account::default() {
            self.accounts.remove(site);
        }
    }

    pub fn recharge(&mut self, before: Charge, after: Charge) {
        self.change(&before.site.unwrap_or_default(), |account| account.pods.subtract(&before.demand));
        self.change(&after.site.unwrap_or_default(), |account| account.pods.add(&after.demand));
    }

    /// Adds everything up afresh. An absurd amount of a resource that had no limit may have overflowed the total.
    pub fn recount(&mut self) {
        self.total = Demand::default();
        self.accounts.values().for_each(|account| self.total.add(&account.takes()));
    }

    pub fn forget_all_but_pods(&mut self) {
        self.accounts.retain(|_, account| {
            *account = Account { pods: std::mem::take(&mut account.pods), ..Account::default() };
            !account.pods.is_empty()
        });
        self.recount();
    }
}
