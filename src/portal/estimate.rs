//! What a form's Site would take, what is left for it, and whether the operator would start it.

use std::{collections::BTreeMap, fmt::Debug, sync::Arc};

use k8s_openapi::{
    NamespaceResourceScope,
    api::{
        core::v1::{Pod, ResourceQuota},
        node::v1::RuntimeClass,
    },
};
use kube::{Api, Resource, api::ListParams};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{caller::Reviewed, submission::Submission};
use crate::{
    api::{Amounts, Detail, GspPlatform, GspPolicy, ObjectId, Quantity, Resources, Site, names},
    domain::{
        policy::{
            allowance::{self, Applicant, Holder, SITES, held_by, of_estimate},
            covers,
        },
        quota::{
            Rank, Situation,
            objects::{ObjectOutlook, limits_objects},
        },
    },
    member,
    package::ContainerType,
    preview::Needs,
    render::{Demand, PodDefaults},
    sources::{
        cluster::all,
        openstack::{Cloud, Limit},
    },
};

#[derive(Clone, Copy, Default)]
pub struct Row {
    /// Unknown while it depends on a value that is wrong or missing.
    pub needed: Option<Quantity>,
    /// Each is absent if nothing limits it.
    pub free: Option<Quantity>,
    pub allowed: Option<Quantity>,
}

#[derive(Default)]
pub struct Estimate {
    /// By the name that a quota has for it.
    pub rows: BTreeMap<String, Row>,
    pub gpu_resource: String,
    pub is_known: bool,
    pub is_quota_known: bool,
    pub waits_for: Vec<Detail>,
    /// The limits that may keep it from starting, for all that can be told.
    pub unchecked: Vec<String>,
}

impl Estimate {
    /// Returns the quotas that cannot be judged.
    fn add_objects(&mut self, outlook: ObjectOutlook) -> Vec<String> {
        for (name, [needed, free]) in outlook.limits {
            self.rows.insert(name, Row { needed: Some(needed), free: Some(free), allowed: None });
        }
        self.waits_for.extend(outlook.refusals);
        outlook.unknown.into_iter().map(|quota| format!("ResourceQuota/{quota}")).collect()
    }
}

impl Reviewed<'_> {
    async fn within<K>(self) -> Option<Vec<Arc<K>>>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned,
    {
        let listed = Api::namespaced(self.portal.own.clone(), &self.member.project).list(&ListParams::default()).await;
        Some(listed.ok()?.into_iter().map(Arc::new).collect())
    }
}

