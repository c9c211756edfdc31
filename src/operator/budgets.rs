//! Keeps the scheduler's spending up to date with the record, and tells people whose budget is nearly spent.

use std::collections::HashSet;

use k8s_openapi::jiff::Timestamp;

use super::state::Controller;
use crate::core::api::GspUsage;
use crate::core::domain::{
    notice::{News, Notice},
    usage::{Book, BudgetSettings},
};

const NEARLY: f64 = 0.8;

/// A project, a policy, an owner, since when the budget counts, and its size. With more hours, it can be nearly spent again.
type Told = (String, Option<String>, Option<String>, Timestamp, i64);

pub struct Budgets {
    told: HashSet<Told>,
    /// Until then an earlier leader has told people.
    checkpoint: Option<Timestamp>,
}

#[expect(clippy::cast_possible_truncation, reason = "it is only shown")]
fn hundredths(hours: f64) -> i64 {
    (hours * 100.0).round() as i64
}

impl Budgets {
    pub fn new(checkpoint: Timestamp) -> Self {
        Self { told: HashSet::new(), checkpoint: Some(checkpoint) }
    }

    /// Comes before the book's changes are written.
    pub async fn follow(&mut self, controller: &Controller, book: &Book, now: Timestamp) {
        let (policies, scheduler) = (&controller.context.policies, &controller.context.scheduler);
        let of_owners =
            BudgetSettings { policies: policies.store.all(|_| true), ..BudgetSettings::default() }.since(now);
        let projects = policies.projects.all(|project| project.spec.budget.is_some());
        let of_projects = projects.iter().filter_map(|project| Some(project.spec.budget.as_ref()?.term(now)?.0));
        let Some(since) = of_projects.chain(of_owners).min() else {
            self.checkpoint = None;
            return scheduler.spending.clear();
        };
        if let Err(error) = scheduler.spending.reach(&controller.context.cluster.client, since).await {
            return tracing::warn!(%error, "cannot read what has been spent, so no Site under a budget starts; trying again");
        }
        for page @ GspUsage { spec, .. } in &book.unwritten() {
            scheduler.spending.note(page);
            scheduler.reconsider(Some(&spec.project));
        }
        if let Some(checkpoint) = self.checkpoint.take() {
            self.told = nearly_spent(controller, checkpoint).into_iter().map(|(told, _)| told).collect();
        }
        let all = nearly_spent(controller, now);
        for ((project, policy, owner, _, allowed), spent) in
            all.iter().filter(|(it, _)| !self.told.contains(it)).cloned()
        {
            let admins = || controller.projects.bound_in(&project).admins.users;
            let people = owner.clone().filter(|_| policy.is_some()).map_or_else(admins, |owner| vec![owner]);
            controller.tell(
                &people,
                &Notice { project, site: None, owner, run: None, news: News::Budget { spent, allowed } },
            );
        }
        self.told = all.into_iter().map(|(told, _)| told).collect();
    }
}

fn nearly_spent(Controller { context, .. }: &Controller, now: Timestamp) -> Vec<(Told, i64)> {
    let (spending, mut all) = (&context.scheduler.spending, Vec::new());
    for project in spending.projects() {
        for balance in spending.balances(&project, &context.policies.budgets_in(&project), now) {
            for owner in balance.owners() {
                let (spent, allowed) = (balance.spent(owner, now), balance.allowed(owner));
                let told = || {
                    (
                        project.clone(),
                        balance.policy_name(),
                        owner.map(str::to_owned),
                        balance.since,
                        hundredths(allowed),
                    )
                };
                all.extend((spent > NEARLY * allowed).then(|| (told(), hundredths(spent))));
            }
        }
    }
    all
}
