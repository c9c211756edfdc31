//! Keeps a turn within each pool: seats Sites on its nodes, lends what is idle, and gets guarantees back.

use std::{cell::RefCell, collections::HashMap};

use super::{
    NEVER, Seconds,
    backfill::{Hold, Occupant, Plan, Timeline},
    remainder::Remainder,
    room::{Capacity, Fitting, PoolRoom},
    shape::{Amounts, Seat, Shape, seats_on},
    turn::{Bid, Turn},
};

/// Why a pool does not admit a Site in this turn.
#[derive(Clone, PartialEq)]
pub enum Delay {
    Full,
    Behind,
    CannotBorrow,
    OutOfService,
    OwnWork,
    Returning,
    Next,
    /// These occupants have no end.
    InTheWay(Vec<usize>),
    /// From, and until.
    Reserved([Seconds; 2]),
}

impl Delay {
    pub fn is_for_lack_of_gpus(&self) -> bool {
        !matches!(self, Self::CannotBorrow | Self::OutOfService | Self::OwnWork | Self::Reserved(_))
    }
}

pub struct PoolTurn<'q> {
    pub now: PoolRoom<'q>,
    pub occupants: Vec<usize>,
    /// As it will be once the guarantees that are being given back have been.
    later: Option<(PoolRoom<'q>, Timeline)>,
    /// For those guarantees, and for the first other Site that does not fit.
    returning: Option<PoolHold<'q>>,
    first: Option<PoolHold<'q>>,
    /// The nodes that are being emptied for that Site.
    emptying: Vec<usize>,
    /// Whether a shape fits, by the holds that it must keep clear of.
    known_fits: RefCell<HashMap<(usize, [bool; 2]), bool>>,
    pub has_waiting: bool,
    /// For each period of a reservation that is under way, the GPUs that its project may yet take.
    pub unused: Vec<(usize, i64)>,
    /// For each of those periods, its times and the GPUs that have gone back to the pool.
    pub given_back: Vec<(std::ops::Range<Seconds>, i64)>,
    pub remainders: Vec<Remainder>,
}

struct PoolHold<'q> {
    hold: Hold,
    /// What it will leave.
    spare: PoolRoom<'q>,
}

pub struct Seating {
    /// Beyond those that the Site has.
    pub seats: Vec<Seat>,
    pub passed: Vec<usize>,
}

/// What would come of holding room for a Site.
struct Reckoning<'q> {
    plan: Option<Plan>,
    in_the_way: Vec<usize>,
    seats: Vec<Seat>,
    left: PoolRoom<'q>,
}

impl<'q> PoolTurn<'q> {
    pub fn new(capacity: &'q Capacity) -> Self {
        Self {
            now: PoolRoom::new(capacity),
            occupants: Vec::new(),
            later: None,
            returning: None,
            first: None,
            emptying: Vec::new(),
            known_fits: RefCell::default(),
            has_waiting: false,
            unused: Vec::new(),
            given_back: Vec::new(),
            remainders: Vec::new(),
        }
    }

    pub fn holds(&self) -> impl Iterator<Item = Hold> {
        self.returning.iter().chain(&self.first).map(|it| it.hold)
    }

    pub fn take(&mut self, at: usize, it: &Occupant) {
        self.occupants.push(at);
        self.now.take(it.project, &it.seats, it.is_firm, 1);
        for PoolHold { spare, .. } in
            self.returning.iter_mut().chain(&mut self.first).filter(|other| it.gone_at > other.hold.until)
        {
            spare.take(it.project, &it.seats, it.is_firm, 1);
        }
        if let Some((later, timeline)) = &mut self.later {
            let stays = it.gone_at > timeline.time;
            later.take(it.project, if stays { &it.seats } else { &[] }, it.is_firm, 1);
            timeline.insert(at, if stays { it.gone_at } else { NEVER });
        }
        self.known_fits.get_mut().retain(|_, fits| !*fits);
    }

