//! The `parameters:` block of `site.yaml`, in versions 1 and 2.

use super::{ContainerType, heat, reader::Reader};
use crate::core::api::{Diagnostic, Json, did_you_mean};
use crate::core::jinja::Node;
use crate::core::params::{
    Automatic, Constraint, Identity, LABELS, Label, Parameter, Pattern, Rule, Schema, Source, Type, canonical_name,
};

const KEYS: &[&str] =
    &["type", "label", "default", "description", "constraints", "hidden", "reveal", "retired", "immutable"];
const RULES: &[&str] =
    &["range", "length", "modulo", "allowed_values", "allowed_pattern", "custom_constraint", "description"];
const TYPES: &[(&str, Type)] = &[
    ("string", Type::String),
    ("number", Type::Number),
    ("boolean", Type::Boolean),
    ("json", Type::Json),
    ("comma_delimited_list", Type::List),
];

pub fn read(reader: &mut Reader, root: &Node, container_type: ContainerType) -> Schema {
    let mut schema = Schema::default();
    let block = root.get("parameters").filter(|block| reader.is_map(block, "`parameters`"));
    for (name, node) in block.and_then(Node::map).into_iter().flatten() {
        if !node.is_null() && !reader.is_map(node, &format!("parameter `{name}`")) {
            continue;
        }
        reader.warn_of_slips(node, KEYS);
        let mut parameter = Parameter {
            name: canonical_name(name),
            place: reader.place(node),
            type_: reader.one_of(node, "type", TYPES).unwrap_or_default(),
            constraints: reader
                .maps(node, "constraints")
                .into_iter()
                .flat_map(|item| constraints(reader, item))
                .collect(),
            hidden: reader.flag(node, "hidden").unwrap_or(false),
            required: true,
            ..Parameter::default()
        };
        read_label(reader, node, "label", &mut parameter);
        if container_type == ContainerType::Vm {
            parameter.label = heat::label_of(node, &parameter);
        }
        read_default(node, &mut parameter);
        read_switches(reader, node, &mut parameter);
        declare(reader, &mut schema, parameter);
    }
    schema
}

/// Reads the label under `key`, with the `allowed_values` in the `description` beside it.
pub fn read_label(reader: &mut Reader, node: &Node, key: &str, parameter: &mut Parameter) {
    for item in node.get("description").and_then(Node::list).unwrap_or_default() {
        reader.warn_of_slips(item, &["allowed_values"]);
        parameter.listed.extend(reader.texts(item, "allowed_values"));
    }
    let (Some(name), Some(at)) = (reader.text(node, key), node.get(key)) else { return };
    parameter.label = Label::named(name);
    match parameter.label {
        Some(label) if label.needs_list() && parameter.listed.is_empty() => {
            reader.error(at, format!("label `{name}` needs `description: [{{allowed_values: [...]}}]`"));
        }
        Some(_) => {}
        None => {
            let hint = did_you_mean(name, LABELS.iter().map(|label| label.name));
            // In plain Heat a label is a caption, such as `Server size`.
            if hint.is_empty() && key == "label" && name.contains(|c: char| !c.is_ascii_lowercase() && c != '_') {
                reader.warn(
                    at,
                    format!("`{name}` is not one of the format's labels, and is ignored; captions go in forms.yaml"),
                );
            } else {
                reader.error(at, format!("there is no label `{name}`{hint}"));
            }
        }
    }
}

pub fn read_default(node: &Node, parameter: &mut Parameter) {
    // As written, so that a string's default of `1.10` or `no` is that text.
    let as_written = |node: &Node| {
        node.text().filter(|_| parameter.type_ != Type::Number).map_or_else(|| node.to_json(), Json::from)
    };
    parameter.default = node.get("default").map(|default| match default.list() {
        Some(items) if parameter.type_ == Type::List => items.iter().map(as_written).collect(),
        _ => as_written(default),
    });
    // An empty default is the usual way to make a choice optional.
    if parameter.default.as_ref().is_some_and(|default| default == "")
        && (parameter.label.is_some() || parameter.type_ != Type::String || !parameter.constraints.is_empty())
    {
        parameter.default = None;
        parameter.has_empty_default = true;
        parameter.required = false;
    }
}

