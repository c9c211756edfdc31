//! One turn of the queue. Sites within their projects' guarantees go first, and then the others in the fair order.
//! Each is granted whole, or waits.

use std::collections::{BTreeMap, HashMap};

use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};

use super::{
    NEVER, Seconds,
    backfill::{Hold, Occupant, Plan, Victim},
    budget::PurseId,
    counters::{Blocks, Counters, Fit},
    lending::{Delay, PoolTurn, Seating},
    order::{STARVED, Uses, order},
    queue::{Queue, seconds},
    shape::Shape,
};
use crate::core::api::{PoolPart, Quantity, Terms};

/// The most that `Terms` has room for.
const NAMED_NODES: usize = 64;
pub const MOST_PASSED: usize = 16;

pub struct Turn<'q> {
    pub queue: &'q Queue<'q>,
    pub occupants: Vec<Occupant<'q>>,
    /// By job.
    pub occupant_of: Vec<Option<usize>>,
    /// By project, by owner and by pool.
    pub counters: Vec<Counters>,
    pub by_owner: Vec<Vec<Quantity>>,
    pub of_owner: Vec<Vec<usize>>,
    pub pools: Vec<PoolTurn<'q>>,
    /// In the order in which they are served.
    pub judged: Vec<Judged<'q>>,
    /// When each job is to be interrupted.
    pub stops: BTreeMap<usize, Seconds>,
    /// The occupants that go on after their reservations.
    pub gone_on: Vec<usize>,
    pub taken_hours: HashMap<PurseId, f64>,
    /// When the time alone calls for another turn.
    pub again: Seconds,
}

/// An ask as it would be granted now, or as it might be changed.
#[derive(Clone, Copy)]
pub struct Bid<'b> {
    pub ask: usize,
    pub position: usize,
    pub is_starved: bool,
    pub end: Seconds,
    pub is_interruptible: bool,
    pub needs: &'b [Quantity],
    /// The end of the reservation that it has room in, or never.
    pub reserved_until: Seconds,
}

pub struct Judged<'q> {
    pub bid: Bid<'q>,
    pub fate: Fate,
    /// Since when it has been within its project's guarantee.
    pub claims_since: Option<Seconds>,
}

pub enum Fate {
    /// With its occupant.
    Granted(Box<Terms>, usize),
    Limited(Blocks),
    Delayed(Delay),
}

pub fn time(seconds: Seconds) -> Option<Time> {
    Timestamp::from_second(seconds).ok().map(Time)
}

impl Queue<'_> {
    pub fn bid(&self, at: usize, position: usize, is_starved: bool) -> Bid<'_> {
        let ask = &self.asks[at];
        let (end, is_interruptible) = self.promise(&self.jobs[ask.job], ask.request, ask.pool);
        Bid { ask: at, position, is_starved, end, is_interruptible, needs: &ask.needs, reserved_until: NEVER }
    }
}

impl<'q> Turn<'q> {
    pub fn play(queue: &'q Queue<'q>, past: &Uses) -> Self {
        let mut turn = Self {
            queue,
            occupants: Vec::with_capacity(queue.running.len()),
            occupant_of: vec![None; queue.jobs.len()],
            counters: queue.limits.iter().map(|_| Counters::default()).collect(),
            by_owner: vec![Vec::new(); queue.owners.len()],
            of_owner: vec![Vec::new(); queue.owners.len()],
            pools: queue.capacities.iter().map(PoolTurn::new).collect(),
            judged: Vec::with_capacity(queue.waiting.len()),
            stops: BTreeMap::new(),
            gone_on: Vec::new(),
            taken_hours: HashMap::new(),
            again: NEVER,
        };
        queue.running.iter().for_each(|&job| turn.add_running(job));
        for pool in (0..turn.pools.len()).filter(|&pool| queue.snapshot.pools[pool].has_reservations()) {
            turn.keep_reserved(pool);
        }
        let bids =
            order(queue, past).into_iter().enumerate().map(|(position, it)| queue.bid(it.ask, position, it.is_starved));
        let (mut claims, others) = turn.find_claims(bids);
        claims.sort_by_key(|bid| (bid.reserved_until == NEVER, queue.asks[bid.ask].claims_since.unwrap_or(queue.now)));
        for bid in claims {
            let since = queue.asks[bid.ask].claims_since.unwrap_or(queue.now);
            let fate = turn.judge(&bid, Some(since));
            turn.judged.push(Judged { bid, fate, claims_since: Some(since) });
        }
        for (bid, blocks) in others {
            let fate = blocks.map_or_else(|| turn.judge(&bid, None), Fate::Limited);
            turn.judged.push(Judged { bid, fate, claims_since: None });
        }
        // GPUs that will soon be given back no longer count against a guarantee.
        for it in turn.occupants.iter().filter(|it| it.is_firm && it.gone_at != NEVER) {
            let pool = it.pool.filter(|&pool| turn.pools[pool].has_waiting && queue.capacities[pool].open.is_some());
            turn.again = pool.map_or(turn.again, |_| turn.again.min(it.gone_at - queue.times(pool).reclaim));
        }
        turn
    }

