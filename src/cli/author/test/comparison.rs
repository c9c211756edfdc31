//! Compares what a case expects with what was rendered.

use similar::TextDiff;

use crate::core::api::Json;
use crate::core::jinja::yaml;

/// The part of `actual` that `expected` speaks of. A list's items go by name if they have one, and else the list is whole.
pub fn part_like(expected: &Json, actual: &Json) -> Json {
    match (expected, actual) {
        (Json::Object(fields), Json::Object(_)) => {
            fields.iter().map(|(key, inner)| (key.clone(), part_like(inner, &actual[key]))).collect()
        }
        (Json::Array(items), Json::Array(all))
            if !items.is_empty() && items.iter().all(|it| it["name"].is_string()) =>
        {
            let namesake = |item: &Json| Some(part_like(item, all.iter().find(|other| other["name"] == item["name"])?));
            items.iter().filter_map(namesake).collect()
        }
        (Json::Array(items), Json::Array(all)) => {
            all.iter().enumerate().map(|(at, other)| part_like(items.get(at).unwrap_or(&Json::Null), other)).collect()
        }
        _ => actual.clone(),
    }
}

pub fn diff(what: &str, expected: &Json, actual: &Json) -> Option<String> {
    let [old, new] = [expected, actual].map(|value| {
        let mut sorted = value.clone();
        sorted.sort_all_objects();
        yaml::write(&sorted).unwrap_or_default()
    });
    let lines = || TextDiff::from_lines(&old, &new).unified_diff().header("expected", "rendered").to_string();
    (expected != actual).then(|| format!("a difference in {what}\n{}", lines().trim_end()))
}
