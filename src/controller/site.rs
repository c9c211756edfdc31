//! What happens to a Site.

use std::time::Duration;

use super::{
    cleanup::clean_up,
    publish::{publish, publish_unstarted, try_again},
    state::{Controller, Lane},
    versions::choose_version,
};
use crate::{
    api::Key,
    backend::{Backend, Run},
    domain::{Blocked, Intent, Outcome, Until, next_status},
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
    controller.waker.wake_classmates(&site);
    // Until the turn ends, younger Sites wait for this one to ask for quota.
    let turn = context.quota.begin(key);
    let account = context.catalog.service_account(&site).filter(|_| B::USES_ACCOUNT);
    let mut run = match Run::start(context, &site, key, account.as_deref()).await {
        Ok(run) => run,
        Err(blocked) => return publish_unstarted(context, &site, blocked).await,
    };
    run.note_incidents().await;

    let outcome = match run.intent {
        Intent::Run => converge(controller, backend, &mut run).await,
        Intent::Stop => backend.stop(&mut run).await,
        Intent::Leave => backend.leave(&mut run).await,
        Intent::Delete => backend.delete(&mut run).await,
    };
    let outcome = outcome.unwrap_or_else(Outcome::from);
    run.end_turn(turn, &outcome);
    if outcome.waits_until().is_some_and(Until::is_momentary) {
        return try_again(queue, run, &outcome).await;
    }
    let had_ended = run.has_all_ended();
    let observations = backend.observe(&mut run, &outcome).await;
    // A blocked Site gives its quota back by its status, and no watch may bring it up again.
    if !had_ended && run.has_all_ended() && !matches!(outcome, Outcome::Applied(_)) {
        run.revisit_after(Duration::ZERO);
    }
    run.wind_clocks(&outcome, &observations).await;
    run.report_incident().await;
    let outcome = outcome.unless(run.schedule_fault.take());
    let status = next_status(&run.status, &outcome, &observations, &context.cluster.rules(), &run.mask, run.now);
    publish(controller, queue, run, &status, &outcome, &observations).await
}

/// Checks the version that the Site should run, which reserves its quota, and then applies it.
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
