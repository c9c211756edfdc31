//! Which Sites a policy covers.

use std::{collections::BTreeMap, sync::Arc};

use kube::core::{Selector, SelectorExt};

use super::idle::Quiet;
use crate::core::api::GspPolicy;
use crate::core::render::resource_named;

/// A policy that covers a Site.
#[derive(Clone)]
pub struct Cover {
    pub policy: Arc<GspPolicy>,
    /// For how long the Site has been below the policy's marks.
    pub quiet: Option<Quiet>,
}

/// `labels` are the namespace's.
pub fn covers(policy: &GspPolicy, labels: &BTreeMap<String, String>, template: &str) -> bool {
    has_template(policy, template) && selects(policy, labels)
}

/// A selector that is not valid selects nothing.
pub fn selects(policy: &GspPolicy, labels: &BTreeMap<String, String>) -> bool {
    let matches = |selector| Selector::try_from(selector).is_ok_and(|selector| selector.matches(labels));
    policy.spec.namespace_selector.clone().is_none_or(matches)
}

pub fn has_template(policy: &GspPolicy, template: &str) -> bool {
    policy.spec.templates.as_ref().is_none_or(|names| names.iter().any(|name| name == template))
}

/// What the schema cannot check.
pub fn faults_of(policy: &GspPolicy) -> Vec<String> {
    let selector = policy.spec.namespace_selector.clone().and_then(|selector| Selector::try_from(selector).err());
    let selector = selector.map(|error| format!("namespaceSelector is not valid, so it covers no Site: {error}"));
    let names = policy.spec.per_owner.iter().flat_map(|limits| limits.hard.keys());
    let uncounted =
        names.filter(|name| resource_named(name).is_none_or(|name| name == "requests.storage")).map(|name| {
            format!(
                "perOwner.hard has {name:?}, which no pod is charged for; name it as in requests.nvidia.com/gpu, \
             limits.memory or pods. The other limits are in force"
            )
        });
    selector.into_iter().chain(uncounted).collect()
}
