//! What happens to a Site.

mod cleanup;
pub mod pending_status;
mod publish;
mod versions;
pub mod wake;

use super::{
    backend::{Backend, Run, scheduling::Settlement},
    site::{
        cleanup::clean_up,
        publish::{publish, publish_unstarted, requeue},
        versions::choose_version,
    },
    state::{Controller, Lane},
};
use crate::cluster::runtime::Action;
use crate::core::api::{Fault, Key};
use crate::core::domain::{Blocked, Intent, Outcome, Until, next_status};
use crate::core::package::ContainerType;

pub async fn reconcile<B: Backend>(controller: &Controller, Lane { backend, queue }: &Lane<B>, key: &Key) -> Action {
    let context = &controller.context;
    context.cluster.subscriptions.clear(key);
    let Some(site) = controller.pending.over(key, context.sites.get(key)) else {
        return clean_up(context, key).await;
    };
    let Some(project) = context.policies.project_of(&site) else { return Action::WithBackoff };

    let account = context.catalog.service_account(&site).filter(|_| B::USES_ACCOUNT);
    let (mut run, schedule_fault) = match Run::start(context, &site, key, project, account.as_deref()).await {
        Ok(started) => started,
        Err(blocked) => {
            context.scheduler.settle(&site, Settlement::default());
            return publish_unstarted(context, &site, blocked).await;
        }
    };
    run.record(run.incidents().await);

    let outcome = match run.intent {
        Intent::Run => converge(controller, backend, &mut run, schedule_fault.clone()).await,
        Intent::Stop => backend.stop(&mut run).await,
        Intent::Leave => backend.leave(&mut run).await,
        Intent::Delete => backend.delete(&mut run).await,
    };
    let outcome = outcome.unwrap_or_else(Outcome::from);
    let is_stack = B::RUNS == ContainerType::Vm;
    if outcome.waits_until().is_some_and(Until::is_momentary) {
        run.settle(&outcome, is_stack);
        return requeue(queue, &run, &outcome);
    }
    let (observations, facts) = backend.observe(&run, &outcome).await;
    run.record(facts);
    run.record(run.timers(&outcome, &observations));
    run.record(run.settle(&outcome, is_stack));
    run.record([super::idle_gpus::of(&run)]);
    run.record(run.save_state().await);
    run.record(run.report_incident().await);
    let outcome = outcome.unless(schedule_fault);
    let status =
        next_status(&run.status, &outcome, &observations, &context.cluster.rules(), run.status.mask(), run.now);
    publish(controller, queue, run, &status, &outcome, &observations).await
}

/// Checks the version that the Site should run, which gets its grant, and then applies it.
async fn converge<B: Backend>(
    controller: &Controller,
    backend: &B,
    run: &mut Run<'_>,
    schedule_fault: Option<Fault>,
) -> Result<Outcome, Blocked> {
    let checked = async {
        schedule_fault.map_or(Ok(()), Err)?;
        let prepared = backend.prepare(run).await?;
        let (verdict, facts) = choose_version(&controller.rollouts, backend, &prepared, run).await;
        run.record(facts);
        verdict
    };
    match checked.await {
        Ok(checked) => backend.apply(run, checked).await,
        Err(blocked) => {
            if blocked.leaves_site_running() {
                backend.repair(run).await;
            }
            Err(blocked)
        }
    }
}
