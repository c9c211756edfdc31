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

impl<K: Clone + Eq + Hash, V: Clone> Recent<K, V> {
    pub fn new(lifetime: Duration) -> Self {
        Self { lifetime, answers: Mutex::default() }
    }

    /// An error is not kept.
    pub async fn get<E, F: Future<Output = Result<V, E>>>(&self, key: K, look_up: impl FnOnce() -> F) -> Result<V, E> {
        let cell = {
            let (mut answers, now) = (self.answers.lock(), Instant::now());
            match answers.get(&key).map(|(until, cell)| (*until > now, cell.get())) {
                Some((true, Some(known))) => return Ok(known.clone()),
                Some((false, _)) => drop(answers.remove(&key)),
                _ => {}
            }
            let (_, cell) = answers.entry(key.clone()).or_insert_with(|| (now + self.lifetime, Arc::default()));
            cell.clone()
        };
        // Boxed, so that the callers' futures stay small.
        Box::pin(cell.get_or_try_init(look_up)).await.cloned().inspect_err(|_| self.forget(&key))
    }

    pub fn forget(&self, key: &K) {
        self.answers.lock().remove(key);
    }

    pub fn clear(&self) {
        self.answers.lock().clear();
    }

    pub fn sweep(&self) {
        let now = Instant::now();
        self.answers.lock().retain(|_, (until, _)| *until > now);
    }
}
