//! Keeps a turn within each project's limits, and holds room for the first Site that is short of one.

use super::{
    NEVER, Request, Seconds,
    backfill::{Hold, Occupant, Room, Timeline},
    queue::Ask,
    turn::{Bid, Turn},
};
use crate::core::api::Quantity;

#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    Short,
    /// A Site that is ahead of it waits for the same, and it might delay that.
    Behind,
}

/// The limits that keep a Site back.
pub type Blocks = Vec<(usize, Fit)>;

/// What is taken of one project's limits.
#[derive(Default)]
pub struct Counters {
    /// By limit.
    totals: Vec<Quantity>,
    holds: Vec<LimitHold>,
    pub occupants: Vec<usize>,
}

struct LimitHold {
    hold: Hold,
    position: usize,
    /// For each limit that the Site is short of, what it will leave.
    spare: Vec<(usize, Quantity)>,
}

/// For each of those limits, the thousandths that must yet be given back.
#[derive(Clone)]
struct Lack(Vec<(usize, i64)>);

impl Room for Lack {
    fn give_back(&mut self, it: &Occupant, times: i64) {
        self.0
            .iter_mut()
            .for_each(|(limit, lack)| *lack = lack.saturating_sub(times * of(it.held, *limit).thousandths()));
    }

    fn fits(&self) -> bool {
        self.0.iter().all(|(_, lack)| *lack <= 0)
    }

    fn lack_without(&self, it: &Occupant) -> [i64; 2] {
        let first = self.0.iter().find(|(_, lack)| *lack > 0);
        let left = first.map_or(0, |(limit, lack)| lack - of(it.held, *limit).thousandths());
        [left.max(0), (-left).max(0)]
    }
}

fn of(amounts: &[Quantity], limit: usize) -> Quantity {
    amounts.get(limit).copied().unwrap_or_default()
}

