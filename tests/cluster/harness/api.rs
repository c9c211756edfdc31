//! Blocking requests to the API server, as its admin.

use std::{process::Command, sync::LazyLock};

use kube::{
    Client, Config,
    config::{KubeConfigOptions, Kubeconfig},
};
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::common::{GSP, Outcome, ROOT, run};

pub static FOLDER: LazyLock<String> =
    LazyLock::new(|| std::env::var("GSP_TEST_CLUSTER").expect("these tests need a control plane: run `make test`"));

static CONNECTION: LazyLock<(Runtime, Client)> = LazyLock::new(|| {
    let runtime = Runtime::new().unwrap();
    let client = runtime.block_on(client("kubeconfig"));
    (runtime, client)
});

pub fn runtime() -> &'static Runtime {
    &CONNECTION.0
}

pub async fn client(kubeconfig: &str) -> Client {
    let kubeconfig = Kubeconfig::read_from(format!("{}/{kubeconfig}", *FOLDER)).unwrap();
    Client::try_from(Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap()).unwrap()
}

/// Serves on loopback until the tests end, and returns the host and port.
pub fn serve(routes: axum::Router) -> String {
    let runtime = runtime();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let host = listener.local_addr().unwrap().to_string();
    runtime.spawn(async { axum::serve(listener, routes).await });
    host
}

/// The answer's text, or the code and message of a refusal.
pub fn send(method: &str, path: &str, content_type: &str, body: String) -> Result<String, (u16, String)> {
    let request = http::Request::builder()
        .method(method)
        .uri(path)
        .header("content-type", content_type)
        .body(body.into_bytes())
        .unwrap();
    let (runtime, client) = &*CONNECTION;
    runtime.block_on(client.request_text(request)).map_err(|error| match error {
        kube::Error::Api(status) => (status.code, status.message),
        other => panic!("{method} {path}: {other}"),
    })
}

pub fn request(method: &str, path: &str, content_type: &str, body: &Value) -> Result<Value, (u16, String)> {
    let body = if body.is_null() { String::new() } else { body.to_string() };
    send(method, path, content_type, body).map(|text| serde_json::from_str(&text).unwrap())
}

/// The kind's API version, and whether it is namespaced. Any other kind is a test's own.
fn served(kind: &str) -> (&'static str, bool) {
    match kind {
        "Namespace" | "PersistentVolume" | "Node" => ("v1", false),
        "ConfigMap"
        | "Secret"
        | "Service"
        | "ServiceAccount"
        | "Pod"
        | "PersistentVolumeClaim"
        | "Event"
        | "LimitRange"
        | "ResourceQuota" => ("v1", true),
        "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" => ("apps/v1", true),
        "Job" | "CronJob" => ("batch/v1", true),
        "HorizontalPodAutoscaler" => ("autoscaling/v2", true),
        "NetworkPolicy" | "Ingress" => ("networking.k8s.io/v1", true),
        "Lease" => ("coordination.k8s.io/v1", true),
        "Role" | "RoleBinding" => ("rbac.authorization.k8s.io/v1", true),
        "ClusterRole" => ("rbac.authorization.k8s.io/v1", false),
        "CustomResourceDefinition" => ("apiextensions.k8s.io/v1", false),
        "RayCluster" | "RayJob" | "RayService" => ("ray.io/v1", true),
        "PyTorchJob" | "TFJob" => ("kubeflow.org/v1", true),
        "JobSet" => ("jobset.x-k8s.io/v1alpha2", true),
        "LeaderWorkerSet" => ("leaderworkerset.x-k8s.io/v1", true),
        "ScaledObject" => ("keda.sh/v1alpha1", true),
        "Workload" | "LocalQueue" => ("kueue.x-k8s.io/v1beta2", true),
        "ClusterQueue" | "ResourceFlavor" => ("kueue.x-k8s.io/v1beta2", false),
        "ResourceSlice" | "DeviceClass" => ("resource.k8s.io/v1", false),
        "ResourceClaim" | "ResourceClaimTemplate" => ("resource.k8s.io/v1", true),
        _ if kind.starts_with("Validating") => ("admissionregistration.k8s.io/v1", false),
        _ if kind == "Site" || kind.starts_with("Gsp") => {
            ("gsp.io/v1alpha1", ["Site", "GspMembership", "GspQueue"].contains(&kind))
        }
        _ => ("test.example/v1", true),
    }
}

pub fn api_version(kind: &str) -> &'static str {
    served(kind).0
}

pub fn path(kind: &str, namespace: &str, name: &str) -> String {
    let (version, namespaced) = served(kind);
    let root = if version == "v1" { "/api" } else { "/apis" };
    let scope = if namespaced { format!("/namespaces/{namespace}") } else { String::new() };
    let plural = format!("{}s", kind.to_lowercase()).replace("policys", "policies").replace("sss", "sses");
    format!("{root}/{version}{scope}/{plural}/{name}").trim_end_matches('/').to_owned()
}

/// Runs a script with `kubectl`, `helm` and `gsp` on its path, pointed at the test cluster.
pub fn shell(script: &str, folder: &str, kubeconfig: &str) -> Outcome {
    let tools = format!("{ROOT}/.local/cluster-tools/bin:{ROOT}/.local/deploy-tools/bin");
    let path = format!("{}:{tools}:{}", GSP.trim_end_matches("/gsp"), std::env::var("PATH").unwrap());
    run(
        Command::new("bash")
            .args(["-euo", "pipefail", "-c", script])
            .current_dir(folder)
            .env("PATH", path)
            .env("KUBECONFIG", kubeconfig),
        "",
    )
}
