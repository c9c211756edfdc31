//! What one watch has shown of one kind: a summary of each Site's object, and of any other only that it exists.

use std::{
    collections::{BTreeSet, HashMap, VecDeque},
    sync::Arc,
    time::{Duration, Instant},
};

use kube::{Api, Client, runtime::watcher::Event};
use parking_lot::Mutex;
use tokio::sync::watch::Sender;

use super::{
    lineage::Dependent,
    live::{Live, Seen},
    owners::{KindFeed, OwnerFeed},
    users::Users,
};
use crate::cluster::runtime::{
    Kind, Subscriptions, Topic,
    watch::{Update, WatchState, watch},
};
use crate::core::api::{Json, ObjectId, names};
use crate::core::kinds::{HealthCheck, Rule};

/// Long enough for the Site's next reconcile to record how its Job ended.
const REMEMBER_DELETED: Duration = Duration::from_mins(10);

/// Enough for a large class that starts at once.
const REMEMBER_WRITTEN: usize = 2048;

pub enum Known {
    Absent,
    /// Work, as it was when it was deleted a moment ago.
    Deleted(Arc<Live>),
    Unlabelled,
    Labelled(Arc<Live>),
}

pub struct Index {
    pub kind: Arc<Kind>,
    rule: Sender<Arc<Rule>>,
    pub(super) state: Sender<WatchState>,
    tables: Mutex<Tables>,
    subscriptions: Arc<Subscriptions>,
}

#[derive(Default)]
struct Tables {
    versions: HashMap<Topic, u64>,
    labelled: HashMap<Topic, Arc<Live>>,
    by_site: HashMap<Topic, Vec<Topic>>,
    /// Those that take anything, after the topic of their namespace.
    taking: BTreeSet<(Topic, Topic)>,
    users: Users,
    deleted: HashMap<Topic, (Instant, Arc<Live>)>,
    /// What was fetched about objects that Sites refer to. Any event on one drops it.
    facts: HashMap<Topic, Arc<Json>>,
    /// The last Secrets of generated values that were written, each with its version. Text is smaller than parsed JSON.
    written: VecDeque<(Topic, u64, Box<str>)>,
    /// The last version that the watch delivered.
    newest: u64,
}

impl Tables {
    /// Returns whether the summary changed.
    fn set(&mut self, object: Topic, namespace: &str, version: Option<u64>, live: Option<Arc<Live>>) -> bool {
        self.facts.remove(&object);
        let existed = match version {
            Some(version) => self.versions.insert(object, version),
            None => self.versions.remove(&object),
        };
        let before = self.labelled.remove(&object);
        if let Some(before) = &before {
            self.users.remove(object, before.whose(), before.names_used());
        }
        if let Some(site) = before.as_ref().map(|live| Topic::new((namespace, live.site.as_deref()))) {
            let objects = self.by_site.entry(site).or_default();
            objects.retain(|&other| other != object);
            if objects.is_empty() {
                self.by_site.remove(&site);
            }
        }
        let place = (Topic::new(namespace), object);
        if live.as_ref().is_some_and(|live| live.takes.is_some()) {
            self.taking.insert(place)
        } else {
            self.taking.remove(&place)
        };
        // An unlabelled object has no summary to compare, and may be in a Site's way.
        let changed = before != live || (live.is_none() && existed != version);
        if let Some(live) = live {
            self.by_site.entry(Topic::new((namespace, live.site.as_deref()))).or_default().push(object);
            self.users.add(object, live.whose(), live.names_used());
            self.labelled.insert(object, live);
        }
        changed
    }
}

impl Index {
    /// One that is not watched stays empty.
    pub(super) fn new(kind: Arc<Kind>, rule: Arc<Rule>, subscriptions: Arc<Subscriptions>, is_watched: bool) -> Self {
        let state = Sender::new(if is_watched { WatchState::Listing } else { WatchState::Synced });
        Self { rule: Sender::new(rule), kind, state, tables: Mutex::default(), subscriptions }
    }

    pub fn rule(&self) -> Arc<Rule> {
        self.rule.borrow().clone()
    }

    /// Until the kind has been listed again, nobody may go by the summaries that the last rule made.
    pub(super) fn set_rule(&self, rule: &Arc<Rule>) {
        if !Arc::ptr_eq(&self.rule(), rule) {
            self.relist(rule.clone());
        }
    }

