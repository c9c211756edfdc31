//! Asks for a parameter on the terminal.

use dialoguer::{FuzzySelect, Input, Password};
use serde_json::json;

use crate::cli::output::printable;
use crate::core::api::{Json, Message, text_of};
use crate::core::params::{Choice, Parameter, Shape, Type};

const LEAVE_OUT: &str = "(none)";
const DONE: &str = "(done)";

/// The value, or nothing to leave it out. It asks again until the value passes.
pub fn ask(parameter: &Parameter, label: &str, choices: Option<&[Choice]>) -> anyhow::Result<Option<Json>> {
    let label = printable(label);
    let yes_or_no = [Choice::plain("false"), Choice::plain("true")];
    let choices = choices.or((parameter.type_ == Type::Boolean).then_some(&yes_or_no));
    loop {
        let value = match choices {
            _ if parameter.shape() == Shape::Env => variables(&label)?,
            _ if parameter.shape().is_list() || (parameter.type_ == Type::List && choices.is_some()) => {
                several(parameter, &label, choices)?
            }
            Some(choices) if !choices.is_empty() => one(parameter, &label, choices)?,
            _ => typed(parameter, &label)?,
        };
        match value.as_ref().map(|value| parameter.accept(value)) {
            None if parameter.must_be_given() => eprintln!("  a value is required"),
            Some(Err(faults)) => eprintln!("  {}", printable(&Message::join(&faults, "\n  "))),
            _ => return Ok(value),
        }
    }
}

fn line(prompt: &str) -> anyhow::Result<Option<String>> {
    let text: String = Input::new().with_prompt(prompt).allow_empty(true).interact_text()?;
    Ok(Some(text).filter(|text| !text.is_empty()))
}

fn typed(parameter: &Parameter, label: &str) -> anyhow::Result<Option<Json>> {
    if parameter.hidden {
        let text = Password::new().with_prompt(label).allow_empty_password(true).interact()?;
        return Ok((!text.is_empty()).then(|| text.into()));
    }
    let default = parameter.default.as_ref().map(|default| format!(" [{}]", printable(&text_of(default))));
    Ok(line(&format!("{label}{}", default.unwrap_or_default()))?.map(Json::from))
}

/// `way_out` is listed first, and chooses nothing.
fn select<'a>(
    label: &str,
    way_out: Option<&str>,
    choices: &'a [Choice],
    start: Option<usize>,
) -> anyhow::Result<Option<&'a Choice>> {
    let items: Vec<_> =
        way_out.map(str::to_owned).into_iter().chain(choices.iter().map(|choice| printable(&choice.label()))).collect();
    let skipped = usize::from(way_out.is_some());
    let picked = FuzzySelect::new()
        .with_prompt(label)
        .items(&items)
        .default(start.map_or(0, |start| start + skipped))
        .max_length(12)
        .interact()?;
    Ok(picked.checked_sub(skipped).and_then(|index| choices.get(index)))
}

fn one(parameter: &Parameter, label: &str, choices: &[Choice]) -> anyhow::Result<Option<Json>> {
    let default = parameter.default.as_ref().map(text_of);
    let start =
        choices.iter().position(|choice| Some(&choice.value) == default.as_ref() || Some(choice.label()) == default);
    let way_out = if default.is_some() { "(the default)" } else { LEAVE_OUT };
    let way_out = (!parameter.must_be_given() && start.is_none()).then_some(way_out);
    Ok(select(label, way_out, choices, start)?.map(|choice| choice.value.as_str().into()))
}

fn several(parameter: &Parameter, label: &str, choices: Option<&[Choice]>) -> anyhow::Result<Option<Json>> {
    let mut items = Vec::new();
    loop {
        let name = match choices {
            Some([]) => None,
            Some(choices) => select(label, Some(DONE), choices, None)?.map(|choice| choice.value.clone()),
            None => line(&format!("{label} (a name, or nothing when done)"))?,
        };
        let Some(name) = name else { break };
        let path = || line("  mount path");
        items.push(match parameter.shape() {
            Shape::SecretMounts => json!({"secret": name, "mountPath": path()?}),
            Shape::ClaimMounts => json!({"persistent_volume": name, "mountPath": path()?}),
            Shape::BucketMounts => json!({"name": name, "mountpath": path()?}),
            _ => json!(name),
        });
    }
    Ok((!items.is_empty() || parameter.must_be_given()).then(|| items.into()))
}

fn variables(label: &str) -> anyhow::Result<Option<Json>> {
    let mut items = Vec::new();
    while let Some(key) = line(&format!("{label} (a name, or nothing when done)"))? {
        items.push(json!({"key": key, "value": line("  value")?}));
    }
    Ok(Some(items.into()))
}
