//! Which version of its template a Site runs on this pass.

use super::{
    rollout,
    site::{Checked, Pass},
};
use crate::api::{Fault, GspTemplate, HeldBack, Phase, Reason, Retry, Standing, Strategy};

pub struct Candidate {
    pub checked: Checked,
    /// Whether the Site leaves the version that it ran.
    pub is_move: bool,
}

impl Pass<'_> {
    pub async fn choose_version(&mut self) -> Result<Candidate, Fault> {
        let Self { context, site, view, .. } = *self;
        let name = &site.spec.template_ref.name;
        let (template, wanted) =
            context.catalog.wanted_version(site, self.status.template_version.as_deref(), view).await?;
        let held = self.status.held_back.take().filter(|held| held.version == wanted);
        let old = self
            .status
            .template_version
            .clone()
            .filter(|running| *running != wanted && site.spec.template_ref.version.is_none());
        // With no revision left to stay on, as after a restore without them, the Site can only move.
        let (Some(old), Some(template)) =
            (old.and_then(|running| context.catalog.package(name, &running).ok()), template)
        else {
            let is_move = self.status.template_version.as_ref().is_some_and(|running| *running != wanted);
            return Ok(Candidate {
                checked: self.check(context.catalog.package(name, &wanted)?, is_move).await?,
                is_move,
            });
        };
        let may_move = self.may_move(&template, &wanted);
        if may_move || held.is_some() {
            let checked = async { self.check(context.catalog.package(name, &wanted)?, true).await }.await;
            match checked {
                Ok(checked) if may_move => return Ok(Candidate { checked, is_move: true }),
                // No longer held back, it waits for its turn.
                Ok(_) => {}
                Err(fault) if fault.retry == Retry::AtOnce => return Err(fault),
                Err(fault) if fault.reason == Reason::Progressing || fault.reason == Reason::TemplateNotReady => {
                    self.status.held_back = held;
                }
                Err(fault) => {
                    if fault.retry == Retry::Later {
                        context.site_queue.add_after(view.site.clone(), super::queue::LONGEST_RETRY);
                    }
                    let message = crate::api::shortened(self.mask.apply(&fault.to_string()));
                    self.status.held_back =
                        Some(HeldBack { version: wanted, reason: fault.reason.to_string(), message });
                }
            }
            self.give_back_quota();
        }
        Ok(Candidate { checked: self.check(old, false).await?, is_move: false })
    }

    fn may_move(&self, template: &GspTemplate, version: &str) -> bool {
        let is_halted = template.status.as_ref().is_some_and(|status| status.rollout.is_some());
        match template.spec.rollout.strategy {
            Strategy::OnRestart => self.status.stopped,
            // A Site that the last version broke is the first to get its cure.
            Strategy::Progressive => {
                rollout::is_on_trial(self.site)
                    || (self.status.stopped && !is_halted)
                    || self.context.rollouts.may_move(&self.site.spec.template_ref.name, version, self.view.site)
            }
        }
    }

    /// Stored before the first write, so that a restart neither undoes the move nor opens the next batch.
    pub fn record_move(&mut self, version: &str) {
        let generation = self.site.metadata.generation;
        if rollout::is_ready(self.site) && self.site.spec.template_ref.version.is_none() {
            self.status.moved_at_generation = generation;
        }
        self.status.template_version = Some(version.to_owned());
        self.status.phase = Some(Phase::Updating);
        let moving = Standing::NotReady(Fault::new(Reason::Progressing, format!("moving to version {version}")));
        self.status.conditions = moving.conditions(generation.unwrap_or(0), &self.status.conditions);
    }
}
