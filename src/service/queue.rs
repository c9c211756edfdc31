//! Who runs and who waits, as the operator has published it, and more time for a Site that runs.

use std::{collections::HashMap, sync::Arc, time::Duration};

use k8s_openapi::jiff::Timestamp;
use kube::{Api, ResourceExt, api::ListParams};
use serde_json::json;

use super::{Caller, Error, Member, Result, all_sites};
use crate::client::{PoolView, QueueItem, QueueView, SiteQuery};
use crate::core::api::{GspPool, GspQueue, Period, Phase, Quantity, QueuePlace, QueueSpec, Site};
use crate::core::domain::policy::deadline;

/// For the operator's answer to a longer limit.
const PATIENCE: Duration = Duration::from_secs(10);

pub fn is_waiting(site: &Site) -> bool {
    site.status.as_ref().is_some_and(|status| status.queued.is_some() || status.phase == Some(Phase::Queueing))
}

pub async fn pools(caller: &Caller) -> Result<Vec<PoolView>> {
    Ok(Api::<GspPool>::all(caller.client.clone())
        .list(&ListParams::default())
        .await?
        .iter()
        .map(PoolView::of)
        .collect())
}

/// With no project, that of the whole cluster. Those that run come first, and then each queue in its order.
pub async fn queue(caller: &Caller, project: Option<&str>) -> Result<QueueView> {
    let api = project
        .map_or_else(|| Api::<GspQueue>::all(caller.client.clone()), |it| Api::namespaced(caller.client.clone(), it));
    let queues = async { Ok(api.list(&ListParams::default()).await?) };
    let everyones = SiteQuery::default();
    let (sites, queues, pools) = tokio::try_join!(all_sites(caller, project, &everyones), queues, pools(caller))?;
    let places = queues
        .iter()
        .flat_map(|queue| queue.spec.places.iter().map(move |it| ((queue.namespace(), it.site.clone()), it)));
    let places: HashMap<_, _> = places.collect();
    let item = |site: &Arc<Site>| {
        let place = places.get(&(site.namespace(), site.name_any())).copied().filter(|_| is_waiting(site));
        (is_waiting(site) || site.timing().start_time.is_some()).then(|| QueueItem::of(site, place))
    };
    let mut items: Vec<_> = sites.iter().filter_map(item).collect();
    items.sort_by_cached_key(|it| {
        (it.is_waiting(), it.pool.clone(), it.position.unwrap_or(usize::MAX), it.since.clone())
    });
    let others = pools.iter().filter(|_| project.is_some()).map(|pool| pool.without(project.unwrap_or_default()));
    Ok(QueueView { items, other_projects: others.filter(|it| it.held + it.waiting > 0).collect() })
}

impl QueueItem {
    pub fn of(site: &Site, place: Option<&QueuePlace>) -> Self {
        let (status, timing, waits) = (site.status.clone().unwrap_or_default(), site.timing(), is_waiting(site));
        let part = if waits { status.queued.as_ref().and_then(|it| it.pool.as_ref()) } else { site.pool_part() };
        let estimated = status.estimate.as_ref().and_then(|it| Quantity::parse(&it.gpu)).unwrap_or_default();
        let since = if waits { status.queued.as_ref().map(|it| &it.since) } else { timing.start_time.as_ref() };
        let stored = || status.messages().into_iter().filter(|_| waits).map(|it| it.detail).collect();
        let causes: Vec<_> = place.map_or_else(stored, |place| place.causes.clone());
        Self {
            project: site.namespace().unwrap_or_default(),
            name: site.name_any(),
            owner: site.owner_name().map(str::to_owned),
            state: if waits { "Waiting" } else { "Running" }.to_owned(),
            pool: part.map(|it| it.name.clone()).or_else(|| place?.pool.clone()),
            gpus: part.map_or(estimated, |it| Quantity::of_count(it.gpus)).as_f64(),
            time_limit: site.spec.time_limit.as_ref().map(ToString::to_string),
            interruptible: timing.clocks.terms.as_ref().map_or(site.spec.interruptible, |it| it.interruptible),
            since: since.map(|at| at.0.to_string()),
            next_stop_time: timing.next_stop_time.as_ref().filter(|_| !waits).map(|at| at.0.to_string()),
            position: place.map(|it| it.position),
            expected_start_time: place.and_then(|it| it.expected_start_time.as_ref()).map(|at| at.0.to_string()),
            reasons: causes.iter().map(ToString::to_string).collect(),
            sooner: place.iter().flat_map(|it| it.sooner.advice()).map(|it| it.to_string()).collect(),
            details: causes.into_iter().chain(place.iter().flat_map(|it| it.sooner.advice())).collect(),
        }
    }
}

/// The limit that would give a run this much more time than it has been granted.
pub fn extended(site: &Site, by: i64) -> Option<Period> {
    let timing = site.timing();
    let (since, (end, _)) =
        (timing.clocks.run_limit.as_ref().filter(|it| it.policy.is_none())?.since.0, deadline(timing)?);
    Some(Period::of_seconds(end.duration_since(since).as_secs() + by))
}

impl Member {
    /// Empty if it cannot be read.
    pub async fn own_queue(&self) -> QueueSpec {
        let queue =
            Api::<GspQueue>::namespaced(self.caller.client.clone(), &self.project).get_opt(GspQueue::NAME).await;
        queue.ok().flatten().map(|queue| queue.spec).unwrap_or_default()
    }

    /// Nothing unless it waits, and is among the first of its project.
    pub async fn place_of(&self, site: &Site) -> Option<QueuePlace> {
        let places = if is_waiting(site) { self.own_queue().await.places } else { Vec::new() };
        places.into_iter().find(|place| Some(&place.site) == site.metadata.name.as_ref())
    }

    /// Returns the Site once the operator has answered. A limit that is refused stays asked for.
    pub async fn extend(&self, site: &Site, limit: Option<Period>) -> Result<Site> {
        let limit = limit.filter(|_| site.timing().start_time.is_some()).ok_or(Error::NothingToExtend)?;
        let (mut site, began) =
            (self.patch(site, json!({"spec": {"timeLimit": limit}})).await?, std::time::Instant::now());
        let is_answered = |site: &Site| {
            let (timing, terms) = (site.timing(), site.timing().clocks.terms.as_ref());
            let is_granted =
                deadline(timing).map(|(at, _)| at) == timing.clocks.run_limit.as_ref().map(|it| it.deadline.0);
            site.is_status_current(Timestamp::now())
                && (is_granted || terms.is_some_and(|terms| terms.extension_refused))
        };
        while !is_answered(&site) && began.elapsed() < PATIENCE {
            tokio::time::sleep(Duration::from_millis(100)).await;
            site = self.site(&site.name_any()).await?.0;
        }
        Ok(site)
    }
}
