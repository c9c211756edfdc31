//! The GPUs that nodes offer through DRA. Nothing of this is watched until a pool names a DeviceClass.

use std::{collections::HashMap, sync::Arc};

use k8s_openapi::api::resource::v1::{DeviceClass, ResourceClaim, ResourceSlice};
use kube::Client;
use parking_lot::Mutex;
use serde_json::json;

use crate::cluster::runtime::{Cluster, Store};
use crate::core::api::Key;
use crate::core::kinds::DeviceSelector;

pub struct Devices {
    classes: Store<DeviceClass>,
    slices: Store<ResourceSlice>,
    claims: Store<ResourceClaim>,
    /// By class, until a class or a slice changes.
    selected: Mutex<HashMap<String, Result<Arc<Selected>, String>>>,
}

#[derive(Default)]
pub struct Selected {
    pub by_node: HashMap<String, i64>,
    /// The node of each device, by its driver, its pool and its name.
    nodes: HashMap<[String; 3], String>,
}

impl Devices {
    pub fn new(client: &Client) -> Self {
        let claims = Store::new(client).trimmed(|claim: &mut ResourceClaim| claim.spec = None);
        Self { classes: Store::new(client), slices: Store::new(client), claims, selected: Mutex::default() }
    }

    /// `changed` is told whether the devices themselves have, and not only who has them.
    pub async fn watch(&self, changed: impl Fn(bool)) {
        let recount = || {
            self.selected.lock().clear();
            changed(true);
        };
        let states = async {
            let [mut classes, mut slices, mut claims] = [&self.classes.state, &self.slices.state, &self.claims.state]
                .map(tokio::sync::watch::Sender::subscribe);
            loop {
                drop(
                    tokio::select! { it = classes.changed() => it, it = slices.changed() => it, it = claims.changed() => it },
                );
                recount();
            }
        };
        tokio::select! {
            () = states => {}
            () = self.classes.watch(|_, _| recount()) => {}
            () = self.slices.watch(|_, _| recount()) => {}
            () = self.claims.watch(|_, _| changed(false)) => {}
        }
    }

    pub fn are_listing(&self) -> bool {
        [&self.classes.state, &self.slices.state, &self.claims.state]
            .iter()
            .any(|it| *it.borrow() == crate::cluster::runtime::WatchState::Listing)
    }

    /// It fails while they cannot be known.
    pub fn of_class(&self, class: &str) -> Result<Arc<Selected>, String> {
        if !(self.classes.is_listed() && self.slices.is_listed() && self.claims.is_listed()) {
            return Err(
                "the devices cannot be listed; DRA needs Kubernetes 1.34 or later, and the chart's rights".into()
            );
        }
        self.selected.lock().entry(class.to_owned()).or_insert_with(|| self.select(class).map(Arc::new)).clone()
    }

    fn select(&self, name: &str) -> Result<Selected, String> {
        let class = self.classes.named(name).ok_or_else(|| format!("there is no DeviceClass {name:?}"))?;
        let (selector, slices, mut selected) =
            (DeviceSelector::of(&json!(class.spec)), self.slices.all(|_| true), Selected::default());
        let mut newest = HashMap::<_, i64>::new();
        for spec in slices.iter().map(|slice| &slice.spec) {
            let generation = newest.entry((&spec.driver, &spec.pool.name)).or_default();
            *generation = spec.pool.generation.max(*generation);
        }
        for spec in slices
            .iter()
            .map(|slice| &slice.spec)
            .filter(|it| newest[&(&it.driver, &it.pool.name)] == it.pool.generation)
        {
            for device in spec.devices.iter().flatten() {
                let Some(node) = device.node_name.as_ref().or(spec.node_name.as_ref()) else { continue };
                let is_selected = selector.selects(&spec.driver, &json!(device));
                if is_selected.map_err(|why| {
                    format!("DeviceClass/{name} cannot be evaluated; select by attributes alone: {why}")
                })? {
                    *selected.by_node.entry(node.clone()).or_default() += 1;
                    selected
                        .nodes
                        .insert([&spec.driver, &spec.pool.name, &device.name].map(String::clone), node.clone());
                }
            }
        }
        Ok(selected)
    }

    /// The node of each device that is taken, unless its pod says so itself, or has gone.
    pub fn taken_by_others(&self, selected: &Selected, resource: &str, cluster: &Cluster) -> Vec<String> {
        let mut nodes = Vec::new();
        for claim in self.claims.all(|claim| claim.status.as_ref().is_some_and(|status| status.allocation.is_some())) {
            let (Some(status), namespace) = (&claim.status, Key::of(&*claim).namespace) else { continue };
            let is_unseen = |user: &k8s_openapi::api::resource::v1::ResourceClaimConsumerReference| {
                let demand = cluster.demand_of_pod(&namespace, &user.name);
                user.resource != "pods"
                    || demand.is_some_and(|it| !it.totals().is_empty() && it.get(resource).count() == 0)
            };
            if status.reserved_for.iter().flatten().any(is_unseen) {
                let results =
                    status.allocation.iter().flat_map(|it| &it.devices).flat_map(|it| it.results.iter().flatten());
                let held = results.filter(|it| it.admin_access != Some(true));
                nodes.extend(held.filter_map(|it| {
                    selected.nodes.get(&[&it.driver, &it.pool, &it.device].map(String::clone)).cloned()
                }));
            }
        }
        nodes
    }
}
