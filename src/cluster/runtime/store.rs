//! Every object of one small kind, kept current by a watch and by the answers to our own writes.

use std::{borrow::Cow, collections::BTreeMap, fmt::Debug, sync::Arc};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::{
    Api, Client, Resource,
    api::{ListParams, Patch, PatchParams, PostParams},
    core::Request,
    runtime::watcher::{Config, Event},
};
use parking_lot::RwLock;
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::{json, value::RawValue};
use tokio::sync::watch::Sender;

use super::{
    objects::Objects,
    requests::{RequestError, delete, list_all, timed},
    watch::{Refusal, Update, WatchState, version_number, watch},
};
use crate::core::api::{Json, Key, Site, names};

/// A member's Site may be as large as etcd allows, and a page is held whole until it has been trimmed.
const PAGE: u32 = 50;

pub trait Stored:
    Resource<DynamicType = ()> + Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static
{
}

impl<K: Resource<DynamicType = ()> + Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static> Stored
    for K
{
}

pub struct Store<K> {
    client: Client,
    /// A selector of the labels that its objects have.
    label: Option<&'static str>,
    /// Whether they are those of the client's own namespace, and not of the whole cluster.
    is_local: bool,
    trim: fn(&mut K),
    tables: RwLock<Tables<K>>,
    pub state: Sender<WatchState>,
}

struct Tables<K> {
    objects: Objects<K>,
    /// The last version that the watch delivered.
    newest: u64,
}

fn version(object: &impl Resource) -> u64 {
    version_number(object.meta().resource_version.as_deref())
}

impl Store<Site> {
    /// `serving` finds the Sites of a namespace and an owner.
    pub fn of_sites(client: &Client) -> Self {
        let owner = |site: &Site| Some(Key::new(site.metadata.namespace.as_deref()?, site.owner_name()?));
        Self::new(client).trimmed(Site::trim).indexed_by(owner)
    }
}

impl<K: Stored> Store<K> {
    pub fn new(client: &Client) -> Self {
        Self {
            client: client.clone(),
            label: None,
            is_local: false,
            trim: |_| {},
            tables: RwLock::new(Tables { objects: Objects::new(|_| None), newest: 0 }),
            state: Sender::default(),
        }
    }

    pub fn trimmed(self, trim: fn(&mut K)) -> Self {
        Self { trim, ..self }
    }

    /// For `serving`: the Site that an object is for.
    pub fn indexed_by(self, site_of: fn(&K) -> Option<Key>) -> Self {
        self.tables.write().objects = Objects::new(site_of);
        self
    }

    pub fn labelled(self, label: &'static str) -> Self {
        Self { label: Some(label), ..self }
    }

    /// Only the objects in the client's own namespace.
    pub fn local(self) -> Self {
        Self { is_local: true, ..self }
    }

    fn collection(&self, object: &K) -> Request {
        let own = self.is_local.then(|| self.client.default_namespace());
        Request::new(K::url_path(&(), own.or(object.meta().namespace.as_deref())))
    }

    /// kubectl keeps a second copy of the whole object in an annotation.
    fn stored(&self, mut object: K) -> Arc<K> {
        object.meta_mut().managed_fields = None;
        object.meta_mut().annotations.iter_mut().for_each(|all| all.retain(|key, _| key.starts_with("gsp.io/")));
        (self.trim)(&mut object);
        Arc::new(object)
    }

    pub fn get(&self, key: &Key) -> Option<Arc<K>> {
        self.tables.read().objects.get(key).cloned()
    }

    pub fn named(&self, name: &str) -> Option<Arc<K>> {
        self.get(&Key::new("", name))
    }

    pub fn all(&self, wanted: impl Fn(&K) -> bool) -> Vec<Arc<K>> {
        self.tables.read().objects.values().filter(|object| wanted(object)).cloned().collect()
    }

    pub fn within(&self, namespace: &str) -> Vec<Arc<K>> {
        self.tables.read().objects.within(namespace).map(|(_, object)| object.clone()).collect()
    }

    pub fn by_name(&self, namespace: &str) -> BTreeMap<Arc<str>, Arc<K>> {
        self.tables.read().objects.within(namespace).map(|(key, object)| (key.name.clone(), object.clone())).collect()
    }

