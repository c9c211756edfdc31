//! `gsp render`.

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use serde_json::json;

use super::{findings, output};
use crate::{
    api::{GspPlatform, Json, JsonMap, Site},
    jinja::yaml,
    lint::offline_value,
    package::{Package, PackageFiles, read_text},
    params::{Automatic, Identity, Schema, canonical_name},
    render::{Input, project_volume, render},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder, a .gsp archive or a template manifest
    package: PathBuf,
    /// A parameter's value, with JSON for a list or a map. It may be an automatic one, `site_name` or `project_name`
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = assignment)]
    assignments: Vec<(String, String)>,
    /// A file with a Site or a platform; - is standard input
    #[arg(short, long = "filename", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// JSON is one v1 List
    #[arg(short, long, value_enum, default_value_t = Format::Yaml)]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Yaml,
    Json,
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
    let values = given.values(&schema, &identity, &arguments.assignments)?;
    let rendered =
        render(&Input { package: &package, schema: &schema, identity: &identity, values: &values }).map_err(failed)?;
    let objects: Vec<_> = rendered.objects.into_iter().map(|object| object.body).collect();
    match arguments.output {
        Format::Yaml => output::yaml(&objects),
        Format::Json => output::json(&json!({"apiVersion": "v1", "kind": "List", "items": objects})),
    }
}

/// What the `-f` files hold.
#[derive(Default)]
struct Given {
    site: Option<Site>,
    platform: Option<GspPlatform>,
}

impl Given {
    fn read(paths: &[PathBuf]) -> anyhow::Result<Self> {
        let mut given = Self::default();
        for path in paths {
            let name = path.to_string_lossy();
            let documents = yaml::load_file(&name, &read_text(path)?)?;
            let used = documents
                .iter()
                .map(|document| given.add(document))
                .collect::<Result<Vec<_>, _>>()
                .with_context(|| name.to_string())?;
            ensure!(used.contains(&true), "{name} holds no Site and no GspPlatform");
        }
        Ok(given)
    }

    /// Returns whether the document was of use.
    fn add(&mut self, document: &Json) -> anyhow::Result<bool> {
        let text = document.to_string();
        match document["kind"].as_str() {
            Some("Site") if self.site.is_some() => bail!("only one Site can be rendered at a time"),
            Some("Site") => self.site = Some(serde_json::from_str(&text).context("the Site is not valid")?),
            Some("GspPlatform") => {
                self.platform = Some(serde_json::from_str(&text).context("the GspPlatform is not valid")?);
            }
            _ => return Ok(false),
        }
        Ok(true)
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
            accepted.take(parameter, &value.unwrap_or_else(|| offline_value(automatic, identity, index).into()));
            if let (Automatic::ProjectVolume, Some(platform)) = (automatic, &self.platform) {
                accepted.faults.extend(project_volume(&platform.spec, &identity.project_name).err());
            }
        }
        ensure!(accepted.faults.is_empty(), "the values do not fit the package:\n  {}", accepted.faults.join("\n  "));
        Ok(accepted.values)
    }
}
