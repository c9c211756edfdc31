//! One GspProject makes a working project, or adopts a namespace.

use crate::harness::{manifests::*, *};

#[test]
fn one_object_makes_a_project_and_drift_is_repaired() {
    let mut project = Project::new();
    project.publish("", &deployment("{{ site_name }}", "1", ""));
    let (template, name) = (project.name.clone(), format!("{}-new", project.name));
    let mut spec = json!({
        "displayName": "Vision Lab",
        "labels": {"role": "research", "old": "yes"},
        "admins": {"users": ["grace"]},
        "members": {"groups": ["staff"]},
        "viewers": {"users": ["vic"]},
        "quota": {"pods": 4, "requests.nvidia.com/gpu": "2"},
    });
    project.name.clone_from(&name);
    let status = project.manage(&spec)["status"].take();
    assert_eq!(
        (&status["people"], &status["members"], &status["podSecurity"]),
        (&json!(2), &spec["members"], &json!("baseline"))
    );
    eventually(|| {
        Some(project.shell_of("ada", &format!("gsp create {template} lab --no-wait")))
            .filter(|it| it.code == 0)
            .ok_or("refused".to_owned())
    });
    project.ready("lab");
    project
        .wait("GspProject", &name, |it| it["status"]["used"] == json!({"pods": "1", "requests.nvidia.com/gpu": "0"}));
    let may = |who: &str, what: &str| project.shell(&format!("kubectl auth can-i {what} --as {who}")).code == 0;
    assert_eq!(
        [may("grace", "act-as sites"), may("vic", "list sites"), may("vic", "create sites")],
        [true, true, false]
    );
    assert_has(
        &project.shell("kubectl run root --image a --overrides '{\"spec\": {\"hostPID\": true}}'").failed(),
        "violates PodSecurity",
    );

    let look = || {
        let of = |kind, name, part: &str| project.find(kind, name).map(|it| it.pointer(part).cloned());
        json!([
            of("Namespace", &name, "/metadata/labels"),
            of("RoleBinding", "gsp.admins", "/subjects"),
            of("RoleBinding", "gsp.members", "/subjects"),
            of("RoleBinding", "gsp.portal", "/roleRef"),
            of("ResourceQuota", "gsp-project", "/spec"),
            of("NetworkPolicy", "gsp.project", "/spec"),
        ])
    };
    let before = look();
    project.edit(
        "Namespace",
        &name,
        json!({"metadata": {"labels": {"role": null, "pod-security.kubernetes.io/enforce": "privileged"}}}),
    );
    project.edit("RoleBinding", "gsp.admins", json!({"subjects": [{"kind": "User", "name": "eve"}]}));
    project.edit("ResourceQuota", "gsp-project", json!({"spec": {"hard": {"pods": "99", "secrets": "1"}}}));
    project.edit("NetworkPolicy", "gsp.project", json!({"spec": {"ingress": [{}]}}));
    project.shell("kubectl delete rolebinding gsp.members gsp.portal").ok();
    eventually(|| (look() == before).then_some(()).ok_or_else(|| format!("{:#}", look())));

    (spec["labels"], spec["quota"]) = (json!({"role": "teaching"}), json!({}));
    project.manage(&spec);
    project.wait_gone("ResourceQuota", "gsp-project");
    let labels = project.get("Namespace", &name)["metadata"]["labels"].take();
    assert_eq!((&labels["role"], &labels["old"]), (&json!("teaching"), &Value::Null));
}

#[test]
fn adopting_disturbs_no_site_and_only_warns_of_what_would_fail() {
    let project = Project::new();
    project.publish(
        "root: {type: boolean, default: false}",
        &deployment(
            "{{ site_name }}",
            "1",
            "securityContext: {capabilities: {add: [{{ 'SYS_ADMIN' if root else 'KILL' }}]} }",
        ),
    );
    project.shell("kubectl create rolebinding members --clusterrole gsp-member --user ada").ok();
    for (name, root) in [("plain", false), ("root", true)] {
        project.site(name, json!({"root": root}));
        project.ready(name);
    }
    let pods = || project.list("Pod").iter().map(|pod| uid(pod).to_owned()).collect::<Vec<_>>();
    let before = pods();
    project.manage(&json!({}));
    let status = project.project_says(&project.name, "Ready", "existing pods in namespace")["status"].take();
    assert_eq!((&status["podSecurity"], pods()), (&Value::Null, before));
    project.get("RoleBinding", "members");

    // A Site with no owner is then closed to other projects by a policy of its own, which the project's leaves alone.
    let own = project.wait("NetworkPolicy", "plain.gsp-site", |_| true);
    assert_eq!(own["spec"]["ingress"][0]["from"][0], json!({"podSelector": {}}));
    let selector = project.get("NetworkPolicy", "gsp.project")["spec"]["podSelector"].take();
    assert_eq!(selector, json!({"matchExpressions": [{"key": "gsp.io/site-name", "operator": "DoesNotExist"}]}));

    project.edit("Site", "root", json!({"spec": {"state": "Stopped"}}));
    project.in_phase("root", "Stopped");
    project.manage(&json!({"displayName": "again"}));
    project.project_says(&project.name, "Ready", "Deployment/root would violate PodSecurity");
    project.delete("Site", "root");
    project.manage(&json!({"displayName": "once more"}));
    project.wait("GspProject", &project.name, |it| it["status"]["podSecurity"] == "baseline");
}

