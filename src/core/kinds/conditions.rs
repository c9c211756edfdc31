//! Reads the conditions of any object.

use crate::core::api::{Json, items_of};

pub fn condition<'a>(status: &'a Json, type_: &str, value: &str) -> Option<&'a Json> {
    items_of(&status["conditions"]).iter().find(|condition| condition["type"] == type_ && condition["status"] == value)
}

pub fn explanation(state: &Json) -> String {
    let parts: Vec<_> =
        ["reason", "message"].iter().filter_map(|key| state[key].as_str()).filter(|part| !part.is_empty()).collect();
    let text = if parts.is_empty() { "it gives no reason".to_owned() } else { parts.join(": ") };
    one_line(&text)
}

pub fn one_line(text: &str) -> String {
    text.replace('\n', " ").chars().take(1000).collect()
}

/// The words of the condition that best says why an object is not ready.
pub fn summary(status: &Json) -> Option<String> {
    let troubles = ["Failed", "Failure", "ReplicaFailure"].map(|type_| (type_, "True"));
    let unmet = [("Ready", "False"), ("Ready", "Unknown")];
    let telling = troubles.iter().chain(&unmet).find_map(|(type_, value)| condition(status, type_, value));
    telling.or_else(|| items_of(&status["conditions"]).iter().rfind(|it| it["status"] == "True")).map(explanation)
}
