//! The constraint of a budget. Hours do not come back as GPUs do, so a Site that lacks them holds nobody up.

use std::collections::HashMap;

use super::{
    HOUR, NEVER, Request, Seconds, Size,
    queue::{Job, Queue, seconds},
    real,
    turn::{Turn, time},
};
use crate::core::api::{Detail, Gpu, PlannedStop, Quantity, StopCause, Terms};
use crate::core::domain::usage::{Balance, rates};

/// A stop is announced this long before, which is in time for the Site's warning.
const NOTICE: Seconds = 20 * 60;
/// An announced stop is moved only by more than this, since each move is a write.
const PRECISION: Seconds = 10;
/// Pods may overspend by this much of their grace period.
const USUAL_GRACE: Seconds = 30;

#[derive(Clone, Default)]
pub struct Budgets {
    pub balances: Vec<Balance>,
    /// With the flavors' resources, it says what counts as a GPU.
    pub gpu: Gpu,
    pub of_flavors: Vec<String>,
}

/// A project, one of its balances, and the owner unless they share it.
pub type PurseId = (usize, usize, Option<usize>);

/// In hours, and in hours an hour.
#[derive(Clone, Copy, Default)]
pub struct Purse {
    /// What the prepaid runs may yet take.
    set_aside: f64,
    prepaid_rate: f64,
    other_rate: f64,
}

fn hours(seconds: Seconds) -> f64 {
    real(seconds.max(0)) / real(HOUR)
}

impl Queue<'_> {
    /// What an hour of this costs. It is nothing in a project with no budget.
    pub(super) fn rate_of(&self, project: usize, size: &Size, pooled: Option<(usize, i64)>) -> f64 {
        let Budgets { balances, gpu, of_flavors } = &self.snapshot.projects[project].budgets;
        let Some(peak) = size.peak.as_ref().filter(|_| !balances.is_empty()) else { return 0.0 };
        let [gpus, ..] = rates(&peak.estimate(gpu, |name| of_flavors.iter().any(|it| it == name)));
        let rate = |pool: usize| self.snapshot.pools[pool].spec.rate.unwrap_or(Quantity::ONE).as_f64();
        pooled.map_or(gpus, |(pool, its)| (gpus - real(its)).max(0.0) + real(its) * rate(pool))
    }

    fn running_rate(&self, job: &Job) -> f64 {
        let sizes = [&job.holder.running, &job.holder.granted];
        let size = sizes.into_iter().find(|size| size.peak.is_some()).filter(|_| job.terms.is_some());
        size.map_or(0.0, |size| self.rate_of(job.project, size, job.pool.map(|pool| (pool, job.gpus))))
    }

    fn purses_of(&self, job: &Job) -> impl Iterator<Item = (PurseId, &Balance)> {
        let balances = self.snapshot.projects[job.project].budgets.balances.iter().enumerate();
        let covering = balances.filter(|(_, it)| job.holder.template.iter().all(|template| it.covers(template)));
        covering.map(|(at, it)| ((job.project, at, it.policy.as_ref().map(|_| job.owner)), it))
    }

    /// How long it may yet run if it has this end.
    fn time_left(&self, job: &Job, end: Seconds) -> Seconds {
        let Some(terms) = &job.terms else { return 0 };
        end - terms.grace_seconds - terms.start_by.as_ref().map_or(self.now, |at| at.0.as_second())
    }

    fn is_prepaid(job: &Job) -> bool {
        job.end != NEVER && job.terms.as_ref().is_some_and(|terms| terms.prepaid)
    }

    pub(super) fn fill_purses(&mut self) {
        let mut purses = HashMap::<_, Purse>::new();
        for job in self.running.iter().map(|&job| &self.jobs[job]) {
            let rate = self.running_rate(job);
            for (id, _) in self.purses_of(job) {
                let purse = purses.entry(id).or_default();
                if Self::is_prepaid(job) {
                    purse.set_aside += rate * hours(self.time_left(job, job.end));
                    purse.prepaid_rate += rate;
                } else {
                    purse.other_rate += rate;
                }
            }
        }
        self.purses = purses;
    }

    fn left(&self, balance: &Balance, job: &Job) -> f64 {
        let owner = job.holder.owner.as_deref();
        balance.allowed(owner) - balance.spent(owner, self.snapshot.now)
    }

    /// What a grant would add to its job's cost an hour, and for how long, if that is to be set aside.
    pub(super) fn claim(&self, job: &Job, Request { run, .. }: &Request, rate: f64) -> (f64, Option<Seconds>) {
        match job.terms {
            None => (rate, run.limit.filter(|_| run.has_own_limit)),
            Some(_) => (rate - self.running_rate(job), Self::is_prepaid(job).then(|| self.time_left(job, job.end))),
        }
    }

    /// `taken` is what this turn has set aside so far.
    pub(super) fn lack_of_hours(
        &self,
        job: &Job,
        (rate, length): (f64, Option<Seconds>),
        taken: &HashMap<PurseId, f64>,
    ) -> Option<Detail> {
        self.purses_of(job).filter(|_| rate > 0.0).find_map(|(id, balance)| {
            let purse = self.purses.get(&id).copied().unwrap_or_default();
            let free = self.left(balance, job) - purse.set_aside - taken.get(&id).unwrap_or(&0.0);
            if free <= rate * hours(PRECISION / 2) {
                return Some(Detail::BudgetSpent { policy: balance.policy_name() });
            }
            // Those that it would leave with nothing must still get their warning. Pulling an image costs a little.
            let (cost, slack) = (rate * hours(length?), rate * hours((length? / 100).min(60)));
            let is_short = cost - slack > free - purse.other_rate * hours(NOTICE.min(length?));
            is_short.then(|| Detail::OverBudget { policy: balance.policy_name(), hours: format!("{cost:.2}") })
        })
    }

    /// When the job must stop for the budgets to hold.
    fn runs_out_at(&self, job: &Job, grace: Seconds) -> Seconds {
        let of_purse = |(id, balance): (PurseId, &Balance)| {
            let (purse, left) = (self.purses.get(&id)?, self.left(balance, job));
            let (lasts, slack) = if Self::is_prepaid(job) {
                ((purse.set_aside > left).then(|| left / purse.prepaid_rate)?, USUAL_GRACE)
            } else {
                ((left - purse.set_aside) / purse.other_rate, 0)
            };
            #[expect(clippy::cast_possible_truncation, reason = "it saturates")]
            let at = self.now.saturating_add((lasts * real(HOUR)).ceil() as Seconds).saturating_add(slack);
            balance.renews_at.is_none_or(|renewal| at < renewal.as_second()).then_some(at)
        };
        let first = self.purses_of(job).filter_map(of_purse).min().filter(|_| self.running_rate(job) > 0.0);
        first.map_or(NEVER, |at| at.saturating_sub((grace - USUAL_GRACE).max(0)).max(self.now))
    }
}

