//! Each limit in `docs/author/writing-a-package.md` takes its own figure, and refuses one more.

mod common;

use std::fs;

use common::{Outcome, assert_has, gsp};
use serde_json::{Value, json};

const METADATA: &str = "version: 1\ncontainer_type: docker\ngoc_template_version: 2\nresource_definitions: []\n";

fn site_yaml(parameters: &str, text: &str) -> String {
    let map = "- apiVersion: v1\n  kind: ConfigMap\n  metadata: {name: m}\n  data:\n    key: ";
    format!("parameters: {{{parameters}}}\nresources:\n{map}{text}\n")
}

/// `more` holds the package's other files.
fn render(site_yaml: &str, more: &[String], values: &Value) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let (package, site) = (folder.path().join("package"), folder.path().join("site.json"));
    fs::create_dir(&package).unwrap();
    fs::write(package.join("metadata.yaml"), METADATA).unwrap();
    fs::write(package.join("site.yaml"), site_yaml).unwrap();
    for (index, text) in more.iter().enumerate() {
        fs::write(package.join(format!("{index}.txt")), text).unwrap();
    }
    let spec = json!({"templateRef": {"name": "t"}, "parameters": values});
    let manifest = json!({"apiVersion": "gsp.io/v1alpha1", "kind": "Site", "metadata": {"name": "a"}, "spec": spec});
    fs::write(&site, manifest.to_string()).unwrap();
    gsp(&["render", package.to_str().unwrap(), "-f", site.to_str().unwrap(), "-o", "json"])
}

fn render_text(text: &str) -> Outcome {
    render(&site_yaml("", text), &[], &json!({}))
}

#[track_caller]
fn edge(most: usize, refusal: &str, attempt: impl Fn(usize) -> Outcome) {
    attempt(most).ok();
    assert_has(&attempt(most + 1).failed(), refusal);
}

#[test]
fn a_package() {
    let site = site_yaml("", "a");
    edge(64, "64 files", |files| render(&site, &vec!["a".to_owned(); files - 2], &json!({})));
    edge(1 << 20, "1 MiB", |bytes| render(&site, &["a".repeat(bytes - site.len() - METADATA.len())], &json!({})));
}

#[test]
fn parameters_and_outputs() {
    let padding = |bytes: usize| bytes - r#"{"x":""}"#.len();
    let site = site_yaml("x: {type: string}", "a");
    edge(128 << 10, "128 KiB", |bytes| render(&site, &[], &json!({"x": "a".repeat(padding(bytes))})));
    edge(128 << 10, "128 KiB", |bytes| {
        render_text(&format!("a\noutputs: {{x: {{value: {}}}}}", "a".repeat(padding(bytes))))
    });
}

#[test]
fn objects_that_a_parameter_refers_to() {
    let mount = |index| json!({"secret": format!("s{index}"), "mountPath": format!("/m{index}")});
    let site = site_yaml("x: {label: secret_list}", "a");
    edge(100, "100 choices", |count| render(&site, &[], &json!({"x": (0..count).map(mount).collect::<Value>()})));
}

#[test]
fn nesting() {
    let nested = |levels: usize, inner: &str| format!("{}{inner}{}", "[".repeat(levels), "]".repeat(levels));
    let site = site_yaml("x: {type: json}", "a");
    for inner in ["", "1"] {
        edge(64, "64 levels", |levels| render(&site, &[], &json!({"x": nested(levels, inner)})));
    }
    // The file's own map, `resources` and the object make three.
    edge(64, "64 levels", |levels| render_text(&format!("a\n  deep: {}", nested(levels - 3, "1"))));
}

#[test]
fn objects_of_one_render() {
    let object = "- {apiVersion: v1, kind: ConfigMap, metadata: {name: 'm{{ i }}'} }";
    edge(1000, "limit of 1000", |count| {
        render_text(&format!("a\n{{% for i in range({}) %}}\n{object}\n{{% endfor %}}", count - 1))
    });
}

#[test]
fn operators_and_elifs() {
    let sum = |count| format!("1{}", " + 1".repeat(count));
    edge(500, "limit of 500", |count| render_text(&format!("a{{{{ {} }}}}", sum(count))));
    edge(500, "limit of 500", |count| render_text(&format!("a{{% if {} %}}b{{% endif %}}", sum(count))));
    edge(500, "limit of 500", |count| render_text(&format!("a{{% set b = {} %}}", sum(count))));
    edge(500, "limit of 500", |count| {
        render_text(&format!("a{{% if 0 %}}{}{{% endif %}}", "{% elif 0 %}".repeat(count)))
    });
}
