//! Where sign-ins are kept: in Secrets that the replicas share, or in the memory of a portal that stands alone.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use axum::http::StatusCode;
use futures::StreamExt;
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api, Client, ResourceExt,
    api::{DeleteParams, ListParams, PartialObjectMeta, Patch, PatchParams, PostParams, Preconditions},
    runtime::watcher::{Config, Event, watcher},
};
use parking_lot::Mutex;
use serde_json::json;

use super::{Person, SignIn, seal::now};
use crate::cluster::runtime::{RequestError, timed};
use crate::core::api::names;
use crate::portal::{
    problem::{Outcome, Problem},
    recent::Recent,
};

/// The Secrets' type, and their label, whose value is a digest of the person's name.
const SIGN_IN: &str = "gsp.io/sign-in";
const LAPSES_AT: &str = "gsp.io/lapses-at";
const DATA_KEY: &str = "sign-in";
/// The watch says at once when one changes. This bounds how long a watch that has gone silent can mislead.
const CACHED: Duration = Duration::from_secs(30);
/// So that a tab that was left over a weekend goes on after a new sign-in.
const KEPT_AFTER_LAPSE: i64 = 3 * 24 * 3600;
const MOST_FOR_ONE_PERSON: usize = 200;
const MOST_CONFLICTS: usize = 8;

type Head = PartialObjectMeta<Secret>;

pub struct Records {
    shared: Option<(Api<Secret>, Api<Head>)>,
    own: Mutex<HashMap<String, Arc<SignIn>>>,
    cache: Recent<String, Option<Arc<SignIn>>>,
    /// Of the shared ones.
    names: Mutex<HashSet<String>>,
}

fn of_person(username: &str) -> ListParams {
    ListParams::default().labels(&format!("{SIGN_IN}={}", names::digest(username)))
}

fn lapses_at(head: &Head) -> i64 {
    head.annotations().get(LAPSES_AT).and_then(|time| time.parse().ok()).unwrap_or_default()
}

fn parse(secret: Secret) -> Option<Arc<SignIn>> {
    serde_json::from_slice(&secret.data?.remove(DATA_KEY)?.0).ok()
}

/// The portal's own rights are no fault of its caller's.
fn unavailable(error: impl std::fmt::Display) -> Problem {
    Problem::new(StatusCode::BAD_GATEWAY, format!("the portal cannot reach its record of sign-ins: {error}"))
}

async fn remove<K>(secrets: &Api<K>, id: &str, resource_version: Option<String>) -> Result<(), RequestError>
where
    K: Clone + serde::de::DeserializeOwned + std::fmt::Debug,
{
    let unchanged = DeleteParams::default().preconditions(Preconditions { resource_version, uid: None });
    match timed(secrets.delete(id, &unchanged)).await {
        Err(error) if !matches!(error.code(), Some(404 | 409)) => Err(error),
        _ => Ok(()),
    }
}

/// In the client's namespace. Returns how many there were.
pub async fn sign_out_everywhere(client: Client, username: &str) -> Result<usize, RequestError> {
    let secrets = Api::<Secret>::default_namespaced(client);
    let all = timed(secrets.list_metadata(&of_person(username))).await?.items;
    for head in &all {
        remove(&secrets, &head.name_any(), None).await?;
    }
    Ok(all.len())
}

impl Records {
    pub fn new(client: Option<&Client>) -> Self {
        let shared = client.map(|it| (Api::default_namespaced(it.clone()), Api::default_namespaced(it.clone())));
        Self { shared, own: Mutex::default(), cache: Recent::new(CACHED), names: Mutex::default() }
    }

    pub async fn get(&self, id: &str) -> Outcome<Option<Arc<SignIn>>> {
        let Some((secrets, _)) = &self.shared else { return Ok(self.own.lock().get(id).cloned()) };
        let read = || async { Ok(timed(secrets.get_opt(id)).await.map_err(unavailable)?.and_then(parse)) };
        self.cache.get(id.to_owned(), read).await
    }

    pub fn names(&self, prefix: &str) -> Vec<String> {
        self.own
            .lock()
            .keys()
            .chain(self.names.lock().iter())
            .filter(|name| name.starts_with(prefix))
            .cloned()
            .collect()
    }

    /// Each with its name.
    pub async fn of_person(&self, username: &str) -> Outcome<Vec<(String, Arc<SignIn>)>> {
        let mut all: Vec<_> = self.own.lock().clone().into_iter().collect();
        if let Some((secrets, _)) = &self.shared {
            let listed = timed(secrets.list(&of_person(username))).await.map_err(unavailable)?;
            all.extend(listed.into_iter().filter_map(|secret| Some((secret.name_any(), parse(secret)?))));
        }
        all.retain(|(_, it)| it.person.name() == username);
        Ok(all)
    }

