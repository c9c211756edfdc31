//! Finds the version that a Site runs: the one that it wants if that is due and fits, or else the one that it has.

use std::time::Duration;

use crate::cluster::runtime::LONGEST_RETRY;
use crate::core::api::{Detail, Fault, GspTemplate, Mask, Reason, Strategy};
use crate::core::domain::{
    Blocked, Fact, Until, Wait,
    rollout::Rollouts,
    versions::{Fallback, check_minimum, fall_back, is_allowed},
    work::{Awaits, awaits},
};
use crate::operator::backend::{Backend, Candidate, Findings, Run};

/// With what the checks have found, whatever the verdict.
pub async fn choose_version<B: Backend>(
    rollouts: &Rollouts,
    backend: &B,
    prepared: &B::Prepared,
    run: &Run<'_>,
) -> (Result<B::Checked, Blocked>, Vec<Fact>) {
    let mut chooser = Chooser { backend, prepared, run, facts: Vec::new(), hidden: Mask::default() };
    let verdict = chooser.choose(rollouts).await;
    chooser.facts.push(Fact::Hidden(chooser.hidden));
    (verdict, chooser.facts)
}

struct Chooser<'a, B: Backend> {
    backend: &'a B,
    prepared: &'a B::Prepared,
    run: &'a Run<'a>,
    facts: Vec<Fact>,
    hidden: Mask,
}

impl<B: Backend> Chooser<'_, B> {
    async fn choose(&mut self, rollouts: &Rollouts) -> Result<B::Checked, Blocked> {
        let run = self.run;
        let (catalog, site) = (&run.context.catalog, run.site);
        let (template, wanted) = catalog.wanted_version(site, run.status.template_version.as_deref(), run.view).await?;
        let held = run.status.held_back.clone().filter(|held| held.version == wanted);
        self.facts.push(Fact::HeldBack(None));
        self.facts.push(Fact::Available(None));
        let older = run.status.template_version.clone().filter(|running| *running != wanted);
        // With no revision left to stay on, as after a restore without them, the Site can only move.
        let can_stay = |running: &String| {
            site.spec.template_ref.version.is_none() && catalog.package(&site.spec.template_ref.name, running).is_ok()
        };
        let (Some(older), Some(template)) = (older.filter(can_stay), template) else {
            return self.check(&wanted, false).await;
        };
        let is_starting = run.status.stopped || run.restart.is_new;
        let may_move = self.is_free_to_move(&template, &older, &wanted).await
            && (rollouts.may_move(site, &template, &wanted, is_starting)
                || (run.restart.is_new && template.status.as_ref().is_none_or(|status| status.halt().is_none()))
                || (is_starting && !is_allowed(&template, &older)));
        if may_move || held.is_some() {
            match self.check(&wanted, true).await {
                Ok(checked) if may_move => return Ok(checked),
                // No longer held back, it waits for its turn.
                Ok(_) => {}
                Err(blocked) => match fall_back(&wanted, &blocked, may_move && is_starting, &self.hidden) {
                    Fallback::Wait => {
                        self.facts.push(Fact::HeldBack(held));
                        return Err(blocked);
                    }
                    Fallback::Stay => self.facts.push(Fact::HeldBack(held)),
                    Fallback::HoldBack { held, is_retried } => {
                        self.facts.push(Fact::HeldBack(Some(held)));
                        if is_retried {
                            self.facts.push(Fact::Revisit(LONGEST_RETRY));
                        }
                    }
                },
            }
        }
        check_minimum(site, &template, Some(&older), &older)?;
        self.check(&older, false).await
    }

    /// Whether neither the Site's work nor the template's strategy keeps it on its version. If one does, the status says so.
    async fn is_free_to_move(&mut self, template: &GspTemplate, older: &str, wanted: &str) -> bool {
        let run = self.run;
        if run.restart.is_new {
            return true;
        }
        let strategy = template.spec.rollout.strategy;
        let moves_on_start = strategy == Strategy::OnRestart || !is_allowed(template, older);
        let (work, version) = (run.work().await, wanted.to_owned());
        let is_spared = template.spec.rollout.spares(run.site) && run.may_be_in_use();
        let note = match awaits(
            run.site,
            &run.status,
            &work,
            &run.context.cluster.rules(),
            strategy,
            moves_on_start,
            is_spared,
        ) {
            None => return true,
            Some(Awaits::Restart) => Detail::AwaitsRestart { version },
            Some(Awaits::EndOfWork) => Detail::AwaitsWork { version },
        };
        self.facts.push(Fact::Available(Some(wanted.to_owned())));
        self.facts.push(Fact::Note(note.into()));
        false
    }

    async fn check(&mut self, version: &str, is_optional: bool) -> Result<B::Checked, Blocked> {
        let run = self.run;
        let package = run.context.catalog.package(&run.site.spec.template_ref.name, version)?;
        let is_move = run.status.template_version.as_deref().is_some_and(|running| running != version);
        if package.metadata.container_type != B::RUNS {
            let what = format!("version {version} has another container_type");
            if is_move {
                return Err(Fault::new(Reason::RenderFailed, format!("{what}; only a new Site can run it")).into());
            }
            // The version became known during this reconcile. The next goes to the other backend.
            self.facts.push(Fact::Revisit(Duration::from_millis(200)));
            return Err(Wait::new(Until::NextPoll, format!("{what}, and is about to be checked as that")).into());
        }
        let candidate = Candidate { package, is_move, is_optional };
        let Findings { verdict, hidden, estimate } = self.backend.check(run, self.prepared, candidate).await;
        self.hidden.extend(hidden);
        if estimate.is_some() && (verdict.is_ok() || !is_optional) {
            self.facts.push(Fact::Takes(estimate));
        }
        verdict
    }
}
