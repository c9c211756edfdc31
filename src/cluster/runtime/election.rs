//! Leader election by a Lease. Only durations are compared, on one clock, so the replicas' clocks may differ.

use std::{fs, io::ErrorKind, sync::Arc, time::Duration};

use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime, jiff::Timestamp};
use kube::{
    Api, Client,
    api::{Patch, PatchParams, PostParams},
};
use parking_lot::Mutex;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::requests::RequestError;
use crate::core::api::{Json, names};

const NAME: &str = names::MANAGER;
/// A standby takes a Lease that it has seen unchanged for this long.
const EXPIRY: Duration = Duration::from_secs(15);
/// The leader writes for this long after it sent its last good renewal, which leaves time for writes in flight.
const TRUSTED: Duration = Duration::from_secs(10);
const RENEW: Duration = Duration::from_secs(2);
const LOOK: Duration = Duration::from_millis(500);
const ONE_REQUEST: Duration = Duration::from_secs(3);
const CHECKPOINT: &str = "gsp.io/checkpoint";

#[derive(Default)]
pub struct Term {
    /// Until when this replica may write.
    end: Mutex<Option<Instant>>,
    /// A time that each renewal stores in the Lease, where the next leader finds it.
    pub checkpoint: Mutex<Option<Timestamp>>,
}

impl Term {
    pub fn is_running(&self) -> bool {
        self.end.lock().is_some_and(|end| Instant::now() < end)
    }
}

pub struct Election {
    leases: Api<Lease>,
    /// The host, for people; the table of processes that we are in; and our place in it.
    identity: String,
    pub term: Arc<Term>,
}

impl Election {
    pub fn new(client: Client) -> Self {
        let table = (fs::read("/proc/sys/kernel/random/boot_id").ok()).zip(fs::read_link("/proc/self/ns/pid").ok());
        let table = names::digest(table.map_or_else(|| rand::random::<u64>().to_string(), |id| format!("{id:?}")));
        let identity = format!("{}_{table}_{}", gethostname::gethostname().display(), std::process::id());
        Self { leases: Api::default_namespaced(client), identity, term: Arc::default() }
    }

    /// Returns once this replica leads.
    pub async fn win(&self) {
        let (mut seen, mut last_news) = (None, String::new());
        loop {
            let news = match briefly(self.try_to_win(&mut seen)).await {
                Ok(None) => return tracing::info!(identity = self.identity, "leading"),
                Ok(Some(holder)) => format!("standing by while {holder} leads"),
                Err(error) if error.is_stale() => "another replica was quicker".to_owned(),
                Err(error) => format!("cannot take Lease/{NAME}, so nothing is reconciled: {error}"),
            };
            if news != last_news {
                tracing::info!("{news}");
                last_news = news;
            }
            sleep(LOOK).await;
        }
    }

    /// Returns the holder if there is another. `seen` is the Lease's last version, and when that was first seen.
    async fn try_to_win(&self, seen: &mut Option<(Option<String>, Instant)>) -> kube::Result<Option<String>> {
        let (started, now) = (Instant::now(), MicroTime(Timestamp::now()));
        let mut claim = json!({"metadata": {"name": NAME}, "spec": {
            "holderIdentity": self.identity, "leaseDurationSeconds": EXPIRY.as_secs(), "acquireTime": now, "renewTime": now,
        }});
        if let Some(lease) = self.leases.get_opt(NAME).await? {
            let checkpoint = lease.metadata.annotations.as_ref().and_then(|all| all.get(CHECKPOINT)?.parse().ok());
            *self.term.checkpoint.lock() = checkpoint;
            let (version, spec) = (lease.metadata.resource_version, lease.spec.unwrap_or_default());
            let is_first_look = seen.is_none();
            seen.take_if(|(known, _)| *known != version);
            let has_expired = seen.get_or_insert_with(|| (version.clone(), Instant::now())).1.elapsed() > EXPIRY;
            let holder = spec.holder_identity.unwrap_or_default();
            if !(holder.is_empty() || holder == self.identity || has_expired || is_first_look && self.outlives(&holder))
            {
                return Ok(Some(holder));
            }
            claim["metadata"]["resourceVersion"] = version.into();
            claim["spec"]["leaseTransitions"] = spec.lease_transitions.unwrap_or(0).saturating_add(1).into();
            self.leases.patch(NAME, &PatchParams::default(), &Patch::Merge(claim)).await?;
        } else {
            let lease = serde_json::from_value(claim).map_err(kube::Error::SerdeError)?;
            self.leases.create(&PostParams::default(), &lease).await?;
        }
        *self.term.end.lock() = Some(started + TRUSTED);
        Ok(None)
    }

    /// Whether the holder was a process beside this one that has ended. Its successor need not wait.
    fn outlives(&self, holder: &str) -> bool {
        let (Some((there, process)), Some((here, _))) = (holder.rsplit_once('_'), self.identity.rsplit_once('_'))
        else {
            return false;
        };
        there == here
            && fs::read_link(format!("/proc/{process}/exe")).is_err_and(|error| error.kind() == ErrorKind::NotFound)
    }

    /// Renews the Lease, and returns once this replica no longer leads.
    pub async fn keep(&self) {
        loop {
            let Some(end) = *self.term.end.lock() else { break };
            let renewal = async {
                sleep(RENEW).await;
                let sent = Instant::now();
                self.set_if_held("renewTime", json!(MicroTime(Timestamp::now()))).await.map(|()| sent)
            };
            match timeout_at(end, renewal).await {
                Ok(Ok(sent)) => *self.term.end.lock() = Some(sent + TRUSTED),
                Ok(Err(error)) if !matches!(error.code(), Some(404 | 422)) => {
                    tracing::warn!(%error, "cannot renew the Lease");
                }
                _ => *self.term.end.lock() = None,
            }
        }
        tracing::warn!("lost the Lease; no longer writing");
    }

    /// Hands over at once, so that the standby need not wait for the Lease to expire.
    pub async fn resign(&self) {
        let was_leading = self.term.end.lock().take().is_some();
        // A standby tries too: its claim may have landed a moment ago, with the answer still to come.
        if let Err(error) = self.set_if_held("holderIdentity", "".into()).await
            && was_leading
        {
            tracing::warn!(%error, "cannot hand the Lease over; it will expire");
        }
    }

    async fn set_if_held(&self, field: &str, value: Json) -> Result<(), RequestError> {
        let mut steps = vec![
            json!({"op": "test", "path": "/spec/holderIdentity", "value": self.identity}),
            json!({"op": "add", "path": format!("/spec/{field}"), "value": value}),
        ];
        let checkpoint = self.term.checkpoint.lock().map(|time| json!({CHECKPOINT: time.to_string()}));
        steps.extend(checkpoint.map(|value| json!({"op": "add", "path": "/metadata/annotations", "value": value})));
        let patch = Patch::<()>::Json(serde_json::from_value(steps.into()).map_err(kube::Error::SerdeError)?);
        briefly(self.leases.patch(NAME, &PatchParams::default(), &patch)).await.map(drop)
    }
}

/// One hung request must leave time for another before the term ends.
async fn briefly<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T, RequestError> {
    Ok(timeout(ONE_REQUEST, Box::pin(request)).await.map_err(|_| RequestError::Unanswered("timed out".into()))??)
}
