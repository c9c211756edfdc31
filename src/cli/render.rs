//! `gsp render`.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, bail, ensure};
use serde_json::json;

use super::{findings, output, rules};
use crate::{
    api::{GspFlavor, GspKind, GspPlatform, Json, JsonMap, Message, Site},
    lint::offline_value,
    package::{Package, PackageFiles},
    params::{Automatic, Identity, Schema, Shape, canonical_name},
    render::{Demand, Flavors, Input, estimate, project_volume, render},
    sources::flavors::answers_to,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder, a .gsp archive or a template manifest
    package: PathBuf,
    /// A parameter's value, with JSON for a list or a map. It may be an automatic one, `site_name` or `project_name`
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    assignments: Vec<(String, String)>,
    /// A file with a Site, flavors, a platform or GspKinds; - is standard input
    #[arg(short, long = "filename", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// JSON is one v1 List, or for a vm package, Heat's request. The estimate is what the Site takes from a quota
    #[arg(short, long, value_enum, default_value_t = Format::Yaml)]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Yaml,
    Json,
    Estimate,
}

pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("write it as NAME=VALUE")?;
    Ok((canonical_name(name), value.to_owned()))
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let path = &arguments.package;
    let files = PackageFiles::open(path)?.files;
    let package = findings::usable(path, &files, Package::read(&files))?;
    let given = Given::read(&arguments.files)?;
    let identity = given.identity(&arguments.assignments);
    let failed = |faults: Vec<_>| {
        findings::show(path, &files, &faults);
        anyhow::anyhow!("the package {} does not render", path.display())
    };
    let schema = package.schema(&identity).map_err(failed)?;
    let mut values = given.values(&schema, &identity, &arguments.assignments)?;
    let flavors = &given.chosen_flavors(&schema, &mut values)?;
    let platform = &given.platform.map(|platform| platform.spec).unwrap_or_default();
    let input = Input { package: &package, schema: &schema, identity: &identity, values: &values, flavors, platform };
    let rendered = render(&input).map_err(failed)?;
    let objects: Vec<_> = rendered.objects.iter().map(|object| object.body.clone()).collect();
    match (arguments.output, rendered.stack) {
        (Format::Yaml, Some(stack)) => output::yaml(&[stack.request()]),
        (Format::Json, Some(stack)) => output::json(&stack.request()),
        (Format::Estimate, Some(_)) => bail!("only OpenStack knows what a stack takes"),
        (Format::Estimate, None) => {
            let declared = Demand::declared(&input).map_err(failed)?;
            output::line(estimate(&input, &rendered.objects, declared.as_ref(), &rules::of(&given.kinds)).to_string())
        }
        (Format::Yaml, None) => output::yaml(&objects),
        (Format::Json, None) => output::json(&json!({"apiVersion": "v1", "kind": "List", "items": objects})),
    }
}

/// What the `-f` files hold.
#[derive(Default)]
struct Given {
    site: Option<Site>,
    flavors: Vec<Arc<GspFlavor>>,
    platform: Option<GspPlatform>,
    kinds: Vec<GspKind>,
}

impl Given {
    fn read(paths: &[PathBuf]) -> anyhow::Result<Self> {
        let mut given = Self::default();
        for path in paths {
            let name = path.to_string_lossy();
            let documents = rules::documents(path)?;
            let used = documents
                .iter()
                .map(|document| given.add(document))
                .collect::<Result<Vec<_>, _>>()
                .with_context(|| name.to_string())?;
            ensure!(used.contains(&true), "{name} holds no Site, GspFlavor, GspPlatform or GspKind");
        }
        Ok(given)
    }

