//! Every object of one of our own kinds, kept current by a watch and by the answers to our own writes.

use std::{borrow::Cow, collections::BTreeMap, fmt::Debug, sync::Arc};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::{
    Api, Client, Resource,
    api::{Patch, PatchParams},
    core::Request,
    runtime::watcher::{Config, Event},
};
use parking_lot::RwLock;
use serde::{Deserialize, Deserializer, Serialize, de::DeserializeOwned};
use serde_json::{json, value::RawValue};
use tokio::sync::watch;

use crate::{
    api::names,
    apply::{Key, RequestError, Update, follow, timed, version_number},
};

pub trait Stored: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static {}

impl<K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static> Stored for K {}

pub struct Store<K> {
    client: Client,
    tables: RwLock<Tables<K>>,
    filled: watch::Sender<bool>,
}

struct Tables<K> {
    objects: BTreeMap<Key, Arc<K>>,
    /// The last version that the watch delivered.
    newest: u64,
}

fn version(object: &impl Resource) -> u64 {
    version_number(object.meta().resource_version.as_deref())
}

impl<K: Stored> Store<K> {
    pub fn new(client: &Client) -> Self {
        Self {
            client: client.clone(),
            tables: RwLock::new(Tables { objects: BTreeMap::new(), newest: 0 }),
            filled: watch::Sender::new(false),
        }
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

    pub async fn filled(&self) {
        drop(self.filled.subscribe().wait_for(|filled| *filled).await);
    }

    /// Calls `changed` with each object that comes, changes or goes, and with what it was before if it is still there.
    pub async fn follow(&self, changed: impl Fn(&K, Option<&K>)) {
        let mut listed = BTreeMap::new();
        follow(Api::<Guarded<K>>::all(self.client.clone()), Config::default(), |update| match update {
            Update::Event(Event::Init) => listed.clear(),
            Update::Event(Event::InitApply(guarded)) => {
                listed.extend(guarded.readable().map(|object| (Key::of(&*object), object)));
            }
            Update::Event(Event::InitDone) => {
                let objects = std::mem::take(&mut listed);
                let newest = objects.values().map(|object| version(&**object)).max().unwrap_or(0);
                let before = std::mem::replace(&mut *self.tables.write(), Tables { objects: objects.clone(), newest });
                self.filled.send_replace(true);
                before.objects.values().chain(objects.values()).for_each(|object| changed(object, None));
            }
            Update::Event(Event::Apply(guarded)) => {
                self.delivered(&Key::of(&guarded), version(&guarded), guarded.readable(), &changed);
            }
            Update::Event(Event::Delete(guarded)) => {
                self.delivered(&Key::of(&guarded), version(&guarded), None, &changed);
            }
            Update::Refused(why) if why.contains("forbidden") => tracing::error!("{why}"),
            Update::Refused(_) => tracing::error!(
                "the cluster does not serve {}; run: gsp crds | kubectl apply --server-side -f -",
                K::kind(&())
            ),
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
    pub fn record(&self, mut object: K) {
        trim(object.meta_mut());
        let mut tables = self.tables.write();
        if version(&object) > tables.newest {
            tables.objects.insert(Key::of(&object), Arc::new(object));
        }
    }

    /// For an object that we have just deleted.
    pub fn forget(&self, object: &K) {
        self.tables.write().objects.remove(&Key::of(object));
    }

    /// Replaces the status of this very object, and not of a later one with its name.
    pub async fn write_status(&self, object: &K, status: &(impl Serialize + Sync)) -> Result<(), RequestError> {
        let metadata = object.meta();
        let patch = json!([{"op": "test", "path": "/metadata/uid", "value": metadata.uid}, {"op": "add", "path": "/status", "value": status}]);
        let patch = Patch::<()>::Json(serde_json::from_value(patch).map_err(kube::Error::SerdeError)?);
        let parameters = PatchParams { field_manager: Some(names::MANAGER.into()), ..PatchParams::default() };
        let request = Request::new(K::url_path(&(), metadata.namespace.as_deref()))
            .patch_subresource("status", metadata.name.as_deref().unwrap_or_default(), &parameters, &patch)
            .map_err(kube::Error::BuildRequest)?;
        let answer = timed(self.client.request_text(request)).await?;
        if let Ok(written) = serde_json::from_str(&answer) {
            self.record(written);
        }
        Ok(())
    }
}

/// kubectl keeps a second copy of the whole object in an annotation.
fn trim(metadata: &mut ObjectMeta) {
    metadata.managed_fields = None;
    metadata.annotations = None;
}

/// One unreadable object must not stop the watch. kube's `DeserializeGuard` cannot hold a `RawValue`, and fails on
/// the deep nesting that a member can put into a Site.
#[derive(Clone, Debug)]
enum Guarded<K> {
    Readable(K),
    Unreadable(Box<ObjectMeta>),
}

impl<K: Stored> Guarded<K> {
    fn readable(self) -> Option<Arc<K>> {
        let Self::Readable(mut object) = self else {
            tracing::warn!(kind = %K::kind(&()), name = %Key::of(&self), "ignoring an object that does not fit its definition");
            return None;
        };
        trim(object.meta_mut());
        Some(Arc::new(object))
    }
}

impl<'de, K: Stored> Deserialize<'de> for Guarded<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Head {
            metadata: Box<ObjectMeta>,
        }
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        let unreadable = |_| serde_json::from_str(raw.get()).map(|Head { metadata }| Self::Unreadable(metadata));
        serde_json::from_str(raw.get()).map(Self::Readable).or_else(unreadable).map_err(serde::de::Error::custom)
    }
}

impl<K: Stored> Resource for Guarded<K> {
    type DynamicType = ();
    type Scope = K::Scope;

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
