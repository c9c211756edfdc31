//! The kinds that the cluster serves.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use kube::{
    Client, Discovery,
    discovery::{ApiResource, Scope},
};
use parking_lot::RwLock;

use super::requests::{RequestError, timed};

/// However many Sites wait for a missing kind, the server is asked no more often than this.
pub(super) const REFRESH: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub struct Kind {
    pub resource: ApiResource,
    pub namespaced: bool,
}

impl Kind {
    pub fn core(kind: &str, plural: &str, namespaced: bool) -> Self {
        let gvk = kube::core::GroupVersionKind::gvk("", "v1", kind);
        Self { resource: ApiResource::from_gvk_with_plural(&gvk, plural), namespaced }
    }

    pub fn group_kind(&self) -> (&str, &str) {
        (&self.resource.group, &self.resource.kind)
    }
}

#[derive(Default)]
pub struct Kinds {
    /// By the kind's name: the core group first, and each group's preferred version before its others.
    served: RwLock<HashMap<String, Vec<Arc<Kind>>>>,
    refreshed: tokio::sync::Mutex<Option<Instant>>,
}

impl Kinds {
    pub async fn find(
        &self,
        client: &Client,
        kind: &str,
        fits: impl Fn(&ApiResource) -> bool,
    ) -> Result<Option<Arc<Kind>>, RequestError> {
        let known = || self.served.read().get(kind)?.iter().find(|kind| fits(&kind.resource)).cloned();
        if let Some(kind) = known() {
            return Ok(Some(kind));
        }
        let mut refreshed = self.refreshed.lock().await;
        if refreshed.is_none_or(|at| at.elapsed() > REFRESH) {
            *self.served.write() = discover(client).await?;
            *refreshed = Some(Instant::now());
        }
        Ok(known())
    }

    /// For a kind whose definition has been removed.
    pub fn forget(&self, kind: &str) {
        self.served.write().remove(kind);
    }
}

async fn discover(client: &Client) -> Result<HashMap<String, Vec<Arc<Kind>>>, RequestError> {
    let discovery = timed(Discovery::new(client.clone()).run_aggregated()).await?;
    let mut served = HashMap::<_, Vec<_>>::new();
    for group in discovery.groups_alphabetical() {
        let mut versions: Vec<_> = group.versions().collect();
        versions.sort_by_key(|&version| version != group.preferred_version_or_latest());
        for (resource, capabilities) in versions.into_iter().flat_map(|version| group.versioned_resources(version)) {
            let namespaced = capabilities.scope == Scope::Namespaced;
            served.entry(resource.kind.clone()).or_default().push(Arc::new(Kind { resource, namespaced }));
        }
    }
    Ok(served)
}
