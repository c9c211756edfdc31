//! The same app, made by kro and by Flux's kustomize-controller. Each runs as an admin, with no leader election.

use std::fs;

use serde_json::{Value, json};

use crate::cluster::{CONNECTIONS, Cluster, FOLDER, app_name, app_named, for_each, peak_mib, seconds, shell};

/// What each one's own guide to tuning sets.
pub const KRO_TUNED: &str = "--dynamic-controller-concurrent-reconciles 10 --client-qps 200 --client-burst 300";
pub const FLUX_TUNED: &str = "--concurrent 10 --requeue-dependency 5s";

/// The seconds until each is Ready, and the peer's peak memory.
async fn burst(cluster: &Cluster, apps: u32, instance: &Value) -> (f64, f64) {
    let create = async |number| {
        let named = instance.to_string().replace("NAME", &app_name(number));
        cluster.admin.create("burst", &serde_json::from_str(&named).unwrap()).await;
    };
    let is_ready = |instance: &Value| {
        let mut conditions = instance["status"]["conditions"].as_array().into_iter().flatten();
        conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
    };
    let mut watch = cluster.admin.watch(instance["kind"].as_str().unwrap(), "burst").await;
    let time = seconds(async { tokio::join!(for_each(apps, CONNECTIONS, create), watch.until(apps, is_ready)) }).await;
    assert_eq!(shell("kubectl -n burst get deployments -o name").lines().count(), apps as usize);
    (time, peak_mib("peer"))
}

pub async fn kro(apps: u32, tuning: &str) -> (f64, f64) {
    let cluster = Cluster::start().await;
    let resource =
        |template: Value| json!({"id": format!("app{}", template["kind"].as_str().unwrap()), "template": template});
    let objects = serde_saphyr::from_multiple::<Value>(&app_named("${schema.metadata.name}")).unwrap();
    let schema = json!({"apiVersion": "v1alpha1", "kind": "App", "spec": {"note": "string"}});
    let graph = json!({"apiVersion": "kro.run/v1alpha1", "kind": "ResourceGraphDefinition", "metadata": {"name": "app"},
        "spec": {"schema": schema, "resources": objects.into_iter().map(resource).collect::<Vec<_>>()}});
    fs::write(format!("{FOLDER}/graph.json"), graph.to_string()).unwrap();
    shell(&format!(
        "kubectl create -f .local/peers/kro-crds; kubectl wait --for condition=Established crd --all
        spawn peer .local/peers/kro --metrics-bind-address 0 --health-probe-bind-address 0 {tuning}
        kubectl create -f $DIR/graph.json; kubectl wait --for condition=Ready resourcegraphdefinition/app"
    ));
    let instance = json!({"apiVersion": "kro.run/v1alpha1", "kind": "App", "metadata": {"name": "NAME"}, "spec": {}});
    burst(&cluster, apps, &instance).await
}

/// A file server has the archive in place of Flux's source-controller, which spares Flux that one's time and memory.
const FLUX_SOURCE: &str = r#"
kubectl create -f .local/peers/flux-crds; kubectl wait --for condition=Established crd --all
tar -C $DIR -czf $DIR/app.tar.gz app.yaml
address=127.0.0.1:$(free_port)
spawn source .local/test-tools/bin/python -m http.server --bind 127.0.0.1 --directory $DIR ${address#*:}
await source answers $address/app.tar.gz
echo '{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: app},
  spec: {interval: 1h, url: "http://localhost/app"}}' | kubectl -n burst create -f -
kubectl -n burst patch gitrepository app --subresource status --type merge --patch "status: {artifact: {
  url: 'http://$address/app.tar.gz', digest: 'sha256:$(sha256sum <$DIR/app.tar.gz | cut -c -64)', path: app.tar.gz,
  revision: 'main@sha1:$(sha1sum <$DIR/app.tar.gz | cut -c -40)', lastUpdateTime: '$(date -u +%FT%TZ)'}}"
"#;

pub async fn flux(apps: u32, tuning: &str) -> (f64, f64) {
    let cluster = Cluster::start().await;
    fs::write(format!("{FOLDER}/app.yaml"), app_named("${name}")).unwrap();
    // The guide also moves its builds into memory.
    let builds = if tuning.is_empty() { "$DIR" } else { "/dev/shm" };
    shell(&format!(
        "{FLUX_SOURCE}
        TMPDIR={builds} spawn peer .local/peers/flux --metrics-addr 0 --health-addr 0 {tuning}
        await peer grep -q 'Starting workers' $DIR/peer.log"
    ));
    let spec = json!({"interval": "1h", "prune": true, "targetNamespace": "burst",
        "sourceRef": {"kind": "GitRepository", "name": "app"}, "postBuild": {"substitute": {"name": "NAME"}}});
    let instance = json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
        "metadata": {"name": "NAME"}, "spec": spec});
    burst(&cluster, apps, &instance).await
}
