//! One Site uses another.

use crate::harness::{manifests::*, *};

/// Its Sites may use each other. Each has a pod, and says what it was told.
fn published() -> Project {
    let project = Project::new();
    let uses = format!("db: {{label: site_list, default: '', description: [allowed_values: [{}]]}}", project.name);
    let told = config_map("{{ site_name }}", "{% if db %}{{ db }} {{ db.outputs.port }}{% endif %}");
    let outputs = "outputs: {port: {value: {{ port }} } }\n";
    project
        .publish(&format!("{uses}, port: {{default: 1}}"), &(told + &deployment("{{ site_name }}", "1", "") + outputs));
    project
}

#[test]
fn a_site_waits_for_the_one_it_uses_and_follows_its_outputs() {
    let project = published();
    project.site("app", json!({"db": "orders"}));
    project.expect("app", "ReferenceNotFound", false, "there is no Site \"orders\"");
    project.site("orders", json!({"port": 5432}));
    project.expect("app", "Progressing", false, "waits for the Site orders, which is not ready yet");
    assert!(project.find("Deployment", "app").is_none());
    project.ready("app");
    assert_eq!(project.get("ConfigMap", "app")["data"]["key"], "orders 5432");
    project.site("orders", json!({"port": 6432}));
    project.wait("ConfigMap", "app", |map| map["data"]["key"] == "orders 6432");

    project.shell("gsp stop orders").ok();
    project.in_phase("orders", "Stopped");
    project.wait_until_idle();
    project.in_phase("app", "Ready");
    project.shell("gsp stop app").ok();
    project.in_phase("app", "Stopped");
    project.shell("gsp start app").ok();
    project.expect("app", "Progressing", false, "which is stopped; start that first");
    project.shell("gsp start orders").ok();
    project.ready("app");

    project.delete("Site", "orders");
    project.expect("app", "ReferenceNotFound", false, "orders");
    assert_eq!(project.get("Deployment", "app")["spec"]["replicas"], 1);
}

#[test]
fn a_member_may_use_only_their_own_or_an_offered_site() {
    let project = published();
    let owned =
        |name, owner, db| project.site_with(name, json!({"owner": {"username": owner}, "parameters": {"db": db}}));
    project.site("shared", json!({}));
    owned("hers", "ada", "shared");
    project.expect("hers", "ReferenceNotFound", false, "label --overwrite site shared gsp.io/selectable=true");
    project.offer_object("Site", "shared");
    owned("his", "bob", "hers");
    project.site_with("unlisted", json!({"templateRef": {"name": "another"}}));
    project.ready("hers");
    project.expect("his", "ReferenceNotFound", false, "the nearest choices are: his, shared");
    let form = project.as_member(&format!("gsp form {}", project.name));
    assert!(
        form.contains("hers") && form.contains("shared") && !form.contains("his") && !form.contains("unlisted"),
        "{form}"
    );
}

#[test]
fn a_cycle_is_an_error_until_it_is_broken() {
    let project = published();
    for (name, db) in [("a", "b"), ("b", "c"), ("c", "a"), ("alone", "alone")] {
        project.site(name, json!({"db": db}));
    }
    project.expect("alone", "InvalidParameters", true, "alone -> alone");
    project.expect("a", "InvalidParameters", true, "in a cycle: a -> b -> c -> a");
    project.site("c", json!({}));
    project.ready("a");
}
