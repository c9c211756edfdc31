//! The chart and the files generated from it. `make e2e` installs them for real.

use crate::{common::ROOT, harness::*};

const EVERYTHING: &str = r#"
image: {repository: registry.example.com/gsp, tag: "1.10"}
imagePullSecrets: [{name: login}]
env: [{name: HTTPS_PROXY, value: "http://proxy:3128"}]
podLabels: {team: "yes"}
podAnnotations: {note: "a: {{ b }}"}
nodeSelector: {pool: system}
tolerations: [{operator: Exists}]
priorityClassName: system-cluster-critical
platform:
  portal: {url: "https://b.example", appsDomain: apps.example}
  ceph: {projectVolume: "hostPath: {path: '/{{ project_name }}'}"}
  openstack: {authUrl: "https://keystone.example.com/v3", interface: Internal, zoneGPUs: {nova: [V100]}}
flavors: {"1": {resources: {cpu: "1"}}}
rbac:
  impersonate: [deployer]
  families: [cert-manager, cloudnative-pg, gateway, jobset, keda, kserve, kubeflow, kubevirt, lws, ray, volcano]
  extraKinds: [{apiGroups: [cert-manager.io], resources: [certificates]}]
metrics: {serviceMonitor: {enabled: true}, alerts: {enabled: true, labels: {release: x}}, dashboard: {enabled: true}}
portal: {enabled: true, hosts: [a.example], ingress: {enabled: true, host: b.example, className: nginx, annotations: {a: b}},
  apps: {tlsSecretName: wildcard}, signOutUrl: /oauth2/sign_out, writesPerMinute: 2000000,
  oidc: {issuerUrl: "https://id.example", clientId: gsp, clientSecretName: oidc, caBundle: "two\nlines"}}
networkPolicy: {enabled: true, portalFrom: [{podSelector: {}}], egress: [{ports: [{port: 443}]}]}
"#;

fn template(helm: &str, values: &str) -> crate::common::Outcome {
    let command = format!("{helm} template gsp charts/gsp-operator -n gsp-system --kube-version 1.31.0");
    api::shell(&format!("{command} -f - <<'END'\n{values}\nEND"), ROOT, "/nonexistent")
}

fn objects(helm: &str, values: &str) -> Vec<Value> {
    let mut objects: Vec<Value> = serde_saphyr::from_multiple(&template(helm, values).ok()).unwrap();
    objects.sort_by_key(|object| format!("{} {}", object["kind"], object["metadata"]["name"]));
    objects
}

#[test]
fn an_admins_own_setting_for_the_allocator_replaces_the_charts() {
    let rendered = template("helm", "env: [{name: MALLOC_ARENA_MAX, value: '4'}]").ok();
    assert_eq!(rendered.matches("MALLOC_ARENA_MAX").count(), 1);
    assert_has(&rendered, "value: \"4\"");
}

#[test]
fn the_generated_files_are_current() {
    let script = "copy=$(mktemp -d); trap 'rm -r \"$copy\"' EXIT; cp -r charts crds deploy \"$copy\"
        hack/manifests.sh \"$(command -v gsp)\" \"$copy\"
        for folder in charts crds deploy; do diff -r $folder \"$copy/$folder\"; done
        helm lint --strict charts/gsp-operator
        grep -x \"appVersion: $(gsp --version | cut -d ' ' -f 2)\" charts/gsp-operator/Chart.yaml";
    let outcome = api::shell(script, ROOT, "/nonexistent");
    assert_eq!(outcome.code, 0, "run `make manifests`:\n{}{}", outcome.stdout, outcome.stderr);
}

