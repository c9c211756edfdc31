//! A busy university, for the benchmark of one decision.

use std::sync::Arc;

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{from_value, json};

use crate::core::api::{GspPool, GspProject, Json, Quantity, Terms};
use crate::core::render::{Demand, Footprint, PodDefaults};
use crate::scheduler::{
    History, Holder, Meter, PlacedPod, Pool, Project, QuotaLimit, Rank, Request, RunPlan, Size, Snapshot, Verdict,
    schedule, survey,
};

const NODES: usize = 512;
const PROJECTS: usize = 200;
const WAITING: usize = 10_000;
const NOW: i64 = 1_800_000_000;

/// 4,096 GPUs, of which 3,200 are guaranteed. Each project has a quota and ten owners. A tenth hold nothing, and so take
/// their guarantees back. One node is empty.
pub struct LargeQueue(Snapshot);

fn at(seconds_from_now: i64) -> Option<Timestamp> {
    Timestamp::from_second(NOW + seconds_from_now).ok()
}

fn size(gpus: i64) -> Size {
    let limits = json!({"nvidia.com/gpu": gpus, "cpu": 4 * gpus, "memory": format!("{}Gi", 32 * gpus)});
    let pod = json!({"spec": {"containers": [{"resources": {"limits": limits}}]}});
    let (demand, defaults) =
        (Demand::of_pod(&Json::Null, &pod["spec"], &PodDefaults::default()), PodDefaults::default());
    Size {
        footprint: Some(Footprint::of(&[(pod, Quantity::ONE)], None, &defaults).into()),
        ..Size::of_pods(demand.into())
    }
}

fn pool() -> Option<Pool> {
    let status = json!({"allocatable": {"nvidia.com/gpu": "8", "cpu": "64", "memory": "1Ti"}, "conditions": [{"type": "Ready", "status": "True"}]});
    let nodes = (0..NODES)
        .filter_map(|node| from_value(json!({"metadata": {"name": node.to_string()}, "status": status})).ok());
    let share = |project: usize| {
        Some(
            GspProject::new(
                &project.to_string(),
                from_value(json!({"pools": [{"name": "a", "guaranteed": 16}]})).ok()?,
            )
            .into(),
        )
    };
    let pool = GspPool::new("a", from_value(json!({"resource": "nvidia.com/gpu"})).ok()?);
    Pool::all(
        &[pool.into()],
        &(0..PROJECTS).filter_map(share).collect::<Vec<_>>(),
        &nodes.collect::<Vec<_>>(),
        |_, _| 0,
        at(0)?,
    )
    .pop()
}

impl LargeQueue {
    #[must_use]
    pub fn new() -> Option<Self> {
        let (mut random, mut pool, sizes) =
            (StdRng::seed_from_u64(1), pool()?, [1, 1, 1, 2, 4, 8].map(|gpus| (gpus, size(gpus))));
        let quota = from_value(
            json!({"metadata": {"name": "q"}, "spec": {"hard": {"requests.cpu": "512", "requests.memory": "4Ti"}}}),
        )
        .ok()?;
        let project = |name: usize| Project {
            name: name.to_string().into(),
            quotas: QuotaLimit::all([&quota]),
            ..Project::default()
        };
        let (mut projects, mut free) = ((0..PROJECTS).map(project).collect::<Vec<_>>(), vec![8; NODES - 1]);
        let mut waiting = 0;
        for number in 0.. {
            let (gpus, size) = &sizes[random.random_range(0..sizes.len())];
            let (owner, limit) =
                (Some(random.random_range(0..10).to_string().into()), random.random_range(600..86_400));
            let run = RunPlan {
                limit: Some(limit),
                grace: 30,
                is_interruptible: random.random_bool(0.5),
                ..RunPlan::default()
            };
            let mut holder =
                Holder { name: format!("s{number}").into(), owner, template: Some("t".into()), ..Holder::default() };
            let project = if let Some(node) = free.iter().position(|free| free >= gpus) {
                let (demand, terms) =
                    (size.pods.clone()?, Terms { end: Some(Time(at(limit)?)), ..run.terms(at(-7200)?, at(-3600)?) });
                free[node] -= gpus;
                pool.note_pod(&node.to_string(), &demand);
                (holder.granted, holder.terms) = (size.clone(), Some(terms.into()));
                holder.pods.push(PlacedPod { node: node.to_string().into(), demand, is_terminating: false });
                &mut projects[random.random_range(PROJECTS / 10..PROJECTS)]
            } else if waiting < WAITING {
                let rank =
                    Rank { since: at(-random.random_range(0..86_400))?, site: holder.name.clone(), ..Rank::default() };
                holder.requests.push(Request { rank, wants: size.clone(), run, ..Request::default() }.into());
                waiting += 1;
                &mut projects[waiting % PROJECTS]
            } else {
                break;
            };
            let used = Meter::reading(Some(&pool), random.random_range(0.0..10.0), at(-60)?);
            Arc::<History>::make_mut(&mut project.history).add(holder.owner.clone(), &used);
            project.holders.push(holder);
        }
        Some(Self(Snapshot { now: at(0)?, pools: vec![pool], projects }))
    }

    /// The requests that it judges, those that it grants, and the Sites that it warns.
    #[must_use]
    pub fn decide(&self) -> [usize; 3] {
        let decisions = schedule(&self.0);
        let grants = decisions.requests.iter().filter(|it| matches!(it.verdict, Verdict::Grant(_))).count();
        [decisions.requests.len(), grants, decisions.terms.iter().filter(|it| it.terms.interrupt_at.is_some()).count()]
    }

    /// How many get an expected start.
    #[must_use]
    pub fn survey(&self) -> usize {
        survey(&self.0)
            .queues
            .iter()
            .flat_map(|queue| &queue.places)
            .filter(|place| place.expected_start_time.is_some())
            .count()
    }
}