    /// The next reading is fresh.
    pub fn forget(&self, id: &str) {
        self.cache.forget(&id.to_owned());
    }

    /// Stores and returns what `edit` makes of the newest record, if anything.
    pub async fn change(
        &self,
        id: &str,
        edit: impl Fn(Option<&SignIn>) -> Option<SignIn>,
    ) -> Outcome<Option<Arc<SignIn>>> {
        let Some((secrets, _)) = &self.shared else {
            let mut own = self.own.lock();
            let new = edit(own.get(id).map(|old| &**old)).map(Arc::new);
            own.extend(new.clone().map(|new| (id.to_owned(), new)));
            return Ok(new);
        };
        for _ in 0..MOST_CONFLICTS {
            let old = timed(secrets.get_opt(id)).await.map_err(unavailable)?;
            let version = old.as_ref().and_then(ResourceExt::resource_version);
            let Some(new) = edit(old.and_then(parse).as_deref()) else { return Ok(None) };
            let secret = json!({
                "type": SIGN_IN,
                "metadata": {
                    "name": id,
                    "resourceVersion": version,
                    "labels": {SIGN_IN: names::digest(new.person.name())},
                    "annotations": {LAPSES_AT: new.lapses_at.to_string(), names::OWNER: new.person.name()},
                },
                "stringData": {DATA_KEY: json!(new).to_string()},
            });
            let written = if version.is_some() {
                timed(secrets.patch_metadata(id, &PatchParams::default(), &Patch::Merge(secret))).await.map(drop)
            } else {
                let secret = serde_json::from_value(secret).map_err(unavailable)?;
                timed(secrets.create(&PostParams::default(), &secret)).await.map(drop)
            };
            self.forget(id);
            match written {
                Err(error) if matches!(error.code(), Some(404 | 409)) => {}
                written => return written.map(|()| Some(Arc::new(new))).map_err(unavailable),
            }
        }
        Err(unavailable("it keeps changing"))
    }

    pub async fn delete(&self, id: &str) -> Outcome<()> {
        self.own.lock().remove(id);
        if let Some((secrets, _)) = &self.shared {
            remove(secrets, id, None).await.map_err(unavailable)?;
        }
        self.forget(id);
        Ok(())
    }

    /// Ends those that the person has left unused for longest, or anyone could fill etcd with them.
    pub async fn make_room(&self, person: &Person) -> Outcome<()> {
        let Some((secrets, _)) = &self.shared else { return Ok(()) };
        let theirs = timed(secrets.list_metadata(&of_person(person.name()).match_any())).await;
        let mut theirs = theirs.map_err(unavailable)?.items;
        theirs.sort_by_key(lapses_at);
        for head in theirs.iter().rev().skip(MOST_FOR_ONE_PERSON - 1) {
            self.delete(&head.name_any()).await?;
        }
        Ok(())
    }

    pub async fn watch(&self) {
        let Some((_, heads)) = &self.shared else { return };
        let mut events = watcher(heads.clone(), Config::default().labels(SIGN_IN).timeout(55)).boxed();
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Apply(head) | Event::InitApply(head)) => {
                    self.forget(&head.name_any());
                    self.names.lock().insert(head.name_any());
                }
                Ok(Event::Delete(head)) => {
                    self.forget(&head.name_any());
                    self.names.lock().remove(&head.name_any());
                }
                Ok(Event::Init) => self.names.lock().clear(),
                Ok(Event::InitDone) => self.cache.clear(),
                // Until it is back, nothing is cached for longer than this pause.
                Err(_) => {
                    self.cache.clear();
                    tokio::time::sleep(Duration::from_secs(2)).await;
                }
            }
        }
    }

    pub async fn collect_garbage(&self) {
        loop {
            let is_old = |lapses_at: i64| lapses_at < now() - KEPT_AFTER_LAPSE;
            self.own.lock().retain(|_, it| !is_old(it.lapses_at));
            if let Some((secrets, _)) = &self.shared {
                let all = timed(secrets.list_metadata(&ListParams::default().labels(SIGN_IN).match_any())).await;
                for head in all.into_iter().flatten().filter(|head| is_old(lapses_at(head))) {
                    // What fails now is tried the next time.
                    drop(remove(secrets, &head.name_any(), head.resource_version()).await);
                }
            }
            tokio::time::sleep(Duration::from_hours(1)).await;
        }
    }

    pub fn sweep(&self) {
        self.cache.sweep();
    }
}
