//! What the scheduler is told: the pools, each project's limits, what each Site holds, and what each asks for.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::{Budgets, CloudRoom, History, Pool, QuotaLimit};
use crate::core::api::{Amounts, GspPolicy, ObjectId, PoolPart, Priority, Site, Terms};
use crate::core::domain::deadline::stored;
use crate::core::render::{Demand, Footprint};

pub type Name = Arc<str>;

/// With a pool, it has every project that holds or awaits some of that.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub now: Timestamp,
    pub pools: Vec<Pool>,
    pub projects: Vec<Project>,
}

#[derive(Clone, Default)]
pub struct Project {
    pub name: Name,
    pub quotas: Vec<QuotaLimit>,
    /// Those that select the project.
    pub policies: Vec<Arc<GspPolicy>>,
    pub holders: Vec<Holder>,
    pub history: Arc<History>,
    pub budgets: Budgets,
}

/// A Site, or pods that have none.
#[derive(Clone, Debug, Default)]
pub struct Holder {
    pub name: Name,
    pub owner: Option<Name>,
    /// Nothing for pods whose Site has gone. They count under every policy.
    pub template: Option<Name>,
    /// What it has been granted. Its workloads are for the same pods, so the larger of the two counts.
    pub granted: Size,
    /// What its workloads and their pods are seen to take.
    pub running: Size,
    /// Its pods that are being deleted. New ones may start beside them, so they count on top.
    pub terminating: Size,
    /// When those will have gone.
    pub gone_by: Option<Timestamp>,
    /// Those of its pods that have a node and a GPU.
    pub pods: Vec<PlacedPod>,
    pub terms: Option<Arc<Terms>>,
    /// The end that its limits would now give its run, as `Timing::wanted_end` has it.
    pub wanted_end: Option<Timestamp>,
    pub priority: Priority,
    pub requests: Vec<Arc<Request>>,
    /// Since when its request has been within its project's guarantee.
    pub claims_since: Option<Timestamp>,
}

#[derive(Clone, Debug)]
pub struct PlacedPod {
    pub node: Name,
    pub demand: Arc<Demand>,
    pub is_terminating: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Size {
    /// What the project's quota counts.
    pub pods: Option<Arc<Demand>>,
    /// The most that it may come to take, which its owner's allowance counts. Nothing for a Site that does not run.
    pub peak: Option<Arc<Demand>>,
    /// What it adds in OpenStack, until the cloud's own figures show that.
    pub cloud: Option<Arc<Amounts>>,
    /// Its pods with GPUs, at their peak. Nothing unless a pool has such GPUs.
    pub footprint: Option<Arc<Footprint>>,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub rank: Rank,
    pub wants: Size,
    /// An object that would begin to run, and may take more than that by an unknown amount.
    pub uncounted: Option<ObjectId>,
    /// It is for a version that the Site can do without, and holds nobody up.
    pub is_optional: bool,
    pub cloud: Option<CloudRoom>,
    pub run: RunPlan,
}

/// What a Site offers to the queue. Times are in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RunPlan {
    pub priority: Priority,
    pub limit: Option<i64>,
    /// Whether the Site has a limit of its own, and not only a policy's. A budget must then cover the whole run.
    pub has_own_limit: bool,
    pub grace: i64,
    pub is_interruptible: bool,
    /// Then neither its limit nor its consent can be relied on.
    pub cannot_stop: bool,
}

/// A Site's age in the queue. Among one owner's Sites, the least goes first.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    /// When it began to wait.
    pub since: Timestamp,
    pub created: Timestamp,
    pub site: Name,
}

impl Rank {
    pub fn at(since: Timestamp, site: &Site) -> Self {
        let created = site.creation_timestamp().map_or(since, |time| time.0);
        Self { since: since.max(created), created, site: site.name_any().into() }
    }

    /// The earliest that the Site's stored status allows.
    pub fn of(site: &Site) -> Self {
        let queued = site.status.as_ref().and_then(|status| status.queued.as_ref());
        let since = queued.map(|queued| &queued.since).or(site.timing().clocks.woken_at.as_ref());
        Self::at(since.map(|time| time.0).unwrap_or_default(), site)
    }
}

