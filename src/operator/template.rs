//! Reconciles a `GspTemplate`: checks its package, keeps each accepted version as a revision, and reports.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::{backend::Context, events, state::Controller};
use crate::cluster::runtime::{Action, RequestError};
use crate::core::api::{
    Fault, GspTemplate, GspTemplateRevision, Key, Mask, Reason, RevisionSpec, Severity, Site, SiteCounts, Standing,
    Success, TemplateStatus,
};
use crate::core::domain::versions;
use crate::core::package::normalized;

const MOST_WARNINGS: usize = 64;

pub async fn reconcile(controller: Arc<Controller>, key: Key) -> Action {
    let context = &controller.context;
    let sites = context.sites.all(|site| *site.spec.template_ref.name == *key.name);
    let outcome = if let Some(template) = context.catalog.templates.get(&key) {
        update(&controller, &template, &sites).await
    } else {
        controller.rollouts.forget(&key.name);
        drop_unused(context, &key.name, &sites, None, 0).await.map(|()| Action::OnChange)
    };
    outcome.unwrap_or_else(|error| {
        tracing::warn!(template = &*key.name, %error, "trying again");
        Action::WithBackoff
    })
}

async fn update(
    controller: &Controller,
    template: &Arc<GspTemplate>,
    sites: &[Arc<Site>],
) -> Result<Action, RequestError> {
    let (context, now) = (&controller.context, Timestamp::now());
    let before = template.status.clone().unwrap_or_default();
    let generation = template.metadata.generation.unwrap_or(0);
    let mut status = TemplateStatus { observed_generation: generation, ..before.clone() };
    let accepted = accept(context, template, sites, &mut status).await;
    let revisions = context.catalog.revisions_of(&template.name_any());
    let kept: Vec<_> = revisions.iter().map(|revision| revision.spec.version.as_str()).collect();
    let advanced = status
        .version
        .as_ref()
        .map(|version| controller.rollouts.advance(template, version, &kept, sites, &context.cluster.rules(), now));
    let (batch, rollout) = advanced.unwrap_or_default();
    status.rollout = rollout;
    let waiting = status.rollout.as_ref().map(|rollout| {
        format!("the rollout waits for Site {}, which is {}: {}", rollout.waiting_for, rollout.reason, rollout.message)
    });
    let (mut standing, note) = match &accepted {
        Ok(version) => {
            (Standing::ready(Success::Accepted, format!("version {version} is ready for Sites")), waiting.clone())
        }
        Err(fault) => (fault.into(), status.version.as_ref().map(|version| format!("version {version} keeps serving"))),
    };
    standing.messages.extend(note.map(Into::into));
    status.conditions = standing.conditions(generation, &before.conditions, &Mask::default(), now);
    status.sites = count(sites, status.version.as_deref());
    if status != before {
        context.catalog.templates.write_status(template, &status).await?;
        context.catalog.announce(&template.name_any(), &context.cluster.subscriptions);
        events::announce(
            &context.cluster.client,
            &**template,
            &before.conditions,
            &status.conditions,
            &Mask::default(),
        )
        .await;
    }
    if let Some(waiting) = waiting.filter(|_| status.halt().is_some() && status.halt() != before.halt()) {
        events::publish(&context.cluster.client, &**template, "Warning", "RolloutHalted", &waiting).await;
    }
    controller.waker.wake(batch);
    let history = usize::try_from(template.spec.revision_history_limit).unwrap_or(0);
    drop_unused(context, &template.name_any(), sites, status.version.as_deref(), history).await?;
    Ok(if accepted.is_err_and(|fault| fault.is_retried()) { Action::WithBackoff } else { Action::OnChange })
}

