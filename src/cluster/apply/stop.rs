//! Takes workloads to no pods and leaves all else. It needs only the inventory.
//!
//! The stopping fields belong to a field manager of their own. Starting applies the template and then has that manager
//! let go, so each field returns to the template's value, or to none.

use std::sync::Arc;

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{
    inventory::Inventory,
    kueue::{Queued, queued},
    parent::Parent,
    pods::delete_leftovers,
    repair_backoff::RepairBackoff,
    step::Done,
};
use crate::cluster::runtime::{Index, Known, Live, PodSummary, RequestError, View};
use crate::core::api::{Detail, Entry, Fault, Health, Json, Message, ObjectId, Reason, names};
use crate::core::domain::Blocked;
use crate::core::kinds::Stop;

/// How long another project's controller may take to begin stopping pods.
const PATIENCE: SignedDuration = SignedDuration::from_mins(5);

/// The part of a manifest, addressed to the object. With an empty one, a manager lets go of all that it holds.
pub(super) fn addressed(id: &ObjectId, mut part: Json) -> Json {
    (part["apiVersion"], part["kind"]) = (json!(id.api_version), json!(id.kind));
    part["metadata"]["name"] = json!(id.name);
    part
}

fn kueue_mark() -> Json {
    json!({"metadata": {"annotations": {names::STOPPED: "true"}}})
}

fn cannot_stop(id: &ObjectId, why: impl Into<String>) -> Fault {
    Fault::new(Reason::CannotStop, Message::of_object(id, Detail::CannotStop { why: why.into() }))
}

fn failed(id: &ObjectId, error: RequestError) -> Fault {
    if error.is_ill_typed() {
        return cannot_stop(id, format!("this version of its kind lacks the field for that ({})", error.detail()))
            .retried();
    }
    error.into_fault(format!("stopping {id}")).retried()
}

pub struct Stopper<'a> {
    pub view: View<'a>,
    pub parent: &'a Parent,
    pub backoff: &'a RepairBackoff,
    /// Whether an earlier reconcile has stopped the Site, so that whatever runs has been started by someone else.
    pub was_stopped: bool,
    pub now: Timestamp,
    pub done: &'a mut Vec<Done>,
}

/// One object that is there to be stopped.
struct Object<'a> {
    id: &'a ObjectId,
    index: Arc<Index>,
    live: Arc<Live>,
    pods: Vec<Arc<PodSummary>>,
}

