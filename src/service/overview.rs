//! Who holds the GPUs, who waits, and what is reserved: for the whole cluster, or for one project.

use std::{cmp::Reverse, collections::HashMap, sync::Arc};

use k8s_openapi::jiff::Timestamp;

use super::{Caller, Error, Member, Result, all_sites, queue};
use crate::client::{PoolView, SiteQuery};
use crate::core::api::{Quantity, Site};

const MOST_ROWS: usize = 12;

pub struct Overview {
    pub pools: Vec<PoolView>,
    /// Those who hold most come first.
    pub holders: Listed<Holder>,
    /// The most GPUs first, and the longest wait first.
    pub idle: Listed<Arc<Site>>,
    pub waiting: Listed<Arc<Site>>,
}

/// The first few, and how many there are.
pub struct Listed<T> {
    pub first: Vec<T>,
    pub count: usize,
}

pub struct Holder {
    pub project: String,
    pub owner: Option<String>,
    pub gpus: f64,
}

fn listed<T, K: Ord>(mut all: Vec<T>, key: impl Fn(&T) -> K) -> Listed<T> {
    let count = all.len();
    all.sort_by_cached_key(key);
    all.truncate(MOST_ROWS);
    Listed { first: all, count }
}

impl Site {
    /// Those that it holds, or waits for.
    pub fn gpus(&self) -> Quantity {
        let queued = self.status.as_ref().and_then(|status| status.queued.as_ref()?.pool.as_ref());
        let estimated = || Quantity::parse(&self.status.as_ref()?.estimate.as_ref()?.gpu);
        self.pool_part().or(queued).map(|part| Quantity::of_count(part.gpus)).or_else(estimated).unwrap_or_default()
    }

    pub fn idle_gpus(&self) -> i64 {
        self.status.as_ref().and_then(|status| status.idle_gpus).unwrap_or(0)
    }

    pub fn waits_since(&self) -> Option<Timestamp> {
        Some(self.status.as_ref()?.queued.as_ref()?.since.0)
    }
}

impl Overview {
    fn of(pools: Vec<PoolView>, sites: &[Arc<Site>]) -> Self {
        let mut held = HashMap::<_, Quantity>::new();
        for site in sites.iter().filter(|site| site.timing().start_time.is_some()) {
            let sum =
                held.entry((site.metadata.namespace.as_deref().unwrap_or_default(), site.owner_name())).or_default();
            *sum = sum.plus(site.gpus());
        }
        let Listed { first, count } =
            listed(held.into_iter().filter(|(_, gpus)| *gpus > Quantity::ZERO).collect(), |&(who, gpus)| {
                (Reverse(gpus), who)
            });
        let holder = |((project, owner), gpus): ((&str, Option<&str>), Quantity)| Holder {
            project: project.to_owned(),
            owner: owner.map(str::to_owned),
            gpus: gpus.as_f64(),
        };
        let those = |is_wanted: fn(&Site) -> bool| sites.iter().filter(|site| is_wanted(site)).cloned().collect();
        Self {
            pools,
            holders: Listed { first: first.into_iter().map(holder).collect(), count },
            idle: listed(those(|site| site.idle_gpus() > 0), |site| Reverse(site.idle_gpus())),
            waiting: listed(those(|site| site.waits_since().is_some()), |site| site.waits_since()),
        }
    }
}

impl Caller {
    pub async fn is_platform_admin(&self) -> Result<bool> {
        self.may("list", "").await
    }

    pub async fn overview(&self) -> Result<Overview> {
        self.is_platform_admin().await?.then_some(()).ok_or(Error::NotPlatformAdmin)?;
        let cache = &self.service.sites.store;
        let sites =
            if cache.is_listed() { cache.all(|_| true) } else { all_sites(self, None, &SiteQuery::default()).await? };
        Ok(Overview::of(queue::pools(self).await?, &sites))
    }
}

impl Member {
    pub async fn overview(&self) -> Result<Overview> {
        let sites = self.review("act-as").await?.sites().await?;
        Ok(Overview::of(queue::pools(&self.caller).await?, &sites))
    }
}
