//! The constraint of a GspReservation: its periods, the Sites that are on them, and whether they can be kept.

use super::{
    NEVER, Pool, Seconds,
    backfill::Occupant,
    queue::{Job, seconds},
    room::shares,
    turn::{Bid, Fate, Turn, time},
};
use crate::core::api::{PlannedStop, ReservedPeriod, StopCause, Terms};

/// Work that ends this soon into a period is not said to break the reservation.
const TOLERANCE: Seconds = 60;
const NAMED_SITES: usize = 20;

pub(super) struct Reserved {
    pub period: ReservedPeriod,
    pub from: Seconds,
    pub release: Seconds,
    pub until: Seconds,
    /// With those of the other periods that last at its start.
    total: i64,
}

/// Whether a period can be kept.
pub struct Prospect {
    pub period: ReservedPeriod,
    pub held: i64,
    /// The project's limit in the pool, if that is the cause.
    pub limit: Option<u32>,
    /// As `project/site`, the largest first.
    pub in_the_way: Vec<String>,
}

impl Pool {
    pub fn reserve(&mut self, mut periods: Vec<ReservedPeriod>) {
        periods.sort_by_key(|period| period.from.0);
        let reserved = |period: &ReservedPeriod| {
            let beside = periods.iter().filter(|it| (it.from.0..it.until.0).contains(&period.from.0));
            let [from, release, until] = [&period.from, &period.release_time, &period.until].map(|at| at.0.as_second());
            Reserved { period: period.clone(), from, release, until, total: beside.map(|it| it.gpus).sum() }
        };
        self.periods = periods.iter().map(reserved).collect();
    }

    pub fn has_reservations(&self) -> bool {
        !self.periods.is_empty()
    }

    /// The GPUs that are not for guarantees now.
    pub(super) fn reserved_now<'a>(&self, jobs: impl Iterator<Item = &'a Job<'a>>, now: Seconds) -> i64 {
        let unreleased = self.periods.iter().take_while(|it| it.from <= now).filter(|it| it.release > now);
        let used = jobs.filter(|job| (now + 1..NEVER).contains(&job.reserved_until())).map(|job| job.gpus).sum();
        unreleased.map(|it| it.period.gpus).sum::<i64>().max(used)
    }
}

impl Job<'_> {
    pub fn reserved_until(&self) -> Seconds {
        seconds(self.terms.as_ref().and_then(|terms| terms.reserved_until.as_ref()))
    }
}

