use std::io::Write;

use serde_json::json;

use super::*;
use crate::core::api::Module;
use crate::core::params::LABELS;

pub const V2: &str = "version: '1'\ncontainer_type: docker\ngoc_template_version: '2'\nresource_definitions: []\n";
pub const V3: &str = "version: '1'\ncontainer_type: docker\ngoc_template_version: 3\nmodule: NativeResource\n";

/// An empty `forms` leaves that file out.
pub fn files(metadata: &str, site: &str, forms: &str) -> Files {
    let all = [(METADATA, metadata), (SITE, site), (FORMS, forms)].into_iter();
    all.filter(|&(name, text)| name != FORMS || !text.is_empty())
        .map(|(name, text)| (name.to_owned(), text.to_owned()))
        .collect()
}

pub fn package(metadata: &str, site: &str, forms: &str) -> Package {
    let Reading { package, findings } = Package::read(&files(metadata, site, forms));
    package.unwrap_or_else(|| panic!("{findings:#?}"))
}

#[track_caller]
pub fn assert_found(findings: &[Diagnostic], severity: Severity, text: &str) {
    assert!(
        findings.iter().any(|found| found.severity == severity && found.to_string().contains(text)),
        "no {severity:?} {text:?} in {findings:#?}"
    );
}

#[test]
fn the_least_metadata_has_the_formats_defaults() {
    let Metadata { version, container_type, module, template_version, .. } = package("version: 1.10", "", "").metadata;
    assert_eq!(
        (version.as_str(), container_type, module, template_version),
        ("1.10", ContainerType::Vm, Module::IaaSVM, 1)
    );
}

#[test]
fn each_rule_of_metadata_is_enforced() {
    let definition = |rest: &str| format!("version: 1\ncontainer_type: docker\nresource_definitions:\n- {{{rest}}}");
    let errors = [
        ("title: x".to_owned(), "`version` is required"),
        ("version: [1]".to_owned(), "metadata.yaml:1: `version` must be text"),
        (
            "version: 1\ncontainer_type: dokcer".to_owned(),
            "metadata.yaml:2: `container_type` is `dokcer`, but must be one of vm, docker; did you mean `docker`?",
        ),
        ("version: 1\nmodule: KubeShare".to_owned(), "module KubeShare needs `container_type: docker`"),
        ("version: 1\ncontainer_type: docker\nmodule: NativeResource".to_owned(), "needs `goc_template_version: 3`"),
        ("version: 1\ncontainer_type: docker\ngoc_template_version: 3".to_owned(), "needs `module: NativeResource`"),
        ("version: 1\ngoc_template_version: 4".to_owned(), "must be one of 1, 2, 3"),
        ("version: 1\nos: BSD".to_owned(), "must be one of Linux, Windows"),
        ("- version".to_owned(), "must be a map"),
        (definition("type: flavor, count: 1"), "`parameter` is required"),
        (definition("parameter: size, count: 1"), "`type` is required"),
        (definition("parameter: size, type: flavor"), "`count` is required"),
        (definition("parameter: size, type: floating_ip, count: 1"), "only for `container_type: vm`"),
        (
            definition("parameter: sise, type: flavor, count: 1"),
            "metadata.yaml:4: there is no parameter `sise`; did you mean `size`?",
        ),
        (definition("parameter: size, type: flavor, count: 'n *', params: {n: 1}"), "must be arithmetic"),
        (
            definition("parameter: size, type: flavor, count: 'm + 1', params: {n: 1}"),
            "uses `m`, which is not in `params`",
        ),
        (definition("parameter: size, type: flavor, count: n, params: {n: {{ nope }} }"), "nothing declares `nope`"),
    ];
    for (metadata, expected) in errors {
        assert_found(
            &Package::read(&files(&metadata, "parameters: {size: {label: public_flavor}}", "")).findings,
            Severity::Error,
            expected,
        );
    }
    let findings =
        Package::read(&files("version: 1\ncontainer_type: docker\nos: Linux\nmodul: x\ngemini_version: 1", "", ""))
            .findings;
    for expected in ["`os` has no effect", "no `resource_definitions`", "did you mean `module`?"] {
        assert_found(&findings, Severity::Warning, expected);
    }
    assert_eq!(findings.len(), 3);
}

