//! `forms.yaml` in version 3, whose components declare the parameters.

use super::{
    parameters::{bounds, declare, read_default, read_label},
    reader::Reader,
};
use crate::{
    jinja::Node,
    params::{Label, Parameter, Pattern, Rule, Schema, Type, canonical_name},
};

const KEYS: &[&str] =
    &["key", "type", "label", "description", "format", "required", "hidden", "options", "default", "min", "max"];
const TYPES: &[(&str, Type)] = &[
    ("text", Type::String),
    ("textarea", Type::String),
    ("password", Type::String),
    ("select", Type::String),
    ("multiselect", Type::List),
    ("number", Type::Number),
    ("boolean", Type::Boolean),
];

pub fn read(reader: &mut Reader, root: &Node) -> Schema {
    reader.warn_of_slips(root, &["create", "list"]);
    if let Some(old) = root.get("create_site") {
        reader.error(old, "`create_site:` belongs to versions 1 and 2; version 3 has `create:`");
    }
    let mut schema = Schema::default();
    for group in reader.maps(root, "create") {
        reader.warn_of_slips(group, &["label", "components"]);
        for component in reader.maps(group, "components") {
            let Some(mut parameter) = parameter(reader, component) else { continue };
            parameter.defaults_to_site_name = parameter.name == "name";
            declare(reader, &mut schema, parameter);
        }
    }
    for column in reader.maps(root, "list") {
        reader.warn_of_slips(column, &["key", "label", "type", "value"]);
        reader.required_text(column, "key");
    }
    schema
}

fn parameter(reader: &mut Reader, node: &Node) -> Option<Parameter> {
    reader.warn_of_slips(node, KEYS);
    let widget = node.get("type").and_then(Node::text).unwrap_or("text");
    let mut parameter = Parameter {
        name: canonical_name(reader.required_text(node, "key")?),
        place: reader.place(node),
        type_: reader.one_of(node, "type", TYPES).unwrap_or_default(),
        required: reader.flag(node, "required").unwrap_or(true),
        hidden: reader.flag(node, "hidden").unwrap_or(false) || widget == "password",
        ..Parameter::default()
    };
    match node.get("options") {
        Some(options) if options.list().is_some() => {
            let value = |option: &Node| Some(option.get("value").unwrap_or(option).text()?.to_owned());
            parameter.listed = options.list()?.iter().filter_map(value).collect();
            parameter.label = Label::named("limited_options");
        }
        Some(options) if reader.is_map(options, "`options`") && reader.required_text(options, "type").is_some() => {
            read_label(reader, options, "type", &mut parameter);
        }
        None if widget.ends_with("select") => reader.error(node, format!("a {widget} needs `options`")),
        _ => {}
    }
    match reader.text(node, "format").map(Pattern::slashed) {
        Some(Some(Ok(pattern))) => parameter.constraints.push(Rule::Matches(pattern).into()),
        Some(Some(Err(fault))) => reader.error(node.get("format")?, fault),
        Some(None) => {
            reader.warn(node.get("format")?, "`format` is ignored: a pattern stands between slashes, as in /^[a-z]+$/");
        }
        None => {}
    }
    match bounds(reader, node) {
        (None, None) => {}
        (min, max) if parameter.type_ == Type::Number => parameter.constraints.push(Rule::Range { min, max }.into()),
        (min, max) => parameter.constraints.push(Rule::Length { min, max }.into()),
    }
    read_default(node, &mut parameter);
    Some(parameter)
}
