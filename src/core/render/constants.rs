//! Tells what a template's author wrote from what a member's values led to: the first stays when all of those change.

use std::{collections::HashMap, hash::Hash};

use super::{Input, Manifest, render};
use crate::core::api::{Json, JsonMap, text_of};
use crate::core::params::{Automatic, Identity, Parameter, Rule, Source, Type};

/// Around each text that is changed, so that one value cannot turn into another.
const MARK: &str = "q7x";

/// What is changed, beside the member's values and the outputs of the Sites that they use.
#[derive(Clone, Copy, PartialEq)]
pub enum Varying {
    OnlyValues,
    SiteNameToo,
}

/// Whether a member can give it text that the package's author has not listed.
fn is_free(parameter: &Parameter) -> bool {
    let is_listed = parameter.constraints.iter().any(|constraint| matches!(constraint.rule, Rule::OneOf(_)));
    let is_open = matches!(
        parameter.source(),
        None | Some(
            Source::Secrets
                | Source::PullSecrets
                | Source::Claims
                | Source::Objects
                | Source::Sites
                | Source::Automatic(Automatic::Secret)
        )
    );
    parameter.offered && is_open && !is_listed
}

/// The parameters whose values the member has written. A default is the author's.
pub fn members_values<'a>(input: &Input<'a>) -> Vec<&'a str> {
    let is_members = |(name, value): &(&String, &Json)| {
        input.schema.parameters.get(*name).is_some_and(|parameter| {
            let default = parameter.default.as_ref().and_then(|default| parameter.accept(default).ok());
            let is_site_name = parameter.defaults_to_site_name && **value == input.identity.site_name;
            is_free(parameter) && default.as_ref() != Some(value) && !is_site_name
        })
    };
    input.values.iter().filter(is_members).map(|(name, _)| name.as_str()).collect()
}

/// Those of the things that `find` sees in the objects which the parameters named in `varied` have no part in.
pub fn constants<T: Eq + Hash + AsRef<str>>(
    input: &Input,
    objects: &[Manifest],
    (varied, varying): (&[&str], Varying),
    find: impl Fn(&[Manifest]) -> Vec<T>,
) -> Vec<T> {
    let counted = |objects: &[Manifest]| {
        let mut counts = HashMap::<T, usize>::new();
        for found in find(objects) {
            *counts.entry(found).or_default() += 1;
        }
        counts
    };
    let mut kept = counted(objects);
    // By count, since a member may give the very name that the author has used elsewhere.
    let keep_what_stays = |kept: &mut HashMap<T, usize>, varied: &[&str], varying| {
        let others = counted(&render_varied(input, varied, varying)?);
        kept.retain(|found, count| others.get(found).is_some_and(|other| other >= count));
        Some(())
    };
    if keep_what_stays(&mut kept, varied, varying).is_none() {
        let singly =
            varied.iter().map(|name| (std::slice::from_ref(name), Varying::OnlyValues, text_of(&input.values[*name])));
        let of_name = (varying == Varying::SiteNameToo).then(|| (&[][..], varying, input.identity.site_name.clone()));
        for (one, varying, text) in singly.chain(of_name) {
            // The template takes no other value, so only the text can tell.
            if keep_what_stays(&mut kept, one, varying).is_none() {
                let text = text.to_lowercase();
                kept.retain(|found, _| !text.contains(found.as_ref()) && !found.as_ref().contains(&text));
            }
        }
    }
    kept.into_keys().collect()
}

fn render_varied(input: &Input, varied: &[&str], varying: Varying) -> Option<Vec<Manifest>> {
    let (mut values, mut used, mut identity) =
        (input.values.clone(), input.used.clone(), Identity::clone(input.identity));
    let is_authors_key = |key: &str| input.package.files.values().any(|text| text.contains(key));
    for (name, value) in &mut values {
        let Some(parameter) = input.schema.parameters.get(name) else { continue };
        let is_site_name = (parameter.defaults_to_site_name || parameter.automatic() == Some(Automatic::ServiceName))
            && *value == identity.site_name;
        if varied.contains(&name.as_str()) || (is_site_name && varying == Varying::SiteNameToo) {
            let has_own_keys = parameter.type_ == Type::Json && parameter.label.is_none();
            vary(value, &|key| has_own_keys && !is_authors_key(key));
            used.get_mut(name).into_iter().flat_map(JsonMap::values_mut).for_each(|output| vary(output, &|_| false));
        }
    }
    if varying == Varying::SiteNameToo {
        identity.site_name = other_text(&identity.site_name);
    }
    Some(render(&Input { values: &values, used: &used, identity: &identity, ..*input }).ok()?.objects)
}

fn vary(value: &mut Json, varies_key: &dyn Fn(&str) -> bool) {
    match value {
        Json::Null | Json::Bool(_) => {}
        Json::Number(number) => *value = number.as_i64().unwrap_or(0).wrapping_add(1).into(),
        Json::String(text) => *text = other_text(text),
        Json::Array(items) => items.iter_mut().for_each(|item| vary(item, varies_key)),
        Json::Object(map) => {
            for (key, mut inner) in std::mem::take(map) {
                vary(&mut inner, varies_key);
                map.insert(if varies_key(&key) { other_text(&key) } else { key }, inner);
            }
        }
    }
}

/// No letter or digit stays, so neither does any part that the template cuts out. A number stays a number.
fn other_text(text: &str) -> String {
    if let Ok(number) = text.parse::<i32>() {
        return (i64::from(number) + 1).to_string();
    }
    let next = |c: char| match c {
        'z' | 'Z' => 'a',
        '9' => '0',
        _ if c.is_ascii_alphanumeric() => char::from(c as u8 + 1),
        _ => c,
    };
    if text.is_empty() { String::new() } else { format!("{MARK}{}{MARK}", text.chars().map(next).collect::<String>()) }
}
