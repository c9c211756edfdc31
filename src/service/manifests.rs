//! A Site as one would keep it in Git.

use kube::{Resource, ResourceExt};
use serde_json::json;

use super::hidden::{parameter_from, values_secret_name};
use crate::core::api::{Json, JsonMap, Site, items_of, names};
use crate::core::jinja::yaml;

/// `hidden` are values that the Site's parameters leave out. They come as a Secret to fill in, with only their shape.
pub fn for_git(site: &Site, hidden: &JsonMap) -> String {
    let (name, secret) = (site.name_any(), values_secret_name(&site.name_any()));
    let mut spec = json!(site.spec);
    let others = site.spec.parameters_from.iter().filter(|source| !hidden.contains_key(&source.name));
    spec["parametersFrom"] =
        others.map(|source| json!(source)).chain(hidden.keys().map(|key| parameter_from(&secret, key))).collect();
    if let Some(fields) = spec.as_object_mut() {
        fields.retain(|_, value| ![json!([]), json!({}), json!(false), json!("Running")].contains(value));
    }
    let mut metadata = json!({"name": name, "namespace": site.namespace()});
    if let Some(group) = site.labels().get(names::GROUP_LABEL) {
        metadata["labels"] = json!({names::GROUP_LABEL: group});
    }
    let written = |object: Json| yaml::write(&object).unwrap_or_default();
    let text =
        written(json!({"apiVersion": Site::api_version(&()), "kind": "Site", "metadata": metadata, "spec": spec}));
    if hidden.is_empty() {
        return text;
    }
    let mut metadata = json!({"name": secret, "namespace": site.namespace()});
    if let Some(owner) = site.owner_name() {
        metadata["annotations"] = json!({names::OWNER: owner});
    }
    let blanks: Json = hidden.iter().map(|(name, value)| (name.clone(), blank(value))).collect();
    let secret = written(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": blanks}));
    format!("{text}---\n# Fill in the hidden values, and keep this Secret out of Git.\n{secret}")
}

/// Variables keep their names, and their references to other Secrets.
fn blank(value: &Json) -> String {
    let variables = items_of(value).iter().filter(|item| item["key"].is_string());
    let refers = |item: &Json| item["secret"].as_str().is_some_and(|secret| !secret.is_empty());
    let blanked = |item: &Json| if refers(item) { item.clone() } else { json!({"key": item["key"], "value": ""}) };
    Some(variables.map(blanked).collect::<Json>())
        .filter(|all| *all != json!([]))
        .map(|all| all.to_string())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_of_a_form_shows_no_value_though_it_has_every_column() {
        let rows = json!([{"key": "A", "value": "hunter22", "secret": ""}, {"key": "B", "value": "k", "secret": "s"}]);
        assert_eq!(blank(&rows), r#"[{"key":"A","value":""},{"key":"B","value":"k","secret":"s"}]"#);
    }
}
