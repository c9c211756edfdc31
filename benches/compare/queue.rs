//! One decision at a large scale, and the same Jobs and quotas under a pool and under Kueue.

use std::time::Instant;

use futures::StreamExt;
use gsp_operator::internals::LargeQueue;
use serde_json::{Value, json};

use crate::{
    cluster::{CONNECTIONS, Cluster, Connection, app_name, for_each, peak_mib, seconds, shell, site, spread},
    operator::Operator,
    row,
};

const GPUS: u32 = 256;
const JOBS: u32 = 512;
const TURNS: usize = 200;

pub fn one_decision() {
    let queue = LargeQueue::new().unwrap();
    let measure = |work: &dyn Fn()| {
        let started = Instant::now();
        work();
        started.elapsed().as_secs_f64()
    };
    let [judged, granted, warned] = queue.decide();
    let times = spread((0..200).map(|_| measure(&|| _ = std::hint::black_box(queue.decide()))).collect());
    row(
        "One decision over 4096 GPUs and 200 projects",
        &format!("{times}; {judged} judged, {granted} granted, {warned} warned"),
        "20 ms",
    );
    let time = measure(&|| _ = std::hint::black_box(queue.survey()));
    row("Their places and expected starts", &format!("{time:.2} s, with a time for {}", queue.survey()), "");
}

fn job(name: &str) -> Value {
    let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "app", "resources": {"limits": {"nvidia.com/gpu": 1}}}]});
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": {"template": {"spec": pod}}})
}

/// The seconds until each GPU has a pod; and for each turn, from one pod's end until the next is made.
async fn play(admin: &Connection, submission: impl Fn(&str) -> Value) -> (f64, Vec<f64>) {
    let mut pods = admin.watch("Pod", "burst").await;
    let mut next_pod = async || loop {
        let event = pods.0.next().await.unwrap();
        if event["type"] == "ADDED" {
            break event["object"]["metadata"]["name"].as_str().unwrap().to_owned();
        }
    };
    let (mut running, mut turns) = (Vec::new(), Vec::new());
    let submit = async |number| drop(admin.create("burst", &submission(&app_name(number))).await);
    let admitted = seconds(async {
        for _ in 0..GPUS {
            running.push(next_pod().await);
        }
    });
    let (admitted, ()) = tokio::join!(admitted, for_each(JOBS, CONNECTIONS, submit));
    tokio::time::sleep(std::time::Duration::from_secs(20)).await;
    for pod in &running[..TURNS] {
        let (status, end) = (format!("{pod}/status"), json!({"status": {"phase": "Succeeded"}}));
        turns.push(seconds(async { tokio::join!(admin.merge("Pod", "burst", &status, &end), next_pod()) }).await);
    }
    assert_eq!(
        shell("kubectl -n burst get pods --field-selector status.phase=Pending -o name").lines().count(),
        GPUS as usize
    );
    (admitted, turns)
}

fn apply(objects: &[Value]) {
    for object in objects {
        drop(shell(&format!("kubectl apply -f - <<'END'\n{object}\nEND")));
    }
}

async fn under_a_pool() -> (f64, Vec<f64>, f64) {
    let operator = Operator::start().await;
    let files = json!({"metadata.yaml": "version: 1\ncontainer_type: docker\nresource_definitions: []", "site.yaml": format!("resources: [{:#}]", job("{{ site_name }}"))});
    apply(&[
        json!({"apiVersion": "gsp.io/v1alpha1", "kind": "GspTemplate", "metadata": {"name": "job"}, "spec": {"files": files}}),
    ]);
    shell(&format!(
        "hack/simulate-gpus.sh A100 {} 8; kubectl apply -f examples/pool.yaml; kubectl wait --for condition=Ready gsptemplate/job
        kubectl wait --for jsonpath='{{.status.capacity}}'={GPUS} gsppool/gpus",
        GPUS / 8
    ));
    let (admitted, turns) = play(operator.admin(), |name| site(name, &json!({"templateRef": {"name": "job"}}))).await;
    (admitted, turns, operator.peak_mib())
}

async fn under_kueue() -> (f64, Vec<f64>, f64) {
    let cluster = Cluster::start().await;
    shell("GSP_TEST_CLUSTER=$DIR hack/controllers.sh --only-kueue");
    let object = |kind: &str, namespace: &str, spec: Value| json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": "gpus", "namespace": namespace}, "spec": spec});
    let flavors = json!([{"name": "gpus", "resources": [{"name": "nvidia.com/gpu", "nominalQuota": GPUS}]}]);
    let quota = json!({"namespaceSelector": {}, "resourceGroups": [{"coveredResources": ["nvidia.com/gpu"], "flavors": flavors}]});
    apply(&[
        object("ResourceFlavor", "", json!({})),
        object("ClusterQueue", "", quota),
        object("LocalQueue", "burst", json!({"clusterQueue": "gpus"})),
    ]);
    shell("kubectl -n burst wait --for condition=Active localqueue/gpus");
    let queued = |name: &str| {
        let mut job = job(name);
        job["metadata"]["labels"] = json!({"kueue.x-k8s.io/queue-name": "gpus"});
        job
    };
    let (admitted, turns) = play(&cluster.admin, queued).await;
    (admitted, turns, peak_mib("kueue"))
}

pub async fn beside_kueue() {
    let ((ours, our_turns, our_mib), (theirs, their_turns, their_mib)) = (under_a_pool().await, under_kueue().await);
    row(
        &format!("{GPUS} of {JOBS} Jobs admitted"),
        &format!("{ours:.1} s; Kueue {theirs:.1} s: **{:.2} x** our time", theirs / ours),
        "over 1 x",
    );
    row("A freed GPU handed on", &format!("{}; Kueue {}", spread(our_turns), spread(their_turns)), "sooner");
    row(
        "Peak memory with those",
        &format!("{our_mib:.0} MiB; Kueue {their_mib:.0} MiB: **{:.1} x** ours", their_mib / our_mib),
        "over 2 x",
    );
}
