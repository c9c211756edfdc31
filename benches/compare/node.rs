//! Stands in for a kubelet: it marks each new pod Ready. Nothing runs.

use futures::StreamExt;
use serde_json::{Value, json};

use crate::cluster::{CONNECTIONS, Connection};

pub async fn with_node<T>(work: impl Future<Output = T>) -> T {
    let kubelet = Connection::open("kubeconfig").await;
    let status = json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}});
    let start = async |event: Value| {
        let field = |key: &str| event["object"]["metadata"][key].as_str().unwrap();
        if event["type"] == "ADDED" {
            kubelet.merge("Pod", field("namespace"), &format!("{}/status", field("name")), &status).await;
        }
    };
    let pods = kubelet.watch("Pod", "").await;
    tokio::select! {
        () = pods.0.for_each_concurrent(CONNECTIONS, start) => panic!("the watch of pods ended"),
        outcome = Box::pin(work) => outcome,
    }
}
