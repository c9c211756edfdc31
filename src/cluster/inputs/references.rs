//! Checks that an object which a member chose exists in the project, and may be chosen.

use std::{sync::Arc, time::Duration};

use super::request::PlanRequest;
use crate::cluster::sources::{
    cluster::{self, is_pull_secret, kind_and_group},
    nearest_choices,
};
use crate::core::api::{Detail, Fault, Json, Reason, items_of, names};
use crate::core::domain::Blocked;
use crate::core::params::{Parameter, Source};
use crate::core::render::references::{CLAIM, Purpose, SECRET};

/// The nearest choices are only a help, and not worth a long wait.
const SUGGESTING: Duration = Duration::from_secs(2);

pub async fn check(
    request: &PlanRequest<'_>,
    parameter: &Parameter,
    value: &Json,
    name: &str,
    suggest: bool,
) -> Result<(), Blocked> {
    // No watch will tell when a kind is installed.
    let mut lacks_kind = false;
    let (kind, found) = match parameter.source() {
        Some(Source::Claims) => (CLAIM.1.to_owned(), selectable(request, CLAIM, name, Purpose::Other).await?),
        Some(Source::Objects) => {
            (parameter.listed.join(" or "), native_resource(request, &parameter.listed, name, &mut lacks_kind).await?)
        }
        Some(Source::PullSecrets) => (SECRET.1.to_owned(), selectable(request, SECRET, name, Purpose::Pull).await?),
        _ => (SECRET.1.to_owned(), selectable(request, SECRET, name, Purpose::Other).await?),
    };
    let Ok(object) = &found else {
        let hint = if suggest { nearest(request, parameter, name).await } else { None };
        let absent = not_found(request, &kind, name, found.err().flatten().as_deref(), hint);
        return Err(if lacks_kind { absent.retried() } else { absent }.into());
    };
    // Such a Secret goes, or changes, with the Site that it is for. One that already runs on it runs on.
    let is_internal = names::is_internal(name)
        || request
            .status
            .resources
            .iter()
            .any(|entry| entry.uid.is_some() && entry.uid.as_deref() == object["metadata"]["uid"].as_str());
    if is_internal && !request.status.earlier_values(&parameter.name).any(|was| parameter.chosen(was).contains(name)) {
        return Err(Fault::new(Reason::InvalidParameters, Detail::InternalObject { kind, name: name.into() }).into());
    }
    if parameter.source() == Some(Source::PullSecrets) && !is_pull_secret(object) {
        return Err(Fault::new(Reason::ReferenceNotFound, Detail::NotAPullSecret { secret: name.into() }).into());
    }
    let variables = items_of(value).iter().filter(|item| item["secret"] == name);
    let mut keys = variables.filter_map(|variable| variable["value"].as_str()?.strip_prefix("secret."));
    Ok(keys.try_for_each(|key| has_key(object, name, key))?)
}

pub async fn nearest(request: &PlanRequest<'_>, parameter: &Parameter, name: &str) -> Option<String> {
    let choices = tokio::time::timeout(SUGGESTING, cluster::choices(&request.project(), parameter)).await;
    Some(nearest_choices(&choices.ok()?.ok()?, name))
}

pub fn has_key(secret: &Json, name: &str, key: &str) -> Result<(), Fault> {
    secret["data"].get(key).map(drop).ok_or_else(|| {
        Fault::new(Reason::ReferenceNotFound, Detail::NoSuchKey { secret: name.to_owned(), key: key.to_owned() })
    })
}

/// The object, or else the one of that name that may not be used.
type Lookup = Result<Arc<Json>, Option<Arc<Json>>>;

async fn selectable(
    request: &PlanRequest<'_>,
    group_kind: (&str, &str),
    name: &str,
    purpose: Purpose,
) -> Result<Lookup, Blocked> {
    match if names::is_object_name(name) { request.view.facts(group_kind, name).await? } else { None } {
        Some(object) if !names::is_values_secret(name) && request.may_use(&object, purpose).await? => Ok(Ok(object)),
        refused => Ok(Err(refused)),
    }
}

/// `refused` is the object of that name, if there is one. An admin is never told to offer what may be another member's.
pub fn not_found(
    request: &PlanRequest<'_>,
    kind: &str,
    name: &str,
    refused: Option<&Json>,
    hint: Option<String>,
) -> Fault {
    let is_anothers = refused.is_some_and(|object| {
        let metadata = &object["metadata"];
        let is_made_by_a_controller = items_of(&metadata["ownerReferences"]).iter().any(|it| it["kind"] != "Site");
        metadata["annotations"][names::OWNER].is_string() || is_made_by_a_controller
    });
    refusal(request, kind, name, hint, !is_anothers)
}

pub fn refusal(request: &PlanRequest<'_>, kind: &str, name: &str, hint: Option<String>, may_be_offered: bool) -> Fault {
    let (kind, name, namespace) = (kind.to_owned(), name.to_owned(), request.view.namespace().to_owned());
    let detail = match request.owner() {
        Some(_) if may_be_offered => Detail::NotOffered { kind, name, namespace, hint },
        _ => Detail::NoSuchObject { kind, name, namespace, hint },
    };
    Fault::new(Reason::ReferenceNotFound, detail)
}

async fn native_resource(
    request: &PlanRequest<'_>,
    kinds: &[String],
    name: &str,
    lacks_kind: &mut bool,
) -> Result<Lookup, Blocked> {
    let mut refused = None;
    for kind in kinds {
        let kind = request.view.kind_named(kind_and_group(kind)).await?;
        *lacks_kind |= kind.is_none();
        if let Some(kind) = kind.filter(|kind| kind.namespaced) {
            match selectable(request, kind.group_kind(), name, Purpose::Other).await? {
                Ok(object) => return Ok(Ok(object)),
                Err(object) => refused = refused.or(object),
            }
        }
    }
    Ok(Err(refused))
}
