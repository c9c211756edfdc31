//! What a project's ResourceQuotas allow.

use std::collections::BTreeMap;

use k8s_openapi::{api::core::v1::ResourceQuota, apimachinery::pkg::api::resource};
use kube::ResourceExt;

use crate::api::{Estimate, Quantity, Site};

/// The tightest limit on each resource, under a quota's own name for it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limits(BTreeMap<String, Limit>);

#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    pub quota: String,
    pub hard: Quantity,
}

impl Limits {
    pub fn of<'a>(quotas: impl IntoIterator<Item = &'a ResourceQuota>) -> Self {
        Self::tightest(quotas, |_, _| None)
    }

    /// Each quota's limits are first lowered by what `used` says of them.
    fn tightest<'a>(
        quotas: impl IntoIterator<Item = &'a ResourceQuota>,
        used: impl Fn(&'a ResourceQuota, &str) -> Option<&'a resource::Quantity>,
    ) -> Self {
        let mut limits = BTreeMap::<_, Limit>::new();
        for quota in quotas.into_iter().filter(|quota| covers_every_site(quota)) {
            for (name, hard) in quota.spec.iter().flat_map(|spec| spec.hard.iter().flatten()) {
                let Some(hard) = Quantity::parse(&hard.0) else { continue };
                let hard = hard.less(used(quota, name).and_then(|used| Quantity::parse(&used.0)).unwrap_or_default());
                let name = match name.as_str() {
                    "cpu" | "memory" | "ephemeral-storage" => format!("requests.{name}"),
                    "count/pods" => "pods".to_owned(),
                    _ => name.clone(),
                };
                if limits.get(&name).is_none_or(|tighter| hard < tighter.hard) {
                    limits.insert(name, Limit { quota: quota.name_any(), hard });
                }
            }
        }
        Self(limits)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Limit)> {
        self.0.iter()
    }
}

/// A quota whose scope may leave a Site's pods out is left to Kubernetes.
fn covers_every_site(quota: &ResourceQuota) -> bool {
    quota.spec.as_ref().is_some_and(|spec| {
        spec.scope_selector.is_none()
            && spec.scopes.iter().flatten().all(|scope| matches!(scope.as_str(), "NotTerminating" | "NotBestEffort"))
    })
}

/// Cores, memory and GPUs.
pub fn amounts(estimate: &Estimate) -> [Quantity; 3] {
    [&estimate.cpu, &estimate.memory, &estimate.gpu].map(|amount| Quantity::parse(amount).unwrap_or_default())
}

/// The cores, memory and GPUs that Kubernetes counts as free, where they are limited. What `site` holds already is its
/// own to use again.
pub fn left_for(site: Option<&Site>, quotas: &[ResourceQuota], gpu_resource: &str) -> [Option<Quantity>; 3] {
    let left = Limits::tightest(quotas, |quota, name| quota.status.as_ref()?.used.as_ref()?.get(name));
    let status = site.filter(|site| site.is("Ready")).and_then(|site| site.status.as_ref());
    let held = status.and_then(|status| status.estimate.as_ref().filter(|estimate| status.runs_with(estimate)));
    let (names, held) = (["cpu", "memory", gpu_resource], held.map(amounts).unwrap_or_default());
    [0, 1, 2].map(|index| left.0.get(&format!("requests.{}", names[index])).map(|left| left.hard.plus(held[index])))
}
