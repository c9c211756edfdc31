//! The values of the list labels: mounts and environment variables.

use std::collections::HashSet;

use serde_json::json;

use super::{
    Shape,
    coerce::{boolean, text},
};
use crate::api::{Json, JsonMap, did_you_mean, names, text_of};

const OPTIONAL_SECRET: &str = "secret (optional)";

pub fn accept(shape: Shape, given: &Json) -> Result<Json, Vec<String>> {
    let rows = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
    let (mut accepted, mut faults, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    let unique = match shape {
        Shape::Env => "key",
        Shape::BucketMounts => "mountpath",
        _ => "mountPath",
    };
    for (index, row) in rows.iter().enumerate() {
        match row.as_object().ok_or_else(|| "must be a map".to_owned()).and_then(|row| accept_row(shape, row)) {
            Ok(items) => {
                let repeated = items.iter().filter(|item| !seen.insert(item[unique].clone()));
                faults.extend(repeated.map(|item| format!("{} is given twice", item[unique])));
                accepted.extend(items);
            }
            Err(fault) => faults.push(format!("item {}: {fault}", index + 1)),
        }
    }
    if faults.is_empty() { Ok(accepted.into()) } else { Err(faults) }
}

fn accept_row(shape: Shape, row: &JsonMap) -> Result<Vec<Json>, String> {
    let item = match shape {
        Shape::SecretMounts => {
            only_keys(row, &["secret", "mountPath", "readOnly"])?;
            let read_only = present(row, "readOnly")
                .map_or(Ok(false.into()), boolean)
                .map_err(|demand| format!("`readOnly` {demand}"))?;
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

fn variable(key: &str, value: &Json, secret: Option<String>) -> Result<Json, String> {
    // The rule that every supported version of Kubernetes accepts. The name is not shown: it may be `NAME=secret`.
    if key.is_empty() || key.starts_with(|c: char| c.is_ascii_digit()) || !is_key(key) {
        return Err("a variable's name is letters, digits, `_`, `-` and `.`, and does not start with a digit".into());
    }
    let value = if value.is_null() {
        "".into()
    } else {
        text(value).map_err(|demand| format!("the value of {key} {demand}"))?
    };
    match (secret, value.as_str().and_then(|value| value.strip_prefix("secret."))) {
        (None, _) => Ok(json!({"key": key, "value": value})),
        (Some(secret), Some(secret_key)) if is_key(secret_key) => {
            Ok(json!({"key": key, "value": value, "secret": secret}))
        }
        (Some(_), _) => Err(format!("with a Secret, the value of {key} must be `secret.<key>`")),
    }
}

fn is_key(key: &str) -> bool {
    !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
}

fn only_keys(row: &JsonMap, known: &[&str]) -> Result<(), String> {
    match row.keys().find(|key| !known.contains(&key.as_str())) {
        Some(key) => {
            Err(format!("`{key}` is not one of {}{}", known.join(", "), did_you_mean(key, known.iter().copied())))
        }
        None => Ok(()),
    }
}

fn present<'a>(row: &'a JsonMap, key: &str) -> Option<&'a Json> {
    row.get(key).filter(|value| !value.is_null() && *value != "")
}

fn required(row: &JsonMap, key: &str) -> Result<String, String> {
    let value = present(row, key).ok_or_else(|| format!("`{key}` is required"))?;
    text(value).map(|value| text_of(&value)).map_err(|demand| format!("`{key}` {demand}"))
}

fn name(row: &JsonMap, key: &str) -> Result<String, String> {
    let name = required(row, key)?;
    if names::is_object_name(&name) { Ok(name) } else { Err(format!("`{key}` is not a name: {name:?}")) }
}

/// The path without doubled or trailing slashes, so that two spellings of one path are seen to clash.
fn mount_path(path: &str) -> Result<String, String> {
    let parts: Vec<_> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if !path.starts_with('/') || parts.is_empty() || parts.contains(&"..") || path.contains(char::is_control) {
        return Err(format!("the mount path {path:?} must be absolute, below `/`, and without `..`"));
    }
    Ok(format!("/{}", parts.join("/")))
}
