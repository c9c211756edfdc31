//! What happens to a Site.

use super::{
    cleanup::clean_up,
    publish::{publish, publish_unstarted, requeue},
    state::{Controller, Lane},
    versions::choose_version,
};
use crate::{
    api::Key,
    backend::{Backend, Run, scheduling::Settlement},
    domain::{Blocked, Intent, Outcome, Until, next_status},
    package::ContainerType,
    runtime::Action,
};

pub async fn reconcile<B: Backend>(controller: &Controller, Lane { backend, queue }: &Lane<B>, key: &Key) -> Action {
    let context = &controller.context;
    context.cluster.subscriptions.clear(key);
    let Some(site) = controller.pending.over(key, context.sites.get(key)) else {
        return clean_up(context, key).await;
    };
    if !context.policies.can_judge(&site) {
        return Action::WithBackoff;
    }
    controller.waker.wake_scheduled_with(&site);

    let account = context.catalog.service_account(&site).filter(|_| B::USES_ACCOUNT);
    let mut run = match Run::start(context, &site, key, account.as_deref()).await {
        Ok(run) => run,
        Err(blocked) => {
            context.scheduler.settle(&site, Settlement::default());
            return publish_unstarted(context, &site, blocked).await;
        }
    };
    run.note_incidents().await;

    let outcome = match run.intent {
        Intent::Run => converge(controller, backend, &mut run).await,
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
    let observations = backend.observe(&mut run, &outcome).await;
    run.settle(&outcome, is_stack).into_iter().for_each(|fact| run.status.record(fact));
    run.update_timers(&outcome, &observations).await;
    run.report_incident().await;
    let outcome = outcome.unless(run.schedule_fault.take());
    let status = next_status(&run.status, &outcome, &observations, &context.cluster.rules(), &run.mask, run.now);
    publish(controller, queue, run, &status, &outcome, &observations).await
}

/// Checks the version that the Site should run, which gets its grant, and then applies it.
async fn converge<B: Backend>(controller: &Controller, backend: &B, run: &mut Run<'_>) -> Result<Outcome, Blocked> {
    let checked = async {
        run.schedule_fault.clone().map_or(Ok(()), Err)?;
        let prepared = backend.prepare(run).await?;
        choose_version(&controller.rollouts, backend, &prepared, run).await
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
