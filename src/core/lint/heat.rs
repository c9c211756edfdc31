//! What a stock Heat would refuse in a `vm` package, and what would cost a member their data.

use std::{collections::HashSet, sync::LazyLock};

use fancy_regex::Regex;

use crate::core::api::{Diagnostic, Json, JsonMap, Place, did_you_mean, items_of};
use crate::core::package::{Package, SITE};
use crate::core::params::VM_LABELS;
use crate::core::render::{Stack, each_map};

const SECTIONS: [&str; 7] =
    ["heat_template_version", "description", "parameter_groups", "parameters", "resources", "outputs", "conditions"];

static VENDOR_TYPE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?:\btype:\s*["']?(?!OS::|AWS::)|(?=\bGemini::))(\w+(?:::\w+)+)"#).ok());

/// From the text, since a type may stand on any branch, or be a parameter's choice.
pub fn vendor_types(package: &Package) -> Vec<Diagnostic> {
    let is_template = |name: &str, text: &str| name == SITE || text.contains("heat_template_version");
    let (mut seen, mut findings) = (HashSet::new(), Vec::new());
    for (name, text) in package.files.iter().filter(|(name, text)| is_template(name, text)) {
        for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim_start().starts_with('#')) {
            let found = VENDOR_TYPE.iter().flat_map(|pattern| pattern.captures_iter(line)).flatten();
            let types = found.filter_map(|found| Some(found.get(1)?.as_str())).filter(|type_| seen.insert(*type_));
            findings.extend(types.map(|type_| {
                Place::new(name, number).warning(format!(
                    "a stock Heat has no resource type `{type_}`; the cloud must provide it, or Heat refuses the stack"
                ))
            }));
        }
    }
    findings
}

pub fn check(package: &Package, stack: &Stack) -> Vec<Diagnostic> {
    let missing = stack.missing_files.iter().map(|path| {
        place_of(package, path).warning(format!("the package has no text file `{path}` to go with the stack"))
    });
    let resources = stack.template["resources"].as_object().into_iter().flatten();
    let at_risk = resources.filter(|(_, it)| it["type"] == "OS::Cinder::Volume" && it["deletion_policy"].is_null());
    let volumes = at_risk.map(|(name, _)| {
        place_of(package, "OS::Cinder::Volume").warning(format!(
            "the volume `{name}` is deleted with its Site; write `deletion_policy: Retain` to keep its data, or `Delete`"
        ))
    });
    missing.chain(volumes).chain(slips(package, &stack.template)).collect()
}

/// Names that refer to nothing, and words that are nearly Heat's.
fn slips(package: &Package, template: &Json) -> Vec<Diagnostic> {
    let names_in =
        |section: &str| template[section].as_object().into_iter().flat_map(JsonMap::keys).map(String::as_str);
    let mut findings = Vec::new();
    let mut warn = |word: &str, message| findings.push(place_of(package, word).warning(message));
    for key in template.as_object().into_iter().flat_map(JsonMap::keys).filter(|key| !SECTIONS.contains(&key.as_str()))
    {
        warn(&format!("{key}:"), format!("a Heat template has no section `{key}`{}", did_you_mean(key, SECTIONS)));
    }
    each_map(template, &mut |map| {
        for (function, section) in
            [("get_param", "parameters"), ("get_resource", "resources"), ("get_attr", "resources")]
        {
            let name = map.get(function).and_then(|argument| items_of(argument).first().unwrap_or(argument).as_str());
            if let Some(name) = name.filter(|name| !name.starts_with("OS::") && template[section].get(name).is_none()) {
                warn(
                    name,
                    format!(
                        "`{function}` reads `{name}`, which is not in `{section}`{}",
                        did_you_mean(name, names_in(section))
                    ),
                );
            }
        }
        if let Some(name) = map.get("custom_constraint").and_then(Json::as_str)
            && let Some(meant) =
                VM_LABELS.iter().map(|label| label.name).find(|meant| strsim::osa_distance(name, meant) == 1)
        {
            warn(name, format!("the constraint `{name}` gives no choices; did you mean `{meant}`?"));
        }
    });
    findings
}

fn place_of(package: &Package, text: &str) -> Place {
    let files = package.files.get_key_value(SITE).into_iter().chain(package.files.iter());
    let mut places =
        files.filter_map(|(name, file)| Some(Place::new(name, file.lines().position(|line| line.contains(text))? + 1)));
    places.next().unwrap_or_else(|| Place::file(SITE))
}
