//! Mounts a project's datasets in the pods that ask for them. That is no part of the render, so that a new dataset
//! restarts no pod and runs no work again.

use serde_json::json;

use super::pods::{CONTAINER_LISTS, pods, pods_mut};
use crate::core::api::{Json, items_of, names};

fn folder(metadata: &Json) -> Option<&str> {
    metadata["annotations"][names::DATASETS].as_str()
}

pub fn are_asked_for(manifest: &Json) -> bool {
    pods(manifest).iter().any(|(_, pod)| folder(&pod["metadata"]).is_some())
}

/// The claims that `mount` has put in an object.
pub fn mounted_in(manifest: &Json) -> Vec<String> {
    let pod = pods(manifest).into_iter().map(|(_, pod)| pod).find(|pod| folder(&pod["metadata"]).is_some());
    let volumes = pod.into_iter().flat_map(|pod| items_of(&pod["spec"]["volumes"]));
    let claims = volumes.filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str());
    claims.filter(|claim| names::dataset_of(claim).is_some()).map(str::to_owned).collect()
}

/// A part of another type is left for the API server to refuse.
fn append(holder: &mut Json, key: &str, item: Json) {
    if holder.is_object() && (holder[key].is_array() || holder[key].is_null()) {
        holder[key] = items_of(&holder[key]).iter().cloned().chain([item]).collect();
    }
}

pub fn mount(manifest: &mut Json, claims: &[String]) {
    for pod in pods_mut(manifest) {
        let folder = pod.get("metadata").and_then(folder).map(|folder| folder.trim_end_matches('/').to_owned());
        let Some((folder, spec)) = folder.zip(pod.get_mut("spec")) else { continue };
        for (dataset, claim) in claims.iter().filter_map(|claim| Some((names::dataset_of(claim)?, claim))) {
            let name = format!("gsp-dataset-{dataset}");
            append(
                spec,
                "volumes",
                json!({"name": name, "persistentVolumeClaim": {"claimName": claim, "readOnly": true}}),
            );
            let mount = json!({"name": name, "mountPath": format!("{folder}/{dataset}"), "readOnly": true});
            for key in CONTAINER_LISTS {
                let containers = spec.get_mut(key).and_then(Json::as_array_mut).into_iter().flatten();
                containers.for_each(|container| append(container, "volumeMounts", mount.clone()));
            }
        }
    }
}
