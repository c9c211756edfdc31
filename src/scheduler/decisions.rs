//! What a turn tells each Site: a grant, why it waits, or new terms for its run.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;

use super::{
    HOUR, Holder, NEVER, Request, Seconds, Snapshot,
    counters::{Blocks, Fit},
    lending::Delay,
    limit::Shortage,
    order::Uses,
    queue::{Ask, Queue, seconds},
    turn::{Fate, Judged, MOST_PASSED, Turn, time},
};
use crate::core::api::{Detail, Period, PoolPart, PoolWait, Quantity, Terms};

/// A reason with figures changes at each turn, and each change is a write. So only a queue this short gets them.
const SHORT_QUEUE: usize = 3;
const NAMED_OTHERS: usize = 8;
/// An interrupted Site has its old place again, but days of running must not make it look starved.
const LONGEST_CREDIT: Seconds = 24 * HOUR;

pub struct Decisions<'a> {
    /// In the order in which they are served, and last those that are refused.
    pub requests: Vec<Decision<'a>>,
    /// For runs that are warned, spared, lengthened or sent back to the queue.
    pub terms: Vec<NewTerms<'a>>,
    /// When the time alone calls for another turn.
    pub again: Option<Timestamp>,
}

pub struct Decision<'a> {
    pub project: usize,
    pub holder: &'a Holder,
    pub request: &'a Arc<Request>,
    pub verdict: Verdict,
    /// What it asks of a pool.
    pub pool: Option<Arc<PoolPart>>,
    /// For the next snapshot's holder.
    pub claims_since: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Grant(Option<Arc<Terms>>),
    Wait(Vec<Detail>),
    /// It would not fit an empty project either, so it has no place in the queue.
    Refuse(Vec<Detail>),
}

pub struct NewTerms<'a> {
    pub project: usize,
    pub holder: &'a Holder,
    pub terms: Terms,
}

pub fn schedule(snapshot: &Snapshot) -> Decisions<'_> {
    let queue = Queue::new(snapshot);
    let mut turn = Turn::play(&queue, &Uses::past(&queue));
    let (mut of_owner, mut of_project) = (vec![0; queue.owners.len()], vec![0; snapshot.projects.len()]);
    for ask in turn.judged.iter().filter(|it| !matches!(it.fate, Fate::Granted(..))).map(|it| &queue.asks[it.bid.ask]) {
        (of_owner[ask.owner], of_project[ask.project]) = (of_owner[ask.owner] + 1, of_project[ask.project] + 1);
    }
    let parts: Vec<_> = queue.shapes.iter().map(|shape| Arc::new(turn.part(shape))).collect();
    let decision = |ask: usize, verdict, claims_since: Option<Seconds>| {
        let Ask { project, job, request, shape, .. } = queue.asks[ask];
        let (pool, claims_since) =
            (shape.map(|shape| parts[shape].clone()), claims_since.and_then(time).map(|at| at.0));
        Decision { project, holder: queue.jobs[job].holder, request, verdict, pool, claims_since }
    };
    let mut sources = vec![Vec::new(); snapshot.projects.len()];
    let judged = turn.judged.iter().map(|it| {
        let ask = &queue.asks[it.bid.ask];
        let is_short =
            |is_owners| of_owner[ask.owner] <= SHORT_QUEUE && (is_owners || of_project[ask.project] <= SHORT_QUEUE);
        let verdict = match &it.fate {
            Fate::Granted(terms, _) => Verdict::Grant(Some(Arc::new(Terms::clone(terms)))),
            Fate::Limited(blocks) if is_short(turn.waits_for_owner(ask, blocks)) => Verdict::Wait(turn.causes(it)),
            Fate::Delayed(Delay::OutOfService | Delay::OwnWork | Delay::Reserved(_)) if is_short(false) => {
                Verdict::Wait(turn.causes(it))
            }
            Fate::Delayed(Delay::InTheWay(_)) => Verdict::Wait(turn.causes(it)),
            _ => Verdict::Wait(vec![turn.steady_cause(ask, &mut sources[ask.project])]),
        };
        decision(it.bid.ask, verdict, it.claims_since)
    });
    let refused = queue.asks.iter().enumerate().filter(|(_, ask)| !ask.refusals.is_empty());
    let requests =
        judged.chain(refused.map(|(at, ask)| decision(at, Verdict::Refuse(ask.refusals.clone()), None))).collect();
    let renew = |&at: &usize| {
        let (job, terms) = (&queue.jobs[at], turn.new_terms(at)?);
        Some(NewTerms { project: job.project, holder: job.holder, terms })
    };
    let terms = queue.running.iter().filter_map(renew).collect();
    Decisions { requests, terms, again: time(turn.again).map(|at| at.0) }
}

