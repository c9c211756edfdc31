//! What the operator adds to every pod: the labels that its NetworkPolicies select, and no GPU for a container that
//! asks for none. They are no part of the render, so that they never make a running workload differ from its manifest.

use serde_json::json;

use super::{
    DeviceClaims, Input,
    additions::map_at,
    pods::{CONTAINER_LISTS, pods_mut},
};
use crate::core::api::{Gpu, Json, JsonMap, ObjectId, Quantity, items_of, names};
use crate::core::kinds::{self, Rule};

const VISIBLE_DEVICES: &str = "NVIDIA_VISIBLE_DEVICES";
/// KubeShare and KAI share a GPU by these, and set the variable themselves.
const SHARING_MARKS: [&str; 3] = ["sharedgpu/gpu_request", "gpu-fraction", "gpu-memory"];

pub struct PodAdditions {
    labels: JsonMap,
    owner: Option<String>,
    gpu: Gpu,
    /// The resources that the Site's flavors count their GPUs in.
    of_flavors: Vec<String>,
    devices: DeviceClaims,
    /// The claims of the project's datasets.
    pub datasets: Vec<String>,
}

pub fn pod_labels(site: &str, owner: Option<&str>) -> JsonMap {
    let labels = [(names::OWNER_HASH_LABEL, names::owner_hash(owner)), (names::SITE_NAME_LABEL, site.to_owned())];
    labels.into_iter().map(|(key, value)| (key.to_owned(), value.into())).collect()
}

impl PodAdditions {
    pub fn new(input: &Input, owner: Option<&str>, datasets: &[String], devices: &DeviceClaims) -> Self {
        Self {
            devices: devices.clone(),
            datasets: datasets.to_vec(),
            labels: pod_labels(&input.identity.site_name, owner),
            owner: owner.map(str::to_owned),
            gpu: input.platform.gpu.clone(),
            of_flavors: input.flavors.values().filter_map(|flavor| flavor.resources.gpu_resource.clone()).collect(),
        }
    }

    /// A part that is not a map is left for the API server to refuse.
    pub fn add_to(&self, id: &ObjectId, rule: &Rule, body: &mut Json) {
        let traits = kinds::traits(id.group_kind());
        for pod in pods_mut(body) {
            let metadata = pod.get("metadata").cloned().unwrap_or_default();
            if rule.is_native() || traits.takes_pod_labels || metadata["labels"].is_object() {
                extend_at(pod, "metadata.labels", &self.labels);
            }
            let is_marked = |mark: &&str| ["labels", "annotations"].iter().any(|part| !metadata[part][mark].is_null());
            if !SHARING_MARKS.iter().any(is_marked) {
                pod.get_mut("spec").into_iter().for_each(|spec| self.hide_gpus(spec));
            }
        }
        for key in &traits.inline_pods {
            body.pointer_mut(&format!("/spec/{key}")).into_iter().for_each(|spec| self.hide_gpus(spec));
        }
        let Some(object) = body.as_object_mut() else { return };
        if let Some(path) = &traits.inherited_metadata {
            extend_at(object, &format!("spec.{path}.labels"), &self.labels);
            if let Some(owner) = &self.owner {
                extend_at(object, &format!("spec.{path}.annotations"), &annotation(names::OWNER, owner));
            }
        }
        // Kubeflow's notebooks and KServe pass an object's own labels on to its pods.
        if !rule.is_native() {
            extend_at(object, "metadata.labels", &self.labels);
        }
    }

    pub fn note_devices(&self, body: &mut Json) {
        for pod in pods_mut(body) {
            let devices = self.devices.of_pod(&Json::Null, pod.get("spec").unwrap_or(&Json::Null));
            if !devices.is_empty() {
                extend_at(pod, "metadata.annotations", &annotation(names::DEVICES, &json!(devices).to_string()));
            }
        }
    }

    fn hide_gpus(&self, spec: &mut Json) {
        for (key, part) in spec.as_object_mut().into_iter().flatten() {
            let containers = match part {
                Json::Array(containers) if CONTAINER_LISTS.contains(&key.as_str()) => containers.as_mut_slice(),
                model if key == "model" => std::slice::from_mut(model),
                _ => continue,
            };
            for container in containers.iter_mut().filter(|it| it.is_object() && !self.has_gpus(it)) {
                let hidden = json!({"name": VISIBLE_DEVICES, "value": "void"});
                container["env"] = items_of(&container["env"]).iter().cloned().chain([hidden]).collect();
            }
        }
    }

    /// By a resource, through DRA, or because the template's author has set the variable.
    fn has_gpus(&self, container: &Json) -> bool {
        let is_gpu = |name: &str| {
            self.gpu.counts(name)
                || self.of_flavors.iter().any(|it| it == name)
                || name.starts_with("nvidia.com/mig-")
                || name.contains("gpu")
        };
        let resources = &container["resources"];
        let mut amounts = ["limits", "requests"].into_iter().filter_map(|side| resources[side].as_object()).flatten();
        amounts.any(|(name, amount)| is_gpu(name) && Quantity::of(amount) != Some(Quantity::ZERO))
            || !items_of(&resources["claims"]).is_empty()
            || items_of(&container["env"]).iter().any(|variable| variable["name"] == VISIBLE_DEVICES)
    }
}

fn annotation(key: &str, value: &str) -> JsonMap {
    JsonMap::from_iter([(key.to_owned(), value.into())])
}

/// `path` has its keys between dots.
fn extend_at(object: &mut JsonMap, path: &str, more: &JsonMap) {
    if let Ok(map) = path.split('.').try_fold(object, map_at) {
        map.extend(more.clone());
    }
}
