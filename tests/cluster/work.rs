//! Jobs and Pods: a rollout leaves them alone, and their member can run them again.

use crate::harness::{manifests::*, *};

const RECREATE: &str = "gsp.io/recreate: 'true'";

fn training(project: &Project) -> String {
    annotated("Job", "{{ site_name }}", RECREATE, &job_spec("", &format!("args: [v{}]", project.next_version())))
}

fn becomes(project: &Project, name: &str, field: &str, value: &str) -> Value {
    project.wait("Site", name, |site| site["status"][field] == value)
}

#[test]
fn a_rollout_neither_interrupts_nor_repeats_a_training_and_a_restart_takes_the_version() {
    let project = Project::new();
    project.publish("", &training(&project));
    project.site("done", json!({}));
    project.end_pod("Succeeded");
    becomes(&project, "done", "phase", "Completed");
    project.site("running", json!({}));
    project.wait("Job", "running", |job| job["status"]["active"] == 1);
    let jobs = || ["done", "running"].map(|name| uid(&project.get("Job", name)).to_owned());
    let before = jobs();

    project.publish("", &training(&project));
    for name in ["done", "running"] {
        assert_eq!(becomes(&project, name, "availableVersion", "2")["status"]["templateVersion"], "1");
    }
    project.as_project_admin("gsp stop done");
    becomes(&project, "done", "phase", "Stopped");
    project.as_project_admin("gsp start done");
    becomes(&project, "done", "phase", "Completed");
    project.wait_until_idle();
    assert_eq!(jobs(), before);

    project.as_project_admin("gsp restart done");
    let site = becomes(&project, "done", "templateVersion", "2");
    project.wait("Job", "done", |job| job["spec"]["template"]["spec"]["containers"][0]["args"][0] == "v2");
    project.wait_until_idle();
    assert_eq!((&site["status"]["availableVersion"], &jobs()[1]), (&Value::Null, &before[1]));
}

#[test]
fn an_app_waits_for_its_migration_and_then_runs_that_of_the_new_version() {
    let project = Project::new();
    let publish = || project.publish("", &(training(&project) + &deployment("web", "0", "")));
    publish();
    project.site("a", json!({}));
    let first = project.wait("Job", "a", |job| job["status"]["active"] == 1);
    publish();
    becomes(&project, "a", "availableVersion", "2");
    assert_eq!(uid(&project.get("Job", "a")), uid(&first));
    project.end_pod("Succeeded");
    project.wait("Job", "a", |job| uid(job) != uid(&first));
    assert_eq!(project.get("Site", "a")["status"]["templateVersion"], "2");
}

#[test]
fn a_restart_acts_once_on_every_kind_and_outlasts_its_annotation() {
    let project = Project::new();
    let pod = object("Pod", "p", &format!("spec: {{ {} }}", pod_spec("")));
    project.publish("", &[job("gone", "ttlSecondsAfterFinished: 0,", ""), deployment("d", "0", "")].concat());
    project.site("a", json!({}));
    project.end_pod("Succeeded");
    project.wait_gone("Job", "gone");
    project.publish("", &[job("gone", "ttlSecondsAfterFinished: 0,", ""), deployment("d", "1", ""), pod].concat());
    becomes(&project, "a", "templateVersion", "2");
    project.ready("a");
    let pods = || project.list("Pod").iter().map(|pod| uid(pod).to_owned()).collect::<Vec<_>>();
    let before = pods();

    project.as_project_admin("gsp restart a");
    eventually(|| {
        project.run_pods();
        let now = pods();
        (now.len() == 3 && now.iter().all(|pod| !before.contains(pod))).then_some(()).ok_or(format!("{now:?}"))
    });
    let after = pods();
    project.edit("Site", "a", json!({"metadata": {"annotations": null}}));
    project.wait_until_idle();
    assert_eq!(pods(), after);
}

