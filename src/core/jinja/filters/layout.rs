//! Indenting and trimming, which keep the author's text apart from a value's.

#![expect(clippy::needless_pass_by_value, reason = "minijinja's signatures")]

use minijinja::{Environment, Error, State, Value, value::Kwargs};

use super::{argument, switch};
use crate::core::jinja::{
    bounds::{self, refusal},
    print::{self, Serialized},
    standin,
};

const WIDEST_INDENT: usize = 1000;

pub fn install(env: &mut Environment<'static>) {
    env.add_filter("indent", indent);
    env.add_filter("nindent", |state: &State, value: &Value, width: usize| indented(state, value, width, "\n", true));
    env.add_filter("trim", trim);
}

fn indent(
    state: &State,
    value: &Value,
    width: Option<usize>,
    first: Option<Value>,
    kwargs: Kwargs,
) -> Result<Value, Error> {
    let width = argument(width, &kwargs, "width")?.unwrap_or(4);
    let first = switch(first, &kwargs, "first")?;
    // Whether blank lines are indented makes no difference to YAML.
    switch(None, &kwargs, "blank")?;
    kwargs.assert_all_used()?;
    indented(state, value, width, "", first)
}

/// The line breaks and the indentation are the author's; what is on each line stays a value.
fn indented(state: &State, value: &Value, width: usize, lead: &str, first: bool) -> Result<Value, Error> {
    if width > WIDEST_INDENT {
        return Err(refusal(format!("indent: the width is past the limit of {WIDEST_INDENT}")));
    }
    bounds::check_size(print::text(state, value)?.lines().count() * width)?;
    let padding = " ".repeat(width);
    let line_break = format!("\n{padding}");
    let mut out = format!("{lead}{}", if first { &padding } else { "" });
    match value.as_str().filter(|_| value.is_safe()) {
        Some(text) => print::break_lines(text, &line_break, &mut out, |line, out| out.push_str(line)),
        None => out.push_str(&print::protected(state, value, Some(&line_break))?),
    }
    Ok(Value::from_safe_string(out))
}

/// Jinja's `trim`, except that `toyaml | trim` is still structure.
fn trim(state: &State, value: &Value, characters: Option<&str>) -> Result<Value, Error> {
    if value.downcast_object_ref::<Serialized>().is_some() && characters.is_none() {
        return Ok(value.clone());
    }
    let goes = |c: char| {
        standin::original(c).is_some_and(|c| characters.map_or(c.is_whitespace(), |characters| characters.contains(c)))
    };
    Ok(match value.as_str().filter(|_| value.is_safe()) {
        // A value that is trimmed to nothing must still show that it stood there.
        Some(text) if text.trim_matches(goes).is_empty() && text.contains(standin::is_reserved) => "".into(),
        Some(text) => Value::from_safe_string(text.trim_matches(goes).to_owned()),
        None => print::text(state, value)?.trim_matches(goes).into(),
    })
}
