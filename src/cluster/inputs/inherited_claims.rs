//! A StatefulSet mounts whatever claims have its names, and those may be left from another owner's Site.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::{Api, ResourceExt, api::ListParams};

use super::request::PlanRequest;
use crate::cluster::runtime::timed;
use crate::core::api::{Detail, Fault, Json, Reason, names};
use crate::core::domain::Blocked;
use crate::core::kinds;
use crate::core::render::{
    Manifest, claim_templates, claims_of,
    references::{CLAIM, Purpose},
};

pub async fn check_inherited_claims(request: &PlanRequest<'_>, objects: &[Manifest]) -> Result<(), Blocked> {
    for object in objects.iter().filter(|object| kinds::traits(object.id.group_kind()).makes_claims) {
        let is_made = request.has_made(&object.id);
        let names = if is_made {
            claims_of(&object.id, &object.body).into_iter().map(|(name, _)| name).collect()
        } else {
            of_any_ordinal(request, object).await?
        };
        // Its own claims may have opted out of forms.
        let is_anothers = |claim: &Json| {
            claim["metadata"]["annotations"][names::OWNER].as_str().is_some_and(|owner| Some(owner) != request.owner())
        };
        for name in names {
            let Some(claim) = request.view.facts(CLAIM, &name).await? else { continue };
            if if is_made { is_anothers(&claim) } else { !request.may_use(&claim, Purpose::Other).await? } {
                return Err(Fault::new(Reason::Conflict, Detail::AnothersClaim { claim: name }).into());
            }
        }
    }
    Ok(())
}

/// An autoscaler may later raise the replicas to any number.
async fn of_any_ordinal(request: &PlanRequest<'_>, object: &Manifest) -> Result<Vec<String>, Fault> {
    let prefixes: Vec<_> = claim_templates(&object.id, &object.body).map(|(prefix, _)| prefix).collect();
    if prefixes.is_empty() {
        return Ok(Vec::new());
    }
    request.view.may_look()?;
    let api = Api::<PersistentVolumeClaim>::namespaced(request.view.cluster.client.clone(), request.view.namespace());
    let claims = timed(api.list_metadata(&ListParams::default())).await;
    let claims = claims
        .map_err(|error| Fault::new(Reason::SourceUnavailable, error.detail()).about("listing the project's claims"))?;
    let is_its = |name: &String| {
        prefixes.iter().any(|prefix| name.strip_prefix(prefix).is_some_and(|ordinal| ordinal.parse::<u32>().is_ok()))
    };
    Ok(claims.iter().map(ResourceExt::name_any).filter(is_its).collect())
}
