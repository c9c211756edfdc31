use serde_json::json;

use super::*;
use crate::core::api::Json;
use crate::core::package::tests::{assert_found, files};
use crate::core::render::{Need, Stack};

const VM: &str = "version: 1\nresource_definitions: []";

fn heat(site: &str, forms: &str, others: &[(&str, &str)]) -> Files {
    let mut files = files(VM, &format!("heat_template_version: 2018-08-31\n{site}"), forms);
    files.extend(others.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())));
    files
}

fn with_values<T>(files: &Files, given: &Json, work: impl FnOnce(&Input) -> T) -> T {
    let package = Package::read(files).package.unwrap();
    let accepted = package.example_schema().accept(given.as_object().unwrap(), &Identity::example());
    assert_eq!(accepted.faults, Vec::<String>::new());
    with_input(&package, &accepted.values, work)
}

fn stack(files: &Files, given: &Json) -> Stack {
    with_values(files, given, |input| render(input).unwrap().stack.unwrap())
}

#[test]
fn declarations_and_values_become_what_heat_takes() {
    let site = "parameters:
  flavor: {label: flavor_list, description: [allowed_values: [small]], constraints: [custom_constraint: nova.flavor]}
  private-network: {type: comma_delimited_list, label: network_list}
  image: {description: Text, constraints: [custom_constraint: glance.image]}
  key: {constraints: [custom_constraint: nova.keypair]}
  size: {type: number, default: 6, constraints: [modulo: {step: 2, offset: 0}]}
  password:
  buckets: {type: string, label: bucket_list}
  unreachable:";
    let forms = "create_site: [parameter: flavor, parameter: private_network, parameter: image,
        {parameter: key, required: false}, {parameter: password, hidden: true}]";
    let id = "0b5e1c3a-1111-4222-8333-444455556666";
    let given = json!({"flavor": "(x)small", "private_network": format!("a, twin ({id})"), "image": "(private)(old) 圖", "password": "a: b"});
    let declared = json!({
        "flavor": {"constraints": [{"custom_constraint": "nova.flavor"}], "type": "string"},
        "private-network": {"type": "comma_delimited_list"},
        "image": {"description": "Text", "constraints": [{"custom_constraint": "glance.image"}], "type": "string"},
        "key": {"type": "string", "default": ""},
        "size": {"type": "number", "constraints": [{"modulo": {"step": 2, "offset": 0}}]},
        "password": {"type": "string", "hidden": true},
        "buckets": {"type": "json"},
        "unreachable": {"type": "string"},
    });
    let values = json!({"flavor": "(x)small", "private-network": ["a", id], "image": "(old) 圖", "size": 6, "password": "a: b", "buckets": []});
    let template = json!({"heat_template_version": "2018-08-31", "parameters": declared});
    assert_eq!(stack(&heat(site, forms, &[]), &given).request(), json!({"template": template, "parameters": values}));
    let found = lint(&heat(&site.replace("default: 6", "default: 7"), forms, &[])).findings;
    assert_found(&found, Severity::Error, "must be 0 plus a multiple of 2");
    assert_found(
        &found,
        Severity::Warning,
        "`unreachable` is not in forms.yaml and has no default, so no Site can run",
    );
}

#[test]
fn the_platform_fills_the_sites_name_and_a_number() {
    let package =
        Package::read(&heat("parameters: {instance_site_id: {type: number}, instance_site_name: }", "", &[])).package;
    let values = samples::values(package.unwrap().example_schema(), Fill::Required).values;
    assert_eq!(Json::from(values), json!({"instance_site_id": 0x012b_9377, "instance_site_name": "example"}));
}

#[test]
fn only_the_files_that_are_referred_to_go_with_the_stack() {
    let site = "parameters: {t: {default: parts/node.yaml} }
resources: {a: {type: {get_param: t}, properties: {x: {get_file: deep.sh}, y: {get_file: ../../etc/passwd} } } }";
    let node = "resources:
  b: {type: node.yaml, properties: {x: {get_file: near.sh}, y: {get_file: ../near.sh} } }
  c: {type: OS::Nova::Server, properties: {image: i} }";
    let others = [
        ("parts/node.yaml", node),
        ("parts/near.sh", "near"),
        ("near.sh", "{{ top"),
        ("a/b/deep.sh", "deep"),
        ("unused.sh", ""),
    ];
    let files = heat(site, "", &others);
    let sent = json!({"resources": {
        "b": {"type": "parts/node.yaml", "properties": {"x": {"get_file": "parts/near.sh"}, "y": {"get_file": "near.sh"}}},
        "c": {"type": "OS::Nova::Server", "properties": {"image": "i", "image_update_policy": "REPLACE"}},
    }});
    let expected =
        json!({"parts/node.yaml": sent.to_string(), "parts/near.sh": "near", "near.sh": "{{ top", "deep.sh": "deep"});
    assert_eq!(json!(stack(&files, &json!({})).files), expected);
    assert_found(
        &lint(&files).findings,
        Severity::Warning,
        "site.yaml:3: the package has no text file `../../etc/passwd`",
    );
}

