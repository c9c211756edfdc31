//! `gsp render`.

use std::path::PathBuf;

use anyhow::bail;
use serde_json::json;

use super::{
    findings,
    offline::{Given, Offline},
};
use crate::cli::output;
use crate::core::package::{Package, PackageFiles};
use crate::core::params::canonical_name;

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
    let failed = |faults: Vec<_>| {
        findings::show(path, &files, &faults);
        anyhow::anyhow!("the package {} does not render", path.display())
    };
    let Offline { rendered, estimate } =
        Given::read(&arguments.files)?.render(&package, &arguments.assignments)?.map_err(failed)?;
    let objects: Vec<_> = rendered.objects.into_iter().map(|object| object.body).collect();
    match (arguments.output, rendered.stack) {
        (Format::Yaml, Some(stack)) => output::yaml(&[stack.request()]),
        (Format::Json, Some(stack)) => output::json(&stack.request()),
        (Format::Estimate, Some(_)) => bail!("only OpenStack knows what a stack takes"),
        (Format::Estimate, None) => output::line(estimate.map_err(failed)?.to_string()),
        (Format::Yaml, None) => output::yaml(&objects),
        (Format::Json, None) => output::json(&json!({"apiVersion": "v1", "kind": "List", "items": objects})),
    }
}
