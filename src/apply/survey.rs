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
    /// It was stopped.
    Start,
    /// Someone edited it.
    Repair,
    /// Someone deleted it.
    Restore,
}

pub struct Wanted {
    pub id: ObjectId,
    pub body: Json,
    /// It is made or changed only once these are healthy.
    pub depends_on: Vec<ObjectId>,
    /// JSON pointers to the fields that are left to others after creation.
    pub ignored: Vec<String>,
    /// Written with the operator's own rights, whatever account the rest is written as.
    pub as_operator: bool,
}

pub struct Step {
    pub id: ObjectId,
    pub change: Option<Change>,
    pub body: Json,
    pub(super) depends_on: Vec<ObjectId>,
    pub(super) ignored: Vec<String>,
    pub(super) as_operator: bool,
    /// Whether someone has taken fields from us since we applied.
    pub(super) drifted: bool,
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
    wanted: Vec<Wanted>,
    secrets: &Mask,
) -> Result<Vec<Step>, Fault> {
    let (mut steps, mut faults) = (Vec::new(), Vec::new());
    for wanted in order::sorted(wanted) {
        match Step::new(view, parent, inventory.entries.get(&wanted.id), wanted, secrets).await {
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
        Wanted { id, mut body, depends_on, ignored, as_operator }: Wanted,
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
        let mut step = Self {
            id,
            change: None,
            body,
            depends_on,
            ignored,
            as_operator,
            drifted: false,
            digest,
            work,
            kind,
            index,
            live,
            ended: None,
        };
        step.ended = recorded.and_then(|entry| step.ending(entry, last.as_deref()));
        step.decide(parent, recorded)?;
        Ok(step)
    }

    /// Makes sure that one object, which is not a kept one, is written.
    pub fn touch_one(steps: &mut [Self]) {
        let mut candidates: Vec<_> = steps.iter_mut().filter(|step| !step.is_kept()).collect();
        if candidates.iter().all(|step| step.change.is_none())
            && let Some(step) = candidates.iter_mut().find(|step| step.live.as_ref().is_some_and(|live| !live.deleting))
        {
            step.change = Some(Change::Update);
        }
    }

    pub fn is_kept(&self) -> bool {
        self.body["metadata"]["ownerReferences"].is_null()
    }

    /// Whether it is a Job or Pod that has run to its end, and will be left so.
    pub fn has_ended(&self) -> bool {
        let health = self.live.as_ref().map(|live| live.assessment.health).or(self.ended);
        self.work.is_some()
            && !matches!(self.change, Some(Change::Create | Change::Update | Change::Restore))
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
        self.drifted = self
            .live
            .as_ref()
            .is_some_and(|live| live.fields.as_deref() != recorded.and_then(|entry| entry.fields.as_deref()));
        self.change = match &self.live {
            None if self.ended.is_some() => None,
            None if recorded.is_some_and(|entry| {
                entry.uid.is_some() && entry.work == self.work && entry.health != Health::Missing
            }) =>
            {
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
                _ if live.stopped => Some(Change::Start),
                _ if live.site_uid.as_deref().is_some_and(|uid| uid != parent.uid) => Some(Change::Adopt),
                _ if live.digest.as_deref().is_some_and(|digest| digest != self.digest) => Some(Change::Update),
                _ => (self.drifted || live.digest.is_none()).then_some(Change::Repair),
            },
        };
        Ok(())
    }
}
