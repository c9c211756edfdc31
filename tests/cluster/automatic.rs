//! Ports, addresses, generated secrets and owners.

use std::collections::BTreeSet;

use crate::harness::{manifests::*, *};

fn ports(project: &Project) -> Vec<String> {
    project
        .list("ConfigMap")
        .iter()
        .filter_map(|map| map["data"]["key"].as_str())
        .flat_map(|ports| ports.split(' ').map(str::to_owned))
        .collect()
}

fn wait_for_phases(project: &Project, ready: usize, queueing: usize) -> Vec<Value> {
    eventually(|| {
        let sites = project.list("Site");
        let count = |phase: &str| sites.iter().filter(|site| site["status"]["phase"] == phase).count();
        let counts = (count("Ready"), count("Queueing"));
        (counts == (ready, queueing)).then_some(sites.clone()).ok_or(format!("{counts:?}"))
    })
}

#[test]
fn no_port_is_given_twice_across_replicas_and_restarts_until_the_range_is_full() {
    let project = Project::alone();
    project.set_platform(&json!({"ports": {"first": 40000, "last": 40019}}));
    project.publish("port: {label: ipvs}", &config_map("{{ site_name }}", "{{ port }}"));
    let standby = operator::Second::start(&[]);
    for index in 0..14 {
        project.site(&format!("s{index}"), json!({}));
    }
    operator::FIRST.signal("TERM");
    wait_for_phases(&project, 14, 0);
    drop(standby);
    let before = ports(&project);
    for index in 14..21 {
        project.site(&format!("t{index}"), json!({}));
    }
    operator::kill();
    operator::start();
    let sites = wait_for_phases(&project, 20, 1);
    assert_eq!(ports(&project)[..14], before);
    assert_eq!(
        ports(&project).into_iter().collect::<BTreeSet<_>>(),
        (40000..40020).map(|port| port.to_string()).collect()
    );

    let last =
        sites.iter().find(|site| site["status"]["phase"] == "Queueing").unwrap()["metadata"]["name"].as_str().unwrap();
    project.expect(last, "QuotaExceeded", false, "every port from 40000 to 40019 is in use");
    operator::kill();
    project.delete("Site", "s0");
    operator::start();
    assert_eq!(project.ready(last)["status"]["parameters"]["port"], before[0]);
}

#[test]
fn a_project_holds_only_its_share_of_ports_and_unused_ones_are_freed() {
    let project = Project::alone();
    project.set_platform(&json!({"ports": {"perProject": 3}}));
    project.publish("p: {label: ipvs}, q: {label: ipvs}", &config_map("{{ site_name }}", "{{ p }} {{ q }}"));
    project.site("a", json!({}));
    let first = project.ready("a")["status"]["parameters"].clone();
    assert!(first["p"] != first["q"] && (50000..=60000).contains(&first["p"].as_str().unwrap().parse().unwrap()));
    project.site("b", json!({}));
    project.expect("b", "QuotaExceeded", false, "holds all 3 ports");
    project.publish("p: {label: ipvs}", &config_map("{{ site_name }}", "{{ p }}"));
    project.ready("b");
    assert_eq!(project.wait("ConfigMap", "a", |map| map["data"]["key"] == first["p"])["data"]["key"], first["p"]);
}

#[test]
fn a_public_ip_is_fixed_for_the_sites_life() {
    let project = Project::alone();
    project.publish("ip: {label: public_ip}, x: {default: a}", &config_map("m", "{{ ip }} {{ x }}"));
    project.site("a", json!({}));
    project.expect("a", "ReferenceNotFound", false, "has no spec.publicIPs");
    project.set_platform(&json!({"publicIPs": ["203.0.113.7"]}));
    project.ready("a");
    project.set_platform(&json!({"publicIPs": ["203.0.113.8"]}));
    project.site("a", json!({"x": "b"}));
    project.wait("ConfigMap", "m", |map| map["data"]["key"] == "203.0.113.7 b");
}

