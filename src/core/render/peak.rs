//! The most that a Site's objects may come to run without a change to the Site.

use super::{DeviceClaims, estimate::pods_at_once, pods::pods, relations::scales};
use crate::core::api::{Json, ObjectId, Quantity};
use crate::core::kinds::{self, Rules};

/// KEDA's, where a ScaledObject names none.
const USUAL_MAXIMUM: u32 = 100;

/// Each pod template with its count: with each autoscaler at its maximum, and one run of each CronJob.
pub fn peak_pods(objects: &[(&ObjectId, &Json)], rules: &Rules) -> Vec<(Json, Quantity)> {
    let mut all = Vec::new();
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
        let pods = match id.group_kind() {
            ("batch", "CronJob") => pods_at_once(rules.get(("batch", "Job")), &body["spec"]["jobTemplate"]),
            group_kind => pods_at_once(rules.get(group_kind), &body),
        };
        all.extend(pods.into_iter().map(|(pod, count)| (pod.into_owned(), count)));
    }
    all
}

/// The first object that may come to take more than `peak_pods` says, by an unknown amount. `is_declared` says that the
/// package states what the Site takes.
pub fn uncounted(
    objects: &[(&ObjectId, &Json)],
    rules: &Rules,
    devices: &DeviceClaims,
    is_declared: bool,
) -> Option<ObjectId> {
    let is_uncounted = |id: &ObjectId, body: &Json| {
        let (rule, templates) = (rules.get(id.group_kind()), pods(body));
        let has_own_count = rule.source().is_some_and(|source| source.pods.is_some());
        if has_own_count && rule.pod_sets(body).is_none_or(|sets| sets.iter().any(|set| set.is_lower_bound)) {
            return true;
        }
        let is_kubernetes_own = !id.group().contains('.') || id.group().ends_with(".k8s.io");
        let is_opaque = rule.source().is_none() && !is_kubernetes_own && templates.is_empty();
        !is_declared && (is_opaque || !devices.knows_all_of(body) || id.group_kind() == ("apps", "DaemonSet"))
    };
    objects.iter().find(|(id, body)| is_uncounted(id, body)).map(|(id, _)| ObjectId::clone(id))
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
    use crate::core::render::{Demand, PodDefaults};

    #[test]
    fn unknown_demand_is_not_taken_for_none() {
        let template = json!({"spec": {"containers": [{}]}});
        let ray = |workers: Json| json!({"enableInTreeAutoscaling": true, "headGroupSpec": {"template": template}, "workerGroupSpecs": [workers]});
        let gpus = json!({"limits": {"nvidia.com/gpu": 1}});
        let claims =
            json!({"template": {"spec": {"containers": [{}], "resourceClaims": [{"resourceClaimName": "gpu"}]}}});
        for (version, kind, spec, is_uncounted) in [
            ("ray.io/v1", "RayCluster", ray(json!({"template": template})), true),
            ("ray.io/v1", "RayCluster", ray(json!({"template": template, "maxReplicas": 2})), false),
            ("trainer.kubeflow.org/v1alpha1", "TrainJob", json!({"trainer": {"numNodes": 2}}), true),
            ("trainer.kubeflow.org/v1alpha1", "TrainJob", json!({"trainer": {"resourcesPerNode": gpus}}), true),
            (
                "trainer.kubeflow.org/v1alpha1",
                "TrainJob",
                json!({"trainer": {"numNodes": 2, "resourcesPerNode": gpus}}),
                false,
            ),
            (
                "serving.kserve.io/v1beta1",
                "InferenceService",
                json!({"predictor": {"model": {"resources": gpus}}}),
                true,
            ),
            ("example.com/v1", "Simulation", json!({"size": 8}), true),
            ("apps/v1", "Deployment", claims, true),
            ("apps/v1", "Deployment", json!({"template": template}), false),
            ("networking.k8s.io/v1", "Ingress", json!({}), false),
            ("cert-manager.io/v1", "Certificate", json!({}), false),
        ] {
            let (id, body) = (ObjectId::new(version, kind, "a"), json!({"kind": kind, "spec": spec}));
            assert_eq!(
                uncounted(&[(&id, &body)], &Rules::default(), &DeviceClaims::default(), false).is_some(),
                is_uncounted,
                "{body}"
            );
        }
    }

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
            let demand = Demand::of_pods(&peak_pods(&objects, &Rules::default()), &PodDefaults::default());
            assert_eq!(demand.get("requests.nvidia.com/gpu").to_string(), gpus, "{objects:?}");
        }
    }
}