fn larger(
    ours: Option<&Arc<Demand>>,
    theirs: Option<&Arc<Demand>>,
    max: fn(&Demand, &Demand) -> Demand,
) -> Option<Arc<Demand>> {
    match (ours, theirs) {
        (Some(ours), Some(theirs)) if ours != theirs => Some(max(ours, theirs).into()),
        _ => ours.or(theirs).cloned(),
    }
}

impl Size {
    pub fn of_pods(demand: Arc<Demand>) -> Self {
        Self { pods: Some(demand.clone()), peak: Some(demand), ..Self::default() }
    }

    /// No ResourceQuota counts a stack.
    pub fn of_stack(demand: Demand) -> Self {
        Self { peak: Some(demand.into()), ..Self::default() }
    }

    /// The larger amount of each resource.
    pub fn max(&self, other: &Self) -> Self {
        Self {
            pods: larger(self.pods.as_ref(), other.pods.as_ref(), Demand::max),
            peak: larger(self.peak.as_ref(), other.peak.as_ref(), Demand::max_in_total),
            cloud: other.cloud.clone().or(self.cloud.clone()),
            footprint: other.footprint.clone().or(self.footprint.clone()),
        }
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.max(other) == *self
    }

    /// A request that grows past this goes to the back of the queue. A status has no classes of pods to compare.
    pub fn has_peak_for(&self, other: &Self) -> bool {
        other.peak.iter().all(|theirs| self.peak.as_deref().unwrap_or(&Demand::default()).covers_in_total(theirs))
    }
}

impl Holder {
    pub fn new(site: &Site) -> Self {
        Self {
            name: site.name_any().into(),
            owner: site.owner_name().map(Into::into),
            template: Some(site.spec.template_ref.name.as_str().into()),
            priority: site.spec.priority.unwrap_or_default(),
            ..Self::default()
        }
    }

    /// What the Site's status says that it holds and waits for.
    pub fn from_status(
        site: &Site,
        gpu_resource: &str,
        is_stack: bool,
        footprint: impl Fn(&PoolPart) -> Option<Arc<Footprint>>,
    ) -> Self {
        let Some(status) = &site.status else { return Self::new(site) };
        let counted = |demand: Demand| if is_stack { Size::of_stack(demand) } else { Size::of_pods(demand.into()) };
        let (runs, terms) = (status.timing.start_time.is_some(), status.timing.clocks.terms.as_deref());
        let mut granted =
            if runs { counted(Demand::of_estimate(status.estimate.as_ref(), gpu_resource)) } else { Size::default() };
        granted.peak = status.admitted_for.clone().map(|amounts| Arc::new(amounts.into())).or(granted.peak);
        granted.footprint = terms.and_then(|terms| footprint(terms.pool.as_ref()?));
        let requests = status.queued.iter().map(|queued| {
            let wants =
                Size { footprint: queued.pool.as_ref().and_then(&footprint), ..counted(queued.wants.clone().into()) };
            Arc::new(Request { rank: Rank::of(site), wants, run: RunPlan::of(site), ..Request::default() })
        });
        Self { granted, requests: requests.collect(), terms: terms.cloned().map(Arc::new), ..Self::new(site) }
    }
}

impl RunPlan {
    /// By its spec alone.
    pub fn of(site: &Site) -> Self {
        Self {
            priority: site.spec.priority.unwrap_or_default(),
            limit: site.spec.time_limit.as_ref().map(crate::core::api::Period::seconds),
            has_own_limit: site.spec.time_limit.is_some(),
            is_interruptible: site.spec.interruptible,
            ..Self::default()
        }
    }

    /// With no end yet.
    pub fn terms(&self, queued_at: Timestamp, admitted_at: Timestamp) -> Terms {
        Terms {
            grace_seconds: self.grace,
            cannot_stop: self.cannot_stop,
            interruptible: self.is_interruptible && !self.cannot_stop,
            ..Terms::new(stored(queued_at), stored(admitted_at))
        }
    }
}
