//! The one queue: since when a Site has waited, whom it holds up, and what a turn costs.

use std::{thread::sleep, time::Duration};

use crate::harness::{manifests::*, *};

const GPUS: &str = "resources: {limits: {nvidia.com/gpu: {{ gpus }} } }";

/// A Site whose name starts with `job` is a Job.
fn with_gpus(project: &Project, gpus: u32) {
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"requests.nvidia.com/gpu": gpus}}}));
    project.wait("ResourceQuota", "q", |quota| quota["status"]["used"].is_object());
    let spec = job_spec("", &format!("args: ['{{{{ script }}}}'], {GPUS}"));
    let (work, server) = (
        annotated("Job", "{{ site_name }}", "gsp.io/recreate: 'true'", &spec),
        deployment("{{ site_name }}", "1", GPUS),
    );
    let resources = format!("{{% if site_name.startswith('job') %}}\n{work}{{% else %}}\n{server}{{% endif %}}");
    project.publish("gpus: {type: number, default: 1}, script: {default: a}", &resources);
}

/// Times are stored in whole seconds.
fn queues_later(project: &Project, owner: &str, name: &str, values: Value) {
    sleep(Duration::from_millis(1100));
    project.site_of(owner, name, values);
    project.expect(name, "QuotaExceeded", false, "");
}

#[test]
fn an_edit_into_more_joins_the_back_of_the_queue_and_a_restart_keeps_the_order() {
    let project = Project::alone();
    with_gpus(&project, 1);
    project.site_of("ada", "job", json!({}));
    project.end_pod("Succeeded");
    project.in_phase("job", "Completed");
    for (owner, name, gpus) in [("ada", "cpu", 0), ("cy", "first", 1)] {
        project.site_of(owner, name, json!({"gpus": gpus}));
        project.ready(name);
    }
    queues_later(&project, "bo", "waits", json!({}));
    queues_later(&project, "ada", "job", json!({"script": "b"}));
    queues_later(&project, "ada", "cpu", json!({"gpus": 1}));
    // It asks for no more than before, so it keeps its place.
    queues_later(&project, "bo", "waits", json!({"script": "b"}));
    operator::start();
    project.delete("Site", "first");
    project.ready("waits");
    project.delete("Site", "waits");
    project.wait("Job", "job", |job| job["spec"].to_string().contains("[\"b\"]"));
    project.expect("cpu", "QuotaExceeded", false, "has 0 of 1 free");
}

#[test]
fn a_site_that_has_half_started_keeps_its_room_through_a_restart() {
    let project = Project::alone();
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"requests.nvidia.com/gpu": 2}}}));
    project.wait("ResourceQuota", "q", |quota| quota["status"]["used"].is_object());
    let app = workload_spec("{{ site_name }}", "", GPUS);
    let app = annotated("Deployment", "{{ site_name }}", "gsp.io/depends-on: 'Job/{{ site_name }}'", &app);
    project.publish("gpus: {type: number}", &(job("{{ site_name }}", "", "") + &app));
    project.site_of("ada", "a", json!({"gpus": 2}));
    project.expect("a", "Progressing", false, "waits for Job/a");
    queues_later(&project, "bo", "b", json!({"gpus": 1}));
    operator::start();
    project.wait_until_idle();
    assert_eq!(project.find("Job", "b"), None);
    project.end_pod("Succeeded");
    project.wait("Deployment", "a", |_| true);
}

#[test]
fn a_site_that_waits_for_its_own_owners_work_holds_nobody_up() {
    let project = Project::new();
    with_gpus(&project, 4);
    project.site_of("ada", "lab", json!({}));
    project.ready("lab");
    project.site_of("ada", "large", json!({"gpus": 4}));
    project.in_phase("large", "Queueing");
    project.site_of("bo", "small", json!({}));
    project.ready("small");
}

#[test]
fn a_turn_writes_nothing_for_a_backlog() {
    let project = Project::new();
    with_gpus(&project, 9);
    project.set_policy(json!({"perOwner": {"hard": {"requests.nvidia.com/gpu": 1}}}));
    for number in 10..30 {
        project.site_of("ada", &format!("s{number}"), json!({}));
    }
    project.ready("s10");
    project.wait_until_idle();
    let backlog = || {
        let writes = operator::requests(&format!("/namespaces/{}/", project.name)).into_iter();
        writes.filter(|request| (12..30).any(|number| request.contains(&format!("/s{number}")))).count()
    };
    let before = backlog();
    project.edit("Site", "s10", json!({"spec": {"state": "Stopped"}}));
    project.ready("s11");
    project.wait_until_idle();
    assert!(before >= 18, "{before}");
    assert_eq!(backlog(), before);
}

#[test]
fn a_new_site_over_finished_work_asks_for_its_own_run() {
    let project = Project::new();
    with_gpus(&project, 2);
    project.site_of("ada", "job", json!({}));
    project.end_pod("Succeeded");
    project.in_phase("job", "Completed");
    let finished = project.get("Job", "job")["metadata"]["uid"].clone();
    project.shell("kubectl delete site job --cascade=orphan").ok();
    project.site_of("ada", "job", json!({"gpus": 3}));
    project.expect("job", "QuotaExceeded", false, "can never fit");
    assert_eq!(project.get("Job", "job")["metadata"]["uid"], finished);
}
