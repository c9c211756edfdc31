//! Starts and ends a Site's run, and sets the timers of its schedule and its policies.

use std::time::Duration;

use super::{run::Run, saved_state};
use crate::{
    api::{Entry, Health},
    domain::{
        Fact, Intent, Observation, Outcome,
        policy::{Forecast, forecast},
        work,
    },
    runtime::LONGEST_RETRY,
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
    pub async fn update_timers(&mut self, outcome: &Outcome, observations: &[Observation]) {
        let (mut before, is_running) = (self.status.timing.clone(), self.is_running(outcome, observations));
        let mut policies = self.covers.iter().map(|cover| &cover.policy.spec);
        let is_timed = policies.clone().any(|policy| policy.max_run_time.is_some() || policy.idle.is_some());
        let has_limit =
            policies.any(|policy| !policy.dry_run && (policy.max_run_time.is_some() || policy.idle.is_some()));
        // A restored Site may queue before its workloads are made again.
        let still_waits =
            before.clocks.awaits_pod && outcome.waits_until().is_some() && !self.inventory.has_workloads(self.view);
        before.clocks.awaits_pod =
            still_waits || ((before.start_time.is_none() || before.clocks.awaits_pod) && self.awaits_pod(is_timed));
        let was_overdue = before.clocks.run_limit.as_ref().is_some_and(|limit| limit.deadline.0 <= self.now);
        let Forecast { timing, notes, revisit } = forecast(self.site, before, is_running, &self.covers, self.now);
        if let Some(at) = revisit {
            self.revisit_at(at);
        }
        // A start that came during the stop has waited for this.
        if was_overdue && timing.start_time.is_none() {
            self.revisit_after(Duration::ZERO);
        }
        for note in notes {
            self.status.record(Fact::Note(note.into()));
        }
        let has_clocks = has_limit || self.site.spec.schedule.is_some() || timing.clocks.hold.is_some();
        self.status.record(Fact::Timing(timing));
        self.save_state(has_clocks).await;
    }

    async fn save_state(&mut self, has_clocks: bool) {
        let is_saved = self.was_saved || self.status.timing.clocks.saved.is_some();
        if self.intent == Intent::Delete
            || !(has_clocks || is_saved || self.status.resources.iter().any(Entry::has_ended))
        {
            return;
        }
        match saved_state::save(self).await {
            Ok(digest) => {
                let mut timing = self.status.timing.clone();
                timing.clocks.saved = digest;
                self.status.record(Fact::Timing(timing));
            }
            Err(fault) => {
                fault.messages().for_each(|message| self.status.record(Fact::Note(message.clone())));
                self.revisit_after(LONGEST_RETRY);
            }
        }
    }
}
