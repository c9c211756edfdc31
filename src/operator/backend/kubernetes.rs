//! Runs a `docker` package as objects in the Site's namespace.

use std::time::Duration;

use kube::ResourceExt;

use super::{
    interface::{Backend, Candidate, Findings},
    isolation, last_applied, migration,
    objects::{self, Objects},
    run::Run,
    scheduling::{Demanded, Grant, Writing},
};
use crate::cluster::apply::{self, Change, Step, Stopper};
use crate::cluster::runtime::{LONGEST_RETRY, shared, shared_footprint};
use crate::core::api::{Entry, Mask};
use crate::core::domain::{AppliedRecord, Blocked, Fact, Intent, Observation, Outcome, Postponed, deadline};
use crate::core::kinds;
use crate::core::package::ContainerType;
use crate::core::render::{Footprint, PodDefaults, can_stop, grace_seconds, peak_pods};
use crate::scheduler::Size;

/// No watch tells that a controller is doing nothing about a stop.
const STILL_STOPPING: Duration = Duration::from_secs(110);

const RETRY_ISOLATION: Duration = Duration::from_secs(5);

pub struct Kubernetes;

impl Backend for Kubernetes {
    type Prepared = ();
    type Checked = (Objects, Grant);

    const RUNS: ContainerType = ContainerType::Docker;
    const USES_ACCOUNT: bool = true;

    async fn prepare(&self, run: &mut Run<'_>) -> Result<(), Blocked> {
        if run.inventory.has_unmigrated_work(run.view).await {
            Box::pin(migration::migrate_work(run)).await
        } else {
            Ok(())
        }
    }

    async fn check(&self, run: &Run<'_>, (): &(), candidate: Candidate) -> Findings<Self::Checked> {
        let (mut hidden, mut estimate) = (Mask::default(), None);
        let verdict = async {
            let objects = Objects::diff(run, run.site, candidate, &mut hidden).await?;
            estimate =
                (!run.inventory.has_workloads(run.view) || run.status.stopped).then(|| objects.plan.estimate.clone());
            let grant = run.request_grant(demanded(run, &objects)).await?;
            objects.dry_run(run).await?;
            Ok((objects, grant))
        };
        Findings { verdict: verdict.await, hidden, estimate }
    }

    async fn apply(&self, run: &mut Run<'_>, checked: Self::Checked) -> Result<Outcome, Blocked> {
        let (mut objects, grant) = checked;
        run.accept_terms(&grant).await?;
        for step in &mut objects.steps {
            step.nodes = grant.terms.iter().flat_map(|terms| terms.nodes.clone()).collect();
        }
        close_before_first_pod(run, &objects).await?;

        let estimate = objects.plan.estimate.clone();
        let applied = objects.apply(run).await;
        // A change that was refused before any workload was written holds nobody up.
        if applied.is_ok() || run.done.iter().any(|done| run.view.rule(&done.id).may_run_pods()) {
            run.use_grant(grant);
            run.status.record(Fact::Takes(Some(estimate)));
        }
        applied.map(Outcome::Applied)
    }

    async fn repair(&self, run: &mut Run<'_>) {
        let Some(mut objects) = last_applied::repairs(run).await else { return };
        let Ok(_grant) = run.request_grant(demanded(run, &objects)).await else { return };
        let record = AppliedRecord::latest(run.inventory.applied_records()).unwrap_or_else(|| objects.record(run));
        let repaired = async {
            objects.dry_run(run).await?;
            Ok(objects::write(run, &mut objects.steps, &record).await?)
        };
        match repaired.await {
            Ok(Postponed { contested: Some((delay, _)), .. }) => run.record([Fact::Revisit(delay)]),
            Ok(_) | Err(Blocked::Waiting(_)) => {}
            Err(Blocked::Failed(_)) => run.record([Fact::Revisit(LONGEST_RETRY)]),
        }
    }

    async fn stop(&self, run: &mut Run<'_>) -> Result<Outcome, Blocked> {
        let (view, now, was_stopped) = (run.view, run.now, run.status.stopped);
        run.status.record(Fact::Stopped);
        let (parent, backoff) = (&run.parent, &run.context.repairs);
        let running =
            Stopper { view, parent, backoff, was_stopped, now, done: &mut run.done }.stop(&run.inventory).await?;
        if !running.is_empty() {
            run.record([Fact::Revisit(STILL_STOPPING)]);
        }
        Ok(Outcome::Stopping(running))
    }

    async fn leave(&self, _: &mut Run<'_>) -> Result<Outcome, Blocked> {
        Ok(Outcome::Paused)
    }

    /// That is the garbage collector's work. A finalizer would tie deleting to a running operator.
    async fn delete(&self, run: &mut Run<'_>) -> Result<Outcome, Blocked> {
        // A member's own finalizer could keep the Site, and so its pods, for ever.
        if run.status.timing.clocks.hold.as_ref().is_some_and(|hold| hold.by.is_policy())
            || run.status.timing.clocks.requeued_from.is_some()
        {
            self.stop(run).await?;
        }
        Ok(Outcome::Deleting)
    }

