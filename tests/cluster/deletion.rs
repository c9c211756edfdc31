//! Pruning, and deleting a Site.

use crate::harness::{manifests::*, *};

fn listed(item: &str) -> Project {
    let project = Project::new();
    let resources = format!("{}{{% for item in list %}}\n{item}{{% endfor %}}", config_map("always", "1"));
    project.publish("list: {type: comma_delimited_list, default: 'x,y,z'}", &resources);
    project.site("a", json!({}));
    project.ready("a");
    project
}

#[test]
fn removing_one_item_prunes_it_and_touches_nothing_else() {
    let project = listed(&config_map("{{ item }}", "1"));
    let before = [project.get("ConfigMap", "y"), project.get("ConfigMap", "z")];
    project.site("a", json!({"list": "z,y"}));
    project.wait_gone("ConfigMap", "x");
    assert_eq!(items(&project.ready("a")["status"]["resources"]).len(), 3);
    assert_eq!([project.get("ConfigMap", "y"), project.get("ConfigMap", "z")], before);
    project.expect_event("Pruned", "ConfigMap/x");
}

#[test]
fn an_object_that_only_copied_the_labels_is_not_pruned() {
    let project = listed(&config_map("{{ item }}", "1"));
    let ours = project.get("ConfigMap", "x");
    project.apply(
        "ConfigMap",
        "copy",
        json!({"metadata": {"labels": ours["metadata"]["labels"], "annotations": ours["metadata"]["annotations"]}}),
    );
    project.site("a", json!({"list": "y"}));
    project.ready("a");
    project.get("ConfigMap", "copy");
}

#[test]
fn an_entry_stays_until_its_object_has_gone() {
    let project = listed(&config_map("{{ item }}", "1"));
    project.edit("ConfigMap", "x", json!({"metadata": {"finalizers": ["test.example/hold"]}}));
    project.site("a", json!({"list": "y,z"}));
    let site = project.expect("a", "Progressing", false, "ConfigMap/x: it is being deleted");
    assert_eq!(site["status"]["resources"][3]["name"], "x");
    project.edit("ConfigMap", "x", json!({"metadata": {"finalizers": null}}));
    assert_eq!(items(&project.ready("a")["status"]["resources"]).len(), 3);
}

#[test]
fn a_claim_is_never_pruned_and_is_taken_back_when_rendered_again() {
    let project = listed(&claim("{{ item }}"));
    let before = project.get("PersistentVolumeClaim", "x");
    project.site("a", json!({"list": "y"}));
    assert_eq!(items(&project.ready("a")["status"]["resources"]).len(), 2);
    project.expect_event("Kept", "PersistentVolumeClaim/x");
    project.site("a", json!({"list": "x"}));
    assert_eq!(project.ready("a")["status"]["resources"][1]["uid"], uid(&before));
}

#[test]
fn deleting_a_site_removes_its_objects_but_not_claims_or_kept_ones() {
    let kept = annotated("ConfigMap", "kept", "gsp.io/keep: 'true'", "");
    let project =
        listed(&format!("{{% if loop.first %}}\n{}{}{kept}{{% endif %}}", deployment("d", "1", ""), claim("data")));
    for policy in ["Foreground", "Background"] {
        project.site("a", json!({}));
        project.ready("a");
        project.delete_with("Site", "a", policy);
        for (kind, name) in [("Site", "a"), ("Deployment", "d"), ("ConfigMap", "always")] {
            project.wait_gone(kind, name);
        }
        assert_eq!(project.get("PersistentVolumeClaim", "data")["metadata"]["deletionTimestamp"], Value::Null);
        project.get("ConfigMap", "kept");
    }
}

#[test]
fn deleting_needs_neither_the_template_nor_the_inputs() {
    let project = listed(&config_map("{{ item }}", "1"));
    project.delete("GspTemplate", &project.name);
    project.site("a", json!({"unknown": 1}));
    project.edit("Site", "a", json!({"metadata": {"finalizers": ["test.example/hold"]}}));
    // With no dependent that blocks it, the garbage collector ends a foreground deletion at once. It then takes the
    // held Site for a live owner, and leaves whichever dependents it has not come to yet.
    let site = project.get("Site", "a");
    let owner = json!({"apiVersion": site["apiVersion"], "kind": "Site", "name": "a", "uid": uid(&site), "blockOwnerDeletion": true});
    let metadata = json!({"ownerReferences": [owner], "finalizers": ["test.example/hold"]});
    project.apply("ConfigMap", "blocker", json!({"metadata": metadata}));
    project.delete_with("Site", "a", "Foreground");
    project.wait("Site", "a", |site| site["status"]["phase"] == "Deleting");
    project.wait_gone("ConfigMap", "x");
    project.edit("ConfigMap", "blocker", json!({"metadata": {"finalizers": null}}));
    project.edit("Site", "a", json!({"metadata": {"finalizers": null}}));
    project.wait_gone("Site", "a");
}

#[test]
fn orphaned_objects_are_left_alone() {
    let project = listed(&config_map("{{ item }}", "1"));
    project.delete_with("Site", "a", "Orphan");
    project.wait_gone("Site", "a");
    project.wait_until_idle();
    for name in ["always", "x", "y", "z"] {
        assert_eq!(project.get("ConfigMap", name)["metadata"]["ownerReferences"], Value::Null);
    }
}

#[test]
fn nothing_is_pruned_while_a_pod_still_uses_it() {
    let project = Project::new();
    project.publish(
        "level: {default: info}",
        &(config_map("{{ level }}", "1") + &deployment("d", "1", "envFrom: [configMapRef: {name: '{{ level }}'}]")),
    );
    project.site("a", json!({}));
    project.ready("a");
    project.site("a", json!({"level": "debug"}));
    project.expect("a", "Progressing", false, "ConfigMap/info: it is no longer rendered, and stays until pod d-");
    project.get("ConfigMap", "info");
    project.ready("a");
    project.wait_gone("ConfigMap", "info");
}
