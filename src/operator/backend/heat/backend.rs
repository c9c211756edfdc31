//! Heat behind the controller's trait, and how often it is polled.

use std::time::Duration;

use super::{
    cache::Cache,
    converge::{self, CheckedStack},
    deletion,
    observed_stack::{self, ObservedStack},
    stopping,
};
use crate::cluster::runtime::Subscriptions;
use crate::core::api::{Key, Mask, StackStatus};
use crate::core::domain::{Blocked, Fact, Observation, Outcome, Until};
use crate::core::package::ContainerType;
use crate::operator::backend::{
    interface::{Backend, Candidate, Findings},
    kubernetes::Kubernetes,
    run::Run,
};

/// Heat has no watch. A stack at work is polled less often the longer it takes.
const SOONEST_POLL: Duration = Duration::from_secs(1);
const LATEST_POLL: Duration = Duration::from_secs(10);
/// A Site that waits for quota is also woken when another gives some back.
const LATEST_POLL_FOR_QUOTA: Duration = Duration::from_secs(30);
const POLL_AT_REST: Duration = Duration::from_mins(5);

#[derive(Default)]
pub struct Heat(Cache);

impl Backend for Heat {
    /// Nothing for a Site that has no stack on record.
    type Prepared = Option<ObservedStack>;
    type Checked = CheckedStack;

    const RUNS: ContainerType = ContainerType::Vm;
    const USES_ACCOUNT: bool = false;

    async fn prepare(&self, run: &mut Run<'_>) -> Result<Self::Prepared, Blocked> {
        observed_stack::recover_record(run);
        converge::prepare(&self.0, run).await
    }

    async fn check(&self, run: &Run<'_>, observed: &Self::Prepared, candidate: Candidate) -> Findings<CheckedStack> {
        let (mut hidden, mut estimate) = (Mask::default(), None);
        let verdict = converge::check(&self.0, run, observed.as_ref(), candidate, &mut hidden, &mut estimate).await;
        Findings { verdict, hidden, estimate }
    }

    async fn apply(&self, run: &mut Run<'_>, checked: CheckedStack) -> Result<Outcome, Blocked> {
        converge::apply(&self.0, run, checked).await
    }

    async fn stop(&self, run: &mut Run<'_>) -> Result<Outcome, Blocked> {
        observed_stack::recover_record(run);
        let stopped = Kubernetes.stop(run).await?;
        stopping::suspend(&self.0, run).await.map(|()| stopped)
    }

    async fn leave(&self, run: &mut Run<'_>) -> Result<Outcome, Blocked> {
        observed_stack::recover_record(run);
        stopping::leave(&self.0, run).await
    }

    async fn delete(&self, run: &mut Run<'_>) -> Result<Outcome, Blocked> {
        observed_stack::recover_record(run);
        deletion::delete(&self.0, run).await.map(|()| Outcome::Deleting)
    }

    async fn observe(&self, run: &Run<'_>, outcome: &Outcome) -> (Vec<Observation>, Vec<Fact>) {
        let (observations, mut facts) = Kubernetes.observe(run, outcome).await;
        facts.extend(self.next_poll(run, outcome).map(Fact::Revisit));
        (observations, facts)
    }

    fn forget(&self, site: &Key, subscriptions: &Subscriptions) {
        if self.0.remove(site) {
            subscriptions.notify(observed_stack::quota_freed(&site.namespace));
        }
    }

    fn reset(&self) {
        self.0.clear();
    }
}

impl Heat {
    fn next_poll(&self, run: &Run, outcome: &Outcome) -> Option<Duration> {
        let is_at_work = |stack: &StackStatus| stack.is_stirring() && !stack.is_unobserved();
        let latest = match outcome.waits_until() {
            _ if run.status.stack.as_deref().is_some_and(is_at_work) => LATEST_POLL,
            Some(Until::CloudHasRoom | Until::PortIsFreed | Until::Granted) => LATEST_POLL_FOR_QUOTA,
            Some(_) => LATEST_POLL,
            None => return run.status.stack.as_ref().map(|_| POLL_AT_REST),
        };
        let has_just_begun = outcome.waits_until().is_some() && !run.site.is("Reconciling");
        let waited = if has_just_begun { Duration::ZERO } else { self.time_waited(run) };
        Some((waited / 10).clamp(SOONEST_POLL, latest))
    }

    fn time_waited(&self, run: &Run) -> Duration {
        let since = run.status.conditions.iter().map(|condition| condition.last_transition_time.0).max();
        let waited = since.map(|since| run.now.duration_since(since).unsigned_abs());
        let requested = self.0.with(run.view.site, |cached| cached.requested.map(|(at, _)| at.elapsed()));
        waited.into_iter().chain(requested).min().unwrap_or_default()
    }
}
