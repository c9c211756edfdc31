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

#[test]
fn an_edit_to_the_platform_neither_ends_a_run_nor_repeats_one() {
    let project = Project::alone();
    project.apply(
        "GspFlavor",
        "f",
        json!({"spec": {"public": true, "resources": {"cpu": 1, "memory": "1Gi", "gpu": 1}}}),
    );
    let work = |more| annotated("Job", "{{ site_name }}", RECREATE, &job_spec(more, "flavor: {{ f }}"));
    project.publish(
        "f: {label: public_flavor}, ttl: {type: number, default: 999}",
        &work("ttlSecondsAfterFinished: {{ ttl }},"),
    );
    for (name, ttl) in [("done", 999), ("removed", 0)] {
        project.site(name, json!({"f": "f", "ttl": ttl}));
        project.end_pod("Succeeded");
        project.in_phase(name, "Completed");
    }
    project.site("running", json!({"f": "f"}));
    project.wait("Site", "running", |site| {
        project.run_pods();
        site["status"]["phase"] == "Running"
    });
    let jobs = || project.list("Job").iter().map(|job| uid(job).to_owned()).collect::<Vec<_>>();
    project.wait_gone("Job", "removed");
    let before = jobs();

    project.set_platform(&json!({"gpu": {"resource": "amd.com/gpu"}}));
    project.expect("running", "Progressing", false, "Job/running: it stays as it began");
    project.wait_until_idle();
    assert_eq!(jobs(), before);
    project.as_project_admin("gsp restart done");
    project.wait("Job", "done", |job| {
        job["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["amd.com/gpu"] == "1"
    });
}

#[test]
fn a_new_run_waits_for_the_pods_of_the_last() {
    let project = Project::new();
    project.publish("note: {default: a}", &annotated("Job", "j", RECREATE, &job_spec("", "args: [\"{{ note }}\"]")));
    project.site("a", json!({}));
    for change in ["gsp restart a", r#"kubectl patch site a --type merge -p '{"spec": {"parameters": {"note": "b"}}}'"#]
    {
        let pod = project.only_pod();
        project.place_pods();
        project.shell(change).ok();
        project.expect("a", "Progressing", false, &format!("Job/j waits for pod {pod} of its last run"));
        assert_eq!(project.find("Job", "j"), None);
        project.let_go(&pod);
        project.wait("Job", "j", |_| true);
    }
}
