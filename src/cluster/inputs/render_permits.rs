//! Bounds how many renders run at once, and so the memory of the whole process.

use std::{sync::LazyLock, time::Duration};

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::cluster::runtime::{ProjectLocks, View};
use crate::core::api::Fault;
use crate::core::domain::Blocked;

/// Each render at the limits takes a core for about a second, and up to 200 MiB.
static PERMITS: Semaphore = Semaphore::const_new(2);
static ONE_PER_PROJECT: LazyLock<ProjectLocks> = LazyLock::new(ProjectLocks::default);
/// For the webhook. Any pod can call that, so it must not hold up a reconcile.
static SPARE: Semaphore = Semaphore::const_new(1);
const WAIT_FOR_SPARE: Duration = Duration::from_millis(500);

pub async fn spare_permit() -> Option<SemaphorePermit<'static>> {
    tokio::time::timeout(WAIT_FOR_SPARE, SPARE.acquire()).await.ok()?.ok()
}

/// Other tasks move to another thread meanwhile, so a slow render delays no watch and no renewal of the Lease.
pub async fn with_permit<T>(view: View<'_>, render: impl FnOnce() -> Result<T, Fault>) -> Result<T, Blocked> {
    let _permits = if view.may_look().is_ok() {
        (Some(ONE_PER_PROJECT.lock(view.namespace()).await), PERMITS.acquire().await.ok())
    } else {
        (None, Some(spare_permit().await.ok_or_else(Blocked::retry)?))
    };
    Ok(tokio::task::block_in_place(render)?)
}
