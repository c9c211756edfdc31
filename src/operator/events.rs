//! Kubernetes events, each with a line in the log. Losing one fails nothing.
//!
//! kube's `Recorder` folds events of one reason into a series that keeps the first note, and ours differ by their notes.

use indexmap::IndexMap;
use k8s_openapi::{
    api::events::v1::Event,
    apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta},
    jiff::Timestamp,
};
use kube::{Api, Client, Resource, ResourceExt, api::PostParams};

use crate::cluster::apply::Done;
use crate::cluster::runtime::timed;
use crate::core::api::{Condition, Detail, Key, Mask, Message, Site, SiteStatus, StopCause, names};

/// The API server's limit.
const NOTE_BYTES: usize = 1024;

/// One event for each kind of change, not for each object: every event is a write.
pub async fn changes(client: &Client, subject: &impl Resource<DynamicType = ()>, done: Vec<&Done>, mask: &Mask) {
    let mut by_verb = IndexMap::<_, Vec<_>>::new();
    for Done { verb, id, changes } in done {
        let lines = by_verb.entry(verb).or_default();
        lines.extend(
            changes
                .iter()
                .map(|change| format!("{id} {}", mask.apply_to_change(change)))
                .chain(changes.is_empty().then(|| id.to_string())),
        );
    }
    for (verb, lines) in by_verb {
        publish(client, subject, "Normal", verb, &mask.apply(&lines.join("; "))).await;
    }
}

/// Tells of a new fault, and of the end of one.
pub async fn announce(
    client: &Client,
    subject: &impl Resource<DynamicType = ()>,
    before: &[Condition],
    after: &[Condition],
    mask: &Mask,
) {
    let is_fault = |ready: &Condition| ready.status != "True" && ready.reason != "Progressing";
    let (before, Some(now)) = (Condition::ready_among(before), Condition::ready_among(after)) else { return };
    if is_fault(now) && before.is_none_or(|before| (&before.reason, &before.message) != (&now.reason, &now.message)) {
        publish(client, subject, "Warning", &now.reason, &mask.apply(&now.message)).await;
    } else if !is_fault(now) && before.is_some_and(is_fault) {
        publish(client, subject, "Normal", &now.reason, &mask.apply(&now.message)).await;
    }
}

/// Warns of a stop that is near, and tells of an incident, and of a stop that a schedule or a policy has made.
pub async fn stops(client: &Client, site: &Site, before: &SiteStatus, after: &SiteStatus, notes: &[Message]) {
    let (earlier, timing) = (&before.timing, &after.timing);

    if let Some((at, cause)) = timing.clocks.warned_of.as_ref().zip(timing.next_stop_by)
        && earlier.clocks.warned_of.as_ref() != Some(at)
    {
        publish(client, site, "Warning", "StopsSoon", &Detail::StopsSoon { at: at.0, cause }.to_string()).await;
    }
    let said = Condition::ready_among(&before.conditions).map_or("", |ready| &ready.message);
    for note in notes.iter().filter(|note| !said.contains(&note.to_string())) {
        let reason = match &note.detail {
            Detail::StoppedBy { cause, .. } => format!("{cause:?}"),
            Detail::Interrupted => format!("{:?}", StopCause::Interruption),
            Detail::NotExtended { .. } => "NotExtended".to_owned(),
            Detail::WouldStop { .. } | Detail::WouldWait(_) => "DryRun".to_owned(),
            Detail::Incident(incident) if before.last_incident.as_deref() != Some(incident) => {
                publish(client, site, "Warning", &format!("{:?}", incident.cause), &note.to_string()).await;
                continue;
            }
            _ => continue,
        };
        publish(client, site, "Normal", &reason, &note.to_string()).await;
    }
}

pub async fn publish<K: Resource<DynamicType = ()>>(
    client: &Client,
    subject: &K,
    type_: &str,
    reason: &str,
    note: &str,
) {
    tracing::info!(kind = %K::kind(&()), name = %Key::of(subject), reason, note);
    let event = Event {
        metadata: ObjectMeta { generate_name: Some(format!("{}-", subject.name_any())), ..ObjectMeta::default() },
        event_time: Some(MicroTime(Timestamp::now())),
        regarding: Some(subject.object_ref(&())),
        type_: Some(type_.into()),
        reason: Some(reason.into()),
        action: Some("Reconcile".into()),
        note: Some(note[..note.floor_char_boundary(NOTE_BYTES)].into()),
        reporting_controller: Some(format!("gsp.io/{}", names::MANAGER)),
        reporting_instance: Some(names::MANAGER.into()),
        ..Event::default()
    };
    let events = Api::namespaced(client.clone(), subject.meta().namespace.as_deref().unwrap_or("default"));
    if let Err(error) = timed(events.create(&PostParams::default(), &event)).await {
        tracing::debug!(code = error.code(), "an event was lost");
    }
}
