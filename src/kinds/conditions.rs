//! Reads the conditions of any object.

use crate::api::{Json, items_of};

pub fn condition<'a>(status: &'a Json, type_: &str, value: &str) -> Option<&'a Json> {
    items_of(&status["conditions"]).iter().find(|condition| condition["type"] == type_ && condition["status"] == value)
}

pub fn explanation(state: &Json) -> String {
    let parts: Vec<_> =
        ["reason", "message"].iter().filter_map(|key| state[key].as_str()).filter(|part| !part.is_empty()).collect();
    let text = if parts.is_empty() { "it gives no reason".to_owned() } else { parts.join(": ") };
    text.replace('\n', " ").chars().take(1000).collect()
}
