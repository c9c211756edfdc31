//! Admits a stack when the project's OpenStack limits have room for it: oldest first, within each availability zone.

use std::collections::BTreeSet;

use tokio::sync::OwnedMutexGuard;

use super::{
    notes::{Notebook, Notes, Place},
    observed_stack::{ObservedStack, edit_record, quota_freed},
};
use crate::{
    api::{Amounts, Detail, Fault, Key, Reason, Site, StackStatus},
    backend::run::Run,
    domain::{Blocked, Fact, Intent, Outcome, Until, Wait, quota::Rank},
    package::ContainerType,
    render::Need,
    runtime::{Subscriptions, Topic},
    sources::openstack::{Limit, Size},
};

/// Until it is committed or dropped, no other Site of the OpenStack project is admitted.
pub struct Admission {
    size: Option<Size>,
    growth: Amounts,
    _lock: Option<OwnedMutexGuard<()>>,
}

impl Admission {
    /// Stores the record with what is reserved, which is where other Sites' admissions look.
    pub async fn commit(self, run: &mut Run<'_>, mut record: StackStatus) -> Result<(), Fault> {
        let earlier = record.reserved.take().filter(|_| record.id.is_some()).unwrap_or_default();
        record.reserved = Some(earlier.plus(&self.growth)).filter(|reserved| *reserved != Amounts::default());
        record.takes = self.size.as_ref().map(|size| size.amounts.clone());
        run.status.record(Fact::Takes(self.size.as_ref().map(Size::estimate)));
        run.status.record(Fact::Stack(Some(record)));
        let stored = run.store_status().await;
        drop(self);
        stored
    }
}

/// Notified when the Site's place in the line changes.
fn place_of(site: &Key) -> Topic {
    Topic::new(("place of the stack", site))
}

/// For a Site that has gone.
pub fn leave(site: &Key, subscriptions: &Subscriptions) {
    subscriptions.notify(place_of(site));
    subscriptions.notify(quota_freed(&site.namespace));
}

fn move_to(notebook: &Notebook, run: &Run, place: Place) {
    let has_moved = |notes: &mut Notes| std::mem::replace(&mut notes.place, place) != notes.place;
    if notebook.with(run.view.site, has_moved) {
        run.view.cluster.subscriptions.notify(place_of(run.view.site));
    }
}

