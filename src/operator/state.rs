//! What the reconcilers share, and which change wakes which of them.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use k8s_openapi::api::coordination::v1::Lease;
use kube::{Client, ResourceExt};
use parking_lot::Mutex;
use tokio::time::sleep;

use super::{
    backend::{Backend, Context, DefaultsCache, Heat, Isolation, Kubernetes, Policies, SavedLogs, Scheduler},
    notices::Outboxes,
    owner,
    policy::idle::Unreadable,
    project::{Features, Projects},
    site::{pending_status::PendingStatuses, wake::Waker},
    webhook::Caches,
};
use crate::cluster::apply::RepairBackoff;
use crate::cluster::inputs::{Catalog, PortPlan, World};
use crate::cluster::runtime::{
    Cluster, Queue, Store, Subscriptions, Tasks, Term, WatchState, gate, shared_footprint, timed,
};
use crate::cluster::sources::offers::is_offered_site;
use crate::core::api::{GspTemplate, Key, PoolPart, Site, unserved_fields};
use crate::core::domain::{project::QUOTA, rollout::Rollouts};
use crate::core::package::ContainerType;
use crate::scheduler::Holder;

/// A burst of Sites changes a template's counts once in this time, not once for each.
const RECOUNT: Duration = Duration::from_secs(1);
/// The same for the size of an owner's Sites, which they can go past meanwhile.
const REWEIGH: Duration = Duration::from_millis(200);

pub struct Controller {
    pub context: Context,
    pub kubernetes: Lane<Kubernetes>,
    pub heat: Lane<Heat>,
    pub templates: Queue,
    pub kinds: Queue,
    pub policies: Queue,
    pub projects: Projects,
    /// By namespace and user name.
    pub owners: Queue,
    pub owners_at_limit: Store<Lease>,
    pub unreadable: Mutex<Unreadable>,
    /// Grows when any Site changes.
    pub site_changes: AtomicU64,
    pub outboxes: Outboxes,
    pub waker: Waker,
    pub pending: PendingStatuses,
    pub rollouts: Rollouts,
    /// Why the cluster does not suit this release, or has not been looked at yet.
    unsynced: Mutex<Option<String>>,
}

/// A backend, and the queue of its Sites.
pub struct Lane<B> {
    pub backend: B,
    pub queue: Arc<Queue>,
}

impl Caches for Controller {
    fn when_synced(&self) -> Option<&Context> {
        self.doubt().is_none().then_some(&self.context)
    }
}

impl Controller {
    pub fn start(ungated: Client, features: Features, term: Arc<Term>, tasks: &Tasks) -> Arc<Self> {
        let client = gate::guarded(ungated.clone(), term.clone());
        let world = World::new(&client);
        let (queue, sites) = (Arc::new(Queue::new("Site")), world.sites.clone());
        let scheduler = Arc::new(Scheduler::new(&client));
        let told = scheduler.clone();
        let waker = Waker { sites: sites.clone(), queue: queue.clone() };
        let subscribed = waker.clone();
        let subscriptions = Arc::new(Subscriptions::new(move |mut sites| {
            // A project looks through a view that has no Site's name, and is woken by its own watches.
            sites.retain(|site| !site.name.is_empty());
            subscribed.wake(sites);
        }));
        let (owners_at_limit, projects) = (owner::leases(&client), Projects::new(&client, features));
        let context = Context {
            catalog: Catalog::new(&client),
            world,
            policies: Policies::new(&client),

            isolation: Isolation::new(&client),
            defaults: DefaultsCache::new(&client),
            cluster: Cluster::watched(client, ungated, subscriptions, Box::new(move |it| told.reconsider(it)), tasks),
            sites,
            scheduler,
            repairs: RepairBackoff::default(),
            saved_logs: SavedLogs::default(),
            idle_gpus: Mutex::default(),
            term,
        };
        let controller = Arc::new(Self {
            context,
            kubernetes: Lane { backend: Kubernetes, queue },
            heat: Lane { backend: Heat::default(), queue: Arc::new(Queue::new("Stack")) },
            templates: Queue::new("GspTemplate"),
            kinds: Queue::new("GspKind"),
            policies: Queue::new("GspPolicy"),
            projects,
            owners: Queue::new("Owner"),
            owners_at_limit,
            unreadable: Mutex::default(),
            site_changes: AtomicU64::new(0),
            outboxes: Outboxes::default(),
            waker,
            pending: PendingStatuses::default(),
            rollouts: Rollouts::default(),
            unsynced: Mutex::new(WatchState::Listing.doubt()),
        });
        let watching = controller.clone();
        tasks.spawn("watch Sites and what they draw on", async move { Box::pin(watching.watch()).await });
        controller
    }

