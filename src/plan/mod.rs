//! Everything that comes before a Site's first write: resolve its values, render, check, and provision.

mod choices;
mod disclosure;
mod outside;
mod ports;
mod quota;
mod references;
mod resolve;
mod secrets;
mod volumes;
mod world;

pub use ports::PortPlan;
pub use quota::{Applicant, Quota};
pub use volumes::Volumes;
pub use world::World;

use crate::{
    api::{Estimate, Fault, Json, JsonMap, Mask, ObjectId, PlatformSpec, Reason, Site},
    apply::View,
    package::Package,
    params::Identity,
    render::{Demand, Input, render},
    sources::Project,
};

pub struct Request<'a> {
    pub site: &'a Site,
    pub package: &'a Package,
    pub platform: &'a PlatformSpec,
    pub world: &'a World,
    pub view: View<'a>,
    /// The values that the Site was last applied with.
    pub previous: &'a JsonMap,
}

impl Request<'_> {
    fn owner(&self) -> Option<&str> {
        self.site.spec.owner.as_ref().map(|owner| owner.username.as_str())
    }

    fn project(&self) -> Project {
        let (client, namespace) = (self.view.cluster.client.clone(), self.view.namespace().to_owned());
        Project { client, namespace, owner: self.owner().map(str::to_owned), platform: self.platform.clone() }
    }
}

/// What a Site should have.
pub struct Plan {
    pub objects: Vec<(ObjectId, Json)>,
    /// The first object that the template wrote, which a form's `list` columns describe.
    pub first: Option<ObjectId>,
    pub volumes: Volumes,
    pub ports: PortPlan,
    /// What `resource_definitions` says that the Site takes.
    pub declared: Option<Demand>,
    pub estimate: Estimate,
    /// Both without hidden values.
    pub parameters: JsonMap,
    pub outputs: JsonMap,
    /// The hidden values that even the Site's spec does not show.
    pub from_secrets: Mask,
}

/// Hidden values go into `mask` as soon as they are known, so that it covers the fault too.
pub async fn plan(request: &Request<'_>, mask: &mut Mask) -> Result<Plan, Fault> {
    let Request { package, platform, view, .. } = *request;
    let failed = |faults| Fault::all(Reason::RenderFailed, faults);
    let identity = Identity {
        site_name: view.site.name.to_string(),
        site_id: request.site.metadata.uid.clone().unwrap_or_default(),
        project_name: view.namespace().to_owned(),
    };
    let schema = package.schema(&identity).map_err(failed)?;
    let resolved = resolve::resolve(request, &schema, &identity, mask).await?;
    let input = Input {
        package,
        schema: &schema,
        identity: &identity,
        values: &resolved.values,
        flavors: &resolved.flavors,
        platform,
    };
    let mut rendered = render(&input).map_err(failed)?;
    let hidden = |name: &str| resolved.from_secrets.contains(name) || schema.is_hidden(name);
    disclosure::withhold(&input, &mut rendered, &hidden, mask)?;

    let declared = Demand::declared(&input).map_err(failed)?;
    let mut of_pods = Demand::default();
    rendered.objects.iter().for_each(|object| of_pods.add(&Demand::of_object(&object.id, &object.body)));
    let volumes = Volumes::check(request, &input, &rendered.objects).await?;
    let mut from_secrets = Mask::default();
    resolved
        .from_secrets
        .iter()
        .filter_map(|name| resolved.values.get(name))
        .for_each(|value| from_secrets.hide(value));
    let generated = resolved.generated.into_manifest(&identity, &rendered.objects, volumes.holds_data)?;
    Ok(Plan {
        first: rendered.objects.first().map(|object| object.id.clone()),
        objects: generated
            .into_iter()
            .chain(rendered.objects.into_iter().map(|object| (object.id, object.body)))
            .collect(),
        volumes,
        ports: resolved.ports,
        estimate: of_pods.or_declared(declared.as_ref()).estimate(&platform.gpu.resource),
        declared,
        parameters: resolved.values.into_iter().filter(|(name, _)| !hidden(name)).collect(),
        outputs: rendered.outputs,
        from_secrets,
    })
}
