//! Carries out the steps, first as a dry run where that is worth its cost.

use std::collections::HashSet;

use k8s_openapi::{api::autoscaling::v2::HorizontalPodAutoscaler, jiff::Timestamp};
use kube::{Api, api::ListParams};
use serde::de::IgnoredAny;
use serde_json::{json, value::RawValue};

use super::{
    fields,
    inventory::Inventory,
    parent::Parent,
    pods::delete_pods,
    repair_backoff::RepairBackoff,
    step::{Change, Done, Step},
};
use crate::cluster::runtime::{RequestError, Seen, Target, Topic, View, timed};
use crate::core::api::{Detail, Entry, Fault, Health, Json, Message, Reason, differences, names};
use crate::core::domain::{Postponed, deadline};
use crate::core::kinds::KUEUE_MANAGER;

/// Every refusal that the server can foresee, from the step at `first` on. One write is all or nothing by itself, so it
/// is tried only if `thorough`.
pub async fn dry_run(view: View<'_>, steps: &[Step], first: usize, thorough: bool) -> Result<(), Fault> {
    let changed: Vec<_> = steps.iter().filter(|step| step.change.is_some()).collect();
    let is_news = |step: &&Step| !matches!(step.change, Some(Change::Repair | Change::Restore));
    if !changed.iter().any(is_news)
        || (steps.iter().skip(first).filter(|step| step.change.is_some()).count() < 2
            && !thorough
            && !changed.iter().any(|step| step.may_recreate() || step.change == Some(Change::Replace)))
    {
        return Ok(());
    }
    let creates = |kind: &str| changed.iter().any(|step| step.id.kind == kind && step.live.is_none());
    let mut problems = Vec::new();
    for step in steps.iter().skip(first).filter(|step| step.change.is_some() && is_news(step)) {
        match step.rehearse(view).await {
            Ok(()) => {}
            Err(error) if error.is_stale() || (!step.displaces.is_empty() && error.may_be_taken()) => {}
            // A dry run does not see the objects that would be made before it.
            Err(error) if creates("ServiceAccount") && error.lacks_service_account() => {}
            Err(error) if creates("Role") && step.id.kind == "RoleBinding" && error.code() == Some(404) => {}
            Err(error) if error.code().is_none() => return Err(error.into_fault(&step.id)),
            Err(error) => problems.extend(error.into_fault(&step.id).into_problems()),
        }
    }
    Fault::any(problems)
}

pub struct Writer<'a> {
    pub view: View<'a>,
    pub parent: &'a Parent,
    /// The value of the annotation from which a restored parent learns what it had.
    pub applied_record: &'a str,
    pub backoff: &'a RepairBackoff,
    /// Whether old text may be a hidden value.
    pub redact: bool,
    pub done: &'a mut Vec<Done>,
}

