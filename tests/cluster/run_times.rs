//! A policy's `maxRunTime`.

use k8s_openapi::jiff::Timestamp;

use crate::harness::{manifests::*, *};

fn time(value: &Value) -> Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

fn running(project: &Project, policy: Value) -> Value {
    project.publish("", &deployment("{{ site_name }}", "1", ""));
    project.set_policy(policy);
    project.site_of("ada", "a", json!({}));
    project.ready("a")
}

/// Brings the end of the run near, which its member could not do.
fn hasten(project: &Project) {
    let deadline = Timestamp::from_second(Timestamp::now().as_second() + 2).unwrap().to_string();
    project.wait_until_idle();
    project.edit("Site", "a/status", json!({"status": {"clocks": {"runLimit": {"deadline": deadline}}}}));
}

#[test]
fn a_run_ends_on_time_with_a_warning_and_one_command_starts_another() {
    let project = Project::new();
    let status = running(&project, json!({"maxRunTime": "4s"}))["status"].take();
    assert_eq!(time(&status["nextStopTime"]).duration_since(time(&status["clocks"]["runLimit"]["since"])).as_secs(), 4);
    project.expect_event("StopsSoon", "by the limit on its run time; save your work");
    let site = project.stopped_by("a", "MaxRunTime");
    assert_eq!((&condition(&site, "Ready")["status"], &site["metadata"]["generation"]), (&json!("True"), &json!(1)));
    project.expect_event("MaxRunTime", &format!("under GspPolicy/{}", project.name));
    assert_has(&project.as_member("gsp list"), "stopped (MaxRunTime)");
    assert_has(&project.as_member("gsp status a"), "by the limit on its run time");
    let ada = project.person("bo", "gsp-project-admin");
    assert_has(&ada.page("/sites/a").is(200).text, "Stopped by the limit on its run time");

    project.set_policy(json!({"maxRunTime": "8h"}));
    project.wait_until_idle();
    assert_eq!(project.get("Deployment", "a")["spec"]["replicas"], 0);
    ada.submit("/sites/a", &[("state", "Running")]).is(303);
    project.wait("Site", "a", |site| {
        project.run_pods();
        site["status"]["nextStopBy"] == "MaxRunTime"
    });
    assert!(project.ready("a")["status"]["stoppedBy"].is_null());
    assert_has(&project.as_member("gsp list"), "in 7h59m (MaxRunTime)");
    assert_has(&ada.page("?whose=all").is(200).text, "in 7 h 59 min</time>, by the limit on its run time");
    assert_eq!(ada.get("/sites/a").json(200)["nextStopBy"], "MaxRunTime");
}

#[test]
fn neither_pausing_nor_a_restart_nor_a_finalizer_outlasts_it() {
    for escape in [
        r#"kubectl patch site a --type merge -p '{"spec": {"paused": true}}'"#,
        "gsp restart a; gsp start a",
        r#"kubectl patch site a --type merge -p '{"spec": {"parameters": {"unknown": 1}, "schedule": {"stop": "never"}}}'"#,
        r#"kubectl patch site a --type merge -p '{"metadata": {"finalizers": ["a.example/b"]}}'; kubectl delete site a --wait=false"#,
    ] {
        let project = Project::new();
        let before = running(&project, json!({"maxRunTime": "8h"}));
        project.as_member(escape);
        project.wait_until_idle();
        assert_eq!(project.get("Site", "a")["status"]["nextStopTime"], before["status"]["nextStopTime"], "{escape}");
        hasten(&project);
        project.wait("Deployment", "a", |deployment| deployment["spec"]["replicas"] == 0);
    }
}

#[test]
fn a_dry_run_stops_nothing_and_completed_work_has_no_clock() {
    let project = Project::new();
    running(&project, json!({"maxRunTime": "1s", "dryRun": true}));
    project.expect_event("DryRun", "would have stopped it at");
    assert!(project.ready("a")["status"]["nextStopTime"].is_null());

    let project = project.neighbour();
    project.publish("", &job("j", "", ""));
    project.set_policy(json!({"maxRunTime": "8h"}));
    project.site("a", json!({}));
    project.end_pod("Succeeded");
    let status = project.in_phase("a", "Completed")["status"].take();
    assert!(status["startTime"].is_null() && status["nextStopTime"].is_null(), "{status}");
}

#[test]
fn a_restored_site_keeps_its_deadline_its_stop_and_its_last_request() {
    let project = Project::alone();
    running(&project, json!({"maxRunTime": "8h"}));
    project.as_member("gsp start a");
    let restore = || {
        project.wait_until_idle();
        let mut before = project.get("Site", "a");
        operator::kill();
        project.delete_with("Site", "a", "Orphan");
        project.wait_gone("Site", "a");
        let metadata = json!({"annotations": before["metadata"]["annotations"]});
        project.apply("Site", "a", json!({"metadata": metadata, "spec": before["spec"]}));
        operator::start();
        project.wait_until_idle();
        (before["status"].take(), project.get("Site", "a")["status"].take())
    };
    project.ready("a");
    let (before, after) = restore();
    assert_eq!([&after["startTime"], &after["nextStopTime"]], [&before["startTime"], &before["nextStopTime"]]);
    hasten(&project);
    project.stopped_by("a", "MaxRunTime");
    assert_eq!(restore().1["stoppedBy"], "MaxRunTime");
    assert_eq!(project.get("Deployment", "a")["spec"]["replicas"], 0);

    project.delete("Site", "a");
    project.wait_gone("ConfigMap", "a.gsp-clocks");
    project.site("a", json!({}));
    assert!(project.ready("a")["status"]["stoppedBy"].is_null());
}
