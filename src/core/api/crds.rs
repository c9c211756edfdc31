//! The `CustomResourceDefinition`s, generated from the types.

use kube::CustomResourceExt;
use serde_json::json;

use super::{
    GspFlavor, GspKind, GspMembership, GspPlatform, GspPolicy, GspPool, GspProject, GspQueue, GspReservation,
    GspTemplate, GspTemplateRevision, GspUsage, Json, Site,
};

const STATUS: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/status";

pub fn crds() -> Vec<Json> {
    [
        GspFlavor::crd(),
        GspKind::crd(),
        GspMembership::crd(),
        GspPlatform::crd(),
        GspPolicy::crd(),
        GspPool::crd(),
        GspProject::crd(),
        GspQueue::crd(),
        GspReservation::crd(),
        GspTemplate::crd(),
        GspTemplateRevision::crd(),
        GspUsage::crd(),
        Site::crd(),
    ]
    .into_iter()
    .map(|crd| {
        let mut crd = json!(crd);
        if let Some(status) = crd.pointer_mut(STATUS).filter(|it| it["properties"]["observedGeneration"].is_object()) {
            // Without this, kstatus calls an object Current before the operator has seen it.
            status["default"] = json!({"observedGeneration": -1});
            status["properties"]["observedGeneration"]["default"] = json!(-1);
        }
        drop_null_choices(&mut crd);
        crd
    })
    .collect()
}

/// The fields of this release that the server would drop, by its `OpenAPI` document for our group.
pub fn unserved_fields(document: &Json) -> Vec<String> {
    fn add(ours: &Json, served: &Json, path: &str, found: &mut Vec<String>) {
        let (ours, served) =
            if ours["items"].is_object() { (&ours["items"], &served["items"]) } else { (ours, served) };
        for (name, field) in
            ours["properties"].as_object().into_iter().flatten().filter(|(name, _)| *name != "metadata")
        {
            match &served["properties"][name] {
                Json::Null => found.push(format!("{path}.{name}")),
                served => add(field, served, &format!("{path}.{name}"), found),
            }
        }
    }
    let mut found = Vec::new();
    for crd in crds() {
        let (kind, version) = (crd["spec"]["names"]["kind"].as_str().unwrap_or_default(), &crd["spec"]["versions"][0]);
        // A kind that is absent as a whole is told of by its watch.
        if let Some(served) = document["components"]["schemas"].get(format!("io.gsp.v1alpha1.{kind}")) {
            add(&version["schema"]["openAPIV3Schema"], served, kind, &mut found);
        }
    }
    found
}

/// kubectl's own validation cannot read one.
fn drop_null_choices(schema: &mut Json) {
    if let Some(Json::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    match schema {
        Json::Array(items) => items.iter_mut().for_each(drop_null_choices),
        Json::Object(fields) => fields.values_mut().for_each(drop_null_choices),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn undescribed(schema: &Json, path: &str, found: &mut Vec<String>) {
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let path = format!("{path}.{name}");
            if field["description"].as_str().is_none_or(str::is_empty) {
                found.push(path.clone());
            }
            undescribed(field, &path, found);
            undescribed(&field["items"], &path, found);
        }
    }

    #[test]
    fn every_field_has_a_description() {
        let mut found = Vec::new();
        for crd in crds() {
            let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
            assert!(schema["properties"]["spec"].is_object());
            undescribed(schema, &crd["spec"]["names"]["kind"].to_string(), &mut found);
        }
        assert_eq!(found, Vec::<String>::new());
    }
}
