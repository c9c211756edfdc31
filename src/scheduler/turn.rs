//! One turn of the queue: each request, oldest first, is granted whole or waits.

use std::{collections::HashMap, sync::Arc};

use super::{
    Holder, Request, Snapshot,
    limit::{Limit, Shortage},
    limits,
};
use crate::core::api::{Detail, Quantity};

/// A reason with figures changes at each turn, and each change is a write. So only a queue this short gets them.
const SHORT_QUEUE: usize = 3;
const NAMED_OTHERS: usize = 8;

pub struct Decision<'a> {
    pub holder: &'a Holder,
    pub request: &'a Arc<Request>,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Grant,
    Wait(Vec<Detail>),
    /// It would not fit an empty project either, so it has no place in the queue.
    Refuse(Vec<Detail>),
}

pub fn schedule(snapshot: &Snapshot) -> Vec<Decision<'_>> {
    let mut turn = Turn::new(snapshot);
    let judged = turn.judge_all();
    let mut waiting = vec![0; snapshot.holders.len()];
    for it in judged.iter().filter(|it| it.waits()) {
        waiting[turn.owner_of[it.holder]] += 1;
    }
    let in_all: usize = waiting.iter().sum();
    let decide = |it: Judged<'_>| {
        let is_long =
            waiting[turn.owner_of[it.holder]] > SHORT_QUEUE || (in_all > SHORT_QUEUE && !turn.waits_for_owner(&it));
        if it.waits() && is_long { turn.steady_verdict(&it) } else { turn.verdict(&it) }
    };
    let decisions = judged.into_iter();
    decisions
        .map(|it| Decision { holder: &snapshot.holders[it.holder], request: it.request, verdict: decide(it) })
        .collect()
}

/// Holders and limits are known by their index.
pub(super) struct Turn<'a> {
    holders: &'a [Holder],
    /// For each holder, the first that has its owner.
    owner_of: Vec<usize>,
    counters: Vec<Counter<'a>>,
}

/// How much of one limit is taken.
struct Counter<'a> {
    limit: Box<dyn Limit + 'a>,
    /// By holder: what it may keep without asking.
    held: Vec<Quantity>,
    /// These two include pods that are being deleted.
    by_owner: Vec<Quantity>,
    total: Quantity,
    /// The requests that are short of it, and that younger ones may not pass.
    awaited_by: Vec<&'a Request>,
}

pub(super) struct Judged<'a> {
    holder: usize,
    pub request: &'a Arc<Request>,
    refusals: Vec<Detail>,
    /// The limits that it wants more of.
    growth: Vec<(usize, Fit)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Fits,
    Short,
    Behind,
}

impl Judged<'_> {
    fn waits(&self) -> bool {
        self.refusals.is_empty() && self.growth.iter().any(|&(_, fit)| fit != Fit::Fits)
    }

    fn limits(&self, wanted: Fit) -> impl Iterator<Item = usize> {
        self.growth.iter().filter(move |(_, fit)| *fit == wanted).map(|&(limit, _)| limit)
    }
}

