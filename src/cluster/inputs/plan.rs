//! From a Site and a package to what the Site should have. Nothing is written.

use std::sync::Arc;

use kube::{Resource, ResourceExt};

use super::{
    devices::device_claims, names::check_names, ports::PortPlan, project_paths::check_project_paths, render_permits,
    rendered_references::check_references, request::PlanRequest, resolve, stack::StackPlan, volumes::Volumes,
};
use crate::cluster::apply::{Parent, Wanted};
use crate::core::api::{Detail, Entrance, Estimate, Exposure, Fault, JsonMap, Mask, Message, ObjectId, Reason, Site};
use crate::core::domain::Blocked;
use crate::core::params::{Automatic, Identity, Source};
use crate::core::render::{
    Demand, DeviceClaims, Input, Manifest, PodAdditions, check_gpu_variables, estimate, render, revealable, withhold,
};

/// What a Site should have.
pub struct Plan {
    pub objects: Vec<Wanted>,
    /// The first object that the template wrote, which a form's `list` columns describe.
    pub first: Option<ObjectId>,
    pub volumes: Volumes,
    pub ports: PortPlan,
    /// What `resource_definitions` says that the Site takes.
    pub declared: Option<Demand>,
    pub devices: DeviceClaims,
    pub estimate: Estimate,
    /// Both without hidden values.
    pub parameters: JsonMap,
    pub outputs: JsonMap,
    pub exposure: Option<Exposure>,
    pub entrances: Vec<Entrance>,
    pub revealable: Vec<String>,
    /// The parameters that a restored Site must get back.
    pub lasting: JsonMap,
    pub has_hidden: bool,
    /// The hidden values that even the Site's spec does not show.
    pub from_secrets: Mask,
    pub stack: Option<StackPlan>,
    pub exposes_project_volume: bool,
    /// What the member should know, though nothing is wrong.
    pub notes: Vec<Message>,
}

/// Hidden values go into `mask` as soon as they are known, so that it covers the fault too.
pub async fn plan(request: &PlanRequest<'_>, mask: &mut Mask) -> Result<Plan, Blocked> {
    let PlanRequest { package, platform, view, .. } = *request;
    let failed = |faults| Fault::all(Reason::RenderFailed, faults);
    let identity = Identity {
        site_name: view.site.name.to_string(),
        site_id: request.status.site_id.clone().or_else(|| request.site.uid()).unwrap_or_default(),
        project_name: view.namespace().to_owned(),
    };
    request.site.check_times()?;
    let schema = package.schema(&identity).map_err(failed)?;
    let resolved = resolve::resolve(request, &schema, &identity, mask).await?;
    let input = Input {
        package,
        schema: &schema,
        identity: &identity,
        values: &resolved.values,
        flavors: &resolved.flavors,
        used: &resolved.used,
        platform,
    };
    let hidden = |name: &str| resolved.from_secrets.contains(name) || schema.is_hidden(name);
    let (mut rendered, declared, withheld, revealable, exposes_project_volume) =
        render_permits::with_permit(view, || {
            let mut rendered = render(&input).map_err(failed)?;
            let withheld = withhold(&input, &mut rendered, &hidden, mask)?;
            check_gpu_variables(&input, &rendered.objects)?;
            let exposes = check_project_paths(request, &input, &rendered.objects)?;
            // It takes a render of its own, and a preview has no use for it.
            let revealable = if request.stand_ins.is_none() { revealable(&input, &rendered) } else { Vec::new() };
            Ok((rendered, Demand::declared(&input).map_err(failed)?, withheld, revealable, exposes))
        })
        .await?;
    let rules = view.cluster.rules();
    if let Some(at) = request.restarted_at {
        rendered.objects.iter_mut().for_each(|object| object.mark_restart(at, &rules));
    }
    let stack = rendered.stack.take().map(|stack| StackPlan::new(stack, &input, &mut rendered.outputs, &hidden));
    let stack = stack.transpose().map_err(failed)?;
    let devices = Box::pin(device_claims(request, &rendered.objects)).await?;
    let estimate = estimate(&input, &rendered.objects, declared.as_ref(), &rules, &devices);
    check_names(request, &rendered.objects)?;
    let volumes = Volumes::check(request, &input, &rendered.objects).await?;
    let mut from_secrets = Mask::default();
    resolved
        .from_secrets
        .iter()
        .filter_map(|name| resolved.values.get(name))
        .for_each(|value| from_secrets.hide(value));
    let must_be_new = resolved.generated.is_new() && request.stand_ins.is_none();
    let generated = resolved.generated.into_manifest(&identity, &rendered.objects, volumes.holds_data)?;
    let references = check_references(request, &input, &rendered.objects, generated.as_ref().map(|(id, _)| id));
    request.unless_unseen(Box::pin(references).await)?;
    let additions = Arc::new(PodAdditions::new(&input, request.owner(), request.datasets, &devices));
    let wanted = |id, body, depends_on, ignored, as_operator| Wanted {
        id,
        body,
        depends_on,
        ignored,
        as_operator,
        must_be_new: as_operator && must_be_new,
        additions: additions.clone(),
    };
    let generated = generated.map(|(id, body)| wanted(id, body, Vec::new(), Vec::new(), true));
    let wanted = |Manifest { id, body, depends_on, ignored, .. }| wanted(id, body, depends_on, ignored, false);
    let parameters: JsonMap = resolved.values.into_iter().filter(|(name, _)| !hidden(name)).collect();
    let lasts = |name: &str| {
        schema.parameters.get(name).is_some_and(|it| it.immutable || it.source().is_some_and(Source::lasts))
    };
    // An address that the template has been told stays, even if the platform's domain changes.
    let told = schema.parameters.values().find(|parameter| parameter.automatic() == Some(Automatic::Url));
    let told = told.and_then(|parameter| parameters.get(&parameter.name)?.as_str()).map(str::to_owned);
    let url = told.or_else(|| resolve::app_url(request, &identity));
    Ok(Plan {
        exposure: rendered.exposure.map(|exposure| Exposure { url, ..exposure }),
        entrances: rendered.entrances,
        revealable,
        lasting: parameters.clone().into_iter().filter(|(name, _)| lasts(name)).collect(),
        has_hidden: schema.has_hidden() || !resolved.from_secrets.is_empty(),
        first: rendered.objects.first().map(|object| object.id.clone()),
        objects: generated.into_iter().chain(rendered.objects.into_iter().map(wanted)).collect(),
        volumes,
        ports: resolved.ports,
        estimate,
        declared,
        devices,
        parameters,
        outputs: rendered.outputs,
        from_secrets,
        stack,
        exposes_project_volume,
        notes: withheld.into_iter().map(|name| Detail::OutputWithheld { name }.into()).collect(),
    })
}

pub fn parent_of(site: &Site) -> Parent {
    Parent {
        api_version: Site::api_version(&()).into(),
        kind: Site::kind(&()).into(),
        name: site.name_any(),
        uid: site.uid().unwrap_or_default(),
        template: site.spec.template_ref.name.clone(),
        owner: site.spec.owner.as_ref().map(|owner| owner.username.clone()),
    }
}
