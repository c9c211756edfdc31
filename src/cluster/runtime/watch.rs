//! Keeps one watch going for ever.

use std::{fmt::Debug, time::Duration};

use futures::StreamExt;
use kube::{
    Api, Resource,
    runtime::watcher::{self, Event},
};
use serde::de::DeserializeOwned;
use tokio::sync::watch::Sender;

use crate::core::api::Key;

/// Whole objects are parsed a page at a time, so this sets the peak of memory at start.
const PAGE: u32 = 200;
/// Each watch is asked for again this often, so one that has gone silent is noticed.
const WATCH_SECONDS: u32 = 50;
const FIRST_WAIT: Duration = Duration::from_millis(100);
const LONGEST_WAIT: Duration = Duration::from_secs(5);

pub enum Update<K> {
    Event(Event<K>),
    /// The server will not serve this kind to us. A fresh list follows when it does.
    Refused(Refusal),
}

/// Each holds the server's own words.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    Forbidden(String),
    NotServed(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum WatchState {
    #[default]
    Listing,
    Synced,
    Refused(Refusal),
}

impl WatchState {
    /// Why what the watch has brought cannot be relied on.
    pub fn doubt(&self) -> Option<String> {
        match self {
            Self::Synced => None,
            Self::Listing => Some("the caches are not filled yet".to_owned()),
            Self::Refused(Refusal::Forbidden(why) | Refusal::NotServed(why)) => Some(why.clone()),
        }
    }
}

/// Returns once the first listing has ended or been refused.
pub async fn listed(state: &Sender<WatchState>) {
    drop(state.subscribe().wait_for(|state| *state != WatchState::Listing).await);
}

pub async fn watch<K>(api: Api<K>, config: watcher::Config, mut handle: impl FnMut(Update<K>))
where
    K: Resource + Clone + DeserializeOwned + Debug + Send + 'static,
{
    let page = config.page_size.map_or(PAGE, |size| size.min(PAGE));
    let start = || watcher::watcher(api.clone(), config.clone().page_size(page).timeout(WATCH_SECONDS)).boxed();
    let mut events = start();
    let mut wait = FIRST_WAIT;
    while let Some(next) = events.next().await {
        let error = match next {
            Ok(event) => {
                if !matches!(event, Event::Init) {
                    wait = FIRST_WAIT;
                }
                let is_traced = tracing::enabled!(tracing::Level::TRACE) && config.label_selector.is_none();
                let trace = is_traced.then(|| Trace::of(&event)).flatten();
                handle(Update::Event(event));
                if let Some(trace) = trace {
                    trace.log(api.resource_url());
                }
                continue;
            }
            Err(error) => error,
        };
        if wait == FIRST_WAIT {
            tracing::warn!(resource = api.resource_url(), %error, "a watch failed; trying again");
        }
        if let watcher::Error::InitialListFailed(kube::Error::Api(status))
        | watcher::Error::WatchStartFailed(kube::Error::Api(status))
        | watcher::Error::WatchFailed(kube::Error::Api(status))
        | watcher::Error::WatchError(status) = &error
            && matches!(status.code, 403..=405)
        {
            let refusal = if status.code == 403 { Refusal::Forbidden } else { Refusal::NotServed };
            handle(Update::Refused(refusal(status.message.clone())));
            events = start();
        }
        tokio::time::sleep(wait).await;
        wait = (wait * 2).min(LONGEST_WAIT);
    }
}

/// Tests read these lines of the log to know that the operator has taken a change in. A watch with a selector has none,
/// since it never sees some objects of its kind.
enum Trace {
    /// An object, and its version unless it has gone.
    Seen(Key, Option<u64>),
    Listed,
}

impl Trace {
    fn of(event: &Event<impl Resource>) -> Option<Self> {
        match event {
            Event::InitApply(object) | Event::Apply(object) => {
                Some(Self::Seen(Key::of(object), Some(version_number(object.meta().resource_version.as_deref()))))
            }
            Event::Delete(object) => Some(Self::Seen(Key::of(object), None)),
            Event::InitDone => Some(Self::Listed),
            Event::Init => None,
        }
    }

    fn log(self, resource: &str) {
        match self {
            Self::Seen(object, version) => tracing::trace!(resource, %object, version, "seen"),
            Self::Listed => tracing::trace!(resource, "listed"),
        }
    }
}

/// A resource version as a number, to tell which of a write's answer and a watch's event is the later.
pub fn version_number(resource_version: Option<&str>) -> u64 {
    resource_version.and_then(|version| version.parse().ok()).unwrap_or(0)
}
