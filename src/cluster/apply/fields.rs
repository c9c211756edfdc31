//! Who holds which of an object's fields, from its `managedFields`.

use serde_json::json;

use crate::core::api::{Json, items_of, names};

/// People's edits. `kubectl-rollout` is not among them: a restart is no drift.
const EDITORS: [&str; 5] =
    ["kubectl-edit", "kubectl-patch", "kubectl-set", "kubectl-replace", "kubectl-client-side-apply"];

fn is_ours(entry: &Json) -> bool {
    entry["manager"] == names::MANAGER && entry["operation"] == "Apply"
}

fn managers(object: &Json) -> &[Json] {
    items_of(&object["metadata"]["managedFields"])
}

/// The managers, apart from us, that hold any of what a template may set.
pub fn others(object: &Json) -> Vec<&str> {
    let others = managers(object).iter().filter(|entry| !is_ours(entry) && entry["subresource"] != "status");
    others.filter_map(|entry| entry["manager"].as_str()).collect()
}

fn holds(fields: &Json, path: &[&str]) -> bool {
    let (Some((first, rest)), Some(inside)) = (path.split_first(), fields.as_object()) else {
        return fields.is_object();
    };
    // A list's items go by key and not by position, so any of them counts.
    let fits = |key: &str| {
        key.strip_prefix("f:").map_or(key.starts_with("k:"), |name| name == first.replace("~1", "/").replace("~0", "~"))
    };
    inside.is_empty() || inside.iter().any(|(key, inner)| fits(key) && holds(inner, rest))
}

/// Whether the operator holds the field at this JSON pointer.
pub fn is_held(live: &Json, pointer: &str) -> bool {
    let path: Vec<_> = pointer.split('/').skip(1).collect();
    managers(live).iter().any(|entry| is_ours(entry) && holds(&entry["fieldsV1"], &path))
}

/// Changes the manifest so that applying it leaves the field at `pointer` as it is. To leave out a field that only we
/// hold would reset it, so that one is given its live value.
pub fn leave_alone(body: &mut Json, live: &Json, pointer: &str) {
    if pointer.contains("/*/") {
        return copy_live(body, live, &pointer.split('/').skip(1).collect::<Vec<_>>());
    }
    let Some((parent, key)) = pointer.rsplit_once('/') else { return };
    let key = key.replace("~1", "/").replace("~0", "~");
    match (body.pointer_mut(parent), live.pointer(pointer)) {
        (Some(Json::Object(parent)), Some(value)) if is_held(live, pointer) => drop(parent.insert(key, value.clone())),
        (Some(Json::Object(parent)), _) => drop(parent.shift_remove(&key)),
        _ => {}
    }
}

/// A list may be applied only whole, so a field of its items cannot be left out.
fn copy_live(wanted: &mut Json, live: &Json, path: &[&str]) {
    let Some((first, rest)) = path.split_first() else { return };
    let key = first.replace("~1", "/").replace("~0", "~");
    match wanted {
        Json::Array(items) if key == "*" => {
            for (position, item) in items.iter_mut().enumerate() {
                let name =
                    item.as_object().and_then(|item| item.keys().find(|key| *key == "name" || key.ends_with("Name")));
                let same = match name {
                    Some(name) => items_of(live).iter().find(|other| other[name] == item[name]),
                    None => items_of(live).get(position),
                };
                if let Some(same) = same {
                    copy_live(item, same, rest);
                }
            }
        }
        Json::Object(fields) if rest.is_empty() && live[&key].is_null() => drop(fields.shift_remove(&key)),
        Json::Object(fields) if rest.is_empty() => drop(fields.insert(key.clone(), live[&key].clone())),
        Json::Object(fields) => fields.get_mut(&key).into_iter().for_each(|inner| copy_live(inner, &live[&key], rest)),
        _ => {}
    }
}

/// Gives each field below `key` that we or one of `others` hold its live value, so that applying changes none of them.
pub fn keep_held_values(body: &mut Json, live: &Json, key: &str, others: &[&str]) {
    let Some(wanted) = body.get_mut(key) else { return };
    let fields_of = |entry: &Json| entry["fieldsV1"][format!("f:{key}")].clone();
    let mut by_anyone = json!({});
    for fields in managers(live).iter().map(fields_of).filter(Json::is_object) {
        merge(&mut by_anyone, fields);
    }
    let is_holder = |entry: &&Json| is_ours(entry) || others.iter().any(|name| entry["manager"] == *name);
    for holder in managers(live).iter().filter(is_holder) {
        keep_held(wanted, &live[key], &fields_of(holder), &by_anyone);
    }
}

fn keep_held(wanted: &mut Json, live: &Json, held: &Json, by_anyone: &Json) {
    let Some(held) = held.as_object().filter(|_| !live.is_null()) else { return };
    // A map that is held whole looks like one whose fields have all been edited or removed.
    let has_lost_fields = by_anyone.as_object().is_some_and(|inside| !inside.is_empty())
        || wanted.as_object().is_some_and(|fields| fields.keys().any(|name| live[name].is_null()));
    match wanted {
        _ if held.is_empty() && !has_lost_fields => wanted.clone_from(live),
        Json::Object(fields) => {
            for (name, value) in fields {
                let field = format!("f:{name}");
                keep_held(value, &live[name], held.get(&field).unwrap_or(&Json::Null), &by_anyone[&field]);
            }
        }
        Json::Array(items) => {
            for (field, held) in held {
                let Some(Ok(Json::Object(key))) = field.strip_prefix("k:").map(serde_json::from_str) else { continue };
                // A template may leave a part of the key, such as a port's protocol, to its default.
                let has_key =
                    |item: &Json| key.iter().all(|(name, value)| item[name].is_null() || item[name] == *value);
                if let Some((item, live)) =
                    items.iter_mut().find(|item| has_key(item)).zip(items_of(live).iter().find(|item| has_key(item)))
                {
                    keep_held(item, live, held, &by_anyone[field]);
                }
            }
        }
        _ => {}
    }
}

/// A patch that makes what people edited in `spec` ours, so that the next apply removes what the template does not have.
/// Without it, a changed port number leaves two ports that clash.
pub fn take_back_edits(live: &Json) -> Option<Json> {
    let mut entries = managers(live).to_vec();
    let edited = entries.iter_mut().filter(|entry| EDITORS.iter().any(|editor| entry["manager"] == *editor));
    let edits: Vec<_> = edited.filter_map(|entry| entry["fieldsV1"].as_object_mut()?.shift_remove("f:spec")).collect();
    let ours = entries.iter_mut().find(|entry| is_ours(entry) && entry["fieldsV1"].is_object() && !edits.is_empty())?;
    for edit in edits {
        merge(&mut ours["fieldsV1"]["f:spec"], edit);
    }
    Some(json!({"metadata": {"resourceVersion": live["metadata"]["resourceVersion"], "managedFields": entries}}))
}

fn merge(into: &mut Json, more: Json) {
    match (into, more) {
        (Json::Object(into), Json::Object(more)) => {
            more.into_iter().for_each(|(key, inner)| merge(into.entry(key).or_insert(Json::Null), inner));
        }
        (into, more) => *into = more,
    }
}
