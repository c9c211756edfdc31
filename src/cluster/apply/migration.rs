//! Brings the record of work that 0.1.0 stored up to date, once for each Site.
//!
//! That release rendered some templates wrongly, so its digests may differ from today's for work that nobody has changed.
//! They have no prefix, and it kept none for a custom kind.

use super::{
    Inventory, Step,
    step::{CURRENT_WORK, KEPT_WORK},
};
use crate::cluster::runtime::{Known, View};
use crate::core::api::Entry;

async fn is_unmigrated(view: View<'_>, entry: &Entry) -> bool {
    if entry.work.is_some() || !view.rule(&entry.id).ends {
        return entry.work.as_ref().is_some_and(|work| !work.starts_with([CURRENT_WORK, KEPT_WORK]));
    }
    let Ok(Some(index)) = view.index(entry.id.group_kind()).await else { return false };
    let Known::Labelled(live) = view.known(&index, &entry.id.name) else { return false };
    live.spec_digest.is_none() && entry.uid.as_deref() == Some(&live.uid)
}

/// `today` is the digest of the work as it is rendered now, if its values are as they were.
fn migrated(recorded: &str, today: Option<&str>) -> String {
    match today.and_then(|today| today.strip_prefix(CURRENT_WORK)) {
        Some(today) if today != recorded => format!("{KEPT_WORK}{today}"),
        _ => format!("{CURRENT_WORK}{recorded}"),
    }
}

impl Inventory {
    pub async fn has_unmigrated_work(&self, view: View<'_>) -> bool {
        for entry in self.entries.values() {
            if is_unmigrated(view, entry).await {
                return true;
            }
        }
        false
    }

    /// `steps` are for the version that the Site last ran.
    pub async fn migrate_work(&mut self, view: View<'_>, steps: &[Step], has_same_values: bool) {
        for entry in self.entries.values_mut() {
            if is_unmigrated(view, entry).await {
                let step = steps.iter().find(|step| step.id == entry.id);
                let unchanged = step.filter(|step| step.has_same_spec).and_then(|step| step.work.clone());
                let today = step.and_then(|step| step.work.as_deref()).filter(|_| has_same_values);
                entry.work = unchanged.or_else(|| Some(migrated(entry.work.as_deref().unwrap_or_default(), today)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_stays_the_same_through_a_correction_and_only_through_that() {
        for (recorded, today, expected) in
            [("1", Some("w1"), "w1"), ("0", Some("w1"), "k1"), ("", Some("w1"), "k1"), ("0", None, "w0")]
        {
            assert_eq!(migrated(recorded, today), expected);
        }
    }
}
