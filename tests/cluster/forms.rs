//! Forms, in the format's own response shapes.

use crate::harness::{manifests::*, *};

fn field(name: &str, value: &Value, changes: &Value) -> Value {
    let mut field = json!({"display_name": name, "description": "", "format": "txt", "hidden": false, "name": name.replace('_', "-"), "required": true, "value": value});
    field.as_object_mut().unwrap().extend(changes.as_object().cloned().unwrap_or_default());
    field
}

#[test]
fn each_attribute_of_a_version_two_form_is_in_the_response() {
    let project = Project::new();
    let one_of = |value: &str| format!("{{label: limited_options, description: [allowed_values: [{value}]]}}");
    let parameters = format!(
        "private_network: {}, image: {}, replicas: , desc: , password: , ports: , id: {{label: site_id}}",
        one_of("default_network"),
        one_of("cirros")
    );
    let mut files = project.files(&parameters, &config_map("m", "1"));
    let fields = "create_site:\n- {parameter: private_network, label: Private Network}\n- parameter: image\n- {parameter: replicas, format: number}\n\
                  - {parameter: desc, required: false}\n- {parameter: password, hidden: true}\n- parameter: ports\n  description: 22,8080\n";
    files["forms.yaml"] = fields.into();
    project.publish_spec(&json!({"files": files}));
    let all = [
        field("private_network", &json!(["default_network"]), &json!({"display_name": "Private Network"})),
        field("image", &json!(["cirros"]), &Value::Null),
        field("replicas", &json!(""), &json!({"format": "number"})),
        field("desc", &json!(""), &json!({"required": false})),
        field("password", &json!(""), &json!({"hidden": true})),
        field("ports", &json!(""), &json!({"description": "22,8080"})),
    ];
    assert_eq!(project.form("-o json"), json!({"site_extra_prop": [{"name": "default", "parameters": all}]}));
    project.site(
        "a",
        json!({"private-network": "default_network", "image": "cirros", "replicas": 1, "password": "p", "ports": 22}),
    );
    assert_eq!(project.ready("a")["status"]["parameters"].get("password"), None);

    let mut files = project.files(&parameters, &config_map("m", "1"));
    files["forms.yaml"] = format!("parameter_groups:\n- {{label: required, parameters: [image, private_network]}}\n- {{label: optional, parameters: [desc]}}\n{fields}").into();
    project.publish_spec(&json!({"files": files}));
    let groups = json!([
        {"name": "required", "parameters": [all[1], all[0]]},
        {"name": "optional", "parameters": [all[3]]},
        {"name": "default", "parameters": [all[2], all[4], all[5]]},
    ]);
    assert_eq!(project.form("-o json"), json!({"site_extra_prop": groups}));
}

#[test]
fn the_flat_response_lists_each_labels_options_and_no_automatic_parameter() {
    let project = Project::new();
    project.add_login("registry.example", "a", "b");
    project.apply("Secret", "opaque", json!({}));
    project.apply("Secret", "release", json!({"type": "helm.sh/release.v1"}));
    project.apply(
        "PersistentVolumeClaim",
        "volume-a",
        json!({"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}),
    );
    project.shell("kubectl label secrets,persistentvolumeclaims --all gsp.io/selectable=true").ok();
    let automatic = [
        "ceph_project",
        "gpfs_user",
        "project_name",
        "ipvs",
        "public_ip",
        "link_service",
        "userid",
        "site_id",
        "generated_secret",
    ];
    let parameters = "replica: {label: limited_options, description: [allowed_values: [1, 2, 3]]}, secret: {label: pull_secret}, \
                      secretvolume: {label: secret_list}, env: {label: env_list}, persistentvolumes: {label: persistent_volume_list}, free_text: , ";
    project.publish(
        &(parameters.to_owned() + &automatic.map(|label| format!("{label}: {{label: {label}}}")).join(", ")),
        &config_map("m", "1"),
    );
    let secrets = ["login", "opaque"];
    let expected = json!({
        "replica": ["1", "2", "3"],
        "secret": ["login"],
        "secretvolume": secrets.map(|name| json!({"mountPath": "", "secret": name, "readOnly": false})),
        "env": secrets.map(|name| json!({"key": "", "secret (optional)": name, "value": ""})),
        "persistentvolumes": [{"persistent_volume": "volume-a", "mountPath": ""}],
        "free-text": "",
    });
    assert_eq!(project.form("-o flat"), expected);
}

#[test]
fn a_version_three_form_has_live_options_languages_and_list_columns() {
    let project = Project::new();
    project.apply("Secret", "secret-1", json!({}));
    project.offer_object("Secret", "secret-1");
    let forms = r#"
create:
- label: "${lang.basicInfo}"
  components:
  - {key: name, type: text, label: "${lang.siteTitle}", format: "/^[a-z]+$/", required: true}
  - key: pull_secret
    type: select
    label: "${lang.pullSecret} ${lang.notTranslated}"
    options: {type: native_resource, description: [allowed_values: [Secret]]}
    required: false
  - {key: id, options: {type: site_id}}
{% if raw is mapping %}
list:
- key: id
  type: String
  label: ID
  value: {{ raw.metadata.labels["geminiopencloud.com/uuid"] }}
- key: kind
  label: "${lang.name}"
  value: "{{ raw.kind }}"
{% endif %}
"#;
    project.publish_spec(&json!({"files": {
        "metadata.yaml": "version: 1\ncontainer_type: docker\nmodule: NativeResource\ngoc_template_version: 3",
        "forms.yaml": forms,
        "lang/en.yaml": "siteTitle: Title",
        "lang/zh-TW.yaml": "pullSecret: 登入",
        "site.yaml": deployment("{{ name }}", "0", "") + &config_map("m", "1"),
    }}));
    let response = |group: &str, secret: &str| {
        let name = json!({"key": "name", "type": "text", "label": "Title", "format": "/^[a-z]+$/", "required": true});
        let options = json!([{"label": "secret-1", "value": "secret-1"}]);
        let secret = json!({"key": "pull_secret", "type": "select", "label": format!("{secret} Not translated"), "options": options, "required": false});
        json!({"create": [{"label": group, "components": [name, secret]}]})
    };
    assert_eq!(project.form("-o json"), response("Basic information", "Image pull secret"));
    assert_eq!(project.form("-o json --lang zh_TW.UTF-8"), response("基本資訊", "登入"));

    project.site("lab", json!({}));
    let site = project.ready("lab");
    let listed: Value =
        serde_json::from_str(&project.shell(&format!("gsp list {} -o json", project.name)).ok()).unwrap();
    assert_eq!(listed["items"][0]["columns"], json!({"id": uid(&site), "kind": "Deployment"}));
    let table = project.shell(&format!("gsp list {} --lang zh-TW", project.name)).ok();
    for expected in ["名稱", uid(&site), "Ready"] {
        assert_has(&table, expected);
    }
}
