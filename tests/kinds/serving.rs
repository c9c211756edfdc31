use crate::{
    harness::{manifests::*, *},
    lab::*,
};

#[test]
fn a_leader_worker_set_is_counted_by_its_groups_and_stops() {
    let project = Project::with_gpus(4);
    let group = template("main", "").replace("template:", "size: 2, workerTemplate:");
    let spec = format!("spec: {{replicas: 2, leaderWorkerTemplate: {{ {group} }} }}");
    project.publish("", &object("LeaderWorkerSet", "{{ site_name }}", &spec));
    project.site("a", json!({}));
    let before = project.runs("a", 4);
    assert_eq!(project.get("Site", "a")["status"]["estimate"]["gpu"], "4");
    project.as_project_admin("gsp restart a");
    eventually(|| project.live_pods().iter().all(|pod| !before.contains(pod)).then_some(()).ok_or("old pods".into()));
    project.runs("a", 4);
    project.stop_and_check("a");
    project.as_project_admin("gsp start a");
    project.runs("a", 4);
    project.assert_no_repairs();
}

#[test]
fn the_model_server_stays_stopped_under_keda() {
    let project = Project::alone();
    project.limit_gpus(4);
    let answer = json!({"status": "success", "data": {"result": [{"value": [0, "9"]}]}});
    let prometheus = api::serve(axum::Router::new().fallback(|| async { axum::Json(answer) }));
    let pack = format!("gsp pack examples/model-server/package | sed s/prometheus.monitoring:9090/{prometheus}/");
    project.shell(&format!("{pack} | kubectl apply -f - -f examples/platform.yaml")).ok();
    project.as_member(
        "gsp create model-server a --set model=m --set flavor=gpu-1 --set scale_on=waiting-requests --no-wait",
    );
    project.runs("a", 1);
    project.wait("HorizontalPodAutoscaler", "keda-hpa-a", |_| true);
    project.shell("kubectl scale deployment a --replicas 2").ok();
    project.runs("a", 2);

    project.stop_and_check("a");
    // Once it says this, KEDA has ended the loop that would raise the replicas.
    project.wait("ScaledObject", "a", |object| condition(object, "Paused")["status"] == "True");
    project.wait_until_idle();
    assert_eq!(project.get("Deployment", "a")["spec"]["replicas"], 0);
    project.as_project_admin("gsp start a");
    project.runs("a", 1);
    project.wait("ScaledObject", "a", |object| condition(object, "Paused")["status"] == "False");
    project.assert_no_repairs();
}
