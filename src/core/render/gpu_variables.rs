//! NVIDIA's runtime gives a container whatever GPUs its variables ask for, so no member's value may set one.

use super::{
    Input, Manifest,
    constants::{Varying, constants, members_values},
};
use crate::core::api::{Detail, Fault, Json, Reason, items_of, names::NVIDIA_PREFIX};

pub fn check_gpu_variables(input: &Input, objects: &[Manifest]) -> Result<(), Fault> {
    let all = settings(objects);
    if all.is_empty() {
        return Ok(());
    }
    let authors = constants(input, objects, (&members_values(input), Varying::OnlyValues), settings);
    all.iter().find(|setting| !authors.contains(setting)).map_or(Ok(()), |setting| {
        let variable = setting.split('=').next().unwrap_or_default().to_owned();
        Err(Fault::new(Reason::InvalidParameters, Detail::SetsGpuVariable { variable }))
    })
}

/// Each as `NAME=value`. A key of a ConfigMap or a Secret counts, since `envFrom` makes a variable of it.
fn settings(objects: &[Manifest]) -> Vec<String> {
    fn walk(value: &Json, found: &mut Vec<String>) {
        let name = value["name"].as_str().filter(|name| name.starts_with(NVIDIA_PREFIX));
        found.extend(name.map(|name| format!("{name}={value}")));
        for (key, inner) in value.as_object().into_iter().flatten() {
            found.extend(key.starts_with(NVIDIA_PREFIX).then(|| format!("{key}={inner}")));
            walk(inner, found);
        }
        for item in items_of(value) {
            walk(item, found);
        }
    }
    let mut found = Vec::new();
    for object in objects {
        walk(&object.body, &mut found);
    }
    found
}
