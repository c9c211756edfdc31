//! Reads the whole cluster's use of CPU and GPUs now and then, and wakes the Sites that have come near an idle stop.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use crate::cluster::runtime::{PodSummary, Stage};
use crate::cluster::sources::activity;
use crate::core::api::{GspPolicy, Key, Quantity, Site, StopCause};
use crate::core::domain::policy::{
    Cover,
    idle::{self, PodUse, Reading, Signal},
};
use crate::operator::{
    backend::{Context, QuietKey},
    state::Controller,
};

const SOONEST: Duration = Duration::from_secs(2);
/// As often as metrics-server takes a sample by default, so that none is missed.
const LATEST: Duration = Duration::from_secs(15);
/// Longer than the usual time between two scrapes of DCGM.
const GPU_WINDOW: Duration = Duration::from_mins(1);

/// By policy: each signal that cannot be read, and why.
pub type Unreadable = HashMap<String, BTreeMap<Signal, String>>;

/// A running Site under some policy with `idle`.
struct Watched {
    site: Arc<Site>,
    covers: Vec<Cover>,
    /// A pod that is still pulling its image, or running its init containers, gives no sign either way.
    is_up: bool,
    /// Whether a running Site uses it, as an app does its database.
    is_used: bool,
    pods: Vec<(Key, PodUse)>,
}

pub async fn watch(controller: &Controller) {
    let policies = &controller.context.policies;
    policies.quiet.lock().clear();
    loop {
        let with_idle = policies.store.all(|policy| policy.spec.idle.is_some());
        let periods =
            with_idle.iter().flat_map(|policy| &policy.spec.idle).map(|idle| idle.after.length().unsigned_abs());
        let shortest = periods.min();
        let unreadable = match shortest {
            Some(shortest) => poll(controller, shortest.clamp(SOONEST, GPU_WINDOW)).await,
            None => Unreadable::new(),
        };
        if std::mem::replace(&mut *controller.unreadable.lock(), unreadable.clone()) != unreadable {
            controller.recount_policies(Duration::ZERO);
        }
        tokio::time::sleep((shortest.unwrap_or_default() / 4).clamp(SOONEST, LATEST)).await;
    }
}

fn watched(context: &Context) -> Vec<Watched> {
    let (estimate, running) = (context.world.estimator(), context.sites.all(|site| site.timing().start_time.is_some()));
    let chosen_by = |site: &Arc<Site>| {
        let names = site.status.iter().flat_map(|status| &status.uses);
        names.map(|name| Key::new(&Key::of(&**site).namespace, name)).collect::<Vec<_>>()
    };
    // One that waits for a node, or cannot start, uses nothing.
    let is_at_work = |site: &&Arc<Site>| {
        let Some(status) = site.status.as_ref().filter(|status| !status.uses.is_empty()) else { return false };
        let pods = context.cluster.running_pods(&Key::of(&***site).namespace, &status.resources);
        let is_up = |pod: &Arc<PodSummary>| {
            matches!(pod.stage, Stage::Running | Stage::Ready) && !context.cluster.is_stuck(pod)
        };
        pods.is_empty() || pods.iter().any(is_up)
    };
    let used: HashSet<_> = running.iter().filter(is_at_work).flat_map(chosen_by).collect();
    let of_site = |site: Arc<Site>| {
        let (status, namespace) = (site.status.as_ref()?, site.metadata.namespace.as_deref()?);
        let mut covers = context.policies.covering(&site);
        covers.retain(|cover| cover.policy.spec.idle.is_some());
        let mut pods = context.cluster.running_pods(namespace, &status.resources);
        let is_stuck = |pod: &PodSummary| pod.placed_at.is_none() || context.cluster.is_stuck(pod);
        // A server that has lost its node and finds no other only takes up quota. Work, or a new Site, is waiting.
        let is_stranded = pods.iter().all(|pod| pod.placed_at.is_none() && pod.trouble.is_some())
            && !(status.timing.clocks.awaits_pod || site.has_unfinished_work());
        pods.retain(|pod| pod.placed_at.is_some() || is_stranded);
        let is_up = pods.iter().all(|pod| matches!(pod.stage, Stage::Running | Stage::Ready) || is_stuck(pod));
        let held = |pod: &Arc<PodSummary>| {
            let gpus = Quantity::parse(&estimate(std::slice::from_ref(pod)).gpu).unwrap_or_default();
            let gpus_held = gpus.rounded_up().try_into().unwrap_or(usize::MAX);
            (Key::new(namespace, &pod.name), PodUse { gpus_held, is_stuck: is_stuck(pod), ..PodUse::default() })
        };
        let is_watched = !covers.is_empty() && (!pods.is_empty() || status.stack.is_some());
        let is_used = used.contains(&Key::of(&*site));
        is_watched.then(|| Watched {
            covers,
            is_up,
            is_used,
            pods: pods.iter().map(held).collect(),
            site: site.clone(),
        })
    };
    running.into_iter().filter_map(of_site).collect()
}

