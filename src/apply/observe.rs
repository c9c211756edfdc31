//! The health of a parent's objects, from the watches alone.

use k8s_openapi::jiff::Timestamp;

use super::inventory::Inventory;
use crate::{
    api::{Entry, Health, Message},
    domain::{Blocked, Observation, deadline},
    kinds::{self, Assessment},
    runtime::{Known, View},
};

pub async fn observe(view: View<'_>, inventory: &mut Inventory, now: Timestamp) -> Vec<Observation> {
    let mut observations = Vec::new();
    for entry in inventory.entries.values_mut() {
        let Assessment { mut health, mut cause, is_unseen, lacks_pods, progress, .. } = assess(view, entry).await;
        entry.progress = deadline::track(entry.progress.take(), progress, now);
        if entry.progress.as_ref().is_some_and(|progress| deadline::time_left(progress, now).is_none()) {
            (health, cause) = (Health::Unhealthy, format!("it has made no progress for ten minutes: {cause}"));
        }
        entry.health = health;
        if !matches!(health, Health::Healthy | Health::Completed) {
            let trouble = view.pod_trouble(&entry.id, entry.uid.as_deref().filter(|_| lacks_pods));
            let words = trouble.iter().fold(cause, |cause, trouble| format!("{cause}; {}", trouble.words));
            observations.push(Observation {
                health,
                is_unseen: is_unseen && trouble.is_none(),
                is_failing: trouble.is_some_and(|trouble| trouble.is_failure),
                message: Message::of_object(&entry.id, words),
            });
        }
    }
    observations
}

pub async fn assess(view: View<'_>, entry: &Entry) -> Assessment {
    let known = match view.index(entry.id.group_kind()).await {
        Ok(None) => Known::Absent,
        Ok(Some(index)) => match view.known(&index, &entry.id.name) {
            // A webhook may have dropped its labels.
            Known::Unlabelled if entry.uid.is_some() => {
                view.fetch(&index, &entry.id).await.ok().flatten().map_or(Known::Unlabelled, Known::Labelled)
            }
            known => known,
        },
        Err(Blocked::Failed(fault)) => return Assessment::new(entry.health, fault.to_string()),
        Err(Blocked::Waiting(wait)) => return Assessment::new(entry.health, Message::join(&wait.messages, "; ")),
    };
    let rule = kinds::rule(entry.id.group_kind());
    match known {
        // The run that is on record has been cleared for a new one.
        Known::Labelled(live) if live.deleting && entry.health == Health::Missing => {
            Assessment::new(Health::Missing, "its last run is being deleted")
        }
        Known::Deleted(_) if entry.health == Health::Missing => {
            Assessment::new(Health::Missing, "it does not exist yet")
        }
        Known::Labelled(live) | Known::Deleted(live) if entry.uid.as_deref() != Some(&live.uid) => {
            Assessment::new(Health::Missing, "it does not exist yet")
        }
        Known::Labelled(live) | Known::Deleted(live) if rule.has_ended(live.assessment.health) => {
            live.assessment.clone()
        }
        _ if rule.ends && entry.health == Health::Completed => Assessment::new(Health::Completed, ""),
        Known::Labelled(live) if live.deleting => Assessment::new(Health::Progressing, "it is being deleted"),
        Known::Labelled(live) => live.assessment.clone(),
        _ if rule.ends && entry.health == Health::Unhealthy => {
            Assessment::new(Health::Unhealthy, "it failed, and has since been removed")
        }
        // Whether it ended unseen is for the next diff to say.
        Known::Absent if rule.ends && entry.uid.is_some() => Assessment::new(entry.health, "it has gone"),
        _ => Assessment::new(Health::Missing, "it does not exist yet"),
    }
}
