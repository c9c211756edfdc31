//! Frees what a Site that has gone held outside its namespace.

use crate::cluster::inputs::PortPlan;
use crate::cluster::runtime::{Action, View};
use crate::core::api::{Fault, Key};
use crate::operator::backend::Context;

pub async fn clean_up(context: &Context, site: &Key) -> Action {
    context.scheduler.schedule(&site.namespace);
    free_ports(context, site).await.map_or(Action::WithBackoff, |()| Action::OnChange)
}

async fn free_ports(context: &Context, site: &Key) -> Result<(), Fault> {
    // A Service that is orphaned, or not yet collected, still answers on its port.
    if !PortPlan::any_held(&context.world, site) || View::new(&context.cluster, site).has_leftovers() {
        return Ok(());
    }
    if context.sites.fetch_metadata(site).await.map_err(|error| error.into_fault("reading the Site"))?.is_none() {
        PortPlan::default().free_others(&context.world, site).await?;
        context.cluster.subscriptions.clear(site);
    }
    Ok(())
}
