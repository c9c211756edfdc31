//! Finds the GPUs that Sites hold and do not use, for their statuses. It stops nothing.

use std::{collections::HashMap, time::Duration};

use k8s_openapi::jiff::Timestamp;

use super::{
    backend::{Context, Run},
    state::Controller,
};
use crate::cluster::sources::activity;
use crate::core::api::{Key, Metrics, Site};
use crate::core::domain::Fact;

const WINDOW: Duration = Duration::from_mins(15);
const BUSY_PERCENT: f64 = 5.0;
const BETWEEN_LOOKS: Duration = Duration::from_mins(1);
const TICK: Duration = Duration::from_secs(2);

pub fn of(run: &Run) -> Fact {
    let known = run.context.idle_gpus.lock().as_ref().map(|all| all.get(run.view.site).copied());
    Fact::IdleGpus(known.unwrap_or(run.status.idle_gpus).filter(|_| run.status.timing.start_time.is_some()))
}

pub async fn watch(Controller { context, waker, .. }: &Controller) {
    context.idle_gpus.lock().take();
    loop {
        let platform = context.world.platform();
        let idle = match &platform.spec.metrics {
            Some(metrics) => find(context, metrics).await,
            None => HashMap::new(),
        };
        let is_stale =
            |site: &Site| site.status.as_ref().and_then(|it| it.idle_gpus) != idle.get(&Key::of(site)).copied();
        let is_news = context.idle_gpus.lock().as_ref() != Some(&idle);
        let stale = if is_news { context.sites.all(is_stale) } else { Vec::new() };
        *context.idle_gpus.lock() = Some(idle);
        if !stale.is_empty() {
            waker.wake(stale.iter().map(|site| Key::of(&**site)).collect());
            context.scheduler.reconsider_pools(false);
        }
        tokio::time::sleep(if platform.spec.metrics.is_some() { BETWEEN_LOOKS } else { TICK }).await;
    }
}

/// A GPU whose use is unknown is not idle.
async fn find(context: &Context, metrics: &Metrics) -> HashMap<Key, i64> {
    let is_old = |at: Timestamp| Timestamp::now().duration_since(at).unsigned_abs() >= WINDOW;
    let has_gpus =
        |site: &Site| site.status.as_ref().and_then(|it| it.estimate.as_ref()).is_some_and(|it| it.gpu != "0");
    let sites =
        context.sites.all(|site| has_gpus(site) && site.timing().start_time.as_ref().is_some_and(|at| is_old(at.0)));
    if sites.is_empty() {
        return HashMap::new();
    }
    let gpu_query =
        metrics.gpu_query.as_ref().map(|query| format!("max_over_time(({query}\n)[{}s:30s])", WINDOW.as_secs()));
    let percents = activity::gpus(Some(&Metrics { gpu_query, ..metrics.clone() }), WINDOW).await.unwrap_or_default();
    let of_site = |site: &Site| {
        let key = Key::of(site);
        let pods = context.cluster.running_pods(&key.namespace, &site.status.as_ref()?.resources);
        let each = pods.iter().filter_map(|pod| percents.get(&Key::new(&key.namespace, &pod.name))).flatten();
        let count = i64::try_from(each.filter(|&&percent| percent < BUSY_PERCENT).count()).ok()?;
        (count > 0).then_some((key, count))
    };
    sites.iter().filter_map(|site| of_site(site)).collect()
}
