//! The filters that people bring from Ansible and Helm, and safe versions of Jinja's own.

use std::sync::LazyLock;

use base64::{Engine, prelude::BASE64_STANDARD};
use minijinja::{
    Environment, Error, State, Value,
    value::{Kwargs, Rest, Serde, ValueOrKwargs},
};
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{
    bounds::{self, refusal},
    prepare::{AUTHOR_FILTER, BOUNDS_FILTER, BOUNDS_FUNCTION, COMPARABLE_FILTER},
    print::{self, Serialized},
    standin, yaml,
};
use crate::api::Json;

const WIDEST_INDENT: usize = 1000;

/// Every filter that a template may use, for suggestions and for checking a package before it runs.
pub const NAMES: &str = "abs attr b64dec b64decode b64enc b64encode batch bool capitalize chain count d default \
    dictsort e escape first float forceescape format from_json from_yaml fromjson fromyaml groupby indent int items \
    join last length lines list lower map max min nindent pprint quote regex_replace reject rejectattr replace required \
    reverse round safe select selectattr sha256 sha256sum slice sort split string sum ternary title to_json to_yaml \
    tojson toyaml trim truncate unique upper urlencode zip";

pub fn install(env: &mut Environment<'static>) {
    env.remove_global("debug");
    env.add_filter(AUTHOR_FILTER, |text: String| Value::from_safe_string(text));
    env.add_filter(COMPARABLE_FILTER, super::named::comparable);
    env.add_filter(BOUNDS_FILTER, |state: &State, value: Value| bounds::check(state, &value).map(|()| value));
    env.add_function(BOUNDS_FUNCTION, |state: &State, values: Rest<Value>| {
        values.iter().try_for_each(|value| bounds::check(state, value))
    });

    for name in ["length", "count", "title", "urlencode", "int", "float"] {
        env.add_filter(name, move |state: &State, arguments: Rest<ValueOrKwargs>| {
            static BUILT_IN: LazyLock<Environment> = LazyLock::new(Environment::new);
            let arguments: Vec<_> = arguments.into_values().into_iter().map(super::named::comparable).collect();
            if matches!(name, "title" | "urlencode") {
                arguments.iter().try_for_each(|argument| bounds::check(state, argument))?;
            }
            BUILT_IN.empty_state().apply_filter(name, &arguments)
        });
    }

    // Jinja's own would mark a value as the author's text.
    env.add_filter("safe", |value: Value| value);
    add_text_filter(env, "escape e forceescape", |text| Ok(escape_html(text)));

    add_text_filter(env, "b64encode b64enc", |text| Ok(BASE64_STANDARD.encode(text)));
    add_text_filter(env, "b64decode b64dec", decode_base64);
    add_text_filter(env, "sha256 sha256sum", |text| Ok(hex::encode(Sha256::digest(text))));
    add_text_filter(env, "quote", |text| Ok(format!("'{}'", text.replace('\'', r"'\''"))));
    for (names, parse) in
        [(["fromyaml", "from_yaml"], parse_yaml as fn(&str) -> _), (["fromjson", "from_json"], parse_json)]
    {
        for name in names {
            env.add_filter(name, move |state: &State, value: &Value| {
                let text = print::text(state, value)?;
                state.consume_fuel(text.len() as u64 / 8)?;
                let parsed = Value::from(Serde(parse(&text)?));
                bounds::check(state, &parsed).map(|()| parsed)
            });
        }
    }
    for (json, yaml) in [("tojson", "toyaml"), ("to_json", "to_yaml")] {
        env.add_filter(json, tojson);
        env.add_filter(yaml, toyaml);
    }
    env.add_filter("indent", indent);
    env.add_filter("nindent", |state: &State, value: &Value, width: usize| indented(state, value, width, "\n", true));
    env.add_filter("trim", trim);
    env.add_filter("truncate", truncate);
    env.add_filter("regex_replace", regex_replace);
    env.add_filter("ternary", |test: Value, yes: Value, no: Value| if test.is_true() { yes } else { no });
    env.add_filter("required", |value: Value, message: Option<String>| {
        if value.is_undefined() || value.is_none() || value.as_str() == Some("") {
            return Err(refusal(message.unwrap_or_else(|| "a required value is empty".into())));
        }
        Ok(value)
    });
}

fn add_text_filter(env: &mut Environment<'static>, names: &'static str, filter: fn(&str) -> Result<String, Error>) {
    for name in names.split(' ') {
        env.add_filter(name, move |state: &State, value: &Value| filter(&print::text(state, value)?));
    }
}

