//! Replays a trace through `schedule`. The scheduler learns how long a job lasts only when that has ended.

use std::{collections::HashMap, sync::Arc};

use k8s_openapi::{
    api::core::v1::{Node, ResourceQuota},
    jiff::Timestamp,
};
use kube::ResourceExt;
use serde_json::json;

use super::{
    Holder, Meter, NEVER, Name, Pool, Project, QuotaLimit, Rank, Request, RunPlan, Seconds, Size, Snapshot, Verdict,
    queue::{Queue, seconds},
    real, schedule,
    survey::expected_starts,
    turn::time,
};
use crate::core::api::{Detail, GspPool, GspProject, GspReservation, PoolPart, Priority, Terms};
use crate::core::domain::reservation::periods;
use crate::core::render::Demand;

/// Kubernetes' own.
const GRACE: Seconds = 30;
/// Jobs that reservations have kept back for this long, while nothing ran, never start.
const LONGEST_LULL: Seconds = 400 * 24 * super::HOUR;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TraceJob {
    pub id: String,
    pub project: String,
    pub owner: String,
    pub submit: i64,
    pub duration: i64,
    pub gpus: i64,
    pub limit: Option<i64>,
    pub is_interruptible: bool,
    pub priority: Priority,
}

/// In the trace's seconds. An interrupted job goes on where it was stopped.
#[derive(Clone, Debug, Default)]
pub struct Replayed {
    pub start: Option<i64>,
    pub end: Option<i64>,
    /// What was said at submission.
    pub expected: Option<i64>,
    pub interruptions: u32,
    /// Why it never started.
    pub refusal: Option<Detail>,
}

/// A period of a reservation, at its start.
pub struct Met {
    pub reservation: String,
    /// The GPUs that other Sites had not left.
    pub lacking: i64,
}

pub struct Settings {
    pub pool: GspPool,
    pub projects: Vec<Arc<GspProject>>,
    pub reservations: Vec<GspReservation>,
    pub gpus: u32,
}

struct Replay<'a> {
    reservations: &'a [GspReservation],
    met: Vec<Met>,
    jobs: &'a [TraceJob],
    outcomes: Vec<Replayed>,
    snapshot: Snapshot,
    /// By job: the seconds that it has yet to run, and its project.
    left: Vec<Seconds>,
    projects: Vec<usize>,
    /// By their GPUs.
    sizes: HashMap<i64, Size>,
}

fn at(seconds: Seconds) -> Timestamp {
    time(seconds).map_or(Timestamp::MAX, |time| time.0)
}

/// A holder's name is its job's index.
fn job_of(holder: &Holder) -> usize {
    holder.name.parse().unwrap_or_default()
}

/// One node has all the GPUs, since each is a pod of its own.
fn only_pool(pool: &GspPool, projects: &[Arc<GspProject>], gpus: u32) -> Vec<Pool> {
    let allocatable = json!({pool.spec.resource.clone().unwrap_or_default(): gpus.to_string()});
    let status = json!({"allocatable": allocatable, "conditions": [{"type": "Ready", "status": "True"}]});
    let node = serde_json::from_value::<Node>(
        json!({"metadata": {"name": "all", "labels": pool.spec.node_selector}, "status": status}),
    );
    Pool::all(
        &[Arc::new(pool.clone())],
        projects,
        &[Arc::new(node.unwrap_or_default())],
        |_, _| gpus.into(),
        Timestamp::MIN,
    )
}

fn quotas_of(project: &GspProject) -> Vec<QuotaLimit> {
    let quota = serde_json::from_value::<ResourceQuota>(
        json!({"metadata": {"name": project.name_any()}, "spec": {"hard": project.spec.quota}}),
    );
    QuotaLimit::all(&quota)
}

