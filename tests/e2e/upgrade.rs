//! The changelog's steps, on a cluster where the last release runs real pods.

use std::fs;

use crate::{
    admin::{Admin, fetch, site, values},
    common::ROOT,
    harness::{assert_has, json},
    helm::{PROJECT, check_portal},
};

const RELEASE: &str = "gsp-operator -n gsp-system -f values.json --set portal.enabled=true --wait --timeout 3m";

/// That release knew neither of the two labels.
const BEFORE: &str = r#"
last=$ROOT/.local/released/0.2.0
"$ROOT/hack/image.sh" last.tar gsp-operator:0.2.0 "$last/gsp" operator
crane push last.tar "$REGISTRY/gsp-operator:0.2.0"
kubectl apply -f deploy/namespace.yaml
helm install $RELEASE "$last/charts/gsp-operator" --set image.tag=0.2.0
bash -ec "$(grep -v '^kubectl.* label ' project.sh | sed 's|, labels: {gsp.io/selectable: "true"}||')"
"$last/gsp" pack "$last/tests/e2e/page" | kubectl apply -f -
kubectl wait --for condition=Ready gsptemplate/page
kubectl --as ada apply -f site.json
kubectl -n team-a wait --for condition=Ready site/web --timeout 2m
"#;

#[test]
fn the_changelogs_steps_keep_each_pod_and_leave_its_site_open_to_change() {
    let admin = Admin::new();
    let parameters = json!({
        "secrets": [{"secret": "keys", "mountPath": "/keys"}],
        "claims": [{"persistent_volume": "datasets", "mountPath": "/claim"}],
        "env": {"GREETING": "before"},
    });
    admin.write("values.json", &values());
    admin.write("site.json", &site("web", parameters));
    admin.run(&format!("cat >project.sh <<'EOF'\n{PROJECT}EOF\nRELEASE='{RELEASE}'\n{BEFORE}"));
    admin.wait(&fetch("web"), "before\nfrom the Secret\nfrom the claim\nfrom the project\n");
    let pods = admin.pods("team-a");

    let changelog = fs::read_to_string(format!("{ROOT}/CHANGELOG.md")).unwrap();
    let mut steps = changelog.split("```").filter_map(|block| block.strip_prefix("sh\n"));
    let (audit, label_projects) = (steps.next().unwrap(), steps.next().unwrap());
    // One fault can hide the next.
    for _ in ["keys", "datasets"] {
        admin.run(&format!("{} | {{ grep 'kubectl.* label ' || true; }} | sh", audit.trim()));
    }
    assert!(!admin.run(audit).contains("kubectl"));
    admin.run(&format!("{label_projects}helm upgrade {RELEASE} charts/gsp-operator"));

    assert_has(&admin.try_run("kubectl get clusterrolebinding gsp-portal").failed(), "not found");
    admin.wait("kubectl -n team-a get networkpolicies -l gsp.io/isolates -o name", "networkpolicy");
    check_portal(&admin);
    assert_eq!(admin.pods("team-a"), pods);
    let change = json!({"spec": {"parameters": {"env": {"GREETING": "after"}}}});
    admin.run(&format!("kubectl --as ada -n team-a patch site web --type merge --patch '{change}'"));
    admin.wait(&fetch("web"), "after\nfrom the Secret\nfrom the claim\nfrom the project\n");
}
