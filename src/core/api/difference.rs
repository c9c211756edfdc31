//! What differs between two states of an object, as `field: old -> new`.

use super::{Json, items_of, text_of};

const SHOWN_CHARACTERS: usize = 60;
const BOOKKEEPING: [&str; 7] = [
    "status",
    "metadata.resourceVersion",
    "metadata.generation",
    "metadata.managedFields",
    "metadata.annotations.gsp.io/digest",
    "metadata.annotations.gsp.io/applied",
    "metadata.annotations.deployment.kubernetes.io/revision",
];

/// A Secret's data is never shown. With `redact`, nor is anything but replicas, images and sizes: the old value may be a
/// hidden value that the mask no longer knows.
pub fn differences(before: &Json, after: &Json, redact: bool) -> Vec<String> {
    let mut found = Vec::new();
    walk(String::new(), before, after, &mut found);
    let describe = |(path, old, new): (String, &Json, &Json)| {
        let is_harmless = path.ends_with(".replicas") || path.ends_with("].image") || path.contains(".resources.");
        // In a Heat template those words mean other things.
        let is_harmless = is_harmless && after["kind"].is_string();
        if (after["kind"] == "Secret" && path.starts_with("data")) || (redact && !is_harmless) {
            return format!("{path}: changed");
        }
        format!("{path}: {} -> {}", shown(old), shown(new))
    };
    found.into_iter().map(describe).collect()
}

fn shown(value: &Json) -> String {
    let text = match value {
        Json::Null => return "(none)".into(),
        Json::String(text) if text.is_empty() || text.contains(char::is_control) => value.to_string(),
        _ => text_of(value),
    };
    let cut = text.floor_char_boundary(SHOWN_CHARACTERS);
    format!("{}{}", &text[..cut], if cut < text.len() { "..." } else { "" })
}

fn walk<'a>(path: String, before: &'a Json, after: &'a Json, found: &mut Vec<(String, &'a Json, &'a Json)>) {
    let is = |kind: fn(&Json) -> bool| [before, after].iter().all(|value| kind(value) || value.is_null());
    if before == after || BOOKKEEPING.contains(&path.as_str()) {
        return;
    }
    if is(Json::is_object) {
        let keys = |value: &'a Json| value.as_object().into_iter().flat_map(serde_json::Map::keys);
        for key in keys(before).chain(keys(after).filter(|key| before.get(key).is_none())) {
            walk(format!("{path}{}{key}", if path.is_empty() { "" } else { "." }), &before[key], &after[key], found);
        }
    } else if is(Json::is_array) {
        for index in 0..items_of(before).len().max(items_of(after).len()) {
            walk(format!("{path}[{index}]"), &before[index], &after[index], found);
        }
    } else {
        found.push((path, before, after));
    }
}
