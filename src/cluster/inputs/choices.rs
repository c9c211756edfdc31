//! Checks a member's choice against its label's options.

use std::collections::BTreeSet;

use kube::ResourceExt;

use super::{references, request::PlanRequest, resolve::Resolved, used_sites, world::Change};
use crate::cluster::runtime::{Refusal, WatchState};
use crate::cluster::sources::{flavors, nearest_choices, nodes, pick, registry::is_spelling_of};
use crate::core::api::{Detail, Fault, Json, Reason};
use crate::core::domain::Blocked;
use crate::core::params::{Choice, Parameter, Shape, Source};
use crate::core::render::Flavors;

/// The value as the template should see it.
pub async fn check(
    request: &PlanRequest<'_>,
    parameter: &Parameter,
    value: &Json,
    resolved: &mut Resolved,
) -> Result<Json, Vec<Blocked>> {
    let Some(source) = parameter.source().filter(|&source| source != Source::Listed) else { return Ok(value.clone()) };
    let earlier = request.status.earlier_values(&parameter.name);
    let previous: BTreeSet<_> = earlier.flat_map(|value| parameter.chosen(value)).collect();
    let (chosen, mut value, mut blocks) = (parameter.chosen(value), value.clone(), Vec::new());
    for given in chosen {
        let outcome = match source {
            Source::Secrets | Source::PullSecrets | Source::Claims | Source::Objects => {
                let checked = references::check(request, parameter, &value, &given, blocks.is_empty()).await;
                request.unless_unseen(checked).map(|()| given.clone())
            }
            Source::Sites => {
                used_sites::outputs(request, parameter, &given, !previous.contains(&given)).await.map(|outputs| {
                    resolved.used.insert(parameter.name.clone(), outputs);
                    given.clone()
                })
            }
            _ if parameter.shape() == Shape::Flavor => {
                flavor(request, parameter, &given, &previous, &mut resolved.flavors).map_err(Blocked::from)
            }
            _ => listed(request, parameter, source, &given, &previous),
        };
        match outcome {
            Ok(name) => respell(&mut value, &given, &name),
            Err(blocked) => blocks.push(blocked),
        }
        // The same source would only fail the same way again.
        if blocks.last().is_some_and(
            |blocked| !matches!(blocked, Blocked::Failed(fault) if fault.reason() == Reason::ReferenceNotFound),
        ) {
            break;
        }
    }
    blocks.dedup();
    if blocks.is_empty() { Ok(value) } else { Err(blocks) }
}

fn respell(value: &mut Json, given: &str, name: &str) {
    match value {
        Json::Array(items) => items.iter_mut().for_each(|item| respell(item, given, name)),
        Json::String(text) if text == given => name.clone_into(text),
        _ => {}
    }
}

fn not_a_choice(choices: &[Choice], given: &str) -> Fault {
    let is_namesake = |choice: &&Choice| choice.label().ends_with(&format!("{given} ({})", choice.value));
    let hint = match choices.iter().filter(is_namesake).map(Choice::label).collect::<Vec<_>>().as_slice() {
        several @ [_, _, ..] => format!("it names several, so give one of: {}", several.join(", ")),
        _ => nearest_choices(choices, given),
    };
    Fault::new(Reason::ReferenceNotFound, Detail::NotAChoice { given: given.to_owned(), hint })
}

/// A Site keeps the flavor it has, even once that is no longer offered.
fn flavor(
    request: &PlanRequest,
    parameter: &Parameter,
    given: &str,
    previous: &BTreeSet<String>,
    chosen: &mut Flavors,
) -> Result<String, Fault> {
    request.view.subscribe(Change::Flavors.topic());
    let all = request.world.flavors.all(|_| true);
    let flavor = match all
        .iter()
        .find(|flavor| previous.contains(&flavor.name_any()) && flavors::answers_to(flavor, given))
    {
        Some(kept) => kept,
        None => flavors::find(parameter, &all, given)
            .map_err(|why| Fault::new(Reason::InvalidParameters, format!("{given:?} {why}; give one of those names")))?
            .ok_or_else(|| not_a_choice(&flavors::choices(parameter, &all), given))?,
    };
    chosen.insert(flavor.name_any(), flavor.spec.clone());
    Ok(flavor.name_any())
}

/// Checked only when new, so that a drained node or a registry that is down never disturbs a running Site.
fn listed(
    request: &PlanRequest,
    parameter: &Parameter,
    source: Source,
    given: &str,
    previous: &BTreeSet<String>,
) -> Result<String, Blocked> {
    // A zone is listed after its cards, which come and go.
    let is_zone = |value: &str| source.reads_nodes() && given.rsplit_once(')').is_some_and(|(_, zone)| zone == value);
    let is_named = |value: &str| {
        value == given || is_zone(value) || (source == Source::RegistryProjects && is_spelling_of(value, given))
    };
    if let Some(same) = previous.iter().find(|value| is_named(value)) {
        return Ok(same.clone());
    }
    if source.reads_nodes() {
        request.view.subscribe(Change::Nodes.topic());
        if let WatchState::Refused(Refusal::Forbidden(why)) = &*request.world.nodes.state.borrow() {
            return Err(Fault::new(Reason::SourceUnavailable, Detail::Forbidden(why.clone())).into());
        }
        let choices = nodes::choices(source, &request.world.nodes.all(|_| true), &request.platform.gpu);
        return pick(&choices, given)
            .map(|choice| choice.value.clone())
            .ok_or_else(|| not_a_choice(&choices, given).into());
    }
    request.view.may_look()?;
    let choices = request.world.outside.choices(request.view, request.project(), source, &parameter.listed)?;
    match (
        pick(&choices, given),
        choices.iter().filter(|choice| is_named(&choice.value)).collect::<Vec<_>>().as_slice(),
    ) {
        (Some(choice), _) | (None, &[choice]) => Ok(choice.value.clone()),
        _ if choices.iter().any(|choice| choice.id.as_deref() == Some(given)) => Ok(given.to_owned()),
        // No watch will tell when it comes.
        _ => Err(not_a_choice(&choices, given).retried().into()),
    }
}