pub fn replay(
    jobs: &[TraceJob],
    Settings { pool, projects, reservations, gpus }: &Settings,
) -> (Vec<Replayed>, Vec<Met>) {
    let mut snapshot = Snapshot { pools: only_pool(pool, projects, *gpus), ..Snapshot::default() };
    let mut known = HashMap::new();
    let mut project_of = |job: &TraceJob| {
        *known.entry(job.project.clone()).or_insert_with(|| {
            let quotas =
                projects.iter().filter(|it| it.name_any() == job.project).flat_map(|it| quotas_of(it)).collect();
            snapshot.projects.push(Project { name: job.project.as_str().into(), quotas, ..Project::default() });
            snapshot.projects.len() - 1
        })
    };
    let projects = jobs.iter().map(&mut project_of).collect();
    let left = jobs.iter().map(|job| job.duration.min(job.limit.unwrap_or(NEVER))).collect();
    let mut replay = Replay {
        reservations,
        met: Vec::new(),
        jobs,
        outcomes: vec![Replayed::default(); jobs.len()],
        snapshot,
        left,
        projects,
        sizes: HashMap::new(),
    };
    let mut order: Vec<_> = (0..jobs.len()).collect();
    order.sort_by_key(|&job| jobs[job].submit);
    let (mut coming, mut again) = (order.into_iter().enumerate().peekable(), NEVER);
    let (mut next_period, mut last_event) = (jobs.iter().map(|job| job.submit).min().unwrap_or(NEVER), 0);
    loop {
        let event = coming.peek().map_or(NEVER, |&(_, job)| jobs[job].submit).min(replay.next_end());
        let now = event.min(again).min(next_period);
        last_event = if event == NEVER { last_event } else { now };
        let is_over = event == NEVER
            && (now - last_event > LONGEST_LULL || replay.snapshot.projects.iter().all(|it| it.holders.is_empty()));
        if now == NEVER || is_over {
            return (replay.outcomes, replay.met);
        }
        replay.snapshot.now = at(now);
        replay.end_runs(now);
        if now == next_period {
            next_period = replay.renew_periods(now, (*gpus).into());
        }
        let mut submitted = Vec::new();
        while let Some((place, job)) = coming.next_if(|&(_, job)| jobs[job].submit <= now) {
            replay.submit(
                job,
                Rank { since: at(now), created: at(place.try_into().unwrap_or(0)), site: Name::default() },
            );
            submitted.push(job);
        }
        again = replay.take_turns(now);
        replay.foretell(&submitted);
    }
}

