//! Keeps a Site's NetworkPolicies as they should be, and its pods labelled for them. It goes by the status and the live
//! objects, so it also closes a Site that is paused or whose values are refused.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
    time::Duration,
};

use k8s_openapi::api::networking::v1::NetworkPolicy;
use kube::{Client, ResourceExt};
use serde_json::json;
use tokio::sync::watch::Sender;

use super::{context::Context, kind_controllers::KindControllers, run::Run};
use crate::cluster::inputs::{Catalog, World};
use crate::cluster::runtime::{Kind, Known, Membership, ProjectLocks, Store, Subscriptions, Topic, View, WatchState};
use crate::core::api::{Entry, Fault, Json, Key, ObjectId, ReachableFrom, Site, names};
use crate::core::domain::{Blocked, network::Reach};
use crate::core::kinds;
use crate::core::params::Source;
use crate::core::render::pod_labels;

const SWEEP: Duration = Duration::from_secs(5);

pub struct Isolation {
    policies: Store<NetworkPolicy>,
    controllers: KindControllers,
    /// One for each owner, whose Sites all write the same policy.
    locks: ProjectLocks,
}

fn topic(policy: &NetworkPolicy) -> Topic {
    Topic::new(("NetworkPolicy", Key::of(policy)))
}

fn label<'a>(policy: &'a NetworkPolicy, key: &str) -> &'a str {
    policy.labels().get(key).map_or("", String::as_str)
}

/// Rules for egress do nothing while `policyTypes` leaves that out.
fn effect(policy: &NetworkPolicy) -> Json {
    let spec = json!(policy.spec);
    json!([label(policy, names::OWNER_HASH_LABEL), spec["podSelector"], spec["policyTypes"], spec["ingress"]])
}

impl Isolation {
    pub fn new(client: &Client) -> Self {
        let site_of =
            |it: &NetworkPolicy| Some(Key::new(it.metadata.namespace.as_deref()?, label(it, names::ISOLATES_LABEL)));
        let policies = Store::new(client).labelled(names::ISOLATES_LABEL).indexed_by(site_of);
        Self { policies, controllers: KindControllers::default(), locks: ProjectLocks::default() }
    }

    pub async fn watch(&self, subscriptions: &Subscriptions) {
        let wake = |policy: &NetworkPolicy, before: Option<&NetworkPolicy>| {
            if before.is_none_or(|before| effect(before) != effect(policy)) {
                subscriptions.notify(topic(policy));
            }
        };
        self.policies.watch(wake).await;
    }

    pub fn state(&self) -> &Sender<WatchState> {
        &self.policies.state
    }

    /// Comes before the first write of anything that runs pods. `objects` are those that the Site has, or is about to.
    pub async fn enforce(&self, run: &Run<'_>, objects: &[Entry]) -> Result<(), Blocked> {
        let (Run { context, site, view, .. }, catalog) = (run, &run.context.catalog);
        view.subscribe(Catalog::topic(&site.spec.template_ref.name));
        let usual = run.project.is_a_projects().then_some(ReachableFrom::Project);
        let from = site.reachable_from(run.status.reachable_from).or(usual);
        let (published, controllers) = match from {
            Some(_) => (published(*view, objects).await?, self.controllers_of(*view, objects).await?),
            None => Default::default(),
        };
        let (used, platform) = (used_sites(run), context.world.platform());

        let owner = site.owner_name().map(|owner| Key::new(view.namespace(), owner));
        let lock = self.locks.lock(&owner.as_ref().unwrap_or(view.site).to_string()).await;
        let owners = owner.map(|owner| context.sites.serving(&owner)).unwrap_or_default();
        let reach = Reach {
            site,
            from,
            platform: &platform.spec,
            system_namespace: context.cluster.client.default_namespace(),
            shared: owners.iter().filter(|site| site.is_shared()).map(|site| site.name_any()).collect(),
            used: used.iter().map(|used| (&**used, used.reachable_from(catalog.reachable_from(used)))).collect(),
            published: published.iter().map(|(service, ports)| (&**service, ports.clone())).collect(),
            controllers,
        };
        let wanted = reach.policies();
        self.write(*view, &wanted).await?;
        drop(lock);
        if !wanted.is_empty() {
            label_pods(*view, site, objects).await?;
        }
        Ok(())
    }

    async fn write(&self, view: View<'_>, wanted: &[NetworkPolicy]) -> Result<(), Fault> {
        let about = |policy: &NetworkPolicy| ObjectId::new("networking.k8s.io/v1", "NetworkPolicy", &policy.name_any());
        for policy in wanted {
            view.subscribe(topic(policy));
            if self.policies.get(&Key::of(policy)).is_none_or(|live| effect(&live) != effect(policy)) {
                self.policies.apply(policy).await.map_err(|error| error.into_fault(&about(policy)).retried())?;
            }
        }
        let is_wanted = |live: &NetworkPolicy| wanted.iter().any(|policy| policy.metadata.name == live.metadata.name);
        for stale in self.policies.serving(view.site).iter().filter(|live| !is_wanted(live)) {
            self.policies.delete(stale).await.map_err(|error| error.into_fault(&about(stale)).retried())?;
        }
        Ok(())
    }

