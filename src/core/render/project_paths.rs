//! Finds the values that choose what a pod sees of the project's volume, which holds every member's home.
//!
//! No path is safe to choose: the kubelet follows a symbolic link that a member has left anywhere in the volume. A value
//! chooses a path if the path changes when only that value does.

use super::{Input, Manifest, containers, pods, pods::inline_pod, render};
use crate::core::api::{Json, items_of, names, text_of};
use crate::core::kinds;
use crate::core::params::{Identity, Parameter, Rule, Shape, Source, Type};

pub const SITE_NAME: &str = "site_name";

/// Each `subPath` of the project's claim that is mounted, in order. The whole volume is the empty one.
fn mounted_paths(objects: &[Manifest]) -> Vec<String> {
    let mut paths = Vec::new();
    let inline_pods = |object: &Manifest| {
        let keys = &kinds::traits(object.id.group_kind()).inline_pods;
        keys.iter().filter_map(|key| inline_pod(&object.body["spec"][key])).collect::<Vec<_>>()
    };
    let inline: Vec<_> = objects.iter().flat_map(inline_pods).collect();
    for pod in objects.iter().flat_map(|object| pods(&object.body)).map(|(_, pod)| pod).chain(&inline) {
        let volumes = items_of(&pod["spec"]["volumes"]).iter();
        for volume in volumes.filter(|volume| volume["persistentVolumeClaim"]["claimName"] == names::PROJECT_CLAIM) {
            for container in containers(pod) {
                let mounts =
                    items_of(&container["volumeMounts"]).iter().filter(|mount| mount["name"] == volume["name"]);
                paths.extend(mounts.map(|mount| path_of(mount, container)));
            }
        }
    }
    paths
}

fn path_of(mount: &Json, container: &Json) -> String {
    let Some(expression) = mount["subPathExpr"].as_str() else {
        return mount["subPath"].as_str().unwrap_or_default().to_owned();
    };
    // Of two variables with one name the later holds, and it may refer to those before it.
    items_of(&container["env"]).iter().rev().fold(expression.to_owned(), |path, variable| {
        let value = variable["value"].as_str().map_or_else(|| variable["valueFrom"].to_string(), str::to_owned);
        let expanded = path.replacen(&format!("$({})", text_of(&variable["name"])), &value, 4);
        if expanded.len() > LONGEST_PATH { path } else { expanded }
    })
}

/// Linux's own limit. It also bounds variables that expand into each other.
const LONGEST_PATH: usize = 4096;

/// Whether a member can give it a value that the package's author has not listed.
pub fn is_open_ended(parameter: &Parameter) -> bool {
    let is_listed = parameter.constraints.iter().any(|constraint| matches!(constraint.rule, Rule::OneOf(_)));
    let is_free = matches!(parameter.source(), None | Some(Source::Claims | Source::Objects | Source::Sites))
        || parameter.shape() == Shape::Env;
    parameter.offered && parameter.type_ != Type::Boolean && !is_listed && is_free
}

/// Those of the `suspects` whose values choose a path, and `SITE_NAME` if the Site's name chooses a home.
pub fn path_choosers<'a>(input: &Input, objects: &[Manifest], suspects: &[&'a str]) -> Vec<&'a str> {
    let paths = mounted_paths(objects);
    if paths.is_empty() {
        return Vec::new();
    }
    // Mount for mount, or two values that are equal would cover for each other. A larger count may add mounts.
    let keeps_paths = |input: &Input| {
        let mut others = mounted_paths(&render(input).ok()?.objects).into_iter();
        Some(paths.iter().all(|path| others.any(|other| other == *path)))
    };
    let keeps_paths_without = |varied: &[&str]| {
        let mut values = input.values.clone();
        values.iter_mut().filter(|(name, _)| varied.contains(&name.as_str())).for_each(|(_, value)| vary(value));
        keeps_paths(&Input { values: &values, ..*input })
    };
    // For when the template does not render with another value.
    let shows = |name: &str| {
        let text = text_of(&input.values[name]).to_lowercase();
        text.contains(names::PROJECT_CLAIM) || paths.iter().any(|path| path.to_lowercase().contains(&text))
    };
    let mut choosers = Vec::new();
    let together = if suspects.is_empty() { Some(true) } else { keeps_paths_without(suspects) };
    if together != Some(true) {
        choosers.extend(
            suspects.iter().filter(|name| keeps_paths_without(&[name]).map_or_else(|| shows(name), |keeps| !keeps)),
        );
    }
    if together == Some(false) && choosers.is_empty() {
        choosers.extend(suspects);
    }
    // A folder for each Site is usual, and no other running Site can have its name.
    let site_name = &input.identity.site_name;
    if paths.iter().any(|path| path.split('/').next() == Some("home") && path.contains(site_name)) {
        let identity = Identity { site_name: shifted(site_name), ..input.identity.clone() };
        choosers.extend((keeps_paths(&Input { identity: &identity, ..*input }) == Some(false)).then_some(SITE_NAME));
    }
    choosers
}

/// Values that differ still differ, so that the template still renders.
fn vary(value: &mut Json) {
    match value {
        Json::Null | Json::Bool(_) => {}
        Json::Number(number) => *value = number.as_i64().unwrap_or(0).wrapping_add(1).into(),
        Json::String(text) => *text = shifted(text),
        Json::Array(items) => items.iter_mut().for_each(vary),
        Json::Object(map) => map.values_mut().for_each(vary),
    }
}

fn shifted(text: &str) -> String {
    let next = |c: char| if c.is_ascii_alphanumeric() && !"zZ9".contains(c) { char::from(c as u8 + 1) } else { c };
    let shifted: String = text.chars().map(next).collect();
    // Nothing comes round again, so no list of values turns into itself.
    if shifted == text || text.contains(['z', 'Z', '9']) { format!("a{shifted}") } else { shifted }
}