#[test]
fn its_labels_and_its_quota_reach_the_sites_that_are_there() {
    let project = Project::new();
    project.publish("", &deployment("{{ site_name }}", "1", ""));
    project.set_policy(json!({"namespaceSelector": {"matchLabels": {"brief": "yes"}}, "maxRunTime": "1h"}));
    project.manage(&json!({"quota": {"pods": 1}}));
    project.site("a", json!({}));
    project.ready("a");
    project.site("b", json!({}));
    project.in_phase("b", "Queueing");
    project.wait_until_idle();
    project.manage(&json!({"quota": {"pods": 2}}));
    project.ready("b");
    project.wait_until_idle();
    project.manage(&json!({"labels": {"brief": "yes"}}));
    project.wait("Site", "a", |site| site["status"]["nextStopBy"] == "MaxRunTime");
}

#[test]
fn bad_input_changes_nothing() {
    let project = Project::new();
    for (name, why) in
        [("kube-system", "Kubernetes' own"), ("gsp-system", "operator's own"), ("a.b", "as its namespace is")]
    {
        assert_has(&project.try_apply("GspProject", name, json!({"spec": {}})).unwrap_err().1, why);
    }
    let name = format!("{}-new", project.name);
    for (spec, why) in [
        (json!({"labels": {"a": "not a value"}}), "not a value"),
        (json!({"quota": {"gpus": 2}}), "gpus"),
        (json!({"datasets": [{"name": "a", "volume": {"nfs": {"server": "s", "path": "relative"}}}]}), "absolute path"),
    ] {
        project.propose(&name, &spec);
        project.project_says(&name, "InvalidProject", why);
        assert_eq!(project.find("Namespace", &name), None);
    }
    project.delete("GspProject", &name);
    project.wait_gone("GspProject", &name);

    project.manage(&json!({"members": {"users": ["ada"]}, "quota": {"pods": 1}}));
    project.propose(&project.name, &json!({"members": {"users": ["bo"]}, "quota": {"gpus": 2}}));
    project.project_says(&project.name, "InvalidProject", "gpus");
    assert_eq!(project.get("RoleBinding", "gsp.members")["subjects"][0]["name"], "ada");
    assert_eq!(project.get("ResourceQuota", "gsp-project")["spec"]["hard"], json!({"pods": "1"}));
}

#[test]
fn a_project_costs_no_request_at_rest_or_at_a_restart() {
    let project = Project::alone();
    project.manage(
        &json!({"members": {"users": ["ada"]}, "quota": {"requests.cpu": "0.5"}, "endsAt": "2099-01-01T00:00:00Z"}),
    );
    project.wait("GspProject", &project.name, |it| {
        it["status"]["podSecurity"] == "baseline" && !it["status"]["used"].is_null()
    });
    project.wait_until_idle();
    let before = operator::requests(&project.name);
    operator::start();
    project.wait_until_idle();
    assert_eq!(operator::requests(&project.name)[before.len()..], [""; 0]);
}

#[test]
fn the_portal_lists_a_persons_projects_among_any_number_of_namespaces() {
    let project = Project::new();
    let (ada, other) = (project.account("ada"), project.neighbour());
    let many = format!(
        "for n in $(seq 210); do echo \"{{apiVersion: v1, kind: Namespace, metadata: {{name: {}-$n}}}}\n---\"; done",
        project.name
    );
    project.shell(&format!("{many} | kubectl create -f - >/dev/null")).ok();
    project.manage(&json!({"displayName": "Vision <Lab>", "members": {"users": [ada.name]}}));
    other.manage(&json!({"viewers": {"groups": [format!("system:serviceaccounts:{}", project.name)]}}));
    let page = eventually(|| {
        let page = ada.send("GET", "/?all", &[], String::new()).text;
        Some(page.clone()).filter(|page| page.matches("href=\"/projects/").count() == 2).ok_or(page)
    });
    assert_has(&page, "Vision &lt;Lab&gt;");
    assert_has(&page, &format!("/projects/{}\"", other.name));
}
