//! What a Site would take, as soon as the values that decide it are there.

use super::{Previewer, stand_ins::at_fault};
use crate::{
    api::{Estimate, JsonMap, Mask, ObjectId, Site},
    inputs::Plan,
    package::Package,
    render::{Demand, PodDefaults, peak_demand, uncounted},
    sources::openstack::Size,
};

#[derive(PartialEq)]
pub struct Needs {
    pub estimate: Estimate,
    /// What the project's quota is asked for.
    pub demand: Demand,
    /// What its owner's allowance is asked for.
    pub peak: Demand,
    /// An object that may take more than that, by an unknown amount.
    pub uncounted: Option<ObjectId>,
}

impl Previewer {
    /// Nothing while it depends on a value that is wrong or missing.
    pub async fn needs(&self, site: &Site, package: &Package, defaults: &PodDefaults) -> Option<Needs> {
        let fault = match self.plan(site, package, &JsonMap::new(), &mut Mask::default()).await {
            Ok(plan) => return self.needs_of(site, plan, defaults).await,
            Err(fault) => fault,
        };
        let with = async |stand_ins: &JsonMap| {
            let plan = self.plan(site, package, stand_ins, &mut Mask::default()).await.ok()?;
            self.needs_of(site, plan, defaults).await
        };
        // Mounts and variables decide no size, and may clash in a way that names no parameter.
        let lists = package.example_schema().parameters.values().filter(|it| it.offered && it.shape().is_list());
        let names: Vec<_> = at_fault(&fault).into_iter().chain(lists.map(|it| it.name.clone())).collect();
        let [usual, other] = self.stand_ins(site, None, package.example_schema(), &names).await;
        let needs = with(&usual).await?;
        (usual == other || with(&other).await? == needs).then_some(needs)
    }

    async fn needs_of(&self, site: &Site, plan: Plan, defaults: &PodDefaults) -> Option<Needs> {
        let rules = self.rules();
        let estimate = match &plan.stack {
            Some(stack) => self.cloud_of(site).await?.size_of(&stack.needs).await.ok().as_ref().map(Size::estimate)?,
            None => plan.estimate,
        };
        let objects: Vec<_> = plan.objects.iter().map(|wanted| (&wanted.id, &wanted.body)).collect();
        let each: Vec<_> =
            objects.iter().map(|(id, body)| Demand::of_object(rules.get(id.group_kind()), body, defaults)).collect();
        let [demand, peak] = [each.iter().sum(), peak_demand(&objects, &rules, defaults)]
            .map(|it: Demand| it.at_least(plan.declared.as_ref()));
        Some(Needs { estimate, demand, peak, uncounted: uncounted(&objects, &rules, plan.declared.is_some()) })
    }
}
