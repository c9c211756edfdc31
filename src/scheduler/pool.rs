//! The constraint of a GspPool: its nodes, its times, and each project's guarantee and limit.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use k8s_openapi::{api::core::v1::Node, jiff::Timestamp};
use kube::ResourceExt;

use super::{
    HOUR, Holder, Name, Request, Seconds,
    limit::{Limit, Shortage},
    reservation::Reserved,
    shape::Amounts,
};
use crate::core::api::{
    Detail, GspPool, GspProject, Period, PoolPart, PoolShare, PoolSpec, PoolStatus, PoolWait, ProjectUse, Quantity,
};
use crate::core::render::{Demand, Footprint, Placement, PodGroup, is_in_service};

#[derive(Clone)]
pub struct Pool {
    pub name: Name,
    pub spec: PoolSpec,
    /// As a demand names it.
    pub resource: String,
    pub(super) times: Times,
    /// By project.
    pub(super) shares: BTreeMap<String, PoolShare>,
    /// Of its reservations, the soonest first.
    pub(super) periods: Arc<[Reserved]>,
    pub(super) nodes: Vec<PoolNode>,
    pub(super) by_name: HashMap<String, usize>,
    /// The other nodes that have such GPUs.
    pub(super) outside: Vec<Arc<Node>>,
    /// A node that it selects, and the older pool that has that.
    pub overlap: Option<(String, Name)>,
}

#[derive(Clone)]
pub(super) struct PoolNode {
    pub node: Arc<Node>,
    pub is_in_service: bool,
    pub allocatable: Amounts,
    /// What all of its pods leave.
    pub free: Amounts,
}

#[derive(Clone, Copy)]
pub(super) struct Times {
    pub reclaim: Seconds,
    pub warning: Seconds,
    pub start: Seconds,
}

impl Times {
    /// A pool's by default, and those outside any.
    pub const USUAL: Self = Self { reclaim: HOUR, warning: 600, start: 300 };

    fn of(spec: &PoolSpec) -> Self {
        let reclaim = spec.reclaim_within.as_ref().map_or(Self::USUAL.reclaim, Period::seconds);
        let or =
            |given: &Option<Period>, usual: Seconds| given.as_ref().map_or(usual.min(reclaim / 4), Period::seconds);
        Self {
            reclaim,
            warning: or(&spec.warning, Self::USUAL.warning),
            start: or(&spec.start_within, Self::USUAL.start),
        }
    }
}

/// What a node offers of a resource, such as `requests.cpu`.
fn allocatable(node: &Node, resource: &str) -> Quantity {
    let amount =
        || Quantity::parse(&node.status.as_ref()?.allocatable.as_ref()?.get(resource.strip_prefix("requests.")?)?.0);
    amount().unwrap_or_default()
}

impl Pool {
    /// With no pod on any node. `devices` counts a node's GPUs for a pool of DRA.
    pub fn all(
        pools: &[Arc<GspPool>],
        projects: &[Arc<GspProject>],
        nodes: &[Arc<Node>],
        devices: impl Fn(&GspPool, &Node) -> i64,
        now: Timestamp,
    ) -> Vec<Self> {
        let mut pools: Vec<_> = pools.iter().collect();
        pools.sort_by_key(|pool| (&pool.metadata.creation_timestamp, &pool.metadata.name));
        let mut all = Vec::<Self>::new();
        for object in pools {
            let share = |project: &Arc<GspProject>| {
                let share = project.spec.pools.iter().find(|it| Some(&it.name) == object.metadata.name.as_ref());
                Some((project.name_any(), share.filter(|_| !project.has_ended(now))?.clone()))
            };
            let mut pool = Self { shares: projects.iter().filter_map(share).collect(), ..Self::new(object) };
            for node in nodes {
                let is_claimed = object.spec.device_class_name.is_some();
                let gpus = if is_claimed { devices(object, node) } else { allocatable(node, &pool.resource).count() };
                if gpus > 0 {
                    pool.add(node, gpus, &all);
                }
            }
            all.push(pool);
        }
        all
    }

    pub fn new(pool: &GspPool) -> Self {
        Self {
            name: pool.name_any().into(),
            spec: pool.spec.clone(),
            resource: pool.spec.counted(),
            times: Times::of(&pool.spec),
            shares: BTreeMap::new(),
            periods: Arc::default(),
            nodes: Vec::new(),
            by_name: HashMap::new(),
            outside: Vec::new(),
            overlap: None,
        }
    }

