//! The values of the list labels: mounts and environment variables.

use std::collections::HashSet;

use serde_json::json;

use super::{
    Shape,
    coerce::{boolean, text},
};
use crate::core::api::{Detail, Json, JsonMap, RowFault, Unmet, did_you_mean, names, text_of};

const OPTIONAL_SECRET: &str = "secret (optional)";

pub fn accept(shape: Shape, given: &Json) -> Result<Json, Vec<Detail>> {
    let rows = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
    let (mut accepted, mut faults, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let unique = match shape {
        Shape::Env => "key",
        Shape::BucketMounts => "mountpath",
        _ => "mountPath",
    };
    for (index, row) in rows.iter().enumerate() {
        match row.as_object().ok_or(RowFault::NotAMap).and_then(|row| accept_row(shape, row)) {
            Ok(items) => {
                let repeated = items.iter().filter(|item| !seen.insert(item[unique].clone()));
                faults.extend(repeated.map(|item| Detail::Repeated { value: text_of(&item[unique]) }));
                accepted.extend(items);
            }
            Err(fault) => faults.push(Detail::InRow { row: index + 1, fault }),
        }
    }
    if faults.is_empty() { Ok(accepted.into()) } else { Err(faults) }
}

fn accept_row(shape: Shape, row: &JsonMap) -> Result<Vec<Json>, RowFault> {
    let item = match shape {
        Shape::SecretMounts => {
            only_keys(row, &["secret", "mountPath", "readOnly"])?;
            let read_only =
                present(row, "readOnly").map_or(Ok(false.into()), boolean).map_err(|unmet| cell("readOnly", unmet))?;
            json!({"secret": name(row, "secret")?, "mountPath": mount_path(&required(row, "mountPath")?)?, "readOnly": read_only})
        }
        Shape::ClaimMounts => {
            only_keys(row, &["persistent_volume", "mountPath"])?;
            json!({"persistent_volume": name(row, "persistent_volume")?, "mountPath": mount_path(&required(row, "mountPath")?)?})
        }
        Shape::BucketMounts => {
            only_keys(row, &["name", "mountpath", "mountPath"])?;
            let name = name(row, "name")?;
            let path = present(row, "mountpath")
                .or(present(row, "mountPath"))
                .map_or_else(|| format!("/mnt/s3/{name}"), text_of);
            json!({"name": name, "mountpath": mount_path(&path)?})
        }
        _ if row.contains_key("key")
            && (row.contains_key("value") || row.contains_key("secret") || row.contains_key(OPTIONAL_SECRET)) =>
        {
            only_keys(row, &["key", "value", "secret", OPTIONAL_SECRET])?;
            let secret = ["secret", OPTIONAL_SECRET].into_iter().find(|key| present(row, key).is_some());
            variable(
                &required(row, "key")?,
                row.get("value").unwrap_or(&Json::Null),
                secret.map(|key| name(row, key)).transpose()?,
            )?
        }
        _ => return row.iter().map(|(key, value)| variable(key, value, None)).collect(),
    };
    Ok(vec![item])
}

fn variable(key: &str, value: &Json, secret: Option<String>) -> Result<Json, RowFault> {
    // The rule that every supported version of Kubernetes accepts.
    if key.is_empty() || key.starts_with(|c: char| c.is_ascii_digit()) || !is_key(key) {
        return Err(RowFault::VariableName);
    }
    if key.starts_with(names::NVIDIA_PREFIX) {
        return Err(RowFault::GpuVariable);
    }
    let value = if value.is_null() {
        "".into()
    } else {
        text(value).map_err(|_| RowFault::VariableValue { variable: key.into() })?
    };
    match (secret, value.as_str().and_then(|value| value.strip_prefix("secret."))) {
        (None, _) => Ok(json!({"key": key, "value": value})),
        (Some(secret), Some(secret_key)) if is_key(secret_key) => {
            Ok(json!({"key": key, "value": value, "secret": secret}))
        }
        (Some(_), _) => Err(RowFault::SecretKey { variable: key.into() }),
    }
}

fn cell(column: &str, unmet: Unmet) -> RowFault {
    RowFault::Cell { column: column.into(), unmet }
}

fn is_key(key: &str) -> bool {
    !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

fn only_keys(row: &JsonMap, known: &[&str]) -> Result<(), RowFault> {
    match row.keys().find(|key| !known.contains(&key.as_str())) {
        Some(key) => Err(RowFault::UnknownColumn {
            column: key.clone(),
            known: known.join(", "),
            hint: did_you_mean(key, known.iter().copied()),
        }),
        None => Ok(()),
    }
}

fn present<'a>(row: &'a JsonMap, key: &str) -> Option<&'a Json> {
    row.get(key).filter(|value| !value.is_null() && *value != "")
}

fn required(row: &JsonMap, key: &str) -> Result<String, RowFault> {
    let value = present(row, key).ok_or_else(|| cell(key, Unmet::Required))?;
    text(value).map(|value| text_of(&value)).map_err(|unmet| cell(key, unmet))
}

fn name(row: &JsonMap, key: &str) -> Result<String, RowFault> {
    let name = required(row, key)?;
    if names::is_object_name(&name) { Ok(name) } else { Err(RowFault::NotAName { column: key.into(), given: name }) }
}

/// The path without doubled or trailing slashes, so that two spellings of one path are seen to clash.
fn mount_path(path: &str) -> Result<String, RowFault> {
    let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if !path.starts_with('/') || parts.is_empty() || parts.contains(&"..") || path.contains(char::is_control) {
        return Err(RowFault::MountPath { path: path.into() });
    }
    Ok(format!("/{}", parts.join("/")))
}
