//! Adds to the lists and maps of a manifest.

use std::collections::HashSet;

use crate::core::api::{Json, JsonMap};

/// What the containers' shorthands add to their pod.
#[derive(Default)]
pub struct Additions {
    pub volumes: Vec<Json>,
    pub pull_secrets: Vec<Json>,
    pub tolerations: Vec<Json>,
    pub device_claims: Vec<Json>,
    pub node_selector: Vec<(String, String)>,
    pub labels: JsonMap,
    pub scheduler: Option<&'static str>,
}

pub fn take_list(map: &mut JsonMap, key: &str) -> Result<Vec<Json>, String> {
    match map.shift_remove(key) {
        Some(Json::Array(items)) => Ok(items),
        Some(value) if !value.is_null() && value != "" => Err(format!("`{key}` must be a list")),
        _ => Ok(Vec::new()),
    }
}

pub fn append_new(map: &mut JsonMap, key: &str, more: Vec<Json>) -> Result<(), String> {
    if !more.is_empty() {
        let mut items = take_list(map, key)?;
        let mut seen: HashSet<_> = items.iter().cloned().collect();
        items.extend(more.into_iter().filter(|item| seen.insert(item.clone())));
        map.insert(key.to_owned(), items.into());
    }
    Ok(())
}

/// The map under `key`, made if it is absent or null.
pub fn map_at<'a>(parent: &'a mut JsonMap, key: &str) -> Result<&'a mut JsonMap, String> {
    let value = parent.entry(key).or_insert(Json::Null);
    if value.is_null() {
        *value = JsonMap::new().into();
    }
    value.as_object_mut().ok_or_else(|| format!("`{key}` must be a map"))
}
