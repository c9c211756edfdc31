//! The portal's one watch of Sites. A class's open pages then cost the API server no listing and no watch.

use std::sync::Arc;

use futures::{StreamExt, stream::BoxStream};
use kube::{
    Client,
    api::{ListParams, WatchParams},
};
use tokio::sync::broadcast::{Sender, error::RecvError};

use super::{Result, Reviewed};
use crate::client::SiteQuery;
use crate::cluster::runtime::Store;
use crate::core::api::{Key, Site};

/// The browser then connects again, which checks its token anew and refreshes ages and columns.
const STREAM_SECONDS: u32 = 30;

pub struct SiteCache {
    pub store: Store<Site>,
    /// With its owner.
    changed: Sender<(Key, Option<String>)>,
}

/// Leaves what a list shows, and what decides who may open it.
fn trim(site: &mut Site) {
    site.trim();
    (site.spec.parameters, site.spec.parameters_from) = (None, Vec::new());
    if let Some(status) = &mut site.status {
        (status.parameters, status.outputs) = Default::default();
        status.conditions.retain(|condition| condition.type_ == "Ready");
    }
}

impl SiteCache {
    pub fn new(client: &Client) -> Self {
        Self { store: Store::new(client).trimmed(trim), changed: Sender::new(256) }
    }

    pub async fn watch(&self, note: impl Fn(&Site)) {
        let tell = |site: &Site, _: Option<&Site>| {
            note(site);
            drop(self.changed.send((Key::of(site), site.owner_name().map(str::to_owned))));
        };
        self.store.watch(tell).await;
    }
}

impl Reviewed<'_> {
    /// By name, and perhaps without their values. On a laptop that may not watch the cluster, the caller lists them.
    pub async fn sites(self) -> Result<Vec<Arc<Site>>> {
        let store = &self.service.sites.store;
        if store.is_listed() {
            return Ok(store.within(&self.member.project));
        }
        self.member.list_sites(&SiteQuery::default()).await
    }

    /// An item for each change to the project's Sites, or to those of this name or owner. It may have more.
    pub async fn changes(self, name: Option<String>, owner: Option<String>) -> Result<BoxStream<'static, ()>> {
        let (cache, project) = (&self.service.sites, self.member.project.clone());
        if !cache.store.is_listed() {
            let first = self.member.sites().list_metadata(&ListParams::default().limit(1)).await?;
            let (since, limit) =
                (first.metadata.resource_version.unwrap_or_default(), WatchParams::default().timeout(STREAM_SECONDS));
            let events = self.member.sites().watch_metadata(&limit, &since).await?;
            return Ok(events.take_while(|event| std::future::ready(event.is_ok())).map(drop).boxed());
        }
        let concerns = move |(site, its_owner): (Key, Option<String>)| {
            *site.namespace == project
                && name.as_deref().is_none_or(|name| *site.name == *name)
                && (owner.is_none() || owner == its_owner)
        };
        let all = futures::stream::unfold(cache.changed.subscribe(), async |mut changes| match changes.recv().await {
            Err(RecvError::Closed) => None,
            change => Some((change.ok(), changes)),
        });
        // Those that were missed may have been its own.
        let own = all.filter_map(move |change| std::future::ready(change.is_none_or(&concerns).then_some(())));
        Ok(own.take_until(tokio::time::sleep(std::time::Duration::from_secs(STREAM_SECONDS.into()))).boxed())
    }
}
