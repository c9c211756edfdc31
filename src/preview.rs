//! What a change would do to a Site, worked out with the caller's own rights and without writing.

use std::{sync::Arc, time::Duration};

use kube::Client;

use crate::{
    api::{Estimate, Fault, Json, Key, Mask, ObjectId, Reason, Site, differences},
    apply::{self, Inventory, Wanted},
    backend::heat,
    domain::Blocked,
    inputs::{Plan, Request, StackPlan, World, parent_of, plan},
    kinds,
    package::Package,
    params::{Parameter, Schema, Source},
    render::pods,
    runtime::{Cluster, View},
    sources::{
        Project,
        openstack::{Cloud, Size},
    },
};

pub struct Previewer {
    cluster: Cluster,
    world: World,
}

/// One object's part in a change.
pub struct Effect {
    pub id: ObjectId,
    pub verb: &'static str,
    pub changes: Vec<String>,
    pub restarts: bool,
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
        Ok(Self { cluster, world })
    }

    /// What the Site would take, if its values resolve and render. Nothing if this client may not look them all up.
    pub async fn estimate(&self, site: &Site, package: &Package) -> Result<Option<Estimate>, Fault> {
        let mut mask = Mask::default();
        match self.plan(site, package, &mut mask).await {
            Ok(Plan { stack: Some(stack), .. }) => Ok(self.size_of(site, &stack).await.map(Size::estimate)),
            Ok(plan) => Ok(Some(plan.estimate)),
            Err(fault) => fault.unless_only_forbidden().map(|()| None).map_err(|fault| fault.redacted(&mask)),
        }
    }

    /// Nothing if this client may not read the project's credentials.
    async fn cloud_of(&self, site: &Site) -> Option<Arc<Cloud>> {
        let (client, platform) = (self.cluster.client.clone(), self.world.platform().spec.clone());
        Cloud::of(&Project { client, namespace: site.metadata.namespace.clone()?, owner: None, platform }).await.ok()
    }

    async fn size_of(&self, site: &Site, stack: &StackPlan) -> Option<Size> {
        self.cloud_of(site).await?.size_of(&stack.needs).await.ok()
    }

    /// `before` is the Site as it runs, if it does. A fault is why the change would be refused. Both are masked.
    pub async fn compare(
        &self,
        before: Option<(&Site, &Package)>,
        site: &Site,
        package: &Package,
    ) -> Result<Vec<Effect>, Fault> {
        let mut mask = Mask::default();
        let outcome = self.effects(before, site, package, &mut mask).await;
        let effects = outcome.map_err(|fault| fault.redacted(&mask))?;
        Ok(effects
            .into_iter()
            .map(|effect| Effect {
                changes: effect.changes.iter().map(|line| mask.apply_to_change(line)).collect(),
                ..effect
            })
            .collect())
    }

    async fn effects(
        &self,
        before: Option<(&Site, &Package)>,
        site: &Site,
        package: &Package,
        mask: &mut Mask,
    ) -> Result<Vec<Effect>, Fault> {
        let old = match before {
            // A Site that is broken now is compared with nothing.
            Some((site, package)) => self.plan(site, package, mask).await.ok(),
            None => None,
        };
        let new = self.plan(site, package, mask).await?;
        let redact = new.has_hidden || old.as_ref().is_some_and(|old| old.has_hidden);
        let mut effects = Vec::from_iter(on_stack(site, old.as_ref(), &new, redact));
        let old = old.map(|old| old.objects).unwrap_or_default();
        for wanted in &new.objects {
            let effect = |verb, changes, restarts| Effect { id: wanted.id.clone(), verb, changes, restarts };
            match old.iter().find(|old| old.id == wanted.id) {
                None => effects.push(effect("create", Vec::new(), false)),
                Some(old) if old.body == wanted.body => {}
                Some(old) => effects.push(effect(
                    "update",
                    differences(&old.body, &wanted.body, redact),
                    self.cluster.rules().get(wanted.id.group_kind()).runs_its_templates()
                        && pod_specs(old) != pod_specs(wanted),
                )),
            }
        }
        for gone in old.iter().filter(|old| new.objects.iter().all(|wanted| wanted.id != old.id)) {
            let verb = if kinds::traits(gone.id.group_kind()).keeps(&gone.body) { "keep" } else { "prune" };
            effects.push(Effect { id: gone.id.clone(), verb, changes: Vec::new(), restarts: false });
        }
        if !effects.is_empty() {
            if let Some(stack) = &new.stack
                && let Some(cloud) = self.cloud_of(site).await
            {
                heat::preview(&cloud, site, stack).await?;
            }
            self.ask_the_server(site, new).await?;
        }
        Ok(effects)
    }

    async fn plan(&self, site: &Site, package: &Package, mask: &mut Mask) -> Result<Plan, Fault> {
        let (key, platform, status) = (Key::of(site), self.world.platform(), site.status.clone().unwrap_or_default());
        let request = Request {
            site,
            status: &status,
            restarted_at: status.restarted_at.as_deref(),
            package,
            platform: &platform.spec,
            world: &self.world,
            view: View::new(&self.cluster, &key),
        };
        // Until every outside service has answered, so that all the problems are told at once.
        loop {
            let misses = self.world.outside.misses();
            let planned = plan(&request, mask).await;
            if self.world.outside.misses() == misses {
                return planned.map_err(as_fault);
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// The operator's own checks for conflicts and refusals, as far as the caller's rights go.
    async fn ask_the_server(&self, site: &Site, plan: Plan) -> Result<(), Fault> {
        let (key, parent) = (Key::of(site), parent_of(site));
        let view = View::new(&self.cluster, &key);
        let inventory = Inventory::recover(site.status.as_ref().map_or(&[], |status| &status.resources), &parent, view);
        let checked = match apply::diff(view, &parent, &inventory, plan.objects, &plan.from_secrets, None).await {
            Ok(steps) => apply::dry_run(view, &steps, true).await,
            Err(blocked) => Err(as_fault(blocked)),
        };
        checked.or_else(Fault::unless_only_forbidden)
    }
}

fn on_stack(site: &Site, old: Option<&Plan>, new: &Plan, redact: bool) -> Option<Effect> {
    let request = |plan: &Plan| plan.stack.as_ref().map(|planned| planned.stack.request());
    let (key, old, new) = (Key::of(site), old.and_then(request), request(new)?);
    let (verb, changes) = match old {
        Some(old) if old == new => return None,
        Some(old) => ("update", differences(&old, &new, redact)),
        None => ("create", Vec::new()),
    };
    Some(Effect { id: ObjectId::of_stack(&key.namespace, &key.name), verb, changes, restarts: false })
}

/// A command cannot wait, so it says what the Site would wait for.
fn as_fault(blocked: Blocked) -> Fault {
    match blocked {
        Blocked::Failed(fault) => fault,
        Blocked::Waiting(wait) => Fault::all(wait.until.reason(), wait.messages),
    }
}

fn pod_specs(wanted: &Wanted) -> Vec<&Json> {
    pods(&wanted.body).into_iter().map(|(_, pod)| pod).collect()
}
