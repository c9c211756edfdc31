//! What the API server would refuse in a render, and what the operator would hold back.

use serde_json::json;

use super::{samples::Samples, schemas::Schemas};
use crate::core::api::{Diagnostic, Json, items_of};
use crate::core::package::SITE;
use crate::core::render::{Input, Manifest, Places, Rendered, withhold_offline};

pub fn against_schemas(
    input: &Input,
    rendered: &Rendered,
    samples: &Samples,
    schemas: &mut Schemas,
) -> Vec<Diagnostic> {
    let (places, mut findings) = (std::cell::LazyCell::new(|| Places::new(input)), Vec::new());
    for object in &rendered.objects {
        for mismatch in schemas.mismatches(&object.body) {
            if !mismatch.ill_typed.is_some_and(|value| samples.may_have_made(&value)) {
                let message = format!("{}: {}", object.id.kind, mismatch.message);
                findings.push(places.of_field(object, &mismatch.path).warning(message));
            }
        }
    }
    findings
}

/// Whether a rule of a NetworkPolicy's `ingress` admits the pods of every project.
pub fn admits_everyone(rule: &Json) -> bool {
    let is_all = |selector: &Json| {
        selector
            .as_object()
            .is_some_and(|it| it.values().all(|part| part.is_null() || *part == json!({}) || *part == json!([])))
    };
    let is_anyone = |peer: &Json| {
        peer["ipBlock"]["cidr"] == "0.0.0.0/0"
            || (is_all(&peer["namespaceSelector"]) && (peer["podSelector"].is_null() || is_all(&peer["podSelector"])))
    };
    items_of(&rule["from"]).is_empty() || items_of(&rule["from"]).iter().any(is_anyone)
}

pub fn open_policies(input: &Input, rendered: &Rendered) -> Vec<Diagnostic> {
    let is_open = |object: &&Manifest| {
        object.id.kind == "NetworkPolicy" && items_of(&object.body["spec"]["ingress"]).iter().any(admits_everyone)
    };
    let cure = "this NetworkPolicy opens each member's Site to every project; remove the rule, and set `reachableFrom` in gsptemplate.yaml";
    rendered
        .objects
        .iter()
        .filter(is_open)
        .map(|object| input.source_map().place(object.offset).warning(cure))
        .collect()
}

pub fn withheld_outputs(input: &Input, rendered: &mut Rendered) -> Vec<Diagnostic> {
    let warn = |name: &String| {
        Places::new(input).of_output(name).warning(format!(
            "the output `{name}` depends on a hidden value, so it will be withheld; give that parameter `reveal: true` instead"
        ))
    };
    withhold_offline(input, rendered).unwrap_or_default().iter().map(warn).collect()
}

/// In Ansible, `quote` writes quotes that YAML then takes away. Here they are part of the value.
pub fn kept_quotes(input: &Input, rendered: &Rendered) -> Vec<Diagnostic> {
    fn has_quoted(value: &Json) -> bool {
        value.as_str().is_some_and(|text| text.starts_with('\'') && text.ends_with('\''))
            || items_of(value).iter().any(has_quoted)
            || value.as_object().is_some_and(|fields| fields.values().any(has_quoted))
    }
    if !rendered.objects.iter().any(|object| has_quoted(&object.body)) {
        return Vec::new();
    }
    let is_whole_scalar = |line: &str| {
        line.split_once("{{").is_some_and(|(before, _)| before.ends_with(": ") || before.trim() == "-")
            && line.trim_end().ends_with("}}")
    };
    let survey = input.package.templates.survey(SITE);
    let whole = survey.quotes().filter(|place| super::line_of(input.package, place).is_some_and(is_whole_scalar));
    let cure = "`quote` is for a shell, and its quotes stay in this field; remove it, since YAML needs none";
    whole.map(|place| place.warning(cure)).collect()
}
