//! Everything that comes before a Site's first write: resolve its values, render, check, and provision.

mod references;
mod resolve;
mod volumes;

pub use volumes::Volumes;

use crate::{
    api::{Fault, Json, JsonMap, Mask, ObjectId, PlatformSpec, Reason, Site},
    apply::View,
    package::Package,
    params::Identity,
    render::{Input, render},
};

pub struct Request<'a> {
    pub site: &'a Site,
    pub package: &'a Package,
    pub platform: &'a PlatformSpec,
    pub view: View<'a>,
}

/// What a Site should have.
pub struct Plan {
    pub objects: Vec<(ObjectId, Json)>,
    pub volumes: Volumes,
    /// Both without hidden values.
    pub parameters: JsonMap,
    pub outputs: JsonMap,
}

/// Hidden values go into `mask` as soon as they are known, so that it covers the fault too.
pub async fn plan(request: &Request<'_>, mask: &mut Mask) -> Result<Plan, Fault> {
    let identity = Identity {
        site_name: request.view.site.name.to_string(),
        site_id: request.site.metadata.uid.clone().unwrap_or_default(),
        project_name: request.view.namespace().to_owned(),
    };
    let schema = request.package.schema(&identity).map_err(|faults| Fault::all(Reason::RenderFailed, faults))?;
    let values = resolve::resolve(request, &schema, &identity, mask).await?;
    let input = Input { package: request.package, schema: &schema, identity: &identity, values: &values };
    let mut rendered = render(&input).map_err(|faults| Fault::all(Reason::RenderFailed, faults))?;
    rendered.outputs.retain(|_, value| !mask.reveals(&value.to_string()));
    Ok(Plan {
        objects: rendered.objects.into_iter().map(|object| (object.id, object.body)).collect(),
        volumes: Volumes::check(request, &schema).await?,
        parameters: schema.visible(&values),
        outputs: rendered.outputs,
    })
}
