//! The fair order: projects by their recent use over their weight, and within one by priority and its owners' use.
//!
//! Use counts what is past, what running Sites may yet take, and what the Sites ahead in the order would. So a burst is
//! charged before it runs.

use std::cmp::Reverse;

use super::{HOUR, NEVER, Seconds, queue::Queue, real};

/// A Site that has waited this long goes to the front, unless its owner's older Sites are being served.
pub const STARVED: Seconds = 56 * HOUR;
/// A run with a longer limit, or with none, is charged for this long.
const LONGEST_CHARGE: Seconds = 72 * HOUR;
/// A Site's own size counts for at most this many times its owner's use, so whoever has used nothing comes first.
const MOST_FOR_SIZE: f64 = 10.0;

/// In GPU-hours, for each pool and last for everything.
#[derive(Clone)]
pub struct Uses {
    accounts: usize,
    owners: Vec<f64>,
    projects: Vec<f64>,
}

fn charge(weight: f64, time: Seconds) -> f64 {
    weight * real(time.clamp(0, LONGEST_CHARGE)) / real(HOUR)
}

impl Uses {
    /// Only those that some waiting Site's place depends on.
    pub fn past(queue: &Queue) -> Self {
        let (snapshot, accounts) = (queue.snapshot, queue.snapshot.pools.len() + 1);
        let mut uses = Self {
            accounts,
            owners: vec![0.0; queue.owners.len() * accounts],
            projects: vec![0.0; snapshot.projects.len() * accounts],
        };
        let mut last = None;
        for ask in queue
            .waiting
            .iter()
            .map(|&at| &queue.asks[at])
            .filter(|ask| last.replace((ask.owner, ask.pool)) != Some((ask.owner, ask.pool)))
        {
            let (history, pool) =
                (&snapshot.projects[ask.project].history, ask.pool.map(|pool| &*snapshot.pools[pool].name));
            let [owner, project] = [ask.owner, ask.project].map(|at| uses.index(at, ask.pool));
            uses.owners[owner] = history.of_owner(queue.owners[ask.owner], pool, queue.now);
            uses.projects[project] = history.of_project(pool, queue.now);
        }
        uses
    }

    fn index(&self, at: usize, pool: Option<usize>) -> usize {
        at * self.accounts + pool.unwrap_or(self.accounts - 1)
    }

    pub fn add_run(&mut self, queue: &Queue, job: usize, time: Seconds) {
        let job = &queue.jobs[job];
        for pool in job.pool.map(Some).into_iter().chain([None]) {
            let [owner, project] = [job.owner, job.project].map(|at| self.index(at, pool));
            self.owners[owner] += charge(job.weight, time);
            self.projects[project] += charge(job.weight, time);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Ranked {
    pub ask: usize,
    pub is_starved: bool,
    key: f64,
    charge: f64,
}

pub fn order(queue: &Queue, past: &Uses) -> Vec<Ranked> {
    let (mut uses, mut served_from) = (past.clone(), vec![NEVER; queue.owners.len()]);
    for &at in &queue.running {
        let job = &queue.jobs[at];
        uses.add_run(queue, at, job.end.saturating_sub(queue.now));
        if let Some(terms) = job.terms.as_ref().filter(|terms| queue.now - terms.admitted_at.0.as_second() < STARVED) {
            served_from[job.owner] = served_from[job.owner].min(terms.queued_at.0.as_second());
        }
    }

    let (mut all, mut keys) = (Vec::with_capacity(queue.waiting.len()), vec![0.0_f64; uses.accounts]);
    for (place, &at) in queue.waiting.iter().enumerate() {
        let (ask, before) = (&queue.asks[at], place.checked_sub(1).map(|before| &queue.asks[queue.waiting[before]]));
        let is_first = before.is_none_or(|before| before.owner != ask.owner);
        if is_first || before.is_some_and(|before| before.request.run.priority != ask.request.run.priority) {
            keys.fill(0.0);
        }
        let (account, key) = (uses.index(ask.owner, ask.pool), &mut keys[ask.pool.unwrap_or(uses.accounts - 1)]);
        let (so_far, charge) = (uses.owners[account], charge(ask.weight, ask.request.run.limit.unwrap_or(NEVER)));
        // Never less than that of an older Site of the owner.
        *key = key.max((so_far + charge.min(MOST_FOR_SIZE * so_far)) * ask.weight.max(1.0).sqrt());
        uses.owners[account] += charge;
        let is_starved =
            is_first && queue.now.saturating_sub(ask.since) > STARVED && served_from[ask.owner] > ask.since;
        all.push(Ranked { ask: at, is_starved, key: if is_starved { 0.0 } else { *key }, charge });
    }

    // No key is negative, so its bits are in its order.
    for of_project in all.chunk_by_mut(|left, right| queue.asks[left.ask].project == queue.asks[right.ask].project) {
        let priority = |it: &Ranked| (!it.is_starved).then(|| Reverse(queue.asks[it.ask].request.run.priority));
        of_project.sort_by_cached_key(|it| (priority(it), it.key.to_bits(), queue.asks[it.ask].age));
        let project = queue.asks[of_project[0].ask].project;
        let weight = |pool: &super::Pool| {
            pool.shares.get(&*queue.snapshot.projects[project].name).and_then(|share| share.weight)
        };
        let weights: Vec<_> =
            queue.snapshot.pools.iter().map(|pool| f64::from(weight(pool).unwrap_or(1).max(1))).collect();
        let mut key = 0.0;
        for it in of_project {
            if let Some(pool) = queue.asks[it.ask].pool {
                let account = uses.index(project, Some(pool));
                key = if it.is_starved { 0.0 } else { uses.projects[account] / weights[pool] };
                uses.projects[account] += it.charge;
            }
            it.key = key;
        }
    }
    if queue.snapshot.projects.len() > 1 {
        // Projects that have used the same go by the age of their first Sites, which keeps each one's own order.
        let mut first = (usize::MAX, 0);
        let mut keyed: Vec<_> = (all.iter().enumerate())
            .map(|(place, it)| {
                let ask = &queue.asks[it.ask];
                first = if first.0 == ask.project { first } else { (ask.project, ask.age) };
                (!it.is_starved, it.key.to_bits(), first.1, place)
            })
            .collect();
        keyed.sort_unstable();
        all = keyed.into_iter().map(|(.., place)| all[place]).collect();
    }
    all
}