    /// Those that are for this Site, or with no name, for any Site of its namespace.
    pub fn serving(&self, site: &Key) -> Vec<Arc<K>> {
        self.tables.read().objects.serving(site)
    }

    /// Fills the store once, as far as the caller's rights go, for a command that watches nothing.
    pub async fn load(&self) -> Result<(), RequestError> {
        let listed = match timed(Api::<K>::all(self.client.clone()).list(&ListParams::default())).await {
            Err(error) if matches!(error.code(), Some(403 | 404)) => {
                self.state.send_replace(WatchState::Refused(Refusal::Forbidden(error.to_string())));
                return Ok(());
            }
            listed => listed?,
        };
        let listed = listed.into_iter().map(|object| (Key::of(&object), self.stored(object)));
        self.tables.write().objects.replace(listed.collect());
        Ok(())
    }

    /// Whether its watch has listed the objects, and so has not been refused.
    pub fn is_listed(&self) -> bool {
        *self.state.borrow() == WatchState::Synced
    }

    pub async fn synced(&self) {
        drop(self.state.subscribe().wait_for(|state| *state == WatchState::Synced).await);
    }

    /// Calls `changed` with each object that comes, changes or goes, and with what it was before if it is still there.
    pub async fn watch(&self, changed: impl Fn(&K, Option<&K>)) {
        let mut listed = BTreeMap::new();
        let config = self.label.map_or_else(Config::default, |label| Config::default().labels(label)).page_size(PAGE);
        let api = if self.is_local {
            Api::<Guarded<K>>::default_namespaced_with(self.client.clone(), &())
        } else {
            Api::all(self.client.clone())
        };
        let readable = |guarded: Guarded<K>| guarded.readable().map(|object| self.stored(object));
        watch(api, config, |update| match update {
            Update::Event(Event::Init) => listed.clear(),
            Update::Event(Event::InitApply(guarded)) => {
                listed.extend(readable(guarded).map(|object| (Key::of(&*object), object)));
            }
            Update::Event(Event::InitDone) => {
                let objects = std::mem::take(&mut listed);
                let newest = objects.values().map(|object| version(&**object)).max().unwrap_or(0);
                let mut tables = self.tables.write();
                tables.newest = newest;
                let before = tables.objects.replace(objects.clone());
                drop(tables);
                before.values().chain(objects.values()).for_each(|object| changed(object, None));
                self.state.send_replace(WatchState::Synced);
            }
            Update::Event(Event::Apply(guarded)) => {
                self.delivered(&Key::of(&guarded), version(&guarded), readable(guarded), &changed);
            }
            Update::Event(Event::Delete(guarded)) => {
                self.delivered(&Key::of(&guarded), version(&guarded), None, &changed);
            }
            Update::Refused(Refusal::NotServed(_)) => {
                let cure = format!(
                    "the cluster does not serve {}; run: gsp crds | kubectl apply --server-side -f -",
                    K::kind(&())
                );
                self.state.send_replace(WatchState::Refused(Refusal::NotServed(cure)));
            }
            Update::Refused(refusal) => drop(self.state.send_replace(WatchState::Refused(refusal))),
        })
        .await;
    }

    fn delivered(&self, key: &Key, delivered: u64, object: Option<Arc<K>>, changed: impl Fn(&K, Option<&K>)) {
        let mut tables = self.tables.write();
        tables.newest = delivered;
        // The answer to one of our own writes may have overtaken the watch, and brought this change along unannounced.
        if let Some(known) = tables.objects.get(key).filter(|known| version(&***known) > delivered).cloned() {
            drop(tables);
            return changed(&known, None);
        }
        let before = match &object {
            Some(object) => tables.objects.insert(key.clone(), object.clone()),
            None => tables.objects.remove(key),
        };

        drop(tables);
        match (object, before) {
            (Some(object), before) => changed(&object, before.as_deref()),
            (None, Some(gone)) => changed(&gone, None),
            (None, None) => {}
        }
    }

