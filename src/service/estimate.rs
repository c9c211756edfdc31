//! What a form's Site would take, what is left for it, and whether the operator would start it.

use std::{collections::BTreeMap, fmt::Debug, sync::Arc};

use k8s_openapi::{
    NamespaceResourceScope,
    api::{core::v1::Pod, node::v1::RuntimeClass},
    jiff::Timestamp,
};
use kube::{Api, Resource, api::ListParams};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Reviewed, Submission, identity_of, pods, preview::Needs, queue::is_waiting};
use crate::client::BudgetView;
use crate::cluster::sources::{
    cluster::all,
    openstack::{Cloud, LimitReading},
};
use crate::core::api::{Amounts, Detail, Gpu, GspPolicy, Quantity, QueuePlace, QueueSpec, names};
use crate::core::domain::policy::{Cover, has_template, selects, strictest};
use crate::core::package::ContainerType;
use crate::core::render::{Demand, PodDefaults};
use crate::scheduler::{
    Budgets, Holder, Outlook, Project, QuotaLimit, Rank, Request, RunPlan, Size, Snapshot, forecast,
    object_quota::{ObjectOutlook, limits_objects},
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
    pub place: Option<QueuePlace>,
    pub budgets: Vec<BudgetView>,
    /// What it adds to the cost of an hour, and the seconds that its own time limit gives it.
    pub cost: (f64, Option<i64>),
    /// The limits that may keep it from starting, for all that can be told.
    pub unchecked: Vec<String>,
}

impl Estimate {
    fn add_forecast(&mut self, Outlook { in_project, for_owner, cost, waits_for, place }: Outlook) {
        for (name, (needed, free)) in in_project {
            self.rows.insert(name, Row { needed: Some(needed), free: Some(free), allowed: None });
        }
        for (name, (needed, allowed)) in for_owner {
            self.rows.entry(name).or_insert(Row { needed: Some(needed), ..Row::default() }).allowed = Some(allowed);
        }
        (self.waits_for, self.place, self.cost) = (waits_for, place, cost);
    }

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
        let listed = Api::namespaced(self.service.own.clone(), &self.member.project).list(&ListParams::default()).await;
        Some(listed.ok()?.into_iter().map(Arc::new).collect())
    }
}

