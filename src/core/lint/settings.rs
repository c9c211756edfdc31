//! A template's settings, such as `rollout`. One that is misplaced or misspelt would do nothing, and could open it to all.

use std::sync::LazyLock;

use serde_json::json;

use super::schemas::Schemas;
use crate::core::api::{Diagnostic, Files, GspTemplate, Json, JsonMap, Place, crds, near_miss};
use crate::core::jinja::{line_at, yaml};
use crate::core::package::{FORMS, METADATA, SETTINGS, SITE};

const KEYS: [&str; 6] =
    ["namespaceSelector", "reachableFrom", "siteDefaults", "rollout", "serviceAccountName", "revisionHistoryLimit"];

pub fn misplaced(files: &Files) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for file in [METADATA, SITE, FORMS] {
        for (number, line) in (1..).zip(files.get(file).into_iter().flat_map(|text| text.lines())) {
            if let Some((key, _)) = line.split_once(':').filter(|(key, _)| KEYS.contains(key)) {
                findings
                    .push(Place::new(file, number).warning(format!("`{key}` does nothing here; put it in {SETTINGS}")));
            }
        }
    }
    for name in KEYS.into_iter().chain([SETTINGS]).filter(|name| files.contains_key(*name)) {
        findings.push(Place::file(name).warning("this does nothing among `files`; its place is the template's `spec`"));
    }
    let is_near = |name: &&String| {
        *name != SETTINGS && name.to_lowercase().starts_with("gsp") && near_miss(name, [SETTINGS]).is_some()
    };
    findings.extend(
        files.keys().filter(is_near).map(|name| Place::file(name).warning(format!("did you mean {SETTINGS}?"))),
    );
    findings
}

/// Each field of one of our own kinds that its schema lacks, or that has the wrong type.
pub fn mismatches_of_ours(object: &Json) -> Vec<(Vec<String>, String)> {
    static OURS: LazyLock<Vec<Json>> = LazyLock::new(|| crds().iter().map(|crd| json!(crd)).collect());
    Schemas::new(&OURS).mismatches(object).into_iter().map(|it| (it.path, it.message)).collect()
}

/// The fields of `spec` that the text of `gsptemplate.yaml` gives.
pub fn read_settings(text: &str) -> Result<JsonMap, Vec<Diagnostic>> {
    let fault = |offset, message: String| Place::new(SETTINGS, line_at(text, offset)).error(message);
    let documents = yaml::load(text).map_err(|error| vec![fault(error.offset, error.message)])?;
    let (node, written) = match documents.as_slice() {
        [] => return Ok(JsonMap::new()),
        [node] if node.map().is_some_and(|keys| !["files", "spec"].iter().any(|key| keys.contains_key(*key))) => {
            (node, node.to_json())
        }
        [.., last] => return Err(vec![fault(last.offset, format!("write one map with any of: {}", KEYS.join(", ")))]),
    };
    let mut template = json!({"apiVersion": "gsp.io/v1alpha1", "kind": "GspTemplate", "metadata": {}, "spec": written});
    template["spec"]["files"] = json!({});
    let place = |(path, message): (Vec<String>, String)| {
        fault(node.offset_of(path.get(1..).unwrap_or_default(), &written), message.replacen("`spec.", "`", 1))
    };
    let mut faults: Vec<_> = mismatches_of_ours(&template).into_iter().map(place).collect();
    if let Some(error) = serde_json::from_value::<GspTemplate>(template).err().filter(|_| faults.is_empty()) {
        faults.push(Place::file(SETTINGS).error(error.to_string()));
    }
    if faults.is_empty() { Ok(written.as_object().cloned().unwrap_or_default()) } else { Err(faults) }
}
