//! The pools and their other projects, as a form can know them: from the nodes and from statuses.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use k8s_openapi::{api::core::v1::Node, jiff::Timestamp};
use kube::ResourceExt;
use parking_lot::Mutex;

use super::Reviewed;
use crate::cluster::sources::cluster::all;
use crate::core::api::{GspPool, PoolPart, QueueSpec, Site};
use crate::core::render::{Demand, Footprint};
use crate::scheduler::{History, Holder, Meter, Pool, Project};

#[derive(Default)]
pub struct Pooled {
    pub pools: Vec<Pool>,
    objects: Vec<Arc<GspPool>>,
    /// Those of the whole cluster that hold or await some.
    sites: Vec<Arc<Site>>,
    footprints: Mutex<HashMap<(String, i64, i64), Arc<Footprint>>>,
}

fn is_pooled(site: &Site) -> bool {
    site.pool_part().is_some()
        || site.status.as_ref().and_then(|status| status.queued.as_ref()).is_some_and(|queued| queued.pool.is_some())
}

impl Reviewed<'_> {
    /// Empty if no pool has what the Site takes. Nothing if that cannot be known.
    pub(super) async fn pooled(self, takes: Option<&Demand>) -> Option<Pooled> {
        let Some(takes) = takes.filter(|takes| takes.devices().next().is_some()) else {
            return Some(Pooled::default());
        };
        let (objects, cache) = (all::<GspPool>(&self.service.own).await.ok()?, &self.service.sites.store);
        if !objects.iter().any(|pool| takes.get(&pool.spec.counted()).count() > 0) {
            return Some(Pooled::default());
        }
        let sites = cache.is_listed().then(|| cache.all(is_pooled))?;
        let devices = |pool: &GspPool, node: &Node| {
            pool.status.as_ref().and_then(|it| it.nodes.get(&node.name_any()).copied()).unwrap_or(0)
        };
        let mut pools =
            Pool::all(&objects, &[], &all::<Node>(&self.service.own).await.ok()?, devices, Timestamp::now());
        for pool in &mut pools {
            if let Some(status) =
                objects.iter().find(|it| it.name_any() == *pool.name).and_then(|it| it.status.as_ref())
            {
                pool.follow_status(status);
            }
        }
        Some(Pooled { pools, objects, sites, footprints: Mutex::default() })
    }
}

impl Pooled {
    pub fn holder(&self, site: &Site, gpu_resource: &str) -> Holder {
        let footprint = |part: &PoolPart| {
            let (pool, mut known) = (self.pools.iter().find(|pool| *pool.name == part.name)?, self.footprints.lock());
            Some(
                known
                    .entry((part.name.clone(), part.gpus, part.pods))
                    .or_insert_with(|| pool.footprint(part).into())
                    .clone(),
            )
        };
        Holder::from_status(
            site,
            gpu_resource,
            site.status.as_ref().is_some_and(|status| status.stack.is_some()),
            footprint,
        )
    }

    pub fn history(&self, project: &str, queue: &QueueSpec) -> Arc<History> {
        let (mut history, now) = (History::default(), Timestamp::now());
        let named = |name: &str| self.pools.iter().find(|pool| *pool.name == *name);
        for object in &self.objects {
            let own = object.status.iter().flat_map(|status| &status.projects).filter(|it| it.name == project);
            own.for_each(|it| history.add_to_project(&Meter::reading(named(&object.name_any()), it.recent_use, now)));
        }
        for (pool, owners) in queue.recent_use.iter().filter(|(pool, _)| pool.is_empty() || named(pool).is_some()) {
            for (owner, hours) in owners {
                history.add_to_owner(
                    (!owner.is_empty()).then(|| owner.as_str().into()),
                    &Meter::reading(named(pool), *hours, now),
                );
            }
        }
        history.into()
    }

    pub fn other_projects(&self, own: &str, gpu_resource: &str) -> Vec<Project> {
        let mut holders = BTreeMap::<_, Vec<_>>::new();
        for (project, site) in self
            .sites
            .iter()
            .filter_map(|site| Some((site.metadata.namespace.as_deref().filter(|it| *it != own)?, site)))
        {
            holders.entry(project).or_default().push(self.holder(site, gpu_resource));
        }
        let project = |(name, holders): (&str, _)| Project {
            name: name.into(),
            holders,
            history: self.history(name, &QueueSpec::default()),
            ..Project::default()
        };
        holders.into_iter().map(project).collect()
    }
}
