//! Edits and deletions are put back; at rest nothing is written.

use crate::harness::{manifests::*, *};

fn running() -> Project {
    let project = Project::new();
    project.publish(
        "",
        &[config_map("m", "1"), object("Secret", "s", "stringData: {key: a}"), deployment("d", "1", ""), claim("c")]
            .concat(),
    );
    project.site("a", json!({}));
    project.ready("a");
    project
}

#[test]
fn an_edited_field_is_put_back_and_others_additions_stay() {
    let project = running();
    project.edit("ConfigMap", "m", json!({"data": {"key": "edited"}, "metadata": {"labels": {"theirs": "1"}}}));
    assert_eq!(project.wait("ConfigMap", "m", |map| map["data"]["key"] == "1")["metadata"]["labels"]["theirs"], "1");
    project.edit("Secret", "s", json!({"data": {"key": null}}));
    project.wait("Secret", "s", |secret| secret["data"]["key"] == "YQ==");
    project.shell("kubectl scale deployment d --replicas 3").ok();
    project.wait("Deployment", "d", |deployment| deployment["spec"]["replicas"] == 1);
    project.expect_event("Repaired", "Deployment/d");
}

#[test]
fn a_deleted_object_is_made_again_each_time() {
    let project = running();
    for _ in 0..3 {
        let before = project.get("ConfigMap", "m");
        project.delete("ConfigMap", "m");
        let after = project.wait("ConfigMap", "m", |map| uid(map) != uid(&before));
        project.wait("Site", "a", |site| site["status"]["resources"][0]["uid"] == uid(&after));
    }
}

#[test]
fn stripped_labels_and_owner_are_restored() {
    let project = running();
    let before = project.get("ConfigMap", "m");
    project.edit("ConfigMap", "m", json!({"metadata": {"labels": null, "annotations": null, "ownerReferences": null}}));
    let after = project.wait("ConfigMap", "m", |map| map["metadata"]["labels"] == before["metadata"]["labels"]);
    assert_eq!(
        (uid(&after), &after["metadata"]["ownerReferences"]),
        (uid(&before), &before["metadata"]["ownerReferences"])
    );
}

#[test]
fn each_object_is_written_once_and_nothing_at_rest() {
    let project = running();
    project.wait_until_idle();
    let requests = operator::requests(&format!("/namespaces/{}/", project.name));
    let on_objects: Vec<_> =
        requests.iter().filter(|request| !request.contains("/sites/") && !request.contains("/events")).collect();
    assert_eq!(on_objects.iter().filter(|request| !request.contains("dryRun")).count(), 4);
    let rehearsed = on_objects.iter().filter(|request| request.contains("dryRun"));
    let kinds: Vec<_> = rehearsed.map(|request| request.rsplit('/').nth(1).unwrap()).collect();
    assert_eq!(kinds, ["persistentvolumeclaims", "deployments"], "from the claim on, each has a dry run first");

    let site = project.get("Site", "a");
    project.edit("ConfigMap", "m", json!({"metadata": {"annotations": {"theirs": "1"}}}));
    project.edit("Site", "a", json!({"metadata": {"labels": {"theirs": "1"}}}));
    project.wait_until_idle();
    assert_eq!(operator::requests(&format!("/namespaces/{}/", project.name)), requests);
    assert_eq!(project.get("Site", "a")["status"], site["status"]);
}
