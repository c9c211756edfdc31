use crate::{
    dashboard,
    harness::{manifests::*, *},
    lab::*,
};

/// A head and `workers`, each with a GPU.
pub fn cluster(workers: u32, more: &str) -> String {
    let template = format!("rayStartParams: {{}}, {}", template("ray", ""));
    format!(
        "{{ {more} headGroupSpec: {{ {template} }}, workerGroupSpecs: [{{groupName: w, replicas: {workers}, maxReplicas: 8, {template} }}] }}"
    )
}

pub fn ray_job(more: &str) -> String {
    object(
        "RayJob",
        "{{ site_name }}",
        &format!("spec: {{ {more} entrypoint: train, rayClusterSpec: {} }}", cluster(1, "")),
    )
}

#[test]
fn the_example_queues_runs_stops_starts_finishes_and_fails() {
    let project = Project::alone();
    project.limit_gpus(2);
    project
        .shell(&format!("kubectl label namespace {} pod-security.kubernetes.io/enforce=restricted", project.name))
        .ok();
    project.shell("gsp pack examples/ray-job/package | kubectl apply -f - -f examples/platform.yaml").ok();
    project.as_project_admin("kubectl apply -f examples/ray-job/site.yaml");
    project.runs("sweep", 4);
    assert_eq!(project.get("Site", "sweep")["status"]["estimate"]["gpu"], "2");
    let containers = project.shell("gsp logs sweep --container absent").failed();
    assert_eq!(
        ["/head", "/worker", "/submitter"].map(|name| containers.matches(name).count()),
        [1, 2, 1],
        "{containers}"
    );
    project.stop_and_check("sweep");
    project.as_project_admin("gsp start sweep");
    project.runs("sweep", 4);

    project.as_member("gsp create ray-job second --set script=b.py --set flavor=gpu-1 --no-wait");
    project.expect("second", "QuotaExceeded", false, "requests.nvidia.com/gpu");
    dashboard::end(&project, "sweep", "SUCCEEDED");
    project.in_phase("sweep", "Completed");
    project.runs("second", 4);
    dashboard::end(&project, "second", "FAILED");
    project.expect("second", "Unhealthy", true, "RayJob/second: it failed: AppFailed");
    assert_has(&project.shell_as("ada", "gsp status second").ok(), "Ray says FAILED");

    project.stop_and_check("second");
    project.as_project_admin("gsp start second");
    project.runs("second", 4);
    project.assert_no_repairs();
    project.in_phase("sweep", "Completed");
}

#[test]
fn a_job_that_removes_itself_is_not_run_again_by_that_or_by_a_rollout() {
    let project = Project::with_gpus(2);
    let removal = "shutdownAfterJobFinishes: false, deletionStrategy: {deletionRules: [{policy: DeleteSelf, condition: {jobStatus: SUCCEEDED, ttlSeconds: 1}}]},";
    project.publish("", &ray_job(removal));
    project.site("a", json!({}));
    let pods = project.runs("a", 3);
    project.publish("", &ray_job(removal).replace("train", "train-more"));
    project.wait("Site", "a", |site| site["status"]["availableVersion"] == "2");
    assert_eq!(project.live_pods(), pods);

    dashboard::end(&project, "a", "SUCCEEDED");
    project.wait_gone("RayJob", "a");
    project.in_phase("a", "Completed");
    project.wait_until_idle();
    assert_eq!(project.find("RayJob", "a"), None);
    project.as_project_admin("gsp restart a");
    project.wait("RayJob", "a", |job| job["spec"]["entrypoint"] == "train-more");
}

#[test]
fn a_job_that_cannot_be_suspended_says_so_and_its_cluster_goes_once_it_has_ended() {
    let project = Project::with_gpus(2);
    project.publish("script: {default: train}", &ray_job("").replace("train", "'{{ script }}'"));
    project.site("a", json!({}));
    let pods = project.runs("a", 3);
    project.site("a", json!({"script": "other"}));
    project.expect("a", "ApplyFailed", true, "this change would not reach it");
    project.site("a", json!({}));
    project.as_project_admin("gsp stop a");
    project.expect("a", "CannotStop", true, "shutdownAfterJobFinishes");
    assert_eq!(project.live_pods(), pods);
    project.as_project_admin("gsp start a");
    assert_eq!(project.runs("a", 3), pods);

    dashboard::end(&project, "a", "SUCCEEDED");
    project.expect("a", "Progressing", false, "still runs");
    project.stop_and_check("a");
    project.as_project_admin("gsp start a");
    project.in_phase("a", "Completed");
}

#[test]
fn a_cluster_stops_resumes_restarts_and_names_its_pods_trouble() {
    let project = Project::with_gpus(3);
    project.publish("", &object("RayCluster", "c", &format!("spec: {}", cluster(2, ""))));
    project.site("a", json!({}));
    let is_worker = |pod: &Value| name_of(pod).contains("worker");
    project.set_container(is_worker, &json!({"waiting": {"reason": "ImagePullBackOff", "message": "no such image"}}));
    project.expect("a", "Progressing", false, "no such image");
    project.stop_and_check("a");
    project.as_project_admin("gsp start a");
    let before = project.runs("a", 3);
    project.as_project_admin("gsp restart a");
    eventually(|| project.live_pods().iter().all(|pod| !before.contains(pod)).then_some(()).ok_or("old pods".into()));
    project.runs("a", 3);
    project.stop_and_check("a");
    project.assert_no_repairs();
}

#[test]
fn what_the_autoscaler_writes_is_no_drift() {
    let project = Project::with_gpus(4);
    project.publish("", &object("RayCluster", "c", &format!("spec: {}", cluster(1, "enableInTreeAutoscaling: true,"))));
    project.site("a", json!({}));
    project.runs("a", 2);
    // The request that Ray's autoscaler makes.
    let patch = json!([{"op": "replace", "path": "/spec/workerGroupSpecs/0/replicas", "value": 3}]);
    let address = format!("{}?fieldManager=python-requests", project.path("RayCluster", "c"));
    api::request("PATCH", &address, "application/json-patch+json", &patch).unwrap();
    let pods = project.runs("a", 4);
    project.assert_no_repairs();
    assert_eq!(project.live_pods(), pods);
}

#[test]
fn a_service_stops_and_starts() {
    let project = Project::with_gpus(2);
    let spec = format!("spec: {{serveConfigV2: 'applications: []', rayClusterConfig: {} }}", cluster(1, ""));
    project.publish("", &object("RayService", "s", &spec));
    project.site("a", json!({}));
    let has_pods = || eventually(|| (project.live_pods().len() == 2).then_some(()).ok_or("no pods".into()));
    has_pods();
    project.expect("a", "Progressing", false, "RayService/s");
    project.stop_and_check("a");
    project.as_project_admin("gsp start a");
    has_pods();
}
