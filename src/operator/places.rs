//! Publishes what changes at each turn of the queue: each project's GspQueue, and each pool's status. However many wait,
//! that is one write for each, every few seconds at most.

use std::{collections::HashMap, sync::atomic::Ordering, time::Duration};

use k8s_openapi::jiff::Timestamp;
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, ListParams, Patch, PatchParams},
};
use tokio::time::{Instant, sleep};

use super::{
    backend::{
        Context,
        scheduling::{POOLED, snapshot},
    },
    pool, reservation,
};
use crate::cluster::runtime::{LONGEST_RETRY, RequestError, timed};
use crate::core::api::{GspQueue, QueueSpec, names};
use crate::scheduler::{Name, Project, survey};

const POLL: Duration = Duration::from_millis(250);
const SOONEST: Duration = Duration::from_secs(2);
/// Expected times move with the clock, and so does the order.
const LATEST: Duration = Duration::from_mins(1);
/// It rests this many times as long as it has worked.
const REST: u32 = 4;

/// The plain operator has no order to keep, and reads nothing for this.
pub async fn recall_past_use(context: &Context) {
    let (scheduler, now) = (&context.scheduler, Timestamp::now());
    while (scheduler.pools.exist() || !scheduler.quotas.all(|_| true).is_empty())
        && let Err(error) = scheduler.past_use.load(context, now).await
    {
        tracing::warn!(%error, "cannot read the past use; the queue goes on without it, and it is tried again");
        scheduler.knows_past_use.store(true, Ordering::Relaxed);
        sleep(LONGEST_RETRY).await;
    }
    scheduler.knows_past_use.store(true, Ordering::Relaxed);
}

pub async fn publish(context: &Context) {
    let (scheduler, mut refreshed) = (&context.scheduler, Instant::now());
    // What each object says, unless an earlier leader has written it.
    let mut published: HashMap<Name, Option<QueueSpec>> = loop {
        match timed(Api::<GspQueue>::all(context.cluster.client.clone()).list_metadata(&ListParams::default())).await {
            Ok(all) => break all.iter().map(|it| (it.namespace().unwrap_or_default().into(), None)).collect(),
            Err(error) => tracing::warn!(%error, "cannot list the GspQueues; trying again"),
        }
        sleep(LONGEST_RETRY).await;
    };
    scheduler.reconsider_pools(true);
    loop {
        if refreshed.elapsed() > LATEST {
            refreshed = Instant::now();
            scheduler.reconsider(None);
        }
        let (began, names) = (Instant::now(), std::mem::take(&mut *scheduler.unpublished.lock()));
        for name in &names {
            if !publish_one(context, name, &mut published).await {
                scheduler.unpublished.lock().insert(name.clone());
            }
        }
        let waiting =
            if published.is_empty() { std::collections::HashSet::new() } else { scheduler.waiting_projects() };
        for project in published.keys().filter(|project| !waiting.contains(*project)).cloned().collect::<Vec<_>>() {
            write(context, &project, QueueSpec::default(), &mut published).await;
        }
        sleep(if names.is_empty() { POLL } else { SOONEST.max(began.elapsed() * REST) }).await;
    }
}

/// Returns whether nothing is left to try again.
async fn publish_one(context: &Context, name: &Name, published: &mut HashMap<Name, Option<QueueSpec>>) -> bool {
    // No status may vouch for a reservation that is newer than the snapshot.
    let reservations = context.scheduler.pools.reservations.all(|_| &**name == POOLED);
    if !reservations.is_empty() {
        context.scheduler.pools.forget();
    }
    let Some(mut snapshot) = snapshot(context, name) else { return false };
    if &**name == POOLED {
        // A form needs the use of a project that holds nothing now.
        let mut others = context.scheduler.past_use.all();
        snapshot.projects.iter().for_each(|project| drop(others.remove(&project.name)));
        snapshot.projects.extend(others.into_iter().map(|(name, history)| Project {
            name,
            history,
            ..Project::default()
        }));
    }
    let Ok((survey, snapshot)) = tokio::task::spawn_blocking(move || (survey(&snapshot), snapshot)).await else {
        return true;
    };
    let mut is_written =
        reservation::write_statuses(context, &snapshot.pools, &survey.pools, &survey.prospects, &reservations).await;
    for (pool, status) in snapshot.pools.iter().zip(survey.pools) {
        is_written &= pool::write_status(context, pool, status).await;
    }
    for (project, queue) in
        snapshot.projects.iter().zip(survey.queues).filter(|(project, _)| !project.holders.is_empty())
    {
        is_written &= write(context, &project.name, queue, published).await;
    }
    is_written
}

async fn write(
    context: &Context,
    project: &Name,
    queue: QueueSpec,
    published: &mut HashMap<Name, Option<QueueSpec>>,
) -> bool {
    let api = Api::<GspQueue>::namespaced(context.cluster.client.clone(), project);
    let outcome: Result<(), RequestError> = match published.get(project) {
        None if queue.waiting == 0 => return true,
        // Recent use changes all the time, and is not worth a write of its own.
        Some(Some(before)) if (before.waiting, &before.places) == (queue.waiting, &queue.places) => return true,
        _ if queue.waiting == 0 => timed(api.delete(GspQueue::NAME, &DeleteParams::default())).await.map(drop),
        _ => {
            let (object, parameters) =
                (GspQueue::new(GspQueue::NAME, queue.clone()), PatchParams::apply(names::MANAGER).force());
            timed(api.patch_metadata(GspQueue::NAME, &parameters, &Patch::Apply(&object))).await.map(drop)
        }
    };
    match outcome {
        Ok(()) if queue.waiting > 0 => drop(published.insert(project.clone(), Some(queue))),
        // Its namespace has gone, or is going.
        Err(error) if !matches!(error.code(), Some(403 | 404)) => {
            tracing::warn!(project = &**project, %error, "cannot write the GspQueue; trying again");
            sleep(SOONEST).await;
            return false;
        }
        _ => drop(published.remove(project)),
    }
    true
}
