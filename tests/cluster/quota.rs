//! Sites wait whole for room, oldest first.

use crate::harness::{manifests::*, *};

const CPU: &str = "resources: {limits: {cpu: \"{{ cpu }}\"} }";

fn limited(project: &Project, cpu: u32) {
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"requests.cpu": cpu}}}));
    project.wait("ResourceQuota", "q", |quota| quota["status"]["hard"] == quota["spec"]["hard"]);
}

fn publish(project: &Project) {
    project.publish(
        "cpu: {default: 1}, n: {default: 1}",
        &(config_map("{{ site_name }}", "1") + &deployment("{{ site_name }}", "{{ n }}", CPU)),
    );
}

fn started(project: &Project) -> Vec<String> {
    project
        .list("Deployment")
        .iter()
        .map(|deployment| deployment["metadata"]["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn sixty_sites_at_once_never_overdraw_and_start_oldest_first() {
    let project = Project::alone();
    limited(&project, 10);
    let names: Vec<_> = (0..60).map(|index| format!("s{index:02}")).collect();
    for name in &names {
        project.site(name, json!({"n": 2}));
    }
    publish(&project);
    let settles_on = |running: std::ops::Range<usize>| {
        eventually(|| {
            let now = started(&project);
            assert!(now.len() <= running.len(), "{running:?} should run, but it is overdrawn: {now:?}");
            let queueing = project.list("Site").iter().filter(|site| site["status"]["phase"] == "Queueing").count();
            (now == names[running.clone()] && queueing == 60 - running.end)
                .then_some(())
                .ok_or(format!("{now:?}, {queueing} queueing"))
        });
    };
    settles_on(0..5);
    project.expect("s05", "QuotaExceeded", false, "in the queue for room under ResourceQuota/q");
    assert_eq!(project.find("ConfigMap", "s05"), None, "a Site waits whole");
    project.delete_with("Site", "s00", "Foreground");
    // It may outlast its Site, and its pods.
    project.wait_gone("Deployment", "s00");
    settles_on(1..6);
    operator::start();
    limited(&project, 14);
    settles_on(1..8);
    project.delete("Namespace", &project.name);
}

#[test]
fn a_site_that_can_never_fit_or_is_broken_holds_nobody_up() {
    let project = Project::new();
    limited(&project, 3);
    publish(&project);
    project.apply(
        "Pod",
        "stranger",
        json!({"spec": {"containers": [{"name": "c", "image": "i", "resources": {"limits": {"cpu": 1}}}]}}),
    );
    project.site("a-huge", json!({"cpu": 4}));
    project.expect("a-huge", "QuotaExceeded", false, "can never fit");
    project.site("b-large", json!({"cpu": 3}));
    project.expect("b-large", "QuotaExceeded", false, "has 2 of 3 free");
    project.site("c-small", json!({}));
    project.expect("c-small", "QuotaExceeded", false, "Sites ahead of it");
    project.site("b-large", json!({"unknown": 1}));
    project.ready("c-small");
}

#[test]
fn a_running_site_counts_only_what_it_adds_and_keeps_running_while_it_waits() {
    let project = Project::new();
    limited(&project, 3);
    publish(&project);
    project.site("a", json!({}));
    project.ready("a");
    project.site("b", json!({}));
    project.ready("b");
    project.site("a", json!({"n": 2}));
    project.ready("a");
    project.site("a", json!({"n": 3}));
    project.expect("a", "QuotaExceeded", false, "needs 3 of requests.cpu");
    assert_eq!(project.get("Deployment", "a")["spec"]["replicas"], 2);
    project.delete("Site", "b");
    project.ready("a");
}

#[test]
fn resource_definitions_give_the_estimate_and_finished_work_gives_its_room_back() {
    let project = Project::alone();
    limited(&project, 8);
    project.apply(
        "GspFlavor",
        "one",
        json!({"spec": {"public": true, "resources": {"cpu": 1, "memory": "512Mi", "gpu": 1}}}),
    );
    let mut files = project.files(
        "flavor: {label: public_flavor}, replicas: {default: 2}",
        &job("{{ site_name }}", "", "flavor: {{ flavor }}"),
    );
    files["metadata.yaml"] = "version: 1\ncontainer_type: docker\nresource_definitions:\n- parameter: flavor\n  type: flavor\n  \
                              count: 'replicas * parallelism + 1'\n  params:\n    replicas: {{ replicas }}\n    parallelism: 2"
        .into();
    project.publish_spec(&json!({"files": files}));
    project.site("a", json!({"flavor": "one"}));
    project.site("b", json!({"flavor": "one"}));
    let waiting = project.expect("b", "QuotaExceeded", false, "has 3 of 8 free");
    assert_eq!(waiting["status"]["estimate"], json!({"cpu": "5", "memory": "2560Mi", "gpu": "5"}));
    project.end_pod("Succeeded");
    project.wait("Job", "b", |_| true);
    project.site("c", json!({"flavor": "one", "replicas": "many"}));
    project.expect("c", "RenderFailed", true, "metadata.yaml:8: `replicas` must be a number");
}

#[test]
fn a_running_site_keeps_its_room_through_a_restart_and_a_fault() {
    let project = Project::alone();
    limited(&project, 2);
    publish(&project);
    project.site("a-older", json!({"unknown": 1}));
    project.site("b-running", json!({}));
    project.ready("b-running");
    project.site("a-older", json!({"cpu": 2}));
    project.site("b-running", json!({"unknown": 1}));
    project.expect("b-running", "InvalidParameters", true, "unknown");
    operator::start();
    project.wait_until_idle();
    project.site("b-running", json!({}));
    project.ready("b-running");
    project.expect("a-older", "QuotaExceeded", false, "has 1 of 2 free");
}

#[test]
fn a_refused_change_reserves_nothing_and_is_not_tried_again() {
    let project = Project::new();
    limited(&project, 5);
    let workload =
        |more: &str| object("Deployment", "{{ site_name }}", &workload_spec("{{ site_name }}{{ tag }}", more, CPU));
    let parameters = "cpu: {default: 1}, n: {default: 1}, tag: {default: ''}";
    project.publish(parameters, &workload("replicas: {{ n }},"));
    project.site("a", json!({}));
    project.ready("a");
    project.site("a", json!({"n": 5, "tag": "not valid"}));
    assert_eq!(project.expect("a", "ApplyFailed", true, "Deployment/a")["status"]["estimate"]["cpu"], "1");
    project.site("new-and-bad", json!({"tag": "not valid"}));
    project.expect("new-and-bad", "ApplyFailed", true, "Invalid value");
    project.site("b", json!({}));
    project.ready("b");
    project.site("a", json!({}));
    project.ready("a");
    project.publish(parameters, &workload("replicas: 2, minReadySeconds: -1,"));
    project.wait("Site", "b", |site| site["status"]["heldBack"]["reason"] == "ApplyFailed");
    project.wait_until_idle();
    let requests = operator::requests(&format!("/namespaces/{}/", project.name));
    project.wait_until_idle();
    assert_eq!(operator::requests(&format!("/namespaces/{}/", project.name)), requests);
}

fn pod(cpu: u32, more: &Value) -> Value {
    let mut pod = more.clone();
    pod["spec"]["containers"] = json!([{"name": "c", "image": "i", "resources": {"limits": {"cpu": cpu}}}]);
    pod
}

#[test]
fn a_site_is_woken_when_a_pod_goes_or_outlasts_its_grace_period() {
    let project = Project::new();
    limited(&project, 2);
    project.apply("Pod", "plain", pod(1, &json!({})));
    // No kubelet will ever say that it has stopped.
    project.apply("Pod", "lost", pod(1, &json!({"spec": {"nodeName": "lost", "terminationGracePeriodSeconds": 2}})));
    publish(&project);
    project.wait_until_idle();
    project.site("a", json!({"cpu": 2}));
    project.expect("a", "QuotaExceeded", false, "has 0 of 2 free");
    project.delete("Pod", "plain");
    project.expect("a", "QuotaExceeded", false, "has 1 of 2 free");
    project.delete("Pod", "lost");
    project.wait("Deployment", "a", |_| true);
    project.get("Pod", "lost");
    let pods = format!("/namespaces/{}/pods", project.name);
    assert_eq!(operator::requests(&pods), [""; 0], "pods are known from the watch alone");
}

#[test]
fn a_pod_counts_as_its_sites_through_kinds_that_no_template_makes() {
    let project = Project::new();
    let neighbour = project.neighbour();
    let [job, cluster] = [&project, &neighbour].map(|owner| {
        let kind = custom_kinds::own_kind(owner);
        custom_kinds::define(owner, &kind, "Namespaced");
        custom_kinds::grant(owner, &kind);
        let may_list =
            format!("kubectl auth can-i list {kind}s.test.example --as system:serviceaccount:gsp-system:gsp-operator");
        eventually(|| (owner.shell(&may_list).code == 0).then_some(()).ok_or(may_list.clone()));
        kind
    });
    limited(&project, 3);
    let spec = format!("spec: {{template: {{spec: {{ {} }} }} }}", pod_spec(CPU));
    project.publish("cpu: {default: 2}", &object(&job, "{{ site_name }}", &spec));
    project.site("a", json!({}));
    project.ready("a");

    // As the kinds' own controllers would.
    let owned_by = |owner: &Value| {
        let reference = json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": "a", "uid": uid(owner), "controller": true});
        json!({"metadata": {"ownerReferences": [reference]}})
    };
    let between = project.apply(&cluster, "a", owned_by(&project.get(&job, "a")));
    project.apply("Pod", "worker", pod(2, &owned_by(&between)));
    project.wait_until_idle();
    project.site("b", json!({"cpu": 2}));
    project.expect("b", "QuotaExceeded", false, "has 1 of 3 free");
}

#[test]
fn a_new_version_that_does_not_fit_holds_nobody_up_and_is_taken_once_it_does() {
    let project = Project::new();
    limited(&project, 3);
    let publish_with =
        |cpu: &str| project.publish(&format!("cpu: {{default: {cpu}}}"), &deployment("{{ site_name }}", "1", CPU));
    publish_with("1");
    project.site("a", json!({}));
    project.site("b", json!({"cpu": 1}));
    project.ready("a");
    project.ready("b");
    publish_with("3");
    project.wait("Site", "a", |site| site["status"]["heldBack"]["reason"] == "QuotaExceeded");
    project.site("c", json!({"cpu": 1}));
    project.ready("c");
    project.shell("gsp stop b; gsp stop c").ok();
    project.wait("Site", "a", |site| site["status"]["templateVersion"] == "2");
}
