//! Evictions, memory kills and waits for a node: none is a failure of the work, and each is told.

use k8s_openapi::jiff::Timestamp;

use crate::harness::{manifests::*, *};

fn running_job(project: &Project) -> (Value, String) {
    project.publish("", &job("j", "", ""));
    project.site_of("ada", "a", json!({}));
    let pod = project.only_pod();
    project.place_pods();
    project.run_pods();
    project.in_phase("a", "Running");
    (project.get("Job", "j"), pod)
}

fn ended(reason: &str) -> Value {
    json!({"terminated": {"exitCode": 137, "reason": reason, "finishedAt": Timestamp::now().to_string()}})
}

fn container(state: &Value, last: &Value, is_ready: bool) -> Value {
    json!([{"name": "main", "image": "app", "imageID": "", "ready": is_ready, "restartCount": 1, "state": state, "lastState": last}])
}

#[test]
fn evicted_work_runs_again_and_its_own_failure_is_final_even_when_its_node_is_drained() {
    let project = Project::new();
    let (first, pod) = running_job(&project);
    project.evict(&pod);
    project.expect_event("Drained", &format!("pod {pod} was evicted"));
    project.let_go(&pod);
    let second = project.wait("Job", "j", |job| uid(job) != uid(&first));

    let pod = project.only_pod();
    project.place_pods();
    project.run_pods();
    let site = project.in_phase("a", "Running");
    assert_has(condition(&site, "Ready")["message"].as_str().unwrap(), "as when its node is drained");
    assert!(project.list("Event").iter().all(|event| event["reason"] != "Unhealthy"));

    // Its end must be later than the eviction, by the kubelet's whole seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    project.set_status(
        &pod,
        json!({"phase": "Failed", "containerStatuses": container(&ended("Error"), &json!({}), false)}),
    );
    project.expect("a", "Unhealthy", true, "exited with code 137");
    project.evict(&pod);
    project.wait_gone("Pod", &pod);
    project.wait_until_idle();
    assert_eq!(uid(&project.get("Job", "j")), uid(&second));
    assert_eq!(project.in_phase("a", "Error")["status"]["lastIncident"]["cause"], "Exited");
}

#[test]
fn a_drain_fails_none_of_a_sites_several_jobs() {
    let project = Project::new();
    project.publish("", &(job("one", "", "") + &job("two", "", "")));
    project.site_of("ada", "a", json!({}));
    let pods = eventually(|| Some(project.list("Pod")).filter(|pods| pods.len() == 2).ok_or("fewer pods".to_owned()));
    project.place_pods();
    project.run_pods();
    project.in_phase("a", "Running");
    let before = ["one", "two"].map(|name| (name, project.get("Job", name)));
    for pod in pods.iter().map(|pod| pod["metadata"]["name"].as_str().unwrap()) {
        project.evict(pod);
        project.let_go(pod);
    }
    for (name, first) in before {
        project.wait("Job", name, |job| uid(job) != uid(&first));
    }
}

#[test]
fn evicted_work_that_goes_unseen_has_not_completed() {
    let project = Project::alone();
    project.publish("", &job("j", "ttlSecondsAfterFinished: 0,", ""));
    project.site_of("ada", "a", json!({}));
    let (pod, first) = (project.only_pod(), project.get("Job", "j"));
    project.place_pods();
    project.run_pods();
    project.in_phase("a", "Running");

    project.set_status(&pod, json!({"conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler", "lastTransitionTime": Timestamp::now().to_string()}]}));
    project.wait("Site", "a", |site| site["status"]["resources"][0]["interrupted"] == true);
    operator::kill();
    project.set_status(&pod, json!({"phase": "Failed"}));
    project.wait_gone("Job", "j");
    operator::start();
    project.wait("Job", "j", |job| uid(job) != uid(&first));
}

