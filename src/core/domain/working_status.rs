//! A Site's status during a reconcile. Others read it and report facts; only this file says what each fact changes.

use std::{ops::Deref, time::Duration};

use k8s_openapi::jiff::Timestamp;

use super::{AppliedRecord, rollout};
use crate::core::api::{
    Detail, Entrance, Entry, Estimate, Exposure, HeldBack, Incident, JsonMap, Mask, Message, ObjectId, Phase, Queued,
    ReachableFrom, Resources, Site, SiteStatus, StackStatus, Standing, Terms, Timing,
};

pub struct WorkingStatus<'a> {
    site: &'a Site,
    status: SiteStatus,
    notes: Vec<Message>,
    mask: Mask,
    revisit: Option<Duration>,
}

/// Something that a reconcile has learnt or done.
pub enum Fact {
    /// The service account that the Site's objects are written as.
    WritesAs(Option<String>),
    /// What its template says of who may connect to its pods.
    ReachableFrom(Option<ReachableFrom>),
    /// It came back from a backup without its status.
    Restored(AppliedRecord),
    HeldBack(Option<HeldBack>),
    Available(Option<String>),
    Restarted(Option<String>),
    /// Stored before the first write, so that a restart neither undoes the move nor opens the next batch.
    Moving {
        version: String,
        at: Timestamp,
        only_works: bool,
    },
    Takes(Option<Estimate>),
    /// Objects are about to be written.
    Writing {
        has_hidden: bool,
    },
    Applied {
        version: String,
        parameters: JsonMap,
    },
    /// No object is left with older values.
    AllWritten {
        has_hidden: bool,
    },
    ExposesProjectVolume(bool),
    Outputs(JsonMap),
    Exposed(Option<Exposure>),
    Entrances(Vec<Entrance>),
    Revealable(Vec<String>),
    Resources(Vec<Entry>),
    Stack(Option<StackStatus>),
    Stopped,
    Incident(Option<Incident>),
    Uses(Vec<String>),
    IdleGpus(Option<i64>),
    Timing(Timing),
    AdmittedFor(Option<Resources>),
    Queued(Option<Queued>),
    Terms(Option<Box<Terms>>),
    /// A line for the Ready condition, which does not change whether the Site is Ready.
    Note(Message),
    /// Values that no message may show.
    Hidden(Mask),
    /// The Site must be reconciled again after this long, whatever else happens.
    Revisit(Duration),
    /// Whether the cluster has taken a pod from this work.
    Interrupted(ObjectId, bool),
}

impl<'a> WorkingStatus<'a> {
    pub fn of(site: &'a Site) -> Self {
        Self {
            site,
            status: site.status.clone().unwrap_or_default(),
            notes: Vec::new(),
            mask: Mask::default(),
            revisit: None,
        }
    }

    pub fn site(&self) -> &'a Site {
        self.site
    }

    pub fn notes(&self) -> &[Message] {
        &self.notes
    }

    pub fn mask(&self) -> &Mask {
        &self.mask
    }

    pub fn revisit(&self) -> Option<Duration> {
        self.revisit
    }

    pub fn record(&mut self, fact: Fact) {
        let (site, status) = (self.site, &mut self.status);
        match fact {
            Fact::WritesAs(account) => status.service_account_name = account,
            Fact::ReachableFrom(from) => status.reachable_from = from,
            Fact::Restored(AppliedRecord { version, site_id, values, restarted_at, .. }) => {
                status.restarted_at = status.restarted_at.take().or(restarted_at);
                status.template_version = Some(version);
                status.site_id = Some(site_id).filter(|id| Some(id) != site.metadata.uid.as_ref() && !id.is_empty());
                status.parameters = values;
            }
            Fact::HeldBack(held) => status.held_back = held,
            Fact::Available(version) => status.available_version = version,
            Fact::Restarted(at) => status.restarted_at = at,
            Fact::Moving { version, at, only_works } => {
                let generation = site.metadata.generation;
                // Only a Site that was well, and that will be Ready again soon, says whether the version is good.
                let is_trial = rollout::is_ready(site) && site.spec.template_ref.version.is_none() && !only_works;
                (status.moved_at_generation, status.failed_version) = (generation.filter(|_| is_trial), None);
                status.template_version = Some(version.clone());
                status.phase = Some(Phase::Updating);
                let moving = Standing::progressing(vec![Detail::Moving { version }.into()]);
                status.causes.clear();
                status.conditions =
                    moving.conditions(generation.unwrap_or(0), &status.conditions, &Mask::default(), at);
            }
            Fact::Takes(estimate) => status.estimate = estimate,
            Fact::Writing { has_hidden } => status.holds_hidden_values |= has_hidden,
            Fact::Applied { version, parameters } => {
                status.failed_version.take_if(|_| status.parameters != parameters);
                (status.template_version, status.parameters, status.stopped) = (Some(version), parameters, false);
            }
            Fact::AllWritten { has_hidden } => status.holds_hidden_values = has_hidden,
            Fact::ExposesProjectVolume(does) => status.exposes_project_volume = does,
            Fact::Outputs(outputs) => status.outputs = outputs,
            Fact::Exposed(exposure) => status.exposed = exposure.map(Box::new),
            Fact::Entrances(entrances) => status.entrances = entrances,
            Fact::Revealable(names) => status.revealable = names,
            Fact::Resources(entries) => status.resources = entries,
            Fact::Stack(stack) => status.stack = stack.map(Box::new),
            Fact::Note(note) => self.notes.push(note),
            Fact::Hidden(mask) => self.mask.extend(mask),
            Fact::Revisit(delay) => self.revisit = Some(self.revisit.map_or(delay, |sooner| sooner.min(delay))),
            Fact::Interrupted(id, is) => {
                status.resources.iter_mut().filter(|it| it.id == id).for_each(|it| it.interrupted = is);
            }
            Fact::Timing(timing) => status.timing = timing,
            Fact::AdmittedFor(resources) => status.admitted_for = resources,
            Fact::Queued(queued) => status.queued = queued,
            Fact::Terms(terms) => status.timing.clocks.terms = terms,
            Fact::Stopped => status.stopped = true,
            Fact::Incident(incident) => status.last_incident = incident.map(Box::new),
            Fact::IdleGpus(count) => status.idle_gpus = count,
            Fact::Uses(sites) => status.uses = sites,
        }
    }
}

impl Deref for WorkingStatus<'_> {
    type Target = SiteStatus;

    fn deref(&self) -> &SiteStatus {
        &self.status
    }
}
