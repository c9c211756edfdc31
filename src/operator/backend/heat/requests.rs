//! Sends Heat a request about a Site's stack.

use std::time::{Duration, Instant};

use super::{
    cache::Cache,
    messages::{blocked_by, stack_id, unplanned_failure, waiting},
    observed_stack::{ObservedStack, edit_record, fingerprint},
};
use crate::cluster::apply::Done;
use crate::cluster::sources::{
    Unlisted,
    openstack::heat::{LiveStack, StackRequest, Trouble},
};
use crate::core::domain::{Blocked, Wait};
use crate::operator::backend::run::Run;

/// What kept a resource from going or sleeping, such as a port in use, may have been cleared meanwhile.
const BETWEEN_TRIES: Duration = Duration::from_mins(1);

/// Returns what the Site now waits for.
pub async fn try_to_send(
    cache: &Cache,
    run: &mut Run<'_>,
    observed: &ObservedStack,
    request: StackRequest<'_>,
    changes: Vec<String>,
) -> Result<Wait, Trouble> {
    // Reconciles are cancelled when the Lease is lost, but one may run first after the process was frozen.
    if !run.context.term.is_running() {
        return Err(Unlisted::Unavailable("this replica does not lead".into()).into());
    }
    observed.cloud.carry_out(request).await?;
    let requested = Some((Instant::now(), fingerprint(observed.own.as_ref())));
    cache.with(run.view.site, |cached| (cached.requested, cached.failed) = (requested, None));
    let (verb, state) = match request {
        StackRequest::Create(_) => ("Created", "CREATE_IN_PROGRESS"),
        StackRequest::Update(..) => ("Updated", "UPDATE_IN_PROGRESS"),
        StackRequest::Suspend(_) => ("Stopped", "SUSPEND_IN_PROGRESS"),
        StackRequest::Resume(_) => ("Started", "RESUME_IN_PROGRESS"),
        StackRequest::Delete(_) => ("Deleted", "DELETE_IN_PROGRESS"),
    };
    run.done.push(Done { verb, id: stack_id(run), changes });
    edit_record(run, |record| record.state = Some(state.into()));
    Ok(waiting(run, state))
}

pub async fn send(cache: &Cache, run: &mut Run<'_>, observed: &ObservedStack, request: StackRequest<'_>) -> Blocked {
    let sent = try_to_send(cache, run, observed, request, Vec::new()).await;
    sent.map_or_else(|trouble| blocked_by(run, trouble), Blocked::Waiting)
}

/// For a request that has failed: tells why, and sends it again after a while or when the Site changes.
pub async fn send_again(
    cache: &Cache,
    run: &mut Run<'_>,
    (observed, stack): (&ObservedStack, &LiveStack),
    request: StackRequest<'_>,
) -> Blocked {
    let now = (Instant::now(), run.site.metadata.generation);
    let (since, generation) = cache.with(run.view.site, |cached| *cached.failed.get_or_insert(now));
    if since.elapsed() < BETWEEN_TRIES && generation == now.1 {
        return unplanned_failure(run, stack).await.retried().into();
    }
    send(cache, run, observed, request).await
}
