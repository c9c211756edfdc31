//! `gsp restore`. It leaves out all that runs pods: the operator makes that again through the queue, unless it is work
//! that had ended.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use anyhow::{Context, ensure};
use k8s_openapi::{
    api::coordination::v1::Lease,
    jiff::{SignedDuration, Timestamp},
};
use kube::{
    Api, Client, Discovery, ResourceExt,
    api::{GetParams, ListParams, PostParams, TypeMeta},
    core::{DynamicObject, Request, Resource},
};
use serde::Deserialize;
use serde_json::json;

use super::backup::{List, PLATFORM};
use crate::cli::{connection::Connection, output};
use crate::core::api::{Entry, GspKind, Health, Json, ObjectId, Site, items_of, names, text_of};
use crate::core::domain::SavedState;
use crate::core::kinds::Rules;

#[derive(clap::Args)]
pub struct Arguments {
    /// What gsp backup has written
    file: PathBuf,
    #[command(flatten)]
    connection: Connection,
}

/// A leader renews its Lease far more often.
const SILENCE: SignedDuration = SignedDuration::from_secs(30);

struct Backup {
    sites: Vec<Site>,
    objects: Vec<Json>,
    rules: Rules,
}

fn id_of(object: &Json) -> ObjectId {
    let [version, kind, name] = [&object["apiVersion"], &object["kind"], &object["metadata"]["name"]].map(text_of);
    ObjectId::new(&version, &kind, &name)
}

impl Backup {
    fn read(text: &str) -> anyhow::Result<Self> {
        let (mut sites, mut objects, mut kinds) = (Vec::new(), Vec::new(), Vec::<GspKind>::new());
        for item in serde_json::from_str::<List>(text.trim_start_matches('\u{feff}'))?.items {
            let TypeMeta { api_version, kind } = serde_json::from_str(item.get())?;
            match (api_version.starts_with("gsp.io/"), kind.as_str()) {
                (true, "Site") => sites.push(serde_json::from_str(item.get())?),
                (is_ours, kind) => {
                    kinds.extend((is_ours && kind == "GspKind").then(|| serde_json::from_str(item.get())).transpose()?);
                    objects.push(Json::Object(serde_json::from_str(item.get())?));
                }
            }
        }
        ensure!(
            objects.iter().all(|it| it["metadata"]["name"].as_str().is_some_and(names::is_object_name)),
            "an object has no name"
        );
        let mut rules = Rules::default();
        rules.publish(&kinds);
        Ok(Self { sites, objects, rules })
    }

    /// For each Site that has run. Its work may have ended after its status was last written.
    fn saved_states(&self) -> Vec<Json> {
        let by_uid: HashMap<_, _> =
            self.objects.iter().filter_map(|it| Some((it["metadata"]["uid"].as_str()?, it))).collect();
        let ending = |entry: &Entry| {
            let (assessment, _) = self.rules.get(entry.id.group_kind()).read(by_uid.get(entry.uid.as_deref()?)?);
            let is_over = assessment.has_ended && (assessment.health == Health::Completed || !entry.interrupted);
            is_over.then_some(assessment.health)
        };
        let of_site = |site: &Site| {
            let mut status = site.status.clone().filter(|status| status.observed_generation > 0)?;
            status.resources.iter_mut().for_each(|entry| entry.health = ending(entry).unwrap_or(entry.health));
            Some(SavedState::of(site, &status).config_map(site))
        };
        self.sites.iter().filter_map(of_site).collect()
    }

    fn is_made_again(&self, object: &Json) -> bool {
        let (id, metadata) = (id_of(object), &object["metadata"]);
        let is_a_sites =
            metadata["labels"][names::SITE_LABEL].is_string() && self.rules.get(id.group_kind()).may_run_pods();
        let is_a_controllers = items_of(&metadata["ownerReferences"]).iter().any(|owner| owner["kind"] != "Site");
        is_a_sites
            || (is_a_controllers && !matches!(id.kind.as_str(), "Secret" | "PersistentVolumeClaim"))
            || object["type"] == "kubernetes.io/service-account-token"
            || (id.kind == "ConfigMap" && id.name == "kube-root-ca.crt")
            || id.name.ends_with(&names::saved_log(""))
            || !metadata["deletionTimestamp"].is_null()
    }
}

