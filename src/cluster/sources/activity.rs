//! How busy the cluster's pods are, and which Sites people use. Each reading is one request for all of them.

use std::{collections::HashMap, time::Duration};

use k8s_openapi::{api::core::v1::ConfigMap, apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::{Api, Client};
use serde::Deserialize;

use super::{Unlisted, http::Service};
use crate::cluster::runtime::timed;
use crate::core::api::{Key, Metrics, Quantity, names};

#[derive(Deserialize)]
struct PodMetricsList {
    items: Vec<PodMetrics>,
}

#[derive(Deserialize)]
struct PodMetrics {
    metadata: Named,
    timestamp: Option<Time>,
    #[serde(default)]
    containers: Vec<ContainerMetrics>,
}

#[derive(Deserialize)]
struct Named {
    namespace: String,
    name: String,
}

#[derive(Deserialize)]
struct ContainerMetrics {
    #[serde(default)]
    usage: HashMap<String, String>,
}

/// By pod: the cores in use, and when that was measured.
pub async fn cpu(client: &Client) -> Result<HashMap<Key, (Quantity, Timestamp)>, Unlisted> {
    let unavailable =
        |why: &dyn std::fmt::Display| Unlisted::Unavailable(format!("metrics.k8s.io cannot be read: {why}"));
    let request = http::Request::get("/apis/metrics.k8s.io/v1beta1/pods").body(Vec::new());
    let list = timed(client.request::<PodMetricsList>(request.map_err(|error| unavailable(&error))?)).await;
    let list = list.map_err(|error| match error.code() {
        Some(404) => unavailable(&"the cluster does not serve it; install metrics-server"),
        _ => unavailable(&error),
    })?;
    let of_pod = |pod: PodMetrics| {
        let cores = pod.containers.iter().map(|container| Quantity::parse(container.usage.get("cpu")?));
        let cores = cores.reduce(|sum, cores| Some(sum?.plus(cores?)))??;
        Some((Key::new(&pod.metadata.namespace, &pod.metadata.name), (cores, pod.timestamp?.0)))
    };
    Ok(list.items.into_iter().filter_map(of_pod).collect())
}

#[derive(Deserialize)]
struct QueryAnswer {
    data: Vector,
    /// Thanos and its like say here that a part of the data is missing.
    #[serde(default)]
    warnings: Vec<String>,
}

#[derive(Deserialize)]
struct Vector {
    result: Vec<Series>,
}

#[derive(Deserialize)]
struct Series {
    metric: HashMap<String, String>,
    value: (f64, String),
}

/// A MIG slice has only the second series. One that has had no sample within the window is absent.
fn dcgm_query(window: Duration) -> String {
    let peak = |series| format!("max_over_time({series}[{}s])", window.as_secs());
    let both = format!("{} or 100 * {}", peak("DCGM_FI_DEV_GPU_UTIL"), peak("DCGM_FI_PROF_GR_ENGINE_ACTIVE"));
    format!("max by (namespace, pod, exported_namespace, exported_pod, UUID, gpu, GPU_I_ID) ({both})")
}

/// By pod: the highest use of each of its GPUs within the window, in percent.
pub async fn gpus(metrics: Option<&Metrics>, window: Duration) -> Result<HashMap<Key, Vec<f64>>, Unlisted> {
    let metrics =
        metrics.ok_or_else(|| Unlisted::NotSetUp("GspPlatform/default has no spec.metrics.prometheusUrl".into()))?;
    let service = Service::new("prometheus", &metrics.prometheus_url, metrics.ca_bundle.as_deref())?;
    let query = metrics.gpu_query.clone().unwrap_or_else(|| dcgm_query(window));
    let answer =
        service.send(service.client.get(service.at(["api", "v1", "query"])).query(&[("query", query)])).await?;
    if !answer.status.is_success() {
        return Err(service.failure(format!("{} for the query of GPUs", answer.status)));
    }
    let QueryAnswer { data, warnings } = service.json(&answer, "the query of GPUs")?;
    if let Some(warning) = warnings.first() {
        return Err(service.failure(format!("its answer may be partial: {warning}")));
    }
    let mut by_pod = HashMap::<_, Vec<_>>::new();
    for Series { metric, value: (_, percent) } in data.result {
        // Prometheus gives the plain names to the exporter's own pod, unless it is told to honour the exporter's labels.
        let label = |name| metric.get(&format!("exported_{name}")).or_else(|| metric.get(name));
        if let (Some(namespace), Some(pod), Ok(percent)) = (label("namespace"), label("pod"), percent.parse()) {
            by_pod.entry(Key::new(namespace, pod)).or_default().push(percent);
        }
    }
    Ok(by_pod)
}

/// By a Site's UID: when a person last used it through the portal, if that was lately.
pub async fn visits(client: &Client) -> Result<HashMap<String, Timestamp>, Unlisted> {
    let record = timed(Api::<ConfigMap>::default_namespaced(client.clone()).get_opt(names::VISITS)).await;
    let record = record
        .map_err(|error| Unlisted::Unavailable(format!("ConfigMap/{} cannot be read: {error}", names::VISITS)))?;
    let entries = record.and_then(|record| record.data).into_iter().flatten();
    Ok(entries.filter_map(|(uid, time)| Some((uid, time.parse().ok()?))).collect())
}
