//! Bad input changes nothing that runs, and harms no other Site.

use crate::harness::{manifests::*, *};

/// A Ready Site with two maps. Any change of `x` would update `first` and prune `old`.
fn running(more: &str) -> (Project, impl Fn(&Project) + use<>) {
    let project = Project::new();
    let resources = format!(
        "{}{{% if x == 'ok' %}}\n{}{{% else %}}\n{more}{{% endif %}}",
        config_map("first", "{{ x }}"),
        config_map("old", "1")
    );
    project.publish("x: {default: ok}, n: {type: number, default: 1}", &resources);
    project.site("a", json!({}));
    project.ready("a");
    let maps = |project: &Project| [project.get("ConfigMap", "first"), project.get("ConfigMap", "old")];
    let before = maps(&project);
    (project, move |project: &Project| assert_eq!(maps(project), before))
}

#[test]
fn wrong_and_unknown_parameters_are_all_named_and_change_nothing() {
    let (project, assert_untouched) = running("");
    project.site("a", json!({"x": {"a": 1}, "n": "many", "xx": 1}));
    let site = project.expect("a", "InvalidParameters", true, "`xx` is unknown");
    for expected in ["parameter `x`: {\"a\":1} must be text", "parameter `n`: \"many\" must be a number"] {
        assert_has(condition(&site, "Ready")["message"].as_str().unwrap(), expected);
    }
    assert_eq!(items(&site["status"]["resources"]).len(), 2);
    project.expect_event("InvalidParameters", "`xx` is unknown");
    project.site("a", json!({"x": "x".repeat(130 << 10)}));
    project.expect("a", "InvalidParameters", true, "limit of 128 KiB");
    assert_untouched(&project);
    project.site("a", json!({}));
    project.ready("a");
}

#[test]
fn a_failed_render_prunes_nothing() {
    let (project, assert_untouched) = running(&config_map("{{ x }}", "{{ 1 // n }}"));
    project.site("a", json!({"x": "new", "n": 0}));
    project.expect("a", "RenderFailed", true, "site.yaml:7: ");
    project.site("a", json!({"x": "first"}));
    project.expect("a", "RenderFailed", true, "ConfigMap/first is rendered twice");
    assert_untouched(&project);
}

#[test]
fn a_render_with_no_objects_is_refused() {
    let project = Project::new();
    project.publish(
        "on: {type: boolean, default: true}",
        &format!("{{% if on %}}\n{}{{% endif %}}", config_map("m", "1")),
    );
    project.site("a", json!({}));
    project.ready("a");
    project.site("a", json!({"on": false}));
    project.expect("a", "RenderFailed", true, "renders no objects");
    project.get("ConfigMap", "m");
}

#[test]
fn a_change_that_the_server_would_refuse_writes_nothing_and_is_not_retried() {
    let (project, assert_untouched) = running(&deployment("d", "{{ n }}", "{{ x }}: []"));
    project.site("a", json!({"x": "args", "n": -1}));
    project.expect("a", "ApplyFailed", true, "Deployment/d: Deployment.apps \"d\" is invalid: spec.replicas");
    project.site("a", json!({"x": "noSuchField"}));
    project.expect("a", "ApplyFailed", true, "noSuchField");
    project.wait_until_idle();
    let requests = operator::requests(&project.name);
    project.wait_until_idle();
    assert_eq!(operator::requests(&project.name), requests);
    assert_untouched(&project);
}

#[test]
fn a_write_that_fails_after_its_dry_run_prunes_nothing_and_is_retried() {
    let (project, _) = running(&(claim("one") + &claim("two")));
    let quota = |claims: &str| json!({"spec": {"hard": {"persistentvolumeclaims": claims}}});
    project.apply("ResourceQuota", "claims", quota("1"));
    project.wait("ResourceQuota", "claims", |quota| quota["status"]["used"].is_object());
    project.site("a", json!({"x": "new"}));
    project.expect("a", "ApplyFailed", true, "PersistentVolumeClaim/two: ");
    project.get("ConfigMap", "old");
    project.apply("ResourceQuota", "claims", quota("2"));
    project.ready("a");
    project.wait_gone("ConfigMap", "old");
}

