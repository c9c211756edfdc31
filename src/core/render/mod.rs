//! From a package and values to the final objects. Pure: the operator and `gsp render` run the same code.

mod additions;
mod claims;
mod constants;
pub mod datasets;
mod demand;
mod devices;
mod disclosure;
mod documents;
mod entrances;
mod estimate;
mod exposure;
mod flavor;
mod footprint;
mod gpu_variables;
mod heat;
mod heat_files;
mod manifest;
mod numbers;
mod peak;
mod places;
mod pod_additions;
mod pod_demand;
mod pods;
mod project_paths;
pub mod references;
mod relations;
mod shorthands;
mod stack;
pub mod steering;
mod strings;
mod volume;

use std::collections::{HashMap, HashSet};

pub use claims::{claim_templates, claims_of};
pub use constants::{Varying, constants, members_values};
pub use demand::{Demand, PodClass, resource_named};
pub use devices::DeviceClaims;
pub use disclosure::{revealable, withhold, withhold_offline};
pub use estimate::estimate;
pub use footprint::{Footprint, Placement, PodGroup, can_stop, grace_seconds, is_in_service};
pub use gpu_variables::check_gpu_variables;
pub use manifest::Manifest;
pub use peak::{peak_pods, uncounted};
pub use places::Places;
pub use pod_additions::{PodAdditions, pod_labels};
pub use pod_demand::PodDefaults;
pub use pods::{containers, objects_used_by, pods};
pub use project_paths::{SITE_NAME, is_open_ended, path_choosers};
pub use relations::{config_digest, configs_of, contents_digest};
pub use stack::{Need, Stack, each_map};
pub use volume::{Volume, bucket_volume, dataset_volume, project_volume, project_volume_name, provisioned_claim};

use crate::core::api::{
    Diagnostic, Entrance, Exposure, FlavorSpec, Json, JsonMap, Place, PlatformSpec, Severity, limits,
};
use crate::core::jinja::{self, Named, SourceMap, Value};
use crate::core::package::{ContainerType, Package, SITE};
use crate::core::params::{Identity, Schema, Shape};

/// The flavors that the values name, by their objects' names.
pub type Flavors = HashMap<String, FlavorSpec>;

/// The outputs of each Site that the values name, by the parameter that names it.
pub type UsedOutputs = HashMap<String, JsonMap>;

pub struct Input<'a> {
    pub package: &'a Package,
    pub schema: &'a Schema,
    pub identity: &'a Identity,
    pub values: &'a JsonMap,
    pub flavors: &'a Flavors,
    pub used: &'a UsedOutputs,
    pub platform: &'a PlatformSpec,
}

pub struct Rendered {
    /// In the order in which the template wrote them.
    pub objects: Vec<Manifest>,
    pub outputs: JsonMap,
    pub exposure: Option<Exposure>,
    pub entrances: Vec<Entrance>,
    /// For a `vm` package. Its outputs have no values until Heat has run it.
    pub stack: Option<Stack>,
}

/// A fault at a byte of the rendered text.
struct Flaw {
    offset: usize,
    severity: Severity,
    message: String,
}

impl Flaw {
    /// The text is not what a template must write.
    fn malformed(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, severity: Severity::Error, message: message.into() }
    }

    /// The text is well formed, but this Site cannot have it.
    fn refused(offset: usize, message: impl Into<String>) -> Self {
        Self { severity: Severity::Trial, ..Self::malformed(offset, message) }
    }
}

impl Input<'_> {
    pub fn context(&self) -> Value {
        let mut context = jinja::context(self.identity.values().iter().chain(self.values));
        for (parameter, name) in self.values_of(Shape::Flavor) {
            context.insert(parameter.clone(), flavor::value(name.as_str().unwrap_or_default(), self));
        }
        for (parameter, outputs) in self.used {
            if let Some(Json::String(name)) = self.values.get(parameter) {
                let site = Named { name: name.clone(), attributes: Ok(serde_json::json!({"outputs": outputs})) };
                context.insert(parameter.clone(), site.into_value());
            }
        }
        Value::from(context)
    }

    pub fn values_of(&self, shape: Shape) -> impl Iterator<Item = (&String, &Json)> {
        self.values.iter().filter(move |(name, _)| {
            self.schema.parameters.get(*name).is_some_and(|parameter| parameter.shape() == shape)
        })
    }

    pub fn source_map(&self) -> SourceMap {
        self.package.templates.source_map(SITE, &self.context())
    }
}

pub fn render(input: &Input) -> Result<Rendered, Vec<Diagnostic>> {
    let whole_file = |message: String| vec![Place::file(SITE).finding(Severity::Trial, message)];
    let documents = input.package.templates.render(SITE, &input.context()).map_err(|fault| vec![fault])?;
    if input.package.metadata.container_type == ContainerType::Vm {
        return heat::render(input, &documents);
    }
    let mut flaws = Vec::new();
    let (nodes, outputs) = documents::split(documents, input.package.metadata.template_version, &mut flaws);
    if nodes.len() > limits::RENDERED_OBJECTS {
        return Err(whole_file(format!(
            "{} objects are past the limit of {} from one render",
            nodes.len(),
            limits::RENDERED_OBJECTS
        )));
    }
    let mut objects: Vec<_> = nodes
        .into_iter()
        .filter_map(|node| Manifest::build(node, input).map_err(|flaw| flaws.push(flaw)).ok())
        .collect();
    objects.extend(
        flavor::claim_templates(&objects, input).into_iter().filter_map(|it| it.map_err(|flaw| flaws.push(flaw)).ok()),
    );
    let mut seen = HashSet::new();
    let repeated = objects.iter().filter(|object| !seen.insert(&object.id));
    flaws.extend(repeated.map(|object| Flaw::refused(object.offset, format!("{} is rendered twice", object.id))));
    if flaws.is_empty() {
        relations::connect(&mut objects, &mut flaws);
    }
    let exposure = exposure::find(&objects, input.identity).map_err(|flaw| flaws.push(flaw)).unwrap_or_default();
    let entrances = entrances::find(&objects, &mut flaws);
    if !flaws.is_empty() {
        let source_map = input.source_map();
        return Err(flaws
            .into_iter()
            .map(|flaw| source_map.place(flaw.offset).finding(flaw.severity, flaw.message))
            .collect());
    }
    if objects.is_empty() {
        return Err(whole_file("the template renders no objects".into()));
    }
    if Json::Object(outputs.clone()).to_string().len() > limits::PARAMETER_BYTES {
        return Err(whole_file("the outputs are past the limit of 128 KiB".into()));
    }
    Ok(Rendered { objects, outputs, exposure, entrances, stack: None })
}

#[cfg(test)]
mod tests;