impl Stopper<'_> {
    /// Returns the objects that still have pods.
    pub async fn stop(&mut self, inventory: &Inventory) -> Result<Vec<ObjectId>, Blocked> {
        let (mut running, mut blocks) = (Vec::new(), Vec::new());
        for entry in inventory.entries.values().rev() {
            match self.stop_one(entry).await {
                Ok(has_pods) => running.extend(has_pods.then(|| entry.id.clone())),
                Err(blocked) => blocks.push(blocked),
            }
        }
        Blocked::any(blocks).map(|()| running)
    }

    async fn stop_one(&mut self, Entry { id, uid, health, .. }: &Entry) -> Result<bool, Blocked> {
        let view = self.view;
        let Some(index) = view.index(id.group_kind()).await? else { return Ok(false) };
        let live = match view.known(&index, &id.name) {
            Known::Labelled(live) => Some(live),
            Known::Unlabelled => view.fetch(&index, id).await?,
            Known::Absent | Known::Deleted(_) => None,
        };
        let pods = if index.rule().may_run_pods() && uid.is_some() { view.running_pods(id) } else { Vec::new() };
        let live = match live {
            Some(live) if uid.as_deref() == Some(&live.uid) => live,
            Some(_) => return Ok(false),
            None => return Ok(!pods.is_empty()),
        };
        let has_ended = live.assessment.has_ended || (live.assessment.is_in_doubt && *health == Health::Completed);
        let untraced = (!index.rule().is_native()).then(|| view.untraced_below(id)).flatten();
        if let Some(untraced) = untraced.as_ref().filter(|_| has_ended) {
            return Err(cannot_stop(id, untraced.to_string()).into());
        }
        let has_pods = !pods.is_empty() || untraced.is_some() || (live.activity.has_pods && !has_ended);
        let object = Object { id, index, live, pods };
        if object.live.deleting {
            return Ok(has_pods);
        }
        if has_ended {
            self.hold(&object, None).await?;
            self.end_leftovers(&object).await?;
        } else if !self.stop_through_kueue(&object).await? {
            self.stop_by_rule(&object).await?;
        }
        for (name, uid) in &object.live.activity.jobs {
            let jobs = view.served(&ObjectId::new("batch/v1", "Job", name)).await?;
            view.writer(&jobs, name).delete(uid).await.map_err(|error| failed(id, error))?;
        }
        Ok(has_pods)
    }

    /// Work that has ended is left as it is, for its logs, but a failed training's workers may still hold their GPUs.
    async fn end_leftovers(&mut self, Object { id, index, pods, .. }: &Object<'_>) -> Result<(), Fault> {
        let rule = index.rule();
        if pods.iter().all(|pod| pod.is_deleting) || rule.is_native() {
            return Ok(());
        }
        if !rule.ends {
            return Err(cannot_stop(id, "no GspKind says how"));
        }
        delete_leftovers(self.view, id, self.done).await
    }

    /// Returns whether the object is Kueue's to stop.
    async fn stop_through_kueue(&mut self, object: &Object<'_>) -> Result<bool, Blocked> {
        let Object { id, live, .. } = object;
        if live.queue.is_none() {
            return Ok(false);
        }
        let queued = queued(self.view, id, &live.uid).await.map_err(|blocked| {
            blocked.map_fault(|fault| {
                if fault.is_stalled() {
                    cannot_stop(id, format!("Kueue would start it again, and {fault}"))
                } else {
                    fault
                }
            })
        })?;
        let workload = match queued {
            Queued::As(workload) => Some(workload),
            // Its Workload is about to come, and wakes the Site.
            Queued::Unseen
                if live.activity.is_suspended && (live.stopped_at.is_none() || live.is_stopped_through_kueue) =>
            {
                None
            }
            Queued::Unseen | Queued::No => return Ok(false),
        };
        // First, or a start would not know that there is a Workload to wake.
        self.hold(object, (!live.is_stopped_through_kueue).then(kueue_mark).as_ref()).await?;
        match workload.filter(|workload| workload.admission.is_active) {
            Some(workload) => workload.set_active(self.view, false).await.map_err(|error| failed(id, error))?,
            None => self.check_patience(object)?,
        }
        Ok(true)
    }

    async fn stop_by_rule(&mut self, object: &Object<'_>) -> Result<(), Fault> {
        let Object { id, index, live, pods } = object;
        let rule = index.rule();
        let runs = (rule.source().is_some() && rule.is_workload()) || !pods.is_empty();
        let why_not = match live.activity.stop.as_ref().map(Option::as_deref) {
            Ok(Some(Stop::Delete)) if live.kept && !rule.is_native() => "that would delete it, and it is to be kept",
            Ok(Some(Stop::Delete)) if live.assessment.is_in_doubt => "that would delete it, and its GspKind fails",
            Ok(Some(Stop::Delete)) => {
                let deleted = self.view.writer(&index.kind, &id.name).delete(&live.uid).await;
                deleted.map_err(|error| failed(id, error))?;
                index.record_deleting(self.view.namespace(), live);
                self.done.push(Done::new("Stopped", id));
                return Ok(());
            }
            Ok(Some(Stop::Set(part))) if live.activity.wants_pods => {
                self.back_off_repairs(object)?;
                return self.hold(object, Some(part)).await;
            }
            Ok(Some(Stop::Set(_))) => {
                self.hold(object, None).await?;
                return if rule.is_native() { Ok(()) } else { self.check_patience(object) };
            }
            Ok(None) if !runs => return self.hold(object, None).await,
            Ok(None) => "no GspKind says how",
            Err(why) => why,
        };
        self.hold(object, None).await?;
        Err(cannot_stop(id, why_not))
    }

    fn back_off_repairs(&self, Object { id, index, .. }: &Object) -> Result<(), Fault> {
        let topic = index.object_topic(self.view.namespace(), &id.name);
        if self.was_stopped {
            if self.backoff.delay(topic).is_some() {
                return Err(cannot_stop(id, "something else keeps starting it").retried());
            }
            self.backoff.note_repair(topic, "something else".into());
        }
        Ok(())
    }

    /// An old version of a controller may not know the switch, and a database may refuse while it is unwell.
    fn check_patience(&self, Object { id, live, pods, .. }: &Object) -> Result<(), Fault> {
        let is_overdue = live.stopped_at.is_some_and(|at| self.now.duration_since(at) > PATIENCE);
        match pods.first().filter(|_| is_overdue && pods.iter().all(|pod| !pod.is_deleting)) {
            Some(pod) => {
                Err(cannot_stop(id, format!("its controller was asked to, and has left pod {} running", pod.name)))
            }
            None => Ok(()),
        }
    }

    /// Has the stopping manager set `part`. A parent that was restored while stopped also becomes the object's owner
    /// here, since it must take its objects along when it is deleted.
    async fn hold(&mut self, Object { id, index, live, .. }: &Object<'_>, part: Option<&Json>) -> Result<(), Fault> {
        let parent = self.parent;
        let is_inherited = !live.kept && live.site_uid.as_deref().is_some_and(|made_for| made_for != parent.uid);
        if part.is_none() && !(is_inherited && live.controller.is_none()) {
            return Ok(());
        }
        let mut body = addressed(id, part.cloned().unwrap_or_else(|| held_part(live)));
        if is_inherited && live.controller.as_ref().is_none_or(|controller| *controller.uid == parent.uid) {
            body["metadata"]["ownerReferences"] = parent.references();
        }
        let target = self.view.writer(&index.kind, &id.name);
        let answer = target.apply_as(names::STOP_MANAGER, &body, Some(&live.uid), false).await;
        index.record(&answer.map_err(|error| failed(id, error))?);
        self.done.extend(part.map(|_| Done::new("Stopped", id)));
        Ok(())
    }
}

/// What keeps the object stopped already, which the stopping manager must not let go of.
fn held_part(live: &Live) -> Json {
    match live.activity.stop.as_ref().map(Option::as_deref) {
        _ if live.is_stopped_through_kueue => kueue_mark(),
        Ok(Some(Stop::Set(part))) if !live.assessment.has_ended => part.clone(),
        _ => json!({}),
    }
}