#[test]
fn work_that_is_evicted_while_no_operator_runs_goes_on_too() {
    let project = Project::alone();
    let (first, pod) = running_job(&project);
    operator::kill();
    project.evict(&pod);
    project.let_go(&pod);
    project.wait("Job", "j", |job| condition(job, "Failed")["status"] == "True");
    operator::start();
    project.wait("Job", "j", |job| uid(job) != uid(&first));
    project.expect_event("PodRemoved", "its pods had been removed");
}

#[test]
fn evicted_work_goes_on_even_if_the_operator_was_killed_before_it_stored_the_start() {
    for was_suspended in [true, false] {
        let project = Project::alone();
        let (first, pod) = running_job(&project);
        operator::kill();
        let mut entry = project.get("Site", "a")["status"]["resources"][0].take();
        entry["health"] = "Healthy".into();
        let resources = Vec::from_iter(was_suspended.then_some(entry));
        project.edit("Site", "a/status", json!({"status": {"resources": resources}}));
        project.evict(&pod);
        project.let_go(&pod);
        project.wait("Job", "j", |job| condition(job, "Failed")["status"] == "True");
        operator::start();
        project.wait("Job", "j", |job| uid(job) != uid(&first));
    }
}

#[test]
fn a_memory_kill_stays_visible_until_the_site_is_changed() {
    let project = Project::new();
    project.publish("size: {default: 1Gi}", &deployment("d", "1", "resources: {limits: {memory: {{ size }} } }"));
    let ada = project.person("ada", "gsp-member");
    project.site_of(&ada.name, "a", json!({}));
    project.ready("a");
    let statuses = container(&json!({"running": {}}), &ended("OOMKilled"), true);
    project.set_status(&project.only_pod(), json!({"containerStatuses": statuses}));
    project.wait("Site", "a", |site| site["status"]["lastIncident"]["cause"] == "OutOfMemory");
    let page = ada.page("/sites/a").is(200).text;
    for words in ["It is running.", "It was killed for using too much memory", "Change its size"] {
        assert_has(&page, words);
    }
    assert_has(&project.as_member("gsp status a"), "container main was killed for using too much memory");

    project.site_of(&ada.name, "a", json!({"size": "2Gi"}));
    assert_eq!(project.ready("a")["status"]["lastIncident"], Value::Null);
}

#[test]
fn a_wait_for_a_node_is_no_failure_and_no_run_time() {
    let project = Project::new();
    project.publish("", &object("Deployment", "d", &workload_spec("d", "progressDeadlineSeconds: 3,", "")));
    project.set_policy(json!({"maxRunTime": "2s"}));
    project.site_of("ada", "a", json!({}));
    project.find_no_node(&project.only_pod(), "0/1 nodes are available: 1 node(s) were unschedulable.");
    project.wait("Deployment", "d", |it| condition(it, "Progressing")["reason"] == "ProgressDeadlineExceeded");
    project.wait_until_idle();
    let site = project.expect("a", "Progressing", false, "were unschedulable");
    assert_eq!([&site["status"]["nextStopTime"], &site["status"]["stoppedBy"]], [&Value::Null; 2]);
    let status = project.as_member("gsp status a");
    assert!(status.contains("and then starts by itself") && !status.contains("change its size"), "{status}");

    project.run_pods();
    project.stopped_by("a", "MaxRunTime");
}

#[test]
fn another_site_may_use_work_that_is_running() {
    let project = Project::new();
    let board = project.neighbour();
    running_job(&project);
    let training = format!("training: {{label: site_list, description: [allowed_values: [{}]]}}", project.name);
    board.publish(&training, &config_map("board", "{{ training }}"));
    let spec =
        json!({"templateRef": {"name": board.name}, "owner": {"username": "ada"}, "parameters": {"training": "a"}});
    project.site_with("board", spec);
    assert_eq!(project.in_phase("board", "Ready")["status"]["uses"], json!(["a"]));
    assert_has(&project.shell_as("ada", "gsp delete a").stderr, "these use the Site a, and will stop working: board");
}
