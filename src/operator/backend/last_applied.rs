//! Renders a Site as it last ran, for repairs while its new values are refused or queued.

use super::{interface::Candidate, objects::Objects, run::Run};
use crate::cluster::apply::{Change, Step};
use crate::core::api::{Mask, Site};
use crate::core::domain::Fact;
use crate::core::package::Package;
use crate::core::params::canonical_name;

/// The Site's objects, if some need repair and none needs anything else.
pub async fn repairs(run: &mut Run<'_>) -> Option<Objects> {
    // A restart that waits with the new values must go on waiting.
    if run.status.stopped || run.restart.is_new || !run.inventory.has_drift(run.view).await {
        return None;
    }
    let version = run.status.template_version.as_deref()?;
    let package = run.context.catalog.package(&run.site.spec.template_ref.name, version).ok()?;
    let (site, mut hidden) = (with_last_values(run, &package), Mask::default());
    let objects =
        Objects::diff(run, &site, Candidate { package, is_move: false, is_optional: true }, &mut hidden).await;
    run.status.record(Fact::Hidden(hidden));
    let mut objects = objects.ok()?;
    for step in &mut objects.steps {
        let was_made =
            |step: &Step| run.status.resources.iter().any(|entry| entry.id == step.id && entry.uid.is_some());
        match step.change {
            None | Some(Change::Repair | Change::Restore) => {}
            Some(Change::Create) if was_made(step) && !step.rule.ends => step.change = Some(Change::Restore),
            // This is not what it last ran: a hidden value or the platform has changed too.
            Some(_) => return None,
        }
    }
    Some(objects)
}

/// The status has no hidden values, so those are taken as they are now.
fn with_last_values(run: &Run, package: &Package) -> Site {
    let (mut site, schema, applied) = (run.site.clone(), package.example_schema(), &run.status.parameters);
    let is_offered =
        |name: &str| schema.parameters.get(&canonical_name(name)).is_some_and(|parameter| parameter.offered);
    let mut values = site.spec.parameters().unwrap_or_default();
    values.retain(|name, _| schema.is_hidden(&canonical_name(name)));
    values.extend(applied.clone());
    values.retain(|name, _| is_offered(name));
    site.spec.parameters = serde_json::value::to_raw_value(&values).ok();
    site.spec
        .parameters_from
        .retain(|source| is_offered(&source.name) && !applied.contains_key(&canonical_name(&source.name)));
    (site.spec.stop_at, site.metadata.annotations) = (None, None);
    site
}
