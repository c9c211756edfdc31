//! The caches and records that every reconcile draws on.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;

use super::{SavedLogs, isolation::Isolation, pod_defaults::DefaultsCache, policies::Policies, scheduling::Scheduler};
use crate::cluster::apply::RepairBackoff;
use crate::cluster::inputs::{Catalog, World};
use crate::cluster::runtime::{Cluster, Store, Term};
use crate::core::api::{Key, Site, names};
use crate::core::package::ContainerType;

pub struct Context {
    pub cluster: Arc<Cluster>,
    pub catalog: Catalog,
    pub sites: Arc<Store<Site>>,
    pub world: World,
    pub scheduler: Arc<Scheduler>,
    pub policies: Policies,

    pub isolation: Isolation,
    pub defaults: DefaultsCache,
    pub repairs: RepairBackoff,
    pub saved_logs: SavedLogs,
    /// Nothing until this leader has looked.
    pub idle_gpus: Mutex<Option<HashMap<Key, i64>>>,
    pub term: Arc<Term>,
}

impl Context {
    /// Which backend has the Site. Without a template to say, a stack's finalizer does.
    pub fn container_type(&self, site: &Site) -> ContainerType {
        let may_have_stack = site.has_finalizer(names::STACK_FINALIZER);
        match self.catalog.package_of(site).map(|package| package.metadata.container_type) {
            _ if may_have_stack && site.metadata.deletion_timestamp.is_some() => ContainerType::Vm,
            Some(declared) => declared,
            None if may_have_stack => ContainerType::Vm,
            None => ContainerType::Docker,
        }
    }
}
