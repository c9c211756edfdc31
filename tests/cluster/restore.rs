//! A Site comes back with a new UID and no status.

use crate::harness::{manifests::*, *};

#[test]
fn a_restored_site_takes_everything_back_and_no_pod_restarts() {
    let project = Project::alone();
    project.set_platform(&json!({"publicIPs": ["203.0.113.7"]}));
    project.apply("GspFlavor", "f", json!({"spec": {"public": true, "resources": {"cpu": 1, "memory": "1Gi"}}}));
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"cpu": 1}}}));
    let parameters =
        "port: {label: ipvs}, ip: {label: public_ip}, secret: {label: generated_secret}, f: {label: public_flavor}";
    let publish = |version: &str| {
        let container = format!(
            "flavor: {{{{ f }}}}, args: [{version}, \"{{{{ port }}}} {{{{ ip }}}} {{{{ secret }}}} {{{{ site_id }}}}\"]"
        );
        let files = project.files(parameters, &(deployment("d", "1", &container) + &claim("data")));
        project.publish_spec(&json!({"files": files, "rollout": {"strategy": "OnRestart"}}));
    };
    publish("one");
    project.site("a", json!({"f": "f"}));
    let before = project.ready("a");
    let (pods, workload) = (project.list("Pod"), project.get("Deployment", "d"));
    publish("two");
    project.set_platform(&json!({"publicIPs": ["203.0.113.8"]}));
    project.edit("GspFlavor", "f", json!({"spec": {"retired": true}}));

    operator::kill();
    project.delete_with("Site", "a", "Orphan");
    project.wait_gone("Site", "a");
    let lease = format!("gsp-port-{}", before["status"]["parameters"]["port"].as_str().unwrap());
    project.shell(&format!("kubectl delete lease -n gsp-system {lease}")).ok();
    project.site("a", json!({"f": "f"}));
    operator::start();

    let after = project.ready("a");
    assert_ne!(uid(&after), uid(&before));
    assert_eq!(
        [&after["status"]["parameters"], &after["status"]["templateVersion"]],
        [&before["status"]["parameters"], &json!("1")]
    );
    let adopted = project.get("Deployment", "d");
    assert_eq!((uid(&adopted), &adopted["spec"]), (uid(&workload), &workload["spec"]));
    assert_eq!(
        [&adopted["metadata"]["ownerReferences"][0]["uid"], &adopted["metadata"]["labels"]["geminiopencloud.com/uuid"]],
        [uid(&after), uid(&after)]
    );
    assert_eq!(project.list("Pod"), pods);
    project.shell(&format!("kubectl get lease -n gsp-system {lease}")).ok();
    project.expect_event("Adopted", "Deployment/d");
}

#[test]
fn a_site_deleted_for_good_and_made_again_starts_afresh_with_its_data() {
    let project = Project::new();
    let publish = || {
        project.publish_spec(&json!({"files": project.files("", &(config_map("m", "{{ site_id }}") + &claim("data"))), "rollout": {"strategy": "OnRestart"}}));
    };
    publish();
    project.site("a", json!({}));
    let before = project.ready("a");
    publish();
    project.delete_with("Site", "a", "Foreground");
    project.wait_gone("Site", "a");
    project.wait_gone("ConfigMap", "m");
    project.site("a", json!({}));
    let after = project.ready("a");
    assert_eq!(
        [&after["status"]["templateVersion"], &project.get("ConfigMap", "m")["data"]["key"]],
        ["2", uid(&after)]
    );
    assert_eq!(after["status"]["resources"][1]["uid"], before["status"]["resources"][1]["uid"]);
}

#[test]
fn a_site_restored_while_stopped_owns_its_objects_and_starts() {
    let project = Project::new();
    project.publish("", &(config_map("m", "1") + &deployment("d", "1", "")));
    project.site("a", json!({}));
    project.ready("a");
    let restore_stopped = || {
        project.site_with("a", json!({"state": "Stopped"}));
        project.wait("Site", "a", |site| site["status"]["phase"] == "Stopped");
        project.delete_with("Site", "a", "Orphan");
        project.wait_gone("Site", "a");
        let site = project.site_with("a", json!({"state": "Stopped"}));
        for (kind, name) in [("ConfigMap", "m"), ("Deployment", "d")] {
            project.wait(kind, name, |object| object["metadata"]["ownerReferences"][0]["uid"] == uid(&site));
        }
        assert_eq!(project.get("Deployment", "d")["spec"]["replicas"], 0);
    };
    restore_stopped();
    project.site("a", json!({}));
    project.ready("a");
    assert_eq!(project.get("Deployment", "d")["spec"]["replicas"], 1);
    restore_stopped();
    project.delete("Site", "a");
    project.wait_gone("ConfigMap", "m");
}
