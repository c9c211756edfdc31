//! Which of a project's objects its members may choose.

use std::{fmt::Debug, sync::Arc};

use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Secret};
use kube::{
    Api, Client, Discovery, Resource, ResourceExt,
    api::{ApiResource, DynamicObject, ListParams},
    discovery::Scope,
};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Project, Unlisted};
use crate::{
    api::{Detail, Json, Site, names},
    params::{Choice, Parameter, Shape, Source},
    runtime::Store,
};

pub const PULL_SECRET_TYPES: [&str; 2] = ["kubernetes.io/dockerconfigjson", "kubernetes.io/dockercfg"];
pub const S3_CREDENTIALS: &str = "gsp-s3";
pub const OPENSTACK_CREDENTIALS: &str = "gsp-openstack";

/// The project's credentials for outside services, which only the operator reads.
const CREDENTIALS: [&str; 2] = [S3_CREDENTIALS, OPENSTACK_CREDENTIALS];
const PRIVATE_TYPES: [&str; 3] =
    ["kubernetes.io/service-account-token", "helm.sh/release.v1", "bootstrap.kubernetes.io/token"];

/// The one rule for every route to an object. `owner` is the username of the Site that asks.
pub fn is_selectable(object: &Json, owner: Option<&str>) -> bool {
    let metadata = &object["metadata"];
    let is_private_secret = object["kind"] == "Secret"
        && (PRIVATE_TYPES.iter().any(|type_| object["type"] == *type_)
            || CREDENTIALS.iter().any(|name| metadata["name"] == *name));
    let opted_out = metadata["labels"][names::SELECTABLE_LABEL].as_str().and_then(names::flag) == Some(false);
    let is_anothers = metadata["annotations"][names::OWNER].as_str().is_some_and(|made_for| Some(made_for) != owner);
    !is_private_secret && !opted_out && !is_anothers
}

/// Whether a Site of `owner` may choose this Site for the parameter.
pub fn is_usable(site: &Site, parameter: &Parameter, owner: Option<&str>) -> bool {
    let facts = json!({"metadata": {"labels": site.labels(), "annotations": {names::OWNER: site.owner_name()}}});
    parameter.listed.contains(&site.spec.template_ref.name)
        && site.metadata.deletion_timestamp.is_none()
        && is_selectable(&facts, owner)
}

pub fn is_pull_secret(secret: &Json) -> bool {
    PULL_SECRET_TYPES.iter().any(|type_| secret["type"] == *type_)
}

/// A kind as a package names it, `Secret` or `Certificate.cert-manager.io`, as the kind and its group.
pub fn kind_and_group(name: &str) -> (&str, Option<&str>) {
    name.split_once('.').map_or((name, None), |(kind, group)| (kind, Some(group)))
}

pub async fn all<K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned>(
    client: &Client,
) -> Result<Vec<Arc<K>>, Unlisted> {
    Ok(Api::all(client.clone()).list(&ListParams::default()).await?.into_iter().map(Arc::new).collect())
}

pub async fn choices(project: &Project, parameter: &Parameter) -> Result<Vec<Choice>, Unlisted> {
    let secrets = ApiResource::erase::<Secret>(&());
    let mut names = Vec::new();
    match parameter.source() {
        Some(Source::PullSecrets) => {
            for type_ in PULL_SECRET_TYPES {
                names.extend(selectable(project, &secrets, vec![format!("type={type_}")]).await?);
            }
        }
        Some(Source::Claims) => {
            names = selectable(project, &ApiResource::erase::<PersistentVolumeClaim>(&()), Vec::new()).await?;
        }
        Some(Source::Sites) => {
            let sites = Store::<Site>::new(&project.client);
            sites.refresh(&project.namespace).await.map_err(|error| match error.detail() {
                Detail::Forbidden(why) => Unlisted::Forbidden(why),
                other => Unlisted::Unavailable(other.to_string()),
            })?;
            let usable = sites.all(|site| is_usable(site, parameter, project.owner.as_deref()));
            names = usable.iter().map(|site| site.name_any()).collect();
        }
        Some(Source::Objects) => {
            let discovery = Discovery::new(project.client.clone()).run_aggregated().await?;
            for (kind, wanted) in parameter.listed.iter().map(|name| kind_and_group(name)) {
                let groups = discovery
                    .groups_alphabetical()
                    .into_iter()
                    .filter(|group| wanted.is_none_or(|wanted| wanted == group.name()));
                let found = groups
                    .flat_map(kube::discovery::ApiGroup::resources_by_stability)
                    .find(|(resource, _)| resource.kind == kind);
                if let Some((resource, _)) = found.filter(|(_, capabilities)| capabilities.scope == Scope::Namespaced) {
                    names.extend(selectable(project, &resource, Vec::new()).await?);
                }
            }
        }
        _ => names = selectable(project, &secrets, Vec::new()).await?,
    }
    names.retain(|name| is_offered(parameter, name));
    names.sort();
    names.dedup();
    let shown = |name: &str| match parameter.shape() {
        Shape::SecretMounts => json!({"mountPath": "", "secret": name, "readOnly": false}),
        Shape::ClaimMounts => json!({"persistent_volume": name, "mountPath": ""}),
        Shape::Env => json!({"key": "", "secret (optional)": name, "value": ""}),
        _ => json!(name),
    };
    Ok(names.into_iter().map(|name| Choice::new(shown(&name), name)).collect())
}

/// A form offers neither the volume that holds every member's home, nor a Secret that goes when its Site is edited.
fn is_offered(parameter: &Parameter, name: &str) -> bool {
    let may_be_claim = matches!(parameter.source(), Some(Source::Claims | Source::Objects));
    let is_values_secret =
        name.split_once(names::VALUES_SECRET).is_some_and(|(_, rest)| rest.is_empty() || rest.starts_with('-'));
    !(is_values_secret || (may_be_claim && name == names::PROJECT_CLAIM))
}

/// Asks for metadata only, so no Secret's contents are sent. That has no `type`, so the server filters by it.
async fn selectable(
    project: &Project,
    resource: &ApiResource,
    mut fields: Vec<String>,
) -> Result<Vec<String>, Unlisted> {
    if resource.kind == "Secret" && resource.group.is_empty() {
        fields.extend(PRIVATE_TYPES.map(|type_| format!("type!={type_}")));
    }
    let api = Api::<DynamicObject>::namespaced_with(project.client.clone(), &project.namespace, resource);
    let objects = api.list_metadata(&ListParams::default().fields(&fields.join(","))).await?;
    let facts = |object: &kube::core::PartialObjectMeta<DynamicObject>| json!({"kind": resource.kind, "metadata": {"name": object.metadata.name, "labels": object.labels(), "annotations": object.annotations()}});
    Ok(objects
        .iter()
        .filter(|object| is_selectable(&facts(object), project.owner.as_deref()))
        .map(ResourceExt::name_any)
        .collect())
}
