//! The `GspKind`s and CRDs that `-f` gives to a command that has no cluster.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use kube::ResourceExt;

use crate::{
    api::{GspKind, Json},
    jinja::yaml,
    kinds::{Rules, faults_of},
    package::read_text,
};

pub fn documents(path: &Path) -> anyhow::Result<Vec<Json>> {
    Ok(yaml::load_manifests(&path.to_string_lossy(), &read_text(path)?)?)
}

/// Refuses what the API server or the operator would.
pub fn checked(document: &Json) -> anyhow::Result<GspKind> {
    let (text, mut unknown) = (document.to_string(), Vec::new());
    let kind: GspKind = serde_json::from_str(&text).context("the GspKind is not valid")?;
    unknown_fields(&document["spec"], &serde_json::json!(kind.spec), "spec", &mut unknown);
    let faults = [unknown, faults_of(&kind)].concat();
    ensure!(faults.is_empty(), "GspKind {} is not valid:\n  {}", kind.name_any(), faults.join("\n  "));
    Ok(kind)
}

/// What was written and did not survive being read. A value that is only the default does not either.
fn unknown_fields(written: &Json, read: &Json, path: &str, found: &mut Vec<String>) {
    for (key, value) in written.as_object().into_iter().flatten() {
        let is_default = [Json::Null, false.into(), serde_json::json!([]), serde_json::json!({})].contains(value);
        match &read[key] {
            Json::Null if !is_default => found.push(format!("there is no field {path}.{key}")),
            inner => unknown_fields(value, inner, &format!("{path}.{key}"), found),
        }
    }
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
