//! `GspFlavor`: a size that members pick.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Toleration;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Quantity, names};

/// The size, and who may pick it. Only `public` and `retired` may change, so that no edit restarts running pods.
#[expect(clippy::duplicated_attributes, reason = "printer columns have the same type")]
#[derive(CustomResource, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gsp.io",
    version = "v1alpha1",
    kind = "GspFlavor",
    category = "gsp",
    doc = "A size that project members pick for a container.",
    printcolumn(name = "CPU", type_ = "string", json_path = ".spec.resources.cpu"),
    printcolumn(name = "Memory", type_ = "string", json_path = ".spec.resources.memory"),
    printcolumn(name = "GPU", type_ = "string", json_path = ".spec.resources.gpu"),
    printcolumn(name = "Public", type_ = "boolean", json_path = ".spec.public"),
    printcolumn(name = "Retired", type_ = "boolean", json_path = ".spec.retired"),
    printcolumn(name = "Display-Name", type_ = "string", json_path = ".spec.displayName"),
    printcolumn(name = "GPU-Resource", type_ = "string", json_path = ".spec.resources.gpuResource", priority = 1),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "(has(self.displayName) ? has(oldSelf.displayName) && self.displayName == oldSelf.displayName : !has(oldSelf.displayName)) && self.resources == oldSelf.resources && self.nodeSelector == oldSelf.nodeSelector && self.tolerations == oldSelf.tolerations",
    "message": "only public and retired may change; retire this flavor and add another",
}]))]
#[serde(rename_all = "camelCase")]
pub struct FlavorSpec {
    /// The name that forms show. A parameter gives this, or the object's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 253))]
    pub display_name: Option<String>,
    /// Whether the label `public_flavor` offers it.
    #[serde(default)]
    pub public: bool,
    /// A retired flavor is no longer offered. Sites that have it keep it.
    #[serde(default)]
    pub retired: bool,
    /// What a container of this flavor requests, and is limited to.
    pub resources: FlavorResources,
    /// Added to the pod's node selector.
    #[serde(default)]
    #[schemars(extend("maxProperties" = 32, "x-kubernetes-map-type" = "atomic"))]
    pub node_selector: BTreeMap<String, String>,
    /// Added to the pod's tolerations.
    #[serde(default)]
    #[schemars(length(max = 32), extend("x-kubernetes-list-type" = "atomic"))]
    pub tolerations: Vec<Toleration>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FlavorResources {
    /// Cores.
    pub cpu: Quantity,
    /// Memory, which includes what is used of the shared memory.
    pub memory: Quantity,
    /// GPUs. A fraction, such as "0.5", needs the module KubeShare.
    #[serde(default)]
    pub gpu: Quantity,
    /// The extended resource that `gpu` counts, such as nvidia.com/mig-1g.10gb. Absent: the platform's gpu.resource.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 317), regex(pattern = r"^[a-z0-9][-.a-z0-9]*/[A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?$"))]
    pub gpu_resource: Option<String>,
    /// For GPUs that are claimed through DRA, their DeviceClass, such as gpu.nvidia.com. It comes before gpuResource.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 253))]
    pub device_class_name: Option<String>,
    /// The size of a memory-backed /dev/shm.
    #[serde(default)]
    pub shared_memory: Quantity,
}

impl FlavorResources {
    /// What counts its GPUs, unless that is the platform's resource.
    pub fn counted_as(&self) -> Option<String> {
        self.device_class_name.as_deref().map(names::devices_of).or(self.gpu_resource.clone())
    }
}
