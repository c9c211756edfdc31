//! The same app as a chart, installed by Helm and by Argo CD.

use std::{fs, time::Instant};

use serde_json::{Value, json};

use crate::cluster::{CONNECTIONS, Cluster, FOLDER, app_name, app_named, for_each, is_observed, peak_mib, shell};

fn write_chart() {
    shell("mkdir -p $DIR/git/app/templates");
    fs::write(format!("{FOLDER}/git/app/Chart.yaml"), "{apiVersion: v2, name: app, version: 1.0.0}").unwrap();
    fs::write(format!("{FOLDER}/git/app/templates/app.yaml"), app_named("{{ .Release.Name }}")).unwrap();
}

pub async fn helm(apps: u32) -> f64 {
    let cluster = Cluster::start().await;
    write_chart();
    let install = format!("seq {apps} | HOME=$DIR xargs -P 4 -I N helm install app-N $DIR/git/app --namespace burst");
    let mut deployments = cluster.admin.watch("Deployment", "burst").await;
    let started = Instant::now();
    let (installed, ()) =
        tokio::join!(tokio::task::spawn_blocking(move || shell(&install)), deployments.until(apps, is_observed));
    installed.unwrap();
    started.elapsed().as_secs_f64()
}

/// The seconds, and the peak memory of its three processes.
pub async fn argo_cd(apps: u32) -> (f64, f64) {
    let cluster = Cluster::start().await;
    write_chart();
    shell(
        "hack/argocd.sh start $DIR; cd $DIR/git; git init --quiet; git add .
        git -c user.name=bench -c user.email=bench@example.com commit --quiet --message app",
    );
    let spec = json!({
        "project": "default",
        "source": {"repoURL": format!("file://{FOLDER}/git"), "path": "app", "targetRevision": "HEAD"},
        "destination": {"server": "https://kubernetes.default.svc", "namespace": "burst"},
        "syncPolicy": {"automated": {}},
    });
    let create = async |number| {
        let metadata = json!({"name": app_name(number)});
        let application =
            json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec});
        cluster.admin.create("argocd", &application).await;
    };
    let is_done =
        |app: &Value| app["status"]["sync"]["status"] == "Synced" && app["status"]["health"]["status"] == "Healthy";
    let mut applications = cluster.admin.watch("Application", "argocd").await;
    let started = Instant::now();
    tokio::join!(for_each(apps, CONNECTIONS, create), applications.until(apps, is_done));
    (started.elapsed().as_secs_f64(), ["argo-controller", "argo-repo", "redis"].map(peak_mib).iter().sum())
}
