//! Finds the pods in a manifest of any kind: a Pod itself, or a template with a `spec` that has `containers`.

use crate::core::api::{Json, JsonMap, items_of};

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

/// A pod's spec that stands in a manifest with no template around it, as a pod. Its `model` is the last container.
pub fn inline_pod(spec: &Json) -> Option<Json> {
    let mut spec = spec.as_object()?.clone();
    let model = spec.shift_remove("model").filter(Json::is_object);
    let containers = spec.get("containers").map_or(&[][..], items_of).iter().cloned().chain(model).collect();
    spec.insert("containers".into(), containers);
    Some(serde_json::json!({"spec": spec}))
}

pub fn containers(pod: &Json) -> impl Iterator<Item = &Json> {
    CONTAINER_LISTS.into_iter().flat_map(|key| items_of(&pod["spec"][key]))
}

/// Adds the ConfigMaps and Secrets that its containers read, each as `Kind/name`.
pub fn references(value: &Json, used: &mut Vec<String>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        let kind = match key.as_str() {
            "configMap" | "configMapRef" | "configMapKeyRef" => Some("ConfigMap"),
            "secret" | "secretRef" | "secretKeyRef" => Some("Secret"),
            _ => None,
        };
        used.extend(
            kind.zip(inner["name"].as_str().or(inner["secretName"].as_str()))
                .map(|(kind, name)| format!("{kind}/{name}")),
        );
        references(inner, used);
    }
    for item in items_of(value) {
        references(item, used);
    }
}

/// Every object that a pod needs while it runs, each as `Kind/name`.
pub fn objects_used_by(spec: &Json) -> Vec<String> {
    let secrets = items_of(&spec["imagePullSecrets"]).iter().map(|secret| ("Secret", &secret["name"]));
    let claims = items_of(&spec["volumes"])
        .iter()
        .map(|it| ("PersistentVolumeClaim", &it["persistentVolumeClaim"]["claimName"]));
    let named =
        secrets.chain(claims).chain([("ServiceAccount", &spec["serviceAccountName"]), ("Service", &spec["subdomain"])]);
    let mut used = named.filter_map(|(kind, name)| Some(format!("{kind}/{}", name.as_str()?))).collect();
    references(spec, &mut used);
    used
}
