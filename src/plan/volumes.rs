//! The volumes that a project's Sites share. They have no owner, and are never deleted.

use serde::de::IgnoredAny;
use serde_json::json;

use super::Request;
use crate::{
    api::{Fault, Json, Reason, text_of},
    apply::{Kind, View},
    params::{Automatic, Schema},
    render::{Volume, project_volume},
};

/// The writes that the Site's volumes need.
#[derive(Default)]
pub struct Volumes(Vec<Need>);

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
    pub(super) async fn check(request: &Request<'_>, schema: &Schema) -> Result<Self, Fault> {
        let mut volumes = Self::default();
        if let Some(parameter) =
            schema.parameters.values().find(|parameter| parameter.automatic() == Some(Automatic::ProjectVolume))
        {
            let wanted = project_volume(request.platform, request.view.namespace());
            let wanted = wanted.map_err(|why| {
                Fault::new(Reason::ReferenceNotFound, format!("parameter `{}`: {why}", parameter.name))
            })?;
            volumes.add(request.view, wanted).await?;
        }
        Ok(volumes)
    }

    async fn add(&mut self, view: View<'_>, Volume { volume, claim }: Volume) -> Result<(), Fault> {
        let (volume_name, claim_name) = (name_of(&volume), name_of(&claim));
        let live_volume = view.facts(("", "PersistentVolume"), &volume_name).await?;
        let live_claim = view.facts(("", "PersistentVolumeClaim"), &claim_name).await?;
        let conflict =
            |what: String| Err(Fault::new(Reason::Conflict, format!("{what}; an admin must remove or rename it")));
        match &live_claim {
            Some(live) if live["spec"]["volumeName"] != volume_name => {
                return conflict(format!(
                    "PersistentVolumeClaim/{claim_name} already exists and is not for the volume {volume_name}"
                ));
            }
            _ => {}
        }
        match live_volume.as_deref().map(|live| (live, &live["spec"]["claimRef"])) {
            None => self.0.push(Need::Volume(volume)),
            Some((_, bound)) if bound["namespace"] != view.namespace() || bound["name"] != claim_name => {
                return conflict(format!(
                    "PersistentVolume/{volume_name} already exists and is not reserved for this project's claim {claim_name}"
                ));
            }
            Some((live, bound))
                if !bound["uid"].is_null()
                    && live_claim.as_ref().is_none_or(|claim| claim["metadata"]["uid"] != bound["uid"]) =>
            {
                self.0.push(Need::Release {
                    volume: volume_name,
                    resource_version: live["metadata"]["resourceVersion"].clone(),
                });
            }
            Some(_) => {}
        }
        self.0.extend(live_claim.is_none().then_some(Need::Claim(claim)));
        Ok(())
    }

    pub async fn provision(&self, view: View<'_>) -> Result<(), Fault> {
        let volumes = Kind::core("PersistentVolume", "persistentvolumes", false);
        let claims = Kind::core("PersistentVolumeClaim", "persistentvolumeclaims", true);
        for need in &self.0 {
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
                return Err(error.into_fault(format!("{}/{name}", kind.resource.kind)));
            }
        }
        Ok(())
    }
}

fn name_of(object: &Json) -> String {
    text_of(&object["metadata"]["name"])
}
