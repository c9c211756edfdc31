//! Deletes a Site's stack, and only then lets the Site go.

use kube::ResourceExt;

use super::{
    cache::Cache,
    messages::{at_work, stack_id},
    observed_stack::{await_unanswered, observe, set_finalizers},
    requests::{send, send_again},
};
use crate::cluster::sources::openstack::heat::StackRequest;
use crate::core::api::{Fault, names};
use crate::core::domain::Blocked;
use crate::operator::backend::run::Run;

pub async fn delete(cache: &Cache, run: &mut Run<'_>) -> Result<(), Blocked> {
    if !run.site.has_finalizer(names::STACK_FINALIZER) {
        return Ok(());
    }
    if run.status.stack.is_some() && !is_orphaned(run).await? {
        delete_stack(cache, run).await.map_err(|blocked| blocked.map_fault(|fault| with_way_out(fault, run)))?;
    }
    let mut others = run.site.finalizers().to_vec();
    others.retain(|finalizer| finalizer != names::STACK_FINALIZER);
    set_finalizers(run, &others).await
}

/// As by `kubectl delete --cascade=orphan`. The garbage collector frees the record before it drops its own finalizer.
async fn is_orphaned(run: &Run<'_>) -> Result<bool, Blocked> {
    if run.site.has_finalizer("orphan") {
        return Ok(true);
    }
    let record = run.view.contents(("", "ConfigMap"), &names::stack_record(&run.view.site.name)).await?;
    Ok(record.is_some_and(|record| {
        record["metadata"]["ownerReferences"].is_null()
            && record["metadata"]["labels"][names::UUID_LABEL] == run.parent.uid
    }))
}

async fn delete_stack(cache: &Cache, run: &mut Run<'_>) -> Result<(), Blocked> {
    let observed = observe(cache, run).await?;
    let Some(stack) = &observed.own else { return await_unanswered(run) };
    Err(match stack.state.as_str() {
        "DELETE_IN_PROGRESS" => at_work(run, stack, observed.record.as_ref()).into(),
        "DELETE_FAILED" => send_again(cache, run, (&observed, stack), StackRequest::Delete(stack)).await,
        _ => send(cache, run, &observed, StackRequest::Delete(stack)).await,
    })
}

fn with_way_out(fault: Fault, run: &Run) -> Fault {
    fault.retried().and(format!(
        "the Site waits to delete {} until that is mended; or delete the stack yourself, and let the Site go with: \
         kubectl -n {} patch site {} --type merge -p '{{\"metadata\":{{\"finalizers\":null}}}}'",
        stack_id(run),
        run.view.namespace(),
        run.view.site.name
    ))
}
