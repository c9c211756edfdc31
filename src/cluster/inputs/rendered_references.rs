//! Refuses a member's Site whose objects name something of the project's that is neither the member's nor offered,
//! however the name got there.

use std::collections::HashSet;

use super::{references::not_found, render_permits::with_permit, request::PlanRequest};
use crate::core::api::{Fault, ObjectId, names};
use crate::core::domain::Blocked;
use crate::core::render::{
    Input, Manifest, Varying, claims_of, constants, members_values,
    references::{CLAIM, Purpose, Reference, references_of},
};

fn all_references(objects: &[Manifest]) -> Vec<Reference> {
    objects.iter().flat_map(references_of).collect()
}

/// `generated` is the Site's Secret of generated values, which no template renders.
pub async fn check_references(
    request: &PlanRequest<'_>,
    input: &Input<'_>,
    objects: &[Manifest],
    generated: Option<&ObjectId>,
) -> Result<(), Blocked> {
    if request.owner().is_none() {
        return Ok(());
    }
    let ids = objects.iter().map(|object| &object.id).chain(generated);
    let mut own: HashSet<_> = ids.map(|id| (id.group_kind(), id.name.clone())).collect();
    own.extend(objects.iter().flat_map(|it| claims_of(&it.id, &it.body)).map(|(name, _)| (CLAIM, name)));
    // Which of its folders a pod mounts has a check of its own.
    let is_project_volume = |it: &Reference| it.purpose == Purpose::Mount && it.name == names::PROJECT_CLAIM;
    let (mut others, mut seen) = (all_references(objects), HashSet::new());
    others.retain(|it| {
        !own.contains(&(it.group_kind, it.name.clone())) && !is_project_volume(it) && seen.insert(it.clone())
    });
    if others.is_empty() {
        return Ok(());
    }
    request.view.may_look()?;

    let mut varied = members_values(input);
    varied.retain(|name| !request.stands_in_for(name));
    let fixed = async |varying| {
        with_permit(request.view, || Ok(constants(input, objects, (&varied, varying), all_references))).await
    };
    let (authors, mut refused) = (fixed(Varying::SiteNameToo).await?, Vec::new());
    for reference in others.into_iter().filter(|it| !authors.contains(it)) {
        let Reference { group_kind, name, purpose, .. } = &reference;
        match if names::is_object_name(name) { request.view.facts(*group_kind, name).await? } else { None } {
            Some(object) if request.may_use(&object, *purpose).await? && name != names::PROJECT_CLAIM => {}
            None if *purpose == Purpose::Pull => {}
            object => refused.push((reference, object)),
        }
    }
    if refused.is_empty() {
        return Ok(());
    }

    // Another controller may make an object for the Site, under a name that the author has built from the Site's.
    let (named_after_site, rules) = (fixed(Varying::OnlyValues).await?, request.view.cluster.rules());
    let has_custom_kind = objects.iter().any(|object| !rules.get(object.id.group_kind()).is_native());
    refused.retain(|(reference, object)| {
        let may_be_its_own =
            reference.group_kind.1 == "Service" || (object.is_none() && (has_custom_kind || reference.is_optional));
        !(may_be_its_own && named_after_site.contains(reference))
    });
    let faults =
        refused.iter().map(|(it, object)| not_found(request, it.group_kind.1, &it.name, object.as_deref(), None));
    Ok(Fault::any(faults.flat_map(Fault::into_problems))?)
}
