//! `state`, `stopAt` and `paused`.

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use crate::harness::{manifests::*, *};

fn stopped(project: &Project, name: &str) -> Value {
    let site = project.wait("Site", name, |site| site["status"]["phase"] == "Stopped");
    assert_eq!([&condition(&site, "Ready")["status"], &condition(&site, "Ready")["reason"]], ["True", "Stopped"]);
    site
}

#[test]
fn every_kind_of_workload_stops_and_starts_as_it_was() {
    let project = Project::new();
    let resources = [
        deployment("d", "2", ""),
        object("StatefulSet", "s", &workload_spec("s", "", "")),
        object(
            "DaemonSet",
            "ds",
            &workload_spec("ds", "", "").replace("containers:", "nodeSelector: {pool: none}, containers:"),
        ),
        job("j", "", ""),
        object("CronJob", "c", &format!("spec: {{schedule: '0 0 1 1 *', jobTemplate: {{ {} }} }}", job_spec("", ""))),
        object("Pod", "p", &format!("spec: {{ {} }}", pod_spec(""))),
        claim("data"),
        config_map("m", "{{ port }}"),
    ];
    project.publish("port: {label: ipvs}", &resources.concat());
    project.site("a", json!({}));
    let expect_pods = |count: usize| {
        eventually(|| Some(project.list("Pod").len()).filter(|&pods| pods == count).ok_or(format!("not {count} pods")))
    };
    expect_pods(5);
    let workloads = [("Deployment", "d"), ("StatefulSet", "s"), ("DaemonSet", "ds"), ("Job", "j"), ("CronJob", "c")];
    let specs = || workloads.map(|(kind, name)| project.get(kind, name)["spec"].clone());
    let (before, port) = (specs(), project.get("ConfigMap", "m"));

    project.shell("gsp stop a").ok();
    stopped(&project, "a");
    expect_pods(0);
    assert_eq!(project.get("CronJob", "c")["spec"]["suspend"], true);
    assert_eq!(
        project.get("DaemonSet", "ds")["spec"]["template"]["spec"]["nodeSelector"],
        json!({"gsp.io/stopped": "true"})
    );
    project.get("PersistentVolumeClaim", "data");
    project.shell("kubectl scale deployment d --replicas 1").ok();
    project.wait("Deployment", "d", |deployment| deployment["spec"]["replicas"] == 0);

    project.shell("gsp start a").ok();
    expect_pods(5);
    eventually(|| (specs() == before).then_some(()).ok_or(format!("{:#?}", specs())));
    assert_eq!(project.get("ConfigMap", "m"), port);
    project.wait_until_idle();
    let requests = operator::requests(&format!("/namespaces/{}/", project.name));
    project.edit("Site", "a", json!({"metadata": {"labels": {"wake": "up"}}}));
    project.wait_until_idle();
    assert_eq!(operator::requests(&format!("/namespaces/{}/", project.name)), requests, "a started Site is at rest");
}

#[test]
fn stopping_needs_neither_the_template_nor_the_inputs() {
    let project = Project::alone();
    project.apply("Secret", "s", json!({}));
    project.apply("GspFlavor", "f", json!({"spec": {"public": true, "resources": {"cpu": 1, "memory": "1Gi"}}}));
    project.publish(
        "s: {label: secret_list}, f: {label: public_flavor}",
        &deployment("d", "1", "secretvolumes: {{ s }}, flavor: {{ f }}"),
    );
    project.site("a", json!({"f": "f", "s": [{"secret": "s", "mountPath": "/s"}]}));
    project.ready("a");
    project.delete("Secret", "s");
    project.delete("GspFlavor", "f");
    project.delete("GspTemplate", &project.name);
    project.shell("gsp stop a").ok();
    stopped(&project, "a");
    assert_eq!(project.list("Pod"), Vec::<Value>::new());
}

#[test]
fn stopping_frees_quota_and_starting_queues_for_it() {
    let project = Project::new();
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"requests.nvidia.com/gpu": 1}}}));
    project.wait("ResourceQuota", "q", |quota| quota["status"]["used"].is_object());
    project.publish("", &deployment("{{ site_name }}", "1", "resources: {limits: {nvidia.com/gpu: 1} }"));
    project.site("a", json!({}));
    project.ready("a");
    project.site("b", json!({}));
    project.expect("b", "QuotaExceeded", false, "nvidia.com/gpu");
    project.shell("gsp stop a").ok();
    project.ready("b");
    project.shell("gsp start a").ok();
    project.expect("a", "QuotaExceeded", false, "has 0 of 1 free");
    assert_eq!(project.get("Deployment", "a")["spec"]["replicas"], 0);
    project.shell("gsp stop b").ok();
    assert_eq!(project.ready("a")["status"]["phase"], "Ready");
}

#[test]
fn a_site_stops_at_its_time_and_a_finished_job_does_not_run_again_on_start() {
    let project = Project::new();
    project.publish("", &(job("j", "", "") + &deployment("d", "0", "")));
    project.site("a", json!({}));
    project.end_pod("Succeeded");
    project.ready("a");
    let finished = project.get("Job", "j");
    project.site_with("a", json!({"stopAt": (Timestamp::now() + SignedDuration::from_secs(3)).to_string()}));
    assert_eq!(project.ready("a")["status"]["phase"], "Ready");
    stopped(&project, "a");
    project.shell("gsp start a").ok();
    assert_eq!(project.ready("a")["status"]["phase"], "Ready");
    assert_eq!(project.get("Job", "j"), finished);
}

#[test]
fn a_paused_sites_objects_are_left_alone() {
    let project = Project::new();
    project.publish("x: {default: a}", &config_map("m", "{{ x }}"));
    project.site("a", json!({}));
    project.ready("a");
    project.site_with("a", json!({"paused": true, "parameters": {"x": "b"}}));
    assert_has(condition(&project.ready("a"), "Ready")["message"].as_str().unwrap(), "paused");
    let edited = project.edit("ConfigMap", "m", json!({"data": {"key": "by hand"}}));
    project.wait_until_idle();
    assert_eq!(project.get("ConfigMap", "m"), edited);
    project.site("a", json!({"x": "b"}));
    project.wait("ConfigMap", "m", |map| map["data"]["key"] == "b");
}

#[test]
fn a_site_is_stopped_only_once_its_pods_have_gone() {
    let project = Project::new();
    project.publish("", &deployment("d", "1", ""));
    project.site("a", json!({}));
    project.ready("a");
    project.place_pods();
    project.shell("gsp stop a").ok();
    project.wait("Deployment", "d", |deployment| deployment["status"]["replicas"].is_null());
    project.wait_until_idle();
    project.expect("a", "Progressing", false, "Deployment/d: its pods are stopping");
    project.shell("kubectl delete pods --all --force").ok();
    project.wait("Site", "a", |site| site["status"]["phase"] == "Stopped");
}