    /// Returns whether the document was of use.
    fn add(&mut self, document: &Json) -> anyhow::Result<bool> {
        let text = document.to_string();
        match document["kind"].as_str() {
            Some("Site") if self.site.is_some() => bail!("only one Site can be rendered at a time"),
            Some("Site") => self.site = Some(serde_json::from_str(&text).context("the Site is not valid")?),
            Some("GspFlavor") => self.flavors.push(serde_json::from_str(&text).context("the GspFlavor is not valid")?),
            Some("GspPlatform") => {
                self.platform = Some(serde_json::from_str(&text).context("the GspPlatform is not valid")?);
            }
            Some("GspKind") => self.kinds.push(rules::checked(document)?),
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// A flavor that no file defines is taken as given, and has only its name.
    fn chosen_flavors(&self, schema: &Schema, values: &mut JsonMap) -> anyhow::Result<Flavors> {
        let mut chosen = Flavors::new();
        for (name, value) in values.iter_mut().filter(|(name, _)| schema.parameters[*name].shape() == Shape::Flavor) {
            let mut named = self.flavors.iter().filter(|flavor| answers_to(flavor, value.as_str().unwrap_or_default()));
            let Some(flavor) = named.next() else { continue };
            ensure!(named.next().is_none(), "parameter `{name}`: {value} names several flavors");
            let object = flavor.metadata.name.clone().unwrap_or_default();
            *value = object.as_str().into();
            chosen.insert(object, flavor.spec.clone());
        }
        Ok(chosen)
    }

    fn identity(&self, assignments: &[(String, String)]) -> Identity {
        let metadata = self.site.as_ref().map(|site| site.metadata.clone()).unwrap_or_default();
        let set = |wanted: &str| assignments.iter().rfind(|(name, _)| name == wanted).map(|(_, value)| value.clone());
        let example = Identity::example();
        Identity {
            site_name: set("site_name").or(metadata.name).unwrap_or(example.site_name),
            site_id: set("site_id").or(metadata.uid).unwrap_or(example.site_id),
            project_name: set("project_name").or(metadata.namespace).unwrap_or(example.project_name),
        }
    }

    fn values(
        &self,
        schema: &Schema,
        identity: &Identity,
        assignments: &[(String, String)],
    ) -> anyhow::Result<JsonMap> {
        let mut chosen = self.site.as_ref().map(|site| site.spec.parameters()).transpose()?.unwrap_or_default();
        for source in self.site.iter().flat_map(|site| &site.spec.parameters_from) {
            let name = canonical_name(&source.name);
            ensure!(
                assignments.iter().any(|(set, _)| *set == name),
                "parameter `{name}` comes from a Secret; give it with --set {name}=VALUE"
            );
        }
        let owner = self.site.as_ref().and_then(|site| site.spec.owner.as_ref());
        let mut automatic_values = JsonMap::new();
        for (name, value) in assignments {
            match schema.parameters.get(name) {
                Some(parameter) if parameter.automatic().is_some() => {
                    drop(automatic_values.insert(name.clone(), value.as_str().into()));
                }
                None if Identity::NAMES.contains(&name.as_str()) => {}
                _ => {
                    chosen.retain(|written, _| canonical_name(written) != *name);
                    chosen.insert(name.clone(), value.as_str().into());
                }
            }
        }
        let mut accepted = schema.accept(&chosen, identity);
        for (index, parameter) in schema.parameters.values().enumerate() {
            let Some(automatic) = parameter.automatic() else { continue };
            let value = automatic_values.remove(&parameter.name).or_else(|| accepted.values.remove(&parameter.name));
            if parameter.retired && value.is_none() {
                continue;
            }
            let value = value.or_else(|| match automatic {
                Automatic::Url => {
                    self.platform.as_ref()?.spec.portal.as_ref()?.app_url(&identity.host_label()).map(Json::from)
                }
                Automatic::OwnerName => Some(owner?.username.as_str().into()),
                Automatic::OwnerId => owner?.id.as_deref().map(Json::from),
                Automatic::PublicIp => {
                    self.platform.as_ref()?.spec.public_ips.first().map(|address| address.as_str().into())
                }
                _ => None,
            });
            accepted.take(parameter, &value.unwrap_or_else(|| offline_value(automatic, identity, index).into()));
            if let (Automatic::ProjectVolume, Some(platform)) = (automatic, &self.platform) {
                accepted.faults.extend(project_volume(&platform.spec, &identity.project_name).err().map(Message::from));
            }
        }
        ensure!(
            accepted.faults.is_empty(),
            "the values do not fit the package:\n  {}",
            Message::join(&accepted.faults, "\n  ")
        );
        Ok(accepted.values)
    }
}
