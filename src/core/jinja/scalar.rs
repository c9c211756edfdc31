//! The type of a plain scalar: YAML 1.1 as far as `PyYAML` and kubectl agree on it, and otherwise a string.

use crate::core::api::Json;

pub fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

pub fn typed(text: &str) -> Json {
    match text {
        _ if is_null(text) => Json::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
        _ => number(text).unwrap_or_else(|| text.into()),
    }
}

fn number(text: &str) -> Option<Json> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) && !text.starts_with('.') {
        return None;
    }
    let digits = unsigned.replace('_', "");
    if digits.contains('.') {
        let signed_exponent =
            digits.split_once(['e', 'E']).is_none_or(|(_, exponent)| exponent.starts_with(['-', '+']));
        let float = text.replace('_', "").parse().ok().filter(|_| signed_exponent)?;
        return serde_json::Number::from_f64(float).map(Json::Number);
    }
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x', ..] => (16, &digits[2..]),
        [b'0', b'b', ..] => (2, &digits[2..]),
        [b'0', ..] => (8, digits.as_str()),
        _ => (10, digits.as_str()),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    serde_json::Number::from_i128(if text.starts_with('-') { -magnitude } else { magnitude }).map(Json::Number)
}
