//! Passes on who owns each pod, and who owns that, as the watches tell of it.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::{lineage::Dependent, pods::Pods};
use crate::{
    api::{Key, ObjectId},
    domain::quota::{Node, Owner},
    runtime::{Subscriptions, Topic},
};

/// How long a kind that could not be watched is left alone.
const BETWEEN_TRIES: Duration = Duration::from_mins(5);

pub trait OwnerObserver: Send + Sync {
    /// With no node, the object has gone, or leads to no Site.
    fn set(&self, namespace: &str, id: &ObjectId, node: Option<Node>);

    /// The kind has been listed afresh, and these are all of its nodes.
    fn retain(&self, group_kind: (&str, &str), listed: &HashSet<Key>);

    /// The owners that it has heard of only from their dependents.
    fn unknown(&self, namespace: &str) -> Vec<ObjectId>;
}

pub struct OwnerFeed {
    observer: Arc<dyn OwnerObserver>,
    pods: Arc<Pods>,
    subscriptions: Arc<Subscriptions>,
    /// Takes an owner of each kind that should be watched too, so that the chain can be followed to its top.
    unwatched: mpsc::UnboundedSender<ObjectId>,
    asked: Mutex<HashMap<Topic, Instant>>,
}

/// The feed for one kind's watch.
pub struct KindFeed<'a> {
    feed: &'a OwnerFeed,
    /// The nodes of the listing that is under way.
    listed: Option<HashSet<Key>>,
}

impl OwnerFeed {
    pub fn new(
        observer: Arc<dyn OwnerObserver>,
        pods: Arc<Pods>,
        subscriptions: Arc<Subscriptions>,
    ) -> (Self, mpsc::UnboundedReceiver<ObjectId>) {
        let (unwatched, receiver) = mpsc::unbounded_channel();
        (Self { observer, pods, subscriptions, unwatched, asked: Mutex::default() }, receiver)
    }

    pub fn unknown(&self, namespace: &str) -> Vec<ObjectId> {
        self.observer.unknown(namespace)
    }

    pub fn for_kind(&self) -> KindFeed<'_> {
        KindFeed { feed: self, listed: None }
    }

    fn notify(&self, topics: Vec<Topic>) {
        for topic in topics {
            self.subscriptions.notify(topic);
        }
    }

    fn ask_for_watch(&self, owner: &ObjectId) {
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
        let listed = self.listed.take().unwrap_or_default();
        self.feed.observer.retain(group_kind, &listed);
        self.feed.notify(self.feed.pods.retain_owners(group_kind, &listed));
    }

    /// For any kind but Pod.
    pub fn set_owner(&mut self, dependent: Dependent, owner: Option<&Owner>) {
        self.set(
            &dependent.namespace,
            &dependent.id,
            owner.map(|owner| Node { owner: Some(owner.clone()), demand: None }),
        );
        let owner = if let Some(Owner::Object(owner)) = owner { Some(owner) } else { None };
        self.feed.notify(self.feed.pods.set_owner(dependent, owner));
    }

    pub fn forget(&mut self, namespace: &str, id: &ObjectId) {
        self.set(namespace, id, None);
        self.feed.notify(self.feed.pods.forget_owner(Pods::topic(namespace, &id.kind, &id.name)));
    }

    pub fn set(&mut self, namespace: &str, id: &ObjectId, node: Option<Node>) {
        if let Some(Node { owner: Some(Owner::Object(owner)), .. }) = &node {
            self.feed.ask_for_watch(owner);
        }
        if let Some(listed) = self.listed.as_mut().filter(|_| node.is_some()) {
            listed.insert(Key::new(namespace, &id.name));
        }
        self.feed.observer.set(namespace, id, node);
    }
}