    pub fn queue_of(&self, backend: ContainerType) -> &Queue {
        match backend {
            ContainerType::Docker => &self.kubernetes.queue,
            ContainerType::Vm => &self.heat.queue,
        }
    }

    /// Returns if any of the watches does.
    async fn watch(&self) {
        let Context { cluster, catalog, sites, world, scheduler, defaults, policies, .. } = &self.context;
        let subscriptions = &cluster.subscriptions;
        let policy_changed = |is_concerned: &dyn Fn(&Site) -> bool| {
            self.waker.wake(sites.all(is_concerned).iter().map(|site| Key::of(&**site)).collect());
            self.recount_policies(Duration::ZERO);
        };
        let policies = policies.watch(policy_changed, |project, concerns_sites| {
            self.projects.wake(project);
            scheduler.reconsider_pools(true);
            scheduler.reconsider(Some(project));
            if concerns_sites {
                self.wake_sites_in(project);
            }
        });
        let sites = sites.watch(|site, before| {
            self.site_changes.fetch_add(1, Ordering::Relaxed);

            if before.is_none() {
                self.recount_policies(RECOUNT);
            }
            if before.is_none_or(|before| before.resource_version() != site.resource_version()) {
                self.waker.wake(vec![Key::of(site)]);
            }
            // Even the echo of its own status is news to the Sites that use it.
            subscriptions.notify(World::site_topic(&Key::of(site)));
            if before.into_iter().chain([site]).any(is_offered_site) {
                subscriptions.notify(World::offers_topic(&Key::of(site).namespace));
            }
            if before.is_none_or(|before| before.size() != site.size()) {
                self.weigh_owner_of(site);
            }
            self.templates.add_after(&Key::new("", &site.spec.template_ref.name), RECOUNT);
        });
        let templates = catalog.templates.watch(|template, before| {
            // The echo of its own status write would otherwise recount a burst as fast as the server answers.
            let edition = |template: &GspTemplate| (template.uid(), template.metadata.generation);
            let is_edited = before.is_none_or(|before| edition(before) != edition(template));
            self.templates.add_after(&Key::of(template), if is_edited { Duration::ZERO } else { RECOUNT });
            catalog.announce(&template.name_any(), subscriptions);
        });
        let revisions = catalog.revisions.watch(|revision, _| {
            self.templates.add(&Key::new("", &revision.spec.template));
            catalog.announce(&revision.spec.template, subscriptions);
        });
        let kinds = world.kinds.watch(|kind, _| {
            world.publish_rules(cluster);
            self.kinds.add(&Key::of(kind));
        });
        tokio::select! {
            () = kinds => {}
            () = policies => {}
            () = sites => {}
            () = templates => {}
            () = revisions => {}
            () = self.owners_at_limit.watch(|lease, _| owner::holder(lease).iter().for_each(|it| self.owners.add(it))) => {}
            () = self.context.isolation.watch(subscriptions) => {}
            () = scheduler.quotas.watch(|quota, before| {
                if before.is_none_or(|before| before.spec != quota.spec) {
                    scheduler.reconsider(quota.metadata.namespace.as_deref());
                }
                if quota.name_any() == QUOTA {
                    self.projects.queue.add_after(&Key::new("", &Key::of(quota).namespace), RECOUNT);
                }
            }) => {}
            () = self.projects.watch() => {}
            () = defaults.watch(subscriptions) => {}
            () = world.watch(subscriptions, |site| self.waker.wake(vec![site]), || self.wake_templates_and_projects(), || scheduler.reconsider_pools(true)) => {}
            () = scheduler.pools.watch(subscriptions, |is_reshaped| scheduler.reconsider_pools(is_reshaped)) => {}
        }
    }

    /// Why nothing may be decided now: a kind that decisions need has not been listed, or cannot be.
    pub fn doubt(&self) -> Option<String> {
        let Context { cluster, catalog, world, scheduler, defaults, policies, isolation, .. } = &self.context;
        let (templates, revisions) = (&catalog.templates.state, &catalog.revisions.state);
        let others = [
            templates,
            revisions,
            &scheduler.quotas.state,
            &scheduler.pools.store.state,
            &scheduler.pools.reservations.state,
            isolation.state(),
            cluster.pods_state(),
            &self.owners_at_limit.state,
        ];
        let all = world
            .states()
            .into_iter()
            .chain(policies.states())
            .chain(defaults.states())
            .chain(others)
            .chain(self.projects.states());
        let mut doubts: Vec<_> = all.filter_map(|state| state.borrow().doubt()).collect();
        doubts.extend(self.unsynced.lock().clone());
        doubts.sort();
        doubts.dedup();
        (!doubts.is_empty()).then(|| doubts.join("; "))
    }