#[test]
fn vendor_types_and_volumes_that_would_be_lost_are_warned_of() {
    let site = "parameters: {t: {constraints: [allowed_values: [Gemini::Server::BootFromImage]]} }
# type: Old::Thing
resources:
  a: {type: 'Acme::Box'}
  b: {type: OS::Cinder::Volume}
  c: {type: OS::Cinder::Volume, deletion_policy: Retain}
  d: {type: AWS::EC2::EIP}";
    let Reading { package, findings } = lint(&heat(site, "", &[]));
    for expected in [
        "site.yaml:2: a stock Heat has no resource type `Gemini::Server::BootFromImage`",
        ":5: a stock Heat has no resource type `Acme::Box`",
        "volume `b`",
    ] {
        assert_found(&findings, Severity::Warning, expected);
    }
    assert_eq!((findings.len(), package.is_some()), (3, true));
}

#[test]
fn a_template_that_is_not_heats_is_refused_by_name() {
    for (site, expected) in [
        ("resources: [{apiVersion: v1, kind: Pod}]", "one for Kubernetes needs `container_type: docker`"),
        ("heat_template_version: rocky\nparameters: {a: }\nresources: {a: }", "both a parameter and a resource"),
        ("", "needs `heat_template_version`"),
        ("heat_template_version: rocky\nresources: [a]", "maps each name to a resource"),
        ("heat_template_version: rocky\nresources: {}\n---\na: b", "one YAML document"),
    ] {
        assert_found(&lint(&files(VM, site, "")).findings, Severity::Trial, expected);
    }
}

#[test]
fn definitions_count_what_was_chosen_and_nothing_that_was_declined() {
    let mut files = heat("parameters: {f: , n: {type: number}, ip: , z: {label: availability_zone} }", "", &[]);
    let definitions = "resource_definitions:
- parameter: f
  type: flavor
  count: n * 2 + 1
  params: {n: {{ n }} }
  availability_zone: {{ z }}
- {parameter: ip, type: floating_ip, count: 1}";
    files.insert("metadata.yaml".into(), format!("version: 1\n{definitions}"));
    let needs = |ip| {
        with_values(&files, &json!({"f": "big", "n": 2, "ip": ip, "z": "(T4)az1"}), |input| Need::all(input).unwrap())
    };
    let servers = Need { flavor: Some("big".into()), count: 5, zone: "az1".into() };
    assert_eq!(needs("public"), [servers.clone(), Need { flavor: None, count: 1, zone: String::new() }]);
    assert_eq!(needs("False"), [servers]);
}

#[test]
fn names_that_refer_to_nothing_are_warned_of() {
    let site = "parameters: {image: {constraints: [custom_constraint: glance.images]} }
resources:
  port: {type: OS::Heat::None, properties: {a: {get_param: imgae}, b: {get_param: 'OS::stack_id'}, c: {get_param: [image]} } }
  server: {type: OS::Heat::None, properties: {a: {get_resource: prot}, b: {get_attr: [port, x]} } }
output: {}";
    let found = lint(&heat(site, "", &[])).findings;
    for meant in ["glance.image", "image", "port", "outputs"] {
        assert_found(&found, Severity::Warning, &format!("did you mean `{meant}`?"));
    }
    assert_eq!(found.len(), 4);
}

#[test]
fn a_forms_choices_narrow_its_field() {
    let site = "parameters: {n: {type: number}, f: {constraints: [custom_constraint: nova.flavor]} }";
    let forms = "create_site: [{parameter: n, choices: [1: one, 2: two]}, {parameter: f, choices: [small: Small]}]";
    let package = Package::read(&heat(site, forms, &[])).package.unwrap();
    let parameters = &package.example_schema().parameters;
    assert_eq!(parameters["n"].accept(&json!("2")), Ok(json!(2)));
    let refused = parameters["n"].accept(&json!(7)).map_err(|faults| faults.iter().map(ToString::to_string).collect());
    assert_eq!(refused, Err(vec!["parameter `n`: 7 must be one of: 1, 2".to_owned()]));
    assert_eq!(parameters["f"].listed, ["small"]);
}
