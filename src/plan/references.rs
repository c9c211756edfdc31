//! Checks that an object which a member chose exists in the project, and may be chosen.

use std::{sync::Arc, time::Duration};

use super::Request;
use crate::{
    api::{Fault, Json, Reason, items_of, names},
    params::{Parameter, Source},
    sources::{
        cluster::{self, is_pull_secret, is_selectable, kind_and_group},
        nearest_choices,
    },
};

pub const SECRET: (&str, &str) = ("", "Secret");

/// The nearest choices are only a help, and not worth a long wait.
const SUGGESTING: Duration = Duration::from_secs(2);

pub async fn check(
    request: &Request<'_>,
    parameter: &Parameter,
    value: &Json,
    name: &str,
    suggest: bool,
) -> Result<(), Fault> {
    let found = match parameter.source() {
        Some(Source::Claims) => selectable(request, ("", "PersistentVolumeClaim"), name).await,
        Some(Source::Objects) => native_resource(request, &parameter.listed, name).await,
        _ => selectable(request, SECRET, name).await,
    };
    let object = match found {
        Err(mut fault) if suggest && fault.reason == Reason::ReferenceNotFound => {
            if let Ok(Ok(choices)) =
                tokio::time::timeout(SUGGESTING, cluster::choices(&request.project(), parameter)).await
            {
                fault.messages = vec![format!("{fault}; {}", nearest_choices(&choices, name))];
            }
            return Err(fault);
        }
        found => found?,
    };
    if parameter.source() == Some(Source::PullSecrets) && !is_pull_secret(&object) {
        return Err(Fault::new(Reason::ReferenceNotFound, format!("Secret/{name} is not a docker-registry Secret")));
    }
    let variables = items_of(value).iter().filter(|item| item["secret"] == name);
    variables
        .filter_map(|variable| variable["value"].as_str()?.strip_prefix("secret."))
        .try_for_each(|key| has_key(&object, name, key))
}

pub fn has_key(secret: &Json, name: &str, key: &str) -> Result<(), Fault> {
    secret["data"]
        .get(key)
        .map(drop)
        .ok_or_else(|| Fault::new(Reason::ReferenceNotFound, format!("Secret/{name} has no key `{key}`")))
}

async fn selectable(request: &Request<'_>, group_kind: (&str, &str), name: &str) -> Result<Arc<Json>, Fault> {
    let object = if names::is_object_name(name) { request.view.facts(group_kind, name).await? } else { None };
    object.filter(|object| is_selectable(object, request.owner())).ok_or_else(|| not_found(request, group_kind.1, name))
}

/// The same words whether it is absent or private, so that a member cannot probe for what they may not choose.
pub fn not_found(request: &Request<'_>, kind: &str, name: &str) -> Fault {
    let namespace = request.view.namespace();
    Fault::new(
        Reason::ReferenceNotFound,
        format!(
            "there is no {kind} {name:?} that may be chosen in namespace {namespace}; create it, or choose another"
        ),
    )
}

async fn native_resource(request: &Request<'_>, kinds: &[String], name: &str) -> Result<Arc<Json>, Fault> {
    let mut absent = not_found(request, &kinds.join(" or "), name);
    for kind in kinds {
        match request.view.kind_named(kind_and_group(kind)).await? {
            Some(kind) if kind.namespaced => match selectable(request, kind.group_kind(), name).await {
                Err(fault) if fault.reason == Reason::ReferenceNotFound => {}
                found => return found,
            },
            Some(_) => {}
            // No watch will tell when the kind is installed.
            None => absent = absent.retried(),
        }
    }
    Err(absent)
}
