//! A fresh control plane, and what every contender does with one.

use std::{
    collections::HashSet,
    fs,
    process::Command,
    time::{Duration, Instant},
};

use futures::{StreamExt, stream::BoxStream};
use kube::{
    Client, Config,
    config::{KubeConfigOptions, Kubeconfig},
};
use serde_json::{Value, json};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/.local/bench");
pub const CONNECTIONS: usize = 16;

pub fn shell(script: &str) -> String {
    let prelude = format!("DIR='{FOLDER}' GSP='{}'; . hack/lib.sh; use_cluster", env!("CARGO_BIN_EXE_gsp"));
    let mut bash = Command::new("bash");
    let output =
        bash.args(["-euo", "pipefail", "-c", &format!("{prelude}\n{script}")]).current_dir(ROOT).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A file of a running process under `/proc`, by the name that `hack/lib.sh` knows it by.
pub fn about(process: &str, file: &str) -> String {
    let recorded = fs::read_to_string(format!("{FOLDER}/{process}.pid")).unwrap();
    fs::read_to_string(format!("/proc/{}/{file}", recorded.split(' ').next().unwrap())).unwrap()
}

pub fn peak_mib(process: &str) -> f64 {
    mib(process, "VmHWM:")
}

/// A line of the process's status.
pub fn mib(process: &str, measure: &str) -> f64 {
    let kib = |line: &str| line.strip_prefix(measure)?.trim().strip_suffix(" kB")?.parse::<f64>().ok();
    about(process, "status").lines().find_map(kib).unwrap() / 1024.0
}

/// With no namespace, that of the whole cluster.
pub fn collection(kind: &str, namespace: &str) -> String {
    let root = match kind {
        "Site" | "GspProject" => "/apis/gsp.io/v1alpha1",
        "Deployment" => "/apis/apps/v1",
        "Job" => "/apis/batch/v1",
        "NetworkPolicy" => "/apis/networking.k8s.io/v1",
        "Application" => "/apis/argoproj.io/v1alpha1",
        "App" => "/apis/kro.run/v1alpha1",
        "Kustomization" => "/apis/kustomize.toolkit.fluxcd.io/v1",
        _ => "/api/v1",
    };
    let within = if namespace.is_empty() { String::new() } else { format!("/namespaces/{namespace}") };
    format!("{root}{within}/{}s", kind.to_lowercase().replace("policy", "policie"))
}

pub fn app_name(number: u32) -> String {
    format!("app-{number}")
}

/// The app's manifests with this in place of its name.
pub fn app_named(name: &str) -> String {
    include_str!("../app/site.yaml").replace("{{ site_name }}", name)
}

pub fn is_observed(deployment: &Value) -> bool {
    deployment["status"]["observedGeneration"] == deployment["metadata"]["generation"]
}

pub fn is_ready(site: &Value) -> bool {
    site["status"]["phase"] == "Ready"
}

pub fn site(name: &str, spec: &Value) -> Value {
    json!({"apiVersion": "gsp.io/v1alpha1", "kind": "Site", "metadata": {"name": name}, "spec": spec})
}

pub async fn seconds(work: impl Future) -> f64 {
    let started = Instant::now();
    work.await;
    started.elapsed().as_secs_f64()
}

/// The median and the 99th percentile of these times in seconds.
pub fn spread(mut samples: Vec<f64>) -> String {
    samples.sort_by(f64::total_cmp);
    let [median, p99] = [50, 99].map(|percent| samples[samples.len() * percent / 100 - 1] * 1000.0);
    format!("p99 **{p99:.0} ms**, median {median:.0} ms")
}

/// Does the work for each number below `count`, this many at a time.
pub async fn for_each(count: u32, at_once: usize, work: impl AsyncFn(u32)) {
    futures::stream::iter(0..count).for_each_concurrent(at_once, |number| work(number)).await;
}

pub struct Connection(Client);

impl Connection {
    pub async fn open(kubeconfig: &str) -> Self {
        let kubeconfig = Kubeconfig::read_from(format!("{FOLDER}/{kubeconfig}")).unwrap();
        let config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap();
        Self(Client::try_from(config).unwrap())
    }

    pub async fn send(&self, method: &str, path: &str, media: &str, body: &Value) -> String {
        let request =
            http::Request::builder().method(method).uri(path).header("content-type", format!("application/{media}"));
        self.0.request_text(request.body(body.to_string().into_bytes()).unwrap()).await.unwrap()
    }

    pub async fn create(&self, namespace: &str, object: &Value) -> String {
        self.send("POST", &collection(object["kind"].as_str().unwrap(), namespace), "json", object).await
    }

    pub async fn create_site(&self, namespace: &str, name: &str) -> String {
        self.create(namespace, &site(name, &json!({"templateRef": {"name": "app"}}))).await
    }

    pub async fn merge(&self, kind: &str, namespace: &str, name: &str, patch: &Value) -> String {
        self.send("PATCH", &format!("{}/{name}", collection(kind, namespace)), "merge-patch+json", patch).await
    }

    /// It resumes where it ended, since a busy API server closes a watch that has fallen behind.
    pub async fn watch(&self, kind: &str, namespace: &str) -> Watch {
        let (client, path) = (self.0.clone(), collection(kind, namespace));
        let list: Value =
            client.request(get(&path, "resourceVersion=0&fieldSelector=metadata.name=none")).await.unwrap();
        let lines = changes(&client, &path, version(&list)).await;
        let next = async |(client, path, mut lines, seen): (Client, String, BoxStream<'static, String>, String)| loop {
            let Some(line) = lines.next().await else {
                lines = changes(&client, &path, &seen).await;
                continue;
            };
            let event: Value = serde_json::from_str(&line).unwrap();
            let seen = version(&event["object"]).to_owned();
            break Some((event, (client, path, lines, seen)));
        };
        Watch(futures::stream::unfold((client, path, lines, version(&list).to_owned()), next).boxed())
    }
}

fn get(path: &str, query: &str) -> http::Request<Vec<u8>> {
    http::Request::get(format!("{path}?{query}")).body(Vec::new()).unwrap()
}

fn version(object: &Value) -> &str {
    object["metadata"]["resourceVersion"].as_str().unwrap_or_else(|| panic!("the watch failed: {object}"))
}

/// The lines of one watch request.
async fn changes(client: &Client, path: &str, version: &str) -> BoxStream<'static, String> {
    let events = client.request_stream(get(path, &format!("watch=1&timeoutSeconds=7200&resourceVersion={version}")));
    futures::AsyncBufReadExt::lines(Box::pin(events.await.unwrap())).map(Result::unwrap).boxed()
}