impl<'a> Turn<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let (holders, mut firsts) = (snapshot.holders.as_slice(), HashMap::new());
        let owner_of: Vec<_> =
            holders.iter().enumerate().map(|(at, it)| *firsts.entry(&it.owner).or_insert(at)).collect();
        let counter = |limit: Box<dyn Limit + 'a>| {
            let (mut held, mut by_owner, mut total) = (Vec::new(), vec![Quantity::ZERO; holders.len()], Quantity::ZERO);
            for (holder, &owner) in holders.iter().zip(&owner_of) {
                let own = limit.taken_by(holder, &holder.granted).max(limit.taken_by(holder, &holder.running));
                let all = own.plus(limit.taken_by(holder, &holder.terminating));
                held.push(own);
                (by_owner[owner], total) = (by_owner[owner].plus(all), total.plus(all));
            }
            Counter { limit, held, by_owner, total, awaited_by: Vec::new() }
        };
        let counters = limits(snapshot).into_iter().map(counter).collect();
        Self { holders, owner_of, counters }
    }

    pub fn judge_all(&mut self) -> Vec<Judged<'a>> {
        let holders = self.holders.iter().enumerate();
        let mut queue: Vec<_> =
            holders.flat_map(|(at, it)| it.requests.iter().map(move |request| (at, request))).collect();
        queue.sort_by_key(|(_, request)| (&request.rank, !request.is_optional));
        queue.into_iter().map(|(holder, request)| self.judge(holder, request)).collect()
    }

    fn judge(&mut self, holder: usize, request: &'a Arc<Request>) -> Judged<'a> {
        let mut judged = Judged { holder, request, refusals: Vec::new(), growth: Vec::new() };
        for (at, counter) in self.counters.iter().enumerate() {
            let (needed, free) = self.room(counter, holder, request);
            let grows = needed > counter.held[holder];
            judged.refusals.extend(counter.limit.refusal(&self.holders[holder], request, grows.then_some(needed)));
            let is_behind = counter.awaited_by.iter().any(|older| counter.limit.shares_queue(older, request));
            let fit = if is_behind {
                Fit::Behind
            } else if needed > free {
                Fit::Short
            } else {
                Fit::Fits
            };
            judged.growth.extend(grows.then_some((at, fit)));
        }
        if self.holds_others_up(&judged) {
            judged.limits(Fit::Short).for_each(|at| self.counters[at].awaited_by.push(request));
        } else if judged.refusals.is_empty() && !judged.waits() {
            for at in judged.limits(Fit::Fits) {
                let (counter, owner) = (&mut self.counters[at], self.owner_of[holder]);
                let needed = counter.limit.taken_by(&self.holders[holder], &request.wants);
                let more = needed.less(std::mem::replace(&mut counter.held[holder], needed));
                (counter.by_owner[owner], counter.total) =
                    (counter.by_owner[owner].plus(more), counter.total.plus(more));
            }
        }
        judged
    }

    /// What the request needs of a limit, and what the other holders leave.
    fn room(&self, counter: &Counter, holder: usize, request: &Request) -> (Quantity, Quantity) {
        let used = if counter.limit.is_per_owner() { counter.by_owner[self.owner_of[holder]] } else { counter.total };
        let free = counter.limit.capacity(request).less(used.less(counter.held[holder]));
        (counter.limit.taken_by(&self.holders[holder], &request.wants), free)
    }

    pub fn rooms(&self, holder: usize, request: &Request) -> impl Iterator<Item = (&dyn Limit, (Quantity, Quantity))> {
        self.counters.iter().map(move |counter| (&*counter.limit as &dyn Limit, self.room(counter, holder, request)))
    }

    fn waits_for_owner(&self, judged: &Judged) -> bool {
        judged.limits(Fit::Short).any(|at| self.counters[at].limit.is_per_owner())
    }

    /// Only a request that would start once other owners' work has ended may keep room idle meanwhile.
    fn holds_others_up(&self, judged: &Judged) -> bool {
        let (holder, request) = (&self.holders[judged.holder], judged.request);
        let is_in_its_own_way = |at: usize| {
            let Counter { limit, held, by_owner, .. } = &self.counters[at];
            let own = by_owner[self.owner_of[judged.holder]].less(held[judged.holder]);
            holder.owner.is_some() && limit.taken_by(holder, &request.wants) > limit.ceiling(request).less(own)
        };
        judged.waits()
            && !request.is_optional
            && !self.waits_for_owner(judged)
            && judged.limits(Fit::Behind).next().is_none()
            && !judged.limits(Fit::Short).any(is_in_its_own_way)
    }

    pub fn verdict(&self, judged: &Judged) -> Verdict {
        if !judged.waits() {
            let mut refusals = judged.refusals.clone();
            refusals.dedup();
            return if refusals.is_empty() { Verdict::Grant } else { Verdict::Refuse(refusals) };
        }
        let waits_for_owner = self.waits_for_owner(judged);
        if !waits_for_owner && judged.limits(Fit::Behind).next().is_some() {
            return Verdict::Wait(judged.limits(Fit::Behind).map(|at| self.counters[at].limit.behind()).collect());
        }
        let short = judged.limits(Fit::Short).map(|at| &self.counters[at]);
        let shortage = |counter: &Counter| {
            let (needed, free) = self.room(counter, judged.holder, judged.request);
            let others = self.others_in(counter, judged.holder);
            counter.limit.shortage(judged.request, Shortage { needed, free, others })
        };
        Verdict::Wait(short.filter(|counter| counter.limit.is_per_owner() == waits_for_owner).map(shortage).collect())
    }

    /// It depends on no other Site, so it is written once.
    fn steady_verdict(&self, judged: &Judged) -> Verdict {
        let mut limits: Vec<_> = judged.growth.iter().map(|&(at, _)| self.counters[at].limit.source()).collect();
        limits.sort();
        limits.dedup();
        Verdict::Wait(vec![Detail::InQueue { limits }])
    }

    fn others_in(&self, counter: &Counter, asking: usize) -> Vec<String> {
        let owners = self.holders.iter().enumerate().filter(|&(at, _)| self.owner_of[at] == self.owner_of[asking]);
        let name = |(at, holder): (usize, &Holder)| match counter.limit.taken_by(holder, &holder.terminating) {
            _ if at != asking && counter.held[at] > Quantity::ZERO => Some(holder.name.to_string()),
            Quantity::ZERO => None,
            _ if at == asking => Some(format!("{} (its earlier pods)", holder.name)),
            _ => Some(holder.name.to_string()),
        };
        let mut names: Vec<_> = owners.filter_map(name).collect();
        names.sort();
        names.truncate(NAMED_OTHERS);
        names
    }
}