/// The keys that are ours, and not the format's.
pub fn read_switches(reader: &mut Reader, node: &Node, parameter: &mut Parameter) {
    let mut switch = |key: &str, applies: bool, to: &str| {
        let is_on = reader.flag(node, key).unwrap_or(false);
        if is_on && !applies {
            reader.warn(node, format!("`{key}` is ignored: it is for {to}"));
        }
        is_on && applies
    };
    let is_hidden = parameter.is_hidden() || parameter.automatic() == Some(Automatic::Secret);
    let lasts = parameter.automatic().is_some() && parameter.source().is_some_and(Source::lasts);
    parameter.reveal = switch("reveal", is_hidden, "a hidden parameter");
    parameter.retired = switch("retired", lasts, "the labels ipvs, public_ip and site_url");
    let is_shown = !is_hidden && parameter.automatic().is_none();
    parameter.immutable = switch("immutable", is_shown, "a value that a member gives, and that is not hidden");
}

pub fn declare(reader: &mut Reader, schema: &mut Schema, mut parameter: Parameter) {
    let Parameter { name, place, .. } = &parameter;
    if name.starts_with(|c: char| c.is_ascii_digit()) || !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
        reader.note(place.error(format!("`{name}` cannot name a parameter: use letters, digits and `_`")));
    } else if schema.parameters.contains_key(name) {
        reader.note(place.error(format!("parameter `{name}` is declared twice")));
    } else if Identity::NAMES.contains(&name.as_str()) && parameter.automatic().is_none() {
        reader
            .note(place.warning(format!("parameter `{name}` hides the built-in name, so a member chooses its value")));
    }
    parameter.offered = parameter.automatic().is_none();
    parameter.hidden |= parameter.automatic() == Some(Automatic::Secret);
    schema.parameters.insert(parameter.name.clone(), parameter);
}

fn constraints(reader: &mut Reader, node: &Node) -> Vec<Constraint> {
    let mut rules = Vec::new();
    for (key, value) in node.map().into_iter().flatten() {
        match key.as_str() {
            "range" | "length" if reader.is_map(value, &format!("`{key}`")) => {
                reader.warn_of_slips(value, &["min", "max"]);
                let (min, max) = bounds(reader, value);
                rules.push(if key == "range" { Rule::Range { min, max } } else { Rule::Length { min, max } });
            }
            "modulo" => match reader.number(value, "step").filter(|step| *step != 0.0) {
                Some(step) => rules.push(Rule::Modulo { step, offset: reader.number(value, "offset").unwrap_or(0.0) }),
                None => reader.error(value, "`modulo` needs a `step` other than 0"),
            },
            "allowed_values" => rules.push(Rule::OneOf(reader.texts(node, key))),
            "allowed_pattern" => match reader.text(node, key).map(Pattern::whole) {
                Some(Ok(pattern)) => rules.push(Rule::Matches(pattern)),
                Some(Err(fault)) => reader.error(value, fault),
                None => {}
            },
            _ if RULES.contains(&key.as_str()) => {}
            // Ignoring it would let through values that the author meant to refuse.
            _ => reader
                .error(value, format!("there is no constraint `{key}`{}", did_you_mean(key, RULES.iter().copied()))),
        }
    }
    let description = reader.text(node, "description");
    rules.into_iter().map(|rule| Constraint { rule, description: description.map(str::to_owned) }).collect()
}

pub fn bounds(reader: &mut Reader, node: &Node) -> (Option<f64>, Option<f64>) {
    let (min, max) = (reader.number(node, "min"), reader.number(node, "max"));
    if min.zip(max).is_some_and(|(min, max)| min > max) {
        reader.error(node, "`min` is above `max`");
    }
    (min, max)
}

pub fn check_defaults(schema: &Schema) -> impl Iterator<Item = Diagnostic> {
    schema.parameters.values().flat_map(|parameter| {
        let faults = parameter.default.as_ref().and_then(|default| parameter.accept(default).err());
        faults.into_iter().flatten().map(|fault| parameter.place.error(format!("the default of {fault}")))
    })
}
