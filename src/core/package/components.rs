//! `forms.yaml` in version 3, whose components declare the parameters.

use super::{
    parameters::{bounds, declare, read_default, read_label, read_switches},
    reader::Reader,
};
use crate::core::jinja::Node;
use crate::core::params::{Automatic, Field, Group, Label, Parameter, Pattern, Rule, Schema, Type, canonical_name};

const KEYS: &[&str] = &[
    "key",
    "type",
    "label",
    "description",
    "format",
    "required",
    "hidden",
    "options",
    "default",
    "min",
    "max",
    "reveal",
    "retired",
    "immutable",
    "integer",
];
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
    schema.form.has_components = true;
    for node in reader.maps(root, "create") {
        reader.warn_of_slips(node, &["label", "components"]);
        let mut group = Group {
            label: reader.text(node, "label").unwrap_or_default().to_owned(),
            fields: Vec::new(),
            written: node.to_json(),
        };
        for component in reader.maps(node, "components") {
            let Some(mut parameter) = parameter(reader, component) else { continue };
            parameter.defaults_to_site_name = parameter.name == "name";
            let name = parameter.name.clone();
            // A generated secret is the member's to give only if the form has a box for it.
            let is_shown = parameter.automatic().is_none_or(|automatic| {
                automatic == Automatic::Secret && component.get("type").and_then(Node::text) == Some("password")
            });
            declare(reader, &mut schema, parameter);
            if is_shown {
                schema.parameters[&name].offered = true;
                let text = |key, otherwise| component.get(key).and_then(Node::text).unwrap_or(otherwise).to_owned();
                group.fields.push(Field {
                    label: text("label", &name),
                    description: text("description", ""),
                    written: component.to_json(),
                    ..Field::plain(&name)
                });
            }
        }
        schema.form.groups.push(group);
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
            let pair = |option: &Node| {
                let value = option.get("value").unwrap_or(option).text()?;
                Some((value.to_owned(), option.get("label").and_then(Node::text).unwrap_or(value).to_owned()))
            };
            (parameter.listed, parameter.captions) = options.list()?.iter().filter_map(pair).unzip();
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
    if reader.flag(node, "integer") == Some(true) {
        parameter.constraints.push(Rule::Modulo { step: 1.0, offset: 0.0 }.into());
    }
    read_default(node, &mut parameter);
    read_switches(reader, node, &mut parameter);
    Some(parameter)
}
