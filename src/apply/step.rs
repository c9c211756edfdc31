//! One wanted object, and the change that it needs.

use std::sync::Arc;

use super::parent::{Claim, Parent};
use crate::{
    api::{Detail, Entry, Fault, Health, Json, Message, ObjectId, Reason, names},
    kinds::Rule,
    runtime::{Index, Kind, Live},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Create,
    /// The manifest differs from the one last applied.
    Update,
    /// It was left by an earlier parent.
    Adopt,
    /// It was stopped.
    Start,
    /// It is work that must run again.
    Replace,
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

#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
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
    /// It is a Job or Pod whose own spec is rendered as it last was.
    pub(super) has_same_spec: bool,
    /// Its Site is being started, which gives failed work another try.
    pub(super) retries_failed: bool,
}

/// What a reconcile did to an object.
pub struct Done {
    pub verb: &'static str,
    pub id: ObjectId,
    pub changes: Vec<String>,
}

impl Done {
    pub fn new(verb: &'static str, id: &ObjectId) -> Self {
        Self { verb, id: id.clone(), changes: Vec::new() }
    }
}

impl Step {
    pub fn rule(&self) -> &'static Rule {
        self.index.rule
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
        !matches!(self.change, Some(Change::Create | Change::Restore | Change::Replace))
            && (self.has_same_spec || self.change != Some(Change::Update))
            && health.is_some_and(|health| self.rule().has_ended(health))
    }

    /// How the same work ended, if it has gone and must not run again.
    pub(super) fn ending(&self, entry: &Entry, last: Option<&Live>) -> Option<Health> {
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

    fn must_run_again(&self, live: &Live) -> bool {
        let wanted = self.body["metadata"]["annotations"][names::RESTARTED_AT].as_str();
        let is_restarted = wanted.is_some() && wanted != live.restarted_at.as_deref();
        let is_retried = self.retries_failed && live.assessment.health == Health::Unhealthy;
        self.rule().ends && !self.is_kept() && (is_restarted || is_retried)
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
                        Message::of_object(&self.id, Detail::AlreadyExists { why }),
                    ));
                }
                _ if live.deleting => None,
                _ if self.must_run_again(live) => Some(Change::Replace),
                _ if live.stopped => Some(Change::Start),
                _ if live.site_uid.as_deref().is_some_and(|uid| uid != parent.uid) => Some(Change::Adopt),
                _ if live.digest.as_deref().is_some_and(|digest| digest != self.digest) => Some(Change::Update),
                _ => (self.drifted || live.digest.is_none()).then_some(Change::Repair),
            },
        };
        Ok(())
    }
}

impl Change {
    pub(super) fn verb(self) -> &'static str {
        match self {
            Self::Create => "Created",
            Self::Update => "Updated",
            Self::Adopt => "Adopted",
            Self::Start => "Started",
            Self::Replace => "Replaced",
            Self::Repair | Self::Restore => "Repaired",
        }
    }
}