impl Submission<'_> {
    pub async fn estimate(&self) -> Estimate {
        let (reviewed, own, package) = (self.reviewed, &self.reviewed.service.own, &self.solution.package);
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

        let mut site = self.site.clone();
        site.metadata.name = site
            .metadata
            .name
            .filter(|name| names::is_dns_label(name) && (name.len() < 40 || self.stored.is_some()))
            .or(Some("example".into()));
        site.metadata.uid = Some(identity_of(&site).site_id);
        let needs =
            async { Box::pin(previewer.as_ref().ok()?.needs(&site, package, &defaults, with_objects)).await }.await;
        let mut others = others.unwrap_or_default();
        others.retain(|other| other.metadata.uid != site.metadata.uid);

        let gpu_resource = previewer.map_or_else(|_| Gpu::default().resource, |previewer| previewer.gpu_resource());
        let mut estimate = Estimate { is_known: needs.is_some(), gpu_resource, ..Estimate::default() };
        let usual = ["cpu", "memory", &estimate.gpu_resource].map(|name| (format!("requests.{name}"), Quantity::ZERO));
        let takes = Demand::of_estimate(needs.as_ref().map(|needs| &needs.estimate), &estimate.gpu_resource);
        for (name, amount) in usual.into_iter().chain(takes.totals()) {
            estimate.rows.insert(name, Row { needed: Some(amount), ..Row::default() });
        }
        let is_stack = package.metadata.container_type == ContainerType::Vm;
        estimate.is_quota_known =
            if is_stack { self.add_cloud(&mut estimate).await.is_some() } else { quotas.is_some() };
        unchecked.extend((!estimate.is_quota_known).then(|| "the project's quota".to_owned()));
        let (quotas, policies) = (quotas.filter(|_| !is_stack).unwrap_or_default(), self.policies().await);
        unchecked.extend(policies.is_none().then(|| "GspPolicies".to_owned()));

        let (pods, takes_gpus) = (needs.as_ref().filter(|_| !is_stack), needs.as_ref().map(|needs| &needs.estimate));
        let pooled = reviewed.pooled(pods.map(|needs| &needs.peak)).await;
        unchecked.extend(pooled.is_none().then(|| "GspPools".to_owned()));
        let (pooled, running, name) =
            (pooled.unwrap_or_default(), self.own_pods(&defaults).await, &reviewed.member.project);
        let queue = if others.iter().any(|site| is_waiting(site)) {
            reviewed.member.own_queue().await
        } else {
            QueueSpec::default()
        };
        let budgets = self.budgets(&mut estimate, takes_gpus).await;
        unchecked.extend(budgets.is_none().then(|| "budgets".to_owned()));
        let own = Project {
            budgets: budgets.unwrap_or_default(),
            name: name.as_str().into(),
            quotas: QuotaLimit::all(quotas.iter().map(AsRef::as_ref)),
            policies: policies.unwrap_or_default(),
            holders: others.iter().map(|site| pooled.holder(site, &estimate.gpu_resource)).collect(),
            history: pooled.history(name, &queue),
        };
        let asking = Holder { running, ..pooled.holder(self.stored.unwrap_or(&site), &estimate.gpu_resource) };
        let request = self.request(&asking, pods, takes, &own.policies);
        let projects = [own].into_iter().chain(pooled.other_projects(name, &estimate.gpu_resource)).collect();
        let snapshot = Snapshot { now: Timestamp::now(), pools: pooled.pools, projects };
        estimate.add_forecast(
            tokio::task::spawn_blocking(|| forecast(snapshot, asking, request)).await.unwrap_or_default(),
        );
        if !is_stack {
            let added = needs.and_then(|needs| needs.added);
            unchecked.extend((with_objects && added.is_none()).then(|| "ResourceQuotas".to_owned()));
            unchecked.extend(estimate.add_objects(ObjectOutlook::of(&quotas, &added.unwrap_or_default())));
        }
        estimate.unchecked = unchecked;
        if !estimate.is_known {
            estimate.rows.values_mut().for_each(|row| row.needed = None);
            (estimate.waits_for, estimate.place, estimate.cost) = Default::default();
        }
        estimate
    }

    async fn budgets(&self, estimate: &mut Estimate, takes: Option<&crate::core::api::Estimate>) -> Option<Budgets> {
        let Some(takes) = takes.filter(|takes| takes.gpu != "0") else { return Some(Budgets::default()) };
        let balances = self.reviewed.balances().await.ok()?;
        let covering = balances.iter().filter(|it| it.covers(&self.solution.name));
        estimate.budgets = covering.map(|it| BudgetView::of(it, self.site.owner_name(), Timestamp::now())).collect();
        let gpu = Gpu { resource: estimate.gpu_resource.clone(), ..Gpu::default() };
        Some(Budgets { balances, gpu, of_flavors: takes.gpu_resources.keys().cloned().collect() })
    }

    async fn own_pods(&self, defaults: &PodDefaults) -> Size {
        let Some(running) = self.stored.filter(|site| site.timing().start_time.is_some()) else {
            return Size::default();
        };
        let is_live = |pod: &&Pod| {
            !matches!(pod.status.as_ref().and_then(|it| it.phase.as_deref()), Some("Succeeded" | "Failed"))
        };
        let pods = pods::of(&self.reviewed.service.own, running).await.unwrap_or_default();
        let each =
            pods.iter().filter(is_live).map(|pod| Demand::of_pod(&json!(pod.metadata), &json!(pod.spec), defaults));
        Size::of_pods(Arc::new(each.collect::<Vec<_>>().iter().sum()))
    }

    /// A Site that waits already keeps its place, unless it asks for more.
    fn request(
        &self,
        asking: &Holder,
        pods: Option<&Needs>,
        estimated: Demand,
        policies: &[Arc<GspPolicy>],
    ) -> Request {
        let wants = pods.map_or_else(
            || Size::of_stack(estimated),
            |needs| Size {
                peak: Some(needs.peak.clone().into()),
                footprint: needs.footprint.clone().map(Into::into),
                ..Size::of_pods(needs.demand.clone().into())
            },
        );
        let earlier = asking.requests.iter().find(|earlier| earlier.wants.has_peak_for(&wants));
        // Last among those that have asked in this second.
        let last = Rank { created: Timestamp::MAX, ..Rank::at(Timestamp::now(), &self.site) };
        let covering = policies.iter().filter(|policy| has_template(policy, &self.solution.name));
        let covers: Vec<_> = covering.map(|policy| Cover { policy: policy.clone(), quiet: None }).collect();
        let run = RunPlan {
            limit: strictest(self.site.spec.time_limit.as_ref(), &covers, false).map(|(length, _)| length.as_secs()),
            grace: pods.map_or(0, |needs| needs.grace_seconds),
            cannot_stop: !pods.is_some_and(|needs| needs.can_stop),
            ..RunPlan::of(&self.site)
        };
        let (rank, uncounted) =
            (earlier.map_or(last, |earlier| earlier.rank.clone()), pods.and_then(|needs| needs.uncounted.clone()));
        Request { rank, wants, uncounted, run, ..Request::default() }
    }

    /// What is left of cores and memory. OpenStack has no one limit on GPUs.
    async fn add_cloud(&self, estimate: &mut Estimate) -> Option<()> {
        let cloud = Cloud::of(&self.reviewed.project().await.ok()?).await.ok()?;
        let limits = cloud.limits(&Amounts::default()).await.ok()?;
        let takes = self.stored.and_then(|site| site.status.as_ref()?.stack.as_ref()?.takes.as_ref());
        for (name, resource, unit) in [("requests.cpu", Amounts::CORES, ""), ("requests.memory", Amounts::MEMORY, "Mi")]
        {
            let (Some(&LimitReading { most, used }), Some(row)) = (limits.get(resource), estimate.rows.get_mut(name))
            else {
                continue;
            };
            let held = takes.map_or(0, |takes| takes.of(resource));
            row.free =
                Quantity::parse(&format!("{}{unit}", most.saturating_sub(used).saturating_add(held).clamp(0, most)));
        }
        Some(())
    }

    async fn policies(&self) -> Option<Vec<Arc<GspPolicy>>> {
        let mut policies = all::<GspPolicy>(&self.reviewed.service.own).await.ok()?;
        policies.retain(|policy| policy.spec.per_owner.is_some() || policy.spec.max_run_time.is_some());
        if !policies.is_empty() {
            let labels = self.reviewed.project_labels().await.ok()?.unwrap_or_default();
            policies.retain(|policy| selects(policy, &labels));
        }
        Some(policies)
    }
}