    fn add_running(&mut self, at: usize) {
        let (job, now) = (&self.queue.jobs[at], self.queue.now);
        let (terms, grace) = (job.terms.as_deref(), job.terms.as_ref().map_or(0, |terms| terms.grace_seconds));
        let stop = seconds(terms.and_then(|terms| terms.interrupt_at.as_ref()));
        let planned = seconds(terms.and_then(|terms| Some(&terms.stop.as_ref()?.at)));
        let begun = Some(stop.min(planned)).filter(|&at| at <= now).unwrap_or(NEVER);
        let gone_at = begun.min(job.reserved_until()).saturating_add(grace).min(job.end).max(now);
        let is_reserved = job.reserved_until() != NEVER;
        let consent = terms.filter(|terms| terms.interruptible && begun == NEVER && !is_reserved);
        let is_firm =
            !is_reserved && job.pool.is_some_and(|pool| self.queue.is_firm(pool, gone_at, consent.is_some(), grace));
        let (gpus, priority) = (job.seats.iter().map(|seat| seat.amounts.gpus).sum(), job.holder.priority);
        self.stops.extend((stop <= now).then_some((at, stop)));
        job.held.iter().enumerate().for_each(|(limit, held)| self.count(job.project, job.owner, limit, *held));
        self.occupant_of[at] = Some(self.occupants.len());
        let (project, owner, pool, seats) = (job.project, job.owner, job.pool, job.seats.clone());
        self.add(Occupant {
            job: at,
            project,
            owner,
            held: &job.held,
            pool,
            seats,
            gpus,
            is_firm,
            gone_at,
            priority,
            consent,
        });
    }

    fn add(&mut self, it: Occupant<'q>) {
        let at = self.occupants.len();
        self.counters[it.project].occupants.push(at);
        self.of_owner[it.owner].push(at);
        it.pool.inspect(|&pool| self.pools[pool].take(at, &it));
        self.occupants.push(it);
    }