/// What comes back, by the UID that it had.
#[derive(Default)]
struct Returning {
    /// Each one's new UID.
    sites: HashMap<String, String>,
    claims: HashSet<String>,
}

/// Without what only its first cluster could give it.
fn as_new(mut object: Json, Returning { sites, claims }: &Returning) -> Json {
    let renewed = |owner: &Json| {
        let mut owner = owner.clone();
        owner["uid"] = sites.get(owner["uid"].as_str()?)?.as_str().into();
        Some(owner)
    };
    object["metadata"]["ownerReferences"] =
        items_of(&object["metadata"]["ownerReferences"]).iter().filter_map(renewed).collect();
    let kind = text_of(&object["kind"]);
    // With its old claim's UID it stays released. Without, anyone's claim of that name would get its data.
    let is_released = !object["spec"]["claimRef"]["uid"].as_str().is_none_or(|uid| claims.contains(uid));
    // The operator could no longer tell by its age that it is an earlier project's.
    if is_released {
        object["metadata"]["annotations"][names::RELEASED_BY] = object["spec"]["claimRef"]["uid"].clone();
    }
    let mut remove = |parent: &str, keys: &[&str]| {
        if let Some(Json::Object(fields)) = object.pointer_mut(parent) {
            fields.retain(|key, value| !keys.contains(&key.as_str()) || *value == "None" || *value == json!(["None"]));
        }
    };
    remove("", &["status"]);
    remove("/metadata", &["uid", "resourceVersion", "creationTimestamp", "generation"]);
    match kind.as_str() {
        "Service" => remove("/spec", &["clusterIP", "clusterIPs"]),
        "PersistentVolume" if !is_released => remove("/spec/claimRef", &["uid", "resourceVersion"]),
        "PersistentVolumeClaim" => remove("/metadata/annotations", &["pv.kubernetes.io/bind-completed"]),
        _ => {}
    }
    object
}

/// When it is made. Sites are made after those of 0.
fn stage(object: &Json) -> u8 {
    match object["kind"].as_str().unwrap_or_default() {
        kind if kind == "Namespace" || PLATFORM.contains(&kind) => 0,
        "PersistentVolume" | "Role" => 1,
        // A quota refuses everything until its use has been counted, and a claim may be older than a limit.
        "ResourceQuota" | "LimitRange" => 3,
        _ => 2,
    }
}

pub async fn run(Arguments { file, connection }: Arguments) -> anyhow::Result<()> {
    let read = || Backup::read(&std::fs::read_to_string(&file)?);
    let backup = read().with_context(|| format!("cannot read {} as a backup", file.display()))?;
    let client = connection.client().await?;
    check_operator_is_stopped(&client).await?;
    let mut restorer =
        Restorer { discovery: Discovery::new(client.clone()).run_aggregated().await?, client, made: 0, found: 0 };
    let (mut objects, mut uids) = (backup.saved_states(), Returning::default());
    // The operator's own copies of those may be older.
    let place = |object: &Json| (id_of(object), text_of(&object["metadata"]["namespace"]));
    let renewed: HashSet<_> = objects.iter().map(place).collect();
    objects
        .extend(backup.objects.iter().filter(|it| !backup.is_made_again(it) && !renewed.contains(&place(it))).cloned());
    objects.sort_by_key(stage);
    let claims = objects.iter().filter(|object| object["kind"] == "PersistentVolumeClaim");
    uids.claims = claims.map(|claim| text_of(&claim["metadata"]["uid"])).collect();
    let later = objects.split_off(objects.partition_point(|object| stage(object) == 0));
    restorer.create_all(objects, &uids).await?;
    let mut sites: Vec<_> =
        backup.sites.into_iter().filter(|site| site.metadata.deletion_timestamp.is_none()).collect();
    // So that they queue as they did.
    sites.sort_by_key(ResourceExt::creation_timestamp);
    for site in sites {
        let head =
            as_new(json!({"apiVersion": Site::api_version(&()), "kind": "Site", "metadata": site.metadata}), &uids);
        let new =
            Site { metadata: serde_json::from_value(head["metadata"].clone())?, status: None, spec: site.spec.clone() };
        uids.sites.insert(site.uid().unwrap_or_default(), restorer.create(&head, serde_json::to_string(&new)?).await?);
    }
    restorer.create_all(later, &uids).await?;
    let Restorer { made, found, .. } = restorer;
    output::line(format!("Made {made} objects, and left {found} that were there already. Now start the operator"))
}

