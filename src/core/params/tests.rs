use serde_json::json;

use crate::core::api::Json;
use crate::core::package::tests::{V2, package};

fn accept_all(site: &str, forms: &str, given: &Json) -> Result<Json, String> {
    let accepted =
        package(V2, site, forms).example_schema().accept(given.as_object().unwrap(), &super::Identity::example());
    if accepted.faults.is_empty() {
        Ok(accepted.values.into())
    } else {
        Err(crate::core::api::Message::join(&accepted.faults, "\n"))
    }
}

fn accept(declaration: &str, given: &Json) -> Result<Json, String> {
    accept_all(&format!("parameters:\n  p: {{{declaration}}}"), "", &json!({"p": given}))
        .map(|values| values["p"].clone())
}

#[test]
fn values_take_their_declared_shape() {
    let options = "label: limited_options, description: [allowed_values: [1, 1.10, yes]]";
    let variables = json!([{"key": "A", "value": "1"}, {"key": "B", "value": "x"}]);
    let cases = [
        ("", json!(3), json!("3")),
        ("", json!(""), json!("")),
        ("type: number", json!("3"), json!(3)),
        ("type: number", json!(3.0), json!(3)),
        ("type: number", json!(" -0.5"), json!(-0.5)),
        ("type: number", json!(9_007_199_254_740_995_u64), json!(9_007_199_254_740_995_u64)),
        ("type: boolean", json!("Yes"), json!(true)),
        ("type: boolean", json!(0), json!(false)),
        ("type: json", json!("{\"a\": [1]}"), json!({"a": [1]})),
        ("type: comma_delimited_list", json!("a, b"), json!(["a", "b"])),
        ("type: comma_delimited_list", json!("[\"a,b\", 1]"), json!(["a,b", "1"])),
        ("default: 1.10", Json::Null, json!("1.10")),
        ("type: number, default: 0644", json!(""), json!(420)),
        (options, json!(1), json!("1")),
        (options, json!(1.1), json!("1.10")),
        (options, json!(true), json!("yes")),
        ("type: number, label: menu_list, description: [allowed_values: [1, 2]]", json!("2"), json!(2)),
        (
            "label: secret_list",
            json!("[{\"secret\": \"a\", \"mountPath\": \"/x//y/\"}]"),
            json!([{"secret": "a", "mountPath": "/x/y", "readOnly": false}]),
        ),
        ("label: bucket_list", json!([{"name": "b"}]), json!([{"name": "b", "mountpath": "/mnt/s3/b"}])),
        ("label: env_list", json!({"A": 1, "B": "x"}), variables.clone()),
        ("label: env_list", json!([{"A": 1}, {"B": "x"}]), variables.clone()),
        (
            "label: env_list",
            json!([{"key": "A", "value": 1, "secret (optional)": ""}, {"key": "B", "value": "x"}]),
            variables,
        ),
        (
            "label: env_list",
            json!([{"key": "A", "value": "secret.k", "secret (optional)": "s"}]),
            json!([{"key": "A", "value": "secret.k", "secret": "s"}]),
        ),
    ];
    for (declaration, given, expected) in cases {
        assert_eq!(accept(declaration, &given), Ok(expected), "{declaration} {given}");
    }
}

#[test]
fn a_wrong_value_is_refused_by_name_and_cause() {
    let mount = |path: &str| json!({"secret": "a", "mountPath": path});
    let deep = (0..70).fold(json!(1), |inner, _| json!([inner]));
    let cases = [
        ("", json!({"hostNetwork": true}), "must be text"),
        ("", json!("\u{10FF81}"), "reserved"),
        ("", Json::Null, "is required"),
        ("type: number", json!("NaN"), "must be a number"),
        ("type: boolean", json!("maybe"), "must be true or false"),
        ("type: json", json!("{"), "JSON"),
        ("type: json", deep, "limit of 64 levels"),
        ("type: number, constraints: [range: {min: 1, max: 3}]", json!(4), "4 must be 1 to 3"),
        (
            "constraints: [{length: {min: 3}, description: not so short}]",
            json!("中文"),
            "length of at least 3 (not so short)",
        ),
        ("constraints: [allowed_values: [a, b]]", json!("c"), "must be one of: a, b"),
        ("constraints: [allowed_pattern: 'a|b']", json!("ab"), "must match a|b"),
        ("constraints: [allowed_pattern: '(?=.*\\d).+']", json!("a1\n"), "must match"),
        ("label: limited_options, description: [allowed_values: [a]]", json!("b"), "must be one of: a"),
        ("label: secret_list", json!([mount("x")]), "must be absolute"),
        ("label: secret_list", json!([mount("/a/../b")]), "without `..`"),
        ("label: secret_list", json!([mount("/a"), mount("/a/")]), "\"/a\" is given twice"),
        ("label: secret_list", json!([{"secret": "a", "mountpath": "/a"}]), "did you mean `mountPath`?"),
        ("label: persistent_volume_list", json!([{"persistent_volume": "../a", "mountPath": "/a"}]), "is not a name"),
        ("label: env_list", json!([{"key": "A", "value": "k", "secret": "s"}]), "must be `secret.<key>`"),
        ("label: env_list", json!({"A B": 1}), "a variable's name"),
        ("label: project_name", json!("other"), "filled in automatically"),
    ];
    for (declaration, given, expected) in cases {
        let refusal = accept(declaration, &given).unwrap_err();
        assert!(refusal.contains("parameter `p`") && refusal.contains(expected), "{declaration}: {refusal}");
    }
    assert!(accept("", &json!("x".repeat(128 << 10))).unwrap_err().contains("limit of 128 KiB"));
}

#[test]
fn the_form_says_what_may_and_must_be_set() {
    let site = "parameters: {private_network: , note: , size: {default: s}, fixed: {default: f}, mounts: {label: secret_list}}";
    let forms = "create_site: [parameter: private-network, {parameter: note, required: false}, parameter: size, {parameter: mounts, required: false}]";
    assert_eq!(
        accept_all(site, forms, &json!({"private-network": "n"})),
        Ok(json!({"private_network": "n", "size": "s", "fixed": "f", "mounts": []}))
    );
    assert_eq!(
        accept_all(site, forms, &json!({"fixed": "x", "noet": "x"})).unwrap_err(),
        "parameter `fixed` is not in the template's form; remove it\nparameter `noet` is unknown; did you mean `note`?\nparameter `private_network` is required"
    );
    assert!(
        accept_all(site, forms, &json!({"private-network": "a", "private_network": "b"}))
            .unwrap_err()
            .contains("given twice")
    );
}