impl Submission<'_> {
    pub async fn estimate(&self) -> Estimate {
        let (reviewed, own, package) = (self.reviewed, &self.reviewed.portal.own, &self.solution.package);
        let (quotas, ranges, classes, others, previewer) = tokio::join!(
            reviewed.within(),
            reviewed.within(),
            all::<RuntimeClass>(own),
            reviewed.sites(),
            self.previewer()
        );
        let unread =
            [("LimitRanges", ranges.is_none()), ("RuntimeClasses", classes.is_err()), ("Sites", others.is_err())];
        let mut unchecked: Vec<_> =
            unread.into_iter().filter(|(_, is_unread)| *is_unread).map(|(kind, _)| kind.to_owned()).collect();
        let with_objects = quotas.as_deref().is_some_and(limits_objects);
        let defaults = PodDefaults::of(&ranges.unwrap_or_default(), &classes.unwrap_or_default());
        let needs_of =
            async |site: &Site| Box::pin(previewer.as_ref().ok()?.needs(site, package, &defaults, with_objects)).await;
        let mut site = self.site.clone();
        site.metadata.name = site
            .metadata
            .name
            .filter(|name| names::is_dns_label(name) && (name.len() < 40 || self.stored.is_some()))
            .or(Some("example".into()));
        site.metadata.uid = Some(member::identity_of(&site).site_id);
        let needs = needs_of(&site).await;
        let mut others = others.unwrap_or_default();
        others.retain(|other| other.metadata.uid != site.metadata.uid);

        let platform = reviewed.portal.platforms.named(GspPlatform::NAME);
        let gpu_resource = platform.map(|platform| platform.spec.gpu.clone()).unwrap_or_default().resource;
        let mut estimate = Estimate { is_known: needs.is_some(), gpu_resource, ..Estimate::default() };
        let usual = ["cpu", "memory", &estimate.gpu_resource].map(|name| (format!("requests.{name}"), Quantity::ZERO));
        let takes = of_estimate(needs.as_ref().map(|needs| &needs.estimate), &estimate.gpu_resource);
        for (name, amount) in usual.into_iter().chain(takes.clone()) {
            estimate.rows.insert(name, Row { needed: Some(amount), ..Row::default() });
        }
        let allowance;
        if package.metadata.container_type == ContainerType::Vm {
            estimate.is_quota_known = self.add_cloud(&mut estimate).await.is_some();
            allowance = (takes, None);
        } else {
            let running = self.stored.filter(|stored| stored.timing().start_time.is_some());
            let holds = if let Some(running) = running {
                self.held_by(running, &defaults, needs_of(running).await).await
            } else {
                Default::default()
            };
            estimate.is_quota_known = quotas.is_some();
            let quotas = quotas.unwrap_or_default();
            self.add_quota(&mut estimate, &quotas, needs.as_ref(), holds, &others);
            let added = needs.as_ref().and_then(|needs| needs.added.clone());
            unchecked.extend((with_objects && added.is_none()).then(|| "ResourceQuotas".to_owned()));
            unchecked.extend(estimate.add_objects(ObjectOutlook::of(&quotas, &added.unwrap_or_default())));
            allowance = needs.map(|needs| (needs.peak.totals(), needs.uncounted)).unwrap_or_default();
        }
        unchecked.extend((!estimate.is_quota_known).then(|| "the project's quota".to_owned()));
        unchecked.extend(
            self.add_allowance(&mut estimate, allowance, &others).await.is_none().then(|| "GspPolicies".to_owned()),
        );
        estimate.unchecked = unchecked;
        if !estimate.is_known {
            estimate.rows.values_mut().for_each(|row| row.needed = None);
            estimate.waits_for.clear();
        }
        estimate
    }

    /// What its pods take, and what it was admitted for. While a change waits, its spec asks for more than that.
    async fn held_by(&self, running: &Site, defaults: &PodDefaults, needs: Option<Needs>) -> [Demand; 2] {
        let is_live = |pod: &&Pod| {
            !matches!(pod.status.as_ref().and_then(|it| it.phase.as_deref()), Some("Succeeded" | "Failed"))
        };
        let pods = member::pods::of(&self.reviewed.portal.own, running).await.unwrap_or_default();
        let each: Vec<_> = pods
            .iter()
            .filter(is_live)
            .map(|pod| Demand::of_pod(&json!(pod.metadata), &json!(pod.spec), defaults))
            .collect();
        let admitted =
            needs.filter(|needs| running.status.as_ref().is_some_and(|status| status.runs_with(&needs.estimate)));
        let pods: Demand = each.iter().sum();
        [pods.clone(), admitted.map_or(pods, |needs| needs.demand)]
    }

    fn add_quota(
        &self,
        estimate: &mut Estimate,
        quotas: &[Arc<ResourceQuota>],
        needs: Option<&Needs>,
        [own_pods, holds]: [Demand; 2],
        others: &[Arc<Site>],
    ) {
        // A start joins the back of the queue.
        let rank =
            self.stored.filter(|stored| !stored.status.as_ref().is_some_and(|status| status.stopped)).map(Rank::of);
        let situation = Situation { quotas, others, own_pods, holds, rank, gpu_resource: &estimate.gpu_resource };
        let outlook = situation.outlook(&needs.map(|needs| needs.demand.clone()).unwrap_or_default());
        for (name, [needed, free]) in outlook.limits {
            estimate.rows.insert(name, Row { needed: Some(needed), free: Some(free), allowed: None });
        }
        estimate.waits_for = outlook.waits_for;
    }

    /// What is left of cores and memory. OpenStack has no one limit on GPUs.
    async fn add_cloud(&self, estimate: &mut Estimate) -> Option<()> {
        let cloud = Cloud::of(&self.reviewed.project().await.ok()?).await.ok()?;
        let limits = cloud.limits(&Amounts::default()).await.ok()?;
        let takes = self.stored.and_then(|site| site.status.as_ref()?.stack.as_ref()?.takes.as_ref());
        for (name, resource, unit) in [("requests.cpu", Amounts::CORES, ""), ("requests.memory", Amounts::MEMORY, "Mi")]
        {
            let (Some(&Limit { most, used }), Some(row)) = (limits.get(resource), estimate.rows.get_mut(name)) else {
                continue;
            };
            let held = takes.map_or(0, |takes| takes.of(resource));
            row.free =
                Quantity::parse(&format!("{}{unit}", most.saturating_sub(used).saturating_add(held).clamp(0, most)));
        }
        Some(())
    }

    async fn add_allowance(
        &self,
        estimate: &mut Estimate,
        (takes, uncounted): (Resources, Option<ObjectId>),
        others: &[Arc<Site>],
    ) -> Option<()> {
        let mut policies = all::<GspPolicy>(&self.reviewed.portal.own).await.ok()?;
        policies.retain(|policy| policy.spec.per_owner.is_some());
        if policies.is_empty() {
            return Some(());
        }
        let labels = self.reviewed.project_labels().await.ok()?.unwrap_or_default();
        policies.retain(|policy| covers(policy, &labels, &self.solution.name));
        let owners = others.iter().filter(|other| other.owner_name() == self.site.owner_name());
        let holders: Vec<_> =
            owners.filter_map(|site| Some(Holder::new(site, held_by(site, &estimate.gpu_resource)?))).collect();
        for (name, allowed) in allowance::left(&policies, &holders) {
            let needed = if name == SITES { Quantity::ONE } else { takes.get(&name).copied().unwrap_or_default() };
            estimate.rows.entry(name).or_insert(Row { needed: Some(needed), ..Row::default() }).allowed = Some(allowed);
        }
        let holds = self.stored.and_then(|stored| held_by(stored, &estimate.gpu_resource));
        let refusals =
            Applicant { wants: Holder::new(&self.site, takes), holds, uncounted, policies }.refusals(&holders, &[]);
        // The operator asks the allowance first.
        estimate.waits_for.splice(..0, refusals);
        Some(())
    }
}
