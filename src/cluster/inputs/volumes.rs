//! The volumes that a project's Sites share. They have no owner, and are never deleted.

use std::collections::{BTreeSet, HashSet};

use k8s_openapi::api::core::v1::{Namespace, PersistentVolume};
use kube::{Api, api::ListParams};
use serde::de::IgnoredAny;
use serde_json::json;

use super::{inherited_claims::check_inherited_claims, request::PlanRequest};
use crate::cluster::runtime::{Kind, View, timed};
use crate::core::api::{Fault, Json, ObjectId, PlatformSpec, Reason, items_of, names, text_of};
use crate::core::domain::Blocked;
use crate::core::params::{Automatic, Shape};
use crate::core::render::{
    Input, Manifest, Volume, bucket_volume, pods, project_volume, project_volume_name, provisioned_claim,
};

#[derive(Default)]
pub struct Volumes {
    needs: Vec<Need>,
    /// Whether the Site's pods mount any claim, and so may leave data behind.
    pub holds_data: bool,
}

enum Need {
    Volume(Json),
    Claim(Json),
    /// The volume still points at a claim that was deleted.
    Release {
        volume: String,
        resource_version: Json,
    },
}

impl Volumes {
    pub(super) async fn check(
        request: &PlanRequest<'_>,
        input: &Input<'_>,
        objects: &[Manifest],
    ) -> Result<Self, Blocked> {
        let (platform, project) = (request.platform, request.view.namespace());
        let mounts =
            objects.iter().flat_map(|object| pods(&object.body)).flat_map(|(_, pod)| items_of(&pod["spec"]["volumes"]));
        let mounted: HashSet<_> =
            mounts.filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str()).collect();
        let buckets = input
            .values_of(Shape::BucketMounts)
            .flat_map(|(_, list)| items_of(list))
            .filter_map(|bucket| bucket["name"].as_str());
        let buckets: BTreeSet<_> =
            buckets.filter(|bucket| mounted.contains(names::bucket_claim(bucket).as_str())).collect();
        let mut volumes = Self { needs: Vec::new(), holds_data: !mounted.is_empty() };
        for bucket in buckets {
            let volume = bucket_volume(platform, project, bucket).map_err(not_found)?;
            request.unless_unseen(volumes.add(request.view, volume).await)?;
        }
        if input.schema.parameters.values().any(|parameter| parameter.automatic() == Some(Automatic::ProjectVolume)) {
            request.unless_unseen(volumes.add_project_volume(request.view, platform).await)?;
        }
        request.unless_unseen(check_inherited_claims(request, objects).await)?;
        Ok(volumes)
    }

    /// A project that has a volume keeps it, whatever the platform gives to new ones.
    pub async fn add_project_volume(&mut self, view: View<'_>, platform: &PlatformSpec) -> Result<(), Blocked> {
        let project = view.namespace();
        if let Some(claim) = provisioned_claim(platform, project) {
            match view.facts(("", "PersistentVolumeClaim"), names::PROJECT_CLAIM).await? {
                Some(live) if live["metadata"]["labels"][names::SITE_LABEL].is_null() => return Ok(()),
                Some(_) => return Err(conflict(&format!("the claim {} is a Site's", names::PROJECT_CLAIM))),
                None if platform.ceph.project_volume.is_some()
                    && view.facts(("", "PersistentVolume"), &project_volume_name(project)).await?.is_some() => {}
                None => {
                    self.needs.push(Need::Claim(claim));
                    return Ok(());
                }
            }
        }
        self.add(view, project_volume(platform, project).map_err(not_found)?).await
    }

    async fn add(&mut self, view: View<'_>, Volume { volume, claim }: Volume) -> Result<(), Blocked> {
        let (volume_name, claim_name) = (name_of(&volume), name_of(&claim));
        let live_volume = view.facts(("", "PersistentVolume"), &volume_name).await?;
        let live_claim = view.facts(("", "PersistentVolumeClaim"), &claim_name).await?;
        match &live_claim {
            Some(live) if live["spec"]["volumeName"] != volume_name => {
                return Err(conflict(&format!(
                    "PersistentVolumeClaim/{claim_name} already exists and is not for the volume {volume_name}"
                )));
            }
            _ => {}
        }
        match live_volume.as_deref().map(|live| (live, &live["spec"]["claimRef"])) {
            None => {
                if claim_name != names::PROJECT_CLAIM {
                    check_handle(view, &volume).await?;
                }
                self.needs.push(Need::Volume(volume));
            }
            Some((_, bound)) if bound["namespace"] != view.namespace() || bound["name"] != claim_name => {
                return Err(conflict(&format!(
                    "PersistentVolume/{volume_name} already exists and is not reserved for this project's claim {claim_name}"
                )));
            }
            Some((live, bound))
                if !bound["uid"].is_null()
                    && live_claim.as_ref().is_none_or(|claim| claim["metadata"]["uid"] != bound["uid"]) =>
            {
                if claim_name == names::PROJECT_CLAIM {
                    check_is_not_inherited(view, live).await?;
                }
                self.needs.push(Need::Release {
                    volume: volume_name,
                    resource_version: live["metadata"]["resourceVersion"].clone(),
                });
            }
            Some(_) => {}
        }
        self.needs.extend(live_claim.is_none().then_some(Need::Claim(claim)));
        Ok(())
    }

    pub async fn provision(&self, view: View<'_>) -> Result<(), Fault> {
        let volumes = Kind::core("PersistentVolume", "persistentvolumes", false);
        let claims = Kind::core("PersistentVolumeClaim", "persistentvolumeclaims", true);
        for need in &self.needs {
            let (kind, name) = match need {
                Need::Volume(body) => (&volumes, name_of(body)),
                Need::Claim(body) => (&claims, name_of(body)),
                Need::Release { volume, .. } => (&volumes, volume.clone()),
            };
            let target = view.target(kind, &name);
            let outcome = match need {
                Need::Volume(body) | Need::Claim(body) => target.apply::<IgnoredAny>(body, None, false).await.map(drop),
                // The name stays in the reference, so no other claim can take the volume meanwhile.
                Need::Release { resource_version, .. } => {
                    target.merge(&json!({"metadata": {"resourceVersion": resource_version}, "spec": {"claimRef": {"uid": null, "resourceVersion": null}}})).await
                }
            };
            // Another Site of the project got there first; its write wakes this one to check again.
            if let Some(error) = outcome.err().filter(|error| !error.is_stale()) {
                return Err(error.into_fault(&ObjectId::new("v1", &kind.resource.kind, &name)));
            }
        }
        Ok(())
    }
}

