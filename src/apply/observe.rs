//! The health of a parent's objects, from the watches alone.

use super::inventory::Inventory;
use crate::{
    api::{Entry, Health, Message},
    domain::{Blocked, Observation},
    kinds::{self, Assessment},
    runtime::{Known, View},
};

pub async fn observe(view: View<'_>, inventory: &mut Inventory) -> Vec<Observation> {
    let mut observations = Vec::new();
    for entry in inventory.entries.values_mut() {
        let Assessment { health, cause, is_unseen } = assess(view, entry).await;
        entry.health = health;
        if !matches!(health, Health::Healthy | Health::Completed) {
            let pod = view.pod_trouble(&entry.id).map(|trouble| format!("; {trouble}")).unwrap_or_default();
            let message = Message::of_object(&entry.id, format!("{cause}{pod}"));
            observations.push(Observation { health, is_unseen: is_unseen && pod.is_empty(), message });
        }
    }
    observations
}

async fn assess(view: View<'_>, entry: &Entry) -> Assessment {
    let known = match view.index(entry.id.group_kind()).await {
        Ok(index) => index.map_or(Known::Absent, |index| view.known(&index, &entry.id.name)),
        Err(Blocked::Failed(fault)) => return Assessment::new(entry.health, fault.to_string()),
        Err(Blocked::Waiting(wait)) => return Assessment::new(entry.health, Message::join(&wait.messages, "; ")),
    };
    let rule = kinds::rule(entry.id.group_kind());
    match known {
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
