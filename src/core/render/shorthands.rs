//! Expands the format's container shorthands into what Kubernetes takes.

use std::collections::HashSet;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::{
    Input,
    additions::{Additions, append_new, map_at, take_list},
    flavor,
    pods::{CONTAINER_LISTS, inline_pod, pods_mut},
};
use crate::core::api::{Json, JsonMap, ObjectId, items_of, names, text_of};
use crate::core::kinds;
use crate::core::params::Shape;

pub fn expand(id: &ObjectId, body: &mut Json, input: &Input) -> Result<(), String> {
    if let (("", "Secret"), Some(secret)) = (id.group_kind(), body.as_object_mut()) {
        return encode_string_data(secret);
    }
    for key in &kinds::traits(id.group_kind()).inline_pods {
        body.pointer_mut(&format!("/spec/{key}")).map_or(Ok(()), |spec| expand_inline_pod(spec, input))?;
    }
    pods_mut(body).into_iter().try_for_each(|pod| expand_pod(pod, input))
}

fn expand_inline_pod(spec: &mut Json, input: &Input) -> Result<(), String> {
    let Some(Json::Object(mut pod)) = inline_pod(spec) else { return Ok(()) };
    let before = pod.clone();
    expand_pod(&mut pod, input)?;
    if pod == before {
        return Ok(());
    }
    let mut expanded = std::mem::take(map_at(&mut pod, "spec")?);
    let mut containers = take_list(&mut expanded, "containers")?;
    expanded.extend(spec["model"].is_object().then(|| containers.pop()).flatten().map(|it| ("model".to_owned(), it)));
    append_new(&mut expanded, "containers", containers)?;
    // KubeShare's labels, which KServe passes on to the pod.
    if let Some(labels) = pod.get("metadata").and_then(|metadata| metadata["labels"].as_object()) {
        map_at(&mut expanded, "labels")?.extend(labels.clone());
    }
    *spec = expanded.into();
    Ok(())
}

/// The server keeps no record of who wrote `stringData`: a removed key would stay, and an edit go unnoticed.
fn encode_string_data(secret: &mut JsonMap) -> Result<(), String> {
    if secret.contains_key("stringData") {
        let plain = std::mem::take(map_at(secret, "stringData")?);
        secret.shift_remove("stringData");
        let encode =
            |value: Json| BASE64_STANDARD.encode(if value.is_null() { String::new() } else { text_of(&value) });
        map_at(secret, "data")?.extend(plain.into_iter().map(|(key, value)| (key, encode(value).into())));
    }
    Ok(())
}

fn expand_pod(pod: &mut JsonMap, input: &Input) -> Result<(), String> {
    let spec = map_at(pod, "spec")?;
    let mut additions = Additions { pull_secrets: take_list(spec, "imagePullSecrets")?, ..Additions::default() };
    for key in CONTAINER_LISTS {
        for container in
            spec.get_mut(key).and_then(Json::as_array_mut).into_iter().flatten().filter_map(Json::as_object_mut)
        {
            expand_container(container, &mut additions, input)?;
        }
    }
    // An optional pull secret that was left out.
    additions.pull_secrets.retain(|secret| !secret["name"].is_null() && secret["name"] != "");
    append_new(spec, "imagePullSecrets", additions.pull_secrets)?;
    append_new(spec, "volumes", additions.volumes)?;
    append_new(spec, "tolerations", additions.tolerations)?;
    append_new(spec, "resourceClaims", additions.device_claims)?;
    for (key, value) in additions.node_selector {
        if let Some(other) =
            map_at(spec, "nodeSelector")?.insert(key.clone(), value.as_str().into()).filter(|other| *other != value)
        {
            return Err(format!("the flavor needs nodes with {key}={value}, but the pod asks for {other}"));
        }
    }
    if let Some(scheduler) = additions.scheduler {
        spec.insert("schedulerName".into(), scheduler.into());
        map_at(map_at(pod, "metadata")?, "labels")?.extend(additions.labels);
    }
    Ok(())
}

fn expand_container(container: &mut JsonMap, pod: &mut Additions, input: &Input) -> Result<(), String> {
    pod.pull_secrets.extend(take_list(container, "imagePullSecrets")?);
    if let Some(name) = container.shift_remove("flavor").filter(|name| !name.is_null() && name != "") {
        flavor::expand(&text_of(&name), container, pod, input)?;
    }
    let mut mounts = Vec::new();
    for item in take_list(container, "secretvolumes")? {
        let secret = field(&item, "secretvolumes", "secret")?;
        let name = names::derived("secret", secret);
        pod.volumes.push(json!({"name": name, "secret": {"secretName": secret}}));
        mounts.push(json!({"name": name, "mountPath": field(&item, "secretvolumes", "mountPath")?, "readOnly": item["readOnly"] == true}));
    }
    for item in take_list(container, "persistentvolumes")? {
        let claim = field(&item, "persistentvolumes", "persistent_volume")?;
        let name = names::derived("claim", claim);
        pod.volumes.push(json!({"name": name, "persistentVolumeClaim": {"claimName": claim}}));
        mounts.push(json!({"name": name, "mountPath": field(&item, "persistentvolumes", "mountPath")?}));
    }
    for item in take_list(container, "buckets")? {
        let bucket = field(&item, "buckets", "name")?;
        if !input
            .values_of(Shape::BucketMounts)
            .flat_map(|(_, list)| items_of(list))
            .any(|chosen| chosen["name"] == bucket)
        {
            return Err("`buckets` takes only the value of a parameter with the label bucket_list".into());
        }
        let name = names::bucket_claim(bucket);
        pod.volumes.push(json!({"name": name, "persistentVolumeClaim": {"claimName": name}}));
        mounts.push(json!({"name": name, "mountPath": field(&item, "buckets", "mountpath")?}));
    }
    append_new(container, "volumeMounts", mounts)?;
    expand_env(container);
    distinct(container, "volumeMounts", "mountPath")?;
    distinct(container, "env", "name")
}

fn expand_env(container: &mut JsonMap) {
    let Some(Json::Array(env)) = container.get_mut("env") else { return };
    let expand = |entry: Json| match &entry["value"] {
        Json::Array(variables) if variables.iter().all(|variable| variable["key"].is_string()) => {
            variables.iter().map(variable).collect()
        }
        _ => vec![entry],
    };
    *env = std::mem::take(env).into_iter().flat_map(expand).collect();
    if env.is_empty() {
        container.shift_remove("env");
    }
}

fn variable(item: &Json) -> Json {
    let value = item["value"].as_str().unwrap_or_default();
    match (item["secret"].as_str(), value.strip_prefix("secret.")) {
        (Some(secret), Some(key)) => {
            json!({"name": item["key"], "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}})
        }
        // The kubelet expands `$(NAME)`, and turns `$$` into `$`.
        _ => json!({"name": item["key"], "value": value.replace('$', "$$")}),
    }
}

fn field<'a>(item: &'a Json, shorthand: &str, key: &str) -> Result<&'a str, String> {
    item[key].as_str().ok_or_else(|| format!("each item of `{shorthand}` needs `{key}`"))
}

/// The server answers a repeat with a 500 that does not say whose it is.
fn distinct(container: &JsonMap, list: &str, key: &str) -> Result<(), String> {
    let mut seen = HashSet::new();
    let mut values =
        container.get(list).and_then(Json::as_array).into_iter().flatten().filter_map(|item| item[key].as_str());
    match values.find(|value| !seen.insert(value.trim_end_matches('/'))) {
        Some(value) => Err(format!("a container has {value:?} twice in `{list}`; choose another")),
        None => Ok(()),
    }
}
