//! What would come of a new or changed Site, worked out by the operator's own code and without writing.

mod check;
mod effects;
mod needs;
mod stand_ins;
mod trial;

use std::{sync::Arc, time::Duration};

pub use check::Checked;
pub use effects::Effect;
use kube::Client;
pub use needs::Needs;

use crate::cluster::apply::{self, Inventory, Occasion, Step};
use crate::cluster::inputs::{Plan, PlanRequest, World, parent_of, plan};
use crate::cluster::runtime::{Cluster, View};
use crate::cluster::sources::{Project, openstack::Cloud};
use crate::core::api::{Fault, JsonMap, Key, Mask, Message, Reason, Site};
use crate::core::domain::Blocked;
use crate::core::kinds::Rules;
use crate::core::package::Package;
use crate::core::params::{Parameter, Schema, Source};

pub struct Previewer {
    cluster: Cluster,
    world: World,
    tries_objects: bool,
}

impl Previewer {
    pub async fn new(client: Client) -> Result<Self, Fault> {
        Self::load(client, true).await
    }

    /// For one template, which spares listing the nodes unless it chooses among them.
    pub async fn for_schema(client: Client, schema: &Schema) -> Result<Self, Fault> {
        let mut sources = schema.parameters.values().filter_map(Parameter::source);
        Self::load(client, sources.any(Source::reads_nodes)).await
    }

    async fn load(client: Client, with_nodes: bool) -> Result<Self, Fault> {
        let world = World::new(&client);
        let loaded = world.load(with_nodes).await;
        loaded.map_err(|error| {
            Fault::new(Reason::SourceUnavailable, format!("listing the platform's choices: {error}"))
        })?;
        let cluster = Cluster::unwatched(client);
        world.publish_rules(&cluster);
        Ok(Self { cluster, world, tries_objects: true })
    }

    /// Its checks end with the render, and ask the API server about no object.
    pub fn only_values(self) -> Self {
        Self { tries_objects: false, ..self }
    }

    pub fn rules(&self) -> Arc<Rules> {
        self.cluster.rules()
    }

    pub fn gpu_resource(&self) -> String {
        self.world.platform().spec.gpu.resource.clone()
    }

    fn project(&self, site: &Site) -> Project {
        let (client, platform) = (self.cluster.client.clone(), self.world.platform().spec.clone());
        let namespace = site.metadata.namespace.clone().unwrap_or_default();
        Project { client, namespace, owner: site.owner_name().map(str::to_owned), platform }
    }

    /// Nothing if this client may not read the project's credentials.
    async fn cloud_of(&self, site: &Site) -> Option<Arc<Cloud>> {
        Cloud::of(&self.project(site)).await.ok()
    }

    async fn plan(&self, site: &Site, package: &Package, stand_ins: &JsonMap, mask: &mut Mask) -> Result<Plan, Fault> {
        let (key, platform, status) = (Key::of(site), self.world.platform(), site.status.clone().unwrap_or_default());
        let request = PlanRequest {
            site,
            status: &status,
            restarted_at: status.restarted_at.as_deref(),
            package,
            stand_ins: Some(stand_ins),
            platform: &platform.spec,
            world: &self.world,
            catalog: None,
            datasets: &[],
            view: View::new(&self.cluster, &key),
        };
        // Until every outside service has answered, so that all the problems are told at once.
        loop {
            let misses = self.world.outside.misses();
            let planned = Box::pin(plan(&request, mask)).await;
            if self.world.outside.misses() == misses {
                return planned.map_err(as_fault);
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// What keeps a stored Site from being rendered, with no hidden value in it.
    pub async fn faults_of_plan(&self, site: &Site, package: &Package) -> Vec<Message> {
        let mut mask = Mask::default();
        let fault = self.plan(site, package, &JsonMap::new(), &mut mask).await.err();
        fault.map(|fault| fault.redacted(&mask).messages().cloned().collect()).unwrap_or_default()
    }

    /// The operator's own checks for conflicts and refusals. There are no steps if it did not get as far as a dry run.
    async fn ask_the_server(
        &self,
        site: &Site,
        package: &Package,
        plan: Plan,
    ) -> (Option<Vec<Step>>, Result<(), Fault>) {
        let (key, parent) = (Key::of(site), parent_of(site));
        let view = View::new(&self.cluster, &key);
        let inventory = Inventory::recover(site.status.as_ref().map_or(&[], |status| &status.resources), &parent, view);
        let restarted_at = site.status.as_ref().and_then(|status| status.restarted_at.as_deref());
        let asked = Occasion::asked_by(site, &package.metadata.version, restarted_at);
        let occasion = Occasion { asked: Some(&asked), ..Occasion::default() };
        match apply::diff(view, &parent, &inventory, plan.objects, &plan.from_secrets, occasion).await {
            Ok(steps) => {
                let outcome = apply::dry_run(view, &steps, 0, true).await;
                (Some(steps), outcome)
            }
            Err(blocked) => (None, Err(as_fault(blocked))),
        }
    }
}

/// A command cannot wait, so it says what the Site would wait for.
fn as_fault(blocked: Blocked) -> Fault {
    match blocked {
        Blocked::Failed(fault) => fault,
        Blocked::Waiting(wait) => Fault::all(wait.until.reason(), wait.messages),
    }
}
