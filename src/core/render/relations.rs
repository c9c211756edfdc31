//! What one rendered object means for another: the order of applying, restarts, and autoscalers.

use std::collections::HashMap;

use super::{
    Flaw, Manifest,
    pods::{pods, references},
};
use crate::core::api::{Json, ObjectId, did_you_mean, names};
use crate::core::kinds;

pub fn connect(objects: &mut [Manifest], flaws: &mut Vec<Flaw>) {
    find_dependencies(objects, flaws);
    if flaws.is_empty() {
        flaws.extend(find_cycle(objects));
    }
    restart_on_change(objects);
    leave_replicas_to_autoscalers(objects);
}

fn find_dependencies(objects: &mut [Manifest], flaws: &mut Vec<Flaw>) {
    let by_name: HashMap<String, ObjectId> =
        objects.iter().map(|object| (object.id.to_string(), object.id.clone())).collect();
    for object in objects {
        let written = object.annotation(names::DEPENDS_ON).unwrap_or_default().to_owned();
        for target in names::list(&written) {
            if let Some(id) = by_name.get(target) {
                object.depends_on.push(id.clone());
            } else {
                let hint = did_you_mean(target, by_name.keys().map(String::as_str));
                flaws.push(Flaw::refused(
                    object.offset,
                    format!("{} depends on {target}, which the template does not render{hint}", object.id),
                ));
            }
        }
    }
}

fn find_cycle(objects: &[Manifest]) -> Option<Flaw> {
    let mut waiting: HashMap<_, _> =
        objects.iter().filter(|object| !object.depends_on.is_empty()).map(|object| (&object.id, object)).collect();
    let blocker = |object: &Manifest, waiting: &HashMap<&ObjectId, &Manifest>| {
        object.depends_on.iter().position(|id| waiting.contains_key(id))
    };
    loop {
        let free: Vec<_> =
            waiting.values().filter(|object| blocker(object, &waiting).is_none()).map(|object| &object.id).collect();
        if free.is_empty() {
            break;
        }
        waiting.retain(|id, _| !free.contains(id));
    }
    // Whatever still waits leads into a cycle.
    let mut path = vec![objects.iter().find(|object| waiting.contains_key(&object.id))?];
    loop {
        let last = *path.last()?;
        let next = waiting[&last.depends_on[blocker(last, &waiting)?]];
        if let Some(start) = path.iter().position(|object| object.id == next.id) {
            let cycle: Vec<_> = path[start..].iter().chain([&next]).map(|object| object.id.to_string()).collect();
            return Some(Flaw::refused(
                next.offset,
                format!("`{}` makes a cycle: {}", names::DEPENDS_ON, cycle.join(" -> ")),
            ));
        }
        path.push(next);
    }
}

/// The ConfigMaps and Secrets that the workload's pods use, each as `Kind/name`.
pub fn configs_of(workload: &Json) -> Vec<String> {
    let mut used = Vec::new();
    for (_, pod) in pods(workload) {
        references(&pod["spec"], &mut used);
    }
    used.sort();
    used.dedup();
    used
}

/// Nothing unless the object is a ConfigMap or a Secret whose changes restart pods.
pub fn contents_digest(id: &ObjectId, body: &Json) -> Option<String> {
    let mut contents = (matches!(id.group_kind(), ("", "ConfigMap" | "Secret")) && opted_in(body))
        .then(|| serde_json::json!([body["data"], body["binaryData"]]))?;
    contents.sort_all_objects();
    Some(names::digest(contents.to_string()))
}

/// `versions` has, by `Kind/name`, some text that changes with each one's contents.
pub fn config_digest(workload: &Json, versions: &HashMap<String, String>) -> Option<String> {
    let all: String = configs_of(workload).iter().filter_map(|name| versions.get(name)).map(String::as_str).collect();
    (!all.is_empty()).then(|| names::digest(all))
}

fn opted_in(body: &Json) -> bool {
    body["metadata"]["annotations"][names::RESTART_ON_CHANGE].as_str().and_then(names::flag) != Some(false)
}

/// Puts a digest of the ConfigMaps and Secrets that a workload uses on its pods, so that they change together.
fn restart_on_change(objects: &mut [Manifest]) {
    let digest_of = |object: &Manifest| Some((object.id.to_string(), contents_digest(&object.id, &object.body)?));
    let digests: HashMap<_, _> = objects.iter().filter_map(digest_of).collect();
    for object in
        objects.iter_mut().filter(|it| kinds::traits(it.id.group_kind()).restarts_on_change && opted_in(&it.body))
    {
        let Some(digest) = config_digest(&object.body, &digests) else { continue };
        let metadata = object.body.pointer_mut("/spec/template/metadata").filter(|metadata| metadata.is_object());
        if let Some(metadata) =
            metadata.filter(|metadata| metadata["annotations"].is_object() || metadata["annotations"].is_null())
        {
            metadata["annotations"][names::CONFIG_DIGEST] = digest.into();
        }
    }
}

/// `target` is an autoscaler's `scaleTargetRef`.
pub(super) fn scales(target: &Json, id: &ObjectId) -> bool {
    target["name"] == id.name && target["kind"].as_str().unwrap_or("Deployment") == id.kind
}

fn leave_replicas_to_autoscalers(objects: &mut [Manifest]) {
    let autoscalers = objects.iter().filter(|object| kinds::traits(object.id.group_kind()).autoscaler);
    let targets: Vec<_> = autoscalers.map(|autoscaler| autoscaler.body["spec"]["scaleTargetRef"].clone()).collect();
    for object in objects {
        if targets.iter().any(|target| scales(target, &object.id)) {
            object.ignored.push(names::REPLICAS.to_owned());
        }
    }
}