    /// `clear_of` says which of the two holds' room is out of bounds.
    fn place(&self, shape: &Shape, own: &[Seat], clear_of: [bool; 2], avoids: bool) -> Option<Vec<Seat>> {
        let key = shape.id.filter(|_| own.is_empty()).map(|id| (id, clear_of));
        if key.is_some_and(|key| self.known_fits.borrow().get(&key) == Some(&false)) {
            return None;
        }
        let spares = [0, 1].map(|at| [&self.returning, &self.first][at].as_ref().filter(|_| clear_of[at]));
        let free = |node: usize| {
            spares
                .iter()
                .flatten()
                .fold(self.now.nodes[node], |free, it| free.min(it.spare.nodes[node]))
                .plus(seats_on(own, node), 1)
        };
        let seats = shape.place(free, |node| !(avoids && self.emptying.contains(&node)));
        self.known_fits.borrow_mut().extend(key.map(|key| (key, seats.is_some())));
        seats
    }

    fn fits_but_for_holds(&self, shape: &Shape, own: &[Seat]) -> bool {
        let known =
            shape.id.filter(|_| own.is_empty()).and_then(|id| self.known_fits.borrow().get(&(id, [false; 2])).copied());
        known.unwrap_or_else(|| self.place(shape, own, [false; 2], false).is_some())
    }

    /// The holds that an occupant would delay by staying until `end`. With `takes`, it takes its part of what they leave.
    pub fn delayed_by(&mut self, it: &Occupant, end: Seconds, takes: bool) -> Vec<Hold> {
        let mut delayed = Vec::new();
        for PoolHold { hold, spare } in
            self.returning.iter_mut().chain(&mut self.first).filter(|other| other.hold.is_delayed_by(it.gone_at, end))
        {
            let has_room =
                it.seats.iter().all(|seat| spare.nodes[seat.node].has_room_for(seats_on(&it.seats, seat.node)));
            delayed.extend((!has_room || !spare.may_keep(it.project, it.gpus)).then_some(*hold));
            spare.take(it.project, if takes { &it.seats } else { &[] }, true, 1);
        }
        delayed
    }
}

impl<'q> Turn<'q> {
    pub(super) fn own_in(&self, bid: &Bid, pool: usize) -> Option<usize> {
        self.occupant_of[self.queue.asks[bid.ask].job].filter(|&at| self.occupants[at].pool == Some(pool))
    }

    pub(super) fn is_firm(&self, bid: &Bid, pool: usize) -> bool {
        bid.reserved_until == NEVER
            && self.queue.is_firm(pool, bid.end, bid.is_interruptible, self.queue.asks[bid.ask].request.run.grace)
    }

    pub(super) fn check_pool(&self, bid: &Bid, shape: &Shape, is_guaranteed: bool) -> Result<Seating, Delay> {
        let (ask, pool) = (&self.queue.asks[bid.ask], &self.pools[shape.pool]);
        let own = self.own_in(bid, shape.pool).map(|at| &self.occupants[at]);
        if own.is_some_and(|own| shape.place(|node| seats_on(&own.seats, node), |_| true).is_some()) {
            return Ok(Seating { seats: Vec::new(), passed: Vec::new() });
        }
        if ask.is_servable {
            self.check_reservations(bid, shape)?;
        }
        let (own, more) = own.map_or((&[][..], shape.gpus), |own| (&own.seats, shape.gpus - own.gpus));
        if more > pool.now.free || !pool.fits_but_for_holds(shape, own) {
            return Err(if ask.is_servable { Delay::Full } else { Delay::OutOfService });
        }
        let may_keep = |room: &PoolRoom| !self.is_firm(bid, shape.pool) || room.may_keep(ask.project, more);
        if !may_keep(&pool.now) {
            return Err(Delay::CannotBorrow);
        }
        let outlasts = |it: &&PoolHold| it.hold.ask != bid.ask && bid.end > it.hold.until;
        let binds = |it: &&PoolHold| !is_guaranteed || self.queue.asks[it.hold.ask].project == ask.project;
        let holds = [pool.returning.as_ref().filter(outlasts), pool.first.as_ref().filter(outlasts).filter(binds)];
        let avoids = pool.first.as_ref().is_none_or(|it| outlasts(&it));
        let seating = |seats: Vec<Seat>, passed| {
            let added = |(at, seat): (usize, &Seat)| {
                let is_first = seats[..at].iter().all(|earlier| earlier.node != seat.node);
                is_first.then(|| Seat {
                    node: seat.node,
                    amounts: seats_on(&seats, seat.node).beyond(seats_on(own, seat.node)),
                })
            };
            Seating { seats: seats.iter().enumerate().filter_map(added).collect(), passed }
        };
        if holds.iter().flatten().all(|it| may_keep(&it.spare))
            && let Some(seats) = pool.place(shape, own, holds.map(|it| it.is_some()), avoids)
        {
            return Ok(seating(seats, Vec::new()));
        }
        // Nothing is taken back from within a guarantee.
        let yields =
            holds.iter().flatten().all(|it| self.may_yield_to(bid, &it.hold)) && !(is_guaranteed && holds[0].is_some());
        let seats = yields.then(|| pool.place(shape, own, [false; 2], avoids)).flatten().ok_or(Delay::Behind)?;
        Ok(seating(seats, holds.iter().flatten().map(|it| it.hold.ask).collect()))
    }