fn escape_html(text: &str) -> String {
    [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&#34;"), ('\'', "&#39;")]
        .iter()
        .fold(text.to_owned(), |text, (from, to)| text.replace(*from, to))
}

fn decode_base64(text: &str) -> Result<String, Error> {
    let bytes = BASE64_STANDARD.decode(text.trim()).map_err(|_| refusal("b64decode: the value is not base64"))?;
    String::from_utf8(bytes).map_err(|_| refusal("b64decode: the result is not UTF-8 text"))
}

fn parse_yaml(text: &str) -> Result<Json, Error> {
    match yaml::load(text).map_err(|error| refusal(format!("fromyaml: {}", error.message)))?.as_slice() {
        [] => Ok(Json::Null),
        [document] => Ok(document.to_json()),
        _ => Err(refusal("fromyaml: the value holds more than one document")),
    }
}

fn parse_json(text: &str) -> Result<Json, Error> {
    serde_json::from_str(text).map_err(|error| refusal(format!("fromjson: {error}")))
}

/// An argument given by position or by name.
fn argument<'a, T>(given: Option<T>, kwargs: &'a Kwargs, name: &'a str) -> Result<Option<T>, Error>
where
    T: minijinja::value::ArgType<'a, Output = T>,
{
    Ok(given.or(kwargs.get::<Option<T>>(name)?))
}

/// Python's text: sorted keys, a space after each separator, and nothing that is special in HTML or not ASCII.
#[expect(clippy::needless_pass_by_value, reason = "minijinja's signature")]
fn tojson(state: &State, value: &Value, indent: Option<usize>, kwargs: Kwargs) -> Result<Value, Error> {
    let indent = argument(indent, &kwargs, "indent")?;
    kwargs.assert_all_used()?;
    if indent.is_some_and(|width| width > 16) {
        return Err(refusal("tojson: the indent is past the limit of 16"));
    }
    let mut json = bounds::to_json(state, value)?;
    json.sort_all_objects();
    let padding = " ".repeat(indent.unwrap_or(0));
    let mut pretty = Vec::new();
    let format = serde_json::ser::PrettyFormatter::with_indent(padding.as_bytes());
    json.serialize(&mut serde_json::Serializer::with_formatter(&mut pretty, format))
        .map_err(|error| refusal(error.to_string()))?;
    let mut text = String::new();
    for c in String::from_utf8_lossy(&pretty).chars() {
        match c {
            '\n' if indent.is_none() => text.extend(text.ends_with(',').then_some(' ')),
            '<' | '>' | '&' | '\'' | '\u{7f}'.. => {
                text.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
            }
            _ => text.push(c),
        }
    }
    serialized(state, &json, text)
}

fn toyaml(state: &State, value: &Value) -> Result<Value, Error> {
    let json = bounds::to_json(state, value)?;
    let text = yaml::write(&json).map_err(|error| refusal(format!("toyaml: {error}")))?;
    serialized(state, &json, text.strip_suffix('\n').unwrap_or(&text).to_owned())
}

fn serialized(state: &State, json: &Json, text: String) -> Result<Value, Error> {
    bounds::check_size(text.len())?;
    state.consume_fuel(text.len() as u64 / 16)?;
    Ok(Value::from_object(Serialized { json: json.to_string(), text }))
}

#[expect(clippy::needless_pass_by_value, reason = "minijinja's signature")]
fn indent(
    state: &State,
    value: &Value,
    width: Option<usize>,
    first: Option<bool>,
    kwargs: Kwargs,
) -> Result<Value, Error> {
    let width = argument(width, &kwargs, "width")?.unwrap_or(4);
    let first = argument(first, &kwargs, "first")?.unwrap_or(false);
    // Whether blank lines are indented makes no difference to YAML.
    kwargs.get::<Option<bool>>("blank")?;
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

fn truncate(state: &State, value: &Value, length: usize, rest: Rest<Value>) -> Result<String, Error> {
    let Rest(rest) = rest;
    let text = print::text(state, value)?;
    let cut_words = rest.first().is_some_and(Value::is_true);
    let end = rest.get(1).and_then(Value::as_str).unwrap_or("...");
    let leeway = rest.get(2).and_then(Value::as_usize).unwrap_or(5);
    if text.chars().count() <= length.saturating_add(leeway) {
        return Ok(text);
    }
    let kept: String = text.chars().take(length.saturating_sub(end.chars().count())).collect();
    let whole_words = kept.rsplit_once(' ').filter(|_| !cut_words).map_or(kept.as_str(), |(words, _)| words);
    Ok(format!("{whole_words}{end}"))
}

/// As in Ansible, `\1` in the replacement is the first group.
fn regex_replace(state: &State, value: &Value, pattern: &str, replacement: &str) -> Result<String, Error> {
    let failed = |error: fancy_regex::Error| refusal(format!("regex_replace: {error}"));
    let text = print::text(state, value)?;
    state.consume_fuel(1000 + text.len() as u64)?;
    let mut out = String::new();
    let mut done = 0;
    for groups in fancy_regex::Regex::new(pattern).map_err(failed)?.captures_iter(text.as_str()) {
        let groups = groups.map_err(failed)?;
        let Some(found) = groups.get(0) else { continue };
        out.push_str(text.get(done..found.start()).unwrap_or_default());
        bounds::check_size(out.len() + replacement.len() + replacement.matches('\\').count() * found.as_str().len())?;
        fancy_regex::Expander::python().append_expansion(&mut out, replacement, &groups);
        done = found.end();
    }
    Ok(out + &text[done..])
}
