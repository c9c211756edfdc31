//! Reading and writing JSON and YAML.

#![expect(clippy::needless_pass_by_value, reason = "minijinja's signatures")]

use minijinja::{
    Environment, Error, State, Value,
    value::{Kwargs, Serde, ValueKind},
};
use serde::Serialize;

use super::argument;
use crate::core::api::Json;
use crate::core::jinja::{
    Node,
    bounds::{self, refusal},
    print::{self, Serialized},
    yaml,
};

const WIDEST_STEP: usize = 16;

type Parse = fn(&str) -> Result<Json, Error>;

pub fn install(env: &mut Environment<'static>) {
    let readers: [(_, Parse); 3] = [
        ("fromyaml from_yaml", parse_yaml),
        ("from_yaml_all", |text| Ok(documents(text)?.into())),
        ("fromjson from_json", |text| serde_json::from_str(text).map_err(|why| refusal(format!("fromjson: {why}")))),
    ];
    for (names, parse) in readers {
        for name in names.split(' ') {
            env.add_filter(name, move |state: &State, value: &Value| {
                // As in Ansible, what is not text has been read already.
                if name.contains("yaml") && matches!(value.kind(), ValueKind::None | ValueKind::Seq | ValueKind::Map) {
                    return Ok(value.clone());
                }
                let text = print::text(state, value)?;
                state.consume_fuel(text.len() as u64 / 8)?;
                let parsed = Value::from(Serde(parse(&text)?));
                bounds::check(state, &parsed).map(|()| parsed)
            });
        }
    }
    for (name, is_nice) in [("tojson", false), ("to_json", false), ("to_nice_json", true)] {
        env.add_filter(name, move |state: &State, value: &Value, indent: Option<usize>, kwargs: Kwargs| {
            write_json(state, value, indent, kwargs, is_nice)
        });
    }
    for (name, is_nice) in [("toyaml", false), ("to_yaml", false), ("to_nice_yaml", true)] {
        env.add_filter(name, move |state: &State, value: &Value, indent: Option<usize>, kwargs: Kwargs| {
            write_yaml(state, value, indent, kwargs, is_nice)
        });
    }
}

fn documents(text: &str) -> Result<Vec<Json>, Error> {
    let nodes = yaml::load(text).map_err(|error| refusal(format!("fromyaml: {}", error.message)))?;
    Ok(nodes.iter().map(Node::to_json).collect())
}

fn parse_yaml(text: &str) -> Result<Json, Error> {
    let mut all = documents(text)?;
    if all.len() > 1 {
        return Err(refusal("fromyaml: the value holds more than one document"));
    }
    Ok(all.pop().unwrap_or_default())
}

/// The value, with its keys in order if that is asked for or usual, and the indentation.
fn options(
    state: &State,
    value: &Value,
    (indent, usual_indent): (Option<usize>, Option<usize>),
    sorts: bool,
    kwargs: &Kwargs,
) -> Result<(Json, Option<usize>), Error> {
    let indent = argument(indent, kwargs, "indent")?.or(usual_indent);
    if indent.is_some_and(|width| width > WIDEST_STEP) {
        return Err(refusal(format!("the indent is past the limit of {WIDEST_STEP}")));
    }
    let mut json = bounds::to_json(state, value)?;
    if kwargs.get::<Option<bool>>("sort_keys")?.unwrap_or(sorts) {
        json.sort_all_objects();
    }
    kwargs.assert_all_used().map(|()| (json, indent))
}

/// Python's text: a space after each separator, and only ASCII. Jinja's own filter also escapes what is special in HTML.
fn write_json(
    state: &State,
    value: &Value,
    indent: Option<usize>,
    kwargs: Kwargs,
    is_nice: bool,
) -> Result<Value, Error> {
    let is_ascii = kwargs.get::<Option<bool>>("ensure_ascii")?.unwrap_or(true);
    let (json, indent) = options(state, value, (indent, is_nice.then_some(4)), true, &kwargs)?;
    let padding = " ".repeat(indent.unwrap_or(0));
    let mut pretty = Vec::new();
    let format = serde_json::ser::PrettyFormatter::with_indent(padding.as_bytes());
    json.serialize(&mut serde_json::Serializer::with_formatter(&mut pretty, format))
        .map_err(|error| refusal(error.to_string()))?;
    let is_escaped = |c: char| if c < '\u{7f}' { !is_nice && "<>&'".contains(c) } else { is_ascii };
    let mut text = String::new();
    for c in String::from_utf8_lossy(&pretty).chars() {
        match c {
            '\n' if indent.is_none() => text.extend(text.ends_with(',').then_some(' ')),
            _ if is_escaped(c) => text.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}"))),
            _ => text.push(c),
        }
    }
    serialized(state, &json, text)
}

fn write_yaml(
    state: &State,
    value: &Value,
    indent: Option<usize>,
    kwargs: Kwargs,
    is_nice: bool,
) -> Result<Value, Error> {
    // These choose between ways of writing the same data.
    for style in ["width", "default_flow_style", "allow_unicode"] {
        kwargs.get::<Option<Value>>(style)?;
    }
    let (json, indent) = options(state, value, (indent, is_nice.then_some(4)), is_nice, &kwargs)?;
    let text = yaml::write_indented(&json, indent.unwrap_or(2).max(2));
    let text = text.map_err(|error| refusal(format!("toyaml: {error}")))?;
    serialized(state, &json, text.strip_suffix('\n').filter(|_| !is_nice).unwrap_or(&text).to_owned())
}

fn serialized(state: &State, json: &Json, text: String) -> Result<Value, Error> {
    bounds::check_size(text.len())?;
    state.consume_fuel(text.len() as u64 / 16)?;
    Ok(Value::from_object(Serialized { json: json.to_string(), text }))
}
