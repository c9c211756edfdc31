//! What a parameter offers to choose from.

use std::collections::HashMap;

use crate::core::api::{Json, text_of};

/// One of a parameter's options.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    /// As a form lists it.
    pub shown: Json,
    /// As the template sees it.
    pub value: String,
    /// OpenStack's id for it, which may be given in place of the value.
    pub id: Option<String>,
}

impl Choice {
    pub fn new(shown: impl Into<Json>, value: impl Into<String>) -> Self {
        Self { shown: shown.into(), value: value.into(), id: None }
    }

    pub fn plain(value: &str) -> Self {
        Self::new(value, value)
    }

    pub fn label(&self) -> String {
        if self.shown.is_object() { self.value.clone() } else { text_of(&self.shown) }
    }
}

/// By parameter. One that is absent takes a typed value.
pub type Options = HashMap<String, Vec<Choice>>;
