//! Takes workloads to no pods and leaves all else. It needs only the inventory.
//!
//! The stopping fields belong to a field manager of their own. Starting applies the template and then has that manager
//! let go, so each field returns to the template's value, or to none.

use serde_json::json;

use super::{Done, Inventory, Parent, View, index::Known};
use crate::api::{Entry, Fault, Health, Json, ObjectId, items_of};

pub const MANAGER: &str = "gsp-operator-stop";
const NO_NODE: &str = "gsp.io/stopped";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Activity {
    wants_pods: bool,
    has_pods: bool,
    /// A CronJob's running Jobs, by name and UID.
    jobs: Vec<(String, String)>,
}

impl Activity {
    pub fn of(group_kind: (&str, &str), spec: &Json, status: &Json) -> Self {
        let any = |keys: &[&str]| keys.iter().any(|key| status[key].as_i64().is_some_and(|count| count > 0));
        let job = |job: &Json| Some((job["name"].as_str()?.to_owned(), job["uid"].as_str()?.to_owned()));
        let jobs: Vec<_> =
            items_of(&status["active"]).iter().filter(|_| group_kind.1 == "CronJob").filter_map(job).collect();
        let (wants_pods, has_pods) = match group_kind {
            ("apps", "DaemonSet") => (
                spec["template"]["spec"]["nodeSelector"][NO_NODE].is_null(),
                any(&["currentNumberScheduled", "numberMisscheduled"]),
            ),
            ("apps", "Deployment" | "StatefulSet" | "ReplicaSet") => (spec["replicas"] != 0, any(&["replicas"])),
            ("batch", _) => (spec["suspend"] != true, any(&["active", "terminating"]) || !jobs.is_empty()),
            ("", "Pod") => (true, true),
            _ => (false, false),
        };
        Self { wants_pods, has_pods, jobs }
    }
}

/// What the stopping manager applies in order to let go.
pub(super) fn release(id: &ObjectId) -> Json {
    json!({"apiVersion": id.api_version, "kind": id.kind, "metadata": {"name": id.name}})
}

fn stopping_spec(id: &ObjectId) -> Option<Json> {
    match id.group_kind() {
        ("apps", "DaemonSet") => Some(json!({"template": {"spec": {"nodeSelector": {NO_NODE: "true"}}}})),
        ("apps", "Deployment" | "StatefulSet" | "ReplicaSet") => Some(json!({"replicas": 0})),
        ("batch", _) => Some(json!({"suspend": true})),
        _ => None,
    }
}

/// Returns the objects that still have pods.
pub async fn stop(
    view: View<'_>,
    parent: &Parent,
    inventory: &Inventory,
    done: &mut Vec<Done>,
) -> Result<Vec<ObjectId>, Fault> {
    let (mut running, mut faults) = (Vec::new(), Vec::new());
    for entry in inventory.entries.values().rev() {
        match stop_one(view, parent, entry, done).await {
            Ok(has_pods) => running.extend(has_pods.then(|| entry.id.clone())),
            Err(fault) => faults.push(fault),
        }
    }
    Fault::any(faults).map(|()| running)
}

async fn stop_one(
    view: View<'_>,
    parent: &Parent,
    Entry { id, uid, .. }: &Entry,
    done: &mut Vec<Done>,
) -> Result<bool, Fault> {
    let Some(index) = view.index(id.group_kind()).await? else { return Ok(false) };
    let live = match view.known(&index, &id.name) {
        Known::Labelled(live) => Some(live),
        Known::Unlabelled => view.fetch(&index, id).await?,
        Known::Absent | Known::Deleted(_) => None,
    };
    let Some(live) = live.filter(|live| uid.as_deref() == Some(&live.uid)) else { return Ok(false) };
    let has_ended = super::health::is_work(id.group_kind())
        && matches!(live.assessment.health, Health::Completed | Health::Unhealthy);
    let failed = |error: super::RequestError| error.into_fault(format!("stopping {id}")).retried();
    if live.deleting {
        return Ok(live.activity.has_pods && !has_ended);
    }
    let target = view.writer(&index.kind, &id.name);
    let must_stop = live.activity.wants_pods && !has_ended;
    // A parent that was restored while stopped must still take its objects along when it is deleted.
    let is_inherited = !live.kept && live.site_uid.as_deref().is_some_and(|made_for| made_for != parent.uid);
    if must_stop && id.kind == "Pod" {
        target.delete(&live.uid).await.map_err(failed)?;
        index.record_deleting(view.namespace(), &live);
    } else if must_stop || (is_inherited && live.controller.is_none()) {
        let mut body = release(id);
        if let Some(spec) = stopping_spec(id).filter(|_| !has_ended) {
            body["spec"] = spec;
        }
        if is_inherited && live.controller.as_ref().is_none_or(|controller| *controller.uid == parent.uid) {
            body["metadata"]["ownerReferences"] = parent.references();
        }
        index.record(&target.apply_as(MANAGER, &body, Some(&live.uid), false).await.map_err(failed)?);
    }
    done.extend(must_stop.then(|| Done::new("Stopped", id)));
    for (name, uid) in &live.activity.jobs {
        let jobs = view.served(&ObjectId::new("batch/v1", "Job", name)).await?;
        view.writer(&jobs, name).delete(uid).await.map_err(failed)?;
    }
    Ok(live.activity.has_pods && !has_ended)
}
