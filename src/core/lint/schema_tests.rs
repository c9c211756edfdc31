use serde_json::json;

use super::*;
use crate::core::package::tests::{V2, files};

const DEPLOYMENT: &str = "resources:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: a}
  spec:
    replicas: 1
    template:
      spec:
        nodeSelector: {disk: ssd}
        containers:
        - name: c
          imagePullPolicy: Always
          resources: {limits: {cpu: 0.5, memory: 1Gi}}
          ports:
          - containerPort: 8080
          volumeMounts: []
";

fn warnings(site: &str, crds: &[Json]) -> Vec<String> {
    let Reading { package, findings } = lint_with(&files(V2, site, ""), None, crds);
    assert!(package.is_some(), "{findings:?}");
    findings.iter().map(ToString::to_string).collect()
}

#[test]
fn each_typo_is_a_warning_at_its_line() {
    assert_eq!(warnings(DEPLOYMENT, &[]), [""; 0]);
    for (right, wrong, line, words) in [
        ("replicas", "replcas", 6, "there is no field `spec.replcas`; did you mean `replicas`?"),
        ("volumeMounts", "volumeMount", 16, "containers[0].volumeMount`; did you mean `volumeMounts`?"),
        ("apps/v1", "apps/v1beta1", 2, "Deployment is not served as apps/v1beta1; use apps/v1"),
        ("apps/v1", "extensions/v1beta1", 2, "use apps/v1"),
        ("Deployment", "Deploymnet", 3, "did you mean `Deployment`?"),
        ("8080", "\"8080\"", 15, "containerPort` must be a whole number, and not text; remove the quotes"),
        ("{disk: ssd}", "\"disk: ssd\"", 9, "nodeSelector` must be a map, and not text; `fromyaml`"),
        ("Always", "yes", 12, "must be text, and not true; quote it"),
        ("  spec:\n    replicas: 1", "  replicas: 1\n  spec:", 5, "`replicas`; it belongs under `spec`"),
    ] {
        let found = warnings(&DEPLOYMENT.replacen(right, wrong, 1), &[]);
        let is_it = |only: &str| only.starts_with(&format!("site.yaml:{line}: ")) && only.contains(words);
        assert!(matches!(found.as_slice(), [only] if is_it(only)), "{wrong}: {found:?}");
    }
}

#[test]
fn a_made_up_value_is_not_held_against_the_author_but_quotes_round_it_are() {
    let site = |port: &str| {
        let filled = DEPLOYMENT.replace("Always", "{{ policy }}").replace("8080", port);
        format!("parameters: {{policy: , port: }}\n{filled}")
    };
    assert_eq!(warnings(&site("{{ port }}"), &[]), [""; 0]);
    assert_eq!(warnings(&site("\"{{ port }}\""), &[]).len(), 1);
}

#[test]
fn a_custom_kind_is_checked_only_against_a_given_crd() {
    let fields =
        json!({"size": {"type": "integer"}, "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}}});
    let versions = json!([{"name": "v0", "served": false}, {"name": "v1", "served": true, "schema": schema}]);
    let crds = [json!({"spec": {"group": "example.com", "names": {"kind": "Service"}, "versions": versions}})];
    let site = "resources:\n- {apiVersion: example.com/v1, kind: Service, metadata: {name: a}, spec: {sise: 1, free: {x: 1} } }";
    assert_eq!(warnings(site, &[]), [""; 0]);
    assert_eq!(warnings(site, &crds), ["site.yaml:2: Service: there is no field `spec.sise`; did you mean `size`?"]);
    assert!(warnings(&site.replace("/v1", "/v0"), &crds)[0].ends_with("use example.com/v1"));
}

#[test]
fn what_would_silently_do_nothing_is_warned_of() {
    let withheld = "parameters: {key: {hidden: true}}\noutputs:\n  login: {value: \"{{ key | b64encode }}\"}\n";
    let quoted = format!("parameters: {{x: }}\n{}", DEPLOYMENT.replace("Always", "{{ x | quote }}"));
    for (site, start) in [
        (format!("rollout: {{strategy: OnRestart}}\n{DEPLOYMENT}"), "site.yaml:1: `rollout` does nothing here"),
        (format!("{withheld}{DEPLOYMENT}"), "site.yaml:3: the output `login` depends on a hidden value"),
        (quoted, "site.yaml:13: `quote` is for a shell"),
    ] {
        let found = warnings(&site, &[]);
        assert!(matches!(found.as_slice(), [only] if only.starts_with(start)), "{found:?}");
    }
    let mut package = files(V2, &format!("{{% include 'v.j2' %}}\n# {{{{ size }}}}\n{DEPLOYMENT}"), "");
    package.insert("v.j2".into(), "{% set size = 1 %}".into());
    assert!(lint(&package).findings[0].message.contains("{% from 'v.j2' import size with context %}"));
}

#[test]
fn a_slip_in_the_settings_is_an_error() {
    let fault = |text| read_settings(text).unwrap_err()[0].to_string();
    assert_eq!(
        fault("rollout: {}\nnamespaceSelecter: {}"),
        "gsptemplate.yaml:2: there is no field `namespaceSelecter`; did you mean `namespaceSelector`?"
    );
    assert!(fault("namespaceSelector: {tier: gold}").contains("namespaceSelector.tier"));
    assert!(fault("rollout: {strategy: Never}").contains("unknown variant `Never`"));
    assert!(fault("spec: {rollout: {}}").contains("write one map"));
    assert_eq!(read_settings("# Nothing yet.\n"), Ok(JsonMap::new()));
}