impl Turn<'_> {
    /// Returns whether it is prepaid.
    pub(super) fn set_aside(&mut self, job: &Job, (rate, length): (f64, Option<Seconds>)) -> bool {
        let Some(length) = length.filter(|_| rate > 0.0) else { return false };
        for (id, _) in self.queue.purses_of(job) {
            *self.taken_hours.entry(id).or_default() += rate * hours(length);
        }
        true
    }

    /// Whether its budgets would cover a later end. A run with none goes on while anything is left.
    pub(super) fn pays_until(&mut self, job: &Job, end: Seconds) -> bool {
        let claim = (self.queue.running_rate(job), Some(end - job.end.min(end)));
        !Queue::is_prepaid(job)
            || end == NEVER
            || (self.queue.lack_of_hours(job, claim, &self.taken_hours).is_none() && self.set_aside(job, claim))
            || claim.0 <= 0.0
    }

    pub(super) fn budget_stop(&mut self, job: &Job, terms: &Terms) -> Option<PlannedStop> {
        let (now, told) = (self.queue.now, seconds(terms.stop.as_ref().map(|stop| &stop.at)));
        if told <= now {
            return terms.stop.clone();
        }
        let at = self.queue.runs_out_at(job, terms.grace_seconds);
        if at >= job.end - terms.grace_seconds {
            return None;
        }
        self.again = self.again.min((at - NOTICE).max(now + PRECISION));
        let at = if (at - 2..=at + PRECISION).contains(&told) { told } else { at };
        Some(PlannedStop { at: time(at).filter(|_| at <= now + NOTICE)?, by: StopCause::Budget })
    }
}