impl Writer<'_> {
    /// A change stops at its first failure, since later objects may need the one that failed. Repairs go on.
    pub async fn write(&mut self, steps: &mut [Step], inventory: &mut Inventory) -> Result<Postponed, Fault> {
        let (mut postponed, mut problems, mut unready) = (Postponed::default(), Vec::new(), HashSet::new());
        for step in steps {
            let Some(entry) = inventory.entries.get_mut(&step.id) else { continue };
            entry.health = step.ended.unwrap_or(entry.health);
            if step.change.is_none() && !step.rule.is_native() && (step.live.is_some() || step.ended.is_some()) {
                entry.work.clone_from(&step.work);
            }
            if step.change.is_none() && step.asked.is_some() && entry.work == step.work {
                entry.asked.clone_from(&step.asked);
            }
            // Before it may have to wait for another object: the start that asks for this is not remembered.
            if step.work.is_some() && matches!(step.change, Some(Change::Create | Change::Replace)) {
                self.clear_for_new_run(step, entry).await?;
            }
            let is_repair = matches!(step.change, Some(Change::Repair | Change::Restore));
            let awaited =
                step.depends_on.iter().find(|id| unready.contains(*id) && step.change.is_some() && !is_repair);
            match (awaited, self.backoff.delay(self.topic(step)).filter(|_| is_repair)) {
                (Some(awaited), _) => {
                    let waits = Detail::WaitsFor { dependency: awaited.clone() };
                    postponed.messages.push(Message::of_object(&step.id, waits));
                }
                (_, Some((delay, rivals))) => {
                    let message = Message::of_object(&step.id, Detail::Contested { rivals });
                    postponed.messages.push(message.clone());
                    postponed.contested = Some((delay, message));
                }
                _ => match self.carry_out(step, entry).await {
                    Err(fault) if is_repair => problems.extend(fault.into_problems()),
                    outcome => {
                        let waits = outcome?.map(|pod| Detail::WaitsForOldPod { pod });
                        postponed.messages.extend(waits.map(|waits| Message::of_object(&step.id, waits)));
                    }
                },
            }
            if !step.is_ready() || entry.changed_at.is_some() {
                unready.insert(step.id.clone());
            }
        }
        Fault::any(problems).map(|()| postponed)
    }

    async fn clear_for_new_run(&mut self, step: &mut Step, entry: &mut Entry) -> Result<(), Fault> {
        if let Some(live) = step.live.clone() {
            let deleted = step.target(self.view, &step.id.name).delete(&live.uid).await;
            deleted.map_err(|error| error.into_fault(&step.id))?;
            step.index.record_deleting(self.view.namespace(), &live);
            self.done.push(Done::new(Change::Replace.verb(), &step.id));
            step.live = self.view.fetch(&step.index, &step.id).await?;
            step.change = step.live.is_none().then_some(Change::Create);
        }
        (entry.work, entry.health, entry.interrupted) = (None, Health::Missing, false);
        (step.has_same_spec, step.is_interrupted) = (false, false);
        Ok(())
    }

    fn topic(&self, step: &Step) -> Topic {
        step.index.object_topic(self.view.namespace(), &step.id.name)
    }

    /// Each refusal that has a cure gets it once. Returns a pod that must go first.
    async fn carry_out(&mut self, step: &mut Step, entry: &mut Entry) -> Result<Option<String>, Fault> {
        let (mut looks, mut cured, had_ended) = (0, false, step.has_ended());
        // Their controllers have no one way to be asked for new pods, but each replaces a pod that is deleted.
        let is_restarted = !step.rule.is_native()
            && !step.rule.ends
            && step.change.is_some()
            && step.live.as_ref().is_some_and(|live| step.is_restarted(live));
        let is_changed = step.change == Some(Change::Update) && (is_restarted || !step.has_same_spec);
        if is_changed && step.rule.source().is_some() && step.rule.is_workload() && !step.rule.ends {
            entry.changed_at = Some(deadline::stored(Timestamp::now()));
        }
        let old_pods = if is_restarted { self.view.running_pods(&step.id) } else { Vec::new() };
        while let Some(change) = step.change {
            if let Some(pod) = step.old_pod(self.view) {
                return self.clear_for_new_run(step, entry).await.map(|()| Some(pod));
            }
            let error = match self.attempt(step, change, entry).await {
                Ok(()) => break,
                Err(error) => error,
            };
            if !step.displaces.is_empty() && error.may_be_taken() {
                self.done.extend(step.make_way(self.view).await?.iter().map(|id| Done::new("Pruned", id)));
            } else if error.is_stale() {
                looks += 1;
                if looks > 3 {
                    return Err(Fault::transient(Reason::ApplyFailed, error.detail()).about(&step.id));
                }
            } else if std::mem::replace(&mut cured, true)
                || !self.cure(step, &error).await.map_err(|error| error.into_fault(&step.id))?
            {
                return Err(error.into_fault(&step.id));
            }
            step.live = self.view.fetch(&step.index, &step.id).await?;
            step.decide(self.parent, Some(entry))?;
            if step.live.is_none() && cured {
                step.change = Some(Change::Create);
            }
            // Work that had ended has asked for no room, so only the next reconcile may run it.
            if had_ended && !step.has_ended() {
                return Err(
                    Fault::transient(Reason::ApplyFailed, "it has just changed, and is read again").about(&step.id)
                );
            }
        }
        delete_pods(self.view, &old_pods, "Replaced", self.done).await.map(|()| None)
    }

    async fn attempt(&mut self, step: &mut Step, change: Change, entry: &mut Entry) -> Result<(), RequestError> {
        let before = step.current(self.view).await?;
        let mut body = step.body_over(self.view, &before).await?;
        body["metadata"]["annotations"][names::APPLIED] = self.applied_record.into();
        let target = step.target(self.view, &step.id.name);
        let answer: Box<RawValue> = match change {
            Change::Start if step.keeps_old_render => step.resume(self.view).await?,
            Change::Start => {
                step.steer_resumed_job(self.view, &mut body, &before).await;
                target.apply::<IgnoredAny>(&body, step.uid(), false).await?;
                step.resume(self.view).await?
            }
            _ => target.apply(&body, step.uid(), false).await?,
        };
        let seen: Seen = serde_json::from_str(answer.get()).map_err(kube::Error::SerdeError)?;
        let live = step.index.record(&seen);
        if step.as_operator && step.id.kind == "Secret" {
            step.index.remember_written(self.topic(step), seen.resource_version(), &body);
        }
        entry.uid = Some(live.uid.to_string());
        entry.fields = live.fields.as_deref().map(str::to_owned);
        entry.revision = live.revision;
        entry.health = live.assessment.health;
        step.keeps_old_render &= change == Change::Start;
        entry.work.clone_from(&step.work);
        entry.asked.clone_from(&step.asked);
        (step.live, step.change) = (Some(live), None);

        let after = || serde_json::from_str(answer.get()).unwrap_or_default();
        let changes = if before.is_null() || change == Change::Adopt {
            Vec::new()
        } else {
            differences(&before, &after(), self.redact)
        };
        if matches!(change, Change::Update | Change::Repair) && changes.is_empty() {
            return Ok(());
        }
        if matches!(change, Change::Repair | Change::Restore) {
            let rivals = Some(fields::others(&before).join(", ")).filter(|rivals| !rivals.is_empty());
            self.backoff.note_repair(self.topic(step), rivals.unwrap_or_else(|| "something else".into()));
        }
        self.done.push(Done { verb: change.verb(), id: step.id.clone(), changes });
        Ok(())
    }

    /// Returns whether there was a cure to try.
    async fn cure(&mut self, step: &Step, refusal: &RequestError) -> Result<bool, RequestError> {
        let is_curable = refusal.code() == Some(422) || refusal.needs_new_object();
        let Some(live) = step.live.as_ref().filter(|_| is_curable) else { return Ok(false) };
        let target = step.target(self.view, &step.id.name);
        if refusal.needs_new_object() && step.may_recreate() {
            target.delete(&live.uid).await?;
            step.index.record_deleting(self.view.namespace(), live);
            self.done.push(Done::new("Replaced", &step.id));
            return Ok(true);
        }
        let patch = if let Some(field) = clashing_strategy(step, refusal) {
            let strategy = json!({"type": step.body["spec"][field]["type"], "rollingUpdate": null});
            Some(json!({"metadata": {"uid": live.uid}, "spec": {field: strategy}}))
        } else {
            fields::take_back_edits(&step.current(self.view).await?).filter(|_| !refusal.needs_new_object())
        };
        let Some(patch) = patch else { return Ok(false) };
        target.merge(&patch).await.map(|()| true)
    }
}

