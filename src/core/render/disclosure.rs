//! Finds what a hidden value flows into, however it is encoded: whatever changes when only the hidden values do.

use super::{Input, Rendered, render};
use crate::core::api::{Fault, Json, JsonMap, Mask, Reason};
use crate::core::params::Shape;

/// Drops the outputs that depend on a hidden value, and returns their names. Refuses an object whose name would show one.
pub fn withhold(
    input: &Input,
    rendered: &mut Rendered,
    hidden: &dyn Fn(&str) -> bool,
    mask: &Mask,
) -> Result<Vec<String>, Fault> {
    let suspects: Vec<_> =
        rendered.objects.iter().filter(|object| mask.reveals(&object.id.name)).map(|object| &object.id).collect();
    if suspects.is_empty() && rendered.outputs.is_empty() {
        return Ok(Vec::new());
    }
    let mut values: JsonMap = input.values.clone();
    for (name, value) in values.iter_mut().filter(|(name, _)| hidden(name)) {
        match (input.schema.parameters.get(name).map(crate::core::params::Parameter::shape), value) {
            (Some(Shape::Env), Json::Array(variables)) => {
                variables.iter_mut().filter(|item| item["secret"].is_null()).for_each(|item| vary(&mut item["value"]));
            }
            (_, value) => vary(value),
        }
    }
    if values == *input.values {
        return Ok(Vec::new());
    }
    let other = render(&Input { values: &values, ..*input }).ok();
    if let Some(id) = suspects
        .iter()
        .find(|&&id| other.as_ref().is_none_or(|other| other.objects.iter().all(|object| object.id != *id)))
    {
        return Err(Fault::new(
            Reason::RenderFailed,
            format!("{id}: a name is seen by all, so it may not hold a hidden value"),
        ));
    }
    let mut withheld: Vec<_> = rendered.outputs.keys().cloned().collect();
    rendered.outputs.retain(|name, value| match &other {
        Some(other) => other.outputs.get(name) == Some(value),
        None => !mask.reveals(&value.to_string()),
    });
    withheld.retain(|name| !rendered.outputs.contains_key(name));
    Ok(withheld)
}

/// The same without a Site, where only the package says what is hidden.
pub fn withhold_offline(input: &Input, rendered: &mut Rendered) -> Result<Vec<String>, Fault> {
    let mut mask = Mask::default();
    input.schema.hide(input.values, &mut mask);
    withhold(input, rendered, &|name| input.schema.is_hidden(name), &mask)
}

/// The parameters that the template lets an owner see, less those that this Site does not use: a password that opens nothing.
pub fn revealable(input: &Input, rendered: &Rendered) -> Vec<String> {
    let is_used = |name: &String| {
        let mut values = input.values.clone();
        values.get_mut(name).into_iter().for_each(vary);
        let is_same =
            |other: Rendered| other.objects.iter().map(|it| &it.body).eq(rendered.objects.iter().map(|it| &it.body));
        values != *input.values
            && (rendered.stack.is_some() || !render(&Input { values: &values, ..*input }).is_ok_and(is_same))
    };
    input
        .schema
        .parameters
        .values()
        .filter(|parameter| parameter.reveal)
        .map(|it| it.name.clone())
        .filter(is_used)
        .collect()
}

/// Another value of the same shape, so that the template still renders.
fn vary(value: &mut Json) {
    let other = |c: char| match c {
        '1' => '2',
        '0'..='9' => '1',
        'a' => 'b',
        _ => 'a',
    };
    match value {
        Json::Null => {}
        Json::Bool(flag) => *flag = !*flag,
        Json::Number(number) => *value = (number.as_i64().unwrap_or(0) ^ 1).into(),
        Json::String(text) => *text = text.chars().map(other).collect(),
        Json::Array(items) => items.iter_mut().for_each(vary),
        Json::Object(map) => map.values_mut().for_each(vary),
    }
}
