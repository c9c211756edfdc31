//! A Site touches only what is its own.

use crate::harness::{manifests::*, *};

#[test]
fn a_strangers_object_is_a_conflict_until_it_goes() {
    let project = Project::new();
    project.publish("", &(config_map("first", "1") + &config_map("taken", "ours")));
    let theirs = project.apply("ConfigMap", "taken", json!({"data": {"other": "theirs"}}));
    project.site("a", json!({}));
    project.expect("a", "Conflict", true, "ConfigMap/taken already exists");
    assert_eq!(project.get("ConfigMap", "taken"), theirs);
    assert_eq!(project.find("ConfigMap", "first"), None);
    project.delete("ConfigMap", "taken");
    project.ready("a");
}

#[test]
fn of_sites_racing_for_one_name_exactly_one_wins() {
    let project = Project::new();
    let names = ["a", "b", "c", "d", "e", "f"];
    for name in names {
        project.site(name, json!({}));
    }
    project.publish("", &config_map("shared", "{{ site_name }}"));
    let map = project.wait("ConfigMap", "shared", |_| true);
    let winner = map["data"]["key"].as_str().unwrap();
    for loser in names.into_iter().filter(|name| *name != winner) {
        project.expect(loser, "Conflict", true, &format!("belongs to Site/{winner}"));
    }
    assert_eq!(project.get("ConfigMap", "shared"), map);
    project.delete("Site", winner);
    project.wait("ConfigMap", "shared", |next| next["data"]["key"] != winner);
}

#[test]
fn the_server_refuses_to_create_over_an_existing_object() {
    let project = Project::new();
    let create = || project.try_apply("ConfigMap", "m", json!({"metadata": {"resourceVersion": "1"}}));
    create().unwrap();
    assert_eq!(create().unwrap_err().0, 409, "the operator's create-only apply rests on this");
}

#[test]
fn objects_are_marked_and_nothing_is_copied_down() {
    let project = Project::new();
    project.publish("", &deployment("d", "0", ""));
    let marks = json!({"labels": {"app.kubernetes.io/instance": "argo"}, "annotations": {"note": "mine"}});
    let site = project.apply("Site", "a", json!({"metadata": marks, "spec": {"templateRef": {"name": project.name}}}));
    project.ready("a");
    let deployment = project.get("Deployment", "d");
    assert_eq!(deployment["metadata"]["labels"], json!({"gsp.io/site": "a", "geminiopencloud.com/uuid": uid(&site)}));
    assert_eq!(deployment["metadata"]["annotations"]["note"], Value::Null);
    assert_eq!(deployment["metadata"]["ownerReferences"][0]["uid"], uid(&site));
    assert_eq!(
        deployment["spec"]["template"]["metadata"]["labels"],
        json!({"app": "d", "gsp.io/owner-hash": "none", "gsp.io/site-name": "a"})
    );
    assert!(
        items(&deployment["metadata"]["managedFields"])
            .iter()
            .any(|entry| entry["manager"] == "gsp-operator" && entry["operation"] == "Apply")
    );
    project.expect_event("Created", "Deployment/d");
}

#[test]
fn a_kept_claim_goes_only_to_a_site_of_the_same_name_and_template() {
    let project = Project::new();
    project.publish("", &claim("data"));
    project.site("a", json!({}));
    project.ready("a");
    let before = project.get("PersistentVolumeClaim", "data");
    project.delete("Site", "a");

    project.site("b", json!({}));
    project.expect("b", "Conflict", true, "was made for Site/a");
    let other = project.neighbour();
    other.publish("", &claim("data"));
    project.site_with("a", json!({"templateRef": {"name": other.name}}));
    project.expect("a", "Conflict", true, "another template or owner");
    project.delete("Site", "a");

    let heir = project.site("a", json!({}));
    project.ready("a");
    let after = project.get("PersistentVolumeClaim", "data");
    assert_eq!(
        (uid(&after), &after["metadata"]["labels"]["geminiopencloud.com/uuid"]),
        (uid(&before), &json!(uid(&heir)))
    );
}
