//! Follows a marked value through the template, to see whether a member could put commands or fields into a pod.

use serde_json::json;

use super::with_input;
use crate::core::api::{Diagnostic, Json, JsonMap, items_of};
use crate::core::package::Package;
use crate::core::params::{Parameter, Type};
use crate::core::render::{containers, pods, render};

const KEY: &str = "gsp-probe";
/// A map when read as YAML, and changed by shell quoting.
const TEXT: &str = "gsp-probe: it's";
const MOST_PROBES: usize = 32;

pub fn run(package: &Package, values: &JsonMap) -> Vec<Diagnostic> {
    let open = |parameter: &&Parameter| {
        parameter.is_free_text() || (parameter.offered && parameter.type_ == Type::Json && parameter.label.is_none())
    };
    let parameters = package.example_schema().parameters.values().filter(open).take(MOST_PROBES);
    parameters.flat_map(|parameter| probe(package, values, parameter)).collect()
}

fn probe(package: &Package, values: &JsonMap, parameter: &Parameter) -> Vec<Diagnostic> {
    let name = &parameter.name;
    let marked = match (parameter.type_, values.get(name)) {
        (Type::Json, Some(Json::Array(_))) => json!([{KEY: 1}]),
        (Type::Json, _) => json!({KEY: 1}),
        _ => json!(TEXT),
    };
    let mut values = values.clone();
    values.insert(name.clone(), marked);
    with_input(package, &values, |input| {
        let mut findings = Vec::new();
        for object in render(input).map(|rendered| rendered.objects).unwrap_or_default() {
            let warn = |message: String| input.source_map().place(object.offset).warning(message);
            for (_, pod) in pods(&object.body) {
                if pod["spec"].as_object().is_some_and(holds_probe) {
                    findings.push(warn(format!("parameter `{name}` puts a member's own fields into this pod; print single values from it instead")));
                }
                if containers(pod).any(runs_probe) {
                    findings.push(warn(format!("parameter `{name}` reaches a shell script unquoted; write `{{{{ {name} | quote }}}}`, or pass it in `env`")));
                }
            }
        }
        findings
    })
}

fn holds_probe(map: &JsonMap) -> bool {
    let inside = |value: &Json| value.as_object().is_some_and(holds_probe);
    map.iter().any(|(key, value)| {
        key == KEY || (key != "nodeSelector" && (inside(value) || items_of(value).iter().any(inside)))
    })
}

fn runs_probe(container: &Json) -> bool {
    let words: Vec<_> =
        items_of(&container["command"]).iter().chain(items_of(&container["args"])).filter_map(Json::as_str).collect();
    // A script that is wholly the value is a member's own command, by the author's choice.
    words.windows(3).any(|words| {
        words[0].ends_with("sh")
            && words[1].starts_with('-')
            && words[1].ends_with('c')
            && words[2].contains(TEXT)
            && words[2].trim() != TEXT
    })
}
