//! Runs a `docker` package as objects in the Site's namespace.

use super::{
    interface::{Backend, Candidate, Findings},
    objects::Objects,
    quota::Reservation,
    run::Run,
};
use crate::{
    api::Mask,
    apply::{self, Change, Step},
    domain::{
        Blocked, Fact, Observation, Outcome,
        quota::{Rank, Request},
    },
    kinds,
    package::ContainerType,
    render::Demand,
};

pub struct Kubernetes;

impl Backend for Kubernetes {
    type Prepared = ();
    type Checked = (Objects, Reservation);

    const RUNS: ContainerType = ContainerType::Docker;
    const USES_ACCOUNT: bool = true;

    async fn prepare(&self, _: &mut Run<'_>) -> Result<(), Blocked> {
        Ok(())
    }

    async fn check(&self, run: &Run<'_>, (): &(), candidate: Candidate) -> Findings<Self::Checked> {
        let (mut hidden, mut estimate) = (Mask::default(), None);
        let verdict = async {
            let objects = Objects::diff(run, candidate, &mut hidden).await?;
            estimate = (!run.inventory.has_workloads() || run.status.stopped).then(|| objects.plan.estimate.clone());
            let reservation = reserve(run, &objects)?;
            objects.dry_run(run).await?;
            Ok((objects, reservation))
        };
        Findings { verdict: verdict.await, hidden, estimate }
    }

    async fn apply(&self, run: &mut Run<'_>, (objects, reservation): Self::Checked) -> Result<Outcome, Blocked> {
        let estimate = objects.plan.estimate.clone();
        let applied = objects.apply(run).await;
        // A change that was refused before any workload was written holds nobody up.
        if applied.is_ok() || run.done.iter().any(|done| kinds::rule(done.id.group_kind()).may_run_pods()) {
            reservation.commit();
            run.status.record(Fact::Takes(Some(estimate)));
        }
        applied.map(Outcome::Applied)
    }

    async fn stop(&self, run: &mut Run<'_>) -> Result<Outcome, Blocked> {
        run.status.record(Fact::Stopped);
        apply::stop(run.view, &run.parent, &run.inventory, &mut run.done).await.map(Outcome::Stopping)
    }

    async fn leave(&self, _: &mut Run<'_>) -> Result<Outcome, Blocked> {
        Ok(Outcome::Paused)
    }

    /// That is the garbage collector's work. A finalizer would tie deleting to a running operator.
    async fn delete(&self, _: &mut Run<'_>) -> Result<Outcome, Blocked> {
        Ok(Outcome::Deleting)
    }

    async fn observe(&self, run: &mut Run<'_>, _: &Outcome) -> Vec<Observation> {
        let observations = apply::observe(run.view, &mut run.inventory).await;
        run.status.record(Fact::Resources(run.inventory.entries()));
        observations
    }
}

fn reserve(run: &Run, objects: &Objects) -> Result<Reservation, Blocked> {
    let request = Request {
        rank: Rank::of(run.site),
        demand: demand(objects),
        was_admitted: was_admitted(run, objects),
        is_optional: objects.candidate.is_optional,
    };
    if !request.was_admitted && !request.demand.is_empty() && run.context.quota.is_limited(run.view.namespace()) {
        run.view.check_pods_are_watched()?;
    }
    Ok(run.context.quota.reserve(run.view.site, &request)?)
}

/// Work that has ended takes nothing.
fn demand(Objects { plan, steps, .. }: &Objects) -> Demand {
    let mut demand = Demand::default();
    for step in steps.iter().filter(|step| !step.has_ended()) {
        demand.add(&Demand::of_object(&step.id, &step.body));
    }
    let has_all_ended = demand.is_empty() && steps.iter().any(Step::has_ended);
    demand.or_declared(plan.declared.as_ref().filter(|_| !has_all_ended))
}

/// Whether the Site already runs at this size, which after a restart only its objects and its status can show.
fn was_admitted(run: &Run, Objects { plan, steps, .. }: &Objects) -> bool {
    let is_running = (run.restored || run.inventory.has_workloads())
        && !steps.iter().any(|step| matches!(step.change, Some(Change::Start | Change::Create)));
    let is_written = steps.iter().all(|step| step.change.is_none());
    is_running && (run.restored || is_written || run.status.runs_with(&plan.estimate))
}
