//! The GspPools, each with its nodes and its projects' shares.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use k8s_openapi::{api::core::v1::Node, jiff::Timestamp};
use kube::{Client, ResourceExt};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::devices::Devices;
use crate::cluster::runtime::{Store, Subscriptions, Topic, View};
use crate::core::api::{GspPool, GspReservation, ReservedPeriod, Resources};
use crate::core::domain::{project::Marks, reservation::periods};
use crate::operator::backend::Context;
use crate::scheduler::Pool;

/// A project's end takes its guarantee away, and no watch tells of that.
const FRESH: Duration = Duration::from_mins(1);

pub struct Pools {
    pub store: Store<GspPool>,
    pub reservations: Store<GspReservation>,
    pub devices: Devices,
    known: Mutex<Option<(Instant, Arc<Vec<Pool>>)>>,
}

fn topic() -> Topic {
    Topic::new("which resources have a pool")
}

impl Pools {
    pub fn new(client: &Client) -> Self {
        Self {
            store: Store::new(client),
            reservations: Store::new(client),
            devices: Devices::new(client),
            known: Mutex::default(),
        }
    }

    /// `changed` is told whether the pools themselves have, and not only what is taken of them.
    pub async fn watch(&self, subscriptions: &Subscriptions, changed: impl Fn(bool)) {
        let has_class = Notify::new();
        let pools = self.store.watch(|pool, before| {
            if before.is_none_or(|before| before.spec.counted() != pool.spec.counted()) {
                subscriptions.notify(topic());
            }
            if before.is_none_or(|before| before.spec != pool.spec) {
                changed(true);
            }
            pool.spec.device_class_name.iter().for_each(|_| has_class.notify_one());
        });
        let reservations = self.reservations.watch(|reservation, before| {
            if before.is_none_or(|before| (before.uid(), &before.spec) != (reservation.uid(), &reservation.spec)) {
                changed(true);
            }
        });
        let devices = async {
            has_class.notified().await;
            Box::pin(self.devices.watch(&changed)).await;
        };
        tokio::select! {
            () = pools => {}
            () = reservations => {}
            () = devices => {}
        }
    }

    pub fn exist(&self) -> bool {
        !self.store.all(|_| true).is_empty()
    }

    pub fn have_reservations(&self) -> bool {
        !self.reservations.all(|_| true).is_empty()
    }

    /// Until a pool's devices have been listed, it would seem to have none.
    pub fn are_known(&self) -> bool {
        !self.devices.are_listing() || self.store.all(|pool| pool.spec.device_class_name.is_some()).is_empty()
    }

    /// Whether a pool has any of these resources. The Site is woken when that may have changed.
    pub fn have_any(&self, view: View, takes: &Resources) -> bool {
        takes.keys().any(|name| name.contains('/')) && {
            view.subscribe(topic());
            !self.store.all(|pool| takes.contains_key(&pool.spec.counted())).is_empty()
        }
    }

    pub fn forget(&self) {
        self.known.lock().take();
    }

    /// With no pod on any node.
    pub fn all(&self, context: &Context) -> Arc<Vec<Pool>> {
        let mut known = self.known.lock();
        known.take_if(|(at, _)| at.elapsed() > FRESH);
        let devices = |pool: &GspPool, node: &Node| {
            let selected = pool.spec.device_class_name.as_ref().and_then(|class| self.devices.of_class(class).ok());
            selected.and_then(|it| it.by_node.get(&node.name_any()).copied()).unwrap_or(0)
        };
        let find = || {
            let (pools, projects) =
                (self.store.all(|_| true), context.policies.projects.all(|it| !it.spec.pools.is_empty()));
            let now = Timestamp::now();
            let mut pools = Pool::all(&pools, &projects, &context.world.nodes.all(|_| true), devices, now);
            for pool in &mut pools {
                let of_one = |it: &Arc<GspReservation>| {
                    let project = context.policies.namespaces.named(&it.spec.project).map(|it| Marks::of(&it));
                    let is_wanted = move |period: &ReservedPeriod| {
                        project.as_ref().is_some_and(|it| !it.has_ended(period.from.0.max(now)))
                    };
                    periods(it, now).unwrap_or_default().into_iter().filter(is_wanted)
                };
                pool.reserve(self.reservations.all(|it| *it.spec.pool == *pool.name).iter().flat_map(of_one).collect());
            }
            (Instant::now(), Arc::new(pools))
        };
        known.get_or_insert_with(find).1.clone()
    }

    /// With what is taken through DRA by pods that do not say so.
    pub fn with_claims(&self, context: &Context) -> Vec<Pool> {
        let mut pools = Vec::clone(&self.all(context));
        for pool in &mut pools {
            let selected = pool.spec.device_class_name.as_ref().and_then(|class| self.devices.of_class(class).ok());
            let taken = selected.map(|it| self.devices.taken_by_others(&it, &pool.resource, &context.cluster));
            taken.iter().flatten().for_each(|node| pool.note_taken(node, 1));
        }
        pools
    }
}