    /// Returns once there is no doubt.
    pub async fn sync(&self) {
        while let Err(why) = self.check_cluster().await {
            tracing::warn!(why, "cannot start yet");
            *self.unsynced.lock() = Some(why);
            sleep(Duration::from_secs(2)).await;
        }
        *self.unsynced.lock() = None;
        let mut said = WatchState::Listing.doubt();
        while let Some(doubt) = self.doubt() {
            if said.replace(doubt.clone()).as_ref() != Some(&doubt) {
                tracing::error!(doubt, "not ready, so nothing is changed");
            }
            sleep(Duration::from_millis(20)).await;
        }
    }

    /// An earlier release's CRDs would silently drop fields that decisions need.
    async fn check_cluster(&self) -> Result<(), String> {
        let cluster = &self.context.cluster;
        cluster.sync().await.map_err(|fault| fault.to_string())?;
        let request =
            http::Request::get("/openapi/v3/apis/gsp.io/v1alpha1").body(Vec::new()).map_err(|it| it.to_string())?;
        let document = timed(cluster.client.request(request)).await;
        let cure = "run: gsp crds | kubectl apply --server-side -f -";
        let unserved = unserved_fields(
            &document.map_err(|error| format!("the CRDs cannot be read ({error}); if they are absent, {cure}"))?,
        );
        if unserved.is_empty() { Ok(()) } else { Err(format!("the CRDs lack {}; {cure}", unserved.join(", "))) }
    }

    pub async fn until_in_doubt(&self) {
        while self.doubt().is_none() {
            sleep(Duration::from_millis(250)).await;
        }
    }

    /// Forgets what another leader may have changed since, and reconciles everything: also what has gone, but has
    /// left ports or revisions behind.
    pub fn start_afresh(&self) {
        let Context { catalog, cluster, sites, world, scheduler, policies, .. } = &self.context;
        self.pending.clear();
        self.rollouts.clear();
        self.kubernetes.backend.reset();
        self.heat.backend.reset();
        // Kubernetes enforces a quota itself, whatever the watches have missed.
        if !policies.store.all(|policy| policy.spec.per_owner.is_some()).is_empty() {
            cluster.relist_workloads();
        }
        self.recount_policies(Duration::ZERO);
        let sites = sites.all(|_| true);
        // A stack's status is stored before each request to its cloud, which may be slow, so nobody waits for it.
        let (platform, is_stack) =
            (world.platform(), |site: &Site| self.context.container_type(site) == ContainerType::Vm);
        scheduler.pools.forget();
        let pools = scheduler.pools.all(&self.context);
        let footprint =
            |part: &PoolPart| Some(shared_footprint(pools.iter().find(|it| *it.name == part.name)?.footprint(part)));
        scheduler.recover(
            &sites,
            |site| Holder::from_status(site, &platform.spec.gpu.resource, is_stack(site), footprint),
            |site| !is_stack(site),
        );
        self.waker.wake(sites.iter().map(|site| Key::of(&**site)).chain(PortPlan::holders(world)).collect());
        for site in &sites {
            self.weigh_owner_of(site);
        }
        for owner in self.owners_at_limit.all(|_| true).iter().filter_map(|lease| owner::holder(lease)) {
            self.owners.add(&owner);
        }
        self.wake_templates_and_projects();
        for namespace in policies.namespaces.all(|_| true) {
            self.projects.wake(&namespace.name_any());
        }
        for kind in world.kinds.all(|_| true) {
            self.kinds.add(&Key::of(&*kind));
        }
        for revision in catalog.revisions.all(|_| true) {
            self.templates.add(&Key::new("", &revision.spec.template));
        }
    }

    /// Its labels may also have brought them under other policies.
    pub fn wake_sites_in(&self, project: &str) {
        let sites = self.context.sites.within(project);
        if !sites.is_empty() {
            self.waker.wake(sites.iter().map(|site| Key::of(&**site)).collect());
            self.recount_policies(Duration::ZERO);
        }
    }

    fn weigh_owner_of(&self, site: &Site) {
        if let Some(owner) = site.owner_name() {
            self.owners.add_after(&Key::new(&Key::of(site).namespace, owner), REWEIGH);
        }
    }

    pub fn recount_policies(&self, delay: Duration) {
        for policy in self.context.policies.store.all(|_| true) {
            self.policies.add_after(&Key::of(&*policy), delay);
        }
    }

    /// Those that draw on the platform. Sites subscribe to it.
    fn wake_templates_and_projects(&self) {
        for project in self.context.policies.projects.all(|_| true) {
            self.projects.wake(&project.name_any());
        }
        for template in self.context.catalog.templates.all(|_| true) {
            self.templates.add(&Key::of(&*template));
        }
    }
}
