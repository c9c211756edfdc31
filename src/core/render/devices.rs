//! The devices that pods claim through DRA. A pod only names its claims, so the operator notes the counts on it.

use std::collections::HashMap;

use serde_json::json;

use super::{Manifest, estimate::pods_at_once, pods::pods};
use crate::core::api::{Json, ObjectId, Quantity, Resources, items_of, names};
use crate::core::kinds::Rules;

const DEVICE_API: &str = "resource.k8s.io/v1";
const CLAIM_TEMPLATE: &str = "ResourceClaimTemplate";
/// What a quota charges for a request of all devices.
const ALL: i64 = 32;

/// What each pod gets by naming a ResourceClaim or a ResourceClaimTemplate, by a quota's names.
#[derive(Clone, Debug, Default)]
pub struct DeviceClaims(HashMap<ObjectId, Resources>);

fn named_by(spec: &Json) -> impl Iterator<Item = ObjectId> {
    items_of(&spec["resourceClaims"]).iter().filter_map(|claim| {
        let named = |kind, key: &str| Some(ObjectId::new(DEVICE_API, kind, claim[key].as_str()?));
        named(CLAIM_TEMPLATE, "resourceClaimTemplateName").or_else(|| named("ResourceClaim", "resourceClaimName"))
    })
}

pub(super) fn claims_named_in(manifest: &Json) -> Vec<ObjectId> {
    pods(manifest).into_iter().flat_map(|(_, pod)| named_by(&pod["spec"])).collect()
}

/// As a quota charges them: of alternatives, the largest in each class.
fn requested(claim_or_template: &Json) -> Resources {
    let (spec, mut all) = (&claim_or_template["spec"], Resources::new());
    for request in items_of(&spec.get("spec").unwrap_or(spec)["devices"]["requests"]) {
        let mut largest = Resources::new();
        // Before v1beta2, a request had the fields of `exactly` itself.
        for way in items_of(&request["firstAvailable"]).iter().chain([&request["exactly"], request]) {
            let Some(class) = way["deviceClassName"].as_str() else { continue };
            let count = if way["allocationMode"] == "All" { ALL } else { way["count"].as_i64().unwrap_or(1) };
            let most = largest.entry(names::devices_of(class)).or_default();
            *most = Quantity::of_count(count).max(*most);
        }
        add(&mut all, &largest);
    }
    all
}

fn add(sum: &mut Resources, more: &Resources) {
    for (name, amount) in more {
        let total = sum.entry(name.clone()).or_default();
        *total = total.plus(*amount);
    }
}

impl DeviceClaims {
    /// Those that the objects themselves make, and the others that they name.
    pub fn among(objects: &[Manifest], rules: &Rules) -> (Self, Vec<ObjectId>) {
        let (mut claims, mut others) = (Self::default(), Vec::new());
        for id in objects.iter().flat_map(|object| claims_named_in(&object.body)) {
            match objects.iter().find(|it| it.id.group_kind() == id.group_kind() && it.id.name == id.name) {
                Some(own) => claims.insert(id, &own.body, objects, rules),
                None => others.push(id),
            }
        }
        (claims, others)
    }

    pub fn insert(&mut self, id: ObjectId, claim: &Json, objects: &[Manifest], rules: &Rules) {
        let pods = objects.iter().flat_map(|it| pods_at_once(rules.get(it.id.group_kind()), &it.body));
        // The pods that name one ResourceClaim share its devices, so each is counted for its part.
        let naming = pods.filter(|(pod, _)| id.kind != CLAIM_TEMPLATE && named_by(&pod["spec"]).any(|it| it == id));
        let sharers = naming.fold(Quantity::ZERO, |sum, (_, count)| sum.plus(count));
        self.0.insert(id, requested(claim).into_iter().map(|(name, all)| (name, all.divided_by(sharers))).collect());
    }

    pub fn knows_all_of(&self, manifest: &Json) -> bool {
        claims_named_in(manifest).iter().all(|id| self.0.contains_key(id))
    }

    /// For a pod that exists, what has been noted on it.
    pub fn of_pod(&self, metadata: &Json, spec: &Json) -> Resources {
        let mut all = Resources::new();
        named_by(spec).filter_map(|id| self.0.get(&id)).for_each(|devices| add(&mut all, devices));
        let noted = metadata["annotations"][names::DEVICES].as_str().filter(|_| all.is_empty());
        noted.and_then(|noted| serde_json::from_str(noted).ok()).unwrap_or(all)
    }
}

/// The template from which each pod of a flavor gets its claim.
pub(super) fn claim_template(name: &str, class: &str, count: Quantity) -> Json {
    let request = json!({"name": "gpu", "exactly": {"deviceClassName": class, "allocationMode": "ExactCount", "count": count.count()}});
    json!({"apiVersion": DEVICE_API, "kind": CLAIM_TEMPLATE, "metadata": {"name": name}, "spec": {"spec": {"devices": {"requests": [request]}}}})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn devices_count_as_a_quota_charges_them_and_a_shared_claim_counts_once() {
        let ways = json!([{"deviceClassName": "a", "count": 2}, {"deviceClassName": "a"}, {"deviceClassName": "b", "allocationMode": "All"}]);
        let template = json!({"spec": {"spec": {"devices": {"requests": [{"firstAvailable": ways}, {"exactly": {"deviceClassName": "a"}}]}}}});
        let shared = json!({"spec": {"devices": {"requests": [{"exactly": {"deviceClassName": "a", "count": 4}}]}}});
        let pod = json!({"spec": {"containers": [], "resourceClaims": [{"resourceClaimTemplateName": "t"}, {"resourceClaimName": "c"}]}});
        let object = |version, kind, name, body| Manifest {
            id: ObjectId::new(version, kind, name),
            body,
            offset: 0,
            depends_on: Vec::new(),
            ignored: Vec::new(),
        };
        let objects = [
            object(DEVICE_API, CLAIM_TEMPLATE, "t", template),
            object(DEVICE_API, "ResourceClaim", "c", shared),
            object("apps/v1", "Deployment", "d", json!({"spec": {"replicas": 2, "template": pod}})),
        ];
        let (claims, _) = DeviceClaims::among(&objects, &Rules::default());
        let each = json!(claims.of_pod(&Json::Null, &pod["spec"]));
        assert_eq!(each, json!({names::devices_of("a"): "5", names::devices_of("b"): "32"}));
    }
}
