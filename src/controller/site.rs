//! Reconciles a Site: resolve, render, check, provision, apply, prune, observe, report.

use std::sync::Arc;

use kube::{Api, Resource, ResourceExt, api::ObjectMeta};

use super::{Context, queue::Next, report};
use crate::{
    api::{Fault, Mask, Phase, Reason, Site, SiteStatus},
    apply::{self, Change, Done, Inventory, Key, Parent, Step, View, timed},
    plan::{Applicant, Plan, PortPlan, Request, World, plan},
    render::Demand,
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
    pub applied_for_quota: bool,
}

pub async fn reconcile(context: Arc<Context>, key: Key) -> Next {
    context.cluster.interests.clear(&key);
    let view = context.cluster.view(&key);
    let Some(site) = context.sites.get(&key) else {
        return clear_up(&context, view).await.map_or(Next::WithBackoff, |()| Next::OnChange);
    };
    let parent = Parent {
        api_version: Site::api_version(&()).into(),
        kind: Site::kind(&()).into(),
        name: site.name_any(),
        uid: site.uid().unwrap_or_default(),
        template: site.spec.template_ref.name.clone(),
        owner: site.spec.owner.as_ref().map(|owner| owner.username.clone()),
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
        applied_for_quota: false,
    };
    // Deleting is the garbage collector's work, and needs neither the template nor the inputs.
    let outcome = if site.metadata.deletion_timestamp.is_some() { Ok(()) } else { Box::pin(pass.converge()).await };
    report::report(pass, outcome).await
}

/// Frees what a Site that has gone held outside its namespace. A finalizer would tie deleting to a running operator.
async fn clear_up(context: &Context, view: View<'_>) -> Result<(), Fault> {
    context.quota.close(view.site, &context.cluster.interests);
    // A Service that is orphaned, or not yet collected, still answers on its port.
    if PortPlan::any_held(&context.world, view.site) && !view.has_leftovers() && live_site(view).await?.is_none() {
        PortPlan::default().free_others(&context.world, view.site).await?;
    }
    Ok(())
}

async fn live_site(view: View<'_>) -> Result<Option<ObjectMeta>, Fault> {
    let sites = Api::<Site>::namespaced(view.cluster.client.clone(), view.namespace());
    let live =
        timed(sites.get_metadata_opt(&view.site.name)).await.map_err(|error| error.into_fault("reading the Site"))?;
    Ok(live.map(|live| live.metadata))
}

impl Pass<'_> {
    async fn converge(&mut self) -> Result<(), Fault> {
        let Self { context, site, view, .. } = *self;
        let package = context.catalog.package_for(site, view).await?;
        view.wake_on(World::platform_topic());
        let (platform, previous) = (context.world.platform(), self.status.parameters.clone());
        let request = Request {
            site,
            package: &package,
            platform: &platform.spec,
            world: &context.world,
            view,
            previous: &previous,
        };
        let mut plan = plan(&request, &mut self.mask).await?;

        let mut steps =
            apply::survey(view, &self.parent, &self.inventory, std::mem::take(&mut plan.objects), &plan.from_secrets)
                .await?;
        self.apply_for_quota(&plan, &steps).await?;
        if self.inventory.has_objects() {
            self.confirm_site_lives(&steps).await?;
        }
        // A new Site can skip the cost, unless a refusal would leave a claim behind that nothing can change or prune.
        if self.inventory.has_objects() || steps.iter().any(Step::is_kept) {
            apply::dry_run(view, &steps).await?;
        }
        plan.ports.take(&request).await?;
        plan.volumes.provision(view).await?;
        if self.inventory.expect(&steps, plan.first.as_ref()) {
            self.store_inventory().await?;
        }
        apply::write(view, &self.parent, &mut steps, &mut self.inventory, &mut self.done).await?;
        self.status.template_version = Some(package.metadata.version.clone());
        self.status.parameters = plan.parameters;
        self.status.outputs = plan.outputs;
        apply::prune(view, &self.parent, steps.len(), &mut self.inventory, &mut self.done).await?;
        plan.ports.free_others(&context.world, view.site).await
    }

    async fn apply_for_quota(&mut self, plan: &Plan, steps: &[Step]) -> Result<(), Fault> {
        let Self { context, site, view, .. } = *self;
        let mut demand = Demand::default();
        steps
            .iter()
            .filter(|step| !step.has_ended())
            .for_each(|step| demand.add(&Demand::of_object(&step.id, &step.body)));
        let all_ended = demand == Demand::default() && steps.iter().any(Step::has_ended);
        let same_estimate = self.status.estimate.replace(plan.estimate.clone()).as_ref() == Some(&plan.estimate);
        let was_running =
            self.inventory.has_workloads() && !matches!(self.status.phase, Some(Phase::Queueing | Phase::Completed));
        let applicant = Applicant {
            site,
            view,
            demand: demand.or_declared(plan.declared.as_ref().filter(|_| !all_ended)),
            was_admitted: same_estimate && was_running,
            sites: &context.sites,
            is_busy: &|other| context.site_queue.is_busy(other),
        };
        self.applied_for_quota = true;
        context.quota.admit(&context.world, &applicant).await
    }

    /// The garbage collector deleting or orphaning a Site's objects looks like drift, and may be seen first.
    async fn confirm_site_lives(&self, steps: &[Step]) -> Result<(), Fault> {
        if !steps.iter().any(|step| matches!(step.change, Some(Change::Repair | Change::Restore))) {
            return Ok(());
        }
        match live_site(self.view).await? {
            Some(live) if live.uid == self.site.uid() && live.deletion_timestamp.is_none() => Ok(()),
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
