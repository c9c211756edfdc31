//! What reservations leave to the other Sites. Before a period its GPUs are lent only to those that will have gone.

use super::{
    HOUR, NEVER, Seconds,
    backfill::{Occupant, Room, Timeline, Victim},
    lending::Delay,
    room::shares,
    shape::Shape,
    turn::{Bid, Turn},
};
use crate::core::api::Terms;

/// Interrupted pods are to have gone this long before a period begins.
const MARGIN: Seconds = 10;
/// No GPUs are held for a Site that reservations keep back for longer.
const FARTHEST_HOLD: Seconds = 14 * 24 * HOUR;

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
    pub(super) fn others_at(&self, pool: usize, from: Seconds) -> impl Iterator<Item = usize> {
        let is_there =
            move |&at: &usize| !self.is_reserved(at) && (self.occupants[at].gone_at > from || from <= self.queue.now);
        self.pools[pool].occupants.iter().copied().filter(is_there)
    }

    /// Returns whether the work that is kept fits in it.
    pub(super) fn leave_remainder(&mut self, pool: usize, [from, until]: [Seconds; 2], reserved: i64) -> bool {
        let gpus = (self.queue.capacities[pool].gpus - reserved).max(0);
        let (guaranteed, open) = shares(self.queue.snapshot, pool, gpus);
        let (held, kept) = (vec![0; guaranteed.len()], vec![0; guaranteed.len()]);
        let mut remainder = Remainder { from, until, gpus, guaranteed, held, kept, all_held: 0, all_kept: 0, open };
        for it in self.others_at(pool, from).map(|at| &self.occupants[at]) {
            let soonest = it.consent.map_or(NEVER, |terms| self.soonest_gone(it, terms) + MARGIN);
            remainder.take(it.project, it.gpus, soonest > from);
        }
        self.clear_for(pool, remainder.clone());
        let fits = remainder.all_kept <= gpus;
        self.pools[pool].remainders.push(remainder);
        fits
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
        // A run that is on a reservation grows only within that.
        let job = &self.queue.jobs[self.queue.asks[bid.ask].job];
        if job.reserved_until() != NEVER && bid.reserved_until == NEVER && shape.gpus > job.gpus {
            return Err(Delay::Reserved([self.queue.now, job.reserved_until()]));
        }
        self.conflict(bid, shape, self.queue.now).map_or(Ok(()), |it| Err(Delay::Reserved([it.from, it.until])))
    }

    /// The first time from `start` on at which no reservation is in its way. Nothing if that is far off.
    pub(super) fn clear_of_reservations(&self, bid: &Bid, shape: &Shape, start: Seconds) -> Option<Seconds> {
        let (now, periods) = (self.queue.now, &self.queue.snapshot.pools[shape.pool].periods);
        let mut clear = self.conflict(bid, shape, start).map_or(start, |it| it.until);
        for it in periods.iter().filter(|it| {
            it.from > now && shape.gpus + self.total_of(shape.pool, it) > self.queue.capacities[shape.pool].gpus
        }) {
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
}
