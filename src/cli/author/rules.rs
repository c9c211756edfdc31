//! The `GspKind`s and CRDs that `-f` gives to a command that has no cluster.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use kube::ResourceExt;

use crate::core::api::{GspKind, Json};
use crate::core::jinja::yaml;
use crate::core::kinds::{Rules, faults_of};
use crate::core::lint::mismatches_of_ours;
use crate::core::package::read_text;

pub fn documents(path: &Path) -> anyhow::Result<Vec<Json>> {
    Ok(yaml::load_manifests(&path.to_string_lossy(), &read_text(path)?)?)
}

/// Refuses what the API server or the operator would.
pub fn checked(document: &Json) -> anyhow::Result<GspKind> {
    let kind: GspKind = serde_json::from_str(&document.to_string()).context("the GspKind is not valid")?;
    let faults: Vec<_> =
        mismatches_of_ours(document).into_iter().map(|(_, message)| message).chain(faults_of(&kind)).collect();
    ensure!(faults.is_empty(), "GspKind {} is not valid:\n  {}", kind.name_any(), faults.join("\n  "));
    Ok(kind)
}

pub fn of(kinds: &[GspKind]) -> Rules {
    let mut rules = Rules::default();
    rules.publish(kinds);
    rules
}

pub fn read(paths: &[PathBuf]) -> anyhow::Result<(Rules, Vec<Json>)> {
    let (mut kinds, mut crds) = (Vec::new(), Vec::new());
    for path in paths {
        let documents = documents(path)?;
        let given = documents.iter().filter(|document| document["kind"] == "GspKind").map(checked);
        let given = given.collect::<Result<Vec<_>, _>>().with_context(|| path.display().to_string())?;
        let defined: Vec<_> = documents.into_iter().filter(|it| it["kind"] == "CustomResourceDefinition").collect();
        ensure!(given.len() + defined.len() > 0, "{} holds no GspKind or CustomResourceDefinition", path.display());
        crds.extend(defined);
        kinds.extend(given);
    }
    Ok((of(&kinds), crds))
}