    pub(super) fn relist(&self, rule: Arc<Rule>) {
        if self.rule.receiver_count() > 0 {
            self.state.send_replace(WatchState::Listing);
        }
        self.rule.send_replace(rule);
    }

    /// Notified when the kind has been listed afresh, or can no longer be.
    pub fn kind_topic(&self) -> Topic {
        Topic::new(self.kind.group_kind())
    }

    /// Notified when the object's summary changes.
    pub fn object_topic(&self, namespace: &str, name: &str) -> Topic {
        Topic::new((self.kind.group_kind(), if self.kind.namespaced { namespace } else { "" }, name))
    }

    /// Notified on any change to the object.
    pub fn every_change(object: Topic) -> Topic {
        Topic::new(object)
    }

    pub(super) async fn watch(self: Arc<Self>, client: Client, feed: Arc<OwnerFeed>) {
        let mut rules = self.rule.subscribe();
        loop {
            let rule = rules.borrow_and_update().clone();
            // Pods are told of by their own watch. A CronJob's are in no Site's estimate.
            let owners = (rule.runs_its_templates() && rule.health != HealthCheck::Pod).then(|| feed.for_kind());
            let watching = async {
                if rule.health == HealthCheck::Exists {
                    self.watch_as::<true>(client.clone(), &feed, owners).await;
                } else {
                    self.watch_as::<false>(client.clone(), &feed, owners).await;
                }
            };
            tokio::select! {
                biased;
                _ = rules.changed() => drop(self.state.send_replace(WatchState::Listing)),
                () = watching => return,
            }
        }
    }

    async fn watch_as<const METADATA_ONLY: bool>(
        &self,
        client: Client,
        feed: &OwnerFeed,
        mut owners: Option<KindFeed<'_>>,
    ) {
        let api = Api::<Seen<METADATA_ONLY>>::all_with(client, &self.kind.resource);
        let mut listed = Tables::default();
        watch(api, kube::runtime::watcher::Config::default(), |update| {
            if let (Some(owners), Update::Event(event)) = (&mut owners, &update) {
                self.tell_owner(owners, event);
            }
            match update {
                Update::Event(Event::Init) => listed = Tables::default(),
                Update::Event(Event::InitApply(seen)) => {
                    let ((namespace, name), version) = (seen.place(), seen.resource_version());
                    listed.newest = listed.newest.max(version);
                    listed.set(self.object_topic(namespace, name), namespace, Some(version), self.summary(&seen));
                }
                Update::Event(Event::InitDone) => {
                    *self.tables.lock() = std::mem::take(&mut listed);
                    (feed.observer)(None);
                    self.state.send_replace(WatchState::Synced);
                    self.subscriptions.notify(self.kind_topic());
                }
                Update::Event(Event::Apply(seen)) => self.delivered(&seen, false, feed),
                Update::Event(Event::Delete(seen)) => self.delivered(&seen, true, feed),
                Update::Refused(why) => {
                    let refused = WatchState::Refused(why);
                    if self.state.send_replace(refused.clone()) != refused {
                        self.subscriptions.notify(self.kind_topic());
                    }
                }
            }
        })
        .await;
    }

    fn tell_owner<const METADATA_ONLY: bool>(&self, owners: &mut KindFeed, event: &Event<Seen<METADATA_ONLY>>) {
        match event {
            Event::Init => owners.start_listing(),
            Event::InitDone => owners.end_listing(self.kind.group_kind()),
            Event::InitApply(seen) | Event::Apply(seen) => {
                let ((namespace, name), uid) = (seen.place(), seen.metadata.uid.as_deref().unwrap_or_default());
                let dependent = Dependent { namespace: namespace.into(), id: self.id_of(name), uid: uid.into() };
                owners.set_owner(dependent, seen.owner().as_ref());
            }
            Event::Delete(seen) => owners.forget(seen.place().0, &self.id_of(seen.place().1)),
        }
    }

    pub(super) fn id_of(&self, name: &str) -> ObjectId {
        ObjectId::new(&self.kind.resource.api_version, &self.kind.resource.kind, name)
    }

    fn summary<const METADATA_ONLY: bool>(&self, seen: &Seen<METADATA_ONLY>) -> Option<Arc<Live>> {
        seen.label(names::SITE_LABEL).map(|_| Arc::new(seen.summary(&self.kind, &self.rule())))
    }