/// The server's own defaults for a rolling update stay, and clash with any other strategy.
fn clashing_strategy(step: &Step, refusal: &RequestError) -> Option<&'static str> {
    ["strategy", "updateStrategy"].into_iter().find(|field| {
        let strategy = &step.body["spec"][field];
        strategy["type"].as_str().is_some_and(|type_| type_ != "RollingUpdate")
            && strategy["rollingUpdate"].is_null()
            && refusal.fields() == [format!("spec.{field}.rollingUpdate")]
    })
}

impl Step {
    pub(super) fn uid(&self) -> Option<&str> {
        self.live.as_ref().map(|live| &*live.uid)
    }

    pub(super) fn target<'a>(&self, view: View<'a>, name: &'a str) -> Target<'a> {
        if self.as_operator { view.target(&self.kind, name) } else { view.writer(&self.kind, name) }
    }

    /// Whether what depends on it may go ahead. A claim that is not bound may be waiting for just that pod.
    fn is_ready(&self) -> bool {
        let health = self.live.as_ref().filter(|live| !live.deleting).map(|live| live.assessment.health);
        let health = self.ended.or(health);
        self.change.is_none()
            && (health == Some(Health::Completed)
                || (!self.rule.dependents_await_completion
                    && matches!(health, Some(Health::Healthy | Health::Pending))))
    }

    /// The whole object, or null if it is to be made.
    async fn current(&self, view: View<'_>) -> Result<Json, RequestError> {
        if self.live.is_none() {
            return Ok(Json::Null);
        }
        Ok(view.target(&self.kind, &self.id.name).get().await?.unwrap_or_default())
    }

