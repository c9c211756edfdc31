//! What plans draw on besides the Site and its template, and which Sites each change wakes.

use std::sync::Arc;

use k8s_openapi::api::{
    coordination::v1::Lease,
    core::v1::{Node, NodeCondition, NodeSpec, NodeStatus},
};
use kube::{Client, ResourceExt};
use tokio::sync::watch::Sender;

use super::{leases, outside::Outside};
use crate::cluster::runtime::{
    Cluster, PodSummary, ProjectLocks, RequestError, Store, Subscriptions, Topic, WatchState,
};
use crate::core::api::{Estimate, Fault, GspFlavor, GspKind, GspPlatform, Key, Module, PlatformSpec, Reason, Site};
use crate::core::render::Demand;

pub struct World {
    pub platforms: Store<GspPlatform>,
    pub kinds: Store<GspKind>,
    /// Only the operator watches these.
    pub sites: Arc<Store<Site>>,
    pub(super) flavors: Store<GspFlavor>,
    pub nodes: Store<Node>,
    /// One for each port that is given out, in the operator's namespace.
    pub(super) leases: Store<Lease>,
    pub outside: Arc<Outside>,
    /// Held while ports are taken, so that two Sites cannot both take a project's last.
    pub(super) taking_ports: ProjectLocks,
}

#[derive(Hash)]
pub(super) enum Change {
    Platform,
    Flavors,
    Nodes,
    Ports,
}

impl Change {
    pub(super) fn topic(&self) -> Topic {
        Topic::new(self)
    }
}

impl World {
    pub fn new(client: &Client) -> Self {
        Self {
            platforms: Store::new(client),
            kinds: Store::new(client),
            sites: Arc::new(Store::of_sites(client)),
            flavors: Store::new(client),
            nodes: Store::new(client).trimmed(trim_node),
            leases: Store::new(client).local().labelled(leases::LABEL).indexed_by(leases::site_of),
            outside: Arc::default(),
            taking_ports: ProjectLocks::default(),
        }
    }

    /// Returns if any of the watches does.
    pub async fn watch(
        &self,
        subscriptions: &Subscriptions,
        wake: impl Fn(Key),
        platform_changed: impl Fn(),
        nodes_changed: impl Fn(),
    ) {
        let notify = |change: Change| subscriptions.notify(change.topic());
        let platforms = self.platforms.watch(|platform, before| {
            // Its status is news to nobody.
            if before.is_none_or(|before| {
                (before.uid(), before.metadata.generation) != (platform.uid(), platform.metadata.generation)
            }) {
                notify(Change::Platform);
                platform_changed();
            }
        });
        let nodes = self.nodes.watch(|node, before| {
            let is_same = |before: &Node| {
                (before.labels(), &before.spec, &before.status) == (node.labels(), &node.spec, &node.status)
            };
            if !before.is_some_and(is_same) {
                notify(Change::Nodes);
                nodes_changed();
            }
        });
        let leases = self.leases.watch(|lease, before| {
            // Its holder frees it if the Site has gone, and takes it again if the Lease has.
            if let Some(held) = leases::Held::of(lease).filter(|_| before.is_none()) {
                wake(held.site);
                notify(Change::Ports);
            }
        });
        tokio::select! {
            () = platforms => {}
            () = self.flavors.watch(|_, _| notify(Change::Flavors)) => {}
            () = nodes => {}
            () = leases => {}
        }
    }

    pub async fn load(&self, with_nodes: bool) -> Result<(), RequestError> {
        let nodes = async { if with_nodes { self.nodes.load().await } else { Ok(()) } };
        tokio::try_join!(self.platforms.load(), self.kinds.load(), self.flavors.load(), nodes).map(drop)
    }

    pub fn states(&self) -> [&Sender<WatchState>; 6] {
        [
            &self.sites.state,
            &self.platforms.state,
            &self.kinds.state,
            &self.flavors.state,
            &self.nodes.state,
            &self.leases.state,
        ]
    }

    pub fn publish_rules(&self, cluster: &Cluster) {
        cluster.change_rules(|rules| rules.publish(self.kinds.all(|_| true).iter().map(AsRef::as_ref)));
    }

    /// The resources that flavors count as GPUs, beside the platform's.
    pub fn flavors_resources(&self) -> Vec<String> {
        self.flavors.all(|_| true).iter().filter_map(|flavor| flavor.spec.resources.counted_as()).collect()
    }

    /// What the pods take together, in cores, memory and GPUs.
    pub fn estimator(&self) -> impl Fn(&[Arc<PodSummary>]) -> Estimate + use<> {
        let (platform, of_flavors) = (self.platform(), self.flavors_resources());
        move |pods| {
            let demand = pods.iter().map(|pod| &*pod.demand).sum::<Demand>();
            demand.estimate(&platform.spec.gpu, |name| of_flavors.iter().any(|it| it == name))
        }
    }

    pub fn check_module(&self, module: Module) -> Result<(), Fault> {
        let cure = format!("the package needs the module {module:?}; add it to spec.modules of GspPlatform/default");
        self.platform()
            .spec
            .modules
            .contains(&module)
            .then_some(())
            .ok_or_else(|| Fault::new(Reason::ModuleDisabled, cure))
    }

    pub fn site_topic(site: &Key) -> Topic {
        Topic::new(("used", site))
    }

    /// Notified when a Site that the project offers to its members changes.
    pub fn offers_topic(namespace: &str) -> Topic {
        Topic::new(("offered Sites", namespace))
    }

    pub fn platform_topic() -> Topic {
        Change::Platform.topic()
    }

    pub fn platform(&self) -> Arc<GspPlatform> {
        self.platforms
            .named(GspPlatform::NAME)
            .unwrap_or_else(|| Arc::new(GspPlatform::new(GspPlatform::NAME, PlatformSpec::default())))
    }
}

/// Leaves only what the labels and the pools read, so that a heartbeat changes nothing.
fn trim_node(node: &mut Node) {
    let (NodeSpec { unschedulable, taints, .. }, status) =
        (node.spec.take().unwrap_or_default(), node.status.take().unwrap_or_default());
    let ready = status.conditions.into_iter().flatten().filter(|it| it.type_ == "Ready");
    let ready =
        ready.map(|NodeCondition { type_, status, .. }| NodeCondition { type_, status, ..NodeCondition::default() });
    node.spec = Some(NodeSpec { unschedulable, taints, ..NodeSpec::default() });
    node.status = Some(NodeStatus {
        allocatable: status.allocatable,
        conditions: Some(ready.collect()),
        ..NodeStatus::default()
    });
}