    fn delivered<const METADATA_ONLY: bool>(&self, seen: &Seen<METADATA_ONLY>, deleted: bool, feed: &OwnerFeed) {
        let ((namespace, name), version) = (seen.place(), seen.resource_version());
        let (object, live) = (self.object_topic(namespace, name), self.summary(seen));
        let mut tables = self.tables.lock();
        tables.newest = version;
        let takes = |tables: &Tables| tables.labelled.get(&object).and_then(|live| live.takes.clone());
        let took = takes(&tables);
        // The answer to one of our own writes may have overtaken the watch.
        let is_news = tables.versions.get(&object).is_none_or(|&known| known <= version);
        if let Some(last) = live.clone().filter(|last| deleted && (last.assessment.has_ended || self.rule().ends)) {
            tables.deleted.retain(|_, (at, _)| at.elapsed() < REMEMBER_DELETED);
            tables.deleted.insert(object, (Instant::now(), last));
        }
        let changed =
            is_news && tables.set(object, namespace, (!deleted).then_some(version), live.filter(|_| !deleted));
        let takes_otherwise = takes(&tables) != took;
        drop(tables);
        if takes_otherwise {
            (feed.observer)(Some(namespace));
        }
        self.subscriptions.notify(Self::every_change(object));
        if changed {
            self.subscriptions.notify(object);
        }
    }

    /// Takes in the server's answer to a request, unless the watch is already past it.
    pub fn record(&self, seen: &Seen) -> Arc<Live> {
        let ((namespace, name), version) = (seen.place(), seen.resource_version());
        let (object, live) = (self.object_topic(namespace, name), Arc::new(seen.summary(&self.kind, &self.rule())));
        let mut tables = self.tables.lock();
        if version > tables.newest && tables.versions.get(&object).is_none_or(|&known| known < version) {
            tables.set(object, namespace, Some(version), live.site.is_some().then(|| live.clone()));
        }
        live
    }

    /// So that the next reconcile does not delete it again while the watch catches up.
    pub fn record_deleting(&self, namespace: &str, deleted: &Live) {
        let object = self.object_topic(namespace, &deleted.name);
        if let Some(live) = self.tables.lock().labelled.get_mut(&object).filter(|live| live.uid == deleted.uid) {
            Arc::make_mut(live).deleting = true;
        }
    }

    pub fn known(&self, object: Topic) -> Known {
        let tables = self.tables.lock();
        match (tables.labelled.get(&object), tables.deleted.get(&object)) {
            (Some(live), _) => Known::Labelled(live.clone()),
            _ if tables.versions.contains_key(&object) => Known::Unlabelled,
            (_, Some((_, last))) => Known::Deleted(last.clone()),
            _ => Known::Absent,
        }
    }

    pub fn labelled_for(&self, namespace: &str, site: &str) -> Vec<Arc<Live>> {
        let tables = self.tables.lock();
        let objects = tables.by_site.get(&Topic::new((namespace, Some(site))));
        objects.into_iter().flatten().filter_map(|object| tables.labelled.get(object).cloned()).collect()
    }

    pub(super) fn taking_in(&self, namespace: &str) -> Vec<Arc<Live>> {
        let (tables, namespace) = (self.tables.lock(), Topic::new(namespace));
        let here = tables.taking.range((namespace, Topic::FIRST)..).take_while(|(of, _)| *of == namespace);
        here.filter_map(|(_, object)| tables.labelled.get(object).cloned()).collect()
    }

    pub(super) fn is_used_by_other_than(&self, owner: Topic, name: Topic) -> bool {
        self.tables.lock().users.has_other_than(owner, name)
    }

    pub fn remember_written(&self, object: Topic, version: u64, body: &Json) {
        let written = &mut self.tables.lock().written;
        written.truncate(REMEMBER_WRITTEN - 1);
        written.push_front((object, version, body.to_string().into()));
    }

    /// Nothing if it has changed since.
    pub fn written(&self, object: Topic) -> Option<Json> {
        let tables = self.tables.lock();
        let is_current =
            |(it, version, _): &&(Topic, u64, Box<str>)| *it == object && tables.versions.get(it) == Some(version);
        tables.written.iter().find(is_current).and_then(|(.., body)| serde_json::from_str(body).ok())
    }

    pub fn facts(&self, object: Topic) -> Option<Arc<Json>> {
        self.tables.lock().facts.get(&object).cloned()
    }

    pub fn remember_facts(&self, object: Topic, version: u64, facts: Arc<Json>) {
        let mut tables = self.tables.lock();
        if tables.versions.get(&object) == Some(&version) {
            tables.facts.insert(object, facts);
        }
    }
}
