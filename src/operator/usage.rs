//! Keeps the record of usage: looks at what Sites hold when something has changed, and writes the pages that differ.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::atomic::Ordering,
    time::Duration,
};

use futures::{StreamExt, stream};
use k8s_openapi::jiff::Timestamp;
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, ListParams, Patch, PatchParams},
};
use tokio::time::{Instant, sleep};

use super::{backend::Context, budgets::Budgets, state::Controller};
use crate::cluster::metrics::METRICS;
use crate::cluster::runtime::{LONGEST_RETRY, Membership, timed};
use crate::core::api::{GspUsage, Key, Quantity, Site, SiteStatus, names};
use crate::core::domain::{
    deadline::stored,
    usage::{Book, Holding, expired_pages, open_pages, rates},
};
use crate::core::params::Shape;

/// A burst of changes is written once in this time, and times in the record are this exact.
const TICK: Duration = Duration::from_secs(2);
const BETWEEN_SWEEPS: Duration = Duration::from_hours(24);
const WRITES_AT_ONCE: usize = 4;
/// A span has room for the names of this many.
const MOST_FLAVORS: usize = 4;

pub async fn keep_record(controller: &Controller) {
    let context = &controller.context;
    let pages = Api::<GspUsage>::all(context.cluster.client.clone());
    // Before any reconcile has stopped a Site whose time ran out in the outage.
    let (began, held, mut unwatched) =
        (stored(Timestamp::now()).0, holdings(context, &Book::default()), admitted(context));

    let mut book = open_book(&pages).await;
    let checkpoint = context.term.checkpoint.lock().or(book.last_entry());
    let_watches_start(controller).await;
    let first: HashMap<_, _> =
        held.into_iter().chain(holdings(context, &book).into_iter().filter(|(_, it)| it.since <= began)).collect();
    let known_until = checkpoint.map_or(began, |known| known.min(began));
    unwatched.retain(|site, _| !first.contains_key(site));
    book.doubt(unwatched, known_until, began);
    book.record(first, known_until, began);
    let mut budgets = Budgets::new(known_until);
    let (mut seen, mut next_sweep, counting, mut known_until) =
        (None, Instant::now(), METRICS.usage.start(), Some(began));
    loop {
        let now = stored(Timestamp::now()).0;
        let pool_rates: Vec<_> =
            context.scheduler.pools.store.all(|_| true).iter().map(|pool| pool.spec.rate).collect();
        let changes =
            Some((context.cluster.pod_changes(), controller.site_changes.load(Ordering::Relaxed), pool_rates));
        if std::mem::replace(&mut seen, changes.clone()) != changes {
            let holdings = holdings(context, &book);
            counting.set_rates(holdings.iter().map(|(site, it)| {
                (
                    [site.namespace.to_string(), it.owner.clone().unwrap_or_default(), it.template.clone()],
                    rates(&it.holds),
                )
            }));
            context.scheduler.past_use.follow(&holdings, &context.scheduler.pools.all(context), now);
            book.record(holdings, known_until.take().unwrap_or(now), now);
        }
        budgets.follow(controller, &book, now).await;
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

/// A Site that has gone holds what its pods still do. Its open span in the book says whose it was.
fn holdings(context: &Context, book: &Book) -> HashMap<Key, Holding> {
    let (estimate, mut labelled) = (context.world.estimator(), HashMap::<_, Vec<_>>::new());
    for pod in context.cluster.labelled_pods(|_| true) {
        labelled.entry(pod.groups().map(|[_, site]| site)).or_default().push(pod);
    }
    let all_pools = context.scheduler.pools.all(context);
    let holding = |key: &Key,
                   owner: Option<&str>,
                   template: &str,
                   flavor: &dyn Fn() -> Option<String>,
                   status: Option<&SiteStatus>| {
        let (mut pools, mut pool_rates) = (BTreeMap::new(), BTreeMap::new());
        let (holds, since) = if let Some(status) = status.filter(|status| status.stack.is_some()) {
            (status.estimate.clone()?, status.timing.start_time.as_ref()?.0)
        } else {
            let mut pods = context.cluster.running_pods(&key.namespace, status.map_or(&[], |status| &status.resources));
            let group = Membership::group(&key.namespace, &names::owner_hash(owner), &key.name);
            let strays =
                labelled.get(&Some(group)).into_iter().flatten().filter(|pod| !pods.iter().any(|it| it.uid == pod.uid));
            pods.extend(strays.cloned().collect::<Vec<_>>());
            pods.retain(|pod| pod.placed_at.is_some());
            for pool in all_pools.iter() {
                let on_its_nodes = pods.iter().filter(|pod| pod.node.as_ref().is_some_and(|node| pool.has_node(node)));
                let gpus = on_its_nodes.fold(Quantity::ZERO, |sum, pod| sum.plus(pod.demand.get(&pool.resource)));
                pools.extend((gpus > Quantity::ZERO).then(|| (pool.name.to_string(), gpus)));
                let rate = pool.spec.rate.filter(|&rate| rate != Quantity::ONE && gpus > Quantity::ZERO);
                pool_rates.extend(rate.map(|rate| (pool.name.to_string(), rate)));
            }
            (estimate(&pods), pods.iter().filter_map(|pod| pod.placed_at).max()?)
        };
        let (owner, template) = (owner.map(str::to_owned), template.to_owned());
        rates(&holds).iter().any(|&rate| rate > 0.0).then(|| {
            (key.clone(), Holding { owner, template, holds, flavor: flavor(), pools, rates: pool_rates, since })
        })
    };
    let departed = book.open_spans().filter(|(site, _)| context.sites.get(site).is_none());
    let departed = departed.filter_map(|(site, span)| {
        holding(&site, span.owner.as_deref(), &span.template, &|| span.flavor.clone(), None)
    });
    let of_site = |site: &Site| {
        holding(
            &Key::of(site),
            site.owner_name(),
            &site.spec.template_ref.name,
            &|| flavor_of(context, site),
            site.status.as_ref(),
        )
    };
    departed.chain(context.sites.all(|_| true).iter().filter_map(|site| of_site(site))).collect()
}

fn flavor_of(context: &Context, site: &Site) -> Option<String> {
    let (package, values) = (context.catalog.package_of(site)?, &site.status.as_ref()?.parameters);
    let parameters = package.example_schema().parameters.values().filter(|it| it.shape() == Shape::Flavor);
    let names: BTreeSet<_> = parameters.filter_map(|it| values.get(&it.name)?.as_str()).collect();
    Some(names.into_iter().take(MOST_FLAVORS).collect::<Vec<_>>().join("+")).filter(|names| !names.is_empty())
}

/// The Sites that are admitted to run, each with its estimate. A Job of one may have come and gone unseen.
fn admitted(context: &Context) -> HashMap<Key, Holding> {
    let of_site = |site: &Site| {
        let (holds, since) = (site.status.as_ref()?.estimate.clone()?, site.timing().start_time.as_ref()?.0);
        let (owner, template) = (site.owner_name().map(str::to_owned), site.spec.template_ref.name.clone());
        Some((
            Key::of(site),
            Holding {
                owner,
                template,
                holds,
                flavor: flavor_of(context, site),
                pools: BTreeMap::new(),
                rates: BTreeMap::new(),
                since,
            },
        ))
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
