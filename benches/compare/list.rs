//! The portal's list of a large project, beside kubectl's; and its overview of a large cluster.

use std::time::Instant;

use serde_json::json;

use super::{
    cluster::{Cluster, app_name, for_each, shell, site, spread},
    row,
};

const SITES: u32 = 2000;

pub async fn beside_kubectl() {
    let cluster = Cluster::start().await;
    for_each(SITES, 16, async |number| drop(cluster.admin.create_site("burst", &app_name(number)).await)).await;
    let token = shell(
        "hack/portal.sh start $DIR $GSP
        kubectl -n burst create rolebinding portal --clusterrole gsp-portal --serviceaccount gsp-system:gsp-portal >&2
        kubectl -n burst create rolebinding teacher --clusterrole gsp-project-admin --serviceaccount burst:default >&2
        kubectl -n burst create token default",
    );
    let page = format!(
        "curl -sSf --noproxy '*' -H 'Authorization: Bearer {}' \"$(cat $DIR/portal.address)/projects/burst?whose=all\" | grep -c /sites/",
        token.trim()
    );
    let [ours, theirs] = [page.as_str(), "kubectl -n burst get sites"].map(|script| {
        let mut times = [(); 9].map(|()| {
            let start = Instant::now();
            shell(script);
            start.elapsed()
        });
        times.select_nth_unstable(4).1.as_secs_f64() * 1000.0
    });
    row(
        &format!("The portal's list of {SITES} Sites"),
        &format!("{ours:.0} ms, {:.2} x `kubectl get sites`", ours / theirs),
        "",
    );
}

/// No operator runs, and the statuses are written as it would write them.
pub async fn overview() {
    const PROJECTS: u32 = 200;
    let (cluster, project) = (Cluster::start().await, |number: u32| format!("lab-{}", number % PROJECTS));
    let namespaces: Vec<_> = (0..PROJECTS)
        .map(|it| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": project(it)}}))
        .collect();
    let projects: Vec<_> = (0..PROJECTS)
        .map(|it| json!({"name": project(it), "guaranteed": 16, "held": 20, "waiting": 30, "idle": 2}))
        .collect();
    let nodes: serde_json::Map<_, _> = (0..512).map(|node| (format!("node-{node}"), 8.into())).collect();
    let status =
        json!({"status": {"capacity": 4096, "held": 4096, "waiting": 5904, "projects": projects, "nodes": nodes}});
    shell(&format!(
        "kubectl create -f examples/pool.yaml -f - <<<'{}'; kubectl patch gsppool gpus --subresource status --type merge -p '{status}'",
        json!({"apiVersion": "v1", "kind": "List", "items": namespaces})
    ));
    for_each(10_000, 16, async |number| {
        let (name, time, part) = (app_name(number), "2026-01-01T00:00:00Z", json!({"name": "gpus", "gpus": 1, "pods": 1}));
        let status = if number < 4096 {
            json!({"startTime": time, "idleGpus": (number % 10 == 0).then_some(1), "clocks": {"terms": {"queuedAt": time, "admittedAt": time, "pool": part}}})
        } else {
            json!({"queued": {"since": time, "wants": {}, "pool": part}})
        };
        let spec = json!({"templateRef": {"name": "app"}, "owner": {"username": format!("user-{}", number % 2000)}});
        cluster.admin.create(&project(number), &site(&name, &spec)).await;
        cluster.admin.merge("Site", &project(number), &format!("{name}/status"), &json!({"status": status})).await;
    })
    .await;
    let page = shell(
        "hack/portal.sh start $DIR $GSP
        kubectl create clusterrolebinding root --clusterrole cluster-admin --serviceaccount burst:default >&2
        echo \"-sSf --noproxy '*' -H 'Authorization: Bearer $(kubectl -n burst create token default)' $(cat $DIR/portal.address)/overview\"",
    );
    assert!(shell(&format!("curl {page}")).contains("(5904)"));
    let times =
        shell(&format!("for _ in {{1..200}}; do curl -o /dev/null -w '%{{time_total}}\\n' {}; done", page.trim()));
    row(
        "The overview of 4096 GPUs and 10000 Sites",
        &spread(times.lines().map(|line| line.parse().unwrap()).collect()),
        "200 ms",
    );
}
