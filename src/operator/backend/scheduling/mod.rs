//! Runs the scheduler in the operator. A reconcile has two exchanges with it: `submit` before it writes workloads, and
//! `settle` at its end.

mod account;
mod devices;
mod holders;
mod past_use;
mod pools;
mod request;
mod round;
mod spending;

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use account::{Account, Cover, Reply};
pub use account::{Settlement, Writing};
use k8s_openapi::api::core::v1::ResourceQuota;
use kube::Client;
use parking_lot::Mutex;
use past_use::PastUse;
use pools::Pools;
pub use request::Demanded;
pub use round::{decide, snapshot};
use spending::Spending;

use crate::cluster::runtime::{Queue, Store, Topic};
use crate::core::api::{Key, Site, Terms};
use crate::core::domain::Fact;
use crate::scheduler::{Holder, Name, Request, Size, Verdict};

/// How long a reconcile keeps its worker for an answer. After that it ends, and the answer wakes it.
const PATIENCE: Duration = Duration::from_millis(100);
/// A reading of a cloud's limits is of no use to a later reconcile.
const PATIENCE_WITH_READING: Duration = Duration::from_secs(5);

/// The projects that use any pool are decided together, under this name.
pub const POOLED: &str = "";

pub struct Scheduler {
    /// The projects whose requests are to be decided.
    pub queue: Queue,
    pub quotas: Store<ResourceQuota>,
    pub pools: Pools,
    pub past_use: PastUse,
    pub spending: Spending,
    /// No order is decided before the past use has been read.
    pub knows_past_use: AtomicBool,
    /// Those whose places or pools may have changed since they were published.
    pub unpublished: Mutex<HashSet<Name>>,
    projects: Mutex<HashMap<Arc<str>, Project>>,
    /// Whether a change in any namespace could alter an answer.
    are_pools_contended: AtomicBool,
}

#[derive(Default)]
struct Project {
    accounts: BTreeMap<Name, Account>,
    /// Whether a change could alter any answer. Otherwise it costs no round.
    is_contended: bool,
    is_pooled: bool,
}

/// The right to write workloads of this size.
#[must_use]
pub struct Grant {
    pub(super) size: Size,
    pub(super) terms: Option<Arc<Terms>>,
}

impl Scheduler {
    pub fn new(client: &Client) -> Self {
        Self {
            queue: Queue::new("Scheduler"),
            quotas: Store::new(client),
            pools: Pools::new(client),
            past_use: PastUse::default(),
            spending: Spending::default(),
            knows_past_use: AtomicBool::new(false),
            unpublished: Mutex::default(),
            projects: Mutex::default(),
            are_pools_contended: AtomicBool::new(false),
        }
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
        self.reconsider_pools(false);
    }

    /// What is taken of the pools may have changed, or with `is_reshaped`, their nodes or their shares.
    pub fn reconsider_pools(&self, is_reshaped: bool) {
        if is_reshaped {
            self.pools.forget();
        }
        if self.are_pools_contended.load(Ordering::Relaxed) || self.pools.have_reservations() {
            self.schedule(POOLED);
        } else if self.pools.exist() {
            self.unpublished.lock().insert(POOLED.into());
        }
    }

    /// The projects in which a Site waits.
    pub fn waiting_projects(&self) -> HashSet<Name> {
        let projects = self.projects.lock();
        projects
            .iter()
            .filter(|(_, it)| it.is_contended && it.accounts.values().any(Account::is_waiting))
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// As the scheduler has last set them, if they are worth a place in the Site's status.
    pub fn terms_of(&self, site: &Site) -> Option<Box<Terms>> {
        let (projects, key) = (self.projects.lock(), Key::of(site));
        projects.get(&key.namespace)?.accounts.get(&key.name).filter(|account| account.is_for(site))?.binding_terms()
    }

    /// For a new leader. Statuses may lag, so a project gets no answer until each Site in `barrier` has been reconciled.
    pub fn recover(&self, sites: &[Arc<Site>], holder_of: impl Fn(&Site) -> Holder, barrier: impl Fn(&Site) -> bool) {
        let mut projects = self.projects.lock();
        projects.clear();
        for site in sites {
            let (key, account) = (Key::of(&**site), Account::recovered(site, holder_of(site), barrier(site)));
            let project = projects.entry(key.namespace).or_default();
            project.is_contended |= account.needs_round();
            project.is_pooled |= account.is_pooled();
            project.accounts.insert(key.name, account);
        }
        self.past_use.clear();
        self.spending.clear();
        self.knows_past_use.store(false, Ordering::Relaxed);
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
            project.is_contended |= account.needs_round();
            project.is_pooled |= account.is_pooled();
            if project.is_contended || project.is_pooled {
                self.schedule(&key.namespace);
            }
        }
        answer
    }

    /// Nothing if there is no answer yet.
    async fn submit(
        &self,
        site: &Site,
        request: Request,
        writing: Writing,
        workloads: Vec<Topic>,
        cover: Cover,
    ) -> Option<Verdict> {
        let patience = if request.cloud.is_some() { PATIENCE_WITH_READING } else { PATIENCE };
        let mut reply = match self.with_account(site, |account| account.submit(request, writing, workloads, cover)) {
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
        // Either may be new, and nothing else would then call for a round.
        let needs_round = settlement.has_dry_run || settlement.has_budget;
        let (facts, finished) =
            self.with_account(site, |account| (account.settle(site, settlement), account.finished.take()));
        if let Some([lasted, allowed]) = finished {
            self.past_use
                .edit(&Key::of(site).namespace, |it| it.note_run(site.owner_name().map(Into::into), lasted, allowed));
        }
        if needs_round {
            self.schedule(&Key::of(site).namespace);
        }
        facts
    }
}
