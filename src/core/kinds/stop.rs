//! The ways of stopping an object, and which of them fits it.

use std::sync::Arc;

use serde_json::json;

use super::expression::{Expression, Scope};
use crate::core::api::{Json, StopMethod};

#[derive(Debug, PartialEq)]
pub enum Stop {
    /// This part of a manifest is applied while the Site is stopped.
    Set(Json),
    Delete,
}

/// What stopping an object has yet to do.
#[derive(Clone, Debug, PartialEq)]
pub struct Activity {
    /// How it is stopped, if its kind has a way. The error says why none of them is safe for this object.
    pub stop: Result<Option<Arc<Stop>>, Box<str>>,
    pub wants_pods: bool,
    /// By its own status, whatever pods can be seen.
    pub has_pods: bool,
    pub is_suspended: bool,
    /// A CronJob's running Jobs, by name and UID.
    pub jobs: Vec<(String, String)>,
}

#[derive(Debug)]
pub(super) struct Way {
    pub when: Option<(Expression, String)>,
    pub stop: Arc<Stop>,
}

impl Way {
    /// Nothing if the method does nothing. `field` is where it stands in its `GspKind`.
    pub fn new(field: &str, method: &StopMethod) -> Option<Self> {
        let mut part = json!({});
        if !method.spec.is_empty() {
            part["spec"] = json!(method.spec);
        }
        if !method.annotations.is_empty() {
            part["metadata"] = json!({"annotations": method.annotations});
        }
        // Of a method that says both, the one that destroys nothing is taken.
        let stop = if part == json!({}) { method.delete.then_some(Stop::Delete)? } else { Stop::Set(part) };
        let when = method.when.as_ref().map(|when| {
            (Expression::new(format!("{field}.when"), when), when.split_whitespace().collect::<Vec<_>>().join(" "))
        });
        Some(Self { when, stop: Arc::new(stop) })
    }

    /// The JSON pointer to the switch named `suspend` that it sets, which is the one that Kueue takes over.
    pub fn suspend_field(&self) -> Option<String> {
        fn find(value: &Json) -> Option<String> {
            value.as_object()?.iter().find_map(|(key, inner)| {
                let below = if key == "suspend" && *inner == true { Some(String::new()) } else { find(inner) };
                Some(format!("/{key}{}", below?))
            })
        }
        if let Stop::Set(part) = &*self.stop { find(part) } else { None }
    }
}

pub(super) fn choose(ways: &[Way], scope: Option<&Scope>) -> Result<Option<Arc<Stop>>, String> {
    let mut unmet = Vec::new();
    for way in ways {
        match way.when.as_ref().zip(scope) {
            Some(((when, source), scope)) if !when.is_true(scope)? => unmet.push(format!("`{source}`")),
            _ => return Ok(Some(way.stop.clone())),
        }
    }
    if unmet.is_empty() { Ok(None) } else { Err(format!("that is safe only if {}", unmet.join(" or "))) }
}

impl Stop {
    pub(super) fn is_in_effect(&self, object: &Json) -> bool {
        fn contains(whole: &Json, part: &Json) -> bool {
            match part {
                Json::Object(fields) => fields.iter().all(|(key, inner)| contains(&whole[key], inner)),
                _ => whole == part,
            }
        }
        matches!(self, Self::Set(part) if contains(object, part))
    }
}
