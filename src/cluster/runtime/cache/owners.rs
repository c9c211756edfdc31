//! Follows pods' owners up to a Site's own object, and asks for a watch of each kind on the way.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::{lineage::Dependent, pods::Pods};
use crate::cluster::runtime::{Subscriptions, Topic};
use crate::core::api::{Key, ObjectId};

/// How long a kind that could not be watched is left alone.
const BETWEEN_TRIES: Duration = Duration::from_mins(5);

/// It is called with a namespace in which what pods take, or whose they are, has changed; or with none, after a new list.
pub type UsageObserver = Box<dyn Fn(Option<&str>) + Send + Sync>;

pub struct OwnerFeed {
    pub observer: UsageObserver,
    pods: Arc<Pods>,
    subscriptions: Arc<Subscriptions>,
    unwatched: mpsc::UnboundedSender<ObjectId>,
    asked: Mutex<HashMap<Topic, Instant>>,
    /// The owners that are of a custom kind, by namespace. The operator may not be allowed to watch those.
    custom: Mutex<HashSet<(Box<str>, ObjectId)>>,
}

/// The feed for one kind's watch.
pub struct KindFeed<'a> {
    feed: &'a OwnerFeed,
    /// The objects of the listing that is under way.
    listed: Option<HashSet<Key>>,
}

impl OwnerFeed {
    pub fn new(
        observer: UsageObserver,
        pods: Arc<Pods>,
        subscriptions: Arc<Subscriptions>,
    ) -> (Self, mpsc::UnboundedReceiver<ObjectId>) {
        let (unwatched, receiver) = mpsc::unbounded_channel();
        (Self { observer, pods, subscriptions, unwatched, asked: Mutex::default(), custom: Mutex::default() }, receiver)
    }

    pub fn custom_owners(&self, namespace: &str) -> Vec<ObjectId> {
        self.custom.lock().iter().filter(|(of, _)| **of == *namespace).map(|(_, owner)| owner.clone()).collect()
    }

    pub fn forget_owners_of_nothing(&self) {
        self.custom.lock().retain(|(namespace, id)| self.pods.owns_any(Pods::topic(namespace, &id.kind, &id.name)));
    }

    pub fn for_kind(&self) -> KindFeed<'_> {
        KindFeed { feed: self, listed: None }
    }

    fn notify(&self, topics: Vec<Topic>) {
        for topic in topics {
            self.subscriptions.notify(topic);
        }
    }

    pub fn follow(&self, namespace: &str, owner: &ObjectId) {
        if owner.group().contains('.') {
            self.custom.lock().insert((namespace.into(), owner.clone()));
        }
        let (mut asked, kind) = (self.asked.lock(), Topic::new(owner.group_kind()));
        if asked.get(&kind).is_none_or(|at| at.elapsed() > BETWEEN_TRIES) {
            asked.insert(kind, Instant::now());
            drop(self.unwatched.send(owner.clone()));
        }
    }
}

impl KindFeed<'_> {
    pub fn start_listing(&mut self) {
        self.listed = Some(HashSet::new());
    }

    pub fn end_listing(&mut self, group_kind: (&str, &str)) {
        self.feed.notify(self.feed.pods.retain_owners(group_kind, &self.listed.take().unwrap_or_default()));
    }

    /// For any kind but Pod.
    pub fn set_owner(&mut self, dependent: Dependent, owner: Option<&ObjectId>) {
        let key = Key::new(&dependent.namespace, &dependent.id.name);
        let changed = self.feed.pods.set_owner(dependent, owner);
        owner.inspect(|owner| self.feed.follow(&key.namespace, owner));
        if !changed.is_empty() {
            (self.feed.observer)(Some(&key.namespace));
        }
        self.feed.notify(changed);
        self.listed.iter_mut().filter(|_| owner.is_some()).for_each(|listed| _ = listed.insert(key.clone()));
    }

    pub fn forget(&self, namespace: &str, id: &ObjectId) {
        self.feed.notify(self.feed.pods.forget_owner(Pods::topic(namespace, &id.kind, &id.name)));
    }
}
