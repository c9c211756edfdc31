//! One case: a Site, and what must come of it.

use anyhow::{bail, ensure};
use serde::Deserialize;
use serde_json::json;

use super::comparison::{diff, part_like};
use crate::cli::author::offline::Given;
use crate::core::api::{Json, JsonMap, text_of};
use crate::core::lint::mismatches_of_ours;
use crate::core::package::Package;
use crate::core::params::canonical_name;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    #[serde(default)]
    site: JsonMap,
    /// As `gsp render --set`.
    #[serde(default)]
    set: JsonMap,
    /// As `gsp render -f`.
    #[serde(default)]
    given: Vec<Json>,
    objects: Option<Vec<Json>>,
    #[serde(default)]
    contains: Vec<JsonMap>,
    #[serde(default)]
    absent: Vec<String>,
    #[serde(default)]
    outputs: JsonMap,
    refused: Option<String>,
}

pub struct Made {
    objects: Vec<Json>,
    outputs: Json,
}

/// Or the words of the refusal.
pub type Outcome = Result<Made, String>;

fn id(object: &Json) -> String {
    format!("{}/{}", text_of(&object["kind"]), text_of(&object["metadata"]["name"]))
}

impl Case {
    pub fn read(mut written: Json) -> anyhow::Result<Self> {
        // The key alone asks `--update` to fill it in.
        if let Some(objects @ Json::Null) = written.get_mut("objects") {
            *objects = json!([]);
        }
        let case: Self = serde_json::from_value(written)?;
        let expects_objects =
            case.objects.is_some() || !(case.contains.is_empty() && case.absent.is_empty() && case.outputs.is_empty());
        ensure!(
            expects_objects != case.refused.is_some(),
            "a case has either `refused`, or any of `objects`, `contains`, `absent` and `outputs`"
        );
        ensure!(case.absent.iter().all(|id| id.contains('/')), "write each item of `absent` as Kind/name");
        ensure!(
            case.refused.as_ref().is_none_or(|words| !words.trim().is_empty()),
            "`refused` needs some words of the refusal"
        );
        Ok(case)
    }

    /// It fails if the case itself is wrong, so that this never passes for a refusal.
    pub fn render(&self, package: &Package) -> anyhow::Result<Outcome> {
        let mut site = json!({"apiVersion": "gsp.io/v1alpha1", "kind": "Site", "metadata": {}, "spec": {}});
        site.as_object_mut().into_iter().for_each(|fields| fields.extend(self.site.clone()));
        if let Some((_, mismatch)) = mismatches_of_ours(&site).first() {
            bail!("in `site`, {mismatch}");
        }
        site["spec"]["templateRef"] = json!({"name": "tested"});
        let mut given = Given::default();
        for document in self.given.iter().chain([&site]) {
            ensure!(given.add(document)?, "`given` takes GspFlavors, GspKinds and a GspPlatform");
        }
        let assignments: Vec<_> = self.set.iter().map(|(name, value)| (canonical_name(name), text_of(value))).collect();
        let rendered = match given.render(package, &assignments) {
            Ok(Ok(offline)) => offline.rendered,
            Ok(Err(faults)) => return Ok(Err(faults.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))),
            Err(refusal) => return Ok(Err(format!("{refusal:#}"))),
        };
        let stack =
            rendered.stack.map(|it| json!({"kind": "Stack", "metadata": {"name": "stack"}, "spec": it.request()}));
        let objects = rendered.objects.into_iter().map(|object| object.body).chain(stack).collect();
        Ok(Ok(Made { objects, outputs: rendered.outputs.into() }))
    }

    /// Expects the objects that were made from now on. Returns them if they are others than it expected.
    pub fn take_objects(&mut self, outcome: &Outcome) -> Option<Json> {
        let made = &outcome.as_ref().ok()?.objects;
        (self.objects.replace(made.clone()).as_ref() != Some(made)).then(|| made.clone().into())
    }

    pub fn failures(&self, outcome: &Outcome) -> Vec<String> {
        let made = match (outcome, &self.refused) {
            (Err(refusal), Some(words)) if refusal.contains(words) => return Vec::new(),
            (Err(refusal), Some(words)) => return vec![format!("the refusal does not say {words:?}: {refusal}")],
            (Err(refusal), None) => return vec![format!("it was refused: {refusal}")],
            (Ok(_), Some(words)) => return vec![format!("it was not refused with {words:?}")],
            (Ok(made), None) => made,
        };
        let ids: Vec<_> = made.objects.iter().map(id).collect();
        let mut failures = Vec::from_iter(
            self.objects.as_ref().and_then(|all| diff("the objects", &json!(all), &json!(made.objects))),
        );
        for expected in self.contains.iter().map(|fields| json!(fields)) {
            failures.extend(match made.objects.iter().find(|object| id(object) == id(&expected)) {
                Some(object) => diff(&id(object), &expected, &part_like(&expected, object)),
                None => Some(format!("there is no {}; there are: {}", id(&expected), ids.join(", "))),
            });
        }
        failures.extend(
            self.absent
                .iter()
                .filter(|id| ids.iter().any(|made| made.eq_ignore_ascii_case(id)))
                .map(|id| format!("{id} is not absent")),
        );
        let outputs = json!(self.outputs);
        failures.extend(diff("the outputs", &outputs, &part_like(&outputs, &made.outputs)));
        failures
    }
}
