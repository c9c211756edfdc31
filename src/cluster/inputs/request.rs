//! All that a Site's values are resolved against.

use super::{catalog::Catalog, world::World};
use crate::cluster::runtime::View;
use crate::cluster::sources::{Project, offers::Offers};
use crate::core::api::{Fault, Json, JsonMap, ObjectId, PlatformSpec, Reason, Site, SiteStatus};
use crate::core::domain::Blocked;
use crate::core::package::Package;
use crate::core::render::references::Purpose;

pub struct PlanRequest<'a> {
    pub site: &'a Site,
    pub package: &'a Package,
    pub platform: &'a PlatformSpec,
    pub world: &'a World,
    /// For the templates of the Sites that this one uses. A preview has none, and finds no cycle through them.
    pub catalog: Option<&'a Catalog>,
    pub view: View<'a>,
    /// The claims of the project's datasets.
    pub datasets: &'a [String],
    /// What the Site was last applied with.
    pub status: &'a SiteStatus,
    /// The restart request that its workloads should carry.
    pub restarted_at: Option<&'a str>,
    /// Only for a preview, which may have fewer rights than the operator: values that stand in, unchecked, for those
    /// that are wrong or not yet given. A null leaves one out.
    pub stand_ins: Option<&'a JsonMap>,
}

impl PlanRequest<'_> {
    pub(super) fn has_made(&self, id: &ObjectId) -> bool {
        self.status.resources.iter().any(|entry| entry.uid.is_some() && entry.id == *id)
    }

    /// A preview goes on without what its caller may not look at.
    pub(super) fn unless_unseen<T: Default>(&self, looked_up: Result<T, Blocked>) -> Result<T, Blocked> {
        match looked_up {
            Err(Blocked::Failed(fault)) if self.stand_ins.is_some() => {
                let unchecked: Vec<_> = fault.messages().cloned().collect();
                fault.unless_only_forbidden()?;
                self.view.cluster.unchecked.lock().extend(unchecked);
                Ok(T::default())
            }
            other => other,
        }
    }

    pub(super) fn stands_in_for(&self, parameter: &str) -> bool {
        self.stand_ins.is_some_and(|values| values.contains_key(parameter))
    }

    pub(super) fn owner(&self) -> Option<&str> {
        self.site.spec.owner.as_ref().map(|owner| owner.username.as_str())
    }

    /// Whether the object is its owner's, or has been offered.
    pub(super) async fn may_use(&self, object: &Json, purpose: Purpose) -> Result<bool, Fault> {
        let (mut offers, sites, namespace) = (Offers::to(self.owner()), &self.world.sites, self.view.namespace());
        offers.add_site(self.site, self.status);
        if offers.depends_on_sites(object, purpose) && !offers.include(object, purpose) {
            self.view.subscribe(World::offers_topic(namespace));
            let all =
                if sites.is_listed() { Ok(sites.within(namespace)) } else { sites.list(Some(namespace), "").await };
            for site in all.map_err(|error| Fault::new(Reason::SourceUnavailable, error.detail()))? {
                site.status.iter().for_each(|status| offers.add_site(&site, status));
            }
        }
        Ok(offers.include(object, purpose))
    }

    pub(super) fn project(&self) -> Project {
        let (client, namespace) = (self.view.cluster.client.clone(), self.view.namespace().to_owned());
        Project { client, namespace, owner: self.owner().map(str::to_owned), platform: self.platform.clone() }
    }
}
