//! A Site's status during a reconcile. Others read it and report facts; only this file says what each fact changes.

use std::ops::Deref;

use k8s_openapi::jiff::Timestamp;

use super::{AppliedRecord, rollout};
use crate::api::{Detail, Entry, Estimate, HeldBack, JsonMap, Mask, Phase, Site, SiteStatus, StackStatus, Standing};

pub struct WorkingStatus<'a> {
    site: &'a Site,
    status: SiteStatus,
}

/// Something that a reconcile has learnt or done.
pub enum Fact {
    /// The service account that the Site's objects are written as.
    WritesAs(Option<String>),
    /// It came back from a backup without its status.
    Restored(AppliedRecord),
    HeldBack(Option<HeldBack>),
    /// Stored before the first write, so that a restart neither undoes the move nor opens the next batch.
    Moving {
        version: String,
        at: Timestamp,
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
    Outputs(JsonMap),
    Resources(Vec<Entry>),
    Stack(Option<StackStatus>),
    Stopped,
}

impl<'a> WorkingStatus<'a> {
    pub fn of(site: &'a Site) -> Self {
        Self { site, status: site.status.clone().unwrap_or_default() }
    }

    pub fn site(&self) -> &'a Site {
        self.site
    }

    pub fn record(&mut self, fact: Fact) {
        let (site, status) = (self.site, &mut self.status);
        match fact {
            Fact::WritesAs(account) => status.service_account_name = account,
            Fact::Restored(AppliedRecord { version, site_id, values, .. }) => {
                status.template_version = Some(version);
                status.site_id = Some(site_id).filter(|id| Some(id) != site.metadata.uid.as_ref() && !id.is_empty());
                status.parameters = values;
            }
            Fact::HeldBack(held) => status.held_back = held,
            Fact::Moving { version, at } => {
                let generation = site.metadata.generation;
                if rollout::is_ready(site) && site.spec.template_ref.version.is_none() {
                    status.moved_at_generation = generation;
                }
                status.template_version = Some(version.clone());
                status.phase = Some(Phase::Updating);
                let moving = Standing::progressing(vec![Detail::Moving { version }.into()]);
                status.conditions =
                    moving.conditions(generation.unwrap_or(0), &status.conditions, &Mask::default(), at);
            }
            Fact::Takes(estimate) => status.estimate = estimate,
            Fact::Writing { has_hidden } => status.holds_hidden_values |= has_hidden,
            Fact::Applied { version, parameters } => {
                (status.template_version, status.parameters, status.stopped) = (Some(version), parameters, false);
            }
            Fact::AllWritten { has_hidden } => status.holds_hidden_values = has_hidden,
            Fact::Outputs(outputs) => status.outputs = outputs,
            Fact::Resources(entries) => status.resources = entries,
            Fact::Stack(stack) => status.stack = stack,
            Fact::Stopped => status.stopped = true,
        }
    }
}

impl Deref for WorkingStatus<'_> {
    type Target = SiteStatus;

    fn deref(&self) -> &SiteStatus {
        &self.status
    }
}
