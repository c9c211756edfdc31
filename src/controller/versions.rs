//! Finds the version that a Site runs: the one that it wants if that is due and fits, or else the one that it has.

use std::time::Duration;

use crate::{
    api::{Detail, Fault, GspTemplate, Reason, Strategy},
    backend::{Backend, Candidate, Findings, Run},
    domain::{
        Blocked, Fact, Until, Wait,
        rollout::Rollouts,
        versions::{Fallback, check_minimum, fall_back, is_allowed},
        work::{Awaits, awaits},
    },
    runtime::LONGEST_RETRY,
};

pub async fn choose_version<B: Backend>(
    rollouts: &Rollouts,
    backend: &B,
    prepared: &B::Prepared,
    run: &mut Run<'_>,
) -> Result<B::Checked, Blocked> {
    let (catalog, site) = (&run.context.catalog, run.site);
    let (template, wanted) = catalog.wanted_version(site, run.status.template_version.as_deref(), run.view).await?;
    let held = run.status.held_back.clone().filter(|held| held.version == wanted);
    run.status.record(Fact::HeldBack(None));
    run.status.record(Fact::Available(None));
    let older = run.status.template_version.clone().filter(|running| *running != wanted);
    // With no revision left to stay on, as after a restore without them, the Site can only move.
    let can_stay = |running: &String| {
        site.spec.template_ref.version.is_none() && catalog.package(&site.spec.template_ref.name, running).is_ok()
    };
    let (Some(older), Some(template)) = (older.filter(can_stay), template) else {
        return check(backend, prepared, run, &wanted, false).await;
    };
    let is_starting = run.status.stopped || run.restart.is_new;
    let may_move = is_free_to_move(run, &template, &older, &wanted).await
        && (rollouts.may_move(site, &template, &wanted, is_starting)
            || (run.restart.is_new && template.status.as_ref().is_none_or(|status| status.halt().is_none()))
            || (is_starting && !is_allowed(&template, &older)));
    if may_move || held.is_some() {
        match check(backend, prepared, run, &wanted, true).await {
            Ok(checked) if may_move => return Ok(checked),
            // No longer held back, it waits for its turn.
            Ok(_) => {}
            Err(blocked) => match fall_back(&wanted, &blocked, may_move && is_starting, &run.mask) {
                Fallback::Wait => {
                    run.status.record(Fact::HeldBack(held));
                    return Err(blocked);
                }
                Fallback::Stay => run.status.record(Fact::HeldBack(held)),
                Fallback::HoldBack { held, is_retried } => {
                    run.status.record(Fact::HeldBack(Some(held)));
                    if is_retried {
                        run.revisit_after(LONGEST_RETRY);
                    }
                }
            },
        }
    }
    check_minimum(site, &template, Some(&older), &older)?;
    check(backend, prepared, run, &older, false).await
}

/// Whether neither the Site's work nor the template's strategy keeps it on its version. If one does, the status says so.
async fn is_free_to_move(run: &mut Run<'_>, template: &GspTemplate, older: &str, wanted: &str) -> bool {
    if run.restart.is_new {
        return true;
    }
    let strategy = template.spec.rollout.strategy;
    let moves_on_start = strategy == Strategy::OnRestart || !is_allowed(template, older);
    let (work, version) = (run.work().await, wanted.to_owned());
    let is_spared = template.spec.rollout.spares(run.site) && run.may_be_in_use();
    let note =
        match awaits(run.site, &run.status, &work, &run.context.cluster.rules(), strategy, moves_on_start, is_spared) {
            None => return true,
            Some(Awaits::Restart) => Detail::AwaitsRestart { version },
            Some(Awaits::EndOfWork) => Detail::AwaitsWork { version },
        };
    run.status.record(Fact::Available(Some(wanted.to_owned())));
    run.status.record(Fact::Note(note.into()));
    false
}

async fn check<B: Backend>(
    backend: &B,
    prepared: &B::Prepared,
    run: &mut Run<'_>,
    version: &str,
    is_optional: bool,
) -> Result<B::Checked, Blocked> {
    let package = run.context.catalog.package(&run.site.spec.template_ref.name, version)?;
    let is_move = run.status.template_version.as_deref().is_some_and(|running| running != version);
    if package.metadata.container_type != B::RUNS {
        let what = format!("version {version} has another container_type");
        if is_move {
            return Err(Fault::new(Reason::RenderFailed, format!("{what}; only a new Site can run it")).into());
        }
        // The version became known during this reconcile. The next goes to the other backend.
        run.revisit_after(Duration::from_millis(200));
        return Err(Wait::new(Until::NextPoll, format!("{what}, and is about to be checked as that")).into());
    }
    let candidate = Candidate { package, is_move, is_optional };
    let Findings { verdict, hidden, estimate } = backend.check(run, prepared, candidate).await;
    run.mask.extend(hidden);
    if estimate.is_some() && (verdict.is_ok() || !is_optional) {
        run.status.record(Fact::Takes(estimate));
    }
    verdict
}
