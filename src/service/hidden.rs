//! Keeps a member's hidden values in a Secret, and out of what is shown.

use k8s_openapi::api::core::v1::Secret;
use kube::{Client, api::ObjectMeta};
use serde_json::json;

use crate::core::api::{Json, JsonMap, Site, items_of, names, text_of};
use crate::core::params::{Parameter, Schema};

pub fn is_secret_value(schema: &Schema, name: &str, value: &Json) -> bool {
    schema.is_hidden(name) && *value != json!([])
}

/// The parameters whose hidden values stand in the Site itself. A variable that only refers to a Secret shows nothing.
pub fn hidden_in_spec(site: &Site, schema: &Schema) -> Vec<String> {
    let refers = |item: &Json| item["secret"].as_str().is_some_and(|secret| !secret.is_empty());
    let shows_nothing =
        |value: &Json| value.is_null() || value.as_array().is_some_and(|items| items.iter().all(refers));
    let given = super::given_by(site).into_iter();
    given.filter(|(name, value)| schema.is_hidden(name) && !shows_nothing(value)).map(|(name, _)| name).collect()
}

pub fn values_secret_name(site: &str) -> String {
    format!("{site}{}", names::VALUES_SECRET)
}

pub fn values_secret(name: String, owner: Option<&str>, hidden: &JsonMap) -> Secret {
    let annotations = owner.map(|owner| [(names::OWNER.to_owned(), owner.to_owned())].into());
    Secret {
        metadata: ObjectMeta { name: Some(name), annotations, ..ObjectMeta::default() },
        string_data: Some(hidden.iter().map(|(name, value)| (name.clone(), text_of(value))).collect()),
        ..Secret::default()
    }
}

/// The items of a list of variables, with their values. Nothing if they are in a Secret that is not the Site's own.
pub async fn saved_variables(client: &Client, site: &Site, parameter: &Parameter) -> Option<Vec<Json>> {
    let saved = if site.spec.takes_from_secret(&parameter.name) {
        super::reveal::from_secret(client, site, &parameter.name).await.ok()?.into()
    } else {
        super::given_by(site).remove(&parameter.name)?
    };
    Some(items_of(&parameter.accept(&saved).ok()?).to_vec())
}

/// An item of `spec.parametersFrom`.
pub fn parameter_from(secret: &str, parameter: &str) -> Json {
    json!({"name": parameter, "secretKeyRef": {"name": secret, "key": parameter}})
}

/// An object of a Site that has hidden values, less all that might hold one, however it is encoded and however old.
pub fn withhold_text(object: &mut Json) {
    let metadata = &object["metadata"];
    object["metadata"] =
        ["name", "namespace", "uid", "creationTimestamp"].map(|key| (key, metadata[key].clone())).into_iter().collect();
    let parts = object.as_object_mut().into_iter().flatten();
    for (key, part) in parts.filter(|(key, _)| !["apiVersion", "kind", "metadata", "status"].contains(&key.as_str())) {
        withhold(key, part);
    }
}

fn withhold(key: &str, value: &mut Json) {
    const HARMLESS: &[&str] = &[
        "replicas",
        "completions",
        "parallelism",
        "image",
        "cpu",
        "memory",
        "storage",
        "port",
        "nodePort",
        "clusterIP",
        "nodeName",
    ];
    match value {
        Json::Object(fields) if key == "data" => fields.values_mut().for_each(|field| withhold("", field)),
        Json::Object(fields) => fields.iter_mut().for_each(|(key, field)| withhold(key, field)),
        Json::Array(items) => items.iter_mut().for_each(|item| withhold(key, item)),
        Json::String(_) | Json::Number(_) if !HARMLESS.contains(&key) => *value = "[hidden]".into(),
        _ => {}
    }
}
