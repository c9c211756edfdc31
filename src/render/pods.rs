//! Finds the pod specs in a manifest of any kind.

use crate::api::{Json, JsonMap, items_of};

pub const CONTAINER_LISTS: [&str; 2] = ["initContainers", "containers"];

/// Every map with a list of `containers`, however deep.
pub fn pod_specs(value: &mut Json) -> Vec<&mut JsonMap> {
    match value {
        Json::Object(map) => match map.get("containers") {
            Some(Json::Array(_)) => vec![map],
            _ => map.values_mut().flat_map(pod_specs).collect(),
        },
        Json::Array(items) => items.iter_mut().flat_map(pod_specs).collect(),
        _ => Vec::new(),
    }
}

pub fn containers(pod: &JsonMap) -> impl Iterator<Item = &Json> {
    CONTAINER_LISTS.into_iter().filter_map(|key| pod.get(key)).flat_map(items_of)
}
