//! Health, from watches.

use crate::harness::{manifests::*, *};

#[test]
fn progressing_names_the_object_and_the_pods_cause() {
    let project = Project::new();
    project.publish("n: {default: 1}", &deployment("web", "{{ n }}", ""));
    project.site("a", json!({}));
    assert_eq!(
        project.expect("a", "Progressing", false, "Deployment/web: 0 of 1 pods are ready")["status"]["phase"],
        "Initializing"
    );
    let unschedulable = json!({"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no GPU"}]});
    eventually(|| (project.set_pods(&unschedulable) == 1).then_some(()).ok_or("no pod".into()));
    project.expect("a", "Progressing", false, "Unschedulable: no GPU");
    let waiting = json!({"name": "main", "image": "app", "imageID": "", "ready": false, "restartCount": 0, "state": {"waiting": {"reason": "ImagePullBackOff"}}});
    project.set_pods(&json!({"conditions": [], "containerStatuses": [waiting]}));
    project.expect("a", "Progressing", false, "container main: ImagePullBackOff");

    let site = project.ready("a");
    assert_eq!([&site["status"]["phase"], &site["status"]["resources"][0]["health"]], ["Ready", "Healthy"]);
    assert_eq!(site["status"]["resources"][0]["uid"], uid(&project.get("Deployment", "web")));
    project.site("a", json!({"n": 2}));
    assert_eq!(project.expect("a", "Progressing", false, "1 of 2")["status"]["phase"], "Updating");
}

#[test]
fn a_deployment_past_its_deadline_is_unhealthy_until_it_recovers() {
    let project = Project::new();
    project.publish("", &object("Deployment", "web", &workload_spec("web", "progressDeadlineSeconds: 1,", "")));
    project.site("a", json!({}));
    project.expect("a", "Unhealthy", true, "Deployment/web: it passed its progress deadline");
    project.ready("a");
}

#[test]
fn a_failed_job_is_unhealthy_and_runs_again_when_deleted() {
    let project = Project::new();
    project.publish("", &job("work", "", ""));
    project.site("a", json!({}));
    project.end_pod("Failed");
    project.expect("a", "Unhealthy", true, "Job/work: it failed: BackoffLimitExceeded");
    project.delete("Job", "work");
    project.end_pod("Succeeded");
    project.wait("Site", "a", |site| site["status"]["phase"] == "Completed");
}

#[test]
fn a_finished_job_is_not_run_again_until_its_spec_changes() {
    let project = Project::new();
    project.publish("x: {default: a}", &job("work", "ttlSecondsAfterFinished: 0,", "args: [\"{{ x }}\"]"));
    project.site("a", json!({}));
    project.end_pod("Succeeded");
    project.wait_gone("Job", "work");
    project.wait_until_idle();
    assert_eq!(project.find("Job", "work"), None);
    assert_eq!(condition(&project.ready("a"), "Ready")["reason"], "Completed");

    project.site("a", json!({"x": "b"}));
    project.end_pod("Failed");
    project.wait_gone("Job", "work");
    project.wait_until_idle();
    assert_eq!(project.find("Job", "work"), None);
    project.expect("a", "Unhealthy", true, "Job/work: it failed");
}

#[test]
fn a_pending_claim_holds_no_workload_back() {
    let project = Project::new();
    project.publish("", &(object("StatefulSet", "db", &workload_spec("db", "", "")) + &claim("data")));
    project.site("a", json!({}));
    let site = project.ready("a");
    assert_eq!(site["status"]["resources"][0]["health"], "Pending");
    assert_has(condition(&site, "Ready")["message"].as_str().unwrap(), "PersistentVolumeClaim/data: it is not bound");
}

#[test]
fn a_pod_that_was_stopped_has_not_completed_and_is_put_back() {
    let project = Project::new();
    project.publish("", &object("Pod", "p", &format!("spec: {{restartPolicy: Never, {} }}", pod_spec(""))));
    project.site("a", json!({}));
    project.ready("a");
    let before = project.edit("Pod", "p", json!({"metadata": {"finalizers": ["test.example/kubelet"]}}));
    project.delete("Pod", "p");
    project.edit("Pod", "p/status", json!({"status": {"phase": "Succeeded"}}));
    project.edit("Pod", "p", json!({"metadata": {"finalizers": null}}));
    project.wait("Pod", "p", |pod| uid(pod) != uid(&before));
}

#[test]
fn a_new_site_reports_even_if_its_workload_is_never_looked_at() {
    let project = Project::alone();
    let manager = |signal: &str| {
        project.shell(&format!("kill -s {signal} $(cut -d ' ' -f 1 {}/controller-manager.pid)", *api::FOLDER)).ok()
    };
    project.publish("", &deployment("{{ site_name }}", "0", ""));
    manager("STOP");
    let reported = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        project.site("a", json!({}));
        project.expect("a", "Progressing", false, "its controller has not seen it yet");
    }));
    manager("CONT");
    reported.unwrap();
    project.ready("a");
    let writes = operator::requests(&format!("{}/deployments/a", project.name));
    assert_eq!(writes.len(), 1, "{writes:?}");
}

#[test]
fn a_refused_pod_has_its_cause_under_every_kind() {
    let project = Project::new();
    project.edit(
        "Namespace",
        &project.name,
        json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}),
    );
    project.publish(
        "",
        &[object("StatefulSet", "s", &workload_spec("s", "", "")), job("j", "", ""), deployment("d", "1", "")].concat(),
    );
    project.site("a", json!({}));
    let has_cause = |entry: &Value| entry["cause"].as_str().is_some_and(|cause| cause.contains("violates PodSecurity"));
    project.wait("Site", "a", |site| {
        items(&site["status"]["resources"]).iter().filter(|entry| has_cause(entry)).count() == 3
    });
}

#[test]
fn a_missing_address_and_a_withheld_output_are_said_by_a_ready_site() {
    let project = Project::new();
    let service = object("Service", "lb", "spec: {type: LoadBalancer, ports: [{port: 80}]}");
    project.publish("password: {label: generated_secret}", &(service + "outputs: {login: {value: '{{ password }}'}}"));
    project.site("a", json!({}));
    let message = |site: &Value| condition(site, "Ready")["message"].as_str().unwrap().to_owned();
    for expected in ["Service/lb: its load balancer has no address yet", "the output `login` is not shown"] {
        assert_has(&message(&project.ready("a")), expected);
    }
    project.edit("Service", "lb/status", json!({"status": {"loadBalancer": {"ingress": [{"ip": "203.0.113.9"}]}}}));
    project.wait("Site", "a", |site| !message(site).contains("no address"));
}
