//! The most that a Site's objects may come to run without a change to the Site.

use super::{demand::Demand, pod_demand::PodDefaults, relations::scales};
use crate::{
    api::{Json, ObjectId},
    kinds::{self, Rules},
};

/// KEDA's, where a ScaledObject names none.
const USUAL_MAXIMUM: u32 = 100;

/// With each autoscaler at its maximum, and one run of each CronJob.
pub fn peak_demand(objects: &[(&ObjectId, &Json)], rules: &Rules, defaults: &PodDefaults) -> Demand {
    let mut demand = Demand::default();
    for &(id, body) in objects {
        let mut body = body.clone();
        let autoscalers = objects.iter().filter(|(other, _)| kinds::traits(other.group_kind()).autoscaler);
        for spec in autoscalers.map(|(_, other)| &other["spec"]).filter(|spec| scales(&spec["scaleTargetRef"], id)) {
            let most = ["maxReplicas", "maxReplicaCount"].into_iter().find_map(|key| spec.get(key).cloned());
            if let Some(target) = body.get_mut("spec").and_then(Json::as_object_mut) {
                target.insert("replicas".into(), most.unwrap_or(USUAL_MAXIMUM.into()));
            }
        }
        scale_up(&mut body);
        demand.add(&match id.group_kind() {
            ("batch", "CronJob") => {
                Demand::of_object(rules.get(("batch", "Job")), &body["spec"]["jobTemplate"], defaults)
            }
            group_kind => Demand::of_object(rules.get(group_kind), &body, defaults),
        });
    }
    demand
}

/// Ray and KServe scale themselves, up to a `maxReplicas` of their own.
fn scale_up(part: &mut Json) {
    match part {
        Json::Array(items) => items.iter_mut().for_each(scale_up),
        Json::Object(fields) => {
            fields.values_mut().for_each(scale_up);
            if let Some(most) = fields.get("maxReplicas").filter(|most| most.is_number()).cloned() {
                fields.extend(["replicas", "minReplicas"].map(|key| (key.to_owned(), most.clone())));
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_scales_or_recurs_counts_at_its_most() {
        let template = json!({"spec": {"containers": [{"resources": {"limits": {"nvidia.com/gpu": 1}}}]}});
        let object = |version, kind, spec| (ObjectId::new(version, kind, "a"), json!({"kind": kind, "spec": spec}));
        let server = object("apps/v1", "Deployment", json!({"replicas": 1, "template": template}));
        let autoscaler = |kind, mut spec: Json| {
            spec["scaleTargetRef"] = json!({"name": "a"});
            object("any/v1", kind, spec)
        };
        let workers = json!([{"replicas": 1, "minReplicas": 0, "maxReplicas": 6, "template": template}]);
        for (objects, gpus) in [
            (vec![server.clone()], "1"),
            (vec![server.clone(), autoscaler("HorizontalPodAutoscaler", json!({"maxReplicas": 4}))], "4"),
            (vec![server.clone(), autoscaler("ScaledObject", json!({"maxReplicaCount": 3}))], "3"),
            (vec![server, autoscaler("ScaledObject", json!({}))], "100"),
            (
                vec![object(
                    "batch/v1",
                    "CronJob",
                    json!({"jobTemplate": {"spec": {"parallelism": 2, "template": template}}}),
                )],
                "2",
            ),
            (
                vec![object(
                    "ray.io/v1",
                    "RayCluster",
                    json!({"headGroupSpec": {"template": template}, "workerGroupSpecs": workers}),
                )],
                "7",
            ),
        ] {
            let objects: Vec<_> = objects.iter().map(|(id, body)| (id, body)).collect();
            let demand = peak_demand(&objects, &Rules::default(), &PodDefaults::default());
            assert_eq!(demand.get("requests.nvidia.com/gpu").to_string(), gpus, "{objects:?}");
        }
    }
}
