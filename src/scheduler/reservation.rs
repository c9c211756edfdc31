//! The constraint of a GspReservation. Before a period its GPUs are lent to Sites that will have gone. During it they are
//! its project's, and others share what is left.

use super::{
    HOUR, NEVER, Pool, Seconds,
    backfill::{Occupant, Room, Timeline, Victim},
    lending::Delay,
    queue::{Job, seconds},
    room::shares,
    shape::Shape,
    turn::{Bid, Fate, Turn, time},
};
use crate::core::api::{PlannedStop, ReservedPeriod, StopCause, Terms};

/// Interrupted pods are to have gone this long before a period begins.
const MARGIN: Seconds = 10;
/// Work that ends this soon after that is not said to break the reservation.
const TOLERANCE: Seconds = 60;
/// No GPUs are held for a Site that reservations keep back for longer.
const FARTHEST_HOLD: Seconds = 14 * 24 * HOUR;
const NAMED_SITES: usize = 20;

pub(super) struct Reserved {
    pub period: ReservedPeriod,
    pub from: Seconds,
    pub release: Seconds,
    pub until: Seconds,
    /// With those of the other periods that last at its start.
    total: i64,
}

/// What the reservations leave from some time on, and who will have that.
#[derive(Clone)]
pub struct Remainder {
    from: Seconds,
    until: Seconds,
    gpus: i64,
    /// By project. Those that are kept could not be interrupted in time.
    guaranteed: Vec<i64>,
    held: Vec<i64>,
    kept: Vec<i64>,
    all_held: i64,
    all_kept: i64,
    /// What may yet be kept beyond the guarantees.
    open: i64,
}

/// Whether a period can be kept.
pub struct Prospect {
    pub period: ReservedPeriod,
    pub held: i64,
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
        let used = jobs.filter(|job| job.reserved_until() != NEVER).map(|job| job.gpus).sum();
        unreleased.map(|it| it.period.gpus).sum::<i64>().max(used)
    }
}

impl Job<'_> {
    pub fn reserved_until(&self) -> Seconds {
        seconds(self.terms.as_ref().and_then(|terms| terms.reserved_until.as_ref()))
    }
}

impl Remainder {
    fn beyond_guarantee(&self, project: usize, more: i64) -> i64 {
        let beyond = self.kept[project] - self.guaranteed[project];
        (beyond + more).max(0) - beyond.max(0)
    }

    fn take(&mut self, project: usize, gpus: i64, is_kept: bool) {
        (self.held[project], self.all_held) = (self.held[project] + gpus, self.all_held + gpus);
        if is_kept {
            self.open -= self.beyond_guarantee(project, gpus);
            (self.kept[project], self.all_kept) = (self.kept[project] + gpus, self.all_kept + gpus);
        }
    }

    /// One that is interruptible displaces no other.
    fn has_room(&self, project: usize, gpus: i64, is_interruptible: bool, is_firm: bool) -> bool {
        let taken = if is_interruptible { self.all_held } else { self.all_kept };
        taken + gpus <= self.gpus && (!is_firm || self.beyond_guarantee(project, gpus) <= self.open.max(0))
    }
}

impl Room for Remainder {
    fn give_back(&mut self, it: &Occupant, times: i64) {
        self.take(it.project, -times * it.gpus, false);
    }

    fn fits(&self) -> bool {
        self.all_held <= self.gpus
    }

    fn lack_without(&self, it: &Occupant) -> [i64; 2] {
        [(!self.is_borrowing(it)).into(), (self.all_held - it.gpus - self.gpus).max(0)]
    }

    fn is_borrowing(&self, it: &Occupant) -> bool {
        self.held[it.project] > self.guaranteed[it.project]
    }
}

