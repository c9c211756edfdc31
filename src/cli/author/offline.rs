//! Renders a Site without a cluster, from files and made-up values.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, bail, ensure};

use super::rules;
use crate::cluster::sources::flavors::answers_to;
use crate::core::api::{Diagnostic, Estimate, GspFlavor, GspKind, GspPlatform, Json, JsonMap, Message, Site};
use crate::core::lint::{made_up_outputs, offline_value};
use crate::core::package::Package;
use crate::core::params::{Automatic, Identity, Schema, Shape, canonical_name};
use crate::core::render::{
    Demand, DeviceClaims, Flavors, Input, Rendered, UsedOutputs, estimate, project_volume, render, withhold_offline,
};

pub struct Offline {
    pub rendered: Rendered,
    pub estimate: Result<Estimate, Vec<Diagnostic>>,
}

/// Takes out the assignments that are a used Site's outputs, as `database.outputs.url` is.
fn with_outputs(mut used: UsedOutputs, assignments: &[(String, String)]) -> (UsedOutputs, Vec<(String, String)>) {
    let mut others = assignments.to_vec();
    others.retain(|(name, value)| {
        let output = name.split_once(".outputs.").and_then(|(site, output)| Some((used.get_mut(site)?, output)));
        output.map(|(outputs, output)| outputs.insert(output.to_owned(), value.as_str().into())).is_none()
    });
    (used, others)
}

/// What the `-f` files hold.
#[derive(Default)]
pub struct Given {
    site: Option<Site>,
    flavors: Vec<Arc<GspFlavor>>,
    platform: Option<GspPlatform>,
    kinds: Vec<GspKind>,
}

impl Given {
    pub fn read(paths: &[PathBuf]) -> anyhow::Result<Self> {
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
    pub fn add(&mut self, document: &Json) -> anyhow::Result<bool> {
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

    /// The outer error is about the values, and the inner about the package.
    pub fn render(
        &self,
        package: &Package,
        assignments: &[(String, String)],
    ) -> anyhow::Result<Result<Offline, Vec<Diagnostic>>> {
        let identity = &self.identity(assignments);
        let schema = &match package.schema(identity) {
            Ok(schema) => schema,
            Err(faults) => return Ok(Err(faults)),
        };
        let (used, assignments) = &with_outputs(made_up_outputs(package, schema), assignments);
        let mut values = self.values(schema, identity, assignments)?;
        let flavors = &self.chosen_flavors(schema, &mut values)?;
        let platform = &self.platform.as_ref().map(|platform| platform.spec.clone()).unwrap_or_default();
        let input = Input { package, schema, identity, values: &values, flavors, used, platform };
        let mut rendered = match render(&input) {
            Ok(rendered) => rendered,
            Err(faults) => return Ok(Err(faults)),
        };
        // Only the operator knows the real hidden values, so only it refuses a name that holds one.
        drop(withhold_offline(&input, &mut rendered));
        let estimate = Demand::declared(&input).map(|declared| {
            let rules = rules::of(&self.kinds);
            estimate(
                &input,
                &rendered.objects,
                declared.as_ref(),
                &rules,
                &DeviceClaims::among(&rendered.objects, &rules).0,
            )
        });
        Ok(Ok(Offline { rendered, estimate }))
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
                Automatic::OwnerName => parameter.owner_name(owner.map(|it| it.username.as_str())).map(Json::from),
                Automatic::OwnerId => owner?.id.as_deref().map(Json::from),
                Automatic::PublicIp => {
                    self.platform.as_ref()?.spec.public_ips.first().map(|address| address.as_str().into())
                }
                _ => None,
            });
            accepted
                .take(parameter, &value.unwrap_or_else(|| offline_value(parameter, automatic, identity, index).into()));
            if let (Automatic::ProjectVolume, Some(platform)) = (automatic, &self.platform)
                && platform.spec.project_storage.is_none()
            {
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
