//! Bounds what one owner may store in a project, since the operator and the portal keep every Site in memory.
//!
//! An admission policy cannot count. So an owner who has reached a limit gets a Lease, and the policy `gsp-site-limit`
//! refuses more from whoever has one.

use std::sync::Arc;

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use kube::{Client, api::ObjectMeta};

use super::state::Controller;
use crate::cluster::runtime::{Action, Store};
use crate::core::api::{Key, Site, limits, names};

const LABEL: &str = "gsp.io/owner-at-limit";

/// `serving` finds those of a namespace and an owner.
pub fn leases(client: &Client) -> Store<Lease> {
    Store::new(client).local().labelled(LABEL).indexed_by(holder)
}

pub fn holder(lease: &Lease) -> Option<Key> {
    let (namespace, owner) = lease.spec.as_ref()?.holder_identity.as_deref()?.split_once('/')?;
    Some(Key::new(namespace, owner))
}

fn is_at_limit(sites: &[Arc<Site>]) -> bool {
    sites.len() >= limits::OWNER_SITES || sites.iter().map(|site| site.size()).sum::<usize>() >= limits::OWNER_BYTES
}

/// `owner` is a namespace and a user name.
pub async fn reconcile(controller: Arc<Controller>, owner: Key) -> Action {
    let leases = &controller.owners_at_limit;
    let written = match (is_at_limit(&controller.context.sites.serving(&owner)), leases.serving(&owner).first()) {
        (false, Some(lease)) => leases.delete(lease).await,
        (true, None) => {
            tracing::warn!(%owner, "an owner has stored as many Sites as they may");
            let name = Some(format!("gsp-owner-at-limit-{}", names::digest(owner.to_string())));
            let metadata =
                ObjectMeta { name, labels: Some([(LABEL.into(), "true".into())].into()), ..ObjectMeta::default() };
            let spec = Some(LeaseSpec { holder_identity: Some(owner.to_string()), ..LeaseSpec::default() });
            leases.create(&Lease { metadata, spec }).await
        }
        _ => Ok(()),
    };
    written.map_or(Action::WithBackoff, |()| Action::OnChange)
}
