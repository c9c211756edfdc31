//! The watches of what the operator makes for projects. They run only where the chart has given the rights.

use std::future::pending;

use k8s_openapi::api::{
    batch::v1::Job,
    core::v1::{PersistentVolume, PersistentVolumeClaim},
    networking::v1::NetworkPolicy,
    rbac::v1::RoleBinding,
};
use kube::{Client, ResourceExt};
use tokio::sync::watch::Sender;

use super::Features;
use crate::cluster::runtime::{Queue, RequestError, Store, Stored, WatchState};
use crate::core::api::{Fault, Key, Role, Roles};

/// A template may give its own objects the first label.
const OURS: &str = "app.kubernetes.io/managed-by=gsp-operator,!gsp.io/site";

pub struct Projects {
    pub features: Features,
    /// By the name of a namespace.
    pub queue: Queue,
    bindings: Store<RoleBinding>,
    pub(super) network_policies: Store<NetworkPolicy>,
    pub(super) claims: Store<PersistentVolumeClaim>,
    /// `serving` finds those of a namespace's claims.
    pub(super) volumes: Store<PersistentVolume>,
    pub(super) jobs: Store<Job>,
}

pub(super) fn claim_of(volume: &PersistentVolume) -> Option<Key> {
    let claim = volume.spec.as_ref()?.claim_ref.as_ref()?;
    Some(Key::new(claim.namespace.as_deref()?, claim.name.as_deref()?))
}

pub(super) fn fault_of<K: Stored>(object: &K, error: RequestError) -> Fault {
    error.into_fault(format!("{}/{}", K::kind(&()), object.name_any()))
}

/// Applies the object, unless the one that is there passes the test.
pub(super) async fn ensure<K: Stored>(
    store: &Store<K>,
    wanted: &K,
    is_right: impl Fn(&K) -> bool,
) -> Result<(), Fault> {
    if store.get(&Key::of(wanted)).is_some_and(|live| is_right(&live)) {
        return Ok(());
    }
    store.apply(wanted).await.map_err(|error| fault_of(wanted, error))
}

pub(super) async fn delete<K: Stored>(store: &Store<K>, live: &K) -> Result<(), Fault> {
    if live.meta().deletion_timestamp.is_some() {
        return Ok(());
    }
    store.delete(live).await.map_err(|error| fault_of(live, error))
}

impl Projects {
    pub fn new(client: &Client, features: Features) -> Self {
        Self {
            features,
            queue: Queue::new("GspProject"),
            bindings: Store::new(client).labelled(OURS),
            network_policies: Store::new(client).labelled(OURS),
            claims: Store::new(client).labelled(OURS),
            volumes: Store::new(client).labelled(OURS).indexed_by(claim_of),
            jobs: Store::new(client).labelled(OURS),
        }
    }

    pub fn wake(&self, namespace: &str) {
        self.queue.add(&Key::new("", namespace));
    }

    fn binds(&self) -> bool {
        self.features.projects || self.features.bind_portal
    }

    /// Returns if any of the watches does.
    pub async fn watch(&self) {
        async fn follow<K: Stored>(projects: &Projects, store: &Store<K>, is_on: bool, place: fn(&K) -> Option<Key>) {
            let wake =
                |object: &K, _: Option<&K>| place(object).into_iter().for_each(|it| projects.wake(&it.namespace));
            if is_on { store.watch(wake).await } else { pending().await }
        }
        let is_on = self.features.projects;
        tokio::select! {
            () = follow(self, &self.bindings, self.binds(), |it| Some(Key::of(it))) => {}
            () = follow(self, &self.network_policies, is_on, |it| Some(Key::of(it))) => {}
            () = follow(self, &self.claims, is_on, |it| Some(Key::of(it))) => {}
            () = follow(self, &self.jobs, is_on, |it| Some(Key::of(it))) => {}
            () = follow(self, &self.volumes, is_on, claim_of) => {}
        }
    }

    pub fn states(&self) -> impl Iterator<Item = &Sender<WatchState>> {
        let others = [&self.network_policies.state, &self.claims.state, &self.volumes.state, &self.jobs.state];
        others.into_iter().filter(|_| self.features.projects).chain(self.binds().then_some(&self.bindings.state))
    }

    pub(super) async fn bind(&self, wanted: &RoleBinding) -> Result<(), Fault> {
        // A binding's role cannot be changed.
        if let Some(live) = self.bindings.get(&Key::of(wanted)).filter(|live| live.role_ref != wanted.role_ref) {
            delete(&self.bindings, &live).await?;
        }
        let subjects = wanted.subjects.as_deref().unwrap_or_default();
        let is_right = |live: &RoleBinding| {
            live.role_ref == wanted.role_ref && live.subjects.as_deref().unwrap_or_default() == subjects
        };
        ensure(&self.bindings, wanted, is_right).await
    }

    pub(super) async fn unbind(&self, binding: &Key) -> Result<(), Fault> {
        let Some(live) = self.bindings.get(binding) else { return Ok(()) };
        delete(&self.bindings, &live).await
    }

    /// Who has each role now.
    pub fn bound_in(&self, namespace: &str) -> Roles {
        let mut roles = Roles::default();
        for role in Role::ALL {
            let Some(binding) = self.bindings.get(&Key::new(namespace, &role.binding())) else { continue };
            for subject in binding.subjects.iter().flatten() {
                let subjects = roles.of_mut(role);
                if subject.kind == "Group" { &mut subjects.groups } else { &mut subjects.users }
                    .push(subject.name.clone());
            }
        }
        roles
    }
}
