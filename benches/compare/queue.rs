//! The shipped notebook, under a quota that admits half of the Sites.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{
    cluster::{CONNECTIONS, collection, for_each, shell},
    operator::{Operator, operator_cpu_seconds},
};

const NAMESPACE: &str = "burst";
const TURNS: u32 = 20;

pub struct Queue {
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// From a stop until the next Site is admitted.
    pub median_turn_ms: f64,
    pub cpu_ms_per_turn: f64,
}

fn name(number: u32) -> String {
    format!("lab-{number:04}")
}

fn is_admitted(site: &Value) -> bool {
    site["status"]["templateVersion"].is_string()
}

/// Returns the operator's processor time, once that has stopped growing.
async fn cpu_at_rest() -> f64 {
    loop {
        let before = operator_cpu_seconds();
        tokio::time::sleep(Duration::from_secs(2)).await;
        // Renewing the Lease takes less than this.
        if operator_cpu_seconds() - before < 0.005 {
            return before;
        }
    }
}

pub async fn measure(sites: u32) -> Queue {
    let operator = Operator::start().await;
    shell(&format!(
        r#"kubectl apply -f examples/platform.yaml
        kubectl patch gspplatform default --type merge -p '{{"spec": {{"ports": {{"perProject": {sites}}}}}}}'
        $GSP pack examples/notebook/package | kubectl apply -f -
        kubectl wait --for condition=Ready gsptemplate/notebook
        kubectl -n {NAMESPACE} create quota gpus --hard=requests.nvidia.com/gpu={}"#,
        sites / 2
    ));
    let admin = operator.admin();
    let (cpu_before, mut watch) = (cpu_at_rest().await, admin.watch("Site", NAMESPACE).await);
    let create = async |number| {
        let spec = json!({"templateRef": {"name": "notebook"}, "owner": {"username": "ada"}, "parameters": {"flavor": "gpu-1"}});
        let site =
            json!({"apiVersion": "gsp.io/v1alpha1", "kind": "Site", "metadata": {"name": name(number)}, "spec": spec});
        admin.create(NAMESPACE, &site).await;
    };
    let started = Instant::now();
    let has_answer = |site: &Value| is_admitted(site) || site["status"]["phase"] == "Queueing";
    tokio::join!(for_each(sites, CONNECTIONS, create), watch.until(sites, has_answer));
    let (seconds, cpu_settled) = (started.elapsed().as_secs_f64(), cpu_at_rest().await);

    let listed: Value = serde_json::from_str(&shell(&format!("kubectl -n {NAMESPACE} get sites -o json"))).unwrap();
    let admitted = listed["items"].as_array().unwrap().iter().filter(|site| is_admitted(site));
    let running: Vec<_> = admitted.map(|site| site["metadata"]["name"].as_str().unwrap().to_owned()).collect();
    assert_eq!(running.len(), sites as usize / 2);
    let (mut turns, started) = (Vec::new(), std::cell::RefCell::new(running.clone()));
    for stopped in &running[..TURNS as usize] {
        let is_next = |site: &Value| {
            let name = site["metadata"]["name"].as_str().unwrap().to_owned();
            let is_new = is_admitted(site) && !started.borrow().contains(&name);
            started.borrow_mut().extend(is_new.then_some(name));
            is_new
        };
        let (path, at) = (format!("{}/{stopped}", collection("Site", NAMESPACE)), Instant::now());
        admin.send("PATCH", &path, "merge-patch+json", &json!({"spec": {"state": "Stopped"}})).await;
        watch.until(1, is_next).await;
        turns.push(at.elapsed().as_secs_f64() * 1000.0);
    }
    turns.sort_by(f64::total_cmp);
    Queue {
        seconds,
        cpu_seconds: cpu_settled - cpu_before,
        median_turn_ms: turns[turns.len() / 2],
        cpu_ms_per_turn: (cpu_at_rest().await - cpu_settled) * 1000.0 / f64::from(TURNS),
    }
}