/// Only a Site that waits for quota, or is on its way to ask, holds younger ones up.
pub fn settle_place(notebook: &Notebook, run: &Run, outcome: &Outcome) {
    let is_aside = |wait: &Wait| matches!(wait.until, Until::PortIsFreed | Until::OwnerHasRoom);
    let keeps_it = match (notebook.place_of(run.view.site), outcome) {
        (Place::Undecided, Outcome::Waiting(wait)) => !is_aside(wait) && run.status.stack.is_none(),
        (Place::Queued { .. }, Outcome::Waiting(wait)) => wait.until != Until::OwnerHasRoom,
        (Place::Queued { .. }, Outcome::Failed(fault)) => fault.reason() == Reason::SourceUnavailable,
        _ => false,
    };
    if !(keeps_it && run.intent == Intent::Run) {
        move_to(notebook, run, Place::Aside);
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
    notebook: &Notebook,
    run: &Run<'_>,
    ObservedStack { cloud, own, record, .. }: &ObservedStack,
    needs: &[Need],
    size: Option<Size>,
) -> Result<Admission, Blocked> {
    let wanted = size.clone().unwrap_or_default().amounts;
    let booked = record.as_ref().and_then(|record| record.takes.clone().filter(|_| !record.change_failed));
    let held = match (own, booked) {
        (Some(_), Some(booked)) => booked,
        (Some(stack), None) if size.is_some() => cloud.taken_by(&cloud.resources(stack).await?).await?,
        _ => Amounts::default(),
    };
    let growth = wanted.less(&held);
    if growth == Amounts::default() {
        move_to(notebook, run, Place::Aside);
        return Ok(Admission { size, growth, _lock: None });
    }
    let (project_id, region) = cloud.place().await?;
    let lock = notebook.admitting.lock(&project_id).await;
    run.view.subscribe(quota_freed(run.view.namespace()));
    // Before the limits, so that a stack which is finished in between counts twice, and never not at all.
    let reserved = reserved_in(run, &project_id, region.as_deref());
    let limits = cloud.limits(&growth).await?;
    let rows = growth.each().filter_map(|(resource, more)| {
        let Limit { most: hard, used } = *limits.get(resource)?;
        let free = hard.saturating_sub(used).saturating_sub(reserved.of(resource)).max(0);
        Some(Row { resource: resource.to_owned(), needed: wanted.of(resource), more, hard, free })
    });
    let zones = needs.iter().filter(|need| need.flavor.is_some()).map(|need| need.zone.clone()).collect();
    let (place, details) = judge(notebook, run, &rows.collect::<Vec<_>>(), zones)?;
    move_to(notebook, run, place);
    if details.is_empty() {
        return Ok(Admission { size, growth, _lock: Some(lock) });
    }
    Err(Wait { until: Until::CloudHasRoom, messages: details.into_iter().map(Into::into).collect() }.into())
}

/// One limit that the stack would take more of.
struct Row {
    resource: String,
    needed: i64,
    more: i64,
    hard: i64,
    free: i64,
}

/// The Site's place in the line, and why it waits: nothing if it may go.
fn judge(notebook: &Notebook, run: &Run, rows: &[Row], zones: BTreeSet<String>) -> Result<(Place, Vec<Detail>), Wait> {
    let never = rows.iter().filter(|row| row.needed > row.hard);
    let never: Vec<_> = never
        .map(|&Row { ref resource, needed, hard, .. }| Detail::NeverFitsCloud {
            resource: resource.clone(),
            needed,
            hard,
        })
        .collect();
    if !never.is_empty() {
        return Ok((Place::Aside, never));
    }
    if let Some(short_of) = queued_ahead(notebook, run, rows, &zones)? {
        let behind = Detail::BehindOlderStacks { resources: short_of.clone() };
        return Ok((Place::Queued { zones, short_of }, vec![behind]));
    }
    let short = rows.iter().filter(|row| row.more > row.free);
    let (short_of, details): (Vec<_>, Vec<_>) = short
        .map(|&Row { ref resource, more, hard, free, .. }| {
            (resource.clone(), Detail::CloudShort { resource: resource.clone(), more, free, hard })
        })
        .unzip();
    Ok((if short_of.is_empty() { Place::Aside } else { Place::Queued { zones, short_of } }, details))
}

/// What an older Site of one of these zones is queued for, of that which this one wants too.
fn queued_ahead(
    notebook: &Notebook,
    run: &Run,
    rows: &[Row],
    ours: &BTreeSet<String>,
) -> Result<Option<Vec<String>>, Wait> {
    let mut older = run.context.sites.within(run.view.namespace());
    older.retain(|other| {
        !rows.is_empty() && Rank::of(other) < run.rank && run.context.container_type(other) == ContainerType::Vm
    });
    older.sort_by_cached_key(|other| std::cmp::Reverse(Rank::of(other)));
    for other in older {
        let key = Key::of(&*other);
        run.view.subscribe(place_of(&key));
        match notebook.place_of(&key) {
            Place::Undecided => {
                return Err(Wait::new(Until::NextPoll, "older Sites are being checked; this one follows them"));
            }
            Place::Queued { zones, mut short_of } if zones == *ours || !zones.is_disjoint(ours) => {
                short_of.retain(|name| rows.iter().any(|row| row.resource == *name));
                if !short_of.is_empty() {
                    return Ok(Some(short_of));
                }
            }
            _ => run.view.unsubscribe(place_of(&key)),
        }
    }
    Ok(None)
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
