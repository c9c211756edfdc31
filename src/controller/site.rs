//! Reconciles a Site: resolve, render, check, provision, apply, prune, observe, report.

use std::sync::Arc;

use kube::{Api, Resource, ResourceExt};

use super::{Context, queue::Next, report};
use crate::{
    api::{Fault, Mask, Reason, Site, SiteStatus},
    apply::{self, Change, Done, Inventory, Key, Parent, Step, View, timed},
    plan::{Request, plan},
};

/// What a pass has learnt and done so far. It is reported however the pass ends.
pub struct Pass<'a> {
    pub context: &'a Context,
    pub site: &'a Site,
    pub view: View<'a>,
    pub parent: Parent,
    pub status: SiteStatus,
    pub inventory: Inventory,
    pub mask: Mask,
    pub done: Vec<Done>,
}

pub async fn reconcile(context: Arc<Context>, key: Key) -> Next {
    context.cluster.interests.clear(&key);
    let Some(site) = context.sites.get(&key) else { return Next::OnChange };
    let view = context.cluster.view(&key);
    let parent = Parent {
        api_version: Site::api_version(&()).into(),
        kind: Site::kind(&()).into(),
        name: site.name_any(),
        uid: site.uid().unwrap_or_default(),
        template: site.spec.template_ref.name.clone(),
        owner: None,
    };
    let status = site.status.clone().unwrap_or_default();
    let inventory = Inventory::recover(&status.resources, &parent, view);
    let mut pass = Pass {
        context: &context,
        site: &site,
        view,
        parent,
        status,
        inventory,
        mask: Mask::default(),
        done: Vec::new(),
    };
    // Deleting is the garbage collector's work, and needs neither the template nor the inputs.
    let outcome = if site.metadata.deletion_timestamp.is_some() { Ok(()) } else { Box::pin(pass.converge()).await };
    report::report(pass, outcome).await
}

impl Pass<'_> {
    async fn converge(&mut self) -> Result<(), Fault> {
        let Self { context, site, view, .. } = *self;
        let package = context.catalog.package_for(site, view).await?;
        view.wake_on(Context::platform_topic());
        let platform = context.platform();
        let plan = plan(&Request { site, package: &package, platform: &platform.spec, view }, &mut self.mask).await?;

        let mut steps = apply::survey(view, &self.parent, &self.inventory, plan.objects).await?;
        if self.inventory.has_objects() {
            self.confirm_site_lives(&steps).await?;
            apply::dry_run(view, &steps).await?;
        }
        plan.volumes.provision(view).await?;
        if self.inventory.expect(&steps) {
            self.store_inventory().await?;
        }
        apply::write(view, &self.parent, &mut steps, &mut self.inventory, &mut self.done).await?;
        self.status.template_version = Some(package.metadata.version.clone());
        self.status.parameters = plan.parameters;
        self.status.outputs = plan.outputs;
        apply::prune(view, &self.parent, steps.len(), &mut self.inventory, &mut self.done).await
    }

    /// The garbage collector deleting or orphaning a Site's objects looks like drift, and may be seen first.
    async fn confirm_site_lives(&self, steps: &[Step]) -> Result<(), Fault> {
        if !steps.iter().any(|step| matches!(step.change, Some(Change::Repair | Change::Restore))) {
            return Ok(());
        }
        let sites = Api::<Site>::namespaced(self.context.cluster.client.clone(), self.view.namespace());
        match timed(sites.get_metadata_opt(&self.parent.name))
            .await
            .map_err(|error| error.into_fault("reading the Site"))?
        {
            Some(live) if live.uid() == self.site.uid() && live.metadata.deletion_timestamp.is_none() => Ok(()),
            _ => Err(Fault::new(Reason::Progressing, report::DELETING)),
        }
    }

    async fn store_inventory(&mut self) -> Result<(), Fault> {
        self.status.resources = self.inventory.entries();
        self.context
            .sites
            .write_status(self.site, &self.status)
            .await
            .map_err(|error| error.into_fault("recording the Site's objects").retried())
    }
}