    /// What to apply over the object as it is, which is null if there is none or it need not be known.
    async fn body_over(&self, view: View<'_>, live: &Json) -> Result<Json, RequestError> {
        if self.may_lack_additions()
            && !live.is_null()
            && let Some(plain) = self.with_old_additions(live)
        {
            let plain = self.without_others_fields(view, self.for_run(plain, live), live).await?;
            if !self.replaces_pods(view, live, &plain).await? {
                return Ok(plain);
            }
        }
        self.without_others_fields(view, self.for_run(self.with_additions(), live), live).await
    }

    /// The manifest, less the fields that are left to others. A start sets those again, as a creation does.
    async fn without_others_fields(&self, view: View<'_>, mut body: Json, live: &Json) -> Result<Json, RequestError> {
        if live.is_null() {
            return Ok(body);
        }
        if self.has_same_spec {
            // A webhook may have changed it when it was made, and it cannot be changed back. Kueue's changes must stay too.
            let others: Vec<_> =
                self.rule.ignored_managers().iter().map(String::as_str).chain([KUEUE_MANAGER]).collect();
            fields::keep_held_values(&mut body, live, "spec", &others);
            body["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
        }
        let mut ignored = self.ignored.clone();
        if self.change == Some(Change::Start) {
            ignored.retain(|pointer| pointer != names::REPLICAS);
            // Or it would have no replicas for a moment with its own policy, which deletes the claims of stopping pods.
            if body["spec"]["persistentVolumeClaimRetentionPolicy"]["whenScaled"] == "Delete"
                && body["spec"]["replicas"].is_null()
            {
                body["spec"]["replicas"] = 1.into();
            }
        } else if body["spec"]["replicas"] != live["spec"]["replicas"]
            && !ignored.iter().any(|pointer| pointer == names::REPLICAS)
            && self.is_autoscaled(view, live).await?
        {
            ignored.push(names::REPLICAS.to_owned());
        }
        for pointer in &ignored {
            fields::leave_alone(&mut body, live, pointer);
            // The live value must still be the live one.
            body["metadata"]["resourceVersion"] = live["metadata"]["resourceVersion"].clone();
        }
        Ok(body)
    }

    /// By an autoscaler that the template did not make.
    async fn is_autoscaled(&self, view: View<'_>, live: &Json) -> Result<bool, RequestError> {
        let api = Api::<HorizontalPodAutoscaler>::namespaced(view.cluster.client.clone(), view.namespace());
        let autoscalers = match timed(api.list(&ListParams::default())).await {
            Ok(autoscalers) => autoscalers,
            // The cluster has no such kind, or nothing has ever scaled this object.
            Err(error) if error.code() == Some(404) || fields::is_held(live, names::REPLICAS) => return Ok(false),
            // To guess would stop an autoscaler's pods.
            Err(error) => {
                return Err(RequestError::Preparing(
                    "cannot tell whether an autoscaler sets its replicas",
                    Box::new(error),
                ));
            }
        };
        Ok(autoscalers.iter().any(|autoscaler| {
            let target = &json!(autoscaler.spec)["scaleTargetRef"];
            target["kind"] == self.id.kind && target["name"] == self.id.name
        }))
    }

    /// That can be tried only under another name.
    async fn rehearse_replacement(&self, view: View<'_>) -> Result<(), RequestError> {
        let (name, mut body) = (format!("gsp-{}", names::digest(&self.id.name)), self.with_additions());
        body["metadata"]["name"] = name.as_str().into();
        let answer = self.target(view, &name).apply::<IgnoredAny>(&body, None, true).await;
        answer.map(drop).or_else(|error| error.is_over_quota().then_some(()).ok_or(error))
    }

    async fn rehearse(&self, view: View<'_>) -> Result<(), RequestError> {
        if self.change == Some(Change::Replace) {
            return self.rehearse_replacement(view).await;
        }
        if self.keeps_old_render {
            return Ok(());
        }
        let is_plain = self.ignored.is_empty() && !self.has_same_spec && !self.may_lack_additions() && !self.rule.ends;
        let live = if is_plain { Json::Null } else { self.current(view).await? };
        let body = self.body_over(view, &live).await?;
        match self.target(view, &self.id.name).apply::<IgnoredAny>(&body, self.uid(), true).await {
            Ok(_) => Ok(()),
            Err(refusal) if refusal.needs_new_object() && self.may_recreate() => self.rehearse_replacement(view).await,
            Err(refusal) if clashing_strategy(self, &refusal).is_some() => Ok(()),
            // An edit that is in the way will be taken back first.
            Err(refusal) if refusal.code() == Some(422) && self.drifted && !refusal.needs_new_object() => Ok(()),
            Err(refusal) => Err(refusal),
        }
    }
}
