//! Sends Heat a request about a Site's stack.

use std::time::{Duration, Instant};

use super::{
    messages::{blocked_by, stack_id, unplanned_failure, waiting},
    notes::Notebook,
    observed_stack::{ObservedStack, edit_record, fingerprint},
};
use crate::{
    apply::Done,
    backend::run::Run,
    domain::{Blocked, Wait},
    sources::{
        Unlisted,
        openstack::heat::{LiveStack, StackRequest, Trouble},
    },
};

/// What kept a resource from going or sleeping, such as a port in use, may have been cleared meanwhile.
const BETWEEN_TRIES: Duration = Duration::from_mins(1);

/// Returns what the Site now waits for.
pub async fn try_to_send(
    notebook: &Notebook,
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
    notebook.with(run.view.site, |notes| (notes.requested, notes.failed) = (requested, None));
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

pub async fn send(
    notebook: &Notebook,
    run: &mut Run<'_>,
    observed: &ObservedStack,
    request: StackRequest<'_>,
) -> Blocked {
    let sent = try_to_send(notebook, run, observed, request, Vec::new()).await;
    sent.map_or_else(|trouble| blocked_by(run, trouble), Blocked::Waiting)
}

/// For a request that has failed: tells why, and sends it again after a while or when the Site changes.
pub async fn send_again(
    notebook: &Notebook,
    run: &mut Run<'_>,
    (observed, stack): (&ObservedStack, &LiveStack),
    request: StackRequest<'_>,
) -> Blocked {
    let now = (Instant::now(), run.site.metadata.generation);
    let (since, generation) = notebook.with(run.view.site, |notes| *notes.failed.get_or_insert(now));
    if since.elapsed() < BETWEEN_TRIES && generation == now.1 {
        return unplanned_failure(run, stack).await.retried().into();
    }
    send(notebook, run, observed, request).await
}
