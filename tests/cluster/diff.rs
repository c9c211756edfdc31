//! `gsp diff`.

use crate::{
    common::Outcome,
    harness::{manifests::*, *},
};

fn script(object: &Value) -> String {
    format!("gsp diff -f - <<'END'\n{object}\nEND")
}

fn site(project: &Project, name: &str, parameters: &Value) -> String {
    script(
        &json!({"apiVersion": "gsp.io/v1alpha1", "kind": "Site", "metadata": {"name": name}, "spec": {"templateRef": {"name": project.name}, "parameters": parameters}}),
    )
}

#[test]
fn a_sites_diff_shows_changes_restarts_and_refusals_and_writes_nothing() {
    let project = Project::new();
    let resources = [
        deployment("d", "{{ n }}", "args: [\"{{ p }}\"]"),
        config_map("{{ m }}", "1"),
        job("j", "suspend: true,", "args: [\"{{ j }}\"]"),
    ];
    project.publish(
        "n: {type: number, default: 0}, p: {hidden: true, default: old-canary}, m: {default: one}, j: {default: a}",
        &resources.concat(),
    );
    project.site("a", json!({}));
    project.ready("a");
    let before = project.get("Deployment", "d");
    let diff = |parameters: Value| project.shell(&site(&project, "a", &parameters));
    assert_has(&diff(json!({})).ok(), "no object would change");
    assert_has(&project.shell("kubectl get sites -o yaml | gsp diff -f -").ok(), "no object would change");
    let scaled = project.shell_as("ada", &site(&project, "a", &json!({"n": 2, "m": "two"}))).ok();
    assert_has(
        &scaled,
        "would change\n  update Deployment/d\n    spec.replicas: 0 -> 2\n  create ConfigMap/two\n  prune ConfigMap/one\n",
    );
    let hidden = diff(json!({"p": "new-canary"})).ok();
    assert_has(&hidden, "and restart pods");
    assert!(!hidden.contains("canary"), "{hidden}");
    for (parameters, expected) in
        [(json!({"n": "x"}), "refused: InvalidParameters"), (json!({"j": "b"}), "Job/j: spec.template is immutable")]
    {
        let Outcome { code, stdout, .. } = diff(parameters);
        assert_eq!(code, 1);
        assert_has(&stdout, expected);
    }
    assert_has(&project.shell(&site(&project, "new", &json!({}))).stdout, "refused: Conflict");
    assert_eq!(project.get("Deployment", "d"), before);
}

#[test]
fn a_templates_diff_counts_what_it_would_do_to_its_sites() {
    let project = Project::new();
    let resources =
        |args: &str, replicas: &str| deployment("{{ site_name }}", replicas, &format!("args: [\"{args}\"]"));
    project.publish("x: ", &resources("{{ x }}", "0"));
    for name in ["same", "scaled", "restarted", "unfit"] {
        project.site(name, json!({"x": name}));
        project.ready(name);
    }
    project.site_with("pinned", json!({"templateRef": {"version": "1"}, "parameters": {"x": "unfit"}}));
    project.ready("pinned");
    let mut files = project.files(
        "x: {constraints: [allowed_values: [same, scaled, restarted]]}",
        &resources("{{ x | replace('restarted', 'new') }}", "{{ 1 if x == 'scaled' else 0 }}"),
    );
    let diff = |files: &Value| {
        project.shell(&script(&json!({"apiVersion": "gsp.io/v1alpha1", "kind": "GspTemplate", "metadata": {"name": project.name}, "spec": {"files": files}})))
    };
    let Outcome { code, stdout, .. } = diff(&files);
    assert_eq!(code, 1);
    for expected in [
        "of 5 Sites, 2 would change, 1 restart, 1 be refused; 1 pinned",
        "/restarted would change, and restart pods",
        "/unfit would be refused",
    ] {
        assert_has(&stdout, expected);
    }
    files["metadata.yaml"] = "version: 1\ncontainer_type: docker".into();
    assert_has(&diff(&files).failed(), "must be newer");
}

#[test]
fn a_templates_diff_says_what_waits_for_a_restart_and_which_settings_go() {
    let project = Project::new();
    let files = |image: &str| project.files("", &deployment("a", "0", &format!("args: [{image}]")));
    let (rollout, selector) =
        (json!({"strategy": "OnRestart"}), json!({"matchLabels": {"kubernetes.io/metadata.name": project.name}}));
    project.publish_spec(&json!({"files": files("old"), "rollout": rollout, "namespaceSelector": selector}));
    project.site("a", json!({}));
    project.ready("a");
    let diff = |spec: Value| {
        project.shell(&script(&json!({"apiVersion": "gsp.io/v1alpha1", "kind": "GspTemplate", "metadata": {"name": project.name}, "spec": spec}))).ok()
    };
    let kept = diff(json!({"files": files("new"), "rollout": rollout, "namespaceSelector": selector}));
    assert_has(&kept, "/a would change when it is restarted\n");
    assert!(kept.contains("1 would change, 0 restart") && !kept.contains("settings"), "{kept}");
    let lost = diff(json!({"files": files("new")}));
    for expected in
        ["spec.rollout.strategy: OnRestart -> Progressive", "every project may use it", "1 would change, 1 restart"]
    {
        assert_has(&lost, expected);
    }
}

#[test]
fn a_member_compares_a_site_that_has_a_generated_secret() {
    let project = Project::new();
    project.publish("password: {label: generated_secret}, n: {default: 1}", &config_map("a", "{{ password }} {{ n }}"));
    assert_has(&project.as_member(&site(&project, "a", &json!({}))), "create ConfigMap/a");
    project.site("a", json!({}));
    project.ready("a");
    assert_has(&project.as_member(&site(&project, "a", &json!({}))), "no object would change");
    assert_has(&project.as_member(&site(&project, "a", &json!({"n": 2}))), "would change\n  update ConfigMap/a\n");
}
