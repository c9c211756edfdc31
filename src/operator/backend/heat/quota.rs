//! Reads the project's limits in OpenStack for the scheduler, and keeps a stack's grant on record until Nova counts it.

use std::sync::Arc;

use tokio::sync::OwnedMutexGuard;

use super::{
    cache::Cache,
    observed_stack::{ObservedStack, edit_record, quota_freed},
};
use crate::cluster::sources::openstack::{LimitReading, StackSize};
use crate::core::api::{Amounts, Estimate, Fault, Key, Site, StackStatus};
use crate::core::domain::{Blocked, Fact};
use crate::core::render::{Demand, Need};
use crate::operator::backend::{
    run::Run,
    scheduling::{Demanded, Grant, Writing},
};
use crate::scheduler::{CloudLimit, CloudRoom, Size};

/// Until it is committed or dropped, no other Site of the OpenStack project reads the limits.
pub struct Admission {
    size: Option<StackSize>,
    growth: Amounts,
    grant: Grant,
    lock: Option<OwnedMutexGuard<()>>,
}

impl Admission {
    /// Stores the record with what is reserved, which is where other Sites' readings look.
    pub async fn commit(self, run: &mut Run<'_>, mut record: StackStatus) -> Result<(), Fault> {
        let Self { size, growth, grant, lock } = self;
        let earlier = record.reserved.take().filter(|_| record.id.is_some()).unwrap_or_default();
        record.reserved = Some(earlier.plus(&growth)).filter(|reserved| *reserved != Amounts::default());
        record.takes = size.as_ref().map(|size| size.amounts.clone());
        run.use_grant(grant);
        run.status.record(Fact::Takes(size.as_ref().map(StackSize::estimate)));
        run.status.record(Fact::Stack(Some(record)));
        let stored = run.store_status().await;
        drop(lock);
        stored
    }
}

pub fn demanded(run: &Run, estimate: Option<&Estimate>, writing: Writing) -> Demanded<'static> {
    let size = Size::of_stack(Demand::of_estimate(estimate, &run.context.world.platform().spec.gpu.resource));
    Demanded {
        size,
        writing,
        workloads: Vec::new(),
        uncounted: None,
        is_optional: false,
        cloud: None,
        grace_seconds: 0,
        can_stop: false,
        is_kueues: false,
        is_resized: false,
    }
}

/// For a stack that was found, as after a restore, and never admitted.
pub async fn recount(run: &mut Run<'_>, observed: &ObservedStack, needs: &[Need]) {
    if run.status.stack.as_ref().is_some_and(|record| record.takes.is_none() && !needs.is_empty())
        && let Ok(size) = observed.cloud.size_of(needs).await
    {
        run.status.record(Fact::Takes(Some(size.estimate())));
        edit_record(run, |record| record.takes = Some(size.amounts));
    }
}

pub async fn admit(
    cache: &Cache,
    run: &Run<'_>,
    ObservedStack { cloud, own, record, .. }: &ObservedStack,
    needs: &[Need],
    size: Option<StackSize>,
    is_optional: bool,
) -> Result<Admission, Blocked> {
    let wanted = size.clone().unwrap_or_default().amounts;
    let booked = record.as_ref().and_then(|record| record.takes.clone().filter(|_| !record.change_failed));
    let held = match (own, booked) {
        (Some(_), Some(booked)) => booked,
        (Some(stack), None) if size.is_some() => cloud.taken_by(&cloud.resources(stack).await?).await?,
        _ => Amounts::default(),
    };
    let (growth, mut lock) = (wanted.less(&held), None);
    let writing = if own.is_some() { Writing::Change } else { Writing::Start };
    let mut demanded =
        Demanded { is_optional, ..demanded(run, size.as_ref().map(StackSize::estimate).as_ref(), writing) };
    if growth != Amounts::default() {
        let (project_id, region) = cloud.place().await?;
        lock = Some(cache.admitting.lock(&project_id).await);
        run.view.subscribe(quota_freed(run.view.namespace()));
        // Before the limits, so that a stack which is finished in between counts twice, and never not at all.
        let reserved = reserved_in(run, &project_id, region.as_deref());
        let (limits, owners) = (cloud.limits(&growth).await?, taken_by_owner(run));
        let limits = growth.each().filter_map(|(resource, _)| {
            let LimitReading { most: hard, used } = *limits.get(resource)?;
            let free = hard.saturating_sub(used).saturating_sub(reserved.of(resource)).max(0);
            Some((
                resource.to_owned(),
                CloudLimit { needed: wanted.of(resource), hard, free, owners: owners.of(resource) },
            ))
        });
        let zones = needs.iter().filter(|need| need.flavor.is_some()).map(|need| need.zone.clone()).collect();
        demanded.cloud = Some(CloudRoom { zones, limits: limits.collect() });
        demanded.size.cloud = Some(Arc::new(growth.clone()));
    }
    Ok(Admission { size, growth, grant: run.request_grant(demanded).await?, lock })
}

fn taken_by_owner(run: &Run) -> Amounts {
    let sites = run.site.owner_name().map(|owner| run.context.sites.serving(&Key::new(run.view.namespace(), owner)));
    let stacks = sites.iter().flatten().filter_map(|site| site.status.as_ref()?.stack.as_ref()?.takes.as_ref());
    stacks.fold(Amounts::default(), |sum, one| sum.plus(one))
}

/// By other Sites, in any namespace that signs in to this project.
fn reserved_in(run: &Run, project_id: &str, region: Option<&str>) -> Amounts {
    let reserved = |site: &Site| {
        let record = site.status.as_ref()?.stack.as_ref()?;
        let is_here = record.project_id.as_deref() == Some(project_id) && record.region.as_deref() == region;
        record.reserved.as_ref().filter(|_| is_here && site.metadata.uid != run.site.metadata.uid).cloned()
    };
    let others = run.context.sites.all(|site| reserved(site).is_some());
    others.iter().filter_map(|site| reserved(site)).fold(Amounts::default(), |sum, one| sum.plus(&one))
}