    fn add(&mut self, node: &Arc<Node>, gpus: i64, older: &[Self]) {
        let (name, is_selected) = (node.name_any(), self.spec.selects(node.labels()));
        let taken_by =
            older.iter().find(|it| is_selected && it.resource == self.resource && it.by_name.contains_key(&name));
        if !is_selected || taken_by.is_some() {
            self.overlap = self.overlap.take().or(taken_by.map(|other| (name, other.name.clone())));
            return self.outside.push(node.clone());
        }
        let amounts = Amounts::new(gpus, allocatable(node, "requests.cpu"), allocatable(node, "requests.memory"));
        self.by_name.insert(name, self.nodes.len());
        self.nodes.push(PoolNode {
            node: node.clone(),
            is_in_service: is_in_service(node),
            allocatable: amounts,
            free: amounts,
        });
    }

    pub fn has_node(&self, node: &str) -> bool {
        self.by_name.contains_key(node)
    }

    /// For each pod of the cluster, whoever has made it.
    pub fn note_pod(&mut self, node: &str, demand: &Demand) {
        if let Some(&at) = self.by_name.get(node) {
            self.nodes[at].free = self.nodes[at].free.plus(Amounts::of(demand, &self.resource), -1);
        }
    }

    /// For GPUs that no pod is seen to ask for.
    pub fn note_taken(&mut self, node: &str, gpus: i64) {
        self.by_name.get(node).iter().for_each(|&&at| self.nodes[at].free.gpus -= gpus);
    }

    /// For a form, which sees no pods and no GspProjects.
    pub fn follow_status(&mut self, status: &PoolStatus) {
        for PoolNode { node, free, .. } in &mut self.nodes {
            free.gpus = status.nodes.get(&node.name_any()).copied().unwrap_or(free.gpus);
        }
        let share = |it: &ProjectUse| PoolShare {
            name: String::new(),
            guaranteed: it.guaranteed.try_into().unwrap_or(0),
            limit: it.limit,
            weight: it.weight,
        };
        self.shares = status.projects.iter().map(|it| (it.name.clone(), share(it))).collect();
        self.reserve(status.reservations.clone());
    }

    /// Pods of one size that can run on any of its nodes, for a Site that is known only by its status.
    pub fn footprint(&self, PoolPart { gpus, pods, .. }: &PoolPart) -> Footprint {
        let (pods, placement) = ((*pods).max(1), Placement::among(self.spec.node_selector.clone()));
        let group = |each, count| PodGroup::of(&self.resource, each, count, placement.clone());
        let groups = [(gpus / pods + 1, gpus % pods), (gpus / pods, pods - gpus % pods)].into_iter();
        Footprint { groups: groups.filter(|&(_, count)| count > 0).map(|(each, count)| group(each, count)).collect() }
    }

    pub fn half_life(&self) -> Seconds {
        self.spec.half_life.as_ref().map_or(super::History::HALF_LIFE, Period::seconds)
    }

    /// The guarantees together.
    pub fn promised(&self) -> i64 {
        self.shares.values().map(|share| i64::from(share.guaranteed)).sum()
    }

    pub(super) fn wait(&self, why: PoolWait) -> Detail {
        Detail::InPool { pool: self.name.to_string(), why }
    }
}

/// A project's guarantee or its limit.
pub(super) struct Share<'a> {
    pub pool: &'a Pool,
    pub at: usize,
    pub gpus: i64,
    pub is_guarantee: bool,
}

impl Limit for Share<'_> {
    fn source(&self) -> String {
        format!("GspPool/{}", self.pool.name)
    }

    fn resource(&self) -> &str {
        &self.pool.resource
    }

    fn is_soft(&self) -> bool {
        self.is_guarantee
    }

    fn pool(&self) -> Option<usize> {
        Some(self.at)
    }

    fn capacity(&self, _: &Request) -> Quantity {
        Quantity::of_count(self.gpus)
    }

    fn refusal(&self, _: &Holder, _: &Request, needed: Option<Quantity>) -> Option<Detail> {
        let needed = needed.map(Quantity::count).filter(|&needed| needed > self.gpus && !self.is_guarantee)?;
        Some(self.pool.wait(PoolWait::OverLimit { needed, limit: self.gpus }))
    }

    fn shortage(&self, _: &Request, _: Shortage) -> Detail {
        self.pool.wait(PoolWait::AtLimit { limit: self.gpus })
    }

    fn behind(&self) -> Detail {
        self.pool.wait(PoolWait::Behind)
    }
}
