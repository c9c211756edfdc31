//! One wanted object, and the change that it needs.

use std::sync::Arc;

use serde_json::json;

use super::{
    kueue::Workload,
    parent::{Claim, Parent},
};
use crate::cluster::runtime::{Index, Kind, Live};
use crate::core::api::{Detail, Entry, Fault, Health, Json, Message, ObjectId, Reason, Site, names};
use crate::core::kinds::Rule;
use crate::core::render::{PodAdditions, pods};

/// How the digest of a piece of work starts.
pub(super) const CURRENT_WORK: char = 'w';
/// The same for work that counts as today's render, though its object has an earlier one.
pub(super) const KEPT_WORK: char = 'k';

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
    /// It has values that were made up because it did not exist. They must never replace others.
    pub must_be_new: bool,
    pub additions: Arc<PodAdditions>,
}

#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Step {
    pub id: ObjectId,
    pub change: Option<Change>,
    pub body: Json,
    pub rule: Arc<Rule>,
    /// The nodes that its new pods should prefer.
    pub nodes: Vec<String>,
    pub(super) depends_on: Vec<ObjectId>,
    pub(super) ignored: Vec<String>,
    pub(super) as_operator: bool,
    pub(super) must_be_new: bool,
    pub(super) additions: Arc<PodAdditions>,
    /// Whether someone has taken fields from us since we applied.
    pub(super) drifted: bool,
    pub(super) digest: String,
    /// If it is work that runs to an end, a digest of what it runs.
    pub(super) work: Option<String>,

    /// For work, a digest of what has asked for it.
    pub(super) asked: Option<String>,
    /// It is work from which the cluster has taken a pod.
    pub(super) is_interrupted: bool,
    /// The objects that are no longer wanted, and hold what only one may: a node port, say.
    pub(super) displaces: Vec<(ObjectId, Box<str>)>,
    /// Kueue's, if the object was stopped through it.
    pub(super) workload: Option<Workload>,
    pub(super) kind: Arc<Kind>,
    pub(super) index: Arc<Index>,
    pub(super) live: Option<Arc<Live>>,
    /// How work ended that no longer exists, or whose rule cannot say.
    pub(super) ended: Option<Health>,
    /// It is work, or of a custom kind, and its own spec is rendered as it last was.
    pub(super) has_same_spec: bool,
    /// It is work that has begun, and would now be rendered otherwise though nobody has asked for a change.
    pub(super) keeps_old_render: bool,
    pub(super) start: Option<Start>,
    pub(super) note: Option<Box<Detail>>,
}

/// What has happened to the Site since its objects were last applied.
#[derive(Clone, Copy, Default)]
pub struct Occasion<'a> {
    pub start: Option<Start>,

    pub is_restart: bool,
    /// A digest of its version, the values in its spec and its last restart.
    pub asked: Option<&'a str>,
}

impl Occasion<'_> {
    pub fn asked_by(site: &Site, version: &str, restarted_at: Option<&str>) -> String {
        names::digest(
            json!([version, restarted_at, site.spec.parameters().ok(), site.spec.parameters_from]).to_string(),
        )
    }
}