impl Replay<'_> {
    /// Notes how those that begin now are met, and returns when the next begins.
    fn renew_periods(&mut self, now: Seconds, capacity: i64) -> Seconds {
        let Snapshot { pools, projects, .. } = &mut self.snapshot;
        let all: Vec<_> = self.reservations.iter().flat_map(|it| periods(it, at(now)).unwrap_or_default()).collect();
        let running = projects.iter().flat_map(|it| &it.holders).filter(|it| it.terms.is_some());
        let mut free = capacity - running.map(|it| self.jobs[job_of(it)].gpus).sum::<i64>();
        for period in all.iter().filter(|it| it.from.0 == at(now)) {
            self.met.push(Met { reservation: period.name.clone(), lacking: (period.gpus - free.max(0)).max(0) });
            free -= period.gpus;
        }
        let next = all.iter().map(|it| it.from.0.as_second()).filter(|&from| from > now).min();
        pools[0].reserve(all);
        next.unwrap_or(NEVER)
    }

    fn submit(&mut self, index: usize, rank: Rank) {
        let (job, pool) = (&self.jobs[index], &self.snapshot.pools[0]);
        let wants = self.sizes.entry(job.gpus).or_insert_with(|| {
            let footprint = pool.footprint(&PoolPart { name: String::new(), gpus: job.gpus, pods: job.gpus });
            let each = footprint.groups.iter().flat_map(|group| group.each.totals());
            let all: crate::core::api::Resources =
                each.map(|(name, one)| (name, one.times(crate::core::api::Quantity::of_count(job.gpus)))).collect();
            Size { footprint: Some(footprint.into()), ..Size::of_pods(Demand::from(all).into()) }
        });
        let run = RunPlan {
            priority: job.priority,
            limit: job.limit,
            has_own_limit: job.limit.is_some(),
            grace: GRACE,
            is_interruptible: job.is_interruptible,
            cannot_stop: false,
        };
        self.snapshot.projects[self.projects[index]].holders.push(Holder {
            name: index.to_string().into(),
            owner: Some(job.owner.as_str().into()),
            template: Some(Name::default()),
            priority: job.priority,
            requests: vec![Arc::new(Request { rank, wants: wants.clone(), run, ..Request::default() })],
            ..Holder::default()
        });
    }

    /// When it would finish, and when an interruption has taken it away.
    fn ends_of(&self, holder: &Holder, terms: &Terms) -> [Seconds; 2] {
        let stop = seconds(terms.interrupt_at.as_ref().or(terms.stop.as_ref().map(|stop| &stop.at)));
        [terms.admitted_at.0.as_second() + self.left[job_of(holder)], stop.saturating_add(GRACE)]
    }

    fn next_end(&self) -> Seconds {
        let holders = self.snapshot.projects.iter().flat_map(|project| &project.holders);
        holders.filter_map(|it| Some(self.ends_of(it, it.terms.as_ref()?))).flatten().min().unwrap_or(NEVER)
    }

    fn end_runs(&mut self, now: Seconds) {
        for project in 0..self.snapshot.projects.len() {
            let mut holders = std::mem::take(&mut self.snapshot.projects[project].holders);
            let has_ended = |it: &mut Holder| {
                it.terms.as_ref().is_some_and(|terms| self.ends_of(it, terms).iter().any(|&end| end <= now))
            };
            let ended: Vec<_> = holders.extract_if(.., has_ended).collect();
            self.snapshot.projects[project].holders = holders;
            for (holder, terms) in ended.iter().filter_map(|it| Some((it, it.terms.as_ref()?))) {
                let (job, admitted) = (job_of(holder), terms.admitted_at.0.as_second());
                self.meter(job, -1.0);
                if admitted + self.left[job] <= now {
                    self.outcomes[job].end = Some(now);
                    let history = Arc::make_mut(&mut self.snapshot.projects[project].history);
                    terms.end.iter().for_each(|end| {
                        history.note_run(holder.owner.clone(), now - admitted, end.0.as_second() - admitted);
                    });
                } else {
                    self.left[job] -= now - GRACE - admitted;
                    self.outcomes[job].interruptions += 1;
                    self.submit(
                        job,
                        Rank {
                            since: terms.queued_at.0,
                            created: at(job.try_into().unwrap_or(0)),
                            site: Name::default(),
                        },
                    );
                }
            }
        }
    }

    fn meter(&mut self, job: usize, sign: f64) {
        let Snapshot { now, pools, projects } = &mut self.snapshot;
        let meter = Meter::holding(pools.first(), sign * real(self.jobs[job].gpus), 0.0, *now);
        Arc::make_mut(&mut projects[self.projects[job]].history)
            .add(Some(self.jobs[job].owner.as_str().into()), &meter);
    }

    fn holder(&mut self, job: usize) -> Option<&mut Holder> {
        self.snapshot.projects[self.projects[job]].holders.iter_mut().find(|it| job_of(it) == job)
    }

    /// As in the operator, each start brings another turn. Returns when the time alone calls for the next.
    fn take_turns(&mut self, now: Seconds) -> Seconds {
        loop {
            let holders = || self.snapshot.projects.iter().flat_map(|project| &project.holders);
            if !self.snapshot.pools[0].has_reservations()
                && holders().all(|it| it.terms.as_ref().is_some_and(|terms| terms.interrupt_at.is_none()))
            {
                return NEVER;
            }
            let decisions = schedule(&self.snapshot);
            let again = decisions.again.map_or(NEVER, |at| at.as_second().max(now + 1));
            let changed = decisions
                .requests
                .into_iter()
                .filter(|it| !matches!(it.verdict, Verdict::Wait(_)) || it.claims_since != it.holder.claims_since);
            let changed: Vec<_> = changed.map(|it| (job_of(it.holder), it.verdict, it.claims_since)).collect();
            for (job, terms) in decisions.terms.into_iter().map(|it| (job_of(it.holder), it.terms)).collect::<Vec<_>>()
            {
                self.holder(job).into_iter().for_each(|holder| holder.terms = Some(terms.clone().into()));
            }
            let has_grants = changed.iter().any(|(_, verdict, _)| matches!(verdict, Verdict::Grant(_)));
            for (job, verdict, claims_since) in changed {
                self.holder(job).into_iter().for_each(|holder| holder.claims_since = claims_since);
                match verdict {
                    Verdict::Grant(terms) => terms.into_iter().for_each(|terms| self.start(job, &terms, now)),
                    Verdict::Wait(_) => {}
                    Verdict::Refuse(why) => {
                        self.outcomes[job].refusal = why.into_iter().next();
                        self.snapshot.projects[self.projects[job]].holders.retain(|it| job_of(it) != job);
                    }
                }
            }
            if !has_grants {
                return again;
            }
        }
    }

    /// Its pods run at once, so its end needs no time for starting.
    fn start(&mut self, job: usize, terms: &Terms, now: Seconds) {
        let end = self.jobs[job].limit.and_then(|limit| time(now + limit + GRACE));
        let Some(holder) = self.holder(job) else { return };
        holder.granted = holder.requests.pop().map(|request| request.wants.clone()).unwrap_or_default();
        holder.terms = Some(Terms { start_by: None, end, ..terms.clone() }.into());
        self.outcomes[job].start.get_or_insert(now);
        self.meter(job, 1.0);
    }

    fn foretell(&mut self, submitted: &[usize]) {
        for &job in submitted {
            self.outcomes[job].expected = self.outcomes[job].start;
        }
        if submitted.iter().any(|&job| self.outcomes[job].start.is_none()) {
            let queue = Queue::new(&self.snapshot);
            let jobs: Vec<_> = queue.asks.iter().map(|ask| job_of(queue.jobs[ask.job].holder)).collect();
            let is_new = |job: usize| {
                self.jobs[job].submit == self.snapshot.now.as_second() && self.outcomes[job].start.is_none()
            };
            let starts = expected_starts(queue, |ask| is_new(jobs[ask.age]));
            let told: Vec<_> = jobs.iter().zip(starts).filter(|&(&job, start)| is_new(job) && start != NEVER).collect();
            for (&job, start) in told {
                self.outcomes[job].expected = Some(start);
            }
        }
    }
}
