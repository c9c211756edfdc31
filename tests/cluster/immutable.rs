//! Values that are read only once, and the settings of kept data.

use crate::harness::{manifests::*, *};

fn publish(project: &Project, default: &str) {
    let parameters = format!(
        "database: {{default: {default}, immutable: true}}, size: {{type: number, default: 1}}, \
         login: {{label: native_resource, description: [allowed_values: [Secret]], default: '', immutable: true}}"
    );
    project.publish(&parameters, &(config_map("m", "{{ database }} {{ size }} {{ login }}") + &claim("data")));
}

#[test]
fn a_value_stays_through_edits_new_defaults_and_reuse() {
    let project = Project::new();
    publish(&project, "app");
    project.apply("Secret", "other", json!({}));
    project.offer_object("Secret", "other");
    let renders = |text: &str| project.wait("ConfigMap", "m", |map| map["data"]["key"] == text);
    project.site_of("ada", "a", json!({"size": 20}));
    renders("app 20 ");
    project.site_of("ada", "a", json!({"database": "accounts"}));
    project.expect(
        "a",
        "InvalidParameters",
        true,
        "`database` cannot be changed, because the Site has run with it; it is \"app\"",
    );
    project.site_of("ada", "a", json!({"login": "other"}));
    project.expect("a", "InvalidParameters", true, "`login` cannot be changed");

    project.site_of("ada", "a", json!({"size": 30}));
    publish(&project, "newer");
    project.wait("Site", "a", |site| site["status"]["templateVersion"] == "2");
    renders("app 30 ");
    project.wait_until_idle();

    let delete = || {
        project.delete("Site", "a");
        project.wait_gone("ConfigMap", "m");
    };
    delete();
    project.site_of("ada", "a", json!({"database": "accounts"}));
    project.expect("a", "InvalidParameters", true, "the kept data of this name was made with it");
    project.wait_until_idle();
    delete();
    project.shell(&format!("gsp create {} a --owner ada --reuse", project.name)).ok();
    renders("app 30 ");
    delete();
    project.site_of("ada", "a", json!({}));
    renders("app 1 ");
}

#[test]
fn a_site_is_offered_neither_its_own_objects_nor_internal_ones() {
    let project = Project::new();
    let parameters = "password: {label: generated_secret}, \
                      login: {label: native_resource, description: [allowed_values: [Secret]], default: ''}";
    project.publish(parameters, &object("Secret", "{{ site_name }}-own", "stringData: {a: \"{{ password }}\"}"));
    let ada = project.person("ada", "gsp-member");
    ada.wait_for(&project.name, "1");
    for site in ["a", "b"] {
        project.site_of(&ada.name, site, json!({}));
        project.ready(site);
    }
    let form = ada.page("/sites/a/edit").is(200).text;
    assert!(form.contains("b-own") && !form.contains("a-own") && !form.contains("gsp-generated"), "{form}");
    for login in ["a-own", "b-gsp-generated"] {
        let refusal = ada.call("PATCH", "/sites/a", &json!({"parameters": {"login": login}})).is(422);
        assert_has(&refusal.text, "is made and removed with a Site");
    }
}
