//! The files that a removed person or an ended project has left on the project's volume.

use std::collections::HashMap;

use k8s_openapi::{
    api::core::v1::{Namespace, PersistentVolumeClaim},
    jiff::Timestamp,
};
use kube::{Api, Client, ResourceExt, api::ListParams};

use super::{Member, Result};
use crate::client::Kept;
use crate::cluster::runtime::{RequestError, Store};
use crate::core::api::{Condition, Erasure, GspMembership, MembershipSpec, names};
use crate::core::domain::{
    deadline::stored,
    project::{Marks, Progress, progress},
};

/// With no project, those of the whole cluster. A home is listed whether or not it has files, which only a pod could tell.
pub async fn list(client: &Client, project: Option<&str>) -> Result<Vec<Kept>, RequestError> {
    let api = Api::<Namespace>::all(client.clone());
    let namespaces = match project {
        Some(project) => vec![api.get(project).await?],
        None => api.list(&ListParams::default().labels(names::PROJECT_LABEL)).await?.items,
    };
    let mut all = Vec::new();
    for namespace in namespaces.iter().filter(|namespace| Marks::of(namespace).is_a_projects()) {
        all.extend(within(client, namespace, Timestamp::now()).await?);
    }
    Ok(all)
}

async fn within(client: &Client, namespace: &Namespace, now: Timestamp) -> Result<Vec<Kept>, RequestError> {
    let (project, marks) = (namespace.name_any(), Marks::of(namespace));
    let membership = Api::<GspMembership>::namespaced(client.clone(), &project).get_opt(GspMembership::NAME).await?;
    let membership = membership.unwrap_or_else(|| GspMembership::new(GspMembership::NAME, MembershipSpec::default()));
    let homes = membership.spec.removed.iter().cloned().map(Some);
    let owners: Vec<_> = marks.has_ended(now).then_some(None).into_iter().chain(homes).collect();
    if owners.is_empty() {
        return Ok(Vec::new());
    }
    let claims = Api::<PersistentVolumeClaim>::namespaced(client.clone(), &project);
    let Some(claim) = claims.get_opt(names::PROJECT_CLAIM).await? else { return Ok(Vec::new()) };
    let sites = Store::of_sites(client).list(Some(&project), "").await?;
    let mut sites_of = HashMap::<_, Vec<_>>::new();
    for site in &sites {
        for owner in [None].into_iter().chain(site.owner_name().map(Some)) {
            sites_of.entry(owner).or_default().push(format!("Site/{}", site.name_any()));
        }
    }
    let trouble = membership.status.as_ref().and_then(|status| Condition::ready_among(&status.conditions));
    let trouble = trouble.filter(|ready| ready.status != "True").map(|ready| ready.message.clone());
    let row = |owner: Option<String>| {
        let is_at = |wanted| {
            let mut requests = membership.spec.erase.iter().filter(|it| it.user.is_none() || it.user == owner);
            requests.any(|request| progress(request, &membership, &marks, now) == wanted)
        };
        let site = if owner.is_some() { Kept::HOME } else { Kept::VOLUME };
        (!is_at(Progress::Done)).then(|| Kept {
            project: project.clone(),
            site: site.to_owned(),
            created_at: claim.creation_timestamp().map(|time| time.0.to_string()).unwrap_or_default(),
            used_by: sites_of.get(&owner.as_deref()).cloned().unwrap_or_default(),
            id: names::digest(serde_json::json!([claim.uid(), owner]).to_string()),
            erasure: is_at(Progress::Due).then(|| trouble.clone().unwrap_or_else(|| "it is being erased".into())),
            owner: owner.clone(),
            ..Kept::default()
        })
    };
    Ok(owners.into_iter().filter_map(row).collect())
}

impl Member {
    /// The operator does it. Asking again tries again.
    pub(super) async fn erase(&self, kept: &Kept) -> Result<()> {
        let namespace = Api::<Namespace>::all(self.caller.service.own.clone()).get(&self.project).await?;
        // This machine's clock may be behind the operator's, which has noted the end.
        let end = Marks::of(&namespace).ends_at.filter(|_| kept.owner.is_none());
        let at = stored(Timestamp::now()).0.max(end.unwrap_or(Timestamp::MIN));
        let request = Erasure { user: kept.owner.clone(), requested_at: at.to_string() };
        let replace = |spec: &mut MembershipSpec| {
            spec.erase.retain(|earlier| earlier.user != request.user);
            spec.erase.push(request.clone());
        };
        self.edit_membership(replace).await
    }
}
