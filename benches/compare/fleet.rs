//! The app with one pod: made, moved to a new version, stopped and deleted.

use std::{cell::RefCell, collections::HashMap, fs};

use serde_json::{Value, json};

use crate::{
    cluster::{
        CONNECTIONS, Connection, FOLDER, app_name, app_named, collection, for_each, is_observed, is_ready, seconds,
        shell,
    },
    floor::{Floor, manifests},
    node::with_node,
    operator::Operator,
    row,
};

const SITES: u32 = 1000;
const STEPS: [&str; 4] = ["are made", "get a new version", "are stopped", "are deleted"];

fn app(name: &str, version: u32, replicas: u32) -> String {
    let app = app_named(name).replace("replicas: 0", &format!("replicas: {replicas}"));
    app.replace("image: app", &format!("image: app:{version}"))
}

fn publish(version: u32) {
    shell(&format!(
        "mkdir -p $DIR/app; sed 's/1.0.0/{version}.0.0/' benches/app/metadata.yaml >$DIR/app/metadata.yaml"
    ));
    fs::write(format!("{FOLDER}/app/site.yaml"), app("{{ site_name }}", version, 1)).unwrap();
    shell("$GSP pack $DIR/app | kubectl apply -f -");
}

async fn stop(admin: &Connection, number: u32) -> String {
    admin.merge("Site", "burst", &app_name(number), &json!({"spec": {"state": "Stopped"}})).await
}

/// The seconds until the work is done, and each object of the kind is as wanted.
async fn step(admin: &Connection, work: impl AsyncFn(u32), kind: &str, wanted: impl Fn(&Value) -> bool) -> f64 {
    let mut watch = admin.watch(kind, "burst").await;
    seconds(async { tokio::join!(for_each(SITES, CONNECTIONS, work), watch.until(SITES, wanted)) }).await
}

/// The seconds until the garbage collector has taken each Deployment.
async fn delete(admin: &Connection) -> f64 {
    let mut deployments = admin.watch("Deployment", "burst").await;
    let delete = async |number| {
        admin
            .send("DELETE", &format!("{}/{}", collection("Site", "burst"), app_name(number)), "json", &json!({}))
            .await;
    };
    seconds(async { tokio::join!(for_each(SITES, CONNECTIONS, delete), deployments.until_gone(SITES)) }).await
}

/// Whether the Deployment has this many pods, all of them available and of its latest template.
pub fn has_pods(deployment: &Value, count: u64) -> bool {
    let counts = ["replicas", "updatedReplicas", "availableReplicas"].map(|key| deployment["status"][key].as_u64());
    is_observed(deployment) && counts.iter().all(|it| it.unwrap_or(0) == count)
}

async fn floor() -> [f64; 4] {
    let floor = Floor::start().await;
    let (admin, sites) = (&floor.cluster.admin, RefCell::new(HashMap::new()));
    let deployment = |replicas| manifests(app("NAME", 3, replicas).rsplit("---").next().unwrap());
    let (all, moved, stopped) = (manifests(&app("NAME", 2, 1)), deployment(1), deployment(0));
    let create = async |number| {
        let site = admin.create_site("burst", &app_name(number)).await;
        floor.reconcile(&site, &all, "Ready").await;
        sites.borrow_mut().insert(number, site);
    };
    let update = async |number| {
        let site = sites.borrow()[&number].clone();
        floor.reconcile(&site, &moved, "Moved").await;
    };
    let stop = async |number| floor.reconcile(&stop(admin, number).await, &stopped, "Stopped").await;
    with_node(async {
        [
            step(admin, create, "Deployment", |it| has_pods(it, 1)).await,
            step(admin, update, "Deployment", |it| has_pods(it, 1)).await,
            step(admin, stop, "Deployment", |it| has_pods(it, 0)).await,
            delete(admin).await,
        ]
    })
    .await
}

pub async fn through_its_life() {
    let floors = floor().await;
    let operator = Operator::start().await;
    let admin = operator.admin();
    publish(2);
    shell("kubectl wait --for jsonpath={.status.version}=2.0.0 gsptemplate/app");
    operator.requests(1);
    let report = |index: usize, time: f64| {
        let (floor, requests) = (floors[index], operator.requests(SITES));
        let result = format!("{time:.1} s, **{:.2} x** the floor ({floor:.1} s); each: {requests}", time / floor);
        row(&format!("{SITES} Sites with a pod {}", STEPS[index]), &result, if index > 0 { "1.3 x" } else { "" });
    };
    let update = async |number| {
        if number == 0 {
            publish(3);
        }
    };
    with_node(async {
        report(0, operator.burst("burst", SITES).await);
        let made = operator.memory();
        report(1, step(admin, update, "Site", |it| is_ready(it) && it["status"]["templateVersion"] == "3.0.0").await);
        let stop = async |number| drop(stop(admin, number).await);
        report(2, step(admin, stop, "Site", |it| it["status"]["phase"] == "Stopped").await);
        report(3, delete(admin).await);
        let result = format!("{made}; {:.0} MiB after the other three steps", operator.peak_mib());
        row("Processor time in all four", &operator.cpu_shares(), "");
        row(&format!("Peak memory at {SITES} Sites with a pod"), &result, "40 MiB");
    })
    .await;
}

/// In many projects, because Kubernetes' own controllers slow down with the size of a namespace.
pub async fn ten_thousand() {
    let operator = Operator::start().await;
    publish(2);
    shell("for number in $(seq 0 99); do kubectl create namespace project-$number; done");
    let bursts = async {
        for project in 0..100 {
            operator.burst(&format!("project-{project}"), 100).await;
        }
    };
    let time = with_node(seconds(bursts)).await;
    let result = format!("{}; they took {time:.0} s", operator.memory());
    row("Peak memory at 10000 Sites with a pod", &result, "128 MiB");
}
