//! All that a Site's values are resolved against.

use super::world::World;
use crate::{
    api::{ObjectId, PlatformSpec, Site, SiteStatus},
    package::Package,
    runtime::View,
    sources::Project,
};

pub struct Request<'a> {
    pub site: &'a Site,
    pub package: &'a Package,
    pub platform: &'a PlatformSpec,
    pub world: &'a World,
    pub view: View<'a>,
    /// What the Site was last applied with.
    pub status: &'a SiteStatus,
    /// The restart request that its workloads should carry.
    pub restarted_at: Option<&'a str>,
}

impl Request<'_> {
    pub(super) fn has_made(&self, id: &ObjectId) -> bool {
        self.status.resources.iter().any(|entry| entry.uid.is_some() && entry.id == *id)
    }

    pub(super) fn owner(&self) -> Option<&str> {
        self.site.spec.owner.as_ref().map(|owner| owner.username.as_str())
    }

    pub(super) fn project(&self) -> Project {
        let (client, namespace) = (self.view.cluster.client.clone(), self.view.namespace().to_owned());
        Project { client, namespace, owner: self.owner().map(str::to_owned), platform: self.platform.clone() }
    }
}
