//! `forms.yaml` in versions 1 and 2: which parameters a Site may set, and which it must.

use super::{ContainerType, reader::Reader};
use crate::{
    api::did_you_mean,
    jinja::Node,
    params::{Automatic, Parameter, Schema, canonical_name},
};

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
    for field in reader.maps(root, "create_site") {
        read_field(reader, field, container_type, schema);
    }
    for group in reader.maps(root, "parameter_groups") {
        reader.warn_of_slips(group, &["label", "parameters"]);
        reader.required_text(group, "label");
        for name in reader.texts(group, "parameters") {
            if !schema.parameters.get(&canonical_name(&name)).is_some_and(|parameter| parameter.offered) {
                reader.warn(group, format!("the group lists `{name}`, which is not in `create_site`"));
            }
        }
    }
    // For a virtual machine the platform fills the rest.
    if container_type == ContainerType::Docker {
        let unreachable = |parameter: &&Parameter| {
            !parameter.offered && parameter.default.is_none() && parameter.automatic().is_none()
        };
        for Parameter { name, place, .. } in schema.parameters.values().filter(unreachable) {
            reader.note(
                place.warning(format!(
                    "parameter `{name}` is not in forms.yaml and has no default, so it is always empty"
                )),
            );
        }
    }
}

fn read_field(reader: &mut Reader, field: &Node, container_type: ContainerType, schema: &mut Schema) {
    reader.warn_of_slips(field, FIELD_KEYS);
    let Some(name) = reader.required_text(field, "parameter").map(canonical_name) else { return };
    if !schema.parameters.contains_key(&name) {
        let hint = did_you_mean(&name, schema.parameters.keys().map(String::as_str));
        let message = format!("site.yaml declares no parameter `{name}`{hint}");
        match container_type {
            ContainerType::Docker => reader.error(field, message),
            // Real packages ask for values that only the vendor's portal reads.
            ContainerType::Vm => reader.warn(field, message),
        }
    }
    let Some(parameter) = schema.parameters.get_mut(&name) else { return };
    if parameter.offered {
        reader.error(field, format!("parameter `{name}` is in the form twice"));
    }
    parameter.offered = matches!(parameter.automatic(), None | Some(Automatic::Secret));
    if !parameter.offered {
        reader.warn(field, format!("parameter `{name}` is filled in automatically, and is not shown"));
    }
    parameter.required &= reader.flag(field, "required").unwrap_or(true);
    parameter.hidden |= reader.flag(field, "hidden").unwrap_or(false);
}
