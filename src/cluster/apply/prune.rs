//! Deletes what the parent made and no longer wants.

use super::{
    inventory::Inventory,
    parent::{Claim, Parent},
    step::Done,
};
use crate::cluster::runtime::{Known, View};
use crate::core::api::{Detail, Entry, Message};
use crate::core::domain::Blocked;

/// Prunes every entry after the first `wanted`, last first. An entry stays until its object is seen to have gone.
/// Returns what is left for now, because a pod still uses it.
pub async fn prune(
    view: View<'_>,
    parent: &Parent,
    wanted: usize,
    inventory: &mut Inventory,
    done: &mut Vec<Done>,
) -> Result<Vec<Message>, Blocked> {
    let workloads = inventory.entries.keys().take(if inventory.len() > wanted { wanted } else { 0 });
    let pods: Vec<_> = workloads.filter(|id| view.rule(id).may_run_pods()).flat_map(|id| view.pods(id)).collect();
    let (mut blocks, mut in_use) = (Vec::new(), Vec::new());
    for position in (wanted..inventory.entries.len()).rev() {
        let id = &inventory.entries[position].id;
        if let Some(pod) = pods.iter().find(|pod| pod.uses(view.namespace(), id)) {
            in_use.push(Message::of_object(id, Detail::StillUsed { pod: pod.name.to_string() }));
            continue;
        }
        match remove(view, parent, &inventory.entries[position], done).await {
            Ok(true) => drop(inventory.entries.shift_remove_index(position)),
            Ok(false) => {}
            Err(blocked) => blocks.push(blocked),
        }
    }
    Blocked::any(blocks).map(|()| in_use)
}

/// Returns whether the entry can be forgotten.
async fn remove(view: View<'_>, parent: &Parent, entry: &Entry, done: &mut Vec<Done>) -> Result<bool, Blocked> {
    let id = &entry.id;
    let Some(index) = view.index(id.group_kind()).await? else { return Ok(true) };
    let live = match view.known(&index, &id.name) {
        Known::Labelled(live) => Some(live),
        _ => view.fetch(&index, id).await?,
    };
    let Some(live) = live.filter(|live| parent.claim(live, Some(entry)) == Claim::Own) else { return Ok(true) };
    if live.kept {
        done.push(Done::new("Kept", id));
    } else if !live.deleting {
        view.writer(&index.kind, &id.name)
            .delete(&live.uid)
            .await
            .map_err(|error| error.into_fault(format!("deleting {id}")))?;
        index.record_deleting(view.namespace(), &live);
        done.push(Done::new("Pruned", id));
    }
    // The watch is often quicker than the answer.
    Ok(live.kept || matches!(view.known(&index, &id.name), Known::Absent | Known::Deleted(_)))
}
