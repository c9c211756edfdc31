//! `GspPlatform`: what this cluster offers to templates.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The platform's features and addresses.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gsp.io",
    version = "v1alpha1",
    kind = "GspPlatform",
    category = "gsp",
    doc = "What this cluster offers to templates. Optional; there is one, named default.",
    printcolumn(name = "Modules", type_ = "string", json_path = ".spec.modules"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    validation = kube::core::Rule::new("self.metadata.name == 'default'").message("the GspPlatform must be named default")
)]
#[serde(rename_all = "camelCase")]
pub struct PlatformSpec {
    /// The modules that packages may ask for in metadata.yaml.
    #[serde(default = "default_modules")]
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "set"))]
    pub modules: Vec<Module>,
    /// Storage in Ceph.
    #[serde(default)]
    pub ceph: Ceph,
}

impl GspPlatform {
    pub const NAME: &str = "default";
}

impl Default for PlatformSpec {
    fn default() -> Self {
        Self { modules: default_modules(), ceph: Ceph::default() }
    }
}

fn default_modules() -> Vec<Module> {
    vec![Module::IaaSVM, Module::NativeResource]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Module {
    IaaSVM,
    KubeShare,
    NativeResource,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ceph {
    /// The spec of each project's PersistentVolume, as Jinja that sees `project_name`. The label `ceph_project`
    /// needs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 16384))]
    pub project_volume: Option<String>,
}
