//! A `PersistentVolume` and a claim that can bind only to each other, for a project, a bucket or a dataset.

use serde_json::json;

use crate::core::api::{Dataset, Json, JsonMap, PlatformSpec, names};
use crate::core::jinja::{self, Templates, Value};

pub struct Volume {
    pub volume: Json,
    pub claim: Json,
}

pub fn project_volume(platform: &PlatformSpec, project: &str) -> Result<Volume, String> {
    let values = JsonMap::from_iter([("project_name".to_owned(), project.into())]);
    let template = platform.ceph.project_volume.as_deref();
    template
        .ok_or("GspPlatform/default has no spec.ceph.projectVolume or spec.projectStorage; ask the platform's admin")?;
    let spec = volume_spec("spec.ceph.projectVolume", template, &values)?;
    Ok(Volume::bound(spec, &project_volume_name(project), project, names::PROJECT_CLAIM))
}

pub fn project_volume_name(project: &str) -> String {
    names::derived("gsp-project", project)
}

/// Where the platform names a StorageClass for projects.
pub fn provisioned_claim(platform: &PlatformSpec, project: &str) -> Option<Json> {
    let storage = platform.project_storage.as_ref()?;
    let spec = json!({
        "accessModes": [storage.access_mode],
        "resources": {"requests": {"storage": storage.size}},
        "storageClassName": storage.storage_class_name,
    });
    Some(claim(project, names::PROJECT_CLAIM, &spec))
}

pub fn dataset_volume(project: &str, Dataset { name, volume }: &Dataset) -> Volume {
    let mut spec = Json::from(volume.clone());
    spec.sort_all_objects();
    let claim = names::dataset_claim(name, &spec.to_string());
    for source in ["csi", "nfs"].into_iter().filter(|source| volume.get(*source).is_some_and(Json::is_object)) {
        spec[source]["readOnly"] = true.into();
    }
    spec["accessModes"] = json!(["ReadOnlyMany"]);
    spec["capacity"] = volume.get("capacity").cloned().unwrap_or_else(|| json!({"storage": "1"}));
    Volume::bound(spec, &names::derived("gsp-dataset", &format!("{project}/{claim}")), project, &claim)
}

fn claim(namespace: &str, name: &str, spec: &Json) -> Json {
    let metadata = json!({"name": name, "namespace": namespace, "labels": {names::MANAGED_BY_LABEL: names::MANAGER}});
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec})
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
    fn bound(mut spec: Json, volume: &str, namespace: &str, claim_name: &str) -> Self {
        spec["persistentVolumeReclaimPolicy"] = "Retain".into();
        // Left out, the claim would be given the default class.
        spec["storageClassName"] = "".into();
        spec["claimRef"] = json!({"namespace": namespace, "name": claim_name});
        let asked = json!({
            "accessModes": spec["accessModes"],
            // It gets the whole volume whatever it asks for, and a quota charges only what it asks for.
            "resources": {"requests": {"storage": "1"}},
            "storageClassName": "",
            "volumeMode": spec["volumeMode"].as_str().unwrap_or("Filesystem"),
            "volumeName": volume,
        });
        let metadata = json!({"name": volume, "labels": {names::MANAGED_BY_LABEL: names::MANAGER}});
        let volume = json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": spec});
        Self { volume, claim: claim(namespace, claim_name, &asked) }
    }
}
