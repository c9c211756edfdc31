//! Bounds how many renders run at once, and so the memory of the whole process.

use std::sync::LazyLock;

use tokio::sync::Semaphore;

use crate::runtime::ProjectLocks;

/// Each render at the limits takes a core for about a second, and up to 200 MiB.
static PERMITS: Semaphore = Semaphore::const_new(2);
static ONE_PER_PROJECT: LazyLock<ProjectLocks> = LazyLock::new(ProjectLocks::default);

/// Other tasks move to another thread meanwhile, so a slow render delays no watch and no renewal of the Lease.
pub async fn with_permit<T>(project: &str, render: impl FnOnce() -> T) -> T {
    let _permit = (ONE_PER_PROJECT.lock(project).await, PERMITS.acquire().await);
    tokio::task::block_in_place(render)
}
