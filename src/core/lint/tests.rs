use super::*;
use crate::core::package::tests::{V2, assert_found, files};

fn findings(parameters: &str, container: &str) -> Vec<Diagnostic> {
    let pod = "- apiVersion: v1\n  kind: Pod\n  metadata: {name: p}\n  spec:\n    containers:\n    - name: c";
    lint(&files(V2, &format!("parameters: {{ {parameters} }}\nresources:\n{pod}\n      {container}\n"), "")).findings
}

#[test]
fn a_sound_package_has_no_findings() {
    assert_eq!(findings("x: , n: ", "command: [sh, -c, \"echo {{ x | quote }} {{ n | int + 1 }}\"]"), []);
}

#[test]
fn broken_yaml_below_the_parameters_is_an_error() {
    assert_found(&findings("x: ", "image: {{ x }}: b"), Severity::Error, "site.yaml:9: not valid YAML");
}

#[test]
fn unknown_names_filters_and_files_are_errors_on_every_branch() {
    let found =
        findings("image: ", "{% if false %}{{ imgae }}{{ image | b64encod }}{% include 'sight.yaml' %}{% endif %}");
    for expected in ["did you mean `image`?", "did you mean `b64encode`?", "the package has no file `sight.yaml`"] {
        assert_found(&found, Severity::Error, expected);
    }
}

#[test]
fn an_expression_that_fails_only_on_a_guess_is_a_warning() {
    assert_found(&findings("x: ", "image: {{ x | b64decode }}"), Severity::Warning, "with made-up values");
    assert_found(&findings("x: {default: '-'}", "image: {{ x | b64decode }}"), Severity::Error, "not base64");
}

#[test]
fn a_members_way_into_a_pod_is_pointed_out() {
    assert_found(
        &findings("x: ", "command: [/bin/sh, -c, \"echo '{{ x }}'\"]"),
        Severity::Warning,
        "write `{{ x | quote }}`",
    );
    assert_found(
        &findings("x: {type: json}", "securityContext: {{ x }}"),
        Severity::Warning,
        "`x` puts a member's own fields",
    );
    assert_found(
        &findings("x: ", "securityContext: {{ x | fromyaml }}"),
        Severity::Warning,
        "`x` puts a member's own fields",
    );
}

#[test]
fn unused_parameters_and_names_by_position_are_warnings() {
    let site = "parameters: {spare: }\nresources:\n{% for i in [1] %}\n- apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: m{{ loop.index }}\n{% endfor %}";
    let found = lint(&files(V2, site, "")).findings;
    assert_found(&found, Severity::Warning, "site.yaml:1: parameter `spare` is never used");
    assert_found(&found, Severity::Warning, "site.yaml:7: an object is named by `loop.index`");
}

#[test]
fn a_cycle_or_a_misspelt_annotation_fails_lint() {
    let map = |annotation: &str| {
        format!(
            "resources:\n- {{apiVersion: v1, kind: ConfigMap, metadata: {{name: m, annotations: {{{annotation}}} }} }}"
        )
    };
    for (annotation, expected) in [
        (
            "gsp.io/depends-on: ConfigMap/m",
            "site.yaml:2: `gsp.io/depends-on` makes a cycle: ConfigMap/m -> ConfigMap/m",
        ),
        ("gsp.io/depend-on: Job/a", "did you mean `gsp.io/depends-on`?"),
        ("gsp.io/ignore: spec.replicas", "must list JSON pointers"),
    ] {
        assert_found(&lint(&files(V2, &map(annotation), "")).findings, Severity::Trial, expected);
    }
}

#[test]
fn a_constant_password_is_pointed_out_wherever_it_stands() {
    let secret = |rest: &str| format!("image: a\n- {{apiVersion: v1, kind: Secret, metadata: {{name: s}}, {rest} }}");
    for (parameters, rest) in [
        ("", "env: [{name: DB_PASSWORD, value: hunter22}]".to_owned()),
        ("", "args: [\"redis://:hunter22@cache\"]".to_owned()),
        ("", secret("data: {admin-password: aHVudGVyMjI=}")),
        ("x: {hidden: true, default: hunter22}", secret("stringData: {token: \"{{ x }}\"}")),
    ] {
        assert_found(&findings(parameters, &rest), Severity::Warning, "a constant password");
    }
    for parameters in ["x: {label: generated_secret}", "x: {hidden: true}"] {
        assert_eq!(findings(parameters, &secret("stringData: {user: admin, password: \"{{ x }}\"}")), []);
    }
}

#[test]
fn a_policy_that_admits_every_project_is_pointed_out() {
    let policy = |rule: &str| {
        let spec = format!("spec: {{podSelector: {{}}, ingress: [{rule}]}}");
        findings(
            "",
            &format!(
                "image: a\n- {{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {{name: n}}, {spec} }}"
            ),
        )
    };
    for rule in ["{}", "{ports: [{port: 1}]}", "{from: [{namespaceSelector: {} }]}"] {
        assert_found(&policy(rule), Severity::Warning, "to every project");
    }
    assert_eq!(policy("{from: [{podSelector: {matchLabels: {app: a} } }]}"), []);
}
