//! Tests, and the filters that decide by a value's truth.

#![expect(clippy::needless_pass_by_value, reason = "minijinja's signatures")]

use std::cmp::Ordering;

use minijinja::{
    Environment, Error, State, Value,
    value::{Kwargs, ValueKind},
};

use super::argument;
use crate::core::jinja::{
    bounds::{self, refusal},
    named::comparable,
    print,
};

pub fn install(env: &mut Environment<'static>) {
    env.add_filter("bool", |value: Value| match comparable(value) {
        number if number.is_number() => number == Value::from(1),
        other => other.as_str().map_or(other == Value::from(true), |text| {
            ["yes", "on", "true", "1"].contains(&text.to_lowercase().as_str())
        }),
    });
    env.add_filter("ternary", |test: Value, yes: Value, no: Value, none: Option<Value>| {
        none.filter(|_| test.is_none()).unwrap_or(if test.is_true() { yes } else { no })
    });
    env.add_filter("required", |value: Value, message: Option<String>| {
        let is_empty = value.is_undefined() || value.is_none() || value.as_str() == Some("");
        demand(value, is_empty, message)
    });
    env.add_filter("mandatory", |value: Value, message: Option<String>, kwargs: Kwargs| {
        let is_undefined = value.is_undefined();
        demand(value, is_undefined, argument(message, &kwargs, "msg")?)
    });

    // Python's text and maps have a length and items, and its booleans are numbers.
    env.add_test("sequence", |value: Value| is_collection(value) == Some(true));
    env.add_test("iterable", |value: Value| is_collection(value).is_some());
    env.add_test("number", |value: &Value| matches!(value.kind(), ValueKind::Number | ValueKind::Bool));
    env.add_test("string", |value: Value| comparable(value).kind() == ValueKind::String);
    env.add_test("truthy", |value: &Value| value.is_true());
    env.add_test("falsy", |value: &Value| !value.is_true());
    env.add_test("contains", |state: &State, all: Value, one: Value| {
        minijinja::tests::is_in(state, &comparable(one), &comparable(all))
    });
    for (name, wanted) in [("any", true), ("all", false)] {
        env.add_test(name, move |state: &State, items: &Value| {
            bounds::check(state, items)?;
            Ok::<_, Error>(items.try_iter()?.any(|item| item.is_true() == wanted) == wanted)
        });
    }
    env.add_test("version", version);
    env.add_test("version_compare", version);
}

fn demand(value: Value, is_lacking: bool, message: Option<String>) -> Result<Value, Error> {
    if is_lacking { Err(refusal(message.unwrap_or_else(|| "a required value is empty".into()))) } else { Ok(value) }
}

/// Whether it has items by position or key, if it has items at all.
fn is_collection(value: Value) -> Option<bool> {
    let value = comparable(value);
    match value.kind() {
        ValueKind::Undefined | ValueKind::String | ValueKind::Seq | ValueKind::Map => Some(true),
        ValueKind::Iterable => Some(value.len().is_some()),
        _ => None,
    }
}

#[derive(PartialEq)]
enum Part {
    Number(u128),
    Word(String),
}

/// As Python's `LooseVersion` reads one.
fn parts(version: &str) -> Vec<Part> {
    let class = |c: &char| (c.is_ascii_digit(), c.is_ascii_lowercase(), *c == '.');
    let chars: Vec<_> = version.chars().collect();
    let runs = chars.chunk_by(|a, b| class(a) == class(b)).filter(|run| run[0] != '.').map(String::from_iter);
    runs.map(|run| run.parse().map_or(Part::Word(run), Part::Number)).collect()
}

fn version(state: &State, value: &Value, other: &Value, operator: Option<&str>, kwargs: Kwargs) -> Result<bool, Error> {
    let operator = argument(operator.map(str::to_owned), &kwargs, "operator")?.unwrap_or_else(|| "eq".into());
    kwargs.assert_all_used()?;
    let [left, right] = [print::text(state, value)?, print::text(state, other)?].map(|text| parts(&text));
    let order = match left.iter().zip(&right).find(|(left, right)| left != right) {
        _ if left.is_empty() || right.is_empty() => return Err(refusal("version: a version is empty")),
        None => left.len().cmp(&right.len()),
        Some((Part::Number(left), Part::Number(right))) => left.cmp(right),
        Some((Part::Word(left), Part::Word(right))) => left.cmp(right),
        Some(_) => return Err(refusal("version: one has a word where the other has a number")),
    };
    let holds = match operator.as_str() {
        "==" | "=" | "eq" => Ordering::is_eq,
        "!=" | "<>" | "ne" => Ordering::is_ne,
        "<" | "lt" => Ordering::is_lt,
        "<=" | "le" => Ordering::is_le,
        ">" | "gt" => Ordering::is_gt,
        ">=" | "ge" => Ordering::is_ge,
        _ => return Err(refusal(format!("version: there is no operator {operator:?}"))),
    };
    Ok(holds(order))
}
