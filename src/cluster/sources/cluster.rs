//! Lists the project's objects that a member may choose.

use std::{fmt::Debug, sync::Arc};

use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Secret};
use kube::{
    Api, Client, Discovery, Resource, ResourceExt,
    api::{ApiResource, DynamicObject, ListParams},
    discovery::Scope,
};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{
    Project, Unlisted,
    offers::{Offers, PRIVATE_TYPES, is_usable},
};
use crate::cluster::runtime::Store;
use crate::core::api::{Detail, Json, Site, names, text_of};
use crate::core::params::{Choice, Parameter, Shape, Source};
use crate::core::render::references::Purpose;

pub const PULL_SECRET_TYPES: [&str; 2] = ["kubernetes.io/dockerconfigjson", "kubernetes.io/dockercfg"];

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
                names.extend(selectable(project, &secrets, Some(type_)).await?);
            }
        }
        Some(Source::Claims) => {
            names = selectable(project, &ApiResource::erase::<PersistentVolumeClaim>(&()), None).await?;
        }
        Some(Source::Sites) => {
            let mut sites = sites(project, "").await?;
            sites.retain(|site| is_usable(site, parameter, project.owner.as_deref()));
            names = sites.iter().map(|site| site.name_any()).collect();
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
                    names.extend(selectable(project, &resource, None).await?);
                }
            }
        }
        _ => names = selectable(project, &secrets, None).await?,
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

/// A form offers neither the volume that holds every member's home, nor what the operator keeps for a Site.
fn is_offered(parameter: &Parameter, name: &str) -> bool {
    let may_be_claim = matches!(parameter.source(), Some(Source::Claims | Source::Objects));
    !(names::is_internal(name) || (may_be_claim && name == names::PROJECT_CLAIM))
}

async fn sites(project: &Project, selector: &str) -> Result<Vec<Arc<Site>>, Unlisted> {
    let listed = Store::of_sites(&project.client).list(Some(&project.namespace), selector).await;
    listed.map_err(|error| match error.detail() {
        Detail::Forbidden(why) => Unlisted::Forbidden(why),
        other => Unlisted::Unavailable(other.to_string()),
    })
}

/// Asks for metadata only, so no Secret's contents are sent. That has no `type`, so the server filters by it.
async fn selectable(
    project: &Project,
    resource: &ApiResource,
    pull_type: Option<&str>,
) -> Result<Vec<String>, Unlisted> {
    let mut fields = Vec::from_iter(pull_type.map(|type_| format!("type={type_}")));
    if resource.kind == "Secret" && resource.group.is_empty() {
        fields.extend(PRIVATE_TYPES.map(|type_| format!("type!={type_}")));
    }
    let api = Api::<DynamicObject>::namespaced_with(project.client.clone(), &project.namespace, resource);
    let objects = api.list_metadata(&ListParams::default().fields(&fields.join(","))).await?;
    let objects: Vec<_> = objects.iter().map(|it| json!({"kind": resource.kind, "metadata": it.metadata})).collect();

    let mut offers = Offers::to(project.owner.as_deref());
    let purpose = if pull_type.is_some() { Purpose::Pull } else { Purpose::Other };
    let in_doubt: Vec<_> = objects.iter().filter(|object| offers.depends_on_sites(object, purpose)).collect();
    if !in_doubt.is_empty() {
        // No selector finds an owner's Sites, so all are listed only if one of them may matter.
        let needs_all = in_doubt.iter().any(|object| object["metadata"]["ownerReferences"].is_array());
        for site in sites(project, if needs_all { "" } else { names::SELECTABLE_LABEL }).await? {
            site.status.iter().for_each(|status| offers.add_site(&site, status));
        }
    }
    let offered = objects.iter().filter(|object| offers.include(object, purpose));
    Ok(offered.map(|object| text_of(&object["metadata"]["name"])).collect())
}
