//! What a parameter asks of a value, and did not get.

use serde::{Deserialize, Serialize};

use super::limits;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "type", content = "facts")]
pub enum Unmet {
    #[error("is required")]
    Required,
    #[error("is given twice")]
    GivenTwice,
    #[error("is filled in automatically; remove it")]
    Automatic,
    #[error("is not in the template's form; remove it")]
    NotOffered,
    #[error("is unknown{hint}")]
    Unknown { hint: String },
    #[error("is not UTF-8 text")]
    Utf8,
    #[error("must be text")]
    Text,
    #[error("must be a number")]
    Number,
    #[error("must be a whole number")]
    Whole,
    #[error("is empty; its default is {default}")]
    Cleared { default: String },
    #[error("must be true or false")]
    Boolean,
    #[error("must be a list, or text with commas")]
    List,
    #[error("must be a list or a map")]
    ListOrMap,
    #[error("must be a list or a map, or JSON for one: {error}")]
    Json { error: String },
    #[error("must be a list of mounts")]
    Mounts,
    #[error("must be {}", bounds(*min, *max))]
    Range { min: Option<f64>, max: Option<f64> },
    #[error("must have a length of {}", bounds(*min, *max))]
    Length { min: Option<f64>, max: Option<f64> },
    #[error("must be {offset} plus a multiple of {step}")]
    Modulo { step: f64, offset: f64 },
    #[error("must match {pattern}")]
    Pattern { pattern: String },
    #[error("is not a choice: there are none")]
    NoChoices,
    #[error("must be one of: {}", choices.join(", "))]
    OneOf { choices: Vec<String> },
    #[error("is not among the {count} choices; the nearest are: {}", nearest.join(", "))]
    AmongMany { count: usize, nearest: Vec<String> },
    #[error("holds a character from U+10FE00 up; those are reserved")]
    ReservedCharacter,
    #[error("is past the limit of {} choices", limits::CHOICES)]
    TooManyChoices,
    #[error("nests past the limit of {} levels", limits::DEPTH)]
    TooDeep,
    /// With the author's own words for the rule.
    #[error("{rule} ({description})")]
    Described { rule: Box<Self>, description: String },
}

/// What is wrong with one mount or variable. `column` is a key of the item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "type", content = "facts")]
pub enum RowFault {
    #[error("must be a map")]
    NotAMap,
    #[error("`{column}` {unmet}")]
    Cell { column: String, unmet: Unmet },
    #[error("`{column}` is not one of {known}{hint}")]
    UnknownColumn { column: String, known: String, hint: String },
    #[error("`{column}` is not a name: {given:?}")]
    NotAName { column: String, given: String },
    /// The name is not shown: it may be `NAME=secret`.
    #[error("a variable's name is letters, digits, `_`, `-` and `.`, and does not start with a digit")]
    VariableName,
    #[error("a variable's name may not start with NVIDIA_; choose GPUs with a flavor")]
    GpuVariable,
    #[error("the value of {variable} must be text")]
    VariableValue { variable: String },
    #[error("with a Secret, the value of {variable} must be `secret.<key>`")]
    SecretKey { variable: String },
    #[error("the mount path {path:?} must be absolute, below `/`, and without `..`")]
    MountPath { path: String },
}

fn bounds(min: Option<f64>, max: Option<f64>) -> String {
    match (min, max) {
        (Some(min), Some(max)) => format!("{min} to {max}"),
        (Some(min), None) => format!("at least {min}"),
        (None, Some(max)) => format!("at most {max}"),
        (None, None) => "a number".to_owned(),
    }
}
