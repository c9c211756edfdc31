//! Renders a Site that 0.1.0 last ran, so that the record of its work can be migrated before anything is decided by it.

use super::{interface::Candidate, objects::Objects, run::Run};
use crate::core::api::Mask;
use crate::core::domain::{Blocked, Fact};

pub async fn migrate_work(run: &mut Run<'_>) -> Result<(), Blocked> {
    let (catalog, running, mut hidden) = (&run.context.catalog, run.status.template_version.clone(), Mask::default());
    let (_, wanted) = catalog.wanted_version(run.site, running.as_deref(), run.view).await?;
    let version = running.unwrap_or_else(|| wanted.clone());
    let objects = async {
        let package = catalog.package(&run.site.spec.template_ref.name, &version)?;
        Objects::diff(run, run.site, Candidate { package, is_move: false, is_optional: true }, &mut hidden).await
    };
    let objects = objects.await;
    run.record([Fact::Hidden(hidden)]);
    match objects {
        Ok(Objects { plan, steps, .. }) => {
            let has_same_values = !run.restart.is_new && plan.parameters == run.status.parameters;
            run.inventory.migrate_work(run.view, &steps, has_same_values).await;
        }
        // Its values are for the version that it is about to take.
        Err(Blocked::Failed(fault)) if !fault.is_retried() && wanted != version => {
            run.inventory.migrate_work(run.view, &[], false).await;
        }
        Err(blocked) => return Err(blocked),
    }
    Ok(())
}
