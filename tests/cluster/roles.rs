//! What the chart's roles let the operator and people do.

use crate::harness::*;

#[track_caller]
fn assert_rights(project: &Project, user: &str, allowed: &[&str], denied: &[&str]) {
    let may = |action: &str| project.shell(&format!("kubectl auth can-i {action} --as {user}")).stdout;
    for action in allowed {
        eventually(|| (may(action) == "yes\n").then_some(()).ok_or(format!("{user} may not {action}")));
    }
    for action in denied {
        assert_eq!(may(action), "no\n", "{user}: {action}");
    }
}

#[test]
fn the_default_roles_cover_sites_and_everyone_reads_the_catalog() {
    let project = Project::new();
    project
        .shell(
            "for role in view edit admin; do kubectl create rolebinding $role --clusterrole $role --user $role; done",
        )
        .ok();
    assert_rights(&project, "anyone", &["list gsptemplates -A", "get gspflavors -A"], &["list sites"]);
    assert_rights(&project, "view", &["watch sites"], &["create sites"]);
    let not_for_members =
        ["act-as sites", "patch sites --subresource status", "create gsptemplates -A", "list sites -A"];
    assert_rights(&project, "edit", &["create sites", "delete sites"], &not_for_members);
    assert_rights(&project, "admin", &["act-as sites"], &not_for_members[1..]);
}

#[test]
fn the_operator_is_not_an_admin() {
    let denied = [
        "'*' '*' -A",
        "create clusterrolebindings -A",
        "escalate roles",
        "bind clusterroles -A",
        "impersonate serviceaccounts/default",
        "impersonate users -A",
        "create serviceaccounts --subresource token",
        "create pods --subresource exec",
        "bind clusterroles/cluster-admin",
        "delete namespaces -A",
        "create sites",
        "delete sites",
        "act-as sites",
        "patch leases -n kube-system",
    ];
    assert_rights(&Project::new(), "system:serviceaccount:gsp-system:gsp-operator", &["create deployments"], &denied);
}

#[test]
fn the_portal_has_rights_only_in_the_namespaces_of_projects() {
    let (project, portal) = (Project::new(), "system:serviceaccount:gsp-system:gsp-portal");
    let private =
        ["get secrets", "create secrets", "get pods --subresource log", "delete persistentvolumeclaims", "get pods"];
    assert_rights(&project, portal, &["list sites -A"], &private);
    let ada = project.person("ada", "gsp-member");
    assert_rights(&project, portal, &private, &[]);
    project.shell("kubectl label --overwrite namespace kube-system gsp-system gsp.io/project=true").ok();
    project.shell("kubectl delete rolebinding gsp.portal").ok();
    project.wait("RoleBinding", "gsp.portal", |_| true);
    project.shell(&format!("kubectl label namespace {} gsp.io/project-", project.name)).ok();
    project.wait_gone("RoleBinding", "gsp.portal");
    for place in ["-n kube-system", "-n gsp-system", "-A"] {
        assert_rights(&project, portal, &[], &private.map(|it| format!("{it} {place}")).each_ref().map(String::as_str));
    }
    project.shell("kubectl label namespace kube-system gsp-system gsp.io/project-").ok();
    eventually(|| {
        let answer = ada.get("/kept");
        answer.text.contains("gsp.io/project=true").then_some(()).ok_or(answer.text)
    });
}
