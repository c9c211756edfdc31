//! Answers that are used again for a short time. Callers who ask at once share one lookup.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::sync::OnceCell;

type Answers<K, V> = HashMap<K, (Instant, Arc<OnceCell<V>>)>;

pub struct Recent<K, V> {
    lifetime: Duration,
    answers: Mutex<Answers<K, V>>,
}

impl<K: Eq + Hash, V: Clone> Recent<K, V> {
    pub fn new(lifetime: Duration) -> Self {
        Self { lifetime, answers: Mutex::default() }
    }

    /// An error is not kept.
    pub async fn get<E, F: Future<Output = Result<V, E>>>(&self, key: K, look_up: impl FnOnce() -> F) -> Result<V, E> {
        let cell = {
            let (mut answers, now) = (self.answers.lock(), Instant::now());
            let (until, cell) = answers.entry(key).or_insert_with(|| (now + self.lifetime, Arc::default()));
            if *until <= now {
                (*until, *cell) = (now + self.lifetime, Arc::default());
            }
            cell.clone()
        };
        match cell.get() {
            Some(known) => Ok(known.clone()),
            // Boxed, so that the callers' futures stay small.
            None => Box::pin(cell.get_or_try_init(look_up)).await.cloned(),
        }
    }

    pub fn forget(&self, key: &K) {
        self.answers.lock().remove(key);
    }

    pub fn sweep(&self) {
        let now = Instant::now();
        self.answers.lock().retain(|_, (until, _)| *until > now);
    }
}