#[test]
fn a_generated_secret_is_made_once_and_lasts_as_long_as_the_data() {
    let project = Project::new();
    let resources = format!(
        "{}{{% if data %}}\n{}{{% endif %}}",
        config_map("{{ site_name }}", "{{ secret }}"),
        claim("{{ site_name }}")
    );
    let mut files =
        project.files("secret: {label: generated_secret}, data: {type: boolean, default: false}", &resources);
    files["forms.yaml"] = "create_site: [parameter: secret, parameter: data]".into();
    project.publish_spec(&json!({"files": files}));
    let secret_of = |name: &str, parameters: Value| {
        project.site(name, parameters);
        assert_eq!(project.ready(name)["status"]["parameters"]["secret"], Value::Null);
        project.get("ConfigMap", name)["data"]["key"].as_str().unwrap().to_owned()
    };
    let (kept, other) = (secret_of("db", json!({})), secret_of("cache", json!({})));
    assert!(kept.len() == 32 && kept != other);
    assert_eq!(secret_of("db", json!({"data": true})), kept);
    assert_eq!(secret_of("own", json!({"secret": "my own"})), "my own");

    for name in ["db", "cache"] {
        project.delete_with("Site", name, "Foreground");
        project.wait_gone("Site", name);
    }
    project.wait_gone("Secret", "cache-gsp-generated");
    assert_eq!(secret_of("db", json!({"data": true})), kept);
}

#[test]
fn gpfs_user_and_userid_come_from_the_owner() {
    let project = Project::new();
    project.publish(
        "user: {label: gpfs_user}, id: {label: userid}",
        &config_map("{{ site_name }}", "{{ user }} {{ id }}"),
    );
    project.site("nobody", json!({}));
    project.expect("nobody", "InvalidParameters", true, "needs spec.owner.username");
    project.site_with("half", json!({"owner": {"username": "ada"}}));
    project.expect("half", "InvalidParameters", true, "parameter `id`: the template needs spec.owner.id");
    project.shell_as("ada", &format!("gsp create {} mine", project.name)).ok();
    assert_eq!(project.get("ConfigMap", "mine")["data"]["key"], "ada ada-id");
}

#[test]
fn an_owner_cannot_be_forged_and_kubernetes_can_still_clear_up() {
    let project = Project::new();
    let create = |name: &str, owner: &str| {
        format!(
            "kubectl create -f - <<<'# YAML\n{{apiVersion: gsp.io/v1alpha1, kind: Site, metadata: {{name: {name}}}, spec: {{templateRef: {{name: t}}, {owner} }}}}'"
        )
    };
    let patch = |patch: Value| format!("kubectl patch site hers --type merge -p '{patch}'");
    project.shell_as("ada", &create("hers", "owner: {username: ada, id: ada-id}")).ok();
    project.as_project_admin(&(create("shared", "") + "; kubectl label site shared seen=yes"));
    let bait = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "gone", "uid": "1"}]);
    for forgery in [
        create("forged", "owner: {username: ada}"),
        create("forged", "owner: {username: bob, id: ada-id}"),
        patch(json!({"spec": {"parameters": {"a": 1}}})),
        patch(json!({"metadata": {"ownerReferences": bait}})),
        "kubectl label site hers app.kubernetes.io/instance=catalog".to_owned(),
        "kubectl annotate site hers argocd.argoproj.io/tracking-id=catalog".to_owned(),
        "kubectl delete site hers".to_owned(),
    ] {
        assert_has(&project.shell_as("bob", &forgery).failed(), "needs the verb act-as");
    }
    for owner in [Value::Null, json!({"username": "bob"})] {
        assert_has(
            &project.shell_as("bob", &patch(json!({"spec": {"owner": owner}}))).failed(),
            "owner cannot be changed",
        );
    }
    project.shell_as("ada", &patch(json!({"spec": {"parameters": {"a": 1}}}))).ok();

    project.apply(
        "Role",
        "admin",
        json!({"rules": [{"apiGroups": ["gsp.io"], "resources": ["sites"], "verbs": ["act-as"]}]}),
    );
    project.shell("kubectl create rolebinding admin --role admin --user argo").ok();
    project.shell_as("argo", &create("for-bob", "owner: {username: bob, id: \"7\"}")).ok();
    project.shell_as("ada", "kubectl delete site hers --cascade=foreground").ok();
    project.delete("Namespace", &project.name);
    project.wait_gone("Site", "for-bob");
}