    /// Takes in the server's answer to a write, unless the watch is already past it.
    fn record(&self, answer: &str) {
        let Ok(object) = serde_json::from_str(answer).map(|object| self.stored(object)) else { return };
        let (mut tables, key) = (self.tables.write(), Key::of(&*object));
        if version(&*object) > tables.newest.max(tables.objects.get(&key).map_or(0, |known| version(&**known))) {
            tables.objects.insert(key, object);
        }
    }

    fn api(&self, namespace: Option<&str>) -> Api<Guarded<K>> {
        match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &()),
            None => Api::all(self.client.clone()),
        }
    }

    /// Asks the server for those of a namespace, or of all, that the label selector finds. The store stays as it is.
    pub async fn list(&self, namespace: Option<&str>, selector: &str) -> Result<Vec<Arc<K>>, RequestError> {
        let api = self.api(namespace);
        let keep = |guarded: Guarded<K>| guarded.readable().map(|object| self.stored(object));
        list_all(&api, ListParams::default().labels(selector).limit(PAGE), keep).await
    }

    /// From the watch if there is one, and else from the server.
    pub async fn look_up(&self, key: &Key) -> Result<Option<Arc<K>>, RequestError> {
        if self.is_listed() {
            return Ok(self.get(key));
        }
        let api = self.api(Some(&*key.namespace).filter(|namespace| !namespace.is_empty()));
        Ok(timed(api.get_opt(&key.name)).await?.and_then(Guarded::readable).map(Arc::new))
    }

    /// Asks the server, for when the watch may lag.
    pub async fn fetch_metadata(&self, key: &Key) -> Result<Option<ObjectMeta>, RequestError> {
        let api = Api::<Guarded<K>>::namespaced_with(self.client.clone(), &key.namespace, &());
        Ok(timed(api.get_metadata_opt(&key.name)).await?.map(|live| live.metadata))
    }

    pub async fn create(&self, object: &K) -> Result<(), RequestError> {
        let parameters = PostParams { field_manager: Some(names::MANAGER.into()), ..PostParams::default() };
        let request =
            self.collection(object).create(&parameters, serde_json::to_vec(object).map_err(kube::Error::SerdeError)?);
        self.record(&timed(self.client.request_text(request.map_err(kube::Error::BuildRequest)?)).await?);
        Ok(())
    }

    /// Makes the object so, whether or not there is one.
    pub async fn apply(&self, object: &K) -> Result<(), RequestError> {
        self.record(&self.send_apply(object, false).await?);
        Ok(())
    }

    /// What the server would say to `apply`.
    pub async fn rehearse(&self, object: &K) -> Result<(), RequestError> {
        self.send_apply(object, true).await.map(drop)
    }

    async fn send_apply(&self, object: &K, dry_run: bool) -> Result<String, RequestError> {
        let parameters = PatchParams { dry_run, ..PatchParams::apply(names::MANAGER).force() };
        let request = self.collection(object).patch(&Key::of(object).name, &parameters, &Patch::Apply(object));
        timed(self.client.request_text(request.map_err(kube::Error::BuildRequest)?)).await
    }

    /// A merge patch of this very object.
    pub async fn merge(&self, object: &K, mut patch: Json) -> Result<(), RequestError> {
        patch["metadata"]["uid"] = json!(object.meta().uid);
        let parameters = PatchParams { field_manager: Some(names::MANAGER.into()), ..PatchParams::default() };
        let request = self.collection(object).patch(&Key::of(object).name, &parameters, &Patch::Merge(patch));
        self.record(&timed(self.client.request_text(request.map_err(kube::Error::BuildRequest)?)).await?);
        Ok(())
    }

    /// Sets one field of this very object, by its JSON pointer.
    pub async fn set(&self, object: &K, pointer: &str, value: Json) -> Result<(), RequestError> {
        self.record(&self.patch(object, None, vec![json!({"op": "add", "path": pointer, "value": value})]).await?);
        Ok(())
    }

    /// Deletes this very object, if it is still there. It stays in the store until the watch has told of that.
    pub async fn delete(&self, object: &K) -> Result<(), RequestError> {
        let send = |how| async move {
            let request =
                self.collection(object).delete(&Key::of(object).name, &how).map_err(kube::Error::BuildRequest)?;
            timed(self.client.request_text(request)).await
        };
        delete(object.meta().uid.clone(), send).await
    }

    pub async fn write_status(&self, object: &K, status: &(impl Serialize + Sync)) -> Result<(), RequestError> {
        let answer = self.patch(object, Some("status"), vec![json!({"op": "add", "path": "/status", "value": status})]);
        self.record(&answer.await?);
        Ok(())
    }

    /// Fails with 422 if they are no longer those of `object`.
    pub async fn set_finalizers(&self, object: &K, finalizers: &[String]) -> Result<(), RequestError> {
        let step = |op, value| json!({"op": op, "path": "/metadata/finalizers", "value": value});
        let steps = vec![step("test", json!(object.meta().finalizers)), step("add", json!(finalizers))];
        let answer = self.patch(object, None, steps).await?;
        // With none left the object may have gone, and must not be brought back.
        if !finalizers.is_empty() {
            self.record(&answer);
        }
        Ok(())
    }

    /// Patches this very object, and not a later one with its name.
    async fn patch(&self, object: &K, part: Option<&str>, mut steps: Vec<Json>) -> Result<String, RequestError> {
        let metadata = object.meta();
        steps.insert(0, json!({"op": "test", "path": "/metadata/uid", "value": metadata.uid}));
        let patch = Patch::<()>::Json(serde_json::from_value(steps.into()).map_err(kube::Error::SerdeError)?);
        let parameters = PatchParams { field_manager: Some(names::MANAGER.into()), ..PatchParams::default() };
        let (objects, name) = (Request::new(K::url_path(&(), metadata.namespace.as_deref())), Key::of(object).name);
        let request = match part {
            Some(part) => objects.patch_subresource(part, &name, &parameters, &patch),
            None => objects.patch(&name, &parameters, &patch),
        };
        timed(self.client.request_text(request.map_err(kube::Error::BuildRequest)?)).await
    }
}