    async fn observe(&self, run: &Run<'_>, _: &Outcome) -> (Vec<Observation>, Vec<Fact>) {
        let mut inventory = run.inventory.clone();
        let (observations, entries) = (apply::observe(run.view, &mut inventory, run.now).await, inventory.entries());
        let mut facts: Vec<_> =
            entries.iter().filter_map(|it| deadline::next_look(it, run.now)).map(Fact::Revisit).collect();
        facts.extend(observations.iter().filter_map(|observed| observed.recheck_at).map(|at| run.revisit_at(at)));

        facts.push(Fact::Uses(isolation::used_sites(run).iter().map(|site| site.name_any()).collect()));
        if run.status.template_version.is_some() && !run.restored && matches!(run.intent, Intent::Run | Intent::Stop) {
            apply::note_settings(run.view, &run.parent, &run.status.parameters).await;
        }
        if run.intent != Intent::Delete
            && inventory.has_workloads(run.view)
            && let Err(Blocked::Failed(fault)) = run.context.isolation.enforce(run, &entries).await
        {
            facts.extend(fault.messages().cloned().map(Fact::Note).chain([Fact::Revisit(RETRY_ISOLATION)]));
        }
        facts.push(Fact::Resources(entries));
        (observations, facts)
    }
}

async fn close_before_first_pod(run: &Run<'_>, objects: &Objects) -> Result<(), Blocked> {
    if !objects.steps.iter().any(|step| step.change.is_some() && step.rule.may_run_pods()) {
        return Ok(());
    }
    let mut entries = run.inventory.entries();
    entries.extend(objects.steps.iter().map(|step| Entry::missing(step.id.clone())));
    run.context.isolation.enforce(run, &entries).await
}

fn demanded<'a>(run: &Run, objects: &'a Objects) -> Demanded<'a> {
    let (context, Objects { plan, steps, candidate }) = (run.context, objects);
    let (rules, has_allowance) = (context.cluster.rules(), run.has_allowance());
    let is_kueues = steps.iter().any(|step| step.body["metadata"]["labels"][kinds::QUEUE_LABEL].is_string());
    let (all_pods, plain) = (peak_pods(&objects.unended(), &rules), PodDefaults::default().with(&plan.devices));
    let plain_peak = objects.peak(&all_pods, &plain);
    let is_pooled =
        !is_kueues && plain_peak.as_ref().is_some_and(|it| context.scheduler.pools.have_any(run.view, &it.totals()));
    let is_limited = has_allowance || is_pooled || context.scheduler.has_quota(run.view.namespace());
    let defaults = if is_limited { context.defaults.of(run.view).with(&plan.devices) } else { plain };
    let size = Size {
        pods: Some(objects.demand(&defaults)).filter(|demand| !demand.is_empty()).map(shared),
        peak: if is_limited { objects.peak(&all_pods, &defaults) } else { plain_peak }.map(shared),
        footprint: is_pooled.then(|| shared_footprint(Footprint::of(&all_pods, plan.declared.as_ref(), &defaults))),
        cloud: None,
    };

    let workloads = || steps.iter().filter(|step| step.rule.may_run_pods());
    let sets_size = |step: &&Step| step.rule.may_run_pods() || kinds::traits(step.id.group_kind()).autoscaler;
    let starts = |step: &Step| step.runs_afresh() || matches!(step.change, Some(Change::Start | Change::Create));
    let has_run = run.restored || run.status.template_version.is_some() || run.inventory.has_workloads(run.view);
    let is_down = workloads().any(starts) && workloads().all(|step| starts(step) || step.has_ended());
    let writing = if is_down || !has_run || (run.status.stopped && workloads().next().is_none()) {
        Writing::Start
    } else if !candidate.is_move
        && !run.status.stopped
        && workloads().next().is_some()
        && steps.iter().filter(sets_size).all(Step::is_in_place)
    {
        Writing::Nothing
    } else {
        Writing::Change
    };
    let is_resized = writing == Writing::Change && !run.restored && !run.status.runs_with(&plan.estimate);
    let uncounted =
        ((has_allowance || is_pooled) && (workloads().any(starts) || is_resized)).then(|| objects.uncounted(&rules));
    let can_stop = !is_kueues && steps.iter().all(|step| step.has_ended() || can_stop(&step.rule, &step.body));
    let workloads = workloads().map(|step| &step.id).collect();
    Demanded {
        size,
        writing,
        workloads,
        uncounted: uncounted.flatten(),
        is_optional: candidate.is_optional,
        cloud: None,
        grace_seconds: grace_seconds(&all_pods),
        can_stop,
        is_kueues,
        is_resized: run.status.stopped && run.status.estimate.as_ref().is_some_and(|it| *it != plan.estimate),
    }
}
