//! What one pod takes from a quota, by Kubernetes' own sums.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use k8s_openapi::api::{core::v1::LimitRange, node::v1::RuntimeClass};
use serde_json::json;

use super::{
    demand::{Demand, PodClass},
    devices::DeviceClaims,
};
use crate::core::api::{Json, Quantity, items_of};

/// No quota has this name: shared GPUs count only in the estimate.
pub(super) const SHARED_GPU: &str = "shared GPU";

/// By names such as `requests.cpu`.
pub(super) type Amounts = BTreeMap<String, Quantity>;

/// What the API server adds to a pod that is made from a template.
#[derive(Clone, Default)]
pub struct PodDefaults {
    /// From the project's LimitRanges, in the shape of a container's `resources`.
    pub container: Json,
    /// By the name of the RuntimeClass.
    pub overheads: HashMap<String, Json>,
    pub devices: DeviceClaims,
}

impl PodDefaults {
    pub fn of(ranges: &[Arc<LimitRange>], classes: &[Arc<RuntimeClass>]) -> Self {
        let mut container = json!({});
        // The first range to give a default wins.
        let items = ranges.iter().rev().flat_map(|range| &range.spec).flat_map(|spec| &spec.limits);
        for item in items.filter(|item| item.type_ == "Container") {
            for (key, amounts) in [("limits", &item.default), ("requests", &item.default_request)] {
                amounts.iter().flatten().for_each(|(name, amount)| container[key][name] = json!(amount));
            }
        }
        let overhead =
            |class: &Arc<RuntimeClass>| Some((class.metadata.name.clone()?, json!(class.overhead.as_ref()?.pod_fixed)));
        Self { container, overheads: classes.iter().filter_map(overhead).collect(), devices: DeviceClaims::default() }
    }

    pub fn with(&self, devices: &DeviceClaims) -> Self {
        Self { devices: devices.clone(), ..self.clone() }
    }
}

fn amounts(prefix: &str, map: &Json) -> impl Iterator<Item = (String, Quantity)> {
    let map = map.as_object().into_iter().flatten();
    map.filter_map(move |(name, amount)| Some((format!("{prefix}.{name}"), Quantity::of(amount)?)))
}

/// A limit stands for a request that is left out, and only then do the defaults count.
pub(super) fn of_container(resources: &Json, defaults: &Json) -> Amounts {
    let layers = [
        ("limits", &defaults["limits"]),
        ("requests", &defaults["requests"]),
        ("limits", &resources["limits"]),
        ("requests", &resources["limits"]),
        ("requests", &resources["requests"]),
    ];
    layers.into_iter().flat_map(|(prefix, map)| amounts(prefix, map)).collect()
}

fn combine(
    into: &mut Amounts,
    more: impl IntoIterator<Item = (String, Quantity)>,
    with: fn(Quantity, Quantity) -> Quantity,
) {
    for (name, amount) in more {
        let total = into.entry(name).or_default();
        *total = with(*total, amount);
    }
}

/// The most that the containers take at once. An init container runs beside the sidecars that came before it.
fn of_containers(spec: &Json, defaults: &Json) -> Amounts {
    let (mut running, mut peak) = (Amounts::new(), Amounts::new());
    for container in items_of(&spec["initContainers"]) {
        let mut with_it = running.clone();
        combine(&mut with_it, of_container(&container["resources"], defaults), Quantity::plus);
        if container["restartPolicy"] == "Always" {
            running.clone_from(&with_it);
        }
        combine(&mut peak, with_it, Quantity::max);
    }
    for container in items_of(&spec["containers"]) {
        combine(&mut running, of_container(&container["resources"], defaults), Quantity::plus);
    }
    combine(&mut running, peak, Quantity::max);
    running
}

/// The pod's own `resources`, which stand in place of its containers'. With any limit there, a request that is left
/// out is what the containers ask for, or else the limit.
fn of_pod_level(spec: &Json) -> Amounts {
    let resources = &spec["resources"];
    let mut own = of_container(&serde_json::json!({"limits": resources["limits"]}), &Json::Null);
    if !own.is_empty() {
        let asked = of_containers(spec, &Json::Null).into_iter();
        own.extend(asked.filter(|(name, _)| matches!(name.as_str(), "requests.cpu" | "requests.memory")));
    }
    own.extend(amounts("requests", &resources["requests"]));
    own
}

impl Demand {
    pub fn of_pod(metadata: &Json, spec: &Json, defaults: &PodDefaults) -> Self {
        let mut total = of_containers(spec, &defaults.container);
        total.extend(of_pod_level(spec));
        total.retain(|_, amount| *amount > Quantity::ZERO);
        let class = PodClass {
            is_terminating: !spec["activeDeadlineSeconds"].is_null(),
            is_best_effort: !total.keys().any(|name| matches!(name.split_once('.'), Some((_, "cpu" | "memory")))),
            has_ended: false,
        };
        let of_runtime = spec["runtimeClassName"].as_str().and_then(|name| defaults.overheads.get(name));
        let overhead = of_runtime.unwrap_or(&spec["overhead"]);
        let on_limits: Vec<_> = amounts("limits", overhead).filter(|(name, _)| total.contains_key(name)).collect();
        combine(&mut total, amounts("requests", overhead).chain(on_limits), Quantity::plus);
        total.insert("pods".to_owned(), Quantity::ONE);
        total.extend(
            defaults
                .devices
                .of_pod(metadata, spec)
                .into_iter()
                .map(|(name, count)| (format!("requests.{name}"), count)),
        );
        total.extend(
            Quantity::of(&metadata["labels"]["sharedgpu/gpu_request"]).map(|share| (SHARED_GPU.to_owned(), share)),
        );
        Self::of(class, total)
    }

    pub fn of_ended_pod() -> Self {
        Self::of(PodClass { has_ended: true, ..PodClass::default() }, [("pods".to_owned(), Quantity::ONE)])
    }
}