impl Turn<'_> {
    fn is_reserved(&self, occupant: usize) -> bool {
        self.queue.jobs[self.occupants[occupant].job].reserved_until() != NEVER
    }

    fn is_for(&self, it: &Reserved, project: usize) -> bool {
        *self.queue.snapshot.projects[project].name == it.period.project
    }

    /// Each period that is under way, with the GPUs that Sites hold on it.
    fn present_periods(&self, pool: usize) -> Vec<(usize, i64)> {
        let (now, periods) = (self.queue.now, self.queue.snapshot.pools[pool].periods.iter().enumerate());
        let mut present: Vec<_> =
            periods.take_while(|(_, it)| it.from <= now).filter(|(_, it)| it.until > now).map(|it| (it, 0)).collect();
        for it in self.pools[pool].occupants.iter().filter(|&&at| self.is_reserved(at)).map(|&at| &self.occupants[at]) {
            let (until, mut left) = (self.queue.jobs[it.job].reserved_until(), it.gpus);
            for ((_, period), used) in
                present.iter_mut().filter(|((_, period), _)| period.until <= until && self.is_for(period, it.project))
            {
                let part = left.min(period.period.gpus - *used);
                (*used, left) = (*used + part, left - part);
            }
        }
        present.into_iter().map(|((at, _), used)| (at, used)).collect()
    }

    /// Comes before any Site is judged.
    pub(super) fn keep_reserved(&mut self, pool: usize) {
        let (queue, now) = (self.queue, self.queue.now);
        let (periods, capacity) = (&queue.snapshot.pools[pool].periods, queue.capacities[pool].gpus);
        let (mut unused, mut taken, mut until) = (Vec::new(), 0, now);
        for (at, used) in self.present_periods(pool) {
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
            let owed =
                bids.filter_map(|bid| Some(self.shape_of(&bid)?.gpus)).filter(|&gpus| used + gpus <= it.period.gpus);
            let idle = (it.period.gpus - used).min(if now < it.release { i64::MAX } else { owed.sum() });
            let next = if now < it.release { it.release } else { it.until };
            (taken, until, self.again) =
                (taken + used + idle, until.max(if idle > 0 { next } else { now }), self.again.min(next));
            unused.push((at, idle));
        }
        let mut steps = Vec::from_iter((until > now).then_some((now, until, taken)));
        // Whoever fits beside one period also fits beside a later one that is no larger.
        let mut most = 0;
        for it in periods.iter().filter(|it| it.from > now) {
            steps.extend((it.total > most).then_some((it.from, it.until, it.total)));
            (most, self.again) = (most.max(it.total), self.again.min(it.from));
        }
        self.pools[pool].unused = unused;
        for (from, until, reserved) in steps {
            let remainder = self.remainder(pool, from, until, (capacity - reserved).max(0));
            self.clear_for(pool, remainder.clone());
            self.pools[pool].remainders.push(remainder);
        }
    }

    fn others_at(&self, pool: usize, from: Seconds) -> impl Iterator<Item = usize> {
        let is_there =
            move |&at: &usize| !self.is_reserved(at) && (self.occupants[at].gone_at > from || from <= self.queue.now);
        self.pools[pool].occupants.iter().copied().filter(is_there)
    }

    fn remainder(&self, pool: usize, from: Seconds, until: Seconds, gpus: i64) -> Remainder {
        let (guaranteed, open) = shares(self.queue.snapshot, pool, gpus);
        let (held, kept) = (vec![0; guaranteed.len()], vec![0; guaranteed.len()]);
        let mut remainder = Remainder { from, until, gpus, guaranteed, held, kept, all_held: 0, all_kept: 0, open };
        for it in self.others_at(pool, from).map(|at| &self.occupants[at]) {
            let soonest = it.consent.map_or(NEVER, |terms| self.soonest_gone(it, terms) + MARGIN);
            remainder.take(it.project, it.gpus, soonest > from);
        }
        remainder
    }

    /// Interrupts as few as will do, each as late as it can.
    fn clear_for(&mut self, pool: usize, mut remainder: Remainder) {
        let (now, warning, by) = (self.queue.now, self.queue.times(Some(pool)).warning, remainder.from - MARGIN);
        let others: Vec<_> = self.others_at(pool, remainder.from).collect();
        let willing = || others.iter().filter_map(|&at| Some((at, self.occupants[at].consent?)));
        let Some(grace) = willing().map(|(_, terms)| terms.grace_seconds).max().filter(|_| !remainder.fits()) else {
            return;
        };
        if by - grace - warning > now {
            self.again = self.again.min(by - grace - warning);
            return;
        }
        // If it cannot have all, it gets what it can.
        let (last, all) =
            (remainder.from.max(now + warning), willing().map(|(at, _)| self.occupants[at].gpus).sum::<i64>());
        let ending =
            others.iter().map(|&at| &self.occupants[at]).filter(|it| it.consent.is_none() && it.gone_at <= last);
        remainder.gpus = remainder.gpus.max(remainder.all_held - all - ending.map(|it| it.gpus).sum::<i64>());
        let victims: Vec<_> =
            willing().map(|(occupant, _)| Victim { occupant, gone_at: by, must_borrow: false }).collect();
        let mut timeline = Timeline::new(&self.occupants, others.iter().copied(), now);
        if let Some(mut plan) = timeline.make_room(&mut remainder, &self.occupants, &victims, [last; 2]) {
            plan.at = by;
            self.interrupt(&plan, false);
        }
    }

    /// Gives a new run room in a period of its project that is under way, if there is some.
    pub(super) fn on_reservation<'b>(&mut self, bid: Bid<'b>) -> Bid<'b> {
        let ask = &self.queue.asks[bid.ask];
        let is_new =
            self.queue.jobs[ask.job].terms.is_none() && !ask.request.run.cannot_stop && !ask.request.is_optional;
        let shape = self.shape_of(&bid).filter(|_| is_new && ask.is_servable);
        Bid {
            reserved_until: shape.map_or(NEVER, |it| self.take_unused(it.pool, ask.project, it.gpus, ask.since)),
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

    fn could_yield(&self, bid: &Bid, start: Seconds, from: Seconds) -> bool {
        let (ask, times) = (&self.queue.asks[bid.ask], self.queue.times(self.queue.asks[bid.ask].pool));
        bid.is_interruptible && start + times.start + times.warning + ask.request.run.grace + MARGIN <= from
    }

    /// The first remainder that has no room for the Site, were it to start then.
    fn conflict(&self, bid: &Bid, shape: &Shape, start: Seconds) -> Option<&Remainder> {
        let (ask, end) = (&self.queue.asks[bid.ask], bid.end.saturating_add(start - self.queue.now));
        let more = shape.gpus - self.own_in(bid, shape.pool).map_or(0, |own| self.occupants[own].gpus);
        let meets = |it: &&Remainder| end > it.from && start < it.until && !self.could_yield(bid, start, it.from);
        let is_short = |it: &&Remainder| {
            more > 0 && !it.has_room(ask.project, more, bid.is_interruptible, self.is_firm(bid, shape.pool))
        };
        self.pools[shape.pool].remainders.iter().filter(|_| bid.reserved_until == NEVER).filter(meets).find(is_short)
    }

    pub(super) fn check_reservations(&self, bid: &Bid, shape: &Shape) -> Result<(), Delay> {
        self.conflict(bid, shape, self.queue.now).map_or(Ok(()), |it| Err(Delay::Reserved([it.from, it.until])))
    }

    /// The first time from `start` on at which no reservation is in its way. Nothing if that is far off.
    pub(super) fn clear_of_reservations(&self, bid: &Bid, shape: &Shape, start: Seconds) -> Option<Seconds> {
        let (now, periods) = (self.queue.now, &self.queue.snapshot.pools[shape.pool].periods);
        let mut clear = self.conflict(bid, shape, start).map_or(start, |it| it.until);
        for it in
            periods.iter().filter(|it| it.from > now && shape.gpus + it.total > self.queue.capacities[shape.pool].gpus)
        {
            let meets = clear < it.until
                && bid.end.saturating_add(clear - now) > it.from
                && !self.could_yield(bid, clear, it.from);
            clear = if meets && bid.reserved_until == NEVER { it.until } else { clear };
        }
        (clear == start || clear - now <= FARTHEST_HOLD).then_some(clear)
    }

    pub(super) fn take_remainders(&mut self, bid: &Bid, pool: usize, gpus: i64) {
        for at in (0..self.pools[pool].remainders.len()).filter(|_| bid.reserved_until == NEVER) {
            let from = self.pools[pool].remainders[at].from;
            let (gpus, is_kept) = (if bid.end > from { gpus } else { 0 }, !self.could_yield(bid, self.queue.now, from));
            self.pools[pool].remainders[at].take(self.queue.asks[bid.ask].project, gpus, is_kept);
        }
    }

    /// Whether a run may go on until `end`. With `takes`, it does.
    pub(super) fn stay_beside_reservations(
        &mut self,
        it: &Occupant,
        end: Seconds,
        terms: &Terms,
        is_firm: bool,
        takes: bool,
    ) -> bool {
        let Some(pool) = it.pool else { return true };
        let soonest = if terms.interruptible { self.soonest_gone(it, terms) + MARGIN } else { NEVER };
        let counted_until = if self.queue.jobs[it.job].reserved_until() == NEVER { it.gone_at } else { i64::MIN };
        self.pools[pool].remainders.iter_mut().filter(|left| (counted_until..end).contains(&left.from)).all(|left| {
            let has_room = soonest <= left.from || left.has_room(it.project, it.gpus, terms.interruptible, is_firm);
            left.take(it.project, if takes { it.gpus } else { 0 }, soonest > left.from);
            has_room
        })
    }

    pub(super) fn starts_of_reservations(&self, pool: usize) -> impl Iterator<Item = Seconds> {
        self.pools[pool].remainders.iter().map(|it| it.from)
    }

    /// At the end of its reservation, a run goes on if a new Site in its place would be admitted.
    pub(super) fn leave_reservation(&mut self, occupant: usize, terms: &mut Terms) {
        let (it, now) = (self.occupants[occupant].clone(), self.queue.now);
        let next = it.pool.map_or(NEVER, |pool| self.take_unused(pool, it.project, it.gpus, now));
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
        let mut firm: Vec<_> = self.others_at(pool, now).map(|at| &self.occupants[at]).collect();
        // Those that this turn would grant are not running yet.
        firm.retain(|it| it.consent.is_none() && queue.jobs[it.job].pool == Some(pool));
        firm.sort_by_key(|it| -it.gpus);
        let prospect = |(at, it): (usize, &Reserved)| {
            let there = || firm.iter().filter(|other| other.gone_at > it.from.max(now) + TOLERANCE);
            let lacking = it.total + there().map(|other| other.gpus).sum::<i64>() - queue.capacities[pool].gpus;
            let limit = queue.snapshot.pools[pool].shares.get(&it.period.project).and_then(|share| share.limit);
            let lacking = lacking.max(limit.map_or(0, |limit| it.period.gpus - i64::from(limit)));
            let lacking = if now < it.release { lacking.clamp(0, it.period.gpus) } else { 0 };
            let name = |other: &&Occupant| {
                format!("{}/{}", queue.snapshot.projects[other.project].name, queue.jobs[other.job].holder.name)
            };
            Prospect {
                period: ReservedPeriod { lacking, ..it.period.clone() },
                held: present.iter().find(|(index, _)| *index == at).map_or(0, |(_, used)| *used),
                in_the_way: there().take(if lacking > 0 { NAMED_SITES } else { 0 }).map(name).collect(),
            }
        };
        queue.snapshot.pools[pool].periods.iter().enumerate().filter(|(_, it)| it.until > now).map(prospect).collect()
    }
}
