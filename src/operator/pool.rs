//! Writes a `GspPool`'s status. The pool is in force without this.

use k8s_openapi::jiff::Timestamp;

use super::{backend::Context, events};
use crate::core::api::{Fault, Mask, PoolStatus, ProjectUse, Reason, Standing, Success};
use crate::scheduler::Pool;

fn standing(context: &Context, pool: &Pool, status: &PoolStatus) -> Standing {
    let devices = &context.scheduler.pools.devices;
    let unlisted = pool.spec.device_class_name.as_ref().and_then(|class| devices.of_class(class).err());
    let overlap = pool.overlap.as_ref().map(|(node, other)| {
        format!("the node {node} is also in the older pool {other}, which keeps it; give them node selectors that share no node")
    });
    if let Some(fault) = unlisted.or(overlap) {
        return (&Fault::new(Reason::InvalidPool, fault)).into();
    }
    let (capacity, promised) = (status.capacity, pool.promised());
    if capacity < promised {
        let words = format!(
            "it has {capacity} GPUs in service and {promised} are guaranteed, so each guarantee has shrunk in proportion"
        );
        return Standing::ready(Success::Oversubscribed, words);
    }
    let words = if status.nodes.is_empty() {
        "the pool is in force, and no node has its labels and its GPUs"
    } else {
        "the pool is in force"
    };
    Standing::ready(Success::Accepted, words)
}

/// Returns whether nothing is left to try again.
pub async fn write_status(context: &Context, pool: &Pool, mut status: PoolStatus) -> bool {
    let (store, mask) = (&context.scheduler.pools.store, Mask::default());
    let Some(object) = store.named(&pool.name).filter(|object| object.spec == pool.spec) else { return true };
    let before = object.status.clone().unwrap_or_default();
    for (site, gpus) in context.idle_gpus.lock().iter().flatten() {
        let is_ours =
            context.sites.get(site).is_some_and(|it| it.pool_part().is_some_and(|part| *part.name == *pool.name));
        status.projects.iter_mut().filter(|it| is_ours && *it.name == *site.namespace).for_each(|it| it.idle += gpus);
    }
    status.observed_generation = object.metadata.generation.unwrap_or(0);
    status.conditions = standing(context, pool, &status).conditions(
        status.observed_generation,
        &before.conditions,
        &mask,
        Timestamp::now(),
    );
    // Recent use changes all the time, and is not worth a write of its own.
    let steady = |status: &PoolStatus| {
        let projects = status.projects.iter().map(|it| ProjectUse { recent_use: 0.0, ..it.clone() });
        PoolStatus { projects: projects.collect(), ..status.clone() }
    };
    if steady(&status) == steady(&before) {
        return true;
    }
    let written = store.write_status(&object, &status).await;
    match &written {
        Ok(()) => {
            events::announce(&context.cluster.client, &*object, &before.conditions, &status.conditions, &mask).await;
        }
        Err(error) => tracing::warn!(pool = &*pool.name, %error, "cannot write the status; trying again"),
    }
    written.is_ok()
}
