//! Runs the scheduler in the operator. A reconcile has two exchanges with it: `submit` before it writes workloads, and
//! `settle` at its end.

mod account;
mod holders;
mod request;
mod round;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use account::{Account, Reply};
pub use account::{Settlement, Writing};
use k8s_openapi::api::core::v1::ResourceQuota;
use kube::Client;
use parking_lot::Mutex;
pub use request::Demanded;
pub use round::decide;

use crate::cluster::runtime::{Queue, Store, Topic};
use crate::core::api::{Key, Site};
use crate::core::domain::Fact;
use crate::scheduler::{Holder, Name, Request, Size, Verdict};

/// How long a reconcile keeps its worker for an answer. After that it ends, and the answer wakes it.
const PATIENCE: Duration = Duration::from_millis(100);
/// A reading of a cloud's limits is of no use to a later reconcile.
const PATIENCE_WITH_READING: Duration = Duration::from_secs(5);

pub struct Scheduler {
    /// The projects whose requests are to be decided.
    pub queue: Queue,
    pub quotas: Store<ResourceQuota>,
    projects: Mutex<HashMap<Arc<str>, Project>>,
}

#[derive(Default)]
struct Project {
    accounts: BTreeMap<Name, Account>,
    /// Whether a change could alter any answer. Otherwise it costs no round.
    is_contended: bool,
}

/// The right to write workloads of this size.
#[must_use]
pub struct Grant(pub(super) Size);

impl Scheduler {
    pub fn new(client: &Client) -> Self {
        Self { queue: Queue::new("Scheduler"), quotas: Store::new(client), projects: Mutex::default() }
    }

    pub fn has_quota(&self, namespace: &str) -> bool {
        !self.quotas.within(namespace).is_empty()
    }

    pub fn schedule(&self, namespace: &str) {
        self.queue.add(&Key::new(namespace, "*"));
    }

    /// What a project's pods take, or what its limits allow, has changed. With no namespace, it may have in any.
    pub fn reconsider(&self, namespace: Option<&str>) {
        let projects = self.projects.lock();
        let changed: Vec<_> = match namespace {
            Some(namespace) => projects.get_key_value(namespace).into_iter().collect(),
            None => projects.iter().collect(),
        };
        changed.into_iter().filter(|(_, project)| project.is_contended).for_each(|(name, _)| self.schedule(name));
    }

    /// For a new leader. Statuses may lag, so a project gets no answer until each Site in `barrier` has been reconciled.
    pub fn recover(&self, sites: &[Arc<Site>], holder_of: impl Fn(&Site) -> Holder, barrier: impl Fn(&Site) -> bool) {
        let mut projects = self.projects.lock();
        projects.clear();
        for site in sites {
            let (key, account) = (Key::of(&**site), Account::recovered(site, holder_of(site), barrier(site)));
            let project = projects.entry(key.namespace).or_default();
            project.is_contended |= account.is_waiting();
            project.accounts.insert(key.name, account);
        }
    }

    fn with_account<T>(&self, site: &Site, work: impl FnOnce(&mut Account) -> T) -> T {
        let (mut projects, key) = (self.projects.lock(), Key::of(site));
        let project = projects.entry(key.namespace.clone()).or_default();
        let account = project.accounts.entry(key.name).or_insert_with(|| Account::new(site));
        if !account.is_for(site) {
            *account = Account::new(site);
        }
        let answer = work(account);
        if std::mem::take(&mut account.is_changed) {
            project.is_contended |= account.is_waiting();
            if project.is_contended {
                self.schedule(&key.namespace);
            }
        }
        answer
    }

    /// Nothing if there is no answer yet. With `is_limited` false, nothing covers the Site, and it need not wait for one.
    async fn submit(
        &self,
        site: &Site,
        request: Request,
        writing: Writing,
        workloads: Vec<Topic>,
        is_limited: bool,
    ) -> Option<Verdict> {
        let patience = if request.cloud.is_some() { PATIENCE_WITH_READING } else { PATIENCE };
        let mut reply = match self.with_account(site, |account| account.submit(request, writing, workloads, is_limited))
        {
            Reply::Now(verdict) => return Some(verdict),
            Reply::Later(reply) => reply,
        };
        if let Ok(answer) = tokio::time::timeout(patience, &mut reply).await {
            return answer.ok();
        }
        // A round that finds this closed wakes the Site instead.
        reply.close();
        reply.try_recv().ok()
    }

    /// Returns what the Site's status should say of it.
    pub fn settle(&self, site: &Site, settlement: Settlement) -> Vec<Fact> {
        let has_dry_run = settlement.has_dry_run;
        let facts = self.with_account(site, |account| account.settle(site, settlement));
        if has_dry_run {
            self.schedule(&Key::of(site).namespace);
        }
        facts
    }
}
