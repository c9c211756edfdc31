//! Keeps the record of usage: looks at what Sites hold when something has changed, and writes the pages that differ.

use std::{collections::HashMap, sync::atomic::Ordering, time::Duration};

use futures::{StreamExt, stream};
use k8s_openapi::jiff::Timestamp;
use kube::{
    Api, Client, ResourceExt,
    api::{DeleteParams, ListParams, Patch, PatchParams},
};
use tokio::time::{Instant, sleep};

use super::state::Controller;
use crate::{
    api::{GspUsage, Key, Site, names},
    backend::Context,
    domain::{
        deadline::stored,
        usage::{Book, Holding, expired_pages, open_pages, rates},
    },
    metrics::METRICS,
    runtime::{LONGEST_RETRY, timed, until_allowed},
};

/// A burst of changes is written once in this time, and times in the record are this exact.
const TICK: Duration = Duration::from_secs(2);
const BETWEEN_SWEEPS: Duration = Duration::from_hours(24);
const WRITES_AT_ONCE: usize = 4;

pub async fn keep_record(controller: &Controller, prober: Client) {
    let context = &controller.context;
    let pages = Api::<GspUsage>::all(context.cluster.client.clone());
    // Before any reconcile has stopped a Site whose time ran out in the outage.
    let (began, held, mut unwatched) = (stored(Timestamp::now()).0, holdings(context), admitted(context));
    until_allowed::<GspUsage>(prober, || ()).await;
    let mut book = open_book(&pages).await;
    let checkpoint = context.term.checkpoint.lock().or(book.last_entry());
    let_watches_start(controller).await;
    let first: HashMap<_, _> =
        held.into_iter().chain(holdings(context).into_iter().filter(|(_, it)| it.since <= began)).collect();
    let known_until = checkpoint.map_or(began, |known| known.min(began));
    unwatched.retain(|site, _| !first.contains_key(site));
    book.doubt(unwatched, known_until, began);
    book.record(first, known_until, began);
    let (mut seen, mut next_sweep, counting, mut known_until) =
        (None, Instant::now(), METRICS.usage.start(), Some(began));
    loop {
        let now = stored(Timestamp::now()).0;
        let changes = Some((context.cluster.pod_changes(), controller.site_changes.load(Ordering::Relaxed)));
        if std::mem::replace(&mut seen, changes) != changes {
            let holdings = holdings(context);
            counting.set_rates(holdings.iter().map(|(site, it)| {
                (
                    [site.namespace.to_string(), it.owner.clone().unwrap_or_default(), it.template.clone()],
                    rates(&it.holds),
                )
            }));
            book.record(holdings, known_until.take().unwrap_or(now), now);
        }
        let is_written = write(&pages, &mut book, now).await;
        if is_written {
            *context.term.checkpoint.lock() = Some(now);
        }
        if next_sweep <= Instant::now() {
            next_sweep = Instant::now() + BETWEEN_SWEEPS;
            let expired = ListParams::default().labels(&expired_pages(now));
            if let Err(error) = timed(pages.delete_collection(&DeleteParams::default(), &expired)).await {
                tracing::warn!(%error, "cannot delete the expired pages of the record of usage");
            }
        }
        sleep(TICK).await;
    }
}

async fn open_book(pages: &Api<GspUsage>) -> Book {
    loop {
        match timed(pages.list(&ListParams::default().labels(&open_pages()))).await {
            Ok(open) => return Book::of(open),
            Err(error) => tracing::warn!(%error, "cannot read the record of usage; trying again"),
        }
        sleep(LONGEST_RETRY).await;
    }
}

/// The pods below a custom kind are known as a Site's only once a reconcile has started the watch of that kind.
async fn let_watches_start(controller: &Controller) {
    let end = Instant::now() + LONGEST_RETRY;
    while controller.kubernetes.queue.depth() > 0 && Instant::now() < end {
        sleep(TICK).await;
    }
    sleep(TICK).await;
}

fn holdings(context: &Context) -> HashMap<Key, Holding> {
    let estimate = context.world.estimator();
    let of_site = |site: &Site| {
        let (key, status) = (Key::of(site), site.status.as_ref()?);
        let (holds, since) = if status.stack.is_some() {
            (status.estimate.clone()?, status.timing.start_time.as_ref()?.0)
        } else {
            let mut pods = context.cluster.running_pods(&key.namespace, &status.resources);
            pods.retain(|pod| pod.placed_at.is_some());
            let since = pods.iter().filter_map(|pod| pod.placed_at).max()?;
            (estimate(&pods), since)
        };
        let (owner, template) = (site.owner_name().map(str::to_owned), site.spec.template_ref.name.clone());
        rates(&holds).iter().any(|&rate| rate > 0.0).then_some((key, Holding { owner, template, holds, since }))
    };
    context.sites.all(|_| true).iter().filter_map(|site| of_site(site)).collect()
}

/// The Sites that are admitted to run, each with its estimate. A Job of one may have come and gone unseen.
fn admitted(context: &Context) -> HashMap<Key, Holding> {
    let of_site = |site: &Site| {
        let (holds, since) = (site.status.as_ref()?.estimate.clone()?, site.timing().start_time.as_ref()?.0);
        let (owner, template) = (site.owner_name().map(str::to_owned), site.spec.template_ref.name.clone());
        Some((Key::of(site), Holding { owner, template, holds, since }))
    };
    context.sites.all(|_| true).iter().filter_map(|site| of_site(site)).collect()
}

/// Returns whether the record now has everything.
async fn write(pages: &Api<GspUsage>, book: &mut Book, now: Timestamp) -> bool {
    let one = async |page: GspUsage| {
        let (name, parameters) = (page.name_any(), PatchParams::apply(names::MANAGER).force());
        timed(pages.patch_metadata(&name, &parameters, &Patch::Apply(&page))).await.map(|_| name)
    };
    let answers: Vec<_> = stream::iter(book.unwritten()).map(one).buffer_unordered(WRITES_AT_ONCE).collect().await;
    answers.iter().flatten().for_each(|name| book.mark_written(name, now));
    let failure = answers.into_iter().find_map(Result::err);
    failure.inspect(|error| tracing::warn!(%error, "cannot write the record of usage; trying again")).is_none()
}
