//! Which Sites to wake when something changes. A pass declares its interest in each thing before it looks at it.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    hash::{BuildHasher, Hash, RandomState},
    sync::{Arc, LazyLock},
};

use parking_lot::Mutex;

/// A namespace and a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub namespace: Arc<str>,
    pub name: Arc<str>,
}

impl Key {
    pub fn of(object: &impl kube::Resource) -> Self {
        let metadata = object.meta();
        Self::new(metadata.namespace.as_deref().unwrap_or_default(), metadata.name.as_deref().unwrap_or_default())
    }

    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}{}", self.namespace, if self.namespace.is_empty() { "" } else { "/" }, self.name)
    }
}

/// Anything that can change, in eight bytes. The hash is keyed, so nobody can choose names that collide.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Topic(u64);

impl Topic {
    pub fn new(words: impl Hash) -> Self {
        static KEYS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self(KEYS.hash_one(words))
    }
}

pub struct Interests {
    tables: Mutex<Tables>,
    wake: Box<dyn Fn(Key) + Send + Sync>,
}

#[derive(Default)]
struct Tables {
    waiting: HashMap<Topic, HashSet<Key>>,
    topics: HashMap<Key, Vec<Topic>>,
}

impl Interests {
    pub fn new(wake: impl Fn(Key) + Send + Sync + 'static) -> Self {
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
        let keys = self.tables.lock().waiting.get(&topic).cloned();
        keys.into_iter().flatten().for_each(&self.wake);
    }
}