async fn check_operator_is_stopped(client: &Client) -> anyhow::Result<()> {
    let named = ListParams::default().fields(&format!("metadata.name={}", names::MANAGER));
    for lease in Api::<Lease>::all(client.clone()).list(&named).await? {
        let spec = lease.spec.clone().unwrap_or_default();
        let is_fresh = spec.renew_time.is_some_and(|time| Timestamp::now().duration_since(time.0) < SILENCE);
        ensure!(
            !is_fresh || spec.holder_identity.unwrap_or_default().is_empty(),
            "the operator is running, and would act on half a restore; stop it first: kubectl -n {} scale deployment gsp-operator --replicas 0",
            lease.namespace().unwrap_or_default()
        );
    }
    Ok(())
}

#[derive(Deserialize)]
struct Head {
    metadata: Identity,
}

#[derive(Deserialize)]
struct Identity {
    uid: String,
}

struct Restorer {
    client: Client,
    discovery: Discovery,
    made: usize,
    found: usize,
}

impl Restorer {
    async fn create_all(&mut self, objects: Vec<Json>, uids: &Returning) -> anyhow::Result<()> {
        for object in objects.into_iter().map(|object| as_new(object, uids)) {
            self.create(&object, object.to_string()).await?;
        }
        Ok(())
    }

    /// Returns its UID. It changes nothing that is there, so a restore that has failed can be run again.
    async fn create(&mut self, head: &Json, body: String) -> anyhow::Result<String> {
        let (id, namespace) = (id_of(head), head["metadata"]["namespace"].as_str());
        let types = TypeMeta { api_version: id.api_version.clone(), kind: id.kind.clone() };
        let (resource, _) = self.discovery.resolve_typemeta(&types).with_context(|| {
            format!(
                "the cluster does not serve the kind {} in {}; install that, and run this again",
                id.kind, id.api_version
            )
        })?;
        ensure!(namespace.is_none_or(|name| names::slug(name) == name), "{id} has no valid namespace");
        let collection = Request::new(DynamicObject::url_path(&resource, namespace));
        let find = async || {
            anyhow::Ok(self.client.request::<Head>(collection.get_metadata(&id.name, &GetParams::default())?).await?)
        };
        if let Ok(found) = find().await {
            self.found += 1;
            return Ok(found.metadata.uid);
        }
        let made =
            match self.client.request::<Head>(collection.create(&PostParams::default(), body.into_bytes())?).await {
                // Kubernetes has just made it, as it does a namespace's service account.
                Err(kube::Error::Api(status)) if status.code == 409 => find().await,
                made => made.with_context(|| format!("cannot make {id} in {}", namespace.unwrap_or("the cluster"))),
            };
        self.made += 1;
        Ok(made?.metadata.uid)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_claim_that_comes_back_gets_its_volume() {
        let uids = Returning { claims: HashSet::from(["kept".to_owned()]), ..Returning::default() };
        for (uid, after) in [("kept", Json::Null), ("deleted", json!("deleted"))] {
            let volume = json!({"kind": "PersistentVolume", "spec": {"claimRef": {"name": "data", "uid": uid}}});
            let volume = as_new(volume, &uids);
            assert_eq!(
                [&volume["spec"]["claimRef"]["uid"], &volume["metadata"]["annotations"][names::RELEASED_BY]],
                [&after; 2]
            );
        }
    }
}