#[test]
fn a_resource_definition_may_hold_unquoted_values() {
    let metadata = "version: '2021.01.1'\nos: Windows\nresource_definitions:\n  - parameter: size\n    type: flavor\n    count: 'workers * each + 1'\n    \
                    params:\n      workers: {{ workers }}\n      each: 2\n    availability_zone: {{ zone }}\n";
    assert_eq!(Package::read(&files(metadata, "parameters: {size: , workers: , zone: }", "")).findings, []);
}

#[test]
fn every_label_reads_with_and_without_a_type() {
    for label in LABELS {
        for type_ in ["", "type: string"] {
            let site = format!(
                "parameters:\n  p:\n    {type_}\n    label: '{}'\n    description:\n      - allowed_values:\n        - {{{{ project_name }}}}\n        - 1\n    \
                 constraints:\n      - custom_constraint: nova.flavor\n",
                label.name
            );
            let identity = Identity { project_name: "team-a".into(), ..Identity::example() };
            let schema = package(V2, &site, "").schema(&identity).unwrap();
            assert_eq!(schema.parameters["p"].label, Some(label));
            assert_eq!(schema.parameters["p"].listed, ["team-a", "1"]);
        }
    }
}

#[test]
fn faults_in_parameters_and_forms_are_all_found_at_their_lines() {
    let site = "parameters:\n  a:\n    label: pull_secrets\n  b:\n    type: nubmer\n  c:\n    label: limited_options\n  d:\n    type: number\n    default: 9\n    \
                constraints:\n    - range: {max: 3}\n    - allowed_patern: x\n    - allowed_pattern: '('\n";
    let findings = Package::read(&files(
        V2,
        site,
        "create_site:\n- parameter: aa\n- {parameter: b, required: maybe}\n- label: x\n",
    ))
    .findings;
    for expected in [
        "site.yaml:3: there is no label `pull_secrets`; did you mean `pull_secret`?",
        "site.yaml:5: `type` is `nubmer`",
        "site.yaml:7: label `limited_options` needs",
        "site.yaml:8: the default of parameter `d`: 9 must be at most 3",
        "site.yaml:13: there is no constraint `allowed_patern`; did you mean `allowed_pattern`?",
        "site.yaml:14: `(` is not a regular expression",
        "forms.yaml:2: site.yaml declares no parameter `aa`",
        "forms.yaml:3: `required` must be true or false",
        "forms.yaml:4: `parameter` is required",
    ] {
        assert_found(&findings, Severity::Error, expected);
    }
}

#[test]
fn a_heat_package_with_a_portals_extra_keys_reads() {
    let site = "heat_template_version: '2014-10-16'\nparameters:\n  net:\n    type: string\n    constraints: [custom_constraint: neutron.network]\nresources: {}";
    let forms = "create_site:\n- parameter: net\n  forms: ChoiceField\n  description: 22,8080\n  choices:\n  - a:b: a:b\n  widget: {forms: Select}\n- parameter: only_in_the_form";
    assert_eq!(
        package("version: '1.0.0'\ngemini_version: ['2016.1']", site, forms).example_schema().parameters.len(),
        1
    );
}

#[test]
fn version_three_declares_its_values_in_the_form() {
    let forms = r#"
create:
  - label: "${lang.basicInfo}"
    components:
      - {key: name, type: text, format: "/^[a-z]([-a-z0-9]*[a-z0-9])?$/", required: true}
      - {key: size, type: number, min: 1, max: 4, default: 2}
      - {key: pass, type: password, min: 8, required: false}
      - {key: tags, type: multiselect, options: [{label: A, value: a}, b], required: false}
      - {key: id, options: {type: site_id}}
list:
  - key: id
    {% if raw is mapping %}
    value: {{ raw.metadata.labels["geminiopencloud.com/uuid"] }}
    {% endif %}
"#;
    let identity = Identity { site_name: "lab".into(), ..Identity::example() };
    let schema = package(V3, "a: {{ name }}", forms).schema(&identity).unwrap();
    let accept = |given: serde_json::Value| schema.accept(given.as_object().unwrap(), &identity);
    assert_eq!(json!(accept(json!({"tags": "a,b"})).values), json!({"name": "lab", "size": 2, "tags": ["a", "b"]}));
    let faults = accept(json!({"name": "9", "size": 5, "pass": "short", "tags": ["c"], "id": "x"})).faults;
    let faults: Vec<_> = faults.iter().map(ToString::to_string).collect();
    assert_eq!(faults.len(), 5, "{faults:#?}");
    assert!(!faults.concat().contains("short"));
}

