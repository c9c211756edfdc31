//! A project's own volume, and its datasets.

use std::time::Duration;

use k8s_openapi::api::core::v1::PersistentVolume;
use kube::ResourceExt;

use super::{
    Progress,
    parts::{claim_of, delete, ensure, fault_of},
};
use crate::cluster::inputs::Volumes;
use crate::cluster::runtime::View;
use crate::core::api::{Fault, Json, Key, Reason, names};
use crate::core::domain::{Blocked, project::Objects};
use crate::operator::state::Controller;

const BETWEEN_LOOKS: Duration = Duration::from_secs(5);

pub(super) async fn provide(
    controller: &Controller,
    name: &str,
    objects: &Objects,
    progress: &mut Progress,
) -> Result<(), Fault> {
    let (Controller { context, projects, .. }, key) = (controller, Key::new(name, ""));
    let view = View::new(&context.cluster, &key);
    for (volume, claim) in &objects.datasets {
        ensure(&projects.volumes, volume, |_| true).await?;
        let is_released = |live: &PersistentVolume| {
            live.status.as_ref().and_then(|status| status.phase.as_deref()) == Some("Released")
                && live.spec.as_ref().and_then(|spec| spec.claim_ref.as_ref()).is_some_and(|it| it.uid.is_some())
        };
        if let Some(live) = projects.volumes.get(&Key::of(volume)).filter(|live| is_released(live)) {
            let freed = projects.volumes.set(&live, "/spec/claimRef/uid", Json::Null).await;
            freed.map_err(|error| fault_of(volume, error).retried())?;
        }
        ensure(&projects.claims, claim, |_| true).await?;
    }
    // Only the objects go, and never the files.
    for volume in projects.volumes.serving(&key) {
        let Some(claim) = claim_of(&volume) else { continue };
        let is_wanted = objects.datasets.iter().any(|(_, wanted)| wanted.name_any() == *claim.name);
        let Some(dataset) = names::dataset_of(&claim.name).filter(|_| !is_wanted) else { continue };
        // A stopped workload may have it, and a custom kind is watched only once something has asked for that.
        for entry in context.sites.within(name).iter().flat_map(|site| &site.status).flat_map(|it| &it.resources) {
            view.index(entry.id.group_kind()).await.map_err(as_fault)?;
        }
        match projects.claims.get(&claim) {
            Some(_) if view.is_used(&format!("PersistentVolumeClaim/{}", claim.name)) => {
                progress.notes.push(format!("the old dataset {dataset} stays in some Sites until they restart").into());
                progress.look_again(BETWEEN_LOOKS);
            }
            Some(claim) => delete(&projects.claims, &claim).await?,
            None => delete(&projects.volumes, &volume).await?,
        }
    }

    let (platform, mut volumes) = (context.world.platform(), Volumes::default());
    let has_storage = platform.spec.project_storage.is_some() || platform.spec.ceph.project_volume.is_some();
    if !has_storage || projects.claims.get(&Key::new(name, names::PROJECT_CLAIM)).is_some() {
        return Ok(());
    }
    volumes.add_project_volume(view, &platform.spec).await.map_err(as_fault)?;
    volumes.provision(view).await
}

fn as_fault(blocked: Blocked) -> Fault {
    let Blocked::Failed(fault) = blocked else {
        return Fault::transient(Reason::Progressing, "a watch is still listing");
    };
    fault
}
