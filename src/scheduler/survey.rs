//! Each waiting Site's place, when it is expected to start, and what would start it now; and how each pool stands.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

use super::{
    NEVER, Prospect, Seconds, Snapshot,
    order::Uses,
    queue::{Queue, seconds},
    real,
    room::shrunk,
    shape::Shape,
    turn::{Bid, Fate, Judged, Turn, time},
};
use crate::core::api::{GspQueue, Period, PoolStatus, ProjectUse, Quantity, QueuePlace, QueueSpec, Sooner, Terms};

/// A forecast plays a turn at each end. Each time that it has judged this many Sites, it takes twice as many ends at once.
const EXACT_WORK: usize = 40_000;
/// Advice is tried for this many of a project's Sites, and for this many smaller sizes.
const ADVISED: usize = 50;
const SMALLER_SIZES: usize = 16;
/// The most that a pool's status has room for.
const MOST_PERIODS: usize = 500;

pub struct Survey {
    /// By the snapshot's project, and by its pool. A pool's conditions are left out.
    pub queues: Vec<QueueSpec>,
    pub pools: Vec<PoolStatus>,
    /// By pool, the soonest first.
    pub prospects: Vec<Vec<Prospect>>,
}

pub fn survey(snapshot: &Snapshot) -> Survey {
    let queue = Queue::new(snapshot);
    let turn = Turn::play(&queue, &Uses::past(&queue));
    let starts = expected_starts(Queue::new(snapshot), |_| true);
    let mut queues = vec![QueueSpec::default(); snapshot.projects.len()];
    for (it, position) in turn.positions() {
        let (ask, project) = (&queue.asks[it.bid.ask], &snapshot.projects[queue.asks[it.bid.ask].project]);
        let listed = &mut queues[ask.project];
        listed.waiting += 1;
        if listed.places.len() < GspQueue::MOST_PLACES {
            listed.places.push(turn.place(it, position, starts[it.bid.ask], listed.places.len() < ADVISED));
            let (owner, pool) = (&queue.jobs[ask.job].holder.owner, ask.pool.map(|pool| &*snapshot.pools[pool].name));
            let uses = listed.recent_use.entry(pool.unwrap_or_default().to_owned()).or_default();
            uses.insert(
                owner.as_deref().unwrap_or_default().to_owned(),
                rounded(project.history.of_owner(owner, pool, queue.now)),
            );
        }
    }
    let prospects: Vec<_> = (0..snapshot.pools.len()).map(|pool| turn.prospects(pool)).collect();
    let status = |(pool, prospects): (usize, &Vec<Prospect>)| PoolStatus {
        reservations: prospects.iter().map(|it| it.period.clone()).take(MOST_PERIODS).collect(),
        ..turn.pool_status(pool)
    };
    Survey { queues, pools: prospects.iter().enumerate().map(status).collect(), prospects }
}

fn rounded(hours: f64) -> f64 {
    (hours * 1000.0).round() / 1000.0
}

/// When a run is likely to end: after the share of its limit that its owner's last runs took.
fn likely_end(queue: &Queue, at: usize) -> Seconds {
    let job = &queue.jobs[at];
    let Some(terms) = job.terms.as_deref() else { return job.end };
    let (admitted, share) =
        (terms.admitted_at.0.as_second(), queue.snapshot.projects[job.project].history.usual_share(&job.holder.owner));
    #[expect(clippy::cast_possible_truncation, reason = "it is a part of a whole number")]
    let after = |from: Seconds| from + (real(job.end - from) * share) as Seconds;
    match job.end {
        NEVER => NEVER,
        _ if after(admitted) > queue.now => after(admitted),
        // It has outlasted them.
        end => after(queue.now).midpoint(end),
    }
}

