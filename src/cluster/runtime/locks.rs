//! A lock for each project, for work that it does one at a time. Its own Sites are then all that it holds up.

use std::{collections::HashMap, sync::Weak};

use tokio::sync::{Mutex, OwnedMutexGuard};

#[derive(Default)]
pub struct ProjectLocks(parking_lot::Mutex<HashMap<String, Weak<Mutex<()>>>>);

impl ProjectLocks {
    pub async fn lock(&self, project: &str) -> OwnedMutexGuard<()> {
        let lock = {
            let mut locks = self.0.lock();
            locks.retain(|_, lock| lock.strong_count() > 0);
            let lock = locks.get(project).and_then(Weak::upgrade).unwrap_or_default();
            locks.insert(project.to_owned(), std::sync::Arc::downgrade(&lock));
            lock
        };
        lock.lock_owned().await
    }
}
