//! Another Site that a member has chosen: whether it may be used, whether it is ready, and its outputs.

use std::{collections::HashSet, sync::Arc};

use kube::ResourceExt;

use super::{references, request::PlanRequest, world::World};
use crate::cluster::sources::offers::is_usable;
use crate::core::api::{Detail, Fault, JsonMap, Key, Phase, Reason, Site, names};
use crate::core::domain::{Blocked, Until, Wait};
use crate::core::params::{Identity, Parameter, Source};

/// A Site that already runs on it is not disturbed while it is stopped or unwell.
pub async fn outputs(
    request: &PlanRequest<'_>,
    parameter: &Parameter,
    name: &str,
    is_new: bool,
) -> Result<JsonMap, Blocked> {
    let found = look_up(request, name).await?;
    let Some(used) = found.clone().filter(|used| is_usable(used, parameter, request.owner())) else {
        let is_the_projects =
            found.is_some_and(|it| it.spec.owner.is_none() && parameter.listed.contains(&it.spec.template_ref.name));
        let hint = references::nearest(request, parameter, name).await;
        return Err(references::refusal(request, "Site", name, hint, is_the_projects).into());
    };
    if let Some(cycle) = cycle_through(request, used.clone()).await? {
        return Err(Fault::new(Reason::InvalidParameters, Detail::SitesInCycle { cycle }).into());
    }
    let status = used.status.clone().unwrap_or_default();
    let is_up = (used.is("Ready") || status.phase == Some(Phase::Running)) && !status.stopped;
    let must_wait = used.running_version().is_none() || (!is_up && (is_new || request.status.stopped));
    if must_wait && request.stand_ins.is_none() {
        let waits = Detail::WaitsForSite { name: name.to_owned(), is_stopped: status.stopped };
        return Err(Wait::new(Until::UsedSiteIsReady, waits).into());
    }
    Ok(status.outputs)
}

async fn look_up(request: &PlanRequest<'_>, name: &str) -> Result<Option<Arc<Site>>, Fault> {
    request.view.may_look()?;
    let key = Key::new(request.view.namespace(), name);
    request.view.subscribe(World::site_topic(&key));
    let found = if names::is_object_name(name) { request.world.sites.look_up(&key).await } else { Ok(None) };
    found.map_err(|error| Fault::new(Reason::SourceUnavailable, error.detail()))
}

/// The names along a chain of uses that leads back to the request's own Site.
async fn cycle_through(request: &PlanRequest<'_>, first: Arc<Site>) -> Result<Option<Vec<String>>, Fault> {
    let (mut pending, mut seen) = (vec![(first, vec![request.site.name_any()])], HashSet::new());
    while let Some((site, mut chain)) = pending.pop() {
        chain.push(site.name_any());
        if chain.first() == chain.last() {
            return Ok(Some(chain));
        }
        let package = request.catalog.filter(|_| seen.insert(site.name_any())).and_then(|it| it.package_of(&site));
        let Some(schema) = package.as_ref().map(|package| package.example_schema()) else { continue };
        let values = schema.accept(&site.spec.parameters().unwrap_or_default(), &Identity::example()).values;
        for parameter in schema.parameters.values().filter(|parameter| parameter.source() == Some(Source::Sites)) {
            let Some(name) = values.get(&parameter.name).and_then(|value| value.as_str()) else { continue };
            let next = look_up(request, name).await?.filter(|next| is_usable(next, parameter, site.owner_name()));
            pending.extend(next.map(|next| (next, chain.clone())));
        }
    }
    Ok(None)
}