#[test]
fn stopping_and_starting_retries_a_failed_job_and_an_evicted_pod() {
    let project = Project::new();
    let pod = object("Pod", "p", &format!("spec: {{restartPolicy: Never, {} }}", pod_spec("")));
    let job = annotated("Job", "j", "gsp.io/depends-on: Deployment/d", &job_spec("", ""));
    project.publish("", &[deployment("d", "1", ""), job, pod].concat());
    project.site("a", json!({}));
    project.wait("Deployment", "d", |deployment| deployment["status"]["replicas"] == 1);
    project.wait("Pod", "p", |_| true);
    project.run_pods();
    project.end_pod("Failed");
    project.edit(
        "Pod",
        "p/status",
        json!({"status": {"phase": "Failed", "reason": "Evicted", "message": "low on memory"}}),
    );
    project.expect("a", "Unhealthy", true, "Pod/p: Evicted: low on memory");
    project.expect("a", "Unhealthy", true, "Job/j: it failed");
    let before = [project.get("Job", "j"), project.get("Pod", "p")];

    project.as_project_admin("gsp stop a");
    becomes(&project, "a", "phase", "Stopped");
    project.as_project_admin("gsp start a");
    project.wait("Pod", "p", |pod| uid(pod) != uid(&before[1]));
    project.wait("Deployment", "d", |deployment| {
        project.run_pods();
        deployment["status"]["readyReplicas"] == 1
    });
    project.wait("Job", "j", |job| uid(job) != uid(&before[0]));
}

#[test]
fn what_was_changed_as_work_was_made_stays_when_only_its_labels_change() {
    let project = Project::new();
    let labelled = |kind: &str, spec: &str| {
        object(kind, "w", spec).replace("annotations:", "labels: {note: '{{ note }}'}, annotations:")
    };
    project.publish("note: {default: a}", &labelled("Pod", &format!("spec: {{ {} }}", pod_spec(""))));
    project.site("a", json!({}));
    project.ready("a");
    let mut pod = project.get("Pod", "w");
    let managers = pod["metadata"]["managedFields"].take();
    // A webhook's edit is held by whoever made the object, so that is how this one is left.
    project.edit("Site", "a", json!({"spec": {"paused": true}}));
    project.wait_until_idle();
    project.shell("kubectl set image pod/w main=mirror/app").ok();
    project.edit("Pod", "w", json!({"metadata": {"managedFields": managers}}));
    project.site("a", json!({"note": "b"}));
    project.edit("Site", "a", json!({"spec": {"paused": false}}));
    let now = project.wait("Pod", "w", |pod| pod["metadata"]["labels"]["note"] == "b");
    assert_eq!((uid(&now), &now["spec"]["containers"][0]["image"]), (uid(&pod), &json!("mirror/app")));
}

#[test]
fn work_that_ends_while_its_site_is_refused_gives_its_quota_back() {
    let project = Project::new();
    project.shell("kubectl create quota small --hard pods=1").ok();
    project.wait("ResourceQuota", "small", |quota| quota["status"]["used"].is_object());
    project.publish("", &training(&project));
    project.site("a", json!({}));
    project.wait("Job", "a", |job| job["status"]["active"] == 1);
    project.site("a", json!({"unknown": 1}));
    project.expect("a", "InvalidParameters", true, "unknown");
    project.site("b", json!({}));
    project.in_phase("b", "Queueing");
    project.end_pod("Succeeded");
    project.wait("Job", "b", |_| true);
}

#[test]
fn a_start_retries_a_failed_job_that_was_removed_only_after_what_it_depends_on() {
    let project = Project::new();
    let job = annotated("Job", "j", "gsp.io/depends-on: Deployment/d", &job_spec("ttlSecondsAfterFinished: 0,", ""));
    project.publish("", &(deployment("d", "1", "") + &job));
    project.site("a", json!({}));
    project.wait("Deployment", "d", |deployment| deployment["status"]["replicas"] == 1);
    project.run_pods();
    project.end_pod("Failed");
    project.wait_gone("Job", "j");
    project.expect("a", "Unhealthy", true, "Job/j: it failed");
    project.as_project_admin("gsp stop a");
    project.in_phase("a", "Stopped");
    project.as_project_admin("gsp start a");
    project.expect("a", "Progressing", false, "Job/j waits for Deployment/d");
}
