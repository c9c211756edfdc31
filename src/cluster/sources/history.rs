//! How much of their GPUs and memory some pods have used over the last hour, from Prometheus.

use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;

use super::{Unlisted, http::Service};
use crate::core::api::Metrics;

pub const SECONDS: i64 = 3600;
pub const STEP: i64 = 30;
/// A longer query could be refused.
const MOST_PODS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    /// The mean of its GPUs, in percent.
    Gpu,
    /// These two are sums, in bytes.
    GpuMemory,
    Memory,
}

#[derive(Deserialize)]
struct Answer {
    data: Matrix,
}

#[derive(Deserialize)]
struct Matrix {
    result: Vec<Series>,
}

#[derive(Deserialize)]
struct Series {
    values: Vec<(f64, String)>,
}

/// Kubernetes' names hold nothing that PromQL reads, but for a dot in a pattern.
fn query(measure: Measure, metrics: &Metrics, namespace: &str, pods: &[&str]) -> String {
    let names = pods.join("|").replace('.', "[.]");
    let selectors = ["", "exported_"].map(|of| format!("{of}namespace=\"{namespace}\",{of}pod=~\"{names}\""));
    let dcgm = |series: &str| {
        format!("max by (UUID, gpu, GPU_I_ID) ({series}{{{}}} or {series}{{{}}})", selectors[0], selectors[1])
    };
    match (measure, &metrics.gpu_query) {
        (Measure::Gpu, None) => {
            format!("avg({} or 100 * {})", dcgm("DCGM_FI_DEV_GPU_UTIL"), dcgm("DCGM_FI_PROF_GR_ENGINE_ACTIVE"))
        }
        (Measure::Gpu, Some(own)) => {
            let mark = format!("label_replace(({own}\n), \"its\", \"yes\", \"pod\", \"{names}\")");
            let wanted = format!(
                "label_replace(label_replace(vector(1), \"its\", \"yes\", \"\", \"\"), \"namespace\", \"{namespace}\", \"\", \"\")"
            );
            format!("avg({mark} and on (its, namespace) {wanted})")
        }
        (Measure::GpuMemory, _) => format!("sum({}) * 1048576", dcgm("DCGM_FI_DEV_FB_USED")),
        (Measure::Memory, _) => {
            let own =
                format!("container_memory_working_set_bytes{{{},container!=\"\",container!=\"POD\"}}", selectors[0]);
            format!("sum(max by (pod, container) ({own}))")
        }
    }
}

/// Each sample has its seconds since the start of that hour. It is empty if there is no such series.
pub async fn read(
    measure: Measure,
    metrics: &Metrics,
    namespace: &str,
    pods: &[&str],
) -> Result<Vec<(f64, f64)>, Unlisted> {
    let service = Service::new("prometheus", &metrics.prometheus_url, metrics.ca_bundle.as_deref())?;
    let (end, query) =
        (Timestamp::now().as_second(), query(measure, metrics, namespace, &pods[..pods.len().min(MOST_PODS)]));
    let range = [("start", end - SECONDS), ("end", end), ("step", STEP)];
    let request = service.client.get(service.at(["api", "v1", "query_range"])).query(&[("query", query)]).query(&range);
    let Answer { data } = service.json(&service.send(request).await?, "the query of a Site's use")?;
    #[expect(clippy::cast_precision_loss, reason = "it is a time")]
    let sample = |(time, value): (f64, String)| {
        Some((time - (end - SECONDS) as f64, value.parse().ok().filter(|it: &f64| it.is_finite())?))
    };
    Ok(data.result.into_iter().take(1).flat_map(|series| series.values).filter_map(sample).collect())
}
