//! What a Site would take, as soon as the values that decide it are there.

use super::{Previewer, stand_ins::at_fault};
use crate::cluster::inputs::Plan;
use crate::cluster::runtime::View;
use crate::cluster::sources::openstack::StackSize;
use crate::core::api::{Estimate, Json, JsonMap, Key, Mask, ObjectId, Quantity, Resources, Site};
use crate::core::domain::Blocked;
use crate::core::kinds::QUEUE_LABEL;
use crate::core::package::Package;
use crate::core::render::{Demand, Footprint, PodDefaults, can_stop, claims_of, grace_seconds, peak_pods, uncounted};
use crate::scheduler::object_quota::charges;

#[derive(PartialEq)]
pub struct Needs {
    pub estimate: Estimate,
    /// What the project's quota is asked for.
    pub demand: Demand,
    /// What its owner's allowance is asked for.
    pub peak: Demand,
    /// An object that may take more than that, by an unknown amount.
    pub uncounted: Option<ObjectId>,
    /// Nothing for a Site that is left to Kueue.
    pub footprint: Option<Footprint>,
    pub grace_seconds: i64,
    pub can_stop: bool,
    /// What its new objects and larger claims add, by a quota's names. Nothing unless that was asked, and could be seen.
    pub added: Option<Resources>,
}

impl Previewer {
    /// Nothing while it depends on a value that is wrong or missing.
    pub async fn needs(
        &self,
        site: &Site,
        package: &Package,
        defaults: &PodDefaults,
        with_objects: bool,
    ) -> Option<Needs> {
        let fault = match self.plan(site, package, &JsonMap::new(), &mut Mask::default()).await {
            Ok(plan) => return self.needs_of(site, plan, defaults, with_objects).await,
            Err(fault) => fault,
        };
        let with = async |stand_ins: &JsonMap| {
            let plan = self.plan(site, package, stand_ins, &mut Mask::default()).await.ok()?;
            self.needs_of(site, plan, defaults, with_objects).await
        };
        // Mounts and variables decide no size, and may clash in a way that names no parameter.
        let lists = package.example_schema().parameters.values().filter(|it| it.offered && it.shape().is_list());
        let names: Vec<_> = at_fault(&fault).into_iter().chain(lists.map(|it| it.name.clone())).collect();
        let [usual, other] = self.stand_ins(site, None, package.example_schema(), &names).await;
        let needs = with(&usual).await?;
        (usual == other || with(&other).await? == needs).then_some(needs)
    }

    async fn needs_of(&self, site: &Site, plan: Plan, defaults: &PodDefaults, with_objects: bool) -> Option<Needs> {
        let added = if with_objects { self.added_by(site, &plan).await.ok() } else { None };
        let (rules, defaults) = (self.rules(), &defaults.with(&plan.devices));
        let estimate = match &plan.stack {
            Some(stack) => {
                self.cloud_of(site).await?.size_of(&stack.needs).await.ok().as_ref().map(StackSize::estimate)?
            }
            None => plan.estimate,
        };
        let objects: Vec<_> = plan.objects.iter().map(|wanted| (&wanted.id, &wanted.body)).collect();
        let each: Vec<_> =
            objects.iter().map(|(id, body)| Demand::of_object(rules.get(id.group_kind()), body, defaults)).collect();
        let pods = peak_pods(&objects, &rules);
        let [demand, peak] =
            [each.iter().sum(), Demand::of_pods(&pods, defaults)].map(|it: Demand| it.at_least(plan.declared.as_ref()));
        let is_kueues = objects.iter().any(|(_, body)| body["metadata"]["labels"][QUEUE_LABEL].is_string());
        Some(Needs {
            estimate,
            demand,
            peak,
            uncounted: uncounted(&objects, &rules, &plan.devices, plan.declared.is_some()),
            footprint: (!is_kueues).then(|| Footprint::of(&pods, plan.declared.as_ref(), defaults)),
            grace_seconds: grace_seconds(&pods),
            can_stop: !is_kueues && objects.iter().all(|(id, body)| can_stop(rules.get(id.group_kind()), body)),
            added,
        })
    }

    async fn added_by(&self, site: &Site, plan: &Plan) -> Result<Resources, Blocked> {
        let (key, mut added) = (Key::of(site), Resources::new());
        let (view, claim) =
            (View::new(&self.cluster, &key), |name: &str| ObjectId::new("v1", "PersistentVolumeClaim", name));
        let mut objects: Vec<_> = plan.objects.iter().map(|wanted| (wanted.id.clone(), &wanted.body)).collect();
        let claims = plan.objects.iter().flat_map(|wanted| claims_of(&wanted.id, &wanted.body));
        objects.extend(claims.map(|(name, template)| (claim(&name), template)));
        let itself =
            (site.status.is_none()).then(|| (ObjectId::new("gsp.io/v1alpha1", "Site", &key.name), &Json::Null));
        for (id, body) in objects.into_iter().chain(itself) {
            let kind = view.served(&id).await?;
            let live = view.target(&kind, &id.name).get::<Json>().await.map_err(|error| error.into_fault(&id))?;
            let charged = live.map(|live| charges(&id, &kind.resource.plural, &live));
            for (name, amount) in charges(&id, &kind.resource.plural, body) {
                // A claim that exists has been given a class.
                let had = charged.as_ref().map_or(Quantity::ZERO, |charged| {
                    charged.get(&name).copied().unwrap_or(if id.kind == "Service" { Quantity::ZERO } else { amount })
                });
                let total = added.entry(name).or_default();
                *total = total.plus(amount.less(had));
            }
        }
        added.retain(|_, amount| *amount > Quantity::ZERO);
        Ok(added)
    }
}