    fn later(&self, pool: usize) -> (PoolRoom<'q>, Timeline) {
        let PoolTurn { now, occupants, later, .. } = &self.pools[pool];
        later
            .clone()
            .unwrap_or_else(|| (now.clone(), Timeline::new(&self.occupants, occupants.iter().copied(), self.queue.now)))
    }

    /// For a Site within its guarantee: gets its GPUs back in time, if that can be done.
    pub(super) fn reclaim(&mut self, bid: &Bid, shape: &'q Shape, since: Seconds) -> bool {
        let (ask, times, now) = (&self.queue.asks[bid.ask], self.queue.times(Some(shape.pool)), self.queue.now);
        if ask.request.is_optional {
            return false;
        }
        let (later, mut timeline) = self.pools[shape.pool].later.take().unwrap_or_else(|| self.later(shape.pool));
        let mut room = Fitting::new(later, shape, ask.project, false);
        let own = self.own_in(bid, shape.pool);
        let before = own.map(|_| (room.room.clone(), timeline.clone()));
        own.inspect(|&own| timeline.release_once(&mut room, &self.occupants, own));
        let (patience, last) = ((since + times.reclaim).max(now + times.warning), now + times.reclaim);
        // Most claims need no victim, and those are costly to list.
        let plan = timeline.make_room(&mut room, &self.occupants, &[], [patience; 2]).or_else(|| {
            let mut victims = self.victims_for(bid, self.pools[shape.pool].occupants.iter().copied(), Some(true));
            victims.retain(|victim| victim.gone_at <= last);
            timeline.make_room(&mut room, &self.occupants, &victims, [patience, last])
        });
        if let Some(plan) = &plan {
            room.seat();
            self.interrupt(plan, true);
            let (pool, hold) = (&mut self.pools[shape.pool], Hold::new(bid.ask, Some(plan), now));
            let all = pool.returning.get_or_insert_with(|| PoolHold { hold, spare: room.room.clone() });
            all.spare.keep_least(&room.room);
            all.hold.at = all.hold.at.max(hold.at);
            pool.known_fits.get_mut().retain(|_, fits| !*fits);
        }
        self.pools[shape.pool].later = before.filter(|_| plan.is_none()).or(Some((room.room, timeline)));
        plan.is_some()
    }

