//! Works out when a Site that does not fit will, and who must be interrupted for that. Quotas and pools share this.

use std::{cmp::Reverse, rc::Rc};

use super::{HOUR, NEVER, Seconds, shape::Seat};
use crate::core::api::{Priority, Quantity, Terms};

/// While work with no end is in a Site's way, others may pass it if they end within this time.
const BLIND_HORIZON: Seconds = 6 * HOUR;

/// A job that holds room in this turn.
#[derive(Clone)]
pub struct Occupant<'q> {
    pub job: usize,
    pub project: usize,
    pub owner: usize,
    pub held: &'q [Quantity],
    pub pool: Option<usize>,
    pub seats: Rc<[Seat]>,
    pub gpus: i64,
    pub is_firm: bool,
    /// When it will have gone, if nobody interrupts it.
    pub gone_at: Seconds,
    pub priority: Priority,
    /// Nothing unless it may be interrupted.
    pub consent: Option<&'q Terms>,
}

/// The room that one Site needs.
pub trait Room: Clone {
    /// With `times` -1 the occupant takes it again.
    fn give_back(&mut self, it: &Occupant, times: i64);

    fn fits(&self) -> bool;

    /// How much would still be lacking. Less is better.
    fn lack_without(&self, it: &Occupant) -> [i64; 2];

    fn is_borrowing(&self, _it: &Occupant) -> bool {
        false
    }
}

/// An occupant that may be interrupted for the Site.
#[derive(Clone, Copy)]
pub struct Victim {
    pub occupant: usize,
    pub gone_at: Seconds,
    /// It may be only as long as its project holds more than its guarantee.
    pub must_borrow: bool,
}

pub struct Plan {
    pub at: Seconds,
    pub victims: Vec<Victim>,
}

/// What others must keep to in order to pass a Site that has room held for it.
#[derive(Clone, Copy)]
pub struct Hold {
    pub ask: usize,
    /// When that Site can start at the latest, if that is known.
    pub at: Seconds,
    /// A Site that has gone by then cannot delay it.
    pub until: Seconds,
}

impl Hold {
    pub fn new(ask: usize, plan: Option<&Plan>, now: Seconds) -> Self {
        let at = plan.map_or(NEVER, |plan| plan.at);
        Self { ask, at, until: if at == NEVER { now + BLIND_HORIZON } else { at } }
    }

    /// Whether its time rests on an occupant that would have gone by `before`, and would now stay until `after`.
    pub fn is_delayed_by(&self, before: Seconds, after: Seconds) -> bool {
        before <= self.at && after > self.until
    }
}

/// The occupants' ends in order, and how far a plan has gone through them.
#[derive(Clone)]
pub struct Timeline {
    ends: Vec<(Seconds, usize)>,
    next: usize,
    /// By occupant.
    is_gone: Vec<bool>,
    pub time: Seconds,
}

impl Timeline {
    pub fn new(occupants: &[Occupant], among: impl Iterator<Item = usize>, now: Seconds) -> Self {
        let mut ends: Vec<_> = among.map(|at| (occupants[at].gone_at, at)).filter(|(end, _)| *end != NEVER).collect();
        ends.sort_unstable();
        Self { ends, next: 0, is_gone: vec![false; occupants.len()], time: now }
    }

    /// For an occupant that has just come, and ends later than `time`.
    pub fn insert(&mut self, occupant: usize, end: Seconds) {
        self.is_gone.resize(self.is_gone.len().max(occupant + 1), false);
        if end != NEVER {
            self.ends
                .insert(self.next + self.ends[self.next..].partition_point(|other| other.0 <= end), (end, occupant));
        }
    }

    /// Out of its order.
    pub fn release_once(&mut self, room: &mut impl Room, occupants: &[Occupant], at: usize) {
        if !self.is_gone[at] {
            self.release(room, occupants, at, true);
        }
    }

    fn release(&mut self, room: &mut impl Room, occupants: &[Occupant], at: usize, is_gone: bool) {
        self.is_gone[at] = is_gone;
        room.give_back(&occupants[at], if is_gone { 1 } else { -1 });
    }

    /// Releases the next that ends by `last`, and returns its place.
    fn advance(&mut self, room: &mut impl Room, occupants: &[Occupant], last: Seconds) -> Option<usize> {
        let place = self.next + self.ends[self.next..].iter().position(|&(_, at)| !self.is_gone[at])?;
        let (_, at) = Some(self.ends[place]).filter(|(end, _)| *end <= last)?;
        self.release(room, occupants, at, true);
        self.next = place + 1;
        Some(place)
    }

    pub fn skip_to(&mut self, room: &mut impl Room, occupants: &[Occupant], time: Seconds) {
        self.time = self.time.max(time);
        while self.advance(room, occupants, self.time).is_some() {}
    }

    fn advance_until_it_fits(
        &mut self,
        room: &mut impl Room,
        occupants: &[Occupant],
        last: Seconds,
        passed: &mut Vec<usize>,
    ) {
        while !room.fits()
            && let Some(place) = self.advance(room, occupants, last)
        {
            passed.push(place);
        }
    }

