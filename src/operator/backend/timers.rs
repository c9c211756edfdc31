//! Starts and ends a Site's run, and sets the timers of its schedule and its policies.

use std::time::Duration;

use super::{run::Run, saved_state};
use crate::cluster::runtime::LONGEST_RETRY;
use crate::core::api::{Entry, GspPolicy, Health};
use crate::core::domain::{
    Fact, Intent, Observation, Outcome,
    policy::{Forecast, deadline, forecast},
    work,
};

impl Run<'_> {
    /// Nothing if this reconcile cannot tell. Pods that are being deleted have been let go.
    fn is_running(&self, outcome: &Outcome, observations: &[Observation]) -> Option<bool> {
        let status = &self.status;
        let has_pods = || self.view.running_pods_of(&status.resources).iter().any(|pod| !pod.is_deleting);
        let is_in_kueue = || {
            observations.iter().any(|observed| observed.is_queued)
                && self.view.running_pods_of(&status.resources).iter().all(|pod| pod.placed_at.is_none())
        };
        match outcome {
            Outcome::Stopping(_) => (!has_pods()).then_some(false),
            _ if self.intent == Intent::Stop => None,
            _ if is_in_kueue() => Some(false),
            _ if status.stack.as_ref().is_some_and(|stack| !status.stopped || stack.is_awake()) => Some(true),
            _ if status.stopped || work::has_all_ended(status, &self.context.cluster.rules()) => Some(has_pods()),
            _ => Some(status.template_version.is_some() || self.inventory.has_workloads(self.view)),
        }
    }

    /// Whether it is meant to have pods, and none has begun: as while it waits for a node, or for its image.
    fn awaits_pod(&self, is_timed: bool) -> bool {
        let (view, entries) = (self.view, &self.status.resources);
        // Only a clock is worth a reconcile for each change to a pod.
        let pods =
            if is_timed { view.running_pods_of(entries) } else { view.cluster.running_pods(view.namespace(), entries) };
        let lacks_pods = |entry: &Entry| {
            matches!(entry.health, Health::Progressing | Health::Missing) && view.rule(&entry.id).may_run_pods()
        };
        (!pods.is_empty() || entries.iter().any(lacks_pods)) && !pods.iter().any(|pod| pod.has_begun)
    }

    /// Once the Site's objects have been observed: starts or ends its run, and works out what comes next.
    pub fn timers(&self, outcome: &Outcome, observations: &[Observation]) -> Vec<Fact> {
        let (mut before, is_running) = (self.status.timing.clone(), self.is_running(outcome, observations));
        let is_timed = self.timed_policies().next().is_some()
            || self.site.spec.time_limit.is_some()
            || before.clocks.terms.is_some();
        // A restored Site may queue before its workloads are made again.
        let still_waits =
            before.clocks.awaits_pod && outcome.waits_until().is_some() && !self.inventory.has_workloads(self.view);
        before.clocks.awaits_pod =
            still_waits || ((before.start_time.is_none() || before.clocks.awaits_pod) && self.awaits_pod(is_timed));
        let was_overdue = deadline(&before).is_some_and(|(at, _)| at <= self.now);
        let Forecast { timing, notes, revisit } =
            forecast(self.site, before, is_running, &self.covers, self.project.ends_at, self.now);
        let mut facts = Vec::from_iter(revisit.map(|at| self.revisit_at(at)));
        // A start that came during the stop has waited for this.
        facts.extend((was_overdue && timing.start_time.is_none()).then_some(Fact::Revisit(Duration::ZERO)));
        let has_stopped = matches!(outcome, Outcome::Stopping(running) if running.is_empty());
        facts.extend((has_stopped && timing.clocks.requeued_from.is_some()).then_some(Fact::Revisit(Duration::ZERO)));
        facts.extend(notes.into_iter().map(|note| Fact::Note(note.into())).chain([Fact::Timing(timing)]));
        facts
    }

    fn timed_policies(&self) -> impl Iterator<Item = &GspPolicy> {
        self.covers
            .iter()
            .map(|cover| &*cover.policy)
            .filter(|it| it.spec.max_run_time.is_some() || it.spec.idle.is_some())
    }

    /// Saves the clocks and the finished work for a backup, if the Site has any.
    pub async fn save_state(&self) -> Vec<Fact> {
        let mut timing = self.status.timing.clone();
        let has_clocks = self.timed_policies().any(|it| !it.spec.dry_run)
            || self.site.spec.schedule.is_some()
            || self.site.spec.time_limit.is_some()
            || timing.clocks.hold.is_some();
        let has_state =
            has_clocks || timing.clocks.saved.is_some() || self.status.resources.iter().any(Entry::has_ended);
        if self.intent == Intent::Delete || !has_state {
            return Vec::new();
        }
        match saved_state::save(self).await {
            Ok(digest) => {
                timing.clocks.saved = digest;
                vec![Fact::Timing(timing)]
            }
            Err(fault) => fault.messages().cloned().map(Fact::Note).chain([Fact::Revisit(LONGEST_RETRY)]).collect(),
        }
    }
}
