//! Lets a renamed object have what only one may hold. Pruning comes last, so the old one would keep it for ever.

use std::collections::HashSet;

use super::{inventory::Inventory, step::Step};
use crate::cluster::runtime::View;
use crate::core::api::{Fault, Json, ObjectId, items_of};
use crate::core::domain::Blocked;
use crate::core::kinds;

const KINDS: [(&str, &str); 2] = [("", "Service"), ("networking.k8s.io", "Ingress")];

/// A Service's node ports and addresses, and an Ingress's hosts with their paths.
fn unique_values(object: &Json) -> HashSet<String> {
    let spec = &object["spec"];
    let ports = items_of(&spec["ports"]).iter().map(|port| &port["nodePort"]);
    let others =
        ["healthCheckNodePort", "clusterIP"].map(|key| &spec[key]).into_iter().chain(items_of(&spec["clusterIPs"]));
    let allocated = ports.chain(others).filter(|it| !(it.is_null() || *it == 0 || *it == "" || *it == "None"));
    let routes = items_of(&spec["rules"]).iter().flat_map(|rule| {
        items_of(&rule["http"]["paths"]).iter().map(move |path| format!("{} {}", rule["host"], path["path"]))
    });
    allocated.map(Json::to_string).chain(routes).collect()
}

pub(super) async fn find_displaced(view: View<'_>, inventory: &Inventory, steps: &mut [Step]) -> Result<(), Blocked> {
    for entry in inventory.entries.values().filter(|entry| KINDS.contains(&entry.id.group_kind())) {
        let may_follow = |step: &Step| step.change.is_some() && step.id.group_kind() == entry.id.group_kind();
        if steps.iter().any(|step| step.id == entry.id) || !steps.iter().any(may_follow) {
            continue;
        }
        let Some(old) = view.contents(entry.id.group_kind(), &entry.id.name).await? else { continue };
        let uid = entry.uid.as_deref().filter(|&uid| old["metadata"]["uid"] == uid);
        let Some(uid) = uid.filter(|_| !kinds::traits(entry.id.group_kind()).keeps(&old)) else { continue };
        let held = unique_values(&old);
        for step in steps.iter_mut().filter(|step| may_follow(step) && !unique_values(&step.body).is_disjoint(&held)) {
            step.displaces.push((entry.id.clone(), uid.into()));
        }
    }
    Ok(())
}

impl Step {
    /// Returns what it has deleted.
    pub(super) async fn make_way(&mut self, view: View<'_>) -> Result<Vec<ObjectId>, Fault> {
        let displaced = std::mem::take(&mut self.displaces);
        for (id, uid) in &displaced {
            let deleted = view.writer(&self.kind, &id.name).delete(uid).await;
            deleted.map_err(|error| error.into_fault(format!("deleting {id}")))?;
        }
        Ok(displaced.into_iter().map(|(id, _)| id).collect())
    }
}
