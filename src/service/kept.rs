//! Data that has outlived its Site: claims, Secrets and ConfigMaps that have its marks and no owner reference.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use k8s_openapi::api::{
    apps::v1::{Deployment, StatefulSet},
    batch::v1::{CronJob, Job},
    core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Secret},
};
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DeleteParams, DynamicObject, ListParams, ObjectMeta, Preconditions},
};

use serde_json::json;

use super::{Error, Member, Result, left_files, rights};
use crate::client::{Kept, KeptObject};
use crate::cluster::runtime::{RequestError, Store};
use crate::core::api::{Json, ObjectId, Quantity, Site, names};
use crate::core::render::{claim_templates, objects_used_by, pods};

const CLAIM: &str = "PersistentVolumeClaim";

/// A project, a Site's name, its template and its owner.
type Origin = (String, String, String, Option<String>);

/// A database's password goes after its data, so that a removal that is cut off leaves no data locked.
fn kinds() -> [ApiResource; 3] {
    [
        ApiResource::erase::<PersistentVolumeClaim>(&()),
        ApiResource::erase::<Secret>(&()),
        ApiResource::erase::<ConfigMap>(&()),
    ]
}

fn api(client: &Client, project: Option<&str>, kind: &ApiResource) -> Api<DynamicObject> {
    project.map_or_else(
        || Api::all_with(client.clone(), kind),
        |project| Api::namespaced_with(client.clone(), project, kind),
    )
}

fn origin_of(metadata: &ObjectMeta) -> Option<Origin> {
    let is_left = metadata.owner_references.iter().flatten().next().is_none() && metadata.deletion_timestamp.is_none();
    let (site, marks) =
        (metadata.labels.as_ref()?.get(names::SITE_LABEL)?, metadata.annotations.as_ref().filter(|_| is_left)?);
    Some((
        metadata.namespace.clone()?,
        site.clone(),
        marks.get(names::TEMPLATE)?.clone(),
        marks.get(names::OWNER).cloned(),
    ))
}

/// With no project, those of the whole cluster.
pub async fn list(client: &Client, project: Option<&str>) -> Result<Vec<Kept>, RequestError> {
    let (labelled, mut lines) = (ListParams::default().labels(names::SITE_LABEL), BTreeMap::<Origin, Vec<_>>::new());
    for kind in kinds() {
        let api = api(client, project, &kind);
        // No Secret's contents are fetched.
        let objects: Vec<_> = if kind.kind == CLAIM {
            let size = |claim: &Json| {
                Quantity::of(
                    claim.pointer("/status/capacity/storage").or(claim.pointer("/spec/resources/requests/storage"))?,
                )
            };
            api.list(&labelled).await?.into_iter().map(|claim| (size(&claim.data), claim.metadata)).collect()
        } else {
            api.list_metadata(&labelled).await?.into_iter().map(|object| (None, object.metadata)).collect()
        };
        for (size, metadata) in objects {
            let Some(line) = origin_of(&metadata) else { continue };
            lines.entry(line).or_default().push((kind.kind.clone(), size, metadata));
        }
    }
    let sites = Store::of_sites(client).list(project, "").await?;
    for site in &sites {
        let (template, owner) = (site.spec.template_ref.name.clone(), site.owner_name().map(str::to_owned));
        lines.remove(&(site.namespace().unwrap_or_default(), site.name_any(), template, owner));
    }
    let (mut users, mut all) = (HashMap::new(), Vec::new());
    for ((project, site, solution, owner), objects) in lines {
        if !users.contains_key(&project) {
            users.insert(project.clone(), Users::within(client, &project, &sites).await?);
        }
        let uids: Vec<_> = objects.iter().map(|(.., metadata)| &metadata.uid).collect();
        let made = objects.iter().filter_map(|(.., metadata)| metadata.creation_timestamp.as_ref()).min();
        let object = |(kind, _, metadata): &(String, _, ObjectMeta)| KeptObject {
            kind: kind.clone(),
            is_offered: metadata.labels.as_ref().and_then(|labels| names::flag(labels.get(names::SELECTABLE_LABEL)?))
                == Some(true),
            name: metadata.name.clone().unwrap_or_default(),
            only_if: Some(Preconditions {
                uid: metadata.uid.clone(),
                resource_version: metadata.resource_version.clone(),
            }),
        };
        let listed: Vec<_> = objects.iter().map(object).collect();
        all.push(Kept {
            size: objects.iter().filter_map(|(_, size, _)| *size).reduce(Quantity::plus).map(String::from),
            created_at: made.map(|time| time.0.to_string()).unwrap_or_default(),
            id: names::digest(json!(uids).to_string()),
            used_by: users[&project].of(&listed, owner.as_deref()),
            settings: objects
                .iter()
                .find_map(|(.., metadata)| {
                    serde_json::from_str(metadata.annotations.as_ref()?.get(names::SETTINGS)?).ok()
                })
                .unwrap_or_default(),
            objects: listed,
            project,
            site,
            solution,
            owner,
            erasure: None,
        });
    }
    all.extend(left_files::list(client, project).await?);
    Ok(all)
}

/// Each pod, workload and Site of a project, with what it uses. A stopped one counts.
struct Users(Vec<(String, Use)>);

enum Use {
    Object(String),
    /// A StatefulSet's claims, which have this before their ordinal.
    Claims(String),
    /// A Site's value, which may name an object of any kind, and that Site's owner.
    Name(String, Option<String>),
}

