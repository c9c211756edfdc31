use crate::{
    dashboard,
    harness::{manifests::*, *},
    lab::*,
    ray::ray_job,
    training::{job_set, pytorch_job},
};

/// Its flavor adds a node selector and a toleration to each pod template that it admits.
fn set_queue(project: &Project, gpus: u32) {
    let flavor = json!({"nodeLabels": {"card": "a100"}, "tolerations": [{"key": "gpu", "operator": "Exists"}]});
    project.apply("ResourceFlavor", &project.name, json!({"spec": flavor}));
    let quotas = [("nvidia.com/gpu", json!(gpus)), ("cpu", json!(100)), ("memory", json!("1Ti"))];
    let group = json!({
        "coveredResources": quotas.each_ref().map(|(name, _)| name),
        "flavors": [{"name": project.name, "resources": quotas.each_ref().map(|(name, quota)| json!({"name": name, "nominalQuota": quota}))}],
    });
    project.apply("ClusterQueue", &project.name, json!({"spec": {"namespaceSelector": {}, "resourceGroups": [group]}}));
    project.apply("LocalQueue", "gpus", json!({"spec": {"clusterQueue": project.name}}));
}

fn queued(manifest: &str) -> Project {
    let project = Project::with_gpus(100);
    set_queue(&project, 1);
    project
        .publish("", &manifest.replacen("annotations:", "labels: {kueue.x-k8s.io/queue-name: gpus}, annotations:", 1));
    project.site("a", json!({}));
    is_held(&project);
    project
}

#[track_caller]
fn is_held(project: &Project) {
    let site = project.expect("a", "QuotaExceeded", false, "insufficient quota for nvidia.com/gpu");
    assert_eq!(site["status"]["phase"], "Queueing");
    assert_eq!(site["status"]["startTime"], Value::Null, "its run time has not begun");
}

/// `runs` returns once its pods do.
fn waits_stops_and_starts(manifest: &str, runs: impl Fn(&Project)) -> Project {
    let project = queued(manifest);
    project.stop_and_check("a");
    project.as_project_admin("gsp start a");
    is_held(&project);
    set_queue(&project, 2);
    runs(&project);

    project.stop_and_check("a");
    project.wait("ClusterQueue", &project.name, |queue| queue["status"]["reservingWorkloads"] == 0);
    project.wait_until_idle();
    assert_eq!(project.live_pods(), [""; 0]);
    project.as_project_admin("gsp start a");
    runs(&project);
    project.assert_no_repairs();
    project
}

fn job_runs(project: &Project) {
    project.wait("Job", "a", |job| job["status"]["active"] == 2);
    project.expect("a", "Progressing", false, "it has not completed yet");
}

fn two_pods(more: &str) -> String {
    let template = template("main", "restartPolicy: Never, tolerations: [{key: own, operator: Exists}],");
    let spec = format!("spec: {{ {more} parallelism: 2, completions: 2, backoffLimit: 0, {template} }}");
    annotated("Job", "a", "gsp.io/recreate: 'true'", &spec)
}

#[test]
fn a_job() {
    let project = waits_stops_and_starts(&two_pods(""), job_runs);
    project.end_pods(|_| true, "Failed");
    project.expect("a", "Unhealthy", true, "Job/a: it failed");
    project.as_project_admin("gsp restart a");
    job_runs(&project);
    project.end_pods(|pod| pod["status"]["phase"] == "Pending", "Succeeded");
    project.in_phase("a", "Completed");
}

#[test]
fn a_job_that_is_written_suspended_and_has_a_time_to_live() {
    let project = waits_stops_and_starts(&two_pods("suspend: true, ttlSecondsAfterFinished: 0,"), job_runs);
    assert_eq!(project.get("Site", "a")["status"]["estimate"]["gpu"], "2");
    project.end_pods(|_| true, "Succeeded");
    project.wait_gone("Job", "a");
    project.in_phase("a", "Completed");
    project.wait_until_idle();
    assert_eq!(project.find("Job", "a"), None);
}

#[test]
fn a_ray_job() {
    let project = waits_stops_and_starts(&ray_job("shutdownAfterJobFinishes: true,"), |it| drop(it.runs("a", 3)));
    dashboard::end(&project, "a", "SUCCEEDED");
    project.in_phase("a", "Completed");
}

#[test]
fn a_ray_cluster() {
    let manifest = object("RayCluster", "c", &format!("spec: {}", crate::ray::cluster(1, "")));
    waits_stops_and_starts(&manifest, |it| drop(it.runs("a", 2)));
}

#[test]
fn a_pytorch_job() {
    waits_stops_and_starts(&pytorch_job(""), |it| drop(it.runs("a", 2)));
}

#[test]
fn a_job_set() {
    waits_stops_and_starts(&job_set(""), |it| drop(it.runs("a", 2)));
}

#[test]
fn a_deployment_whose_pods_are_held() {
    let manifest = deployment("d", "1", "resources: {limits: {nvidia.com/gpu: 2}}");
    let project = queued(&manifest);
    set_queue(&project, 2);
    project.runs("a", 1);
    project.stop_and_check("a");
    project.assert_no_repairs();
}
