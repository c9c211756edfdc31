//! What one rendered object means for another: the order of applying, restarts, and autoscalers.

use std::collections::HashMap;

use super::{
    Flaw, Manifest,
    pods::{pods, references},
};
use crate::{
    api::{Json, ObjectId, did_you_mean, names},
    kinds,
};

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

/// Puts a digest of the ConfigMaps and Secrets that a workload uses on its pods, so that they change together.
fn restart_on_change(objects: &mut [Manifest]) {
    let opted_in = |object: &Manifest| object.annotation(names::RESTART_ON_CHANGE).and_then(names::flag) != Some(false);
    let digest_of = |object: &Manifest| {
        let mut contents = serde_json::json!([object.body["data"], object.body["binaryData"]]);
        contents.sort_all_objects();
        (object.id.to_string(), names::digest(contents.to_string()))
    };
    let is_config =
        |object: &&Manifest| matches!(object.id.group_kind(), ("", "ConfigMap" | "Secret")) && opted_in(object);
    let digests: HashMap<_, _> = objects.iter().filter(is_config).map(digest_of).collect();
    for object in objects.iter_mut().filter(|object| {
        kinds::traits(object.id.group_kind()).restarts_on_change && opted_in(object) && !digests.is_empty()
    }) {
        let mut used = Vec::new();
        for (_, pod) in pods(&object.body) {
            references(&pod["spec"], &mut used);
        }
        used.sort();
        used.dedup();
        let all: String = used.iter().filter_map(|name| digests.get(name)).map(String::as_str).collect();
        let metadata = object
            .body
            .pointer_mut("/spec/template/metadata")
            .filter(|metadata| metadata.is_object() && !all.is_empty());
        if let Some(metadata) =
            metadata.filter(|metadata| metadata["annotations"].is_object() || metadata["annotations"].is_null())
        {
            metadata["annotations"][names::CONFIG_DIGEST] = names::digest(all).into();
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
