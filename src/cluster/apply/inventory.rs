//! The objects that a parent has made. It is changed as each write succeeds, so a reconcile that fails still records them.

use indexmap::IndexMap;

use super::{
    parent::{Claim, Parent},
    step::Step,
};
use crate::cluster::runtime::{Known, View};
use crate::core::api::{Entry, Health, ObjectId};
use crate::core::kinds;

#[derive(Clone)]
pub struct Inventory {
    pub(super) entries: IndexMap<ObjectId, Entry>,
    applied_records: Vec<std::sync::Arc<str>>,
}

impl Inventory {
    /// The recorded objects, and those that a killed operator never recorded or a restored parent has no record of.
    pub fn recover(recorded: &[Entry], parent: &Parent, view: View) -> Self {
        let mut entries: IndexMap<_, _> = recorded.iter().map(|entry| (entry.id.clone(), entry.clone())).collect();
        let mut applied_records = Vec::new();
        for (id, live) in view.labelled() {
            let claim = parent.claim(&live, entries.get(&id));
            if live.deleting || !claim.is_ours() {
                continue;
            }
            // It was made, or made again, after its entry was stored. A stop would pass it by.
            let is_unrecorded = |entry: &&mut Entry| {
                (claim == Claim::Own || (entry.uid.is_none() && entry.has_ended()))
                    && entry.uid.as_deref() != Some(&live.uid)
            };
            if let Some(entry) = entries.get_mut(&id).filter(is_unrecorded) {
                (entry.uid, entry.fields) = (Some(live.uid.to_string()), None);
            }
            if live.kept {
                continue;
            }
            applied_records.extend(live.applied_record.clone());
            // Another controller may have copied every label and annotation, but not the record of who applied them.
            if live.fields.is_none() {
                continue;
            }
            entries
                .entry(id.clone())
                .or_insert_with(|| Entry { uid: Some(live.uid.to_string()), ..Entry::missing(id) });
        }
        Self { entries, applied_records }
    }

    /// What the parent wrote on its objects. Kept ones do not count: they outlive a parent that was deleted for good.
    pub fn applied_records(&self) -> impl Iterator<Item = &str> {
        self.applied_records.iter().map(AsRef::as_ref)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn has_objects(&self) -> bool {
        self.entries.values().any(|entry| entry.uid.is_some())
    }

    pub fn has_workloads(&self, view: View) -> bool {
        self.entries.values().any(|entry| entry.uid.is_some() && view.rule(&entry.id).may_run_pods())
    }

    /// Whether any object that was made has since been edited or deleted. Completed work that has gone does not count.
    pub async fn has_drift(&self, view: View<'_>) -> bool {
        for entry in self.entries.values().filter(|entry| entry.uid.is_some()) {
            let Ok(Some(index)) = view.index(entry.id.group_kind()).await else { continue };
            match view.known(&index, &entry.id.name) {
                Known::Labelled(live) if live.fields.as_deref() == entry.fields.as_deref() => {}
                Known::Absent | Known::Deleted(_) if entry.health == Health::Completed => {}
                _ => return true,
            }
        }
        false
    }

    /// Lists the wanted objects in their order, before all others. Returns whether the inventory must be stored before
    /// they are made, because nothing else would lead a restarted operator to them.
    pub fn expect(&mut self, steps: &[Step], first: Option<&ObjectId>) -> bool {
        let is_new_kind = |id: &ObjectId| {
            !kinds::traits(id.group_kind()).watched_from_start
                && !self.entries.keys().any(|known| known.group_kind() == id.group_kind())
        };
        let must_store = steps.iter().any(|step| is_new_kind(&step.id));
        let mut before = std::mem::take(&mut self.entries);
        for Step { id, .. } in steps {
            let entry = before.shift_remove(id).unwrap_or_else(|| Entry::missing(id.clone()));
            self.entries.insert(id.clone(), Entry { id: id.clone(), ..entry });
        }
        self.entries.extend(before);
        self.entries.values_mut().for_each(|entry| entry.first = Some(&entry.id) == first);
        must_store
    }

    pub fn set_interrupted(&mut self, id: &ObjectId, interrupted: bool) {
        self.entries.entry(id.clone()).and_modify(|entry| entry.interrupted = interrupted);
    }

    pub fn entries(&self) -> Vec<Entry> {
        self.entries.values().cloned().collect()
    }
}
