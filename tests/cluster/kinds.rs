//! Custom kinds, and kinds that the operator cannot use yet.

use crate::harness::{custom_kinds::*, manifests::*, *};

#[test]
fn a_custom_kind_works_once_it_is_installed_and_granted() {
    let project = Project::new();
    let kind = own_kind(&project);
    let resources =
        format!("{}{{% if wanted %}}\n{}{{% endif %}}", config_map("m", "1"), object(&kind, "w", "spec: {size: 3}"));
    project.publish("wanted: {type: boolean, default: true}", &resources);
    project.site("a", json!({}));
    project.expect("a", "ApplyFailed", false, "install its CustomResourceDefinition");
    assert_eq!(project.find("ConfigMap", "m"), None);
    let definition = define(&project, &kind, "Namespaced");
    project.expect("a", "ApplyFailed", true, "an admin must grant it, with the chart's rbac.extraKinds");
    grant(&project, &kind);
    project.ready("a");

    let set_ready = |status: &str| {
        project.edit(
            &kind,
            "w/status",
            json!({"status": {"conditions": [{"type": "Ready", "status": status, "message": "warming up"}]}}),
        )
    };
    set_ready("False");
    project.expect("a", "Progressing", false, "/w: warming up");
    set_ready("True");
    for size in [json!(9), Value::Null] {
        project.edit(&kind, "w", json!({"spec": {"size": size}}));
        project.wait(&kind, "w", |object| object["spec"]["size"] == 3);
    }

    project.delete("CustomResourceDefinition", &definition);
    project.wait_gone("CustomResourceDefinition", &definition);
    project.wait("Site", "a", |site| condition(site, "Ready")["reason"] == "ApplyFailed");
    define(&project, &kind, "Namespaced");
    project.wait(&kind, "w", |_| true);
    project.ready("a");
    project.site("a", json!({"wanted": false}));
    project.wait_gone(&kind, "w");
}

#[test]
fn a_cluster_scoped_kind_is_refused() {
    let project = Project::new();
    let kind = own_kind(&project);
    define(&project, &kind, "Cluster");
    project.publish("", &object(&kind, "w", ""));
    project.site("a", json!({}));
    project.expect("a", "RenderFailed", true, "is cluster-scoped");
}

#[test]
fn a_failed_look_up_is_not_an_absent_object() {
    let project = Project::new();
    let kind = own_kind(&project);
    define(&project, &kind, "Namespaced");
    project.apply(&kind, "w", json!({}));
    project.publish(
        &format!("r: {{label: native_resource, description: [allowed_values: [{kind}]]}}"),
        &config_map("m", "{{ r }}"),
    );
    project.site("a", json!({"r": "w"}));
    project.expect("a", "SourceUnavailable", false, "parameter `r`: the operator may not watch");
    grant(&project, &kind);
    project.ready("a");
}