impl Users {
    async fn within(client: &Client, project: &str, sites: &[Arc<Site>]) -> kube::Result<Self> {
        let mut users = Vec::new();
        let (pod, deployment) = (ApiResource::erase::<Pod>(&()), ApiResource::erase::<Deployment>(&()));
        let (set, job, cron) = (
            ApiResource::erase::<StatefulSet>(&()),
            ApiResource::erase::<Job>(&()),
            ApiResource::erase::<CronJob>(&()),
        );
        for kind in [pod, deployment, set, job, cron] {
            for object in api(client, Some(project), &kind).list(&ListParams::default()).await? {
                let id = ObjectId::new(&kind.api_version, &kind.kind, &object.name_any());
                let named =
                    pods(&object.data).into_iter().flat_map(|(_, pod)| objects_used_by(&pod["spec"])).map(Use::Object);
                let made = claim_templates(&id, &object.data).map(|(prefix, _)| Use::Claims(prefix));
                users.extend(named.chain(made).map(|used| (id.to_string(), used)));
            }
        }
        for site in sites.iter().filter(|site| site.namespace().as_deref() == Some(project)) {
            let mut names: Vec<_> =
                site.spec.parameters_from.iter().map(|source| source.secret_key_ref.name.clone()).collect();
            add_texts(&site.spec.parameters().unwrap_or_default().into(), &mut names);
            users.extend(names.into_iter().map(|name| {
                (format!("Site/{}", site.name_any()), Use::Name(name, site.owner_name().map(str::to_owned)))
            }));
        }
        Ok(Self(users))
    }

    /// A Site cannot use what is neither its owner's nor offered, whatever its values say.
    fn of(&self, objects: &[KeptObject], owner: Option<&str>) -> Vec<String> {
        let is_used = |used: &Use, KeptObject { kind, name, is_offered, .. }: &KeptObject| match used {
            Use::Object(id) => id.split_once('/') == Some((kind, name)),
            Use::Claims(prefix) => {
                kind == CLAIM && name.strip_prefix(prefix).is_some_and(|rest| rest.parse::<u32>().is_ok())
            }
            Use::Name(given, by) => given == name && (*is_offered || by.as_deref() == owner),
        };
        let users = self.0.iter().filter(|(_, used)| objects.iter().any(|object| is_used(used, object)));
        let mut users: Vec<_> = users.map(|(user, _)| user.clone()).collect();
        users.dedup();
        users
    }
}

fn add_texts(value: &Json, texts: &mut Vec<String>) {
    match value {
        Json::String(text) => texts.push(text.clone()),
        Json::Array(items) => items.iter().for_each(|item| add_texts(item, texts)),
        // A variable names only its Secret.
        Json::Object(fields) if fields.contains_key("key") => add_texts(&value["secret"], texts),
        Json::Object(fields) => fields.values().for_each(|field| add_texts(field, texts)),
        _ => {}
    }
}

impl Kept {
    /// The verb on sites that someone needs in order to remove it. What has no owner is left to the project's admins.
    pub fn verb_to_remove(&self, username: &str) -> &'static str {
        if self.owner.as_deref() == Some(username) && !self.is_files() { "delete" } else { "act-as" }
    }
}

impl Member {
    /// Members may not read its objects, so the service's account does.
    pub async fn kept(&self) -> Result<Vec<Kept>> {
        let mut all = list(&self.review("list").await?.service.own, Some(&self.project)).await?;
        let is_anothers = |kept: &&mut Kept| kept.owner.as_deref() != Some(self.caller.name()) || kept.is_files();
        // Only its owner can reuse it, or someone who makes the Site for them.
        if all.iter_mut().any(|kept| is_anothers(&kept)) && !self.caller.may("act-as", &self.project).await? {
            all.iter_mut().filter(is_anothers).for_each(|kept| kept.settings.clear());
            all.retain(|kept| !kept.is_files());
        }
        Ok(all)
    }

    /// Several Sites of one name may each have left some. Without an `id` it is the only one, or the caller's own.
    pub async fn kept_of(&self, site: &str, id: Option<&str>) -> Result<Kept> {
        let mut all = self.kept().await?;
        all.retain(|kept| kept.site == site && id.is_none_or(|id| id == kept.id));
        if all.len() > 1 {
            all.retain(|kept| kept.owner.as_deref() == Some(self.caller.name()));
        }
        all.pop().filter(|_| all.is_empty()).ok_or_else(|| Error::NoKeptData(site.to_owned()))
    }

    pub async fn remove_kept(&self, site: &str, id: Option<&str>) -> Result<()> {
        let (kept, user) = (self.kept_of(site, id).await?, self.caller.name());
        let right = rights::right(kept.verb_to_remove(user), &self.project, rights::SITES);
        if !rights::holds_any(&self.caller.client, vec![right]).await? {
            return Err(Error::NotYoursToRemove);
        }
        if !kept.used_by.is_empty() {
            return Err(Error::InUse(kept.used_by));
        }
        if kept.is_files() {
            self.erase(&kept).await?;
        }
        for kind in kinds() {
            for object in kept.objects.iter().filter(|object| object.kind == kind.kind) {
                // A Site that has taken it back since has changed its version.
                let unchanged = DeleteParams { preconditions: object.only_if.clone(), ..DeleteParams::default() };
                match api(&self.caller.service.own, Some(&self.project), &kind).delete(&object.name, &unchanged).await {
                    Err(kube::Error::Api(status)) if status.code == 404 => {}
                    outcome => drop(outcome?),
                }
            }
        }
        tracing::info!(project = self.project, site, owner = kept.owner, user, "kept data removed");
        Ok(())
    }
}
