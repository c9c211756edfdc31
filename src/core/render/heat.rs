//! Renders a `vm` package into a stack.

use std::collections::BTreeMap;

use serde_json::json;

use super::{
    Input, Manifest, Rendered, heat_files,
    stack::{Stack, keep_disks},
};
use crate::core::api::{Diagnostic, Json, JsonMap, ObjectId, Place, Severity, names};
use crate::core::jinja::Node;
use crate::core::package::SITE;
use crate::core::params::{Parameter, Type, canonical_name};

pub(super) fn render(input: &Input, documents: &[Node]) -> Result<Rendered, Vec<Diagnostic>> {
    let refuse = |message: &str| vec![Place::file(SITE).finding(Severity::Trial, message)];
    let Some(mut template) =
        documents.first().map(Node::to_json).filter(|root| !root["heat_template_version"].is_null())
    else {
        return Err(refuse(
            "a package for OpenStack needs `heat_template_version` here; one for Kubernetes needs `container_type: docker` in metadata.yaml",
        ));
    };
    if documents.len() > 1 {
        return Err(refuse("a Heat template is one YAML document"));
    }
    if !template["resources"].is_object() && !template["resources"].is_null() {
        return Err(refuse("in a Heat template `resources` maps each name to a resource"));
    }
    let mut resource_names = template["resources"].as_object().into_iter().flat_map(JsonMap::keys);
    if let Some(name) = resource_names.find(|name| template["parameters"].get(name).is_some()) {
        return Err(refuse(&format!("`{name}` names both a parameter and a resource, which Heat refuses")));
    }
    let mut parameters = JsonMap::new();
    for (name, declaration) in template.get_mut("parameters").and_then(Json::as_object_mut).into_iter().flatten() {
        let mut keys = declaration.as_object().cloned().unwrap_or_default();
        if let Some(parameter) = input.schema.parameters.get(&canonical_name(name)) {
            let value = declare(&mut keys, parameter, input.values.get(&parameter.name));
            parameters.extend(value.map(|value| (name.clone(), value)));
        }
        *declaration = keys.into();
    }
    template.get_mut("resources").into_iter().for_each(keep_disks);
    let mut stack = Stack { template, parameters, files: BTreeMap::new(), missing_files: Vec::new() };
    stack.hide(|name| input.schema.is_hidden(name));
    heat_files::gather(&mut stack, &input.package.files);
    Ok(Rendered {
        objects: vec![record(input)],
        outputs: stack.outputs(),
        exposure: None,
        entrances: Vec::new(),
        stack: Some(stack),
    })
}

/// Turns the format's declaration into Heat's, and returns the value to send.
fn declare(keys: &mut JsonMap, parameter: &Parameter, value: Option<&Json>) -> Option<Json> {
    keys.retain(|key, value| match key.as_str() {
        "description" => value.is_string(),
        "label" | "default" => false,
        _ => true,
    });
    let (type_, empty) = match parameter.type_ {
        _ if parameter.shape().is_list() => ("json", json!([])),
        Type::String => ("string", json!("")),
        Type::Number => ("number", json!(0)),
        Type::Boolean => ("boolean", json!(false)),
        Type::Json => ("json", json!({})),
        Type::List => ("comma_delimited_list", json!([])),
    };
    keys.insert("type".into(), type_.into());
    // Heat has no optional parameters, and would check the empty value too.
    if value.is_none() && !parameter.is_unreachable() {
        keys.shift_remove("constraints");
        keys.insert("default".into(), empty);
    }
    value.cloned()
}

/// A stack's one object in the cluster. Through it a Site that is restored from a backup knows its stack again.
fn record(input: &Input) -> Manifest {
    let (site, project) = (&input.identity.site_name, &input.identity.project_name);
    let id = ObjectId::new("v1", "ConfigMap", &names::stack_record(site));
    let labels = json!({names::SITE_LABEL: site, names::UUID_LABEL: input.identity.site_id});
    let body = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": id.name, "namespace": project, "labels": labels},
        "data": {"stack": names::stack(project, site), "version": input.package.metadata.version},
    });
    Manifest { id, body, offset: 0, depends_on: Vec::new(), ignored: Vec::new() }
}