/// By ask, when it would start if nobody else came. It looks no further than the wanted ones need.
pub(super) fn expected_starts(mut queue: Queue, is_wanted: impl Fn(&super::queue::Ask) -> bool) -> Vec<Seconds> {
    let (mut starts, mut uses, mut work) = (vec![NEVER; queue.asks.len()], Uses::past(&queue), 0);
    // By job: since when its use has been left out, and its likely end.
    let mut runs = vec![(queue.now, NEVER); queue.jobs.len()];
    queue.running.iter().for_each(|&job| runs[job].1 = likely_end(&queue, job));
    while queue.waiting.iter().any(|&ask| is_wanted(&queue.asks[ask])) && work < 32 * EXACT_WORK {
        let turn = Turn::play(&queue, &uses);
        let outcome = |it: Judged| match it.fate {
            Fate::Granted(terms, at) => (it.bid.ask, None, Some((terms, turn.occupants[at].seats.clone()))),
            _ => (it.bid.ask, it.claims_since, None),
        };
        let (outcomes, stops, again) =
            (turn.judged.into_iter().map(outcome).collect::<Vec<_>>(), turn.stops, turn.again);
        work += outcomes.len() + queue.running.len();
        for (at, claims_since, grant) in outcomes {
            queue.asks[at].claims_since = claims_since;
            let Some((terms, seats)) = grant else { continue };
            let job = queue.start(at, *terms, &seats);
            (starts[at], runs[job]) = (queue.now, (queue.now, likely_end(&queue, job)));
        }
        queue.waiting.retain(|&ask| starts[ask] == NEVER);

        let mut ends = Vec::new();
        for &at in &queue.running {
            let (job, stop) = (&mut queue.jobs[at], stops.get(&at).copied());
            if let Some(terms) =
                job.terms.as_mut().filter(|terms| seconds(terms.interrupt_at.as_ref()) != stop.unwrap_or(NEVER))
            {
                Arc::make_mut(terms).interrupt_at = stop.and_then(time);
            }
            let gone_at = stop.zip(job.terms.as_ref()).map_or(NEVER, |(stop, terms)| stop + terms.grace_seconds);
            ends.push((runs[at].1.min(gone_at).min(job.reserved_until()), at));
        }
        ends.sort_unstable();
        let known = &ends[..ends.partition_point(|(end, _)| *end != NEVER)];
        let next = known.get((1 << (work / EXACT_WORK).min(30)) - 1).or(known.last()).map_or(NEVER, |(end, _)| *end);
        let next = if work < EXACT_WORK || next == NEVER { next.min(again) } else { next };
        if next == NEVER {
            break;
        }
        queue.now = next.max(queue.now);
        let (ended, running) = ends.split_at(ends.partition_point(|(end, _)| *end <= queue.now));
        for &(_, job) in ended {
            uses.add_run(&queue, job, queue.now - runs[job].0);
            queue.end(job);
        }
        queue.running = running.iter().map(|(_, job)| *job).collect();
    }
    starts
}

impl Queue<'_> {
    /// Returns the job, which is taken to have begun at once.
    fn start(&mut self, ask: usize, terms: Terms, seats: &[super::shape::Seat]) -> usize {
        let (ask, waited) = (&self.asks[ask], self.times(self.asks[ask].pool).start);
        let job = &mut self.jobs[ask.job];
        let end = seconds(terms.end.as_ref());
        job.end = if job.terms.is_some() || end == NEVER { end } else { end - waited };
        job.seats = job.seats.iter().filter(|_| job.pool == ask.pool).chain(seats).copied().collect();
        (job.held, job.pool, job.weight, job.terms) = (ask.needs.clone(), ask.pool, ask.weight, Some(terms.into()));
        job.gpus = ask.shape.map_or(0, |shape| self.shapes[shape].gpus);
        if !self.running.contains(&ask.job) {
            self.running.push(ask.job);
        }
        ask.job
    }

    fn end(&mut self, job: usize) {
        let job = &mut self.jobs[job];
        (job.held, job.seats, job.gpus, job.terms) = (Vec::new(), std::rc::Rc::default(), 0, None);
    }
}

impl<'q> Turn<'q> {
    /// Those that wait, each with its position in its pool or else in its project.
    pub(super) fn positions(&self) -> impl Iterator<Item = (&Judged<'q>, usize)> {
        let mut counts = BTreeMap::new();
        let waiting = self
            .judged
            .iter()
            .filter(|it| !matches!(it.fate, Fate::Granted(..)) && !self.queue.asks[it.bid.ask].request.is_optional);
        waiting.map(move |it| {
            let ask = &self.queue.asks[it.bid.ask];
            (it, *counts.entry(ask.pool.ok_or(ask.project)).and_modify(|count| *count += 1).or_insert(1))
        })
    }

    pub(super) fn place(&self, it: &Judged, position: usize, start: Seconds, is_advised: bool) -> QueuePlace {
        let ask = &self.queue.asks[it.bid.ask];
        // To the minute, so that it need not be written again at each turn.
        let minute = |at: Time| time((at.0.as_second() + 59) / 60 * 60);
        QueuePlace {
            site: self.queue.jobs[ask.job].holder.name.to_string(),
            pool: ask.pool.map(|pool| self.queue.snapshot.pools[pool].name.to_string()),
            position,
            expected_start_time: time(start).and_then(minute),
            causes: self.causes(it),
            sooner: if is_advised { self.sooner(&it.bid) } else { Sooner::default() },
        }
    }

    fn would_start(&self, bid: &Bid, shape: Option<&Shape>) -> bool {
        self.check_limits(bid).is_ok()
            && shape.is_none_or(|shape| self.check_pool(bid, shape, self.is_guaranteed(bid)).is_ok())
    }