    /// Takes victims one at a time, each time the one that helps most. One that has been warned comes first.
    fn take_victims(&mut self, room: &mut impl Room, occupants: &[Occupant], victims: &[Victim]) -> Vec<Victim> {
        let is_warned = |it: &Victim| occupants[it.occupant].consent.is_some_and(|terms| terms.interrupt_at.is_some());
        let (mut taken, warned) = (Vec::new(), victims.iter().copied().filter(is_warned).collect::<Vec<_>>());
        while !room.fits() {
            let is_open = |it: &&Victim| {
                !self.is_gone[it.occupant] && (!it.must_borrow || room.is_borrowing(&occupants[it.occupant]))
            };
            let cost = |it: &&Victim| {
                let it = &occupants[it.occupant];
                (room.lack_without(it), it.gpus, it.priority, Reverse(it.consent.map(|terms| terms.admitted_at.0)))
            };
            let cheapest = |among: &[Victim]| among.iter().filter(is_open).min_by_key(cost).copied();
            let Some(best) = cheapest(&warned).or_else(|| cheapest(victims)) else { break };
            self.release(room, occupants, best.occupant, true);
            taken.push(best);
        }
        taken
    }

    /// Leaves those without which the Site would not fit.
    fn spare_victims(&mut self, room: &mut impl Room, occupants: &[Occupant], taken: &mut Vec<Victim>) {
        taken.reverse();
        taken.retain(|victim| {
            self.release(room, occupants, victim.occupant, false);
            let is_needed = !room.fits();
            if is_needed {
                self.release(room, occupants, victim.occupant, true);
            }
            is_needed
        });
    }

    /// Waits for what ends by `patience`, then interrupts, and then waits until `last`. The room is left as it will be
    /// at the plan's time, or as it was if there is no plan.
    pub fn make_room(
        &mut self,
        room: &mut impl Room,
        occupants: &[Occupant],
        victims: &[Victim],
        [patience, last]: [Seconds; 2],
    ) -> Option<Plan> {
        let (first, mut passed) = (self.next, Vec::new());
        self.advance_until_it_fits(room, occupants, patience, &mut passed);
        let mut taken = self.take_victims(room, occupants, victims);
        self.advance_until_it_fits(room, occupants, last, &mut passed);
        if !room.fits() {
            let all: Vec<_> =
                passed.iter().map(|&place| self.ends[place].1).chain(taken.iter().map(|it| it.occupant)).collect();
            for at in all {
                self.release(room, occupants, at, false);
            }
            self.next = first;
            return None;
        }
        self.spare_victims(room, occupants, &mut taken);
        // The victims may have made the last of those ends needless.
        while let Some(&place) = passed.last().filter(|_| !taken.is_empty()) {
            self.release(room, occupants, self.ends[place].1, false);
            if !room.fits() {
                self.release(room, occupants, self.ends[place].1, true);
                break;
            }
            passed.pop();
        }
        self.next = passed.last().map_or(first, |place| place + 1);
        let times = passed.last().map(|&place| self.ends[place].0).into_iter().chain(taken.iter().map(|it| it.gone_at));
        let time = times.fold(self.time, i64::max);
        self.skip_to(room, occupants, time);
        Some(Plan { at: self.time, victims: taken })
    }

    /// The soonest start, and the fewest victims for that.
    pub fn plan_soonest(
        &mut self,
        room: &mut impl Room,
        occupants: &[Occupant],
        mut victims: Vec<Victim>,
    ) -> Option<Plan> {
        let mut at = NEVER;
        if !victims.is_empty() {
            victims.sort_by_key(|victim| victim.gone_at);
            let (mut timeline, mut trial, mut coming) = (self.clone(), room.clone(), victims.iter().peekable());
            at = self.time;
            while !trial.fits() {
                let next = coming.peek().map_or(NEVER, |victim| victim.gone_at);
                if let Some(place) = timeline.advance(&mut trial, occupants, next) {
                    at = at.max(timeline.ends[place].0);
                    continue;
                }
                let victim = coming.next()?;
                if !timeline.is_gone[victim.occupant]
                    && (!victim.must_borrow || trial.is_borrowing(&occupants[victim.occupant]))
                {
                    timeline.release(&mut trial, occupants, victim.occupant, true);
                    at = at.max(next);
                }
            }
            victims.retain(|victim| victim.gone_at <= at);
        }
        self.make_room(room, occupants, &victims, [at, NEVER])
    }

    /// For a Site that has no plan: the fewest of the others whose end would make room.
    pub fn find_in_the_way(
        &mut self,
        room: &mut impl Room,
        occupants: &[Occupant],
        others: &[usize],
    ) -> Option<Vec<usize>> {
        while self.advance(room, occupants, NEVER).is_some() {}
        let all: Vec<_> =
            others.iter().map(|&occupant| Victim { occupant, gone_at: NEVER, must_borrow: false }).collect();
        let mut taken = self.take_victims(room, occupants, &all);
        room.fits().then(|| {
            self.spare_victims(room, occupants, &mut taken);
            taken.into_iter().map(|victim| victim.occupant).collect()
        })
    }
}