impl Turn<'_> {
    pub(super) fn is_reserved(&self, occupant: usize) -> bool {
        self.queue.jobs[self.occupants[occupant].job].reserved_until() != NEVER
    }

    fn is_for(&self, it: &Reserved, project: usize) -> bool {
        *self.queue.snapshot.projects[project].name == it.period.project
    }

    /// Each period that is under way, with the GPUs that Sites hold on it, and those of them that it has room for whole.
    fn present_periods(&self, pool: usize) -> Vec<(usize, i64, Vec<usize>)> {
        let (now, periods) = (self.queue.now, &self.queue.snapshot.pools[pool].periods);
        let present =
            (0..periods.len()).take_while(|&at| periods[at].from <= now).filter(|&at| periods[at].until > now);
        let mut present: Vec<_> = present.map(|at| (at, 0, Vec::new())).collect();
        let job = |at: usize| &self.queue.jobs[self.occupants[at].job];
        let mut reserved: Vec<_> =
            self.pools[pool].occupants.iter().copied().filter(|&at| self.is_reserved(at)).collect();
        reserved.sort_by_key(|&at| std::cmp::Reverse(job(at).reserved_until()));
        for (at, it) in reserved.into_iter().map(|at| (at, &self.occupants[at])) {
            // Its period may have been lengthened or shortened since.
            let admitted = job(at).terms.as_ref().map_or(NEVER, |terms| terms.admitted_at.0.as_second());
            let is_its = |period: &Reserved| {
                (period.until == job(at).reserved_until() || period.from <= admitted) && self.is_for(period, it.project)
            };
            let mut left = it.gpus;
            for (period, used, whole) in present.iter_mut().filter(|(period, ..)| is_its(&periods[*period])) {
                let part = left.min(periods[*period].period.gpus - *used);
                (*used, left) = (*used + part, left - part);
                whole.extend((part == it.gpus).then_some(at));
            }
        }
        present
    }

    /// The GPUs that it would take of a reservation. Nothing if it cannot be on one.
    fn wants_reserved(&self, bid: &Bid) -> Option<i64> {
        let (ask, job) = (&self.queue.asks[bid.ask], &self.queue.jobs[self.queue.asks[bid.ask].job]);
        let may = (job.terms.is_none() || job.reserved_until() != NEVER)
            && ask.is_servable
            && !ask.request.run.cannot_stop
            && !ask.request.is_optional;
        self.shape_of(bid)
            .filter(|_| may)
            .map(|shape| shape.gpus - job.terms.as_ref().map_or(0, |_| job.gpus))
            .filter(|&gpus| gpus > 0)
    }

    /// With the other periods that last at its start, less what those have given back.
    pub(super) fn total_of(&self, pool: usize, it: &Reserved) -> i64 {
        let given_back = self.pools[pool].given_back.iter().filter(|(other, _)| other.contains(&it.from));
        it.total - given_back.map(|(_, gpus)| gpus).sum::<i64>()
    }

    /// Comes before any Site is judged.
    pub(super) fn keep_reserved(&mut self, pool: usize) {
        let (queue, now, periods) = (self.queue, self.queue.now, &self.queue.snapshot.pools[pool].periods);
        let (mut taken, mut until) = (0, now);
        for (at, used, _) in self.present_periods(pool) {
            let it = &periods[at];
            // What was asked for in time is still owed, as after an outage.
            let is_owed = |bid: &Bid| {
                let ask = &queue.asks[bid.ask];
                ask.pool == Some(pool)
                    && ask.since < it.release
                    && self.is_for(it, ask.project)
                    && self.check_limits(bid).is_ok()
            };
            let bids = queue.waiting.iter().map(|&ask| queue.bid(ask, 0, false)).filter(is_owed);
            let owed = bids.filter_map(|bid| self.wants_reserved(&bid)).filter(|&gpus| used + gpus <= it.period.gpus);
            let idle = (it.period.gpus - used).min(if now < it.release { i64::MAX } else { owed.sum() });
            let next = if now < it.release { it.release } else { it.until };
            (taken, until, self.again) =
                (taken + used + idle, until.max(if idle > 0 { next } else { now }), self.again.min(next));
            self.pools[pool].unused.push((at, idle));
            self.pools[pool].given_back.push((it.from..it.until, it.period.gpus - used - idle));
        }
        if until > now {
            self.leave_remainder(pool, [now, until], taken);
        }
        // Whoever fits beside one period also fits beside a later one that is no larger.
        let mut most = 0;
        for it in periods.iter().filter(|it| it.from > now) {
            let total = self.total_of(pool, it);
            if total > most && self.leave_remainder(pool, [it.from, it.until], total) {
                most = total;
            }
            self.again = self.again.min(it.from);
        }
    }

    /// Gives it room in a period of its project that is under way, if there is some.
    pub(super) fn on_reservation<'b>(&mut self, bid: Bid<'b>) -> Bid<'b> {
        let ask = &self.queue.asks[bid.ask];
        let wanted = ask.pool.zip(self.wants_reserved(&bid));
        Bid {
            reserved_until: wanted.map_or(NEVER, |(pool, gpus)| self.take_unused(pool, ask.project, gpus, ask.since)),
            ..bid
        }
    }

    /// Returns the end of the period.
    fn take_unused(&mut self, pool: usize, project: usize, gpus: i64, since: Seconds) -> Seconds {
        let periods = &self.queue.snapshot.pools[pool].periods;
        let fits = |&(at, idle): &(usize, i64)| {
            idle >= gpus && since < periods[at].release && self.is_for(&periods[at], project)
        };
        let Some(place) = self.pools[pool].unused.iter().position(fits) else { return NEVER };
        let (at, idle) = &mut self.pools[pool].unused[place];
        *idle -= gpus;
        periods[*at].until
    }

    /// At the end of its reservation, a run goes on if a new Site in its place would be admitted.
    pub(super) fn leave_reservation(&mut self, occupant: usize, terms: &mut Terms) {
        let (it, now) = (self.occupants[occupant].clone(), self.queue.now);
        let lengthened = it.pool.and_then(|pool| {
            let (period, ..) = self.present_periods(pool).into_iter().find(|(.., whole)| whole.contains(&occupant))?;
            Some(self.queue.snapshot.pools[pool].periods[period].until)
        });
        let next = lengthened.or_else(|| Some(self.take_unused(it.pool?, it.project, it.gpus, now))).unwrap_or(NEVER);
        terms.reserved_until = time(next);
        let is_next = |pool: usize| {
            let waits = |fate: &Fate| matches!(fate, Fate::Delayed(delay) if delay.is_for_lack_of_gpus());
            let waiting =
                self.judged.iter().filter(|other| waits(&other.fate)).filter_map(|other| self.shape_of(&other.bid));
            let wanted: i64 = waiting.filter(|shape| shape.pool == pool).map(|shape| shape.gpus).sum();
            let staying =
                self.pools[pool].occupants.iter().filter(|&&at| !self.is_reserved(at)).map(|&at| &self.occupants[at]);
            let staying =
                staying.chain(self.gone_on.iter().map(|&at| &self.occupants[at]).filter(|other| other.pool == it.pool));
            let [all, own] = staying.fold([it.gpus; 2], |[all, own], other| {
                [all + other.gpus, own + other.gpus * i64::from(other.project == it.project)]
            });
            let capacity = &self.queue.capacities[pool];
            all + wanted <= capacity.gpus || own <= shares(self.queue.snapshot, pool, capacity.gpus).0[it.project]
        };
        if next != NEVER {
            return;
        }
        if it.pool.is_none_or(is_next) && self.extend(occupant, self.queue.jobs[it.job].end, terms) {
            self.gone_on.push(occupant);
        } else if terms.interruptible {
            terms.interrupt_at = time(now);
        } else {
            terms.stop = time(now).map(|at| PlannedStop { at, by: StopCause::Reservation });
        }
    }

    pub(super) fn prospects(&self, pool: usize) -> Vec<Prospect> {
        let (queue, now, present) = (self.queue, self.queue.now, self.present_periods(pool));
        let mut others: Vec<_> = self.others_at(pool, now).map(|at| &self.occupants[at]).collect();
        // Those that this turn would grant are not running yet.
        others.retain(|it| queue.jobs[it.job].pool == Some(pool));
        others.sort_by_key(|it| -it.gpus);
        let project = |it: &Occupant| &*queue.snapshot.projects[it.project].name;
        let prospect = |(at, it): (usize, &Reserved)| {
            let there = others.iter().filter(|other| other.gone_at > it.from.max(now) + TOLERANCE);
            let stays = |other: &&&Occupant| {
                other.consent.is_none_or(|terms| self.soonest_gone(other, terms) > it.from.max(now) + TOLERANCE)
            };
            let (firm, own): (Vec<_>, Vec<_>) = (
                there.clone().filter(stays).collect(),
                there.filter(|other| project(other) == it.period.project).collect(),
            );
            let gpus = |all: &[&&Occupant]| all.iter().map(|other| other.gpus).sum::<i64>();
            let limit = queue.snapshot.pools[pool].shares.get(&it.period.project).and_then(|share| share.limit);
            let of_pool = self.total_of(pool, it) + gpus(&firm) - queue.capacities[pool].gpus;
            let of_limit = limit.map_or(0, |limit| it.period.gpus + gpus(&own) - i64::from(limit));
            let lacking = if now < it.release { of_pool.max(of_limit).clamp(0, it.period.gpus) } else { 0 };
            let name = |other: &&Occupant| format!("{}/{}", project(other), queue.jobs[other.job].holder.name);
            let in_the_way =
                if of_limit > of_pool { own } else { firm }.into_iter().take(if lacking > 0 { NAMED_SITES } else { 0 });
            Prospect {
                period: ReservedPeriod { lacking, ..it.period.clone() },
                held: present.iter().find(|(index, ..)| *index == at).map_or(0, |(_, used, _)| *used),
                limit: limit.filter(|_| of_limit > of_pool),
                in_the_way: in_the_way.map(name).collect(),
            }
        };
        queue.snapshot.pools[pool].periods.iter().enumerate().filter(|(_, it)| it.until > now).map(prospect).collect()
    }
}