impl Turn<'_> {
    /// Why it waits, with the figures of this turn.
    pub(super) fn causes(&self, it: &Judged) -> Vec<Detail> {
        let ask = &self.queue.asks[it.bid.ask];
        match (&it.fate, ask.pool) {
            (Fate::Limited(blocks), _) => self.shortages(ask, blocks),
            (Fate::Delayed(_), Some(pool)) if it.bid.reserved_until != NEVER => {
                vec![self.queue.snapshot.pools[pool].wait(PoolWait::OnReservation)]
            }
            (Fate::Delayed(delay), Some(pool)) => {
                vec![self.queue.snapshot.pools[pool].wait(self.pool_wait(ask, delay))]
            }
            _ => Vec::new(),
        }
    }

    fn shortages(&self, ask: &Ask, blocks: &Blocks) -> Vec<Detail> {
        let (limits, waits_for_owner) = (&self.queue.limits[ask.project], self.waits_for_owner(ask, blocks));
        let those = |wanted| blocks.iter().filter(move |(_, fit)| *fit == wanted).map(|&(at, _)| (at, &limits[at]));
        let mut behind: Vec<_> = those(Fit::Behind).map(|(_, limit)| limit.behind()).collect();
        behind.dedup();
        if !waits_for_owner && !behind.is_empty() {
            return behind;
        }
        let short = those(Fit::Short).filter(|(_, limit)| limit.is_per_owner() == waits_for_owner);
        let shortage =
            |at: usize| Shortage { needed: ask.needs[at], free: self.free(ask, at), others: self.others_in(ask, at) };
        short.map(|(at, limit)| limit.shortage(ask.request, shortage(at))).collect()
    }

    fn others_in(&self, ask: &Ask, limit: usize) -> Vec<String> {
        let taking = self.of_owner[ask.owner].iter().map(|&at| &self.occupants[at]);
        let taking =
            taking.filter(|it| it.job != ask.job && it.held.get(limit).is_some_and(|held| *held > Quantity::ZERO));
        let own = self.queue.jobs[ask.job].holder;
        let name = |holder: &Holder| {
            format!("{}{}", holder.name, if std::ptr::eq(holder, own) { " (its earlier pods)" } else { "" })
        };
        named(taking.map(|it| name(self.queue.jobs[it.job].holder)).collect())
    }

    fn pool_wait(&self, ask: &Ask, delay: &Delay) -> PoolWait {
        let times = self.queue.times(ask.pool);
        match delay {
            Delay::Full => PoolWait::Full,
            Delay::Behind => PoolWait::Behind,
            Delay::OutOfService => PoolWait::OutOfService,
            Delay::OwnWork => PoolWait::OwnWork,
            Delay::Returning => PoolWait::Returning,
            Delay::Next => PoolWait::Next,
            Delay::Reserved(times) => match times.map(|at| Timestamp::from_second(at).unwrap_or_default()) {
                [from, _] if from.as_second() > self.queue.now => PoolWait::Reserved { from },
                [_, until] => PoolWait::ReservedNow { until },
            },
            Delay::CannotBorrow => PoolWait::CannotBorrow {
                limit: Period::of_seconds(times.reclaim - times.start - ask.request.run.grace),
            },
            Delay::InTheWay(all) => {
                let jobs = all.iter().map(|&at| &self.queue.jobs[self.occupants[at].job]);
                let own: Vec<_> =
                    jobs.filter(|job| job.project == ask.project).map(|job| job.holder.name.to_string()).collect();
                PoolWait::InTheWay { others: all.len() - own.len(), own: named(own) }
            }
        }
    }

    /// It depends on no other Site, so it is written once. `sources` keeps the names of the project's limits.
    fn steady_cause(&self, ask: &Ask, sources: &mut Vec<String>) -> Detail {
        let all = &self.queue.limits[ask.project];
        if sources.is_empty() {
            sources.extend(all.iter().map(|limit| limit.source()));
        }
        let growing = self.growth(ask.job, &ask.needs).filter(|&(at, _)| all[at].pool().is_none());
        let mut limits: Vec<_> = growing.map(|(at, _)| sources[at].clone()).collect();
        limits.extend(ask.pool.map(|pool| ["GspPool/", &self.queue.snapshot.pools[pool].name].concat()));
        limits.sort();
        limits.dedup();
        Detail::InQueue { limits }
    }

    /// Nothing if a running job's terms stay as they are.
    fn new_terms(&mut self, at: usize) -> Option<Terms> {
        let (job, now) = (&self.queue.jobs[at], self.queue.now);
        let (before, occupant) = (job.terms.as_deref()?, self.occupant_of[at]?);
        let (stop, part) =
            (self.stops.get(&at).copied().and_then(time), job.shape.map(|shape| &self.queue.shapes[shape]));
        let wanted = job.holder.wanted_end.map(|end| if end == Timestamp::MAX { NEVER } else { end.as_second() });
        let (start_by, is_unnamed) = (seconds(before.start_by.as_ref()), part.is_some() && before.pool.is_none());
        let (planned, is_steady) =
            (self.budget_stop(job, before), start_by.min(job.reserved_until()) > now && !is_unnamed);
        if (&stop, &planned) == (&before.interrupt_at, &before.stop)
            && is_steady
            && wanted.is_none_or(|wanted| wanted <= job.end)
        {
            return None;
        }
        let mut terms = Terms {
            interrupt_at: stop,
            stop: planned,
            pool: part.map(|shape| self.part(shape)).or(before.pool.clone()),
            ..before.clone()
        };
        if let Some(stop) = terms.interrupt_at.as_ref().filter(|_| before.interrupt_at.is_none()) {
            let time_in_queue = before.admitted_at.0.as_second() - before.queued_at.0.as_second();
            terms.queued_at = time(stop.0.as_second() - time_in_queue.max(LONGEST_CREDIT))?.max(terms.queued_at);
        }
        if seconds(terms.interrupt_at.as_ref()).min(seconds(terms.stop.as_ref().map(|stop| &stop.at))) <= now {
            terms.reserved_until = None;
        } else if job.reserved_until() <= now {
            self.leave_reservation(occupant, &mut terms);
        } else if start_by <= now {
            let next = now + self.queue.times(job.pool).start;
            let is_in_the_way = job.is_unplaced && job.pool.is_some_and(|pool| self.pools[pool].has_waiting);
            if !is_in_the_way && self.extend(occupant, job.end.saturating_add(next - start_by), &mut terms) {
                terms.start_by = time(next);
            } else {
                // It has lost nothing but its place.
                (terms.interrupt_at, terms.queued_at) = (time(now), time(now)?);
            }
        } else if let Some(wanted) = wanted.filter(|&wanted| wanted > job.end) {
            terms.extension_refused = !(self.pays_until(job, wanted) && self.extend(occupant, wanted, &mut terms));
        }
        Some(terms).filter(|terms| terms != before)
    }

    /// Gives a run a later end, if a new Site would get that.
    pub(super) fn extend(&mut self, occupant: usize, end: Seconds, terms: &mut Terms) -> bool {
        let it = self.occupants[occupant].clone();
        // One that is on a reservation is judged again at the end of that.
        if it.gone_at == NEVER || terms.reserved_until.is_some() {
            terms.lengthen(time(end));
            return true;
        }
        let is_firm =
            it.pool.is_some_and(|pool| self.queue.is_firm(pool, end, terms.interruptible, terms.grace_seconds));
        let may_keep = |pool: usize| {
            let mut without = self.pools[pool].now.clone();
            without.take(it.project, &it.seats, it.is_firm, -1);
            without.may_keep(it.project, it.gpus)
        };
        if (is_firm && !it.pool.is_some_and(may_keep))
            || !self.stay_beside_reservations(&it, end, terms, is_firm, false)
        {
            return false;
        }
        let mut delayed = self.delayed_in_project(occupant, end, false);
        delayed.extend(it.pool.into_iter().flat_map(|pool| self.pools[pool].delayed_by(&it, end, false)));
        let gone_at = self.queue.now + self.queue.times(it.pool).warning + terms.grace_seconds;
        let yields = terms.interruptible
            && terms.passed.len() + delayed.len() <= MOST_PASSED
            && delayed.iter().all(|hold| gone_at <= hold.until);
        if !(delayed.is_empty() || yields) {
            return false;
        }
        self.delayed_in_project(occupant, end, true);
        self.stay_beside_reservations(&it, end, terms, is_firm, true);
        if let Some(pool) = it.pool.map(|pool| &mut self.pools[pool]) {
            pool.delayed_by(&it, end, true);
            pool.now.take(it.project, &it.seats, it.is_firm, -1);
            pool.now.take(it.project, &it.seats, it.is_firm || is_firm, 1);
        }
        terms.passed.extend(delayed.iter().filter_map(|hold| time(self.queue.asks[hold.ask].since)));
        terms.lengthen(time(end));
        true
    }
}

fn named(mut names: Vec<String>) -> Vec<String> {
    names.sort();
    names.dedup();
    names.truncate(NAMED_OTHERS);
    names
}