    fn reckon(&self, bid: &Bid, shape: &'q Shape, is_guaranteed: bool) -> Option<Reckoning<'q>> {
        let clear = self.clear_of_reservations(bid, shape, self.queue.now)?;
        let first = self.reckon_from(bid, shape, is_guaranteed, clear)?;
        let Some(plan) = &first.plan else { return (clear == self.queue.now).then_some(first) };
        match self.clear_of_reservations(bid, shape, plan.at)? {
            later if later > plan.at => self.reckon_from(bid, shape, is_guaranteed, later),
            _ => Some(first),
        }
    }

    fn reckon_from(&self, bid: &Bid, shape: &'q Shape, is_guaranteed: bool, start: Seconds) -> Option<Reckoning<'q>> {
        let ((later, mut timeline), own) = (self.later(shape.pool), self.own_in(bid, shape.pool));
        let mut room = Fitting::new(later, shape, self.queue.asks[bid.ask].project, self.is_firm(bid, shape.pool));
        own.inspect(|&own| timeline.release_once(&mut room, &self.occupants, own));
        if start > self.queue.now {
            timeline.skip_to(&mut room, &self.occupants, start);
        }
        let others = &self.pools[shape.pool].occupants;
        let victims = self.victims_for(bid, others.iter().copied(), Some(is_guaranteed));
        let plan = timeline.plan_soonest(&mut room, &self.occupants, victims.clone());
        let mut in_the_way = Vec::new();
        if plan.is_none() {
            victims
                .iter()
                .filter(|it| !it.must_borrow)
                .for_each(|it| timeline.release_once(&mut room, &self.occupants, it.occupant));
            in_the_way = timeline.find_in_the_way(&mut room, &self.occupants, others)?;
        }
        Some(Reckoning { plan, in_the_way, seats: room.seat(), left: room.room })
    }

    /// So that the Sites within their guarantees, which go first, keep off the nodes that this one will need.
    pub(super) fn foresee(&mut self, bid: &Bid, shape: &'q Shape) {
        if self.queue.snapshot.pools[shape.pool].nodes.len() > 1 && shape.gpus > shape.pods() {
            let seats = self.reckon(bid, shape, false).map(|it| it.seats).unwrap_or_default();
            self.pools[shape.pool].emptying = seats.iter().map(|seat| seat.node).collect();
        }
    }

    /// Holds GPUs for the first Site that does not fit. Returns why the Site waits.
    pub(super) fn hold_pool(&mut self, bid: &Bid, shape: &'q Shape, is_guaranteed: bool, delay: Delay) -> Delay {
        let ask = &self.queue.asks[bid.ask];
        self.pools[shape.pool].has_waiting = true;
        if self.pools[shape.pool].first.is_some() || ask.request.is_optional || !ask.is_servable {
            return delay;
        }
        let (is_firm, is_in_its_own_way) = (self.is_firm(bid, shape.pool), self.is_in_own_way_of(bid, shape));
        if shape.gpus > self.most_for(bid, shape.pool) {
            return if matches!(delay, Delay::Reserved(_)) { delay } else { Delay::CannotBorrow };
        }
        let reckoning =
            (!is_in_its_own_way || bid.is_starved).then(|| self.reckon(bid, shape, is_guaranteed)).flatten();
        let Some(Reckoning { plan, in_the_way, seats, left }) =
            reckoning.filter(|it| it.plan.is_some() || !is_in_its_own_way)
        else {
            return if is_in_its_own_way { Delay::OwnWork } else { delay };
        };
        let (pool, mut spare) = (&mut self.pools[shape.pool], left);
        pool.emptying = seats.iter().map(|seat| seat.node).collect();
        if plan.is_none() {
            // Nobody knows which work ends first, so it may need any GPU that it could use now.
            spare = pool.now.clone();
            for (node, free) in spare.nodes.iter_mut().enumerate() {
                if pool.emptying.contains(&node)
                    || shape.groups.iter().any(|it| it.may_use[node] && free.has_room_for(it.each))
                {
                    *free = Amounts::default();
                }
            }
            if is_firm && !spare.may_keep(ask.project, shape.gpus) {
                spare.close();
            }
        }
        pool.first = Some(PoolHold { hold: Hold::new(bid.ask, plan.as_ref(), self.queue.now), spare });
        pool.known_fits.get_mut().retain(|(_, clear_of), _| !clear_of[1]);
        match plan.inspect(|plan| self.interrupt(plan, false)) {
            _ if matches!(delay, Delay::CannotBorrow | Delay::Reserved(_)) => delay,
            Some(_) => Delay::Next,
            None => Delay::InTheWay(in_the_way),
        }
    }

    /// How many GPUs its project could hold on its terms.
    pub(super) fn most_for(&self, bid: &Bid, pool: usize) -> i64 {
        let (capacity, project) = (&self.queue.capacities[pool], self.queue.asks[bid.ask].project);
        capacity
            .open
            .filter(|_| self.is_firm(bid, pool))
            .map_or(capacity.gpus, |open| open + capacity.guaranteed[project])
    }

    /// Whether its owner's other work leaves it too little.
    pub(super) fn is_in_own_way_of(&self, bid: &Bid, shape: &Shape) -> bool {
        let (ask, most) = (&self.queue.asks[bid.ask], self.most_for(bid, shape.pool));
        let others = self.of_owner[ask.owner]
            .iter()
            .map(|&at| &self.occupants[at])
            .filter(|it| it.pool == Some(shape.pool) && it.job != ask.job);
        let [all, firm] =
            others.fold([0, 0], |[all, firm], it| [all + it.gpus, firm + if it.is_firm { it.gpus } else { 0 }]);
        let is_short = shape.gpus + all > self.queue.capacities[shape.pool].gpus || shape.gpus + firm > most;
        is_short && self.queue.owners[ask.owner].is_some()
    }
}
