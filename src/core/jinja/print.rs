//! What `{{ value }}` writes.

use std::{fmt, sync::Arc};

use minijinja::{
    Error, Output, State, Value,
    value::{Object, ObjectRepr, ValueKind},
};

use super::{bounds, scalar, standin};

/// The result of `tojson` or `toyaml`: structure when it is alone in a plain scalar, and text anywhere else.
#[derive(Debug)]
pub struct Serialized {
    pub json: String,
    pub text: String,
}

impl Object for Serialized {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn render(self: &Arc<Self>, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

pub fn formatter(out: &mut Output, state: &mut State, value: &Value) -> Result<(), Error> {
    // A safe string is the author's own text, or output that has already passed through here.
    if value.is_safe() || value.is_number() {
        return Ok(write!(out, "{value}")?);
    }
    Ok(out.write_str(&protected(state, value, None)?)?)
}

/// A value as stand-ins. With a `line_break`, that is written between its lines, unprotected.
pub fn protected(state: &State, value: &Value, line_break: Option<&str>) -> Result<String, Error> {
    let mut out = String::new();
    let write_text = |text: &str, out: &mut String| match line_break {
        None => standin::protect(text, out),
        Some(line_break) => {
            break_lines(text, line_break, out, standin::protect);
            // Or a value's last line break would put what the author wrote next at the start of a line.
            if text.ends_with('\n') {
                out.push_str(&line_break[1..]);
                out.push(standin::VALUE);
            }
        }
    };
    let write_structure = |json: &str, text: &str, out: &mut String| {
        out.push(standin::OPEN);
        standin::protect(json, out);
        out.push(standin::TEXT);
        write_text(text, out);
        out.push(standin::CLOSE);
    };
    if let Some(Serialized { json, text }) = value.downcast_object_ref() {
        write_structure(json, text.strip_suffix('\n').filter(|_| line_break.is_some()).unwrap_or(text), &mut out);
    } else if matches!(value.kind(), ValueKind::Seq | ValueKind::Map | ValueKind::Iterable) {
        let json = bounds::to_json(state, value)?.to_string();
        write_structure(&json, &value.to_string(), &mut out);
    } else {
        let text = text(state, value)?;
        if scalar::is_null(&text) || (line_break.is_some() && text.starts_with('\n')) {
            out.push(standin::VALUE);
        }
        write_text(&text, &mut out);
    }
    Ok(out)
}

/// Joins lines as Jinja's `indent` does: an empty line gets no indentation.
pub fn break_lines(text: &str, line_break: &str, out: &mut String, write: impl Fn(&str, &mut String)) {
    for (index, line) in text.replace("\r\n", "\n").split('\n').enumerate() {
        if index > 0 {
            out.push_str(if line.is_empty() { "\n" } else { line_break });
        }
        write(line, out);
    }
}

/// The text that a reader of the finished YAML would see for this value.
pub fn text(state: &State, value: &Value) -> Result<String, Error> {
    if let Some(text) = value.as_str() {
        return Ok(standin::restore(text));
    }
    bounds::check(state, value)?;
    Ok(value.to_string())
}
