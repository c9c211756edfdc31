//! `gsp.io/depends-on`.

use crate::harness::{manifests::*, *};

#[test]
fn an_object_waits_for_what_it_depends_on_and_nothing_is_pruned_meanwhile() {
    let project = Project::new();
    let web = annotated(
        "Deployment",
        "web",
        "gsp.io/depends-on: 'Job/migrate-{{ x }}, PersistentVolumeClaim/data'",
        &workload_spec("web", "replicas: 0,", "args: [\"{{ x }}\"]"),
    );
    project.publish("x: {default: a}", &[web, job("migrate-{{ x }}", "", ""), claim("data")].concat());
    project.site("a", json!({}));
    project.expect("a", "Progressing", false, "Deployment/web waits for Job/migrate-a");
    assert_eq!(project.find("Deployment", "web"), None);
    project.end_pod("Succeeded");
    project.ready("a");

    project.site("a", json!({"x": "b"}));
    project.end_pod("Failed");
    project.expect("a", "Unhealthy", true, "Deployment/web waits for Job/migrate-b");
    assert_eq!(project.get("Deployment", "web")["spec"]["template"]["spec"]["containers"][0]["args"][0], "a");
    project.get("Job", "migrate-a");
    project.delete("Job", "migrate-b");
    project.end_pod("Succeeded");
    project.ready("a");
    project.wait_gone("Job", "migrate-a");
}

#[test]
fn a_cycle_or_an_unknown_target_fails_the_render() {
    let project = Project::new();
    let map = |name: &str, target: &str| annotated("ConfigMap", name, &format!("gsp.io/depends-on: \"{target}\""), "");
    project.publish("x: {default: ''}", &(map("one", "ConfigMap/two") + &map("two", "{{ x }}")));
    project.site("a", json!({"x": "ConfigMap/one"}));
    project.expect("a", "RenderFailed", true, "cycle: ConfigMap/one -> ConfigMap/two -> ConfigMap/one");
    project.site("a", json!({"x": "ConfigMap/on"}));
    project.expect("a", "RenderFailed", true, "did you mean `ConfigMap/one`?");
    project.site("a", json!({}));
    assert_eq!(project.ready("a")["status"]["resources"][0]["name"], "two");
}
