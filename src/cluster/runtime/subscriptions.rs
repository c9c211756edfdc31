//! Which Sites to wake when something changes. A reconcile subscribes to each thing before it looks at it.

use std::{
    collections::{BTreeSet, HashMap},
    hash::{BuildHasher, Hash, RandomState},
    sync::LazyLock,
};

use parking_lot::Mutex;

use crate::core::api::Key;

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
    /// Each topic with the hash of a Site's key. Most have one Site, for which a set would take several times the room.
    waiting: BTreeSet<(Topic, Topic)>,
    sites: HashMap<Topic, (Key, Vec<Topic>)>,
}

impl Subscriptions {
    /// `wake` gets all the subscribers of a change at once.
    pub fn new(wake: impl Fn(Vec<Key>) + Send + Sync + 'static) -> Self {
        Self { tables: Mutex::default(), wake: Box::new(wake) }
    }

    pub fn add(&self, key: &Key, topic: Topic) {
        let (mut tables, site) = (self.tables.lock(), Topic::new(key));
        if tables.waiting.insert((topic, site)) {
            tables.sites.entry(site).or_insert_with(|| (key.clone(), Vec::new())).1.push(topic);
        }
    }

    pub fn remove(&self, key: &Key, topic: Topic) {
        self.tables.lock().waiting.remove(&(topic, Topic::new(key)));
    }

    pub fn clear(&self, key: &Key) {
        let (mut tables, site) = (self.tables.lock(), Topic::new(key));
        for topic in tables.sites.remove(&site).into_iter().flat_map(|(_, topics)| topics) {
            tables.waiting.remove(&(topic, site));
        }
    }

    pub fn notify(&self, topic: Topic) {
        let tables = self.tables.lock();
        let waiting = tables.waiting.range((topic, Topic::FIRST)..).take_while(|(other, _)| *other == topic);
        let keys: Vec<_> = waiting.filter_map(|(_, site)| Some(tables.sites.get(site)?.0.clone())).collect();
        drop(tables);
        if !keys.is_empty() {
            (self.wake)(keys);
        }
    }
}
