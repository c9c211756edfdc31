//! Judges a template as its reconciler will.

use kube::ResourceExt;

use super::review::Findings;
use crate::cluster::inputs::{Linted, spare_permit};
use crate::core::api::{GspTemplate, Severity};
use crate::core::domain::{is_opened_to_all, versions};
use crate::operator::backend::Context;

const OPENED: &str = "it has lost its namespaceSelector, so every project may use it; keep that in gsptemplate.yaml";

pub async fn judge(context: &Context, (template, old): (GspTemplate, Option<GspTemplate>)) -> Option<Findings> {
    let (name, mut findings) = (template.name_any(), Findings::default());
    let line = |words: &dyn std::fmt::Display| format!("GspTemplate {name}: {words}");
    findings.warnings.extend(old.as_ref().filter(|old| is_opened_to_all(old, &template)).map(|_| line(&OPENED)));
    if old.is_some_and(|old| old.spec.files == template.spec.files) {
        return Some(findings);
    }
    let (Some(permit), files) = (spare_permit().await, template.spec.files.clone()) else { return Some(findings) };
    let (verdict, _) = tokio::task::spawn_blocking(move || (Linted::of(&files), permit)).await.ok()?;
    for finding in &verdict.findings {
        if finding.severity == Severity::Error { &mut findings.lasting } else { &mut findings.warnings }
            .push(line(finding));
    }
    if let Some((version, module)) = verdict.accepted {
        let (sites, revisions) =
            (context.sites.all(|it| it.spec.template_ref.name == name), context.catalog.revisions_of(&name));
        let (in_use, revisions) =
            (versions::in_use(sites.iter().map(AsRef::as_ref)), revisions.iter().map(AsRef::as_ref));
        let offer =
            versions::check_offer((&template.spec.files, &version), template.accepted_version(), revisions, &in_use);
        findings.lasting.extend(offer.err().map(|fault| line(&fault)));
        findings.warnings.extend(context.world.check_module(module).err().map(|fault| line(&fault)));
    }
    Some(findings)
}
