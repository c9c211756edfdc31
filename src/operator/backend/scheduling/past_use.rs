//! Each project's past use, which orders the queue. A new leader works it out from the record of usage.

use std::{collections::HashMap, sync::Arc};

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::{Api, api::ListParams};
use parking_lot::Mutex;

use crate::cluster::runtime::{RequestError, list_all};
use crate::core::api::{GspUsage, Key, Span};
use crate::core::domain::usage::{Holding, Period, pages_within, rates};
use crate::operator::backend::Context;
use crate::scheduler::{History, Meter, Name, Pool};

/// What is older than this many half-lives is left out.
const HALF_LIVES: i64 = 6;
const PAGES_AT_ONCE: u32 = 50;

#[derive(Default)]
pub struct PastUse(Mutex<HashMap<Name, Arc<History>>>);

/// One for everything, and one for each pool that it is of.
fn meters<'a>(holding: &'a Holding, pools: &'a [Pool], since: Timestamp) -> impl Iterator<Item = Meter> + 'a {
    let [gpus, cores, _] = rates(&holding.holds);
    let of_pools = pools
        .iter()
        .filter_map(move |pool| Some(Meter::holding(Some(pool), holding.pools.get(&*pool.name)?.as_f64(), 0.0, since)));
    of_pools.chain([Meter::holding(None, gpus, cores, since)])
}

impl PastUse {
    pub fn clear(&self) {
        self.0.lock().clear();
    }

    pub fn all(&self) -> HashMap<Name, Arc<History>> {
        self.0.lock().clone()
    }

    pub fn of(&self, project: &str) -> Arc<History> {
        self.0.lock().get(project).cloned().unwrap_or_default()
    }

    pub fn edit(&self, project: &Name, change: impl FnOnce(&mut History)) {
        change(Arc::make_mut(self.0.lock().entry(project.clone()).or_default()));
    }

    /// From now on, this is what Sites hold.
    pub fn follow(&self, holdings: &HashMap<Key, Holding>, pools: &[Pool], now: Timestamp) {
        let mut all = self.0.lock();
        all.retain(|_, history| Arc::make_mut(history).halt(now));
        for (site, holding) in holdings {
            let history = Arc::make_mut(all.entry(site.namespace.clone()).or_default());
            meters(holding, pools, now).for_each(|meter| history.add(holding.owner.as_deref().map(Into::into), &meter));
        }
    }

    /// Adds what the record has up to `until`.
    pub async fn load(&self, context: &Context, until: Timestamp) -> Result<(), RequestError> {
        let pools = context.scheduler.pools.all(context);
        let longest = pools.iter().map(Pool::half_life).fold(History::HALF_LIFE, i64::max);
        let since = until.checked_sub(SignedDuration::from_secs(HALF_LIVES * longest)).unwrap_or_default();
        let of_span = |span: &Span| {
            let (owner, end) =
                (span.owner.as_deref().map(Name::from), span.until.as_ref().map_or(until, |it| it.0.min(until)));
            meters(&Holding::of(span), &pools, span.from.0)
                .map(|meter| (owner.clone(), meter.until(end)))
                .collect::<Vec<_>>()
        };
        let of_page = |page: GspUsage| {
            let mut history = History::default();
            page.spec
                .spans
                .iter()
                .filter(|span| !span.unknown)
                .flat_map(of_span)
                .for_each(|(owner, meter)| history.add(owner, &meter));
            Some((Name::from(page.spec.project), history))
        };
        let request = ListParams::default().labels(&pages_within(Period { since, until }, None)).limit(PAGES_AT_ONCE);
        for (project, page) in list_all(&Api::all(context.cluster.client.clone()), request, of_page).await? {
            self.edit(&project, |history| history.absorb(page));
        }
        Ok(())
    }
}
