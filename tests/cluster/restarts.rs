//! The operator is killed and started again.

use crate::harness::{manifests::*, *};

#[test]
fn a_restart_asks_nothing_for_a_settled_site_and_repairs_what_changed_meanwhile() {
    let project = Project::alone();
    project.publish("", &(config_map("{{ site_name }}", "1") + &deployment("{{ site_name }}", "1", "")));
    for name in ["settled", "edited"] {
        project.site(name, json!({}));
        project.ready(name);
    }
    project.wait_until_idle();
    operator::kill();
    let requests = operator::requests("/settled");
    project.edit("ConfigMap", "edited", json!({"data": {"key": "changed"}}));
    project.delete("Deployment", "edited");
    operator::start();
    project.wait("ConfigMap", "edited", |map| map["data"]["key"] == "1");
    project.wait("Deployment", "edited", |_| true);
    project.wait_until_idle();
    assert_eq!(operator::requests("/settled"), requests);
}

#[test]
fn objects_made_but_never_recorded_do_not_leak() {
    let project = Project::alone();
    let resources = format!(
        "{}{{% for i in range(n) %}}\n{}{{% endfor %}}",
        object("Secret", "s", ""),
        config_map("m{{ i }}", "1")
    );
    project.publish("n: {type: number}", &resources);
    project.site("a", json!({"n": 900}));
    project.wait("ConfigMap", "m3", |_| true);
    operator::kill();
    assert_eq!(
        project.get("Site", "a")["status"]["resources"],
        Value::Null,
        "the kill came before the status was written"
    );
    project.site("a", json!({"n": 1}));
    operator::start();
    project.ready("a");
    let maps = project.list("ConfigMap");
    assert_eq!(
        maps.iter().map(|map| map["metadata"]["name"].as_str().unwrap()).collect::<Vec<_>>(),
        ["kube-root-ca.crt", "m0"]
    );
}

#[test]
fn an_object_that_was_made_again_but_never_recorded_is_found() {
    let project = Project::alone();
    project.publish("", &config_map("a", "text"));
    project.site("a", json!({}));
    let mut resources = project.ready("a")["status"]["resources"].take();
    operator::kill();
    let made = std::mem::replace(&mut resources[0]["uid"], "that-of-an-earlier-one".into());
    project.edit("Site", "a/status", json!({"status": {"resources": resources}}));
    operator::start();
    project
        .wait("Site", "a", |site| site["status"]["resources"][0]["uid"] == made && site["status"]["phase"] == "Ready");
}

#[test]
fn memory_does_not_grow_with_secrets_that_are_not_ours() {
    let project = Project::alone();
    let before = operator::memory_kib("VmRSS");
    // Client-side apply leaves a copy of the data in an annotation, which even a metadata watch is sent.
    let secret =
        json!({"metadata": {"annotations": {"copy": "x".repeat(200_000)}}, "stringData": {"key": "x".repeat(200_000)}});
    for index in 0..150 {
        project.apply("Secret", &format!("s{index}"), secret.clone());
    }
    project.wait_until_idle();
    let growth = operator::memory_kib("VmRSS").saturating_sub(before);
    project.delete("Namespace", &project.name);
    project.wait_gone("Namespace", &project.name);
    assert!(growth < 10_000, "{growth} KiB more for 60 MB of Secrets");
}

#[test]
fn a_burst_leaves_out_the_events_that_its_statuses_make_needless() {
    let project = Project::alone();
    project.publish("", &config_map("{{ site_name }}", "1"));
    operator::kill();
    for index in 0..150 {
        project.site(&format!("s{index:03}"), json!({}));
    }
    operator::start();
    let is_ready = |site: &Value| site["status"]["phase"] == "Ready";
    eventually(|| project.list("Site").iter().all(is_ready).then_some(()).ok_or("not all are Ready".to_owned()));
    assert!(project.list("Event").iter().filter(|event| event["reason"] == "Created").count() < 140);
    project.site("late", json!({}));
    project.expect_event("Created", "ConfigMap/late");
    project.delete("Namespace", &project.name);
}

#[test]
fn a_stop_reaches_a_workload_that_was_made_just_before_a_kill() {
    let project = Project::alone();
    project.publish("", &deployment("{{ site_name }}", "1", ""));
    // What the status says before the workload is first made, and before it is made again.
    let records = [("new", Value::Null), ("again", json!("an-earlier-one"))];
    for (name, _) in &records {
        project.site(name, json!({}));
        project.ready(name);
    }
    project.wait_until_idle();
    operator::kill();
    for (name, uid) in &records {
        let entry =
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": name, "uid": uid, "health": "Missing"});
        project.edit("Site", &format!("{name}/status"), json!({"status": {"resources": [entry]}}));
        project.edit("Site", name, json!({"spec": {"state": "Stopped"}}));
    }
    operator::start();
    for (name, _) in &records {
        project.in_phase(name, "Stopped");
        assert_eq!(project.get("Deployment", name)["spec"]["replicas"], 0, "{name}");
    }
}
