//! What a project's ResourceQuotas allow.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::{api::core::v1::ResourceQuota, apimachinery::pkg::api::resource};
use kube::ResourceExt;

use super::Answer;
use crate::{
    api::{Detail, Estimate, Quantity},
    render::{Demand, PodClass},
};

/// The tightest limit on each resource, for each scope. Its name is the one that messages use.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limits(BTreeMap<String, Limit>);

#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    pub quota: String,
    pub hard: Quantity,
    resource: String,
    scopes: BTreeSet<Scope>,
    /// As `count/pods` does.
    counts_ended_pods: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
pub(super) enum Scope {
    Terminating,
    NotTerminating,
    BestEffort,
    NotBestEffort,
}

impl Limit {
    pub fn taken_by(&self, demand: &Demand) -> Quantity {
        demand.sum(&self.resource, |class| self.covers(class))
    }

    fn covers(&self, class: PodClass) -> bool {
        let is_within = |scope: &Scope| match scope {
            Scope::Terminating => class.is_terminating,
            Scope::NotTerminating => !class.is_terminating,
            Scope::BestEffort => class.is_best_effort,
            Scope::NotBestEffort => !class.is_best_effort,
        };
        (self.counts_ended_pods || !class.has_ended) && self.scopes.iter().all(is_within)
    }
}

impl Limits {
    pub fn of<'a>(quotas: impl IntoIterator<Item = &'a ResourceQuota>) -> Self {
        Self::tightest(quotas, |_, _| None)
    }

    /// Each quota's limits are first lowered by what `used` says of them.
    pub(super) fn tightest<'a>(
        quotas: impl IntoIterator<Item = &'a ResourceQuota>,
        used: impl Fn(&'a ResourceQuota, &str) -> Option<&'a resource::Quantity>,
    ) -> Self {
        let mut limits = BTreeMap::<_, Limit>::new();
        for quota in quotas {
            let Some(scopes) = scopes_of(quota) else { continue };
            let suffix = scopes.iter().map(|scope| format!(" ({scope:?})")).collect::<Vec<_>>().concat();
            for (name, hard) in quota.spec.iter().flat_map(|spec| spec.hard.iter().flatten()) {
                let Some((hard, resource)) = Quantity::parse(&hard.0).zip(resource_named(name)) else { continue };
                let hard = hard.less(used(quota, name).and_then(|used| Quantity::parse(&used.0)).unwrap_or_default());
                let counts_ended_pods = name == "count/pods";
                let name = format!("{}{suffix}", if counts_ended_pods { name } else { &resource });
                if limits.get(&name).is_none_or(|tighter| hard < tighter.hard) {
                    limits.insert(
                        name,
                        Limit { quota: quota.name_any(), hard, resource, scopes: scopes.clone(), counts_ended_pods },
                    );
                }
            }
        }
        Self(limits)
    }

    /// `growth` names the limits that the Site wants more of. An awaited one is one that an older Site is short of.
    pub(super) fn judge(
        &self,
        demand: &Demand,
        growth: &[String],
        free: impl Fn(&String, &Limit) -> Quantity,
        is_awaited: impl Fn(&String) -> bool,
    ) -> Answer {
        let (mut never, mut short_of, mut short) = (Vec::new(), Vec::new(), Vec::new());
        for (name, limit) in self.iter().filter(|(name, _)| growth.contains(name)) {
            let (needed, hard, free) = (limit.taken_by(demand), limit.hard, free(name, limit));
            if needed > hard {
                never.push(Detail::NeverFits { resource: name.clone(), needed, quota: limit.quota.clone(), hard });
            } else if needed > free {
                short_of.push(name.clone());
                short.push(Detail::QuotaShort {
                    resource: name.clone(),
                    needed,
                    quota: limit.quota.clone(),
                    free,
                    hard,
                });
            }
        }
        let awaited: Vec<_> = growth.iter().filter(|name| is_awaited(name)).cloned().collect();
        match () {
            () if !never.is_empty() => Answer::NeverFits(never),
            () if !awaited.is_empty() => Answer::Behind(awaited),
            () if !short.is_empty() => Answer::Short(short_of, short),
            () => Answer::Admitted,
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&Limit> {
        self.0.get(name)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Limit)> {
        self.0.iter()
    }
}

/// Nothing for a quota with any other scope, such as a priority class. That is left to Kubernetes.
pub(super) fn scopes_of(quota: &ResourceQuota) -> Option<BTreeSet<Scope>> {
    let spec = quota.spec.as_ref()?;
    let selected = spec.scope_selector.iter().flat_map(|selector| selector.match_expressions.iter().flatten());
    let names = spec.scopes.iter().flatten().chain(selected.map(|expression| &expression.scope_name));
    names.map(|name| serde_json::from_value(name.as_str().into()).ok()).collect()
}

/// The name that a demand has for it, or nothing if Kubernetes charges no pod under this name.
pub fn resource_named(name: &str) -> Option<String> {
    let is_basic = |name: &str| matches!(name, "cpu" | "memory" | "ephemeral-storage");
    match name.split_once('.') {
        _ if matches!(name, "pods" | "count/pods") => Some("pods".to_owned()),
        _ if is_basic(name) || name.starts_with("hugepages-") => Some(format!("requests.{name}")),
        Some(("requests", _)) => Some(name.to_owned()),
        Some(("limits", resource)) if is_basic(resource) => Some(name.to_owned()),
        _ => None,
    }
}

/// By resource: cores, memory and whole GPUs, and then each other kind of GPU that the estimate has.
pub fn amounts(estimate: &Estimate, gpu_resource: &str) -> Vec<(String, Quantity)> {
    let parsed = |amount: &str| Quantity::parse(amount).unwrap_or_default();
    let others = estimate.gpu_resources.iter().map(|(name, amount)| (name.clone(), parsed(amount)));
    let whole = others.clone().fold(parsed(&estimate.gpu), |left, (_, amount)| left.less(amount));
    let usual = [("cpu", parsed(&estimate.cpu)), ("memory", parsed(&estimate.memory)), (gpu_resource, whole)];
    usual.map(|(name, amount)| (name.to_owned(), amount)).into_iter().chain(others).collect()
}