impl Turn<'_> {
    pub(super) fn count(&mut self, project: usize, owner: usize, limit: usize, more: Quantity) {
        let length = self.queue.limits[project].len();
        for amounts in [&mut self.counters[project].totals, &mut self.by_owner[owner]] {
            amounts.resize(length, Quantity::ZERO);
            amounts[limit] = amounts[limit].plus(more);
        }
    }

    pub(super) fn held(&self, job: usize, limit: usize) -> Quantity {
        self.occupant_of[job].map_or(Quantity::ZERO, |at| of(self.occupants[at].held, limit))
    }

    /// What the other holders leave of a limit.
    pub(super) fn free(&self, ask: &Ask, at: usize) -> Quantity {
        self.queue.limits[ask.project][at].capacity(ask.request).less(self.used_by_others(ask, at))
    }

    fn used_by_others(&self, ask: &Ask, at: usize) -> Quantity {
        let is_per_owner = self.queue.limits[ask.project][at].is_per_owner();
        of(if is_per_owner { &self.by_owner[ask.owner] } else { &self.counters[ask.project].totals }, at)
            .less(self.held(ask.job, at))
    }

    /// The limits that it wants more of, and how much more.
    pub(super) fn growth<'b>(
        &'b self,
        job: usize,
        needs: &'b [Quantity],
    ) -> impl Iterator<Item = (usize, Quantity)> + 'b {
        let more = needs.iter().enumerate().map(move |(at, needed)| (at, needed.less(self.held(job, at))));
        more.filter(|(_, more)| *more > Quantity::ZERO)
    }

    /// Each hold on a limit, with what it leaves.
    fn holds_on<'b>(
        &'b self,
        project: usize,
        at: usize,
        request: &'b Request,
    ) -> impl Iterator<Item = (&'b LimitHold, Quantity)> {
        self.counters[project].holds.iter().filter_map(move |it| {
            let (_, spare) = it.spare.iter().find(|(limit, _)| *limit == at)?;
            self.queue.limits[project][at]
                .shares_queue(self.queue.asks[it.hold.ask].request, request)
                .then_some((it, *spare))
        })
    }

    /// Returns the Sites that it would pass by being interruptible.
    pub(super) fn check_limits(&self, bid: &Bid) -> Result<Vec<usize>, Blocks> {
        let (ask, mut blocks, mut passed) = (&self.queue.asks[bid.ask], Blocks::new(), Vec::new());
        for (at, more) in self.growth(ask.job, bid.needs) {
            let ahead = self.holds_on(ask.project, at, ask.request).filter(|(it, _)| it.position < bid.position);
            let mut is_behind = false;
            for (LimitHold { hold, .. }, _) in ahead.filter(|(it, spare)| bid.end > it.hold.until && more > *spare) {
                is_behind |= !self.may_yield_to(bid, hold);
                passed.push(hold.ask);
            }
            if is_behind {
                blocks.push((at, Fit::Behind));
            } else if bid.needs[at] > self.free(ask, at) && !self.queue.limits[ask.project][at].is_soft() {
                blocks.push((at, Fit::Short));
            }
        }
        if blocks.is_empty() { Ok(passed) } else { Err(blocks) }
    }

    pub(super) fn take_limits(&mut self, bid: &Bid) {
        let ask = &self.queue.asks[bid.ask];
        for (at, more) in self.growth(ask.job, bid.needs).collect::<Vec<_>>() {
            self.count(ask.project, ask.owner, at, more);
            let outlasted = self.counters[ask.project].holds.iter_mut().filter(|it| bid.end > it.hold.until);
            outlasted
                .flat_map(|it| &mut it.spare)
                .filter(|(limit, _)| *limit == at)
                .for_each(|(_, spare)| *spare = spare.less(more));
        }
    }

    pub(super) fn waits_for_owner(&self, ask: &Ask, blocks: &Blocks) -> bool {
        blocks.iter().any(|&(at, fit)| fit == Fit::Short && self.queue.limits[ask.project][at].is_per_owner())
    }

    /// Whether it could not start even if every other owner's work ended.
    pub(super) fn is_in_its_own_way(&self, ask: &Ask, at: usize) -> bool {
        let own = of(&self.by_owner[ask.owner], at).less(self.held(ask.job, at));
        let ceiling = self.queue.limits[ask.project][at].ceiling(ask.request);
        self.queue.owners[ask.owner].is_some() && ask.needs[at] > ceiling.less(own)
    }

    /// Holds room for a Site that these limits alone keep back, unless another has that already.
    pub(super) fn hold_limits(&mut self, bid: &Bid, blocks: &Blocks) {
        let ask = &self.queue.asks[bid.ask];
        let is_held = |at: usize| self.holds_on(ask.project, at, ask.request).any(|(it, _)| it.position < bid.position);
        if ask.request.is_optional
            || self.waits_for_owner(ask, blocks)
            || blocks.iter().any(|&(at, fit)| fit == Fit::Behind || is_held(at))
        {
            return;
        }
        let is_in_its_own_way = blocks.iter().any(|&(at, _)| self.is_in_its_own_way(ask, at));
        if is_in_its_own_way && !bid.is_starved {
            return;
        }
        let lack = |&(at, _): &(usize, Fit)| {
            let capacity = self.queue.limits[ask.project][at].capacity(ask.request);
            (at, ask.needs[at].plus(self.used_by_others(ask, at)).less(capacity).thousandths())
        };
        let others =
            || self.counters[ask.project].occupants.iter().copied().filter(|&at| self.occupants[at].job != ask.job);
        let (mut room, victims) = (Lack(blocks.iter().map(lack).collect()), self.victims_for(bid, others(), None));
        let plan =
            Timeline::new(&self.occupants, others(), self.queue.now).plan_soonest(&mut room, &self.occupants, victims);
        if plan.is_none() && is_in_its_own_way {
            return;
        }
        let left =
            |lack: i64| Quantity::of_count(if plan.is_some() { -lack } else { 0 }).divided_by(Quantity::of_count(1000));
        let (hold, spare) = (
            Hold::new(bid.ask, plan.as_ref(), self.queue.now),
            room.0.iter().map(|&(at, lack)| (at, left(lack))).collect(),
        );
        self.counters[ask.project].holds.push(LimitHold { hold, position: bid.position, spare });
        plan.inspect(|plan| self.interrupt(plan, false));
    }

    /// The holds that an occupant would delay by staying until `end`. It then takes its part of what the others leave.
    pub(super) fn delayed_in_project(&mut self, occupant: usize, end: Seconds, takes: bool) -> Vec<Hold> {
        let (it, mut delayed) = (&self.occupants[occupant], Vec::new());
        let holds = self.counters[it.project].holds.iter_mut();
        for LimitHold { hold, spare, .. } in
            holds.filter(|other| it.gone_at != NEVER && other.hold.is_delayed_by(it.gone_at, end))
        {
            delayed.extend(spare.iter().any(|&(at, spare)| of(it.held, at) > spare).then_some(*hold));
            spare.iter_mut().filter(|_| takes).for_each(|(at, spare)| *spare = spare.less(of(it.held, *at)));
        }
        delayed
    }

    pub(super) fn holds_in(&self, project: usize) -> impl Iterator<Item = Hold> {
        self.counters[project].holds.iter().map(|it| it.hold)
    }
}
