//! Feeds each project's quota ledger from the watches and the reconciles, and wakes the Sites that it names.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use k8s_openapi::api::core::v1::ResourceQuota;
use kube::Client;
use parking_lot::Mutex;
use tokio::sync::watch::Sender;

use crate::{
    api::{Detail, Key, ObjectId, Site},
    domain::{
        Until, Wait,
        quota::{Answer, Ending, Ledger, Limits, Node, Rank, Request},
    },
    runtime::{OwnerObserver, Store, WatchState},
};

pub struct Quota {
    quotas: Store<ResourceQuota>,
    ledgers: Mutex<HashMap<Arc<str>, Ledger>>,
    wake: Box<dyn Fn(Key) + Send + Sync>,
}

/// Quota that is set aside for a Site. It is given back when this is dropped, unless it is committed.
#[must_use]
pub struct Reservation {
    quota: Arc<Quota>,
    site: Key,
    is_committed: bool,
}

/// One reconcile, as the ledger sees it. If that is cut off, the Site leaves the line and holds nobody up.
#[must_use]
pub struct Turn<'a> {
    quota: &'a Quota,
    site: &'a Key,
    ending: Ending,
}

impl Quota {
    pub fn new(client: &Client, wake: impl Fn(Key) + Send + Sync + 'static) -> Self {
        Self { quotas: Store::new(client), ledgers: Mutex::default(), wake: Box::new(wake) }
    }

    pub async fn watch(&self) {
        let changed = |quota: &ResourceQuota, _: Option<&ResourceQuota>| {
            let namespace = Key::of(quota).namespace;
            let limits = Limits::of(self.quotas.within(&namespace).iter().map(AsRef::as_ref));
            self.with_ledger(&namespace, |ledger| ledger.set_limits(limits));
        };
        self.quotas.watch(changed).await;
    }

    pub fn state(&self) -> &Sender<WatchState> {
        &self.quotas.state
    }

    fn with_ledger<T>(&self, namespace: &str, work: impl FnOnce(&mut Ledger) -> T) -> T {
        let mut ledgers = self.ledgers.lock();
        let ledger = ledgers.entry(namespace.into()).or_default();
        let (answer, woken) = (work(ledger), ledger.take_woken());
        if ledger.is_empty() {
            ledgers.remove(namespace);
        }
        drop(ledgers);
        for site in woken {
            (self.wake)(Key::new(namespace, &site));
        }
        answer
    }

    pub fn is_limited(&self, namespace: &str) -> bool {
        self.ledgers.lock().get(namespace).is_some_and(Ledger::has_limits)
    }

    pub fn reset(&self) {
        self.ledgers.lock().values_mut().for_each(Ledger::reset);
    }

    /// The Site is about to be queued for a reconcile, and wants to run.
    pub fn expect(&self, site: &Site, may_have_workloads: bool) {
        let namespace = site.metadata.namespace.as_deref().unwrap_or_default();
        if self.is_limited(namespace) {
            self.with_ledger(namespace, |ledger| ledger.expect(Rank::of(site), may_have_workloads));
        }
    }

    pub fn begin<'a>(&'a self, site: &'a Key) -> Turn<'a> {
        self.with_ledger(&site.namespace, |ledger| ledger.begin(&site.name));
        Turn { quota: self, site, ending: Ending::default() }
    }

    pub fn close(&self, site: &Key) {
        self.with_ledger(&site.namespace, |ledger| ledger.close(&site.name));
    }

    pub fn reserve(self: &Arc<Self>, site: &Key, request: &Request) -> Result<Reservation, Wait> {
        let details = match self.with_ledger(&site.namespace, |ledger| ledger.ask(request)) {
            Answer::Admitted => {
                return Ok(Reservation { quota: self.clone(), site: site.clone(), is_committed: false });
            }
            Answer::AfterOlderSites => return Err(Wait::silent(Until::OlderSitesAsk)),
            Answer::NeverFits(details) | Answer::Short(_, details) => details,
            Answer::Behind(resources) => vec![Detail::BehindOlderSites { resources }],
        };
        Err(Wait { until: Until::QuotaAdmits, messages: details.into_iter().map(Into::into).collect() })
    }
}

impl OwnerObserver for Quota {
    fn set(&self, namespace: &str, id: &ObjectId, node: Option<Node>) {
        self.with_ledger(namespace, |ledger| ledger.set_node(id, node));
    }

    fn unknown(&self, namespace: &str) -> Vec<ObjectId> {
        self.with_ledger(namespace, |ledger| ledger.unknown_owners())
    }

    fn retain(&self, group_kind: (&str, &str), listed: &HashSet<Key>) {
        let namespaces: Vec<_> = self.ledgers.lock().keys().cloned().collect();
        for namespace in namespaces {
            let exists =
                |id: &ObjectId| id.group_kind() != group_kind || listed.contains(&Key::new(&namespace, &id.name));
            self.with_ledger(&namespace, |ledger| ledger.retain_nodes(exists));
        }
    }
}

impl Reservation {
    pub fn commit(mut self) {
        self.is_committed = true;
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let end = if self.is_committed { Ledger::commit } else { Ledger::release };
        self.quota.with_ledger(&self.site.namespace, |ledger| end(ledger, &self.site.name));
    }
}

impl Turn<'_> {
    pub fn end(mut self, ending: Ending) {
        self.ending = ending;
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.quota
            .with_ledger(&self.site.namespace, |ledger| ledger.end(&self.site.name, std::mem::take(&mut self.ending)));
    }
}
