//! `serviceAccountName`: a Site's objects are written with a project account's rights.

use crate::harness::{manifests::*, *};

fn allow(project: &Project, verbs: &str) {
    project.apply("Role", "deployer", json!({"rules": [{"apiGroups": [""], "resources": ["configmaps"], "verbs": verbs.split(' ').collect::<Vec<_>>()}]}));
}

fn as_deployer() -> Project {
    let project = Project::new();
    let rule = json!({"apiGroups": [""], "resources": ["serviceaccounts"], "resourceNames": ["deployer"], "verbs": ["impersonate"]});
    project.apply(
        "ClusterRole",
        "as-deployer",
        json!({"metadata": {"labels": {"gsp.io/aggregate-to-operator": "true"}}, "rules": [rule]}),
    );
    project.shell(&format!("kubectl create sa deployer; kubectl create rolebinding deployer --role deployer --serviceaccount {}:deployer", project.name)).ok();
    allow(&project, "create patch delete");
    let resources = format!(
        "{}{{% if x == 'secret' %}}\n{}{{% endif %}}",
        config_map("{{ x }}", "{{ g | length }}"),
        object("Secret", "s", "")
    );
    let files = project.files("x: {default: m}, g: {label: generated_secret}", &resources);
    project.publish_spec(&json!({"files": files, "serviceAccountName": "deployer"}));
    project.site("a", json!({}));
    project.ready("a");
    project
}

#[test]
fn a_site_can_write_only_what_its_account_may_even_once_the_template_has_gone() {
    let project = as_deployer();
    project.edit("ConfigMap", "m", json!({"data": {"key": "edited"}}));
    project.wait("ConfigMap", "m", |map| map["data"]["key"] == "32");
    project.delete("GspTemplate", &project.name);
    project.site("a", json!({"x": "secret"}));
    project.expect("a", "ApplyFailed", true, ":deployer\" cannot patch resource \"secrets\"");
}

#[test]
fn an_entry_stays_while_its_delete_is_denied() {
    let project = as_deployer();
    allow(&project, "create patch");
    project.site("a", json!({"x": "n"}));
    let site = project.expect("a", "ApplyFailed", true, "deleting ConfigMap/m");
    assert!(items(&site["status"]["resources"]).iter().any(|entry| entry["name"] == "m"));
    allow(&project, "create patch delete");
    project.wait_gone("ConfigMap", "m");
    project.ready("a");
}

#[test]
fn deleting_finishes_when_the_account_has_gone_first() {
    let project = as_deployer();
    project.site("b", json!({"x": "other"}));
    project.ready("b");
    project.shell("kubectl delete sa,rolebinding,role deployer").ok();
    project.delete("Site", "a");
    project.wait_gone("ConfigMap", "m");
    project.delete("Namespace", &project.name);
    project.wait_gone("Namespace", &project.name);
}
