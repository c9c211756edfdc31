//! Which Sites to wake when something changes. A reconcile subscribes to each thing before it looks at it.

use std::{
    collections::{HashMap, HashSet},
    hash::{BuildHasher, Hash, RandomState},
    sync::LazyLock,
};

use parking_lot::Mutex;

use crate::api::Key;

/// Anything that can change, in eight bytes. The hash is keyed, so nobody can choose names that collide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Topic(u64);

impl Topic {
    pub fn new(words: impl Hash) -> Self {
        static KEYS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(KEYS.hash_one(words))
    }
}

pub struct Subscriptions {
    tables: Mutex<Tables>,
    wake: Box<dyn Fn(Vec<Key>) + Send + Sync>,
}

#[derive(Default)]
struct Tables {
    waiting: HashMap<Topic, HashSet<Key>>,
    topics: HashMap<Key, Vec<Topic>>,
}

impl Subscriptions {
    /// `wake` gets all the subscribers of a change at once.
    pub fn new(wake: impl Fn(Vec<Key>) + Send + Sync + 'static) -> Self {
        Self { tables: Mutex::default(), wake: Box::new(wake) }
    }

    pub fn add(&self, key: &Key, topic: Topic) {
        let mut tables = self.tables.lock();
        if tables.waiting.entry(topic).or_default().insert(key.clone()) {
            tables.topics.entry(key.clone()).or_default().push(topic);
        }
    }

    pub fn remove(&self, key: &Key, topic: Topic) {
        self.tables.lock().waiting.entry(topic).and_modify(|keys| _ = keys.remove(key));
    }

    pub fn clear(&self, key: &Key) {
        let mut tables = self.tables.lock();
        for topic in tables.topics.remove(key).unwrap_or_default() {
            if tables.waiting.get_mut(&topic).is_some_and(|keys| {
                keys.remove(key);
                keys.is_empty()
            }) {
                tables.waiting.remove(&topic);
            }
        }
    }

    pub fn notify(&self, topic: Topic) {
        let keys: Vec<_> = self.tables.lock().waiting.get(&topic).into_iter().flatten().cloned().collect();
        if !keys.is_empty() {
            (self.wake)(keys);
        }
    }
}
