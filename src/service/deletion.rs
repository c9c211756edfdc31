//! Deleting a Site, and what that takes and leaves.

use std::{collections::BTreeSet, sync::Arc};

use futures::{StreamExt, stream};
use kube::{
    ResourceExt,
    api::{DeleteParams, Preconditions},
};

use super::{ColumnReader, Member, Result};
use crate::core::api::{Entry, Json, Site, items_of, text_of};
use crate::core::kinds;
use crate::core::render::{claim_templates, containers, pods};

#[derive(Debug, Default, PartialEq)]
pub struct Fates {
    pub deleted: Vec<String>,
    pub kept: Vec<String>,
    /// Where its containers have files that stay, and files on a volume that goes.
    pub kept_paths: BTreeSet<String>,
    pub deleted_paths: BTreeSet<String>,
    /// Whether some objects could not be read, and are judged by their kind alone.
    pub is_partial: bool,
}

impl Member {
    /// This very Site, and not a later one of its name. One that has gone already counts as deleted.
    pub async fn delete(&self, site: &Site) -> Result<()> {
        let only_it =
            DeleteParams::background().preconditions(Preconditions { uid: site.uid(), resource_version: None });
        match self.sites().delete(&site.name_any(), &only_it).await {
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(()),
            outcome => Ok(outcome.map(drop)?),
        }
    }
}

/// The names of those that use it, and that would lose it.
pub fn dependents(site: &Site, project: &[Arc<Site>]) -> Vec<String> {
    project.iter().filter(|other| other.uses(site)).map(|other| other.name_any()).collect()
}

pub async fn fates(reader: &ColumnReader, site: &Site) -> Fates {
    let made = site.status.iter().flat_map(|status| &status.resources).filter(|entry| entry.uid.is_some());
    let looks: Vec<_> =
        made.map(|entry| async move { (entry, reader.object(site, entry).await.unwrap_or_default()) }).collect();
    Fates::of(&stream::iter(looks).buffered(8).collect::<Vec<_>>().await)
}

impl Fates {
    /// An object that could not be read is null.
    fn of(objects: &[(&Entry, Json)]) -> Self {
        let mut fates = Self { is_partial: objects.iter().any(|(_, live)| live.is_null()), ..Self::default() };
        let mut mounts = Vec::new();
        for (Entry { id, .. }, live) in objects {
            let is_kept = if live.is_null() {
                kinds::traits(id.group_kind()).kept
            } else {
                live["metadata"]["ownerReferences"].is_null()
            };
            fates.list(is_kept).push(id.to_string());
            let keeps_claims =
                is_kept || live["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] != "Delete";
            let made = claim_templates(id, live)
                .map(|(prefix, it)| (&it["metadata"]["name"], format!("PersistentVolumeClaim/{prefix}*")));
            let mut claims: Vec<_> = made.collect();
            fates.list(keeps_claims).extend(claims.iter().map(|(_, claim)| claim.clone()));
            for (_, pod) in pods(live) {
                claims.extend(items_of(&pod["spec"]["volumes"]).iter().filter_map(|volume| {
                    Some((
                        &volume["name"],
                        format!("PersistentVolumeClaim/{}", volume["persistentVolumeClaim"]["claimName"].as_str()?),
                    ))
                }));
                mounts.extend(containers(pod).flat_map(|it| items_of(&it["volumeMounts"])).filter_map(|mount| {
                    Some((
                        text_of(&mount["mountPath"]),
                        claims.iter().rfind(|(volume, _)| **volume == mount["name"])?.1.clone(),
                    ))
                }));
            }
        }
        for (path, claim) in mounts {
            if fates.deleted.contains(&claim) { &mut fates.deleted_paths } else { &mut fates.kept_paths }.insert(path);
        }
        fates
    }

    fn list(&mut self, is_kept: bool) -> &mut Vec<String> {
        if is_kept { &mut self.kept } else { &mut self.deleted }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::core::api::ObjectId;

    #[test]
    fn a_path_has_the_fate_of_its_volume() {
        let names = ["home", "scratch", "data", "config"];
        let mounts = names.map(|name| json!({"name": name, "mountPath": format!("/{name}")}));
        let volumes = json!([{"name": "home", "persistentVolumeClaim": {"claimName": "gsp-project"}},
            {"name": "scratch", "persistentVolumeClaim": {"claimName": "a-scratch"}}, {"name": "config", "configMap": {}}]);
        let owned = json!({"ownerReferences": [{}]});
        let set = json!({"metadata": owned, "spec": {"volumeClaimTemplates": [{"metadata": {"name": "data"}}],
            "template": {"spec": {"containers": [{"volumeMounts": mounts}], "volumes": volumes}}}});
        let [first, second] = [("apps/v1", "StatefulSet", "a"), ("v1", "PersistentVolumeClaim", "a-scratch")]
            .map(|(version, kind, name)| Entry::missing(ObjectId::new(version, kind, name)));
        let fates = Fates::of(&[(&first, set), (&second, json!({"metadata": owned}))]);
        assert_eq!(fates.kept, ["PersistentVolumeClaim/data-a-*"]);
        assert_eq!(Vec::from_iter(fates.kept_paths), ["/data", "/home"]);
        assert_eq!(Vec::from_iter(fates.deleted_paths), ["/scratch"]);
    }
}
