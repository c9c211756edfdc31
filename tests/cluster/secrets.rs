//! Values from Secrets, hidden values, and who may reach what.

use crate::harness::{manifests::*, *};

fn from_secret(name: &str, secret: &str) -> Value {
    json!([{"name": name, "secretKeyRef": {"name": secret, "key": "k"}}])
}

#[test]
fn a_value_from_a_secret_is_waited_for_hidden_and_rotated() {
    let project = Project::new();
    project.publish("token: , plain: {default: x}", &config_map("m", "{{ token }}{{ plain }}"));
    project.site_with("a", json!({"parametersFrom": from_secret("token", "s")}));
    project.expect("a", "ReferenceNotFound", false, "parameter `token`: there is no Secret \"s\"");
    project.apply("Secret", "s", json!({}));
    project.expect("a", "ReferenceNotFound", false, "Secret/s has no key `k`");
    project.apply("Secret", "s", json!({"stringData": {"k": "one"}}));
    assert_eq!(project.ready("a")["status"]["parameters"], json!({"plain": "x"}));
    project.apply("Secret", "s", json!({"stringData": {"k": "two"}}));
    project.wait("ConfigMap", "m", |map| map["data"]["key"] == "twox");
    project.site_with("a", json!({"parameters": {"token": "t"}, "parametersFrom": from_secret("token", "s")}));
    project.expect("a", "InvalidParameters", true, "given twice");
}

#[test]
fn env_list_sets_variables_and_waits_for_a_secrets_key() {
    let project = Project::new();
    project.publish(
        "env: {label: env_list}",
        &(deployment("d", "0", "env: [{name: BUFFER, value: {{ env }} }]")
            + "outputs: {url: {value: 'http://a:8080'}}"),
    );
    project.apply("Secret", "s", json!({}));
    project
        .site("a", json!({"env": [{"PORT": 8080}, {"key": "TOKEN", "secret (optional)": "s", "value": "secret.k"}]}));
    project.expect("a", "ReferenceNotFound", false, "Secret/s has no key `k`");
    project.apply("Secret", "s", json!({"stringData": {"k": "v"}}));
    let status = &project.ready("a")["status"];
    assert_eq!([&status["parameters"], &status["outputs"]["url"]], [&Value::Null, &json!("http://a:8080")]);
    let env = json!([{"name": "PORT", "value": "8080"}, {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}},
        {"name": "NVIDIA_VISIBLE_DEVICES", "value": "void"}]);
    assert_eq!(project.get("Deployment", "d")["spec"]["template"]["spec"]["containers"][0]["env"], env);
}

#[test]
fn no_route_reaches_a_private_secret_or_another_owners() {
    let project = Project::new();
    let parameters = "text: {default: ''}, env: {label: env_list, default: []}, mounts: {label: secret_list, default: []}, \
                      object: {label: native_resource, default: '', description: [allowed_values: [Secret]]}";
    project.publish(parameters, &object("Secret", "{{ site_name }}", "stringData: {k: v}"));
    project.site_with("adas", json!({"owner": {"username": "ada"}}));
    project.ready("adas");
    project.apply("Secret", "gsp-s3", json!({"stringData": {"k": "v"}}));
    project.apply("Secret", "release", json!({"type": "helm.sh/release.v1", "stringData": {"k": "v"}}));
    let routes = |secret: &str| {
        [
            json!({"parametersFrom": from_secret("text", secret)}),
            json!({"parameters": {"env": [{"key": "A", "secret": secret, "value": "secret.k"}]}}),
            json!({"parameters": {"mounts": [{"secret": secret, "mountPath": "/a"}]}}),
            json!({"parameters": {"object": secret}}),
        ]
    };
    for secret in ["adas", "gsp-s3", "release"] {
        for mut spec in routes(secret) {
            spec["owner"] = json!({"username": "bob"});
            project.site_with("bobs", spec);
            project.expect("bobs", "ReferenceNotFound", false, &format!("no Secret \"{secret}\" that may be chosen"));
        }
    }
    assert_eq!(project.form("-o flat")["object"], json!([]));
    for mut spec in routes("adas") {
        spec["owner"] = json!({"username": "ada"});
        project.site_with("hers-too", spec);
        project.ready("hers-too");
    }
}

#[test]
fn a_statefulsets_claims_do_not_pass_to_another_owner() {
    let project = Project::new();
    let claims = format!("volumeClaimTemplates: [{{metadata: {{name: data}}, {CLAIM_SPEC} }}],");
    project.publish("", &object("StatefulSet", "db", &workload_spec("db", &claims, "")));
    project.site_with("a", json!({"owner": {"username": "ada"}}));
    project.ready("a");
    project.delete("Site", "a");
    project.wait_gone("StatefulSet", "db");
    project.site_with("a", json!({"owner": {"username": "bob"}}));
    project.expect("a", "Conflict", true, "PersistentVolumeClaim/data-db-0");
}

#[test]
fn a_hidden_value_reaches_no_status_event_log_or_output() {
    let project = Project::new();
    let outputs = "outputs: {plain: {value: '{{ x }}'}, coded: {value: '{{ x | urlencode | reverse }}'}, safe: {value: '{{ mode }}'}}";
    let labelled = "- {apiVersion: v1, kind: ConfigMap, metadata: {name: \"{{ x[:13] if mode == 'name' else 'm' }}\", labels: {a: \"{{ x if mode == 'label' }}\", b: \"{{ x | b64encode if mode == 'base64' }}\"} }, \
                    data: {k: \"{{ x | round if mode == 'round' }}{{ x | fromyaml if mode == 'yaml' }}\"} }\n";
    let pod = object(
        "Pod",
        "p",
        &format!("spec: {{ {} }}", pod_spec("env: [{name: A, value: \"{{ x if mode == 'pod' }}\"}]")),
    );
    project.publish("x: {constraints: [length: {max: 60}]}, mode: {default: ok}", &[labelled, &pod, outputs].concat());
    let mut seen = String::new();
    let mut run = |value: &str, mode: &str, reason: &str, message: &str| {
        project.apply("Secret", "s", json!({"stringData": {"k": value}}));
        project.site_with("a", json!({"parameters": {"mode": mode}, "parametersFrom": from_secret("x", "s")}));
        let site = if reason == "Ready" { project.ready("a") } else { project.expect("a", reason, true, message) };
        seen += &site["status"].to_string();
        seen += &project.shell("gsp status a; gsp status a -o json; gsp list -o json").ok();
        site
    };
    let canary = "canary-7f3a9c \"<$>: [密";
    assert_eq!(run(canary, "ok", "Ready", "")["status"]["outputs"], json!({"safe": "ok"}));
    run(canary, "label", "ApplyFailed", "Invalid value: \"[hidden]");
    run(canary, "base64", "ApplyFailed", "Invalid value: \"[hidden]");
    run(canary, "pod", "ApplyFailed", "Pod/p");
    run(canary, "round", "RenderFailed", "site.yaml");
    run(canary, "yaml", "RenderFailed", "fromyaml");
    run(&canary.repeat(9), "ok", "InvalidParameters", "length");
    run("canary-7f3a9c", "name", "RenderFailed", "may not hold a hidden value");
    project.expect_event("ApplyFailed", "[hidden]");
    let everything = format!("{seen}{}{}", json!(project.list("Event")), operator::log());
    for spelling in ["7f3a9c", "c9a3f7", "Y2FuYXJ5LTdmM2E5"] {
        assert!(
            !everything.contains(spelling),
            "{spelling} in {:?}",
            everything.lines().find(|line| line.contains(spelling))
        );
    }
}