/// How a stopped Site is being started.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    /// That gives failed work another try.
    ByMember,
    BySchedule,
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
    /// Makes sure that one object, which is not a kept one, is written.
    pub fn touch_one(steps: &mut [Self]) {
        let mut candidates: Vec<_> = steps.iter_mut().filter(|step| !step.is_kept()).collect();
        if candidates.iter().all(|step| step.change.is_none())
            && let Some(step) = candidates.iter_mut().find(|step| step.live.as_ref().is_some_and(|live| !live.deleting))
        {
            step.change = Some(Change::Update);
        }
    }

    /// What the member should know of the object, though nothing is wrong.
    pub fn note(&self) -> Option<Message> {
        let note = self.note.as_deref().cloned().or(self.keeps_old_render.then_some(Detail::KeepsOldRender));
        note.map(|note| Message::of_object(&self.id, note))
    }

    /// Whether it is work that this change would begin afresh.
    pub fn runs_afresh(&self) -> bool {
        self.work.is_some() && (self.changes_spec() || matches!(self.change, Some(Change::Create | Change::Replace)))
    }

    fn changes_spec(&self) -> bool {
        matches!(self.change, Some(Change::Update | Change::Adopt | Change::Start)) && !self.has_same_spec
    }

    /// Whether it is as it should be, and not about to be made again.
    pub fn is_in_place(&self) -> bool {
        self.change.is_none() && !self.live.as_ref().is_some_and(|live| live.deleting)
    }

    pub fn is_kept(&self) -> bool {
        self.body["metadata"]["ownerReferences"].is_null()
    }

    /// Whether it is a kept object of the template's. Generated values suit whatever is made later.
    pub fn keeps_data(&self) -> bool {
        self.is_kept() && !self.as_operator
    }

    /// Whether it is work that has run to its end, and will be left so.
    pub fn has_ended(&self) -> bool {
        !matches!(self.change, Some(Change::Create | Change::Restore | Change::Replace))
            && !self.changes_spec()
            && (self.ended.is_some() || self.live.as_ref().is_some_and(|live| live.assessment.has_ended))
    }

    /// A kept object is never deleted, whatever it asks for.
    pub(super) fn may_recreate(&self) -> bool {
        !self.is_kept()
            && self.body["metadata"]["annotations"][names::RECREATE].as_str().and_then(names::flag) == Some(true)
    }

    /// How the same work ended, if the object cannot say and must not run again.
    pub(super) fn ending(&self, entry: &Entry, last: Option<&Live>) -> Option<Health> {
        if let Some(live) = &self.live {
            return (live.assessment.is_in_doubt && entry.health == Health::Completed).then_some(Health::Completed);
        }
        let last = last.filter(|last| entry.uid.as_deref() == Some(&last.uid));
        if last.is_some_and(|last| last.assessment.is_in_doubt) && self.work.is_some() && entry.work == self.work {
            // It is neither run again, nor taken to have gone well.
            return Some(if entry.health == Health::Completed { entry.health } else { Health::Unhealthy });
        }
        // A kind that has no rule, or had none, may end and go before that is on record.
        let is_unrecorded = entry.work.is_none()
            && !self.rule.is_native()
            && last.map_or(entry.health == Health::Completed, |last| {
                last.digest.as_deref() == Some(&self.digest) && entry.health != Health::Missing
            });
        if self.work.is_none() || !(entry.work == self.work || is_unrecorded) {
            return None;
        }
        let removes_itself = self.rule.removes_itself(&self.body);
        match last.filter(|_| entry.health != Health::Completed).map_or(entry.health, |last| last.assessment.health) {
            Health::Completed => Some(Health::Completed),
            // Without a time to live, someone deleted a failed Job in order to try again, unless a restore left it out.
            Health::Unhealthy if removes_itself || !self.rule.is_native() || entry.uid.is_none() => {
                Some(Health::Unhealthy)
            }
            // It ended and was removed while nobody watched, unless a stop removed it or an eviction ended it.
            Health::Progressing | Health::Healthy
                if removes_itself && last.is_none() && self.start.is_none() && !entry.interrupted =>
            {
                Some(Health::Completed)
            }
            _ => None,
        }
    }

    pub(super) fn is_restarted(&self, live: &Live) -> bool {
        let wanted = self.body["metadata"]["annotations"][names::RESTARTED_AT].as_str();
        wanted.is_some() && wanted != live.restarted_at.as_deref()
    }

    pub(super) fn retries_failed(&self) -> bool {
        self.start == Some(Start::ByMember) || self.is_interrupted
    }

    fn must_run_again(&self, live: &Live) -> bool {
        let is_retried = self.retries_failed() && live.assessment.health == Health::Unhealthy;
        // With no rule and no pod template, what says that it has failed may be a database.
        let is_work = self.rule.ends || (live.assessment.has_ended && !pods(&self.body).is_empty());
        is_work && !self.is_kept() && (self.is_restarted(live) || is_retried)
    }

    /// The server refuses such a change to a Job. Most other kinds take it, and do nothing unless they are suspended.
    fn changes_begun_work(&self, live: &Live) -> bool {
        let is_changed = !self.has_same_spec && live.spec_digest.is_some();
        let has_begun = live.assessment.has_ended || !(live.activity.is_suspended || live.assessment.is_in_doubt);
        self.rule.ends && !self.rule.is_native() && has_begun && is_changed
    }

    pub(super) fn decide(&mut self, parent: &Parent, recorded: Option<&Entry>) -> Result<(), Fault> {
        // With another UID it was made again, by an operator that was killed before it could say so.
        let is_recorded = |live: &Live| {
            let (uid, fields) = recorded.map(|it| (it.uid.as_deref(), it.fields.as_deref())).unwrap_or_default();
            uid == Some(&live.uid) && fields == live.fields.as_deref()
        };
        self.drifted = self.live.as_deref().is_some_and(|live| !is_recorded(live));
        self.change = match &self.live {
            None if self.ended.is_some() => None,
            None if recorded.is_some_and(|entry| {
                let is_retried = self.is_interrupted
                    || (self.retries_failed() && self.work.is_some() && entry.health == Health::Unhealthy);
                entry.uid.is_some() && entry.work == self.work && entry.health != Health::Missing && !is_retried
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
                _ if self.must_be_new => {
                    return Err(Fault::transient(Reason::ApplyFailed, "it has just appeared, and is read again")
                        .about(&self.id));
                }
                _ if live.deleting => None,
                _ if self.must_run_again(live) => Some(Change::Replace),
                _ if self.changes_begun_work(live) && self.may_recreate() => Some(Change::Replace),
                _ if self.changes_begun_work(live) => {
                    return Err(Fault::new(
                        Reason::ApplyFailed,
                        Message::of_object(&self.id, Detail::BegunWorkChanged),
                    ));
                }
                _ if live.stopped_at.is_some() => Some(Change::Start),
                _ if self.keeps_old_render => None,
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
