//! `GspPlatform`: what this cluster offers to templates.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Notices, PlatformStatus, Quantity};

/// The platform's features and addresses. The operator calls no address but these, and those in OpenStack's catalog.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gsp.io",
    version = "v1alpha1",
    kind = "GspPlatform",
    category = "gsp",
    status = "PlatformStatus",
    doc = "What this cluster offers to templates. Optional; there is one, named default.",
    printcolumn(name = "Modules", type_ = "string", json_path = ".spec.modules"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    validation = kube::core::Rule::new("self.metadata.name == 'default'").message("the GspPlatform must be named default")
)]
#[serde(rename_all = "camelCase", default)]
pub struct PlatformSpec {
    /// The modules that packages may ask for in metadata.yaml.
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "set"))]
    pub modules: Vec<Module>,
    /// The addresses that the label `public_ip` gives out.
    #[serde(rename = "publicIPs")]
    #[schemars(length(max = 1024), inner(length(min = 1, max = 253)), extend("x-kubernetes-list-type" = "set"))]
    pub public_ips: Vec<String>,
    /// The ports that the label `ipvs` gives out.
    pub ports: Ports,
    /// How nodes tell of their GPUs.
    pub gpu: Gpu,
    /// Where images are listed from. The first is the default.
    #[schemars(length(max = 32), extend("x-kubernetes-list-type" = "atomic"))]
    pub registries: Vec<Registry>,
    /// Gives each project's volume from a StorageClass, in place of ceph.projectVolume. A project keeps the one it has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_storage: Option<ProjectStorage>,
    /// Storage in Ceph.
    pub ceph: Ceph,
    /// The cloud that runs `vm` packages, and that some labels list from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub openstack: Option<OpenStack>,
    /// Where the use of GPUs is read, for idle stops and for the portal's charts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metrics: Option<Metrics>,
    /// Where people reach the portal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub portal: Option<Portal>,
    /// Who else may connect to Sites' pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<Network>,
    /// Where people are told that their work has started, has ended or stops soon.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notices: Option<Notices>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectStorage {
    /// A class whose volumes several nodes can mount at once, such as one of NFS.
    #[schemars(length(min = 1, max = 253))]
    pub storage_class_name: String,
    /// Of each new project's claim, which holds its homes and its shared folder.
    pub size: Quantity,
    /// ReadWriteMany, or ReadWriteOnce in a cluster of one node.
    #[serde(default)]
    pub access_mode: AccessMode,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub enum AccessMode {
    #[default]
    ReadWriteMany,
    ReadWriteOnce,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Network {
    /// Selectors of namespaces whose pods every Site admits, such as that of Prometheus.
    #[schemars(length(max = 64), extend("x-kubernetes-list-type" = "atomic"))]
    pub allow_from: Vec<LabelSelector>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Metrics {
    /// Prometheus' address, without /api/v1.
    #[schemars(length(max = 512), regex(pattern = r"^https?://[^/@?#\s]+(/[^?#\s]*)?$"))]
    pub prometheus_url: String,
    /// PromQL giving one series for each GPU in use, in percent, with the labels namespace and pod. Absent: DCGM's series.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 4096))]
    pub gpu_query: Option<String>,
    /// PEM certificates to trust in place of the system's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 65536))]
    pub ca_bundle: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Portal {
    /// Its scheme, host and port. The command line sends a member's token there for what they may not read themselves.
    #[schemars(length(max = 512), regex(pattern = r"^https?://[^/@?#\s]+/?$"))]
    pub url: String,
    /// The portal serves each exposed Site at one label under this domain, with the scheme and port of its own url.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(
        length(max = 189),
        regex(pattern = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$")
    )]
    pub apps_domain: Option<String>,
}

impl Portal {
    pub fn app_url(&self, label: &str) -> Option<String> {
        let own: http::Uri = self.url.parse().ok()?;
        let port = own.port().map(|port| format!(":{port}")).unwrap_or_default();
        Some(format!("{}://{label}.{}{port}", own.scheme()?, self.apps_domain.as_ref()?))
    }
}

impl GspPlatform {
    pub const NAME: &str = "default";
}

impl Default for PlatformSpec {
    fn default() -> Self {
        Self {
            modules: vec![Module::IaaSVM, Module::NativeResource],
            public_ips: Vec::new(),
            ports: Ports::default(),
            gpu: Gpu::default(),
            registries: Vec::new(),
            project_storage: None,
            ceph: Ceph::default(),
            openstack: None,
            metrics: None,
            portal: None,
            network: None,
            notices: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Module {
    IaaSVM,
    KubeShare,
    NativeResource,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[schemars(extend("x-kubernetes-validations" = [{"rule": "self.first <= self.last", "message": "first may not be above last"}]))]
pub struct Ports {
    /// The lowest port.
    #[schemars(range(min = 1, max = 65535))]
    pub first: i32,
    /// The highest port.
    #[schemars(range(min = 1, max = 65535))]
    pub last: i32,
    /// How many ports one project may hold.
    #[schemars(range(min = 0, max = 65535))]
    pub per_project: i32,
}

impl Default for Ports {
    fn default() -> Self {
        Self { first: 50000, last: 60000, per_project: 500 }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Gpu {
    /// The extended resource that counts GPUs.
    #[schemars(length(min = 1, max = 317))]
    pub resource: String,
    /// The node label that names the card.
    #[schemars(length(min = 1, max = 317))]
    pub product_label: String,
    /// The short name to show for each value of that label. Any other card shows as Unknown.
    #[schemars(extend("maxProperties" = 256))]
    pub names: BTreeMap<String, String>,
}

impl Gpu {
    /// Whether the resource is GPUs: whole ones, MIG slices or shared cards, as NVIDIA's plugin and driver name them.
    pub fn counts(&self, resource: &str) -> bool {
        let is_slice =
            self.resource.split_once('/').is_some_and(|(vendor, _)| resource.starts_with(&format!("{vendor}/mig-")));
        let is_claimed =
            super::names::device_class_of(resource).is_some_and(|it| it.contains("gpu") || it.starts_with("mig."));
        resource.strip_suffix(".shared").unwrap_or(resource) == self.resource || is_slice || is_claimed
    }

    /// Sharing or slicing a card adds to its product's name.
    pub fn name_of(&self, product: &str) -> Option<&str> {
        let card = product.split("-MIG-").next().unwrap_or(product).trim_end_matches("-SHARED");
        self.names.get(product).or_else(|| self.names.get(card)).map(String::as_str)
    }
}

impl Default for Gpu {
    fn default() -> Self {
        Self {
            resource: "nvidia.com/gpu".into(),
            product_label: "nvidia.com/gpu.product".into(),
            names: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Registry {
    /// The registry's scheme, host and port.
    #[schemars(length(max = 512), regex(pattern = r"^https?://[^/@?#\s]+/?$"))]
    pub url: String,
    /// Harbor, for its own API, or Oci, for the distribution API with its catalog.
    #[serde(default)]
    pub kind: RegistryKind,
    /// The only repositories to offer, as in `ml/torch`. An Oci registry that has no catalog, or hides it, needs them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(
        length(max = 1000),
        inner(length(max = 255), regex(pattern = r"^[a-z0-9][a-z0-9._-]*(/[a-z0-9][a-z0-9._-]*)*$"))
    )]
    pub repositories: Vec<String>,
    /// The scheme, host and port of the registry's token service, if that is elsewhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 512), regex(pattern = r"^https?://[^/@?#\s]+/?$"))]
    pub auth_url: Option<String>,
    /// PEM certificates to trust in place of the system's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 65536))]
    pub ca_bundle: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum RegistryKind {
    #[default]
    Harbor,
    Oci,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ceph {
    /// The spec of each project's PersistentVolume, as Jinja that sees `project_name`. The label `ceph_project`
    /// needs it, or projectStorage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 16384))]
    pub project_volume: Option<String>,
    /// The S3 gateway that the label `bucket_list` asks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 512), regex(pattern = r"^https?://[^/@?#\s]+/?$"))]
    pub s3_endpoint: Option<String>,
    /// PEM certificates to trust for the gateway, in place of the system's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 65536))]
    pub ca_bundle: Option<String>,
    /// The spec of a bucket's PersistentVolume, as Jinja that sees `project_name` and `bucket`. The shorthand
    /// `buckets` needs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 16384))]
    pub bucket_volume: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenStack {
    /// Keystone's address, with or without /v3.
    #[schemars(length(max = 512), regex(pattern = r"^https?://[^/@?#\s]+(/[^?#\s]*)?$"))]
    pub auth_url: String,
    /// The region. It may be left out where there is only one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 255))]
    pub region: Option<String>,
    /// Which of each service's addresses in the catalog to call: Public or Internal.
    #[serde(default)]
    pub interface: Interface,
    /// PEM certificates to trust for all of the cloud's services, in place of the system's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 65536))]
    pub ca_bundle: Option<String>,
    /// The GPU types in each availability zone, such as V100. OpenStack does not show them to a project.
    #[serde(default, rename = "zoneGPUs")]
    #[schemars(extend("maxProperties" = 256, "x-kubernetes-map-type" = "atomic"))]
    #[schemars(extend("additionalProperties" = {"type": "array", "maxItems": 32, "x-kubernetes-list-type": "atomic", "items": {"type": "string", "pattern": "^[^(),]{1,64}$"}}))]
    pub zone_gpus: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub enum Interface {
    #[default]
    Public,
    Internal,
}
