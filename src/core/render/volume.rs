//! A `PersistentVolume` and a claim that can bind only to each other, from the platform's template.

use serde_json::json;

use crate::core::api::{Json, JsonMap, PlatformSpec, names};
use crate::core::jinja::{self, Templates, Value};

pub struct Volume {
    pub volume: Json,
    pub claim: Json,
}

pub fn project_volume(platform: &PlatformSpec, project: &str) -> Result<Volume, String> {
    let values = JsonMap::from_iter([("project_name".to_owned(), project.into())]);
    let spec = volume_spec("spec.ceph.projectVolume", platform.ceph.project_volume.as_deref(), &values)?;
    Ok(Volume::bound(spec, &names::derived("gsp-project", project), project, names::PROJECT_CLAIM))
}

pub fn bucket_volume(platform: &PlatformSpec, project: &str, bucket: &str) -> Result<Volume, String> {
    let values =
        JsonMap::from_iter([("project_name".to_owned(), project.into()), ("bucket".to_owned(), bucket.into())]);
    let spec = volume_spec("spec.ceph.bucketVolume", platform.ceph.bucket_volume.as_deref(), &values)?;
    Ok(Volume::bound(
        spec,
        &names::derived("gsp-bucket", &format!("{project}/{bucket}")),
        project,
        &names::bucket_claim(bucket),
    ))
}

fn volume_spec(field: &str, template: Option<&str>, values: &JsonMap) -> Result<Json, String> {
    let template = template.ok_or_else(|| format!("GspPlatform/default has no {field}; ask the platform's admin"))?;
    let file = format!("GspPlatform/default {field}");
    let templates = Templates::single(&file, template);
    let undeclared = templates.survey(&file).undeclared(&values.keys().map(String::as_str).collect::<Vec<_>>());
    if let Some(fault) = undeclared.first() {
        return Err(fault.to_string());
    }
    let documents = templates.render(&file, &Value::from(jinja::context(values))).map_err(|fault| fault.to_string())?;
    let spec = documents.into_iter().next().map(|node| super::strings::to_json(node, &|_| false));
    spec.filter(|spec| !spec["capacity"]["storage"].is_null() && spec["accessModes"].is_array())
        .ok_or_else(|| format!("{file} must be a PersistentVolume's spec, with capacity.storage and accessModes"))
}

impl Volume {
    fn bound(mut spec: Json, volume: &str, namespace: &str, claim: &str) -> Self {
        spec["persistentVolumeReclaimPolicy"] = "Retain".into();
        // Left out, the claim would be given the default class.
        spec["storageClassName"] = "".into();
        spec["claimRef"] = json!({"namespace": namespace, "name": claim});
        let labels = json!({"app.kubernetes.io/managed-by": names::MANAGER});
        let claim = json!({
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": {"name": claim, "namespace": namespace, "labels": labels},
            "spec": {
                "accessModes": spec["accessModes"],
                // It gets the whole volume whatever it asks for, and a quota charges only what it asks for.
                "resources": {"requests": {"storage": "1"}},
                "storageClassName": "",
                "volumeMode": spec["volumeMode"].as_str().unwrap_or("Filesystem"),
                "volumeName": volume,
            },
        });
        let volume = json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": volume, "labels": labels}, "spec": spec});
        Self { volume, claim }
    }
}
