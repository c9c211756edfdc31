//! `gsp pack`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::json;

use super::findings;
use crate::cli::output;
use crate::core::api::{Json, names};
use crate::core::package::{Package, PackageFiles};

/// Client-side apply keeps a copy of the object in an annotation, and annotations may not pass this.
const ANNOTATION_BYTES: usize = 256 << 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder, a .gsp archive or a template manifest
    package: PathBuf,
    /// The template's name [default: `name` in metadata.yaml, or the folder's]
    #[arg(long)]
    name: Option<String>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let path = &arguments.package;
    let source = PackageFiles::open(path)?;
    let (reading, settings) = findings::lint_and_show(path, &source, None, &[]);
    let package = reading.package.with_context(|| format!("the package {} has errors", path.display()))?;
    let name = arguments.name.clone().unwrap_or_else(|| default_name(path, &source, &package));
    let is_name = name.len() <= 63 && name.split('.').all(|part| !part.is_empty() && names::slug(part) == part);
    ensure!(
        is_name,
        "{name:?} cannot name a template; give --name with up to 63 lower-case letters, digits and hyphens"
    );
    let mut spec = source.manifest.as_ref().map_or_else(|| settings.into(), |manifest| manifest["spec"].clone());
    spec["files"] = json!(*package.files);
    let manifest =
        json!({"apiVersion": "gsp.io/v1alpha1", "kind": "GspTemplate", "metadata": {"name": name}, "spec": spec});
    for file in &source.left_out {
        eprintln!("note: {file} is not text, and is left out");
    }
    if manifest.to_string().len() > ANNOTATION_BYTES {
        eprintln!(
            "warning: the template is past 256 KiB; apply it with `kubectl apply --server-side`, or Argo CD's ServerSideApply=true"
        );
    }
    output::yaml(&[manifest])
}

fn default_name(path: &Path, source: &PackageFiles, package: &Package) -> String {
    if let Some(Json::String(name)) = source.manifest.as_ref().map(|manifest| &manifest["metadata"]["name"]) {
        return name.clone();
    }
    let path = path.canonicalize().unwrap_or_default();
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let of_file = [".gsp", ".tgz", ".tar.gz"].iter().find_map(|ending| file.strip_suffix(ending)).unwrap_or(&file);
    package
        .metadata
        .name
        .as_deref()
        .map(names::slug)
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| names::slug(of_file))
}