    fn sooner(&self, bid: &Bid) -> Sooner {
        let (ask, shape, now) = (&self.queue.asks[bid.ask], self.shape_of(bid), self.queue.now);
        let (run, times) = (ask.request.run, self.queue.times(ask.pool));
        let may_promise = !run.cannot_stop && self.queue.jobs[ask.job].terms.is_none();
        let holds = self.holds_in(ask.project).chain(ask.pool.into_iter().flat_map(|pool| self.pools[pool].holds()));
        let reserved = ask.pool.into_iter().flat_map(|pool| self.starts_of_reservations(pool));
        let ends = holds
            .map(|hold| hold.until)
            .chain(reserved)
            .chain([now + times.reclaim])
            .filter(|&end| may_promise && end < bid.end);
        let end = ends.filter(|&end| self.would_start(&Bid { end, ..*bid }, shape)).max();
        let limit = end
            .map(|end| end - now - times.start - run.grace)
            .map(|limit| limit - limit % if limit > 1800 { 300 } else { 60 });
        Sooner {
            time_limit: limit.filter(|&limit| limit > 0).map(Period::of_seconds),
            gpus: self.fewer_gpus(bid, shape),
            interruptible: may_promise
                && !bid.is_interruptible
                && self.would_start(&Bid { is_interruptible: true, ..*bid }, shape),
        }
    }

    fn fewer_gpus(&self, bid: &Bid, shape: Option<&Shape>) -> Option<i64> {
        let (ask, peak) = (&self.queue.asks[bid.ask], self.queue.asks[bid.ask].request.wants.peak.as_ref());
        let gpus =
            shape.map(|shape| shape.gpus).or_else(|| Some(peak?.devices().map(|(_, amount)| amount.count()).sum()))?;
        let is_device = |name: &str| name.contains('/') && !name.starts_with("count/");
        let most = shape.map_or(gpus, |shape| self.pools[shape.pool].now.free).min(gpus - 1);
        (1..=most).rev().take(SMALLER_SIZES).find(|&fewer| {
            let limits = self.queue.limits[ask.project].iter().zip(bid.needs);
            let less = |needed: Quantity| needed.less(Quantity::of_count(gpus - fewer));
            let needs: Vec<_> = limits
                .map(|(limit, &needed)| if is_device(limit.resource()) { less(needed) } else { needed })
                .collect();
            let smaller = shape.map(|shape| shape.smaller(fewer));
            !matches!(smaller, Some(None))
                && self.would_start(&Bid { needs: &needs, ..*bid }, smaller.flatten().as_ref())
        })
    }

    fn pool_status(&self, at: usize) -> PoolStatus {
        let Queue { snapshot, capacities, jobs, asks, shapes, running, now, .. } = self.queue;
        let (pool, capacity, promised) = (&snapshot.pools[at], &capacities[at], snapshot.pools[at].promised());
        let mut projects = BTreeMap::<&str, ProjectUse>::new();
        for (name, share) in &pool.shares {
            let guaranteed = shrunk(share.guaranteed, promised, capacity.gpus);
            projects.insert(
                name,
                ProjectUse {
                    guaranteed,
                    limit: share.limit,
                    weight: share.weight.filter(|&it| it != 1),
                    ..ProjectUse::default()
                },
            );
        }
        for job in running.iter().map(|&job| &jobs[job]).filter(|job| job.pool == Some(at)) {
            projects.entry(&snapshot.projects[job.project].name).or_default().held += job.gpus;
        }
        for ask in self.positions().map(|(it, _)| &asks[it.bid.ask]).filter(|ask| ask.pool == Some(at)) {
            projects.entry(&snapshot.projects[ask.project].name).or_default().waiting +=
                ask.shape.map_or(0, |it| shapes[it].gpus);
        }
        for project in &snapshot.projects {
            let recent_use = rounded(project.history.of_project(Some(&pool.name), *now));
            if recent_use > 0.0 {
                projects.entry(&project.name).or_default().recent_use = recent_use;
            }
        }
        let names = pool.nodes.iter().map(|it| it.node.metadata.name.clone().unwrap_or_default());
        PoolStatus {
            capacity: capacity.gpus,
            held: projects.values().map(|it| it.held).sum(),
            waiting: projects.values().map(|it| it.waiting).sum(),
            projects: projects
                .into_iter()
                .map(|(name, it)| ProjectUse { name: name.to_owned(), ..it })
                .take(2000)
                .collect(),
            nodes: names.zip(capacity.nodes.iter().map(|node| node.gpus.max(0))).take(5000).collect(),
            ..PoolStatus::default()
        }
    }
}
