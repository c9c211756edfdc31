//! The constraint of a project's ResourceQuotas, as far as they limit pods.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1::ResourceQuota;
use kube::ResourceExt;

use super::{
    Holder, Project, Request, Size,
    limit::{Limit, Shortage},
};
use crate::core::api::{Detail, Quantity, names};
use crate::core::render::{PodClass, resource_named};

/// The tightest limit on one resource within one set of scopes.
#[derive(Clone, Debug)]
pub struct QuotaLimit {
    /// As messages name it.
    name: String,
    quota: String,
    hard: Quantity,
    /// As a demand names it.
    counts: String,
    scopes: BTreeSet<QuotaScope>,
    /// What the quota's own status says that pods take.
    pub(super) used: Quantity,
    /// What pods take that the snapshot lacks.
    pub(super) unlisted: Quantity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
pub(super) enum QuotaScope {
    Terminating,
    NotTerminating,
    BestEffort,
    NotBestEffort,
}

const COUNTS_ENDED_PODS: &str = "count/pods";

pub(super) fn limits(project: &Project) -> impl Iterator<Item = Box<dyn Limit + '_>> {
    project.quotas.iter().map(|limit| Box::new(limit.clone()) as Box<dyn Limit>)
}

impl QuotaLimit {
    pub fn all<'a>(quotas: impl IntoIterator<Item = &'a ResourceQuota>) -> Vec<Self> {
        let mut limits = BTreeMap::<_, Self>::new();
        for quota in quotas {
            let Some(scopes) = scopes_of(quota) else { continue };
            let suffix = scopes.iter().map(|scope| format!(" ({scope:?})")).collect::<Vec<_>>().concat();
            for (name, hard) in quota.spec.iter().flat_map(|spec| spec.hard.iter().flatten()) {
                let Some((hard, resource)) = Quantity::parse(&hard.0).zip(resource_named(name)) else { continue };
                let used =
                    quota.status.as_ref().and_then(|status| Quantity::parse(&status.used.as_ref()?.get(name)?.0));
                let name = format!(
                    "{}{suffix}",
                    if name == COUNTS_ENDED_PODS || names::device_class_of(name).is_some() { name } else { &resource }
                );
                if limits.get(&name).is_none_or(|tighter| hard < tighter.hard) {
                    let (quota, scopes, used) = (quota.name_any(), scopes.clone(), used.unwrap_or_default());
                    limits.insert(
                        name.clone(),
                        Self { name, quota, hard, counts: resource, scopes, used, unlisted: Quantity::ZERO },
                    );
                }
            }
        }
        limits.into_values().collect()
    }

    fn covers(&self, class: PodClass) -> bool {
        let is_within = |scope: &QuotaScope| match scope {
            QuotaScope::Terminating => class.is_terminating,
            QuotaScope::NotTerminating => !class.is_terminating,
            QuotaScope::BestEffort => class.is_best_effort,
            QuotaScope::NotBestEffort => !class.is_best_effort,
        };
        (!class.has_ended || self.name.starts_with(COUNTS_ENDED_PODS)) && self.scopes.iter().all(is_within)
    }
}

impl Limit for QuotaLimit {
    fn source(&self) -> String {
        format!("ResourceQuota/{}", self.quota)
    }

    fn resource(&self) -> &str {
        &self.name
    }

    fn taken_by(&self, _: &Holder, size: &Size) -> Quantity {
        size.pods.as_ref().map(|pods| pods.sum(&self.counts, |class| self.covers(class))).unwrap_or_default()
    }

    fn capacity(&self, _: &Request) -> Quantity {
        self.hard.less(self.unlisted)
    }

    fn refusal(&self, _: &Holder, _: &Request, needed: Option<Quantity>) -> Option<Detail> {
        let needed = needed.filter(|&needed| needed > self.hard)?;
        Some(Detail::NeverFits { resource: self.name.clone(), needed, quota: self.quota.clone(), hard: self.hard })
    }

    fn shortage(&self, _: &Request, Shortage { needed, free, .. }: Shortage) -> Detail {
        Detail::QuotaShort { resource: self.name.clone(), needed, quota: self.quota.clone(), free, hard: self.hard }
    }
}

/// Nothing for a quota with any other scope, such as a priority class. That is left to Kubernetes.
pub(super) fn scopes_of(quota: &ResourceQuota) -> Option<BTreeSet<QuotaScope>> {
    let spec = quota.spec.as_ref()?;
    let selected = spec.scope_selector.iter().flat_map(|selector| selector.match_expressions.iter().flatten());
    let names = spec.scopes.iter().flatten().chain(selected.map(|expression| &expression.scope_name));
    names.map(|name| serde_json::from_value(name.as_str().into()).ok()).collect()
}
