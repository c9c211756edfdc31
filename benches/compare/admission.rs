//! What the webhook adds to applying a Site of the shipped notebook.

use std::time::Instant;

use serde_json::json;

use super::{
    cluster::{Cluster, collection, shell, site},
    row,
};

const SAMPLES: usize = 500;

/// The webhook is left out for the namespace `calm`, so that the two can take turns.
const START: &str = r#"
ADMISSION=warn hack/operator.sh start $DIR $GSP
kubectl patch validatingwebhookconfiguration gsp-operator --patch '{"webhooks": [{"name": "validate.gsp.io",
  "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "burst"}}}]}'
kubectl apply -f examples/platform.yaml
$GSP pack examples/notebook/package | kubectl apply -f -
kubectl wait --for condition=Ready gsptemplate/notebook
sed 's/flavor:/flavour:/' examples/notebook/site.yaml | kubectl -n burst create --dry-run=server -f - 2>&1 | grep Warning
"#;

pub async fn added_latency() {
    let cluster = Cluster::start().await;
    shell(START);
    let spec =
        json!({"templateRef": {"name": "notebook"}, "owner": {"username": "ada"}, "parameters": {"flavor": "gpu-1"}});
    let site = site("a", &spec);
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..SAMPLES {
        for (namespace, times) in ["burst", "calm"].into_iter().zip(&mut samples) {
            let start = Instant::now();
            cluster.admin.send("POST", &format!("{}?dryRun=All", collection("Site", namespace)), "json", &site).await;
            times.push(start.elapsed());
        }
    }
    let [with, without] = samples.map(|mut times| times.select_nth_unstable(SAMPLES / 2).1.as_secs_f64() * 1000.0);
    let result = format!("{with:.1} ms against {without:.1} ms: **{:.1} ms** more", with - without);
    row("Creating a notebook with the webhook and without, at the median", &result, "under 5 ms more");
}
