//! The limits of a ResourceQuota on objects, such as storage or Services. Nothing queues for those: the API server
//! refuses the object.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::api::core::v1::ResourceQuota;
use kube::ResourceExt;

use super::quota::scopes_of;
use crate::core::api::{Detail, Json, ObjectId, Quantity, Resources, items_of};
use crate::core::render::resource_named;

const BY_CLASS: &str = ".storageclass.storage.k8s.io/";
/// The cluster gives it its default class, which we may not read.
const UNKNOWN_CLASS: &str = "?";
/// Others make these for a Site, so its manifests do not say how many.
const UNFORESEEN: [&str; 6] = [
    "count/controllerrevisions.apps",
    "count/endpoints",
    "count/endpointslices.discovery.k8s.io",
    "count/networkpolicies.networking.k8s.io",
    "count/replicasets.apps",
    "count/resourceclaims.resource.k8s.io",
];

/// What a new object is charged, by a quota's names.
pub fn charges(id: &ObjectId, plural: &str, body: &Json) -> Resources {
    let (spec, count) = (&body["spec"], |count: usize| Quantity::of(&count.into()).unwrap_or_default());
    let mut all = Resources::new();
    match id.group() {
        "" => all.extend([plural.to_owned(), format!("count/{plural}")].map(|name| (name, Quantity::ONE))),
        group => all.extend([(format!("count/{plural}.{group}"), Quantity::ONE)]),
    }
    match id.group_kind() {
        ("", "Pod") => all.clear(),
        ("", "PersistentVolumeClaim") => {
            let storage = Quantity::of(&spec["resources"]["requests"]["storage"]).unwrap_or_default();
            let class = spec["storageClassName"].as_str().unwrap_or(UNKNOWN_CLASS);
            all.insert("requests.storage".into(), storage);
            all.insert(format!("{class}{BY_CLASS}requests.storage"), storage);
            all.insert(format!("{class}{BY_CLASS}{plural}"), Quantity::ONE);
        }
        ("", "Service") if spec["type"] == "NodePort" || spec["type"] == "LoadBalancer" => {
            let has_node_port =
                |port: &&Json| spec["allocateLoadBalancerNodePorts"] != false || !port["nodePort"].is_null();
            all.insert(
                "services.nodeports".into(),
                count(items_of(&spec["ports"]).iter().filter(has_node_port).count()),
            );
            all.insert("services.loadbalancers".into(), count((spec["type"] == "LoadBalancer").into()));
        }
        _ => {}
    }
    all
}

/// Whether any of the quotas limits something other than pods.
pub fn limits_objects(quotas: &[Arc<ResourceQuota>]) -> bool {
    let mut names = quotas.iter().flat_map(|quota| &quota.spec).flat_map(|spec| spec.hard.iter().flatten());
    names.any(|(name, _)| name == "requests.storage" || resource_named(name).is_none())
}

#[derive(Debug, Default, PartialEq)]
pub struct ObjectOutlook {
    /// By each limit's name: what the Site adds, and what is free.
    pub limits: BTreeMap<String, [Quantity; 2]>,
    pub refusals: Vec<Detail>,
    /// The quotas that may refuse it, for all that can be known.
    pub unknown: Vec<String>,
}

impl ObjectOutlook {
    pub fn of(quotas: &[Arc<ResourceQuota>], added: &Resources) -> Self {
        let mut outlook = Self::default();
        let has_default_class = added.keys().any(|name| name.starts_with(UNKNOWN_CLASS));
        for quota in quotas {
            let mut is_unknown = scopes_of(quota).is_none();
            for (name, hard) in
                quota.spec.iter().flat_map(|spec| spec.hard.iter().flatten()).filter(|_| scopes_of(quota).is_some())
            {
                is_unknown |=
                    UNFORESEEN.iter().any(|end| name.ends_with(end)) || (has_default_class && name.contains(BY_CLASS));
                let Some(&needed) = added.get(name).filter(|&&needed| needed > Quantity::ZERO) else { continue };
                let used =
                    quota.status.as_ref().and_then(|status| Quantity::parse(&status.used.as_ref()?.get(name)?.0));
                let free = Quantity::parse(&hard.0).unwrap_or_default().less(used.unwrap_or_default());
                let row = outlook.limits.entry(name.clone()).or_insert([needed, free]);
                row[1] = free.min(row[1]);
                if needed > free {
                    outlook.refusals.push(Detail::QuotaRefuses {
                        resource: name.clone(),
                        needed,
                        quota: quota.name_any(),
                        free,
                    });
                }
            }
            outlook.unknown.extend(is_unknown.then(|| quota.name_any()));
        }
        outlook
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_quota_on_objects_refuses_or_fits_or_is_said_to_be_unknown() {
        let claim = json!({"spec": {"resources": {"requests": {"storage": "400Gi"}}}});
        let mut added = charges(&ObjectId::new("v1", "PersistentVolumeClaim", "a"), "persistentvolumeclaims", &claim);
        let service = json!({"spec": {"type": "NodePort", "ports": [{}, {}]}});
        added.extend(charges(&ObjectId::new("v1", "Service", "a"), "services", &service));
        for (spec, is_refused, is_unknown) in [
            (json!({"hard": {"requests.storage": "200Gi"}}), true, false),
            (json!({"hard": {"requests.storage": "450Gi"}}), true, false),
            (json!({"hard": {"requests.storage": "500Gi", "count/services": "1", "secrets": "0"}}), false, false),
            (json!({"hard": {"services.nodeports": "1"}}), true, false),
            (json!({"hard": {"ssd.storageclass.storage.k8s.io/requests.storage": "1Gi"}}), false, true),
            (
                json!({"hard": {"pods": "1"}, "scopeSelector": {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "Exists"}]}}),
                false,
                true,
            ),
        ] {
            let quota =
                json!({"metadata": {"name": "q"}, "spec": spec, "status": {"used": {"requests.storage": "100Gi"}}});
            let outlook = ObjectOutlook::of(&[Arc::new(serde_json::from_value(quota).unwrap())], &added);
            assert_eq!((!outlook.refusals.is_empty(), !outlook.unknown.is_empty()), (is_refused, is_unknown), "{spec}");
        }
    }
}
