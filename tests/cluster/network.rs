//! The NetworkPolicies that the operator keeps. `make e2e` has them enforced.

use crate::harness::{manifests::*, *};

fn policies(project: &Project) -> Vec<String> {
    let name = |policy: &Value| policy["metadata"]["name"].as_str().unwrap().to_owned();
    let short = |name: String| if name.starts_with("gsp-owner-") { "owner".to_owned() } else { name };
    let mut names: Vec<_> = project.list("NetworkPolicy").iter().map(name).map(short).collect();
    names.sort();
    names
}

#[track_caller]
fn comes_to_have(project: &Project, expected: &[&str]) {
    eventually(|| (policies(project) == expected).then_some(()).ok_or_else(|| format!("{:?}", policies(project))));
}

#[test]
fn one_policy_closes_an_owners_sites_before_their_first_pod_and_until_after_their_last() {
    let project = Project::new();
    project.publish("", &deployment("{{ site_name }}", "1", ""));
    project.site("ours", json!({}));
    project.ready("ours");
    comes_to_have(&project, &[]);
    for name in ["a", "b"] {
        project.site_of("ada", name, json!({}));
        project.ready(name);
    }
    comes_to_have(&project, &["owner"]);
    let requests = operator::requests(&format!("/namespaces/{}/", project.name));
    let first = |text| {
        requests.iter().position(|it| it.starts_with("patch") && it.contains(text) && !it.contains("dryRun")).unwrap()
    };
    assert!(first("/networkpolicies/") < first("/deployments/a"), "{requests:#?}");

    let policy = project.list("NetworkPolicy").remove(0);
    let (name, selected) =
        (policy["metadata"]["name"].as_str().unwrap(), &policy["spec"]["podSelector"]["matchLabels"]);
    let labels = &project.get("Deployment", "a")["spec"]["template"]["metadata"]["labels"];
    assert!(selected["gsp.io/owner-hash"].is_string() && labels["gsp.io/owner-hash"] == selected["gsp.io/owner-hash"]);
    project.edit("NetworkPolicy", name, json!({"spec": {"ingress": [{}]}}));
    project.wait("NetworkPolicy", name, |now| now["spec"] == policy["spec"]);
    project.delete("NetworkPolicy", name);
    project.wait("NetworkPolicy", name, |now| now["spec"] == policy["spec"]);

    project.place_pods();
    project.shell("kubectl delete site a b").ok();
    project.wait_gone("Deployment", "b");
    std::thread::sleep(std::time::Duration::from_secs(7));
    assert_eq!(policies(&project), ["owner"]);
    project.shell("kubectl delete pods -l 'app in (a, b)' --force").ok();
    comes_to_have(&project, &[]);
}

#[test]
fn sharing_publishing_and_the_templates_setting_take_effect_and_replace_no_pod() {
    let project = Project::new();
    let service = "spec: {selector: {app: \"{{ site_name }}\"}, ports: [{name: web, port: 80, targetPort: 8080}, {name: admin, port: 81}]}";
    let ingress = "spec: {defaultBackend: {service: {name: \"{{ site_name }}\", port: {name: web} } } }";
    let objects = deployment("{{ site_name }}", "1", "") + &object("Service", "{{ site_name }}", service);
    let files = project.files(
        "public: {type: boolean, default: false}",
        &format!("{objects}{{% if public %}}\n{}{{% endif %}}\n", object("Ingress", "{{ site_name }}", ingress)),
    );
    project.publish_spec(&json!({"files": files}));
    project.site_of("ada", "a", json!({"public": true}));
    project.site("ours", json!({}));
    project.ready("a");
    project.ready("ours");
    let pods = || project.list("Pod").iter().map(|pod| uid(pod).to_owned()).collect::<Vec<_>>();
    let before = pods();
    let rule = |name| project.wait("NetworkPolicy", name, |_| true)["spec"]["ingress"][0].take();
    assert_eq!(rule("a.gsp-publishes.a"), json!({"ports": [{"port": 8080, "protocol": "TCP"}]}));

    project.site_of("ada", "a", json!({}));
    project.as_member(r#"kubectl patch site a --type merge -p '{"spec": {"share": "Project"}}'"#);
    comes_to_have(&project, &["a.gsp-site", "owner"]);
    assert_eq!(rule("a.gsp-site"), json!({"from": [{"podSelector": {}}]}));

    project.publish_spec(&json!({"files": files, "reachableFrom": "Owner"}));
    comes_to_have(&project, &["a.gsp-site", "ours.gsp-site", "owner"]);
    project.wait("NetworkPolicy", "a.gsp-site", |it| it["spec"]["ingress"][0]["from"][0]["podSelector"] != json!({}));
    project.publish_spec(&json!({"files": files, "reachableFrom": "Cluster"}));
    project.wait("NetworkPolicy", "a.gsp-site", |it| it["spec"]["ingress"] == json!([{}]));
    assert_eq!(pods(), before);
}

#[test]
fn the_platforms_namespaces_are_admitted_everywhere() {
    let project = Project::alone();
    project.publish("", &deployment("a", "1", ""));
    project.site_of("ada", "a", json!({}));
    project.ready("a");
    let monitoring = json!({"matchLabels": {"role": "monitoring"}});
    project.set_platform(&json!({"network": {"allowFrom": [monitoring]}}));
    eventually(|| {
        let policy = project.list("NetworkPolicy").remove(0);
        let peers = items(&policy["spec"]["ingress"][0]["from"]);
        peers.contains(&json!({"namespaceSelector": monitoring})).then_some(()).ok_or(policy.to_string())
    });
}