#[test]
fn with_every_option_it_renders_the_same_each_time_and_the_server_accepts_it() {
    let all = objects("helm", EVERYTHING);
    assert_eq!(template("helm", EVERYTHING).ok(), template("helm", EVERYTHING).ok());
    assert_eq!(objects(".local/helm3-tools/bin/helm", EVERYTHING), all);
    let of_kind = |kind: &str| all.iter().find(|object| object["kind"] == kind).unwrap();
    assert!(!template("helm", "").ok().contains("gsp-portal"));
    assert_has(&json!(all).to_string(), "hostPath: {path: '/{{ project_name }}'}");
    assert_eq!(of_kind("ServiceMonitor")["spec"]["selector"]["matchLabels"], of_kind("Service")["metadata"]["labels"]);
    assert_has(&of_kind("PrometheusRule")["spec"]["groups"].to_string(), "{{ $labels.kind }}");
    for part in
        [r#""host":"*.apps.example""#, "--oidc-scopes=email,profile", "--writes-per-minute=2000000", "client-secret"]
    {
        assert_has(&json!(all).to_string(), part);
    }
    let routed = "portal: {enabled: true, apps: {domain: a.example}, httpRoute: {enabled: true, host: b.example, parentRefs: [name: web]}}";
    let route = objects("helm", routed).into_iter().find(|object| object["kind"] == "HTTPRoute").unwrap();
    assert_eq!(route["spec"]["hostnames"], json!(["b.example", "*.a.example"]));
    for rule in [r#""resourceNames":["deployer"]"#, r#""resources":["certificates"]"#] {
        assert_has(&json!(all).to_string(), rule);
    }

    let served: Vec<_> = all.iter().filter(|object| object["apiVersion"] != "monitoring.coreos.com/v1").collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!({"apiVersion": "v1", "kind": "List", "items": served}).to_string()).unwrap();
    let apply = "kubectl apply --server-side --force-conflicts --dry-run=server --warnings-as-errors -f";
    api::shell(&format!("{apply} {}", file.path().display()), ROOT, &format!("{}/kubeconfig", *api::FOLDER)).ok();
}

#[test]
fn the_families_grant_every_kind_that_has_a_built_in_rule() {
    let all = objects("helm", EVERYTHING);
    let role = all.iter().find(|object| object["metadata"]["name"] == "gsp-operator-kinds").unwrap();
    let names = api::shell(r"sed -n 's/.*metadata: {name: \(.*\)}/\1/p' src/core/kinds/built_in/*", ROOT, "").ok();
    assert!(names.lines().count() >= 17);
    for (plural, group) in names.lines().map(|name| name.split_once('.').unwrap()) {
        let has = |rule: &Value, key: &str, wanted: &str| items(&rule[key]).contains(&json!(wanted));
        let grants = |it| has(it, "apiGroups", group) && has(it, "resources", plural) && has(it, "verbs", "create");
        assert!(items(&role["rules"]).iter().any(grants), "{plural}.{group}");
    }
}

#[test]
fn a_mistaken_value_is_refused_by_name() {
    for (values, named) in [
        ("replica: 1", "replica"),
        ("rbac: {families: [rey]}", "families"),
        ("log: {format: xml}", "format"),
        ("flavors: {a: {resources: {memroy: 1Gi}}}", "memroy"),
    ] {
        assert_has(&template("helm", values).failed(), named);
    }
}

#[test]
fn a_value_that_is_left_empty_counts_as_none() {
    template(
        "helm",
        "env:\npodLabels:\nrbac: {kinds: null, extraKinds: null}\nmetrics: {alerts: {enabled: true, labels: null}}",
    )
    .ok();
}

#[test]
fn argo_cd_reads_each_standing_as_the_right_health() {
    let assess = |kind: &str, observed: i64, holds: &str, rollout: Option<&str>| {
        let conditions = ["Ready", "Reconciling", "Stalled"].map(|type_| {
            json!({"type": type_, "status": if type_ == holds { "True" } else { "False" }, "reason": "Why", "message": "so"})
        });
        let mut object = json!({"apiVersion": "gsp.io/v1alpha1", "kind": kind, "metadata": {"name": "a", "generation": 2},
            "status": {"observedGeneration": observed, "conditions": conditions}});
        if let Some(reason) = rollout {
            object["status"]["rollout"] = json!({"reason": reason});
        }
        let command = "argocd admin settings resource-overrides health --argocd-cm-path deploy/argocd/health.yaml";
        api::shell(&format!("{command} <(echo '{object}')"), ROOT, "/nonexistent").ok()
    };
    for kind in ["Site", "GspTemplate", "GspKind"] {
        for (holds, health) in [("Ready", "Healthy"), ("Reconciling", "Progressing"), ("Stalled", "Degraded")] {
            assert_has(&assess(kind, 2, holds, None), &format!("STATUS: {health}\nMESSAGE: Why: so"));
        }
        assert_has(&assess(kind, 1, "Stalled", None), "STATUS: Progressing");
    }
    assert_has(&assess("GspTemplate", 2, "Ready", Some("Progressing")), "STATUS: Progressing");
    assert_has(&assess("GspTemplate", 2, "Ready", Some("Unhealthy")), "STATUS: Degraded");
}
