//! Judges a Site by the operator's own plan, which here may look at nothing in the project.

use kube::ResourceExt;
use serde_json::json;

use super::review::Findings;
use crate::cluster::inputs::{PlanRequest, plan};
use crate::cluster::runtime::{Cluster, View};
use crate::core::api::{Fault, GspTemplate, JsonMap, Key, Mask, Reason, Site};
use crate::core::domain::Blocked;
use crate::operator::backend::Context;
use crate::service;

pub async fn judge(context: &Context, (site, old): (Site, Option<Site>)) -> Option<Findings> {
    let asked = |site: &Site| json!([site.spec.template_ref, site.spec.parameters().ok(), site.spec.parameters_from]);
    if old.is_some_and(|old| asked(&old) == asked(&site)) {
        return None;
    }
    if let Err(fault) = site.spec.check_size() {
        return Some(Findings { is_past_a_limit: true, ..findings(&site, fault, true) });
    }
    let running = site.running_version();
    let nobody = Key::new(&site.namespace()?, "");
    let wanted = context.catalog.wanted_version(&site, running, View::new(&context.cluster, &nobody)).await;
    context.cluster.subscriptions.clear(&nobody);
    let (template, wanted) = match wanted {
        Ok(found) => found,
        Err(Blocked::Failed(fault)) => return Some(findings(&site, fault, false)),
        Err(Blocked::Waiting(_)) => return None,
    };
    // The version that it would run now, and those that it may come to.
    let newest = template.as_ref().and_then(|template| template.accepted_version());
    // One that comes from a backup has no status, and goes back to the version that its objects name.
    let kept = context.catalog.revisions_of(&site.spec.template_ref.name);
    let kept = kept.iter().rev().filter(|_| running.is_none()).map(|revision| revision.spec.version.as_str());
    let mut versions = match site.spec.template_ref.version {
        Some(_) => vec![wanted.as_str()],
        None => [running, Some(&wanted), newest].into_iter().flatten().chain(kept).collect(),
    };
    let mut seen = std::collections::HashSet::new();
    versions.retain(|version| seen.insert(*version));
    let shown = shown_hidden_values(context, &site, versions.first()?);
    let Some(fault) = fault_on(context, &site, versions[0]).await else {
        return Some(Findings { warnings: shown, ..Findings::default() });
    };
    let is_seen = |it: &GspTemplate| it.status.as_ref().map(|it| it.observed_generation) == it.metadata.generation;
    let mut is_final = template.as_deref().is_some_and(is_seen);
    for later in &versions[1..] {
        is_final =
            is_final && fault_on(context, &site, later).await.is_some_and(|fault| can_never_work(fault.reason()));
    }
    let mut findings = findings(&site, fault, is_final);
    findings.warnings.splice(..0, shown);
    Some(findings)
}

fn shown_hidden_values(context: &Context, site: &Site, version: &str) -> Vec<String> {
    let package = context.catalog.package(&site.spec.template_ref.name, version);
    let (Ok(package), Some(_)) = (package, site.owner_name()) else { return Vec::new() };
    let warning = |name| {
        format!(
            "Site {}: the whole project can read `{name}` here; use the portal, gsp create or parametersFrom",
            site.name_any()
        )
    };
    service::hidden_in_spec(site, package.example_schema()).into_iter().map(warning).collect()
}

fn can_never_work(reason: Reason) -> bool {
    matches!(reason, Reason::InvalidParameters | Reason::RenderFailed)
}

/// Each line names the Site, since kubectl does not say which object a warning is about.
fn findings(site: &Site, fault: Fault, is_final: bool) -> Findings {
    let mut findings = Findings::default();
    for problem in fault.into_problems() {
        let lasts = is_final && can_never_work(problem.reason);
        if lasts { &mut findings.lasting } else { &mut findings.warnings }.push(format!(
            "Site {}: {}",
            site.name_any(),
            problem.message
        ));
    }
    findings
}

async fn fault_on(context: &Context, site: &Site, version: &str) -> Option<Fault> {
    let package = &match context.catalog.package(&site.spec.template_ref.name, version) {
        Ok(package) => package,
        Err(fault) => return Some(fault),
    };
    let (blind, key, mut mask) = (Cluster::blind(context.cluster.client.clone()), Key::of(site), Mask::default());
    let request = PlanRequest {
        datasets: &[],
        site,
        package,
        platform: &context.world.platform().spec,
        world: &context.world,
        catalog: None,
        view: View::new(&blind, &key),
        status: &site.status.clone().unwrap_or_default(),
        restarted_at: None,
        stand_ins: Some(&JsonMap::new()),
    };
    let Err(Blocked::Failed(fault)) = Box::pin(plan(&request, &mut mask)).await else { return None };
    Some(fault.unless_only_forbidden().err()?.redacted(&mask))
}