async fn accept(
    context: &Context,
    template: &Arc<GspTemplate>,
    sites: &[Arc<Site>],
    status: &mut TemplateStatus,
) -> Result<String, Fault> {
    let verdict = context.catalog.verdict(template).await;
    let (errors, warnings): (Vec<_>, Vec<_>) =
        verdict.findings.iter().partition(|finding| finding.severity == Severity::Error);
    let exposing =
        sites.iter().filter(|site| site.status.as_ref().is_some_and(|it| it.exposes_project_volume && !it.stopped));
    let exposing = exposing.map(|site| {
        format!("Site {} has chosen a folder of its project's volume, and may reach others' homes; stop it, or change its values", Key::of(&**site))
    });
    status.warnings = exposing.chain(warnings.iter().map(ToString::to_string)).take(MOST_WARNINGS).collect();
    let (version, module) =
        verdict.accepted.clone().ok_or_else(|| Fault::all(Reason::InvalidPackage, errors.into_iter().cloned()))?;
    context.world.check_module(module)?;
    let name = format!("{}-{}", template.name_any(), verdict.digest);
    // Exactly a kept revision is the current one, or a rollback.
    if context.catalog.revisions.named(&name).is_none() {
        check_newer(context, template, sites, &version).await?;
        let spec = RevisionSpec {
            template: template.name_any(),
            version: version.clone(),
            files: normalized(&template.spec.files),
        };
        match context.catalog.revisions.create(&GspTemplateRevision::new(&name, spec)).await {
            Err(error) if !error.is_stale() => return Err(error.into_fault(name.as_str())),
            _ => {}
        }
    }
    status.version = Some(version.clone());
    Ok(version)
}

async fn check_newer(
    context: &Context,
    template: &GspTemplate,
    sites: &[Arc<Site>],
    version: &str,
) -> Result<(), Fault> {
    let name = template.name_any();
    let (current, used) = (template.accepted_version(), versions::in_use(sites.iter().map(AsRef::as_ref)));
    let (leftovers, kept): (Vec<_>, Vec<_>) = (context.catalog.revisions_of(&name).into_iter())
        .partition(|revision| versions::is_leftover(&revision.spec.version, current, &used));
    for leftover in leftovers {
        context.catalog.revisions.delete(&leftover).await.map_err(|error| error.into_fault(name.as_str()))?;
    }
    versions::check_newer(
        version,
        current,
        &kept.iter().map(|revision| revision.spec.version.as_str()).collect::<Vec<_>>(),
    )
}

/// Deletes the revisions that are not in use, apart from the current one and the newest `history`.
async fn drop_unused(
    context: &Context,
    template: &str,
    sites: &[Arc<Site>],
    current: Option<&str>,
    history: usize,
) -> Result<(), RequestError> {
    let mut used = versions::in_use(sites.iter().map(AsRef::as_ref));
    used.extend(current);
    let mut unused = context.catalog.revisions_of(template);
    unused.retain(|revision| !used.contains(revision.spec.version.as_str()));
    // A Site in its first reconcile has not said yet which version it took.
    if sites.iter().any(|site| site.status.as_ref().is_none_or(|status| status.observed_generation < 0)) {
        return Ok(());
    }
    for revision in &unused[..unused.len().saturating_sub(history)] {
        context.catalog.revisions.delete(revision).await?;
    }
    Ok(())
}

fn count(sites: &[Arc<Site>], version: Option<&str>) -> SiteCounts {
    let count = |counts: &dyn Fn(&Site) -> bool| {
        i32::try_from(sites.iter().filter(|site| counts(site)).count()).unwrap_or(i32::MAX)
    };
    let is_behind = |site: &Site| {
        site.spec.template_ref.version.is_none() && site.running_version().is_some_and(|it| Some(it) != version)
    };
    SiteCounts {
        total: count(&|_| true),
        ready: count(&|site| site.is("Ready")),
        updated: count(&|site| version.is_some() && site.running_version() == version),
        deferred: count(&|site| {
            site.status.as_ref().is_some_and(|it| it.available_version.is_some() || (it.stopped && is_behind(site)))
        }),
        held_back: count(&|site| {
            site.status
                .as_ref()
                .is_some_and(|it| it.held_back.is_some() && it.available_version.is_none() && !it.stopped)
        }),
    }
}
