//! Suspends a stopped Site's stack, resumes it, and only looks at a paused one's.

use super::{
    cache::Cache,
    messages::{at_work, fault, unplanned_failure, waiting},
    observed_stack::{ObservedStack, await_unanswered, edit_record, observe},
    requests::{send, send_again},
};
use crate::cluster::sources::openstack::heat::{LiveResource, LiveStack, SERVER, StackRequest};
use crate::core::api::{Health, Reason, StackStatus};
use crate::core::domain::{Blocked, Outcome};
use crate::operator::backend::run::Run;

/// Succeeds once no server of the stack runs.
pub async fn suspend(cache: &Cache, run: &mut Run<'_>) -> Result<(), Blocked> {
    if run.status.stack.is_none() {
        return Ok(());
    }
    let observed = observe(cache, run).await?;
    let (cloud, record) = (&observed.cloud, observed.record.as_ref());
    let Some(stack) = &observed.own else { return await_unanswered(run) };
    let is_whole = record.iter().flat_map(|record| &record.resources).all(|it| it.health == Health::Healthy);
    Err(match stack.state.as_str() {
        "SUSPEND_COMPLETE" => return Ok(()),
        _ if stack.is_busy() || record.is_some_and(StackStatus::is_stirring) => {
            let mut wait = at_work(run, stack, record);
            wait.messages
                .extend((stack.action() != "SUSPEND").then(|| "it is suspended when Heat has finished".into()));
            wait.into()
        }
        // After a failed update Heat suspends every resource, and then fails to tidy its own database.
        "SUSPEND_FAILED" if cloud.resources(stack).await?.iter().all(is_suspended) => return Ok(()),
        "SUSPEND_FAILED" => send_again(cache, run, (&observed, stack), StackRequest::Suspend(stack)).await,
        "DELETE_FAILED" => unplanned_failure(run, stack).await.into(),
        // Heat would suspend a part of it, and then fail to resume that.
        _ if stack.has_failed() && !is_whole => {
            let is_asleep = cloud.suspend_servers(&cloud.resources(stack).await?).await?;
            edit_record(run, |record| record.servers_suspended = is_asleep);
            if is_asleep {
                return Ok(());
            }
            waiting(run, "it has a failed resource, so its servers are suspended one by one").into()
        }
        _ => {
            if stack.has_failed() {
                run.store_status().await?;
            }
            send(cache, run, &observed, StackRequest::Suspend(stack)).await
        }
    })
}

fn is_suspended(resource: &LiveResource) -> bool {
    resource.state == "SUSPEND_COMPLETE"
}

/// Succeeds once nothing of the stack is suspended. Until then Heat will not even check a change to it.
pub async fn resume(
    cache: &Cache,
    run: &mut Run<'_>,
    observed: &ObservedStack,
    stack: &LiveStack,
) -> Result<(), Blocked> {
    // An update would call these complete, and leave them asleep.
    let sleeps = |it: &LiveResource| it.state == "RESUME_FAILED" || (it.type_ == SERVER && is_suspended(it));
    match stack.state.as_str() {
        "SUSPEND_COMPLETE" | "SUSPEND_FAILED" => {
            run.context.catalog.wanted_version(run.site, run.status.template_version.as_deref(), run.view).await?;
            Err(send(cache, run, observed, StackRequest::Resume(stack)).await)
        }
        "RESUME_FAILED" if observed.cloud.resources(stack).await?.iter().any(sleeps) => {
            Err(send_again(cache, run, (observed, stack), StackRequest::Resume(stack)).await)
        }
        // A stop may have suspended them past Heat.
        _ if stack.has_failed() && !observed.cloud.resume_servers(&observed.cloud.resources(stack).await?).await? => {
            Err(waiting(run, "its servers are being resumed").into())
        }
        _ => Ok(()),
    }
}

pub async fn leave(cache: &Cache, run: &mut Run<'_>) -> Result<Outcome, Blocked> {
    let stack = if run.status.stack.is_some() { observe(cache, run).await?.own } else { None };
    let words = |state: &str| format!("{state}; the Site is paused, so it is left alone");
    Ok(match &stack {
        _ if run.status.stopped => Outcome::Paused,
        None => waiting(run, words("it does not exist")).into(),
        Some(stack) if stack.has_failed() => fault(run, Reason::Unhealthy, words(&stack.state)).into(),
        Some(stack) if stack.is_busy() => waiting(run, words(&stack.state)).into(),
        Some(_) => Outcome::Paused,
    })
}