    async fn controllers_of(
        &self,
        view: View<'_>,
        objects: &[Entry],
    ) -> Result<Vec<(String, &'static BTreeMap<String, String>)>, Fault> {
        let mut all = Vec::new();
        for Entry { id, .. } in objects {
            let labels = &kinds::traits(id.group_kind()).called_by;
            if !labels.is_empty() {
                let found = self.controllers.namespaces(view, &*view.served(id).await?, labels).await;
                let found =
                    found.map_err(|error| error.into_fault(format!("finding the controller of {id}")).retried())?;
                all.extend(found.into_iter().map(|namespace| (namespace, labels)));
            }
        }
        all.sort();
        all.dedup();
        Ok(all)
    }

    /// Deletes each policy once its Site, or its owner's last, has gone, and so have the pods. It runs until it is dropped.
    pub async fn sweep(&self, context: &Context) {
        let is_left = |policy: &NetworkPolicy| {
            let namespace = policy.metadata.namespace.as_deref().unwrap_or_default();
            match (label(policy, names::ISOLATES_LABEL), policy.annotations().get(names::OWNER)) {
                ("", owner) => owner.is_none_or(|owner| context.sites.serving(&Key::new(namespace, owner)).is_empty()),
                (site, _) => context.sites.get(&Key::new(namespace, site)).is_none(),
            }
        };
        loop {
            tokio::time::sleep(SWEEP).await;
            let left = self.policies.all(is_left);
            let pods = if left.is_empty() { continue } else { context.cluster.labelled_pods(|_| true) };
            let with_pods: HashSet<_> = pods.iter().filter_map(|pod| pod.groups()).flatten().collect();
            for policy in left {
                let [owner, site] = [names::OWNER_HASH_LABEL, names::ISOLATES_LABEL].map(|key| label(&policy, key));
                let group = Membership::group(&policy.namespace().unwrap_or_default(), owner, site);
                if !with_pods.contains(&group)
                    && is_left(&policy)
                    && let Err(error) = self.policies.delete(&policy).await
                {
                    tracing::warn!(policy = %Key::of(&*policy), %error, "cannot delete a NetworkPolicy");
                }
            }
        }
    }
}

/// Those that it was last applied with.
pub(super) fn used_sites(run: &Run) -> Vec<Arc<Site>> {
    let (catalog, template) = (&run.context.catalog, &run.site.spec.template_ref.name);
    let package = run.status.template_version.as_ref().and_then(|version| catalog.package(template, version).ok());
    let parameters = package.iter().flat_map(|package| package.example_schema().parameters.values());
    let chosen = parameters.filter(|parameter| parameter.source() == Some(Source::Sites));
    let keys =
        chosen.filter_map(|it| Some(Key::new(run.view.namespace(), run.status.parameters.get(&it.name)?.as_str()?)));
    keys.inspect(|key| run.view.subscribe(World::site_topic(key)))
        .filter_map(|key| run.context.sites.get(&key))
        .collect()
}

/// The Site's own Services that its objects publish, each with those ports.
async fn published(view: View<'_>, objects: &[Entry]) -> Result<Vec<(Arc<Json>, Vec<Json>)>, Blocked> {
    let mut ports = BTreeMap::<String, Vec<Json>>::new();
    for Entry { id, uid, .. } in objects.iter().filter(|entry| entry.uid.is_some()) {
        let Ok(Some(index)) = view.index(id.group_kind()).await else { continue };
        let Known::Labelled(live) = view.known(&index, &id.name) else { continue };
        for it in live.published.iter().filter(|_| uid.as_deref() == Some(&live.uid)) {
            ports.entry(it.service.clone()).or_default().push(it.port.clone());
        }
    }
    let mut services = Vec::new();
    for (name, ports) in ports {
        if objects.iter().any(|entry| entry.id == ObjectId::new("v1", "Service", &name)) {
            services.extend(view.facts(("", "Service"), &name).await?.map(|service| (service, ports)));
        }
    }
    Ok(services)
}

/// For pods whose template lacks the labels, or has no place for them.
async fn label_pods(view: View<'_>, site: &Site, objects: &[Entry]) -> Result<(), Fault> {
    let (pods, labels) = (Kind::core("Pod", "pods", true), pod_labels(&view.site.name, site.owner_name()));
    let workloads = objects.iter().filter(|entry| entry.uid.is_some() && view.rule(&entry.id).may_run_pods());
    for pod in workloads.flat_map(|entry| view.unlabelled_pods(&entry.id)).collect::<Vec<_>>() {
        match view.target(&pods, &pod.name).merge(&json!({"metadata": {"uid": pod.uid, "labels": labels}})).await {
            Err(error) if error.code() != Some(404) && !error.is_stale() => {
                return Err(error.into_fault(format!("labelling Pod/{}", pod.name)).retried());
            }
            _ => {}
        }
    }
    Ok(())
}