#[test]
fn a_dry_run_excuses_what_an_earlier_object_will_cure() {
    let role = object("Role", "r", "rules: [{apiGroups: [''], resources: [configmaps], verbs: [get]}]");
    let binding = object(
        "RoleBinding",
        "r",
        "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: s}]",
    );
    let pod = object("Pod", "p", &format!("spec: {{serviceAccountName: s, {} }}", pod_spec("")));
    let (project, _) = running(&[pod, binding, role, object("ServiceAccount", "s", "")].concat());
    project.site("a", json!({"x": "new"}));
    let site = project.ready("a");
    let kinds: Vec<_> =
        items(&site["status"]["resources"]).iter().map(|entry| entry["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["ConfigMap", "Role", "ServiceAccount", "RoleBinding", "Pod"]);
}

#[test]
fn a_site_nested_past_the_parsers_depth_stops_no_other() {
    let project = Project::alone();
    project.publish("x: {type: json, default: []}", &config_map("{{ site_name }}", "{{ x }}"));
    let deep = format!("{}{}", "[".repeat(300), "]".repeat(300));
    let site = json!({"apiVersion": "gsp.io/v1alpha1", "kind": "Site", "metadata": {"name": "deep"}, "spec": {"templateRef": {"name": project.name}, "parameters": {"x": "DEEP"}}});
    api::send("POST", &project.path("Site", ""), "application/json", site.to_string().replace("\"DEEP\"", &deep))
        .unwrap();
    project.expect_event("InvalidParameters", "at most 64 levels");
    operator::start();
    project.site("plain", json!({}));
    project.ready("plain");
    project.delete("Site", "deep");
}

#[test]
fn kubectl_wait_fails_for_a_stalled_site() {
    let (project, _) = running("");
    project.site("a", json!({"n": "many"}));
    project.expect("a", "InvalidParameters", true, "must be a number");
    assert_has(&project.shell("kubectl wait --for=condition=Ready site/a --timeout=1s").failed(), "timed out");
}

#[test]
fn a_value_arrives_exactly_as_given() {
    let project = Project::new();
    let resources = "- apiVersion: v1\n  kind: ConfigMap\n  metadata: {name: m}\n  data:\n{% for v in values %}\n    k{{ loop.index0 }}: {{ v }}\n{% endfor %}";
    project.publish("values: {type: json}", resources);
    let values = [
        "yes",
        "004",
        "1.10",
        "null",
        "",
        "x\n  hostNetwork: true",
        "'\"\\ #中文",
        "y",
        "1e3",
        "0o17",
        "1_0",
        "12:30",
        "2026-01-01",
        "=",
        "<<",
        " a ",
        "a\n\n",
        "\t",
    ];
    project.site("a", json!({"values": values}));
    project.ready("a");
    let expected: Value = values.iter().enumerate().map(|(index, value)| (format!("k{index}"), *value)).collect();
    assert_eq!(project.get("ConfigMap", "m")["data"], expected);

    let script = format!(
        "gsp render <(kubectl get gsptemplate {} -o yaml) -f <(kubectl get site a -o json) | kubectl create --dry-run=client -o json -f -",
        project.name
    );
    assert_eq!(
        serde_json::from_str::<Value>(&project.shell(&script).ok()).unwrap()["data"],
        expected,
        "kubectl reads what gsp writes"
    );
}

#[test]
fn a_new_site_that_the_server_would_refuse_leaves_no_claim_behind() {
    let project = Project::new();
    project.publish("n: {type: number}", &(claim("data") + &deployment("d", "{{ n }}", "")));
    project.site("a", json!({"n": 2.5}));
    project.expect("a", "ApplyFailed", true, "Deployment/d");
    assert_eq!(project.find("PersistentVolumeClaim", "data"), None);
}

#[test]
fn a_site_whose_new_values_are_refused_or_queued_is_repaired_as_it_last_ran() {
    let project = Project::new();
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"pods": 2}}}));
    project.wait("ResourceQuota", "q", |quota| quota["status"]["used"].is_object());
    let parameters = "n: {type: number, default: 1}, x: {default: a}, password: {label: generated_secret}";
    project
        .publish(parameters, &(config_map("m", "{{ x }} {{ password | length }}") + &deployment("d", "{{ n }}", "")));
    project.site("a", json!({"x": "b"}));
    project.ready("a");
    for (values, reason) in
        [(json!({"x": "c", "n": "two"}), "InvalidParameters"), (json!({"x": "c", "n": 3}), "QuotaExceeded")]
    {
        project.site("a", values);
        project.expect("a", reason, reason != "QuotaExceeded", "");
        project.edit("ConfigMap", "m", json!({"data": {"key": "by hand"}}));
        project.wait("ConfigMap", "m", |map| map["data"]["key"] == "b 32");
        project.delete("Deployment", "d");
        assert_eq!(project.wait("Deployment", "d", |_| true)["spec"]["replicas"], 1);
        project.expect("a", reason, reason != "QuotaExceeded", "");
    }
}

#[test]
fn a_first_create_that_the_server_would_refuse_starts_no_pod() {
    let project = Project::new();
    let limits =
        "spec: {minReplicas: 3, maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}}";
    project.publish("", &(deployment("d", "3", "") + &object("HorizontalPodAutoscaler", "d", limits)));
    project.site("a", json!({}));
    project.expect("a", "ApplyFailed", true, "maxReplicas");
    assert_eq!(project.find("Deployment", "d"), None);
}

#[test]
fn a_node_port_that_is_in_use_is_tried_again() {
    let project = Project::new();
    project.publish(
        "",
        &object("Service", "{{ site_name }}", "spec: {type: NodePort, ports: [{port: 80, nodePort: 30007}]}"),
    );
    project.site("a", json!({}));
    project.ready("a");
    project.site("b", json!({}));
    project.expect("b", "ApplyFailed", true, "already allocated");
    project.delete("Site", "a");
    project.ready("b");
}

#[test]
fn a_value_that_would_be_ignored_or_wrapped_is_refused() {
    let project = Project::new();
    project.publish("n: {type: number, default: 0}", &deployment("{{ site_name }}", "{{ n }}", ""));
    project.site("wrapped", json!({"n": -4_294_967_294_i64}));
    project.expect("wrapped", "RenderFailed", true, "-4294967294 is too large for `replicas`");
    project.site_with("ignored", json!({"stopAt": "2020-01-01T00:00:00+99:99"}));
    project.expect("ignored", "InvalidParameters", true, "spec.stopAt cannot be read");
    project.site_with("never", json!({"stopAt": "9999-12-31T23:59:59Z"}));
    assert_eq!(project.ready("never")["status"]["phase"], "Ready");
}
