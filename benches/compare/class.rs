//! A class: the shipped notebook for each student, under a policy and a quota that admits half of them.

use std::{cell::RefCell, collections::BTreeSet, time::Duration};

use serde_json::{Value, json};

use crate::{
    cluster::{CONNECTIONS, Connection, for_each, is_ready, seconds, shell, site, spread},
    fleet::has_pods,
    floor::{Floor, manifests},
    node::with_node,
    operator::{Operator, operator_cpu_seconds},
    row,
};

const TURNS: u32 = 200;

const POLICY: &str = "{apiVersion: gsp.io/v1alpha1, kind: GspPolicy, metadata: {name: students},
    spec: {perOwner: {sites: 2, hard: {requests.nvidia.com/gpu: \"1\"}}, maxRunTime: 8h}}";

const OWNERS_POLICY: &str = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: NAME},
    spec: {podSelector: {matchLabels: {owner: NAME}}, ingress: [from: [podSelector: {matchLabels: {owner: NAME}}]]}}";

fn set_up(students: u32) {
    shell(&format!(
        "kubectl apply -f examples/platform.yaml
        echo '{POLICY}' | kubectl apply -f -
        $GSP pack examples/notebook/package | kubectl apply -f -
        kubectl -n burst create quota gpus --hard=requests.nvidia.com/gpu={}
        kubectl -n burst wait --for jsonpath={{.status.used}} quota/gpus",
        students / 2
    ));
}

async fn create(admin: &Connection, number: u32) -> String {
    let name = format!("lab-{number:04}");
    let spec =
        json!({"templateRef": {"name": "notebook"}, "owner": {"username": name}, "parameters": {"flavor": "gpu-1"}});
    admin.create("burst", &site(&name, &spec)).await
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

async fn floor(students: u32) -> f64 {
    let floor = Floor::start().await;
    let admin = &floor.cluster.admin;
    set_up(students);
    let rendered = shell(
        "$GSP render examples/notebook/package -f examples/notebook/site.yaml -f examples/platform.yaml --set site_name=placeholder --set project_name=burst",
    );
    let objects = manifests(&format!("{OWNERS_POLICY}\n---\n{}", rendered.replace("placeholder", "NAME")));
    let one = async |number| {
        let (objects, reason) = if number < students / 2 { (objects.as_str(), "Ready") } else { ("[]", "Queued") };
        floor.reconcile(&create(admin, number).await, objects, reason).await;
    };
    let mut deployments = admin.watch("Deployment", "burst").await;
    let running = deployments.until(students / 2, |deployment| has_pods(deployment, 1));
    with_node(seconds(async { tokio::join!(for_each(students, CONNECTIONS, one), running) })).await
}

/// The seconds from each of some stops until the next Site's Deployment is made.
async fn turns(admin: &Connection) -> Vec<f64> {
    let name = |site: &Value| site["metadata"]["name"].as_str().unwrap().to_owned();
    let listed: Value = serde_json::from_str(&shell("kubectl -n burst get sites -o json")).unwrap();
    let running: Vec<_> = listed["items"].as_array().unwrap().iter().filter(|it| is_admitted(it)).map(name).collect();
    let (mut sites, mut deployments) = (admin.watch("Site", "burst").await, admin.watch("Deployment", "burst").await);
    let started = RefCell::new(BTreeSet::from_iter(running.clone()));
    let mut turns = Vec::new();
    for stopped in &running[..TURNS as usize] {
        let turn = async {
            admin.merge("Site", "burst", stopped, &json!({"spec": {"state": "Stopped"}})).await;
            deployments.until(1, |deployment| started.borrow_mut().insert(name(deployment))).await;
        };
        turns.push(seconds(turn).await);
        // Or this one's start would be counted in the next turn.
        sites.until(1, |site| is_ready(site) && !running.contains(&name(site))).await;
    }
    turns
}

/// Returns the operator's processor time for each Site, in milliseconds.
async fn class(students: u32) -> f64 {
    let (floor, operator) = (floor(students).await, Operator::start().await);
    let admin = operator.admin();
    set_up(students);
    shell("kubectl wait --for condition=Ready gsptemplate/notebook gsppolicy/students");
    let cpu_before = cpu_at_rest().await;
    let (mut sites, mut deployments) = (admin.watch("Site", "burst").await, admin.watch("Deployment", "burst").await);
    operator.requests(1);
    with_node(async {
        let has_answer = |site: &Value| is_ready(site) || site["status"]["phase"] == "Queueing";
        let all = async {
            tokio::join!(
                for_each(students, CONNECTIONS, async |number| drop(create(admin, number).await)),
                sites.until(students, has_answer),
                deployments.until(students / 2, |deployment| has_pods(deployment, 1)),
            )
        };
        let time = seconds(all).await;
        let cpu = (cpu_at_rest().await - cpu_before) * 1000.0 / f64::from(students);
        assert_eq!(shell("kubectl -n burst get pods -o name").lines().count(), students as usize / 2);
        let requests = operator.requests(students);
        let result = format!("{time:.1} s, **{:.2} x** the floor ({floor:.1} s); each: {requests}", time / floor);
        row(&format!("A class of {students}"), &result, "1.3 x");
        row("Processor time in that run", &operator.cpu_shares(), "");
        drop((sites, deployments));
        if students / 2 >= TURNS {
            let measure = format!("A stop lets the next Site in, with {} waiting", students / 2);
            let times = spread(turns(admin).await);
            row(&measure, &format!("{times}; each: {}", operator.requests(TURNS)), "p99 200 ms");
        }
        cpu
    })
    .await
}

pub async fn small_and_large() {
    let (few, many) = (class(120).await, class(1200).await);
    let result = format!("{few:.1} ms at 120, {many:.1} ms at 1200: **{:.2} x**", many / few);
    row("The operator's processor time for each Site of a class", &result, "1.2 x");
}
