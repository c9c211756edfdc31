//! A StatefulSet keeps its data, and is mended by the version that mends it.

use crate::harness::{manifests::*, *};

fn stateful_set(more: &str, container: &str) -> String {
    object("StatefulSet", "{{ site_name }}", &workload_spec("{{ site_name }}", more, container))
}

fn claims(size: &str) -> String {
    format!("volumeClaimTemplates: [{{metadata: {{name: data}}, {} }}],", CLAIM_SPEC.replace("1Gi", size))
}

fn version_of(pod: &Value) -> &Value {
    &pod["spec"]["containers"][0]["args"][0]
}

#[test]
fn stopping_keeps_the_claims_that_scaling_down_would_delete() {
    let project = Project::new();
    project.publish(
        "",
        &stateful_set(&format!("persistentVolumeClaimRetentionPolicy: {{whenScaled: Delete}}, {}", claims("1Gi")), ""),
    );
    project.site("a", json!({}));
    project.ready("a");
    let before =
        project.wait("PersistentVolumeClaim", "data-a-0", |claim| claim["metadata"]["labels"]["gsp.io/site"] == "a");
    for command in ["gsp stop a", "gsp start a"] {
        project.shell(command).ok();
        project.ready("a");
        let claim = project.get("PersistentVolumeClaim", "data-a-0");
        assert_eq!((uid(&claim), &claim["metadata"]["ownerReferences"]), (uid(&before), &Value::Null));
    }
    assert_eq!(project.get("StatefulSet", "a")["spec"]["persistentVolumeClaimRetentionPolicy"]["whenScaled"], "Delete");
}

#[test]
fn a_revert_replaces_the_pod_that_a_bad_version_broke() {
    let project = Project::new();
    project.publish("", &stateful_set("replicas: 2,", "args: [good]"));
    let good = project.get("GspTemplate", &project.name)["spec"].clone();
    project.site("a", json!({}));
    project.ready("a");
    let untouched = project.get("Pod", "a-0");
    project.publish("", &stateful_set("replicas: 2,", "args: [bad]"));
    project.set_container(|pod| version_of(pod) == "bad", &json!({"waiting": {"reason": "CrashLoopBackOff"}}));
    project.expect("a", "Progressing", false, "pod a-1: container main: CrashLoopBackOff");
    project.publish_spec(&good);
    project.wait("Pod", "a-1", |pod| version_of(pod) == "good");
    project.ready("a");
    assert_eq!(uid(&project.get("Pod", "a-0")), uid(&untouched));
}

#[test]
fn one_that_makes_no_progress_is_unhealthy_until_it_recovers() {
    let project = Project::new();
    project.publish("", &stateful_set("", ""));
    project.site("a", json!({}));
    project.expect("a", "Progressing", false, "0 of 1");
    project.wait_until_idle();
    let mut resources = project.get("Site", "a")["status"]["resources"].clone();
    resources[0]["progress"]["since"] = "2020-01-01T00:00:00Z".into();
    project.edit("Site", "a/status", json!({"status": {"resources": resources}}));
    project.expect("a", "Unhealthy", true, "StatefulSet/a: it has made no progress for ten minutes");
    project.ready("a");
}

#[test]
fn another_strategy_applies_and_a_claim_that_did_not_grow_is_named() {
    let project = Project::new();
    let publish = |more: &str| {
        project
            .publish("", &stateful_set(more, "").replace("annotations: {", "annotations: { gsp.io/recreate: 'true'"));
    };
    publish(&claims("1Gi"));
    project.site("a", json!({}));
    project.ready("a");
    publish(&format!("updateStrategy: {{type: OnDelete}}, {}", claims("1Gi")));
    project.wait("StatefulSet", "a", |set| set["spec"]["updateStrategy"]["type"] == "OnDelete");
    project.ready("a");
    publish(&claims("5Gi"));
    project.wait("Site", "a", |site| site["status"]["templateVersion"] == "3");
    assert_has(
        condition(&project.ready("a"), "Ready")["message"].as_str().unwrap(),
        "data-a-0: it still asks for 1Gi, not 5Gi",
    );
}

#[test]
fn another_owners_claim_of_any_ordinal_is_a_conflict() {
    let project = Project::new();
    project.publish("", &stateful_set(&claims("1Gi"), ""));
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    project.apply(
        "PersistentVolumeClaim",
        "data-a-7",
        json!({"metadata": {"annotations": {"gsp.io/owner": "ada"}}, "spec": spec}),
    );
    project.site_with("a", json!({"owner": {"username": "bob"}}));
    project.expect("a", "Conflict", true, "PersistentVolumeClaim/data-a-7");
    project.delete("PersistentVolumeClaim", "data-a-7");
    project.ready("a");
}

#[test]
fn a_name_that_its_pods_cannot_bear_is_refused_before_anything_is_made() {
    let project = Project::new();
    project.publish("", &(config_map("m", "1") + &stateful_set("", "")));
    project.site(&"a".repeat(53), json!({}));
    project.expect(&"a".repeat(53), "InvalidParameters", true, "of 53 characters, and may have 52");
    assert_eq!(project.find("ConfigMap", "m"), None);
    project.site(&"b".repeat(52), json!({}));
    project.ready(&"b".repeat(52));
}
