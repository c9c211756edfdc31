//! Jinja's own filters, where minijinja's would differ from Python's or would see a value's stand-ins.

use std::sync::LazyLock;

use minijinja::{
    Environment, Error, State, Value,
    value::{Kwargs, Rest, ValueKind, ValueOrKwargs, from_args},
};

use super::{argument, switch};
use crate::core::jinja::{bounds, named::comparable, print};

static BUILT_IN: LazyLock<Environment> = LazyLock::new(Environment::new);

pub fn install(env: &mut Environment<'static>) {
    for name in ["length", "count", "title"] {
        env.add_filter(name, move |state: &State, arguments: Rest<ValueOrKwargs>| {
            let arguments: Vec<_> = arguments.into_values().into_iter().map(comparable).collect();
            if name == "title" {
                arguments.iter().try_for_each(|argument| bounds::check(state, argument))?;
            }
            BUILT_IN.empty_state().apply_filter(name, &arguments)
        });
    }
    env.add_filter("int", |value: Value, default: Option<Value>, base: Option<Value>, kwargs: Kwargs| {
        let base = argument(base, &kwargs, "base")?.unwrap_or_else(|| 10.into());
        number("int", value, default, &kwargs, &[0.into(), base])
    });
    env.add_filter("float", |value: Value, default: Option<Value>, kwargs: Kwargs| {
        number("float", value, default, &kwargs, &[0.0.into()])
    });
    env.add_filter("urlencode", urlencode);
    for name in ["default", "d"] {
        env.add_filter(name, default);
    }
    // Jinja's own would mark a value as the author's text.
    env.add_filter("safe", |value: Value| value);
    env.add_filter("truncate", truncate);
}

/// Python reads past spaces and underscores, and has a default for all else. That is the first of `rest`.
fn number(filter: &str, value: Value, default: Option<Value>, kwargs: &Kwargs, rest: &[Value]) -> Result<Value, Error> {
    let value = comparable(value);
    let is_grouped = |text: &&str| text.split('_').all(|digits| !digits.is_empty());
    let text = value.as_str().map(str::trim).filter(is_grouped).map(|text| text.replace('_', "").into());
    let mut arguments = [&[text.unwrap_or(value)], rest].concat();
    if let Some(default) = argument(default, kwargs, "default")? {
        arguments[1] = default;
    }
    kwargs.assert_all_used()?;
    BUILT_IN.empty_state().apply_filter(filter, &arguments)
}

fn urlencode(state: &State, value: Value) -> Result<String, Error> {
    let value = comparable(value);
    bounds::check(state, &value)?;
    let encoded = BUILT_IN.empty_state().apply_filter("urlencode", std::slice::from_ref(&value))?.to_string();
    match value.kind() {
        ValueKind::Map => Ok(encoded.replace("%20", "+")),
        ValueKind::Seq => Err(bounds::refusal("urlencode: give it text or a map, and not a list")),
        _ => Ok(encoded),
    }
}

fn default(value: Value, arguments: Rest<ValueOrKwargs>) -> Result<Value, Error> {
    let arguments = arguments.into_values();
    let (arguments, kwargs): (&[Value], Kwargs) = from_args(&arguments)?;
    let other = argument(arguments.first().cloned(), &kwargs, "default_value")?.unwrap_or_else(|| "".into());
    let replaces_false = switch(arguments.get(1).cloned(), &kwargs, "boolean")?;
    kwargs.assert_all_used()?;
    Ok(if value.is_undefined() || (replaces_false && !value.is_true()) { other } else { value })
}

fn truncate(state: &State, value: &Value, arguments: Rest<ValueOrKwargs>) -> Result<String, Error> {
    let arguments = arguments.into_values();
    let (length, cuts_words, end, leeway, kwargs): (_, _, Option<String>, _, Kwargs) = from_args(&arguments)?;
    let length: usize = argument(length, &kwargs, "length")?.unwrap_or(255);
    let cuts_words = switch(cuts_words, &kwargs, "killwords")?;
    let end = argument(end, &kwargs, "end")?.unwrap_or_else(|| "...".into());
    let leeway = argument(leeway, &kwargs, "leeway")?.unwrap_or(5);
    kwargs.assert_all_used()?;
    let text = print::text(state, value)?;
    if text.chars().count() <= length.saturating_add(leeway) {
        return Ok(text);
    }
    let kept: String = text.chars().take(length.saturating_sub(end.chars().count())).collect();
    let whole_words = kept.rsplit_once(' ').filter(|_| !cuts_words).map_or(kept.as_str(), |(words, _)| words);
    Ok(format!("{whole_words}{end}"))
}
