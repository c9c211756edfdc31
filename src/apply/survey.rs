//! Decides what each wanted object needs, without writing anything.

use std::sync::Arc;

use super::{
    Inventory, Kind, Parent, View,
    cluster::unserved,
    health,
    index::{Index, Known},
    live::Live,
    order,
    parent::Claim,
};
use crate::api::{Entry, Fault, Health, Json, Mask, ObjectId, Reason, names};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Create,
    /// The manifest differs from the one last applied.
    Update,
    /// It was left by an earlier parent.
    Adopt,
    /// Someone edited it.
    Repair,
    /// Someone deleted it.
    Restore,
}

pub struct Step {
    pub id: ObjectId,
    pub change: Option<Change>,
    pub body: Json,
    pub(super) digest: String,
    pub(super) work: Option<String>,
    pub(super) kind: Arc<Kind>,
    pub(super) index: Arc<Index>,
    pub(super) live: Option<Arc<Live>>,
    /// How a Job or Pod that no longer exists ended.
    pub(super) ended: Option<Health>,
}

/// The steps in the order of applying, or every reason why the objects cannot be applied.
pub async fn survey(
    view: View<'_>,
    parent: &Parent,
    inventory: &Inventory,
    mut wanted: Vec<(ObjectId, Json)>,
    secrets: &Mask,
) -> Result<Vec<Step>, Fault> {
    wanted.sort_by_key(|(id, _)| order::rank(id));
    let (mut steps, mut faults) = (Vec::new(), Vec::new());
    for (id, body) in wanted {
        match Step::new(view, parent, inventory.entries.get(&id), id.clone(), body, secrets).await {
            Ok(step) => steps.push(step),
            // Asking again for each of the other objects would only wait as long again.
            Err(fault) if !fault.stalled => {
                faults.push(fault);
                break;
            }
            Err(fault) => faults.push(fault),
        }
    }
    Fault::any(faults).map(|()| steps)
}

impl Step {
    async fn new(
        view: View<'_>,
        parent: &Parent,
        recorded: Option<&Entry>,
        id: ObjectId,
        mut body: Json,
        secrets: &Mask,
    ) -> Result<Self, Fault> {
        let kind = view.served(&id).await?;
        if !kind.namespaced {
            return Err(Fault::new(
                Reason::RenderFailed,
                format!("{id} is cluster-scoped; a Site may make only objects in its own namespace"),
            ));
        }
        let index = view.index(id.group_kind()).await?.ok_or_else(|| unserved(&id))?;
        let (live, last) = match view.known(&index, &id.name) {
            Known::Labelled(live) => (Some(live), None),
            Known::Unlabelled => (view.fetch(&index, &id).await?, None),
            // No need to ask: the server refuses a creation if the object exists after all.
            Known::Absent => (None, None),
            Known::Deleted(last) => (None, Some(last)),
        };
        // The digest goes into the status, where it must not help anyone to guess a Secret's value.
        let work = health::is_work(id.group_kind()).then(|| names::digest(secrets.apply(&body["spec"].to_string())));
        let digest = parent.stamp(&id, &mut body);
        let mut step = Self { id, change: None, body, digest, work, kind, index, live, ended: None };
        step.ended = recorded.and_then(|entry| step.ending(entry, last.as_deref()));
        step.decide(parent, recorded)?;
        Ok(step)
    }

    pub fn is_kept(&self) -> bool {
        self.body["metadata"]["ownerReferences"].is_null()
    }

    /// Whether it is a Job or Pod that has run to its end, and will be left so.
    pub fn has_ended(&self) -> bool {
        let health = self.live.as_ref().map(|live| live.assessment.health).or(self.ended);
        self.work.is_some()
            && self.change.is_none_or(|change| change == Change::Repair)
            && matches!(health, Some(Health::Completed | Health::Unhealthy))
    }

    /// How the same work ended, if it has gone and must not run again.
    fn ending(&self, entry: &Entry, last: Option<&Live>) -> Option<Health> {
        if self.live.is_some() || self.work.is_none() || entry.work != self.work {
            return None;
        }
        let removes_itself = !self.body["spec"]["ttlSecondsAfterFinished"].is_null();
        let last = last.filter(|last| entry.uid.as_deref() == Some(&last.uid));
        match last.filter(|_| entry.health != Health::Completed).map_or(entry.health, |last| last.assessment.health) {
            Health::Completed => Some(Health::Completed),
            // Without a time to live, someone deleted the failure in order to try again.
            Health::Unhealthy if removes_itself => Some(Health::Unhealthy),
            // It ended and was removed while nobody watched.
            Health::Progressing if removes_itself && last.is_none() => Some(Health::Completed),
            _ => None,
        }
    }

    pub(super) fn decide(&mut self, parent: &Parent, recorded: Option<&Entry>) -> Result<(), Fault> {
        self.change = match &self.live {
            None if self.ended.is_some() => None,
            None if recorded.is_some_and(|entry| entry.uid.is_some() && entry.work == self.work) => {
                Some(Change::Restore)
            }
            None => Some(Change::Create),
            Some(live) => match parent.claim(live, recorded) {
                Claim::Foreign(why) => {
                    return Err(Fault::new(
                        Reason::Conflict,
                        format!("{} already exists and {why}; delete it, or use another name", self.id),
                    ));
                }
                _ if live.deleting => None,
                Claim::Inherited => Some(Change::Adopt),
                Claim::Own if live.digest.as_deref() != Some(&self.digest) => Some(Change::Update),
                Claim::Own if live.fields.as_deref() != recorded.and_then(|entry| entry.fields.as_deref()) => {
                    Some(Change::Repair)
                }
                Claim::Own => None,
            },
        };
        Ok(())
    }
}