pub struct Watch(pub BoxStream<'static, Value>);

impl Watch {
    /// Returns once this many different objects have been made or changed to be as wanted.
    pub async fn until(&mut self, count: u32, wanted: impl Fn(&Value) -> bool) {
        self.count(count, |event| event["type"] != "DELETED" && wanted(&event["object"])).await;
    }

    pub async fn until_gone(&mut self, count: u32) {
        self.count(count, |event| event["type"] == "DELETED").await;
    }

    async fn count(&mut self, count: u32, counts: impl Fn(&Value) -> bool) {
        let mut seen = HashSet::new();
        while seen.len() < count as usize {
            let event = tokio::time::timeout(Duration::from_mins(4), self.0.next()).await;
            let stuck =
                || shell("kubectl -n burst get quota,sites,deployments -o wide | grep -v 'True\\|1/1' | head -n 100");
            let event = event.unwrap_or_else(|_| panic!("nothing happens:\n{}", stuck())).expect("the watch ended");
            if counts(&event) {
                seen.insert(event["object"]["metadata"]["uid"].to_string());
            }
        }
    }
}

pub struct Cluster {
    pub admin: Connection,
}

impl Cluster {
    pub async fn start() -> Self {
        shell(
            "hack/control-plane.sh stop $DIR; rm -rf \"$DIR\"; OWN_NETWORK=1 hack/control-plane.sh start $DIR
            for name in burst calm; do kubectl create namespace $name; done
            await apiserver kubectl -n calm get serviceaccount default; sleep 2",
        );
        Self { admin: Connection::open("kubeconfig").await }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        shell("halt peer source kueue; hack/argocd.sh stop $DIR; SIGNAL=KILL hack/control-plane.sh stop $DIR");
    }
}
