//! Which Sites to wake when something changes. A reconcile subscribes to each thing before it looks at it.

use std::{
    collections::{BTreeSet, HashMap},
    hash::{BuildHasher, Hash, RandomState},
    sync::LazyLock,
};

use parking_lot::Mutex;

use crate::api::Key;

/// Anything that can change, in eight bytes. The hash is keyed, so nobody can choose names that collide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Topic(u64);

impl Topic {
    pub const FIRST: Self = Self(0);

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
    /// Most topics have one Site, for which a set of its own would take several times the room.
    waiting: BTreeSet<(Topic, Key)>,
    topics: HashMap<Key, Vec<Topic>>,
}

impl Subscriptions {
    /// `wake` gets all the subscribers of a change at once.
    pub fn new(wake: impl Fn(Vec<Key>) + Send + Sync + 'static) -> Self {
        Self { tables: Mutex::default(), wake: Box::new(wake) }
    }

    pub fn add(&self, key: &Key, topic: Topic) {
        let mut tables = self.tables.lock();
        if tables.waiting.insert((topic, key.clone())) {
            tables.topics.entry(key.clone()).or_default().push(topic);
        }
    }

    pub fn remove(&self, key: &Key, topic: Topic) {
        self.tables.lock().waiting.remove(&(topic, key.clone()));
    }

    pub fn clear(&self, key: &Key) {
        let mut tables = self.tables.lock();
        for topic in tables.topics.remove(key).unwrap_or_default() {
            tables.waiting.remove(&(topic, key.clone()));
        }
    }

    pub fn notify(&self, topic: Topic) {
        static FIRST: LazyLock<Key> = LazyLock::new(|| Key::new("", ""));
        let tables = self.tables.lock();
        let waiting = tables.waiting.range((topic, FIRST.clone())..).take_while(|(other, _)| *other == topic);
        let keys: Vec<_> = waiting.map(|(_, key)| key.clone()).collect();
        drop(tables);
        if !keys.is_empty() {
            (self.wake)(keys);
        }
    }
}
