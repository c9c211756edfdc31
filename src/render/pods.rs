//! Finds the pods in a manifest of any kind: a Pod itself, or a template with a `spec` that has `containers`.

use crate::api::{Json, JsonMap, items_of};

pub const CONTAINER_LISTS: [&str; 2] = ["initContainers", "containers"];

fn is_pod(value: &Json) -> bool {
    value["spec"]["containers"].is_array()
}

/// Each pod, after the map that holds it, which is where its `replicas` stands.
pub fn pods(manifest: &Json) -> Vec<(&Json, &Json)> {
    fn inside<'a>(holder: &'a Json, value: &'a Json) -> Vec<(&'a Json, &'a Json)> {
        match value {
            _ if is_pod(value) => vec![(holder, value)],
            Json::Object(map) => map.values().flat_map(|child| inside(value, child)).collect(),
            _ => items_of(value).iter().flat_map(|item| inside(holder, item)).collect(),
        }
    }
    inside(&Json::Null, manifest)
}

pub fn pods_mut(value: &mut Json) -> Vec<&mut JsonMap> {
    match (is_pod(value), value) {
        (true, Json::Object(pod)) => vec![pod],
        (_, Json::Object(map)) => map.values_mut().flat_map(pods_mut).collect(),
        (_, Json::Array(items)) => items.iter_mut().flat_map(pods_mut).collect(),
        _ => Vec::new(),
    }
}

pub fn containers(pod: &Json) -> impl Iterator<Item = &Json> {
    CONTAINER_LISTS.into_iter().flat_map(|key| items_of(&pod["spec"][key]))
}
