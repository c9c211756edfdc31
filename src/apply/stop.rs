//! Takes workloads to no pods and leaves all else. It needs only the inventory.
//!
//! The stopping fields belong to a field manager of their own. Starting applies the template and then has that manager
//! let go, so each field returns to the template's value, or to none.

use serde_json::json;

use super::{inventory::Inventory, parent::Parent, step::Done};
use crate::{
    api::{Entry, Json, ObjectId, names},
    domain::Blocked,
    kinds::Stop,
    runtime::{Known, RequestError, Stage, View},
};

/// What the stopping manager applies in order to let go.
pub(super) fn release(id: &ObjectId) -> Json {
    json!({"apiVersion": id.api_version, "kind": id.kind, "metadata": {"name": id.name}})
}

/// Returns the objects that still have pods.
pub async fn stop(
    view: View<'_>,
    parent: &Parent,
    inventory: &Inventory,
    done: &mut Vec<Done>,
) -> Result<Vec<ObjectId>, Blocked> {
    let (mut running, mut blocks) = (Vec::new(), Vec::new());
    for entry in inventory.entries.values().rev() {
        match stop_one(view, parent, entry, done).await {
            Ok(has_pods) => running.extend(has_pods.then(|| entry.id.clone())),
            Err(blocked) => blocks.push(blocked),
        }
    }
    Blocked::any(blocks).map(|()| running)
}

async fn stop_one(
    view: View<'_>,
    parent: &Parent,
    Entry { id, uid, .. }: &Entry,
    done: &mut Vec<Done>,
) -> Result<bool, Blocked> {
    let Some(index) = view.index(id.group_kind()).await? else { return Ok(false) };
    let live = match view.known(&index, &id.name) {
        Known::Labelled(live) => Some(live),
        Known::Unlabelled => view.fetch(&index, id).await?,
        Known::Absent | Known::Deleted(_) => None,
    };
    // A workload's own counts leave out the pods that are terminating, which still hold their GPUs and volumes.
    let has_pods =
        index.rule.stop.is_some() && uid.is_some() && view.pods(id).iter().any(|pod| pod.stage != Stage::Failed);
    let Some(live) = live.filter(|live| uid.as_deref() == Some(&live.uid)) else { return Ok(false) };
    let has_ended = index.rule.has_ended(live.assessment.health);
    let failed = |error: RequestError| error.into_fault(format!("stopping {id}")).retried();
    if live.deleting {
        return Ok(has_pods || (live.activity.has_pods && !has_ended));
    }
    let target = view.writer(&index.kind, &id.name);
    let must_stop = live.activity.wants_pods && !has_ended;
    // A parent that was restored while stopped must still take its objects along when it is deleted.
    let is_inherited = !live.kept && live.site_uid.as_deref().is_some_and(|made_for| made_for != parent.uid);
    if must_stop && matches!(index.rule.stop, Some(Stop::Delete)) {
        target.delete(&live.uid).await.map_err(failed)?;
        index.record_deleting(view.namespace(), &live);
    } else if must_stop || (is_inherited && live.controller.is_none()) {
        let mut body = release(id);
        if let Some(Stop::Spec(spec)) = index.rule.stop.as_ref().filter(|_| !has_ended) {
            body["spec"] = spec.clone();
        }
        if is_inherited && live.controller.as_ref().is_none_or(|controller| *controller.uid == parent.uid) {
            body["metadata"]["ownerReferences"] = parent.references();
        }
        index.record(&target.apply_as(names::STOP_MANAGER, &body, Some(&live.uid), false).await.map_err(failed)?);
    }
    done.extend(must_stop.then(|| Done::new("Stopped", id)));
    for (name, uid) in &live.activity.jobs {
        let jobs = view.served(&ObjectId::new("batch/v1", "Job", name)).await?;
        view.writer(&jobs, name).delete(uid).await.map_err(failed)?;
    }
    Ok(has_pods || (live.activity.has_pods && !has_ended))
}