/// One unreadable object must not stop the watch. kube's `DeserializeGuard` cannot hold a `RawValue`, and fails on
/// the deep nesting that a member can put into a Site.
#[derive(Clone, Debug)]
enum Guarded<K> {
    Readable(K),
    Unreadable(Box<ObjectMeta>),
}

impl<K: Stored> Guarded<K> {
    fn readable(self) -> Option<K> {
        let Self::Readable(object) = self else {
            tracing::warn!(kind = %K::kind(&()), name = %Key::of(&self), "ignoring an object that does not fit its definition");
            return None;
        };
        Some(object)
    }
}

impl<'de, K: Stored> Deserialize<'de> for Guarded<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        type Fields = BTreeMap<String, Box<RawValue>>;
        let second_try = |raw: &RawValue| {
            let mut fields: Fields = serde_json::from_str(raw.get())?;
            let mut metadata: Fields = serde_json::from_str(fields.get("metadata").map_or("{}", |text| text.get()))?;
            // Whoever writes an object can put a time there that is too late to be read.
            metadata.remove("managedFields");
            let metadata = serde_json::value::to_raw_value(&metadata)?;
            let head = serde_json::from_str(metadata.get())?;
            fields.insert("metadata".to_owned(), metadata);
            Ok(serde_json::from_str(&serde_json::to_string(&fields)?).map_or(Self::Unreadable(head), Self::Readable))
        };
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        let read: serde_json::Result<Self> =
            serde_json::from_str(raw.get()).map(Self::Readable).or_else(|_| second_try(&raw));
        read.map_err(serde::de::Error::custom)
    }
}

impl<K: Stored> Resource for Guarded<K> {
    type DynamicType = ();
    type Scope = kube::core::DynamicResourceScope;

    fn kind(none: &()) -> Cow<'_, str> {
        K::kind(none)
    }

    fn group(none: &()) -> Cow<'_, str> {
        K::group(none)
    }

    fn version(none: &()) -> Cow<'_, str> {
        K::version(none)
    }

    fn plural(none: &()) -> Cow<'_, str> {
        K::plural(none)
    }

    fn meta(&self) -> &ObjectMeta {
        match self {
            Self::Readable(object) => object.meta(),
            Self::Unreadable(metadata) => metadata,
        }
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        match self {
            Self::Readable(object) => object.meta_mut(),
            Self::Unreadable(metadata) => metadata,
        }
    }
}
