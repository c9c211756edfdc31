//! A flavor as the template sees it, and the `flavor` shorthand.

use serde_json::json;

use super::{
    Flaw, Input, Manifest,
    additions::{Additions, append_new, map_at},
    devices::{claim_template, claims_named_in},
};
use crate::core::api::{FlavorResources, FlavorSpec, Json, JsonMap, Module, Quantity, names};
use crate::core::jinja::{Named, Value};

fn unknown(name: &str) -> String {
    format!(
        "the flavor {name:?} is not that of a parameter with a flavor label; for `gsp render`, give its GspFlavor with -f"
    )
}

pub fn value(name: &str, input: &Input) -> Value {
    let attributes = input.flavors.get(name).ok_or_else(|| unknown(name)).map(|flavor| {
        let FlavorResources { cpu, memory, gpu, shared_memory, .. } = flavor.resources;
        let amounts = amounts(flavor, &input.platform.gpu.resource);
        json!({
            "name": name,
            "displayName": flavor.display_name.as_deref().unwrap_or(name),
            "cpu": cpu.number(),
            "gpu": gpu.number(),
            "gpuResource": gpu_resource(flavor, &input.platform.gpu.resource),
            "memory": memory,
            "sharedMemory": shared_memory,
            "resources": {"requests": amounts, "limits": amounts},
        })
    });
    Named { name: name.to_owned(), attributes }.into_value()
}

fn gpu_resource<'a>(flavor: &'a FlavorSpec, usual: &'a str) -> &'a str {
    flavor.resources.gpu_resource.as_deref().unwrap_or(usual)
}

/// A fraction of a GPU is no resource that Kubernetes can count.
pub fn amounts(flavor: &FlavorSpec, usual_gpu: &str) -> JsonMap {
    let FlavorResources { cpu, memory, gpu, .. } = flavor.resources;
    let mut amounts = JsonMap::from_iter([("cpu".to_owned(), json!(cpu)), ("memory".to_owned(), json!(memory))]);
    let is_requested = gpu.whole() > Some(0) && flavor.resources.device_class_name.is_none();
    amounts.extend(is_requested.then(|| (gpu_resource(flavor, usual_gpu).to_owned(), json!(gpu))));
    amounts
}

/// The class of the GPUs that it claims through DRA.
pub fn device_class(flavor: &FlavorSpec) -> Option<&str> {
    flavor.resources.device_class_name.as_deref().filter(|_| flavor.resources.gpu.whole() > Some(0))
}

fn claim_template_name(flavor: &str, input: &Input) -> String {
    format!("{}-gpus-{}", input.identity.site_name, &names::digest(flavor)[..8])
}

/// One for each flavor that claims its GPUs and that a container has.
pub(super) fn claim_templates(objects: &[Manifest], input: &Input) -> Vec<Result<Manifest, Flaw>> {
    let mut flavors: Vec<_> = input.flavors.iter().collect();
    flavors.sort_by_key(|(name, _)| *name);
    let template = |(name, flavor): (&String, &FlavorSpec)| {
        let (class, name) = (device_class(flavor)?, claim_template_name(name, input));
        let user = objects.iter().find(|object| claims_named_in(&object.body).iter().any(|id| id.name == name))?;
        Some(Manifest::of(claim_template(&name, class, flavor.resources.gpu), user.offset, input))
    };
    flavors.into_iter().filter_map(template).collect()
}

pub fn expand(name: &str, container: &mut JsonMap, pod: &mut Additions, input: &Input) -> Result<(), String> {
    let flavor = input.flavors.get(name).ok_or_else(|| unknown(name))?;
    for side in ["requests", "limits"] {
        map_at(map_at(container, "resources")?, side)?.extend(amounts(flavor, &input.platform.gpu.resource));
    }
    let FlavorResources { gpu, shared_memory, .. } = flavor.resources;
    if gpu.whole().is_none() {
        if input.package.metadata.module != Module::KubeShare || gpu > Quantity::ONE {
            return Err(format!(
                "the flavor {name} has {} GPUs; only a package of module KubeShare may use a fraction, of one GPU",
                gpu.decimal()
            ));
        }
        pod.labels.extend(
            ["sharedgpu/gpu_request", "sharedgpu/gpu_limit"].map(|label| (label.to_owned(), Json::from(gpu.decimal()))),
        );
        pod.scheduler = Some("kubeshare-scheduler");
    }
    if device_class(flavor).is_some() {
        let claim = format!("gpus-{}", pod.device_claims.len());
        append_new(map_at(container, "resources")?, "claims", vec![json!({"name": claim})])?;
        pod.device_claims.push(json!({"name": claim, "resourceClaimTemplateName": claim_template_name(name, input)}));
    }
    if shared_memory > Quantity::ZERO {
        let volume = names::derived("shm", name);
        pod.volumes.push(json!({"name": volume, "emptyDir": {"medium": "Memory", "sizeLimit": shared_memory}}));
        append_new(container, "volumeMounts", vec![json!({"name": volume, "mountPath": "/dev/shm"})])?;
    }
    pod.node_selector.extend(flavor.node_selector.clone());
    pod.tolerations.extend(flavor.tolerations.iter().map(|toleration| json!(toleration)));
    Ok(())
}
