//! Checks that what a member chose exists in the project, and may be chosen.

use std::{collections::BTreeSet, sync::Arc};

use super::{Request, resolve::unsupported};
use crate::{
    api::{Fault, Json, Reason, items_of, names, text_of},
    params::{Parameter, Shape, Source},
    sources::cluster::{is_pull_secret, is_selectable},
};

const SECRET: (&str, &str) = ("", "Secret");

/// Each costs a request, and a pod with more would not start anyway.
const MOST_REFERENCES: usize = 100;

pub async fn check(request: &Request<'_>, parameter: &Parameter, value: &Json) -> Vec<Fault> {
    let chosen = chosen_names(parameter.shape(), value);
    if chosen.len() > MOST_REFERENCES && !matches!(parameter.source(), None | Some(Source::Listed)) {
        return vec![Fault::new(
            Reason::InvalidParameters,
            format!("parameter `{}` is past the limit of {MOST_REFERENCES} choices", parameter.name),
        )];
    }
    let mut faults = Vec::new();
    for name in chosen {
        let Err(mut fault) = check_one(request, parameter, value, &name).await else { continue };
        if fault.reason != Reason::RenderFailed {
            fault.messages = vec![format!("parameter `{}`: {fault}", parameter.name)];
        }
        let unavailable = fault.reason == Reason::SourceUnavailable;
        faults.push(fault);
        if unavailable {
            break;
        }
    }
    faults
}

fn chosen_names(shape: Shape, value: &Json) -> BTreeSet<String> {
    let name = |item: &Json| match shape {
        Shape::SecretMounts | Shape::Env => item.get("secret").map(text_of),
        Shape::ClaimMounts => item.get("persistent_volume").map(text_of),
        Shape::BucketMounts => item.get("name").map(text_of),
        _ => Some(text_of(item)),
    };
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(name).collect()
}

async fn check_one(request: &Request<'_>, parameter: &Parameter, value: &Json, name: &str) -> Result<(), Fault> {
    match parameter.source() {
        None | Some(Source::Listed) => Ok(()),
        Some(Source::Secrets) => {
            let secret = selectable(request, SECRET, name).await?;
            let variables = items_of(value).iter().filter(|item| item["secret"] == name);
            let mut keys = variables.filter_map(|variable| variable["value"].as_str()?.strip_prefix("secret."));
            keys.try_for_each(|key| has_key(&secret, name, key))
        }
        Some(Source::PullSecrets) if is_pull_secret(&*selectable(request, SECRET, name).await?) => Ok(()),
        Some(Source::PullSecrets) => {
            Err(Fault::new(Reason::ReferenceNotFound, format!("Secret/{name} is not a docker-registry Secret")))
        }
        Some(Source::Claims) => selectable(request, ("", "PersistentVolumeClaim"), name).await.map(drop),
        Some(Source::Objects) => native_resource(request, &parameter.listed, name).await,
        Some(_) => Err(unsupported(parameter)),
    }
}

fn has_key(secret: &Json, name: &str, key: &str) -> Result<(), Fault> {
    secret["data"]
        .get(key)
        .map(drop)
        .ok_or_else(|| Fault::new(Reason::ReferenceNotFound, format!("Secret/{name} has no key `{key}`")))
}

async fn selectable(request: &Request<'_>, group_kind: (&str, &str), name: &str) -> Result<Arc<Json>, Fault> {
    let object = if names::is_object_name(name) { request.view.facts(group_kind, name).await? } else { None };
    object.filter(|object| is_selectable(object, None)).ok_or_else(|| not_found(request, group_kind.1, name))
}

/// The same words whether it is absent or private, so that a member cannot probe for what they may not choose.
fn not_found(request: &Request<'_>, kind: &str, name: &str) -> Fault {
    let namespace = request.view.namespace();
    Fault::new(
        Reason::ReferenceNotFound,
        format!(
            "there is no {kind} {name:?} that may be chosen in namespace {namespace}; create it, or choose another"
        ),
    )
}

async fn native_resource(request: &Request<'_>, kinds: &[String], name: &str) -> Result<(), Fault> {
    let mut absent = not_found(request, &kinds.join(" or "), name);
    for kind in kinds {
        match request.view.kind_named(kind).await? {
            Some(kind) if kind.namespaced => match selectable(request, kind.group_kind(), name).await {
                Err(fault) if fault.reason == Reason::ReferenceNotFound => {}
                found => return found.map(drop),
            },
            Some(_) => {}
            // No watch will tell when the kind is installed.
            None => absent = absent.retried(),
        }
    }
    Err(absent)
}
