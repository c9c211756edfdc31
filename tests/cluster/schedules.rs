//! `spec.schedule`.

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use crate::harness::{manifests::*, *};

/// Once a day, at the minute that is this far from now.
fn daily(from_now: SignedDuration) -> String {
    (Timestamp::now() + from_now).strftime("%-M %-H * * *").to_string()
}

fn hours(start: i64, stop: i64) -> Value {
    json!({"start": daily(SignedDuration::from_hours(start)), "stop": daily(SignedDuration::from_hours(stop))})
}

#[test]
fn a_class_starts_at_its_time_and_goes_through_the_queue_in_order() {
    let project = Project::new();
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"requests.nvidia.com/gpu": 10}}}));
    project.wait("ResourceQuota", "q", |quota| quota["status"]["used"].is_object());
    project.publish("", &deployment("{{ site_name }}", "1", "resources: {limits: {nvidia.com/gpu: 1}}"));
    let names: Vec<_> = (0..120).map(|number| format!("s{number:03}")).collect();
    let mut schedule = hours(0, 2);
    schedule["start"] = daily(SignedDuration::from_secs(75)).into();
    for name in &names {
        project.site_with(name, json!({"schedule": schedule}));
    }
    let in_phase = |phase: &str| project.list("Site").iter().filter(|site| site["status"]["phase"] == phase).count();
    within(std::time::Duration::from_mins(2), || {
        (in_phase("Queueing") == 110).then_some(()).ok_or("not all have queued".into())
    });
    project.wait_until_idle();
    let started: Vec<_> = project.list("Deployment").iter().map(|it| it["metadata"]["name"].clone()).collect();
    assert_eq!(json!(started), json!(names[..10]));

    project.as_project_admin("gsp stop s000");
    project.wait("Deployment", "s010", |_| true);
    project.as_project_admin("gsp start s000");
    project.in_phase("s000", "Queueing");
    project.as_project_admin("gsp stop s001");
    project.wait("Deployment", "s011", |_| true);
    assert_eq!(project.get("Deployment", "s000")["spec"]["replicas"], 0);
    project.shell("kubectl delete sites --all --wait=false").ok();
}

#[test]
fn outside_its_hours_a_site_is_stopped_until_its_member_starts_it() {
    let project = Project::new();
    project.publish("", &deployment("d", "1", ""));
    project.site_with("a", json!({"schedule": hours(2, -2)}));
    assert!(project.stopped_by("a", "Schedule")["status"]["nextStartTime"].is_string());
    assert!(project.find("Deployment", "d").is_none());
    assert_has(&project.as_member("gsp status a"), "Starts:");
    project.as_project_admin("gsp start a");
    project.wait("Site", "a", |site| site["status"]["nextStopBy"] == "Schedule");
    project.ready("a");

    project.edit("Site", "a", json!({"spec": {"schedule": {"timeZone": "Asia/Taibei"}}}));
    project.expect("a", "InvalidSchedule", true, "\"Asia/Taibei\" is not a time zone");
    project.delete("Deployment", "d");
    project.wait("Deployment", "d", |deployment| deployment["spec"]["replicas"] == 1);
    project.site_with("b", json!({"schedule": hours(2, -2)}));
    project.stopped_by("b", "Schedule");
    project.edit("Site", "b", json!({"spec": {"schedule": {"start": "at nine"}}}));
    assert_eq!(project.expect("b", "InvalidSchedule", true, "\"at nine\"")["status"]["stoppedBy"], "Schedule");
}

#[test]
fn a_scheduled_start_does_not_retry_failed_work_and_a_members_does() {
    let project = Project::new();
    project.publish("", &job("j", "", ""));
    project.site("a", json!({}));
    project.end_pod("Failed");
    project.in_phase("a", "Error");
    let failed = project.get("Job", "j");
    for (schedule, phase) in [(hours(2, -2), "Stopped"), (hours(-2, 2), "Error"), (hours(2, -2), "Stopped")] {
        project.site_with("a", json!({"schedule": schedule}));
        project.in_phase("a", phase);
        assert_eq!(uid(&project.get("Job", "j")), uid(&failed));
    }
    project.as_project_admin("gsp start a");
    project.wait("Job", "j", |job| uid(job) != uid(&failed));
}

#[test]
fn stop_lasts_until_the_next_start_and_a_hold_overrides_the_schedule() {
    let project = Project::new();
    project.publish("", &deployment("d", "1", ""));
    project.site_with("a", json!({"owner": {"username": "ada"}, "schedule": hours(-2, 2)}));
    project.ready("a");
    assert_has(&project.as_member("gsp stop a"), "until its next scheduled start");
    let site = project.stopped_by("a", "Request");
    assert!(site["spec"]["state"] == "Running" && site["status"]["nextStartTime"].is_string(), "{site}");
    project.as_member("gsp start a");
    project.wait("Deployment", "d", |deployment| deployment["spec"]["replicas"] == 1);
    project.as_member("gsp stop a --hold");
    let site = project.stopped_by("a", "Request");
    assert!(site["spec"]["state"] == "Stopped" && site["status"]["nextStartTime"].is_null(), "{site}");
}