    pub fn shape_of(&self, bid: &Bid) -> Option<&'q Shape> {
        self.queue.asks[bid.ask].shape.map(|shape| &self.queue.shapes[shape])
    }

    /// The index of its project's guarantee among the limits.
    fn guarantee_of(&self, bid: &Bid) -> Option<usize> {
        let ask = &self.queue.asks[bid.ask];
        self.queue.limits[ask.project].iter().position(|limit| limit.is_soft() && limit.pool() == ask.pool)
    }

    pub fn is_guaranteed(&self, bid: &Bid) -> bool {
        bid.reserved_until != NEVER
            || self.guarantee_of(bid).is_some_and(|at| bid.needs[at] <= self.free(&self.queue.asks[bid.ask], at))
    }

    /// Those within their guarantees, and the others, each with the limits that are known to keep it back.
    fn find_claims(&mut self, bids: impl Iterator<Item = Bid<'q>>) -> (Vec<Bid<'q>>, Vec<(Bid<'q>, Option<Blocks>)>) {
        let (queue, mut claims, mut others) = (self.queue, Vec::new(), Vec::with_capacity(self.queue.waiting.len()));
        // By pool and project. A project's claims end at a Site of its own that they would keep waiting.
        let mut claimed = vec![vec![Some(Quantity::ZERO); queue.limits.len()]; self.pools.len()];
        let mut firsts = vec![None; self.pools.len()];
        for bid in bids {
            let (ask, blocks) = (&queue.asks[bid.ask], self.check_limits(&bid).err());
            if let Some(blocks) = &blocks {
                self.hold_limits(&bid, blocks);
            } else if let Some(pool) = ask.pool.filter(|_| ask.is_servable) {
                let bid = if self.pools[pool].unused.is_empty() { bid } else { self.on_reservation(bid) };
                if bid.reserved_until != NEVER {
                    claims.push(bid);
                    continue;
                } else if self.shape_of(&bid).is_some_and(|shape| self.check_reservations(&bid, shape).is_err()) {
                    others.push((bid, None));
                    continue;
                }
                let (so_far, guarantee) = (&mut claimed[pool][ask.project], self.guarantee_of(&bid));
                if let Some((at, sum)) =
                    guarantee.zip(*so_far).filter(|&(at, sum)| sum.plus(ask.needs[at]) <= self.free(ask, at))
                {
                    *so_far = Some(sum.plus(ask.needs[at].less(self.held(ask.job, at))));
                    claims.push(bid);
                    continue;
                }
                let may_hold = !ask.request.is_optional
                    && self
                        .shape_of(&bid)
                        .is_some_and(|it| it.gpus <= self.most_for(&bid, pool) && !self.is_in_own_way_of(&bid, it));
                let awaits_guarantee = |at: usize| {
                    ask.needs[at] <= queue.limits[ask.project][at].capacity(ask.request)
                        && !self.is_in_its_own_way(ask, at)
                };
                if may_hold && (firsts[pool].is_none() || guarantee.is_some_and(awaits_guarantee)) {
                    (*so_far, firsts[pool]) = (None, firsts[pool].or(Some(bid)));
                }
            }
            others.push((bid, blocks));
        }
        for bid in firsts.iter().flatten().filter(|_| !claims.is_empty()) {
            self.shape_of(bid).inspect(|shape| self.foresee(bid, shape));
        }
        (claims, others)
    }

    fn judge(&mut self, bid: &Bid<'q>, claims_since: Option<Seconds>) -> Fate {
        let mut passed = match self.check_limits(bid) {
            Ok(passed) => passed,
            Err(blocks) => {
                self.hold_limits(bid, &blocks);
                return Fate::Limited(blocks);
            }
        };
        let ask = &self.queue.asks[bid.ask];
        // Others of this turn have taken the hours, and the next refuses it.
        if !self.taken_hours.is_empty()
            && self.queue.lack_of_hours(&self.queue.jobs[ask.job], ask.cost, &self.taken_hours).is_some()
        {
            return Fate::Delayed(Delay::Behind);
        }
        let Some(shape) = self.shape_of(bid) else {
            return self.grant(bid, Seating { seats: Vec::new(), passed }, false);
        };
        let is_guaranteed = self.is_guaranteed(bid);
        match self.check_pool(bid, shape, is_guaranteed) {
            Ok(Seating { seats, passed: more }) => {
                passed.extend(more);
                self.grant(bid, Seating { seats, passed }, !is_guaranteed)
            }
            Err(delay @ Delay::Reserved(_)) => Fate::Delayed(self.hold_pool(bid, shape, false, delay)),
            Err(_) if claims_since.is_some_and(|since| is_guaranteed && self.reclaim(bid, shape, since)) => {
                self.take_limits(bid);
                self.take_remainders(bid, shape.pool, shape.gpus);
                self.pools[shape.pool].has_waiting = true;
                Fate::Delayed(Delay::Returning)
            }
            Err(delay) => {
                // Its project's later Sites must not use up the guarantee that it waits for.
                let fits = |&at: &usize| ask.needs[at] <= self.queue.limits[ask.project][at].capacity(ask.request);
                if let Some(at) = self.guarantee_of(bid).filter(|at| !is_guaranteed && ask.is_servable && fits(at)) {
                    self.hold_limits(bid, &vec![(at, Fit::Short)]);
                }
                Fate::Delayed(self.hold_pool(bid, shape, is_guaranteed && claims_since.is_some(), delay))
            }
        }
    }

    fn grant(&mut self, bid: &Bid<'q>, Seating { seats, passed }: Seating, borrows: bool) -> Fate {
        let (queue, shape) = (self.queue, self.shape_of(bid));
        let (ask, job) = (&queue.asks[bid.ask], &queue.jobs[queue.asks[bid.ask].job]);
        let (run, now) = (ask.request.run, time(queue.now).map_or(Timestamp::MAX, |now| now.0));
        let start_by = time(queue.now + queue.times(ask.pool).start)
            .filter(|_| !run.cannot_stop && (bid.end != NEVER || shape.is_some()));
        let mut terms = job
            .terms
            .as_deref()
            .cloned()
            .unwrap_or_else(|| Terms { start_by, ..run.terms(ask.request.rank.since, now) });
        (terms.end, terms.interruptible, terms.cannot_stop) = (time(bid.end), bid.is_interruptible, run.cannot_stop);
        terms.borrows = shape.is_some_and(|shape| borrows && queue.capacities[shape.pool].open.is_some());
        terms.passed.extend(passed.iter().filter_map(|&other| time(queue.asks[other].since)));
        terms.passed.truncate(MOST_PASSED);
        terms.pool = shape.map(|shape| self.part(shape));
        terms.reserved_until = terms.reserved_until.or(time(bid.reserved_until));
        terms.prepaid |= self.set_aside(job, ask.cost);
        if let Some(nodes) = shape
            .map(|shape| &queue.snapshot.pools[shape.pool].nodes)
            .filter(|nodes| nodes.len() > 1 && !seats.is_empty())
        {
            terms.nodes =
                seats.iter().filter_map(|seat| nodes[seat.node].node.metadata.name.clone()).take(NAMED_NODES).collect();
        }

        self.take_limits(bid);
        let gpus = seats.iter().map(|seat| seat.amounts.gpus).sum();
        ask.pool.inspect(|&pool| self.take_remainders(bid, pool, gpus));
        let (at, earlier) = (self.occupants.len(), self.occupant_of[ask.job]);
        earlier.inspect(|&earlier| self.occupants[earlier].held = bid.needs);
        self.occupant_of[ask.job] = earlier.or(Some(at));
        self.add(Occupant {
            job: ask.job,
            project: ask.project,
            owner: ask.owner,
            held: if earlier.is_some() { &[] } else { bid.needs },
            pool: ask.pool,
            gpus,
            seats: seats.into(),
            is_firm: ask.pool.is_some_and(|pool| self.is_firm(bid, pool)),
            gone_at: bid.end.min(bid.reserved_until.saturating_add(run.grace)),
            priority: run.priority,
            consent: None,
        });
        Fate::Granted(terms.into(), at)
    }

    pub fn part(&self, shape: &Shape) -> PoolPart {
        PoolPart { name: self.queue.snapshot.pools[shape.pool].name.to_string(), gpus: shape.gpus, pods: shape.pods() }
    }

    /// Whether it could start, be warned and have gone before the hold's Site can start.
    pub fn may_yield_to(&self, bid: &Bid, hold: &Hold) -> bool {
        let (ask, times) = (&self.queue.asks[bid.ask], self.queue.times(self.queue.asks[bid.ask].pool));
        bid.is_interruptible && self.queue.now + times.start + times.warning + ask.request.run.grace <= hold.until
    }

    /// If it were interrupted.
    pub fn soonest_gone(&self, it: &Occupant, terms: &Terms) -> Seconds {
        let unwarned = self.queue.now + self.queue.times(it.pool).warning;
        terms.interrupt_at.as_ref().map_or(unwarned, |at| at.0.as_second()) + terms.grace_seconds
    }

    /// Those that have agreed to be interrupted, and that this Site has a right to the room of. In a pool,
    /// `is_guaranteed` says whether the Site is within its guarantee.
    pub fn victims_for(
        &self,
        bid: &Bid,
        among: impl Iterator<Item = usize>,
        is_guaranteed: Option<bool>,
    ) -> Vec<Victim> {
        let ask = &self.queue.asks[bid.ask];
        let victim = |occupant: usize| {
            let it = &self.occupants[occupant];
            let (terms, times) = (it.consent.filter(|_| it.job != ask.job)?, self.queue.times(it.pool));
            let soonest = self.soonest_gone(it, terms);
            let is_borrowing =
                is_guaranteed.is_some() && it.pool.is_some_and(|pool| self.pools[pool].now.is_borrowing(it.project));
            if terms.passed.iter().any(|since| since.0.as_second() == ask.since) {
                return Some(Victim { occupant, gone_at: soonest, must_borrow: false });
            }
            if is_guaranteed == Some(true) && is_borrowing {
                return Some(Victim { occupant, gone_at: soonest, must_borrow: true });
            }
            // Work with no end gives way at last, or the Site would wait for ever.
            let patience = match (is_guaranteed == Some(true), is_borrowing) {
                _ if it.gone_at != NEVER || (it.owner == ask.owner && bid.is_interruptible) => return None,
                (true, _) => times.reclaim,
                (_, true) if !bid.is_interruptible => times.reclaim,
                _ if is_borrowing || it.project == ask.project => STARVED,
                _ => return None,
            };
            let gone_at = soonest.max(terms.admitted_at.0.as_second().max(ask.since) + patience);
            Some(Victim { occupant, gone_at, must_borrow: is_borrowing && it.project != ask.project })
        };
        among.filter_map(victim).filter(|it| it.gone_at < self.occupants[it.occupant].gone_at).collect()
    }

    /// Each victim runs for as long as the plan allows. Unless `at_once`, it is warned no sooner than it must be.
    pub fn interrupt(&mut self, plan: &Plan, at_once: bool) {
        for it in plan.victims.iter().map(|victim| &self.occupants[victim.occupant]) {
            let (Some(terms), warning) = (it.consent, self.queue.times(it.pool).warning) else { continue };
            let latest = (plan.at - terms.grace_seconds).max(self.queue.now + warning);
            let told = terms.interrupt_at.as_ref().map(|at| at.0.as_second());
            if at_once || latest <= self.queue.now + warning || told.is_some_and(|told| told + warning >= latest) {
                self.stops.entry(it.job).or_insert(told.unwrap_or(latest));
            } else {
                self.again = self.again.min(latest - warning);
            }
        }
    }
}
