//! Reads a given value as one of the types, however a form, a header or kubectl has spelt it.

use crate::core::api::{Json, Unmet, nearest, text_of};
use crate::core::jinja;

const SHOWN_CHOICES: usize = 8;

/// The choice that a value names. kubectl turns an unquoted `1.10` or `yes` into `1.1` or `true`; that still counts.
pub fn choose<'a>(value: &Json, choices: &'a [String]) -> Result<&'a str, Unmet> {
    let wanted = text_of(value);
    let same_when_typed = |choice: &&String| {
        let typed = jinja::typed(choice);
        !value.is_string() && (typed == *value || (typed.is_number() && typed.as_f64() == value.as_f64()))
    };
    if let Some(found) =
        choices.iter().find(|choice| **choice == wanted).or_else(|| choices.iter().find(same_when_typed))
    {
        return Ok(found);
    }
    Err(match choices.len() {
        0 => Unmet::NoChoices,
        1..=SHOWN_CHOICES => Unmet::OneOf { choices: choices.to_vec() },
        count => {
            let nearest = nearest(&wanted, choices.iter().map(String::as_str), 5);
            Unmet::AmongMany { count, nearest: nearest.into_iter().map(str::to_owned).collect() }
        }
    })
}

pub fn text(value: &Json) -> Result<Json, Unmet> {
    match value {
        Json::Array(_) | Json::Object(_) | Json::Null => Err(Unmet::Text),
        scalar => Ok(text_of(scalar).into()),
    }
}

pub fn number(value: &Json) -> Result<Json, Unmet> {
    let text = text_of(value);
    let float = text.trim().parse::<f64>().ok();
    // Rust prints a whole float without a point.
    let whole = text.trim().parse().ok().or_else(|| float?.to_string().parse().ok());
    let number = whole.and_then(serde_json::Number::from_i128).or_else(|| serde_json::Number::from_f64(float?));
    number.map(Json::Number).ok_or(Unmet::Number)
}

pub fn boolean(value: &Json) -> Result<Json, Unmet> {
    match text_of(value).trim().to_ascii_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "on" | "1" => Ok(true.into()),
        "false" | "f" | "no" | "n" | "off" | "0" => Ok(false.into()),
        _ => Err(Unmet::Boolean),
    }
}

pub fn parsed(value: &Json) -> Result<Json, Unmet> {
    let value = match value {
        Json::String(text) => serde_json::from_str(text).map_err(|error| Unmet::Json { error: error.to_string() })?,
        other => other.clone(),
    };
    if value.is_array() || value.is_object() { Ok(value) } else { Err(Unmet::ListOrMap) }
}

pub fn list(value: &Json) -> Result<Vec<Json>, Unmet> {
    match (parsed(value), value) {
        (Ok(Json::Array(items)), _) => Ok(items),
        (_, Json::Object(_)) => Err(Unmet::List),
        (_, scalar) => {
            Ok(text_of(scalar).split(',').map(str::trim).filter(|item| !item.is_empty()).map(Json::from).collect())
        }
    }
}