#[test]
fn files_saved_on_windows_read_like_clean_ones() {
    let windows = |text: &str| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    let site = "parameters:\n  標題:\n    default: |\n      你好\n      world\nresources:\n- {{ 標題 }}\n";
    let package = package(&windows(V2), &windows(site), &windows("create_site:\n- parameter: 標題\n"));
    assert_eq!(package.example_schema().parameters["標題"].default, Some(json!("你好\nworld\n")));
}

#[test]
fn a_package_past_a_limit_or_without_a_file_is_refused() {
    let with =
        |extra: Vec<(String, String)>| Package::read(&files(V2, "", "").into_iter().chain(extra).collect()).findings;
    assert_found(
        &with((0..63).map(|n| (n.to_string(), String::new())).collect()),
        Severity::Error,
        "limit of 64 files",
    );
    assert_found(&with(vec![("big".into(), "x".repeat(1 << 20))]), Severity::Error, "limit of 1 MiB");
    assert_found(
        &with(vec![("form.yaml".into(), String::new())]),
        Severity::Error,
        "forms.yaml: the file is missing; rename form.yaml",
    );
    assert_found(&Package::read(&Files::new()).findings, Severity::Error, "site.yaml: the file is missing");
}

fn open_archive(entries: &[(&str, tar::EntryType, &[u8])]) -> Result<PackageFiles, String> {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for &(name, type_, contents) in entries {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(type_);
        header.set_size(contents.len() as u64);
        header.set_cksum();
        tar.append(&header, contents).unwrap();
    }
    let mut file = tempfile::Builder::new().suffix(".gsp").tempfile().unwrap();
    file.write_all(&tar.into_inner().unwrap().finish().unwrap()).unwrap();
    PackageFiles::open(file.path()).map_err(|error| format!("{error:#}"))
}

#[test]
fn an_archive_is_read_from_its_top_folder() {
    let file = tar::EntryType::Regular;
    let entries = [
        ("./app/metadata.yaml", file, V2.as_bytes()),
        ("app/lib/a.j2", file, b"a"),
        ("app/logo.png", file, b"\x89PNG"),
        ("._app", file, b"mac"),
    ];
    let package = open_archive(&entries).unwrap();
    assert_eq!(package.files.keys().collect::<Vec<_>>(), ["lib/a.j2", "metadata.yaml"]);
    assert_eq!(package.left_out, ["app/logo.png"]);
}

#[test]
fn an_archive_cannot_leave_itself_or_unpack_without_bound() {
    let (file, zeros) = (tar::EntryType::Regular, vec![0; 16 << 20]);
    for (entry, expected) in [
        (("app/../../evil", file, &b""[..]), "outside the archive"),
        (("/etc/evil", file, b""), "outside the archive"),
        (("app/site.yaml", tar::EntryType::Symlink, b""), "is a link"),
        (("app/big", file, &zeros), "limit of 1 MiB"),
        (("app/.skipped", file, &zeros), "limit of 1 MiB"),
        (("app/name", tar::EntryType::GNULongName, &zeros), "limit of 1 MiB"),
        (("other/site.yaml", file, b""), "one top folder"),
    ] {
        let refusal = open_archive(&[("app/metadata.yaml", file, b""), entry]).err().unwrap();
        assert!(refusal.contains(expected), "{}: {refusal}", entry.0);
    }
}

#[test]
fn list_columns_describe_an_object_but_never_a_secrets_data() {
    let forms = "list:\n- key: id\n  label: ID\n  {% if raw is mapping %}\n  value: {{ raw.metadata.labels['a/b'] }} {{ raw.data.key }}{{ raw.no.such }}\n  {% endif %}";
    let value = |raw| package(V3, "", forms).columns(&Identity::example(), raw).unwrap().remove(0).value;
    let object = |kind: &str| json!({"kind": kind, "metadata": {"labels": {"a/b": "004"}}, "data": {"key": "x: y"}});
    assert_eq!([value(object("ConfigMap")), value(object("Secret")), value(json!(null))], ["004 x: y", "004", ""]);
}

#[test]
fn columns_may_come_from_an_included_file() {
    let mut files = files(V3, "", "{% include 'columns.yaml' %}");
    let columns = "{% if raw is mapping %}\nlist: [{key: kind, value: '{{ raw.kind }}'}]\n{% endif %}";
    files.insert("columns.yaml".into(), columns.into());
    let package = Package::read(&files).package.unwrap();
    assert!(package.form_reads_raw());
    assert_eq!(package.columns(&Identity::example(), json!({"kind": "Job"})).unwrap()[0].value, "Job");
}