async fn read_if<T: Default, E>(is_needed: bool, read: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    if is_needed { read.await } else { Ok(T::default()) }
}

async fn poll(controller: &Controller, gpu_window: Duration) -> Unreadable {
    let (context, platform) = (&controller.context, controller.context.world.platform());
    let watched = watched(context);
    let asks_of_gpus = |policy: &GspPolicy| policy.spec.idle.as_ref().is_some_and(|idle| idle.gpu_percent.is_some());
    let needs_gpus = |it: &Watched| {
        it.pods.iter().any(|(_, pod)| pod.gpus_held > 0) && it.covers.iter().any(|it| asks_of_gpus(&it.policy))
    };
    let client = &context.cluster.client;
    let (cpu, gpus, visits) = tokio::join!(
        read_if(watched.iter().any(|it| !it.pods.is_empty()), activity::cpu(client)),
        read_if(watched.iter().any(needs_gpus), activity::gpus(platform.spec.metrics.as_ref(), gpu_window)),
        read_if(watched.iter().any(|it| it.site.exposed().is_some()), activity::visits(client)),
    );

    let (now, mut quiet, mut woken) = (Timestamp::now(), HashMap::new(), Vec::new());
    let mut unknown = BTreeMap::<_, usize>::new();
    for Watched { site, covers, is_up, is_used, pods } in &watched {
        let use_of = |(pod, held): &(Key, PodUse)| PodUse {
            cpu: cpu.as_ref().ok().filter(|_| *is_up).and_then(|all| all.get(pod).copied()),

            gpu_percents: gpus.as_ref().ok().and_then(|all| all.get(pod).cloned()).unwrap_or_default(),
            ..held.clone()
        };
        let pods: Vec<_> = pods.iter().map(use_of).collect();
        let visited = visits.as_ref().ok().and_then(|all| all.get(site.metadata.uid.as_ref()?).copied());
        for before in covers {
            let Some(marks) = &before.policy.spec.idle else { continue };
            let reading = match idle::read(marks, &pods, now) {
                _ if *is_used => Reading::Busy,
                Reading::Quiet(_) if visits.is_err() && site.exposed().is_some() => {
                    Reading::Unknown(vec![Signal::Traffic])
                }
                reading => reading,
            };
            if let Reading::Unknown(signals) = &reading {
                for &signal in signals {
                    *unknown.entry((before.policy.name_any(), signal)).or_default() += 1;
                }
            }
            let after = Cover { quiet: idle::extend(before.quiet, &reading, visited, now), ..before.clone() };
            quiet.extend(after.quiet.map(|stretch| (QuietKey::of(site, &after.policy), stretch)));
            if idle::stop(before, site.timing()) != idle::stop(&after, site.timing()) {
                woken.push(Key::of(&**site));
            }
        }
    }
    *context.policies.quiet.lock() = quiet;
    // One that is no longer watched must take its announced stop back.
    let announced = context.sites.all(|site| site.timing().next_stop_by == Some(StopCause::Idle));
    let is_quiet = |site: &Site| context.policies.covering(site).iter().any(|cover| cover.quiet.is_some());
    woken.extend(announced.iter().filter(|site| !is_quiet(site)).map(|site| Key::of(&**site)));
    controller.waker.wake(woken);

    let mut unreadable = Unreadable::new();
    for ((policy, signal), sites) in unknown {
        let (failure, lacking) = match signal {
            Signal::Traffic => (visits.as_ref().err(), ""),
            Signal::Cpu => (
                cpu.as_ref().err(),
                "metrics.k8s.io has no fresh sample of a pod, as of one that has yet to start, or the Site is a Heat stack",
            ),
            Signal::Gpu => (gpus.as_ref().err(), "Prometheus has no fresh series for a GPU that is held"),
        };
        let why = failure.map_or_else(|| lacking.to_owned(), ToString::to_string);
        let words = format!(
            "{} use is unknown for {sites} of its running Sites, so those are not stopped for being idle: {why}",
            signal.name()
        );
        unreadable.entry(policy).or_default().insert(signal, words);
    }
    unreadable
}
