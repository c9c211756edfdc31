//! Keeps a Secret's contents out of the digest on the workloads that use it, where any reader could test guesses at a
//! password. The Secret is numbered instead, and the number grows when its contents change.

use std::collections::{HashMap, HashSet};

use super::{
    inventory::Inventory,
    parent::Parent,
    step::{Occasion, Wanted},
};
use crate::cluster::runtime::{Known, View};
use crate::core::api::{Entry, Json, names};
use crate::core::domain::Blocked;
use crate::core::render::{config_digest, configs_of, contents_digest};

fn digest_on(workload: &mut Json) -> Option<&mut Json> {
    workload.pointer_mut("/spec/template/metadata/annotations")?.get_mut(names::CONFIG_DIGEST)
}

pub(super) async fn number_secrets(
    view: View<'_>,
    parent: &Parent,
    inventory: &Inventory,
    wanted: &mut [Wanted],
    occasion: Occasion<'_>,
) -> Result<(), Blocked> {
    let used: HashSet<_> = wanted
        .iter_mut()
        .filter_map(|it| digest_on(&mut it.body).is_some().then(|| configs_of(&it.body)))
        .flatten()
        .collect();
    let mut versions = HashMap::new();
    for config in wanted.iter_mut().filter(|it| used.contains(&it.id.to_string())) {
        let Some(mut version) = contents_digest(&config.id, &config.body) else { continue };
        if config.id.kind == "Secret" {
            let revision = revision_of(view, parent, inventory.entries.get(&config.id), config).await?;
            // One that has no number keeps the digest that its pods run with, until they are replaced anyway.
            let replaces_pods = occasion.start.is_some() || occasion.is_restart;
            if let Some(revision) = revision.or(replaces_pods.then_some(1)) {
                set_revision(&mut config.body, revision);
                version = format!("#{revision}");
            }
        }
        versions.insert(config.id.to_string(), version);
    }
    for workload in wanted {
        if let Some((digest, on_it)) = config_digest(&workload.body, &versions).zip(digest_on(&mut workload.body)) {
            *on_it = digest.into();
        }
    }
    Ok(())
}

fn set_revision(secret: &mut Json, revision: i32) {
    secret["metadata"]["annotations"][names::REVISION] = revision.to_string().into();
}

async fn revision_of(
    view: View<'_>,
    parent: &Parent,
    recorded: Option<&Entry>,
    Wanted { id, body, .. }: &Wanted,
) -> Result<Option<i32>, Blocked> {
    let recorded = recorded.filter(|entry| entry.uid.is_some());
    // One that was deleted comes back as it was.
    let if_absent = recorded.map_or(Some(1), |entry| entry.revision);
    let on_record = recorded.and_then(|entry| entry.revision);
    let Some(index) = view.index(id.group_kind()).await? else { return Ok(if_absent) };
    match view.known(&index, &id.name) {
        Known::Absent | Known::Deleted(_) => return Ok(if_absent),
        Known::Unlabelled => {}
        Known::Labelled(live) => {
            let (revision, mut unchanged) = (live.revision.or(on_record), body.clone());
            if let Some(revision) = revision {
                set_revision(&mut unchanged, revision);
            }
            if live.digest.as_deref() == Some(&parent.stamp(id, &mut unchanged)) {
                return Ok(revision);
            }
        }
    }
    let Some(live) = view.contents(id.group_kind(), &id.name).await? else { return Ok(if_absent) };
    let number = live["metadata"]["annotations"][names::REVISION].as_str().and_then(|number| number.parse().ok());
    let entries = |secret: &Json| secret["data"].as_object().cloned().unwrap_or_default();
    Ok(match number.or(on_record) {
        revision if entries(&live) == entries(body) => revision,
        revision => Some(revision.unwrap_or(0).wrapping_add(1)),
    })
}