fn not_found(why: String) -> Fault {
    Fault::new(Reason::ReferenceNotFound, why)
}

fn conflict(what: &str) -> Blocked {
    Fault::new(Reason::Conflict, format!("{what}; an admin must remove or rename it")).into()
}

/// A released volume that is older than the namespace has the homes of an earlier project of that name.
async fn check_is_not_inherited(view: View<'_>, volume: &Json) -> Result<(), Fault> {
    let namespace = timed(Api::<Namespace>::all(view.cluster.client.clone()).get_metadata(view.namespace())).await;
    let namespace = namespace.map_err(|error| Fault::new(Reason::SourceUnavailable, error.detail()))?;
    let made = volume["metadata"]["creationTimestamp"].as_str().and_then(|time| time.parse().ok());
    let was_restored_so = volume["metadata"]["annotations"][names::RELEASED_BY] == volume["spec"]["claimRef"]["uid"];
    if made >= namespace.metadata.creation_timestamp.map(|time| time.0) && !was_restored_so {
        return Ok(());
    }
    let name = name_of(volume);
    let cure = format!(
        "PersistentVolume/{name} has the homes of an earlier project of this name. An admin empties its folder and \
         deletes it, or hands it over: kubectl patch pv {name} -p '{{\"spec\": {{\"claimRef\": {{\"uid\": null}}}}}}'"
    );
    Err(Fault::new(Reason::Conflict, cure))
}

/// The kubelet mounts each handle of a driver once on a node, so a second project would get the first one's bucket.
async fn check_handle(view: View<'_>, volume: &Json) -> Result<(), Fault> {
    let csi = &volume["spec"]["csi"];
    let ours = ListParams::default().labels(&format!("{}={}", names::MANAGED_BY_LABEL, names::MANAGER));
    let volumes = timed(Api::<PersistentVolume>::all(view.cluster.client.clone()).list(&ours)).await;
    let volumes =
        volumes.map_err(|error| Fault::new(Reason::SourceUnavailable, error.detail()).about("listing volumes"))?;
    let is_same_mount = |other: &PersistentVolume| {
        let source = other.spec.as_ref().and_then(|spec| spec.csi.as_ref());
        source.is_some_and(|source| csi["driver"] == source.driver && csi["volumeHandle"] == source.volume_handle)
            && other.metadata.name.as_deref() != volume["metadata"]["name"].as_str()
    };
    if !volumes.iter().any(is_same_mount) {
        return Ok(());
    }
    let handle = &csi["volumeHandle"];
    let cure = "an admin must put project_name into the volumeHandle of spec.ceph.bucketVolume";
    Err(Fault::new(Reason::Conflict, format!("another project already mounts a bucket by the handle {handle}; {cure}")))
}

fn name_of(object: &Json) -> String {
    text_of(&object["metadata"]["name"])
}
