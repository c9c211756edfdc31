//! Gives out ports. Each is a Lease named for it, so the API server itself refuses to give one twice.

use std::collections::HashSet;

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use kube::{ResourceExt, api::ObjectMeta};
use rand::seq::IteratorRandom;

use super::{
    leases::{Held, LABEL, port_of},
    request::PlanRequest,
    world::{Change, World},
};
use crate::core::api::{Detail, Fault, Key, PlatformSpec, Ports};
use crate::core::domain::{Blocked, Until, Wait};

/// The ports that a Site's render used. They are only candidates until [`PortPlan::take`].
#[derive(Default)]
pub struct PortPlan {
    held: Vec<i32>,
    new: Vec<(String, i32)>,
    /// Whether any is one that the Site has not had before, and so must fit the project's share.
    grows: bool,
}

impl PortPlan {
    pub(super) fn choose(
        &mut self,
        request: &PlanRequest,
        parameter: &str,
        previous: Option<i32>,
    ) -> Result<i32, Wait> {
        let (world, site) = (request.world, request.view.site);
        let own = world.leases.serving(site).into_iter().filter_map(|lease| Held::of(&lease));
        if let Some(held) =
            own.filter(|held| held.parameter == parameter).min_by_key(|held| Some(held.port) != previous)
        {
            self.held.push(held.port);
            return Ok(held.port);
        }
        request.view.subscribe(Change::Ports.topic());
        let leased = world.leases.all(|_| true);
        let taken: HashSet<_> =
            leased.iter().filter_map(|lease| port_of(lease)).chain(self.new.iter().map(|&(_, port)| port)).collect();
        let Ports { first, last, per_project } = request.platform.ports;
        let port = match previous.filter(|port| !taken.contains(port)) {
            Some(port) => port,
            None if !self.fits(world, site, 1, per_project) => {
                return Err(Wait::new(Until::PortIsFreed, Detail::ProjectPortsUsed { allowed: per_project }));
            }
            None => (first..=last)
                .filter(|port| !taken.contains(port))
                .choose(&mut rand::rng())
                .ok_or_else(|| Wait::new(Until::PortIsFreed, Detail::AllPortsUsed { first, last }))?,
        };
        // Or each port that is taken would wake every Site that waits for quota.
        request.view.unsubscribe(Change::Ports.topic());
        self.grows |= Some(port) != previous;
        self.new.push((parameter.to_owned(), port));
        Ok(port)
    }

    fn fits(&self, world: &World, site: &Key, more: usize, per_project: i32) -> bool {
        world.leases.serving(&Key::new(&site.namespace, "")).len() + self.new.len() + more
            <= usize::try_from(per_project).unwrap_or(0)
    }

    /// If another Site was quicker, the reconcile starts again with other ports.
    pub async fn take(&self, world: &World, site: &Key, platform: &PlatformSpec) -> Result<(), Blocked> {
        if self.new.is_empty() {
            return Ok(());
        }
        let _one_at_a_time = world.taking_ports.lock(&site.namespace).await;
        if self.grows && !self.fits(world, site, 0, platform.ports.per_project) {
            return Err(Blocked::retry());
        }
        for (parameter, port) in &self.new {
            let labels = Some([(LABEL.to_owned(), port.to_string())].into());
            let lease = Lease {
                metadata: ObjectMeta { name: Some(format!("gsp-port-{port}")), labels, ..ObjectMeta::default() },
                spec: Some(LeaseSpec { holder_identity: Some(format!("{site}/{parameter}")), ..LeaseSpec::default() }),
            };
            match world.leases.create(&lease).await {
                Err(error) if error.is_stale() => return Err(Blocked::retry()),
                outcome => outcome.map_err(|error| error.into_fault(format!("taking port {port}")).retried())?,
            }
        }
        Ok(())
    }

    /// Frees the Site's ports that this plan does not use.
    pub async fn free_others(&self, world: &World, site: &Key) -> Result<(), Fault> {
        let is_used = |port| self.held.contains(&port) || self.new.iter().any(|&(_, new)| new == port);
        for lease in world.leases.serving(site).iter().filter(|lease| !port_of(lease).is_some_and(is_used)) {
            world
                .leases
                .delete(lease)
                .await
                .map_err(|error| error.into_fault(format!("freeing {}", lease.name_any())).retried())?;
        }
        Ok(())
    }

    pub fn holders(world: &World) -> Vec<Key> {
        world.leases.all(|_| true).iter().filter_map(|lease| Some(Held::of(lease)?.site)).collect()
    }

    pub fn any_held(world: &World, site: &Key) -> bool {
        !world.leases.serving(site).is_empty()
    }
}
