//! Ansible's filters for lists and maps.

#![expect(clippy::needless_pass_by_value, reason = "minijinja's signatures")]

use std::collections::HashSet;

use minijinja::{
    Environment, Error, State, Value,
    value::{Kwargs, Rest, Serde, ValueOrKwargs, from_args},
};
use serde_json::json;

use super::argument;
use crate::core::api::{Json, JsonMap, text_of};
use crate::core::jinja::bounds::{self, refusal};

/// Whether an item stays, by whether it is in the first list and in the second.
type Keeps = fn(bool, bool) -> bool;

pub fn install(env: &mut Environment<'static>) {
    env.add_filter("combine", combine);
    env.add_filter("flatten", flatten);
    env.add_filter("dict2items", dict_to_items);
    env.add_filter("items2dict", items_to_dict);
    let operations: [(_, Keeps); 4] = [
        ("union", |_, _| true),
        ("intersect", |first, second| first && second),
        ("difference", |_, second| !second),
        ("symmetric_difference", |first, second| first != second),
    ];
    for (name, keeps) in operations {
        env.add_filter(name, move |state: &State, first: &Value, second: &Value| {
            let lists = [list(state, first)?, list(state, second)?];
            let ([first, second], mut seen) = (lists.each_ref().map(HashSet::<_>::from_iter), HashSet::new());
            let kept = lists.iter().flatten().filter(|item| keeps(first.contains(item), second.contains(item)));
            bounded(state, kept.filter(|item| seen.insert(*item)).cloned().collect())
        });
    }
    for (name, is_subset) in [("subset", true), ("superset", false)] {
        env.add_test(name, move |state: &State, first: &Value, second: &Value| {
            let [first, second] = [list(state, first)?, list(state, second)?].map(HashSet::<_>::from_iter);
            Ok::<_, Error>(if is_subset { first.is_subset(&second) } else { first.is_superset(&second) })
        });
    }
}

fn bounded(state: &State, json: Json) -> Result<Value, Error> {
    let value = Value::from(Serde(json));
    bounds::check(state, &value).map(|()| value)
}

fn list(state: &State, value: &Value) -> Result<Vec<Json>, Error> {
    match bounds::to_json(state, value)? {
        Json::Array(items) => Ok(items),
        Json::Object(map) => Ok(map.into_iter().map(|(key, _)| key.into()).collect()),
        _ => Err(refusal(format!("a list is wanted, and not a value of type {}", value.kind()))),
    }
}

fn map(json: Json) -> Result<JsonMap, Error> {
    if let Json::Object(map) = json { Ok(map) } else { Err(refusal("a map is wanted")) }
}

fn combine(state: &State, arguments: Rest<ValueOrKwargs>) -> Result<Value, Error> {
    let arguments = arguments.into_values();
    let (terms, kwargs): (&[Value], Kwargs) = from_args(&arguments)?;
    let is_recursive = kwargs.get::<Option<bool>>("recursive")?.unwrap_or(false);
    let lists = kwargs.get::<Option<&str>>("list_merge")?.unwrap_or("replace");
    kwargs.assert_all_used()?;
    if !["replace", "keep", "append", "prepend", "append_rp", "prepend_rp"].contains(&lists) {
        return Err(refusal("combine: list_merge is one of replace, keep, append, prepend, append_rp and prepend_rp"));
    }
    let (mut maps, mut combined) = (Vec::new(), JsonMap::new());
    flatten_into(&mut maps, list(state, &terms.to_vec().into())?, 1, true);
    for more in maps {
        merge(&mut combined, map(more)?, is_recursive, lists);
    }
    bounded(state, combined.into())
}

fn merge(into: &mut JsonMap, more: JsonMap, is_recursive: bool, lists: &str) {
    for (key, value) in more {
        match (into.entry(key).or_insert(Json::Null), value) {
            (Json::Object(old), Json::Object(new)) if is_recursive => merge(old, new, true, lists),
            (Json::Array(_), Json::Array(_)) if lists == "keep" => {}
            (Json::Array(old), Json::Array(new)) if lists != "replace" => {
                let repeated: HashSet<_> = new.iter().filter(|_| lists.ends_with("_rp")).collect();
                old.retain(|item| !repeated.contains(item));
                let place = if lists.starts_with("append") { old.len() } else { 0 };
                old.splice(place..place, new);
            }
            (old, new) => *old = new,
        }
    }
}

fn flatten(state: &State, value: &Value, levels: Option<usize>, kwargs: Kwargs) -> Result<Value, Error> {
    let levels = argument(levels, &kwargs, "levels")?.unwrap_or(usize::MAX);
    let (skips_nulls, mut flat) = (kwargs.get::<Option<bool>>("skip_nulls")?.unwrap_or(true), Vec::new());
    kwargs.assert_all_used()?;
    flatten_into(&mut flat, list(state, value)?, levels, skips_nulls);
    bounded(state, flat.into())
}

fn flatten_into(flat: &mut Vec<Json>, items: Vec<Json>, levels: usize, skips_nulls: bool) {
    for item in items {
        match item {
            _ if skips_nulls && (item.is_null() || item == "None" || item == "null") => {}
            Json::Array(inner) if levels > 0 => flatten_into(flat, inner, levels - 1, skips_nulls),
            _ => flat.push(item),
        }
    }
}

fn column_names(kwargs: &Kwargs) -> Result<[&str; 2], Error> {
    let [key, value] = ["key_name", "value_name"].map(|name| kwargs.get::<Option<&str>>(name));
    kwargs.assert_all_used()?;
    Ok([key?.unwrap_or("key"), value?.unwrap_or("value")])
}

fn dict_to_items(state: &State, value: &Value, kwargs: Kwargs) -> Result<Value, Error> {
    let ([key_name, value_name], entries) = (column_names(&kwargs)?, map(bounds::to_json(state, value)?)?);
    bounds::check_size(entries.len() * (key_name.len() + value_name.len()))?;
    bounded(state, entries.into_iter().map(|(key, value)| json!({key_name: key, value_name: value})).collect())
}

fn items_to_dict(state: &State, value: &Value, kwargs: Kwargs) -> Result<Value, Error> {
    let [key_name, value_name] = column_names(&kwargs)?;
    let entry = |item: &Json| Some((text_of(item.get(key_name)?), item.get(value_name)?.clone()));
    let entries: Option<Json> = list(state, value)?.iter().map(entry).collect();
    bounded(
        state,
        entries.ok_or_else(|| refusal(format!("items2dict: each item needs `{key_name}` and `{value_name}`")))?,
    )
}
