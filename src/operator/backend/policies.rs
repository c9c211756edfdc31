//! The policies, the namespaces that they select, and how long each Site has been quiet.

use std::{collections::HashMap, sync::Arc};

use k8s_openapi::api::core::v1::Namespace;
use kube::{Client, ResourceExt};
use parking_lot::Mutex;
use tokio::sync::watch::Sender;

use crate::cluster::runtime::{Store, WatchState};
use crate::core::api::{GspPolicy, Key, Site};
use crate::core::domain::policy::{Cover, covers, idle::Quiet, selects};

pub struct Policies {
    pub store: Store<GspPolicy>,
    namespaces: Store<Namespace>,
    /// Only the leader's memory has this, so a new leader starts every idle clock afresh.
    pub quiet: Mutex<HashMap<QuietKey, Quiet>>,
}

/// With the policy's generation, so that an edited policy stops nothing at once.
#[derive(PartialEq, Eq, Hash)]
pub struct QuietKey(Key, Option<String>, Option<i64>);

impl QuietKey {
    pub fn of(site: &Site, policy: &GspPolicy) -> Self {
        Self(Key::of(site), policy.uid(), policy.metadata.generation)
    }
}

impl Policies {
    pub fn new(client: &Client) -> Self {
        Self { store: Store::new(client), namespaces: Store::new(client), quiet: Mutex::default() }
    }

    /// Calls `changed` with a test for the Sites whose policies may have changed.
    pub async fn watch(&self, changed: impl Fn(&dyn Fn(&Site) -> bool)) {
        let policies = self.store.watch(|policy, before| {
            if before.is_none_or(|before| (before.uid(), &before.spec) != (policy.uid(), &policy.spec)) {
                changed(&|site| before.into_iter().chain([policy]).any(|policy| self.is_covered(site, policy)));
            }
        });
        let namespaces = self.namespaces.watch(|namespace, before| {
            let is_selected_by = |policy: &GspPolicy| policy.spec.namespace_selector.is_some();
            if before.is_none_or(|before| before.labels() != namespace.labels())
                && !self.store.all(is_selected_by).is_empty()
            {
                changed(&|site| site.metadata.namespace == namespace.metadata.name);
            }
        });
        tokio::select! {
            () = policies => {}
            () = namespaces => {}
        }
    }

    pub fn states(&self) -> [&Sender<WatchState>; 2] {
        [&self.store.state, &self.namespaces.state]
    }

    /// False while a policy may select the Site's namespace, and the watch has yet to bring that.
    pub fn can_judge(&self, site: &Site) -> bool {
        self.namespace_of(site).is_some()
            || self.store.all(|policy| policy.spec.namespace_selector.is_some()).is_empty()
    }

    fn namespace_of(&self, site: &Site) -> Option<Arc<Namespace>> {
        self.namespaces.named(site.metadata.namespace.as_deref()?)
    }

    pub fn is_covered(&self, site: &Site, policy: &GspPolicy) -> bool {
        covers(policy, self.namespace_of(site).unwrap_or_default().labels(), &site.spec.template_ref.name)
    }

    pub fn with_allowance_in(&self, namespace: &str) -> Vec<Arc<GspPolicy>> {
        let namespace = self.namespaces.named(namespace).unwrap_or_default();
        self.store.all(|policy| policy.spec.per_owner.is_some() && selects(policy, namespace.labels()))
    }

    pub fn covering(&self, site: &Site) -> Vec<Cover> {
        let policies = self.store.all(|policy| self.is_covered(site, policy));
        let quiet = self.quiet.lock();
        policies
            .into_iter()
            .map(|policy| Cover { quiet: quiet.get(&QuietKey::of(site, &policy)).copied(), policy })
            .collect()
    }
}
