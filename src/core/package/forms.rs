//! `forms.yaml` in versions 1 and 2: which parameters a Site may set, and which it must.

use super::{ContainerType, reader::Reader};
use crate::core::api::{Json, did_you_mean};
use crate::core::jinja::Node;
use crate::core::params::{Automatic, Field, Group, Parameter, Rule, Schema, Source, canonical_name};

const FIELD_KEYS: &[&str] =
    &["parameter", "label", "format", "required", "hidden", "description", "choices", "forms", "widget"];

pub fn read(reader: &mut Reader, root: &Node, container_type: ContainerType, schema: &mut Schema) {
    reader.warn_of_slips(root, &["create_site", "parameter_groups"]);
    if let Some(create) = root.get("create").filter(|_| root.get("create_site").is_none()) {
        reader.error(create, "`create:` belongs to `goc_template_version: 3`; versions 1 and 2 have `create_site:`");
    }
    for parameter in schema.parameters.values_mut() {
        parameter.offered = false;
    }
    let mut fields: Vec<_> = reader
        .maps(root, "create_site")
        .into_iter()
        .filter_map(|field| read_field(reader, field, container_type, schema))
        .collect();
    for node in reader.maps(root, "parameter_groups") {
        reader.warn_of_slips(node, &["label", "parameters"]);
        let mut group = Group {
            label: reader.required_text(node, "label").unwrap_or_default().to_owned(),
            fields: Vec::new(),
            written: Json::Null,
        };
        for name in reader.texts(node, "parameters") {
            match fields.iter().position(|field| field.parameter == canonical_name(&name)) {
                Some(position) => group.fields.push(fields.remove(position)),
                None => reader.warn(
                    node,
                    format!("the group lists `{name}`, which is not in `create_site`, or is in an earlier group"),
                ),
            }
        }
        schema.form.groups.push(group);
    }
    match schema.form.groups.iter_mut().find(|group| group.label == "default") {
        Some(group) => group.fields.extend(fields),
        None => schema.form.groups.push(Group { label: "default".into(), fields, written: Json::Null }),
    }
    let outcome = if container_type == ContainerType::Vm { "no Site can run" } else { "it is always empty" };
    for Parameter { name, place, .. } in schema.parameters.values().filter(|parameter| parameter.is_unreachable()) {
        reader.note(place.warning(format!("parameter `{name}` is not in forms.yaml and has no default, so {outcome}")));
    }
}

fn read_field(reader: &mut Reader, field: &Node, container_type: ContainerType, schema: &mut Schema) -> Option<Field> {
    reader.warn_of_slips(field, FIELD_KEYS);
    let written = reader.required_text(field, "parameter")?;
    let name = canonical_name(written);
    if !schema.parameters.contains_key(&name) {
        let hint = did_you_mean(&name, schema.parameters.keys().map(String::as_str));
        let message = format!("site.yaml declares no parameter `{name}`{hint}");
        match container_type {
            ContainerType::Docker => reader.error(field, message),
            // Real packages ask for values that only the vendor's portal reads.
            ContainerType::Vm => reader.warn(field, message),
        }
    }
    let parameter = schema.parameters.get_mut(&name)?;
    if parameter.offered {
        reader.error(field, format!("parameter `{name}` is in the form twice"));
    }
    parameter.offered = matches!(parameter.automatic(), None | Some(Automatic::Secret));
    if !parameter.offered {
        reader.warn(field, format!("parameter `{name}` is filled in automatically, and is not shown"));
    }
    parameter.required &= reader.flag(field, "required").unwrap_or(true);
    parameter.hidden |= reader.flag(field, "hidden").unwrap_or(false);
    narrow(parameter, field);
    let mut text = |key, otherwise: &str| reader.text(field, key).unwrap_or(otherwise).to_owned();
    let shown = Field {
        label: text("label", written),
        description: text("description", ""),
        format: text("format", "txt"),
        ..Field::plain(&name)
    };
    parameter.offered.then_some(shown)
}

/// Real packages list a field's `choices`, each a map from the value to its caption.
fn narrow(parameter: &mut Parameter, field: &Node) {
    let value =
        |item: &Node| item.map().map_or(item.text(), |pair| pair.keys().next().map(String::as_str)).map(str::to_owned);
    let values: Vec<_> =
        field.get("choices").and_then(Node::list).unwrap_or_default().iter().filter_map(value).collect();
    match parameter.source() {
        _ if values.is_empty() => {}
        None => parameter.constraints.insert(0, Rule::OneOf(values).into()),
        Some(Source::OpenStack(_)) if parameter.listed.is_empty() => parameter.listed = values,
        Some(_) => {}
    }
}
