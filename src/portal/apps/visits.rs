//! Tells the operator which Sites people use, through one ConfigMap that all replicas write.

use std::{collections::HashMap, time::Duration};

use k8s_openapi::{
    api::core::v1::ConfigMap,
    jiff::{SignedDuration, Timestamp},
};
use kube::{
    Api, Client,
    api::{Patch, PatchParams},
};
use parking_lot::Mutex;
use serde_json::json;

use super::activity::{Heard, Sign};
use crate::{
    api::{Json, JsonMap, Site, names},
    runtime::{RequestError, timed},
};

const BETWEEN_REPORTS: Duration = Duration::from_secs(10);
/// The operator has read an entry long before this.
const KEPT: SignedDuration = SignedDuration::from_mins(10);

/// By a Site's UID.
#[derive(Default)]
pub struct Visits(Mutex<HashMap<String, Visit>>);

struct Visit {
    heard: Heard,
    heard_at: Timestamp,
    is_unreported: bool,
}

impl Visits {
    pub fn note(&self, site: &Site, sign: &Sign) {
        let (mut all, now) = (self.0.lock(), Timestamp::now());
        let fresh = Visit { heard: Heard::default(), heard_at: now, is_unreported: false };
        let visit = all.entry(site.metadata.uid.clone().unwrap_or_default()).or_insert(fresh);
        visit.is_unreported |= visit.heard.is_a_person(sign);
        visit.heard_at = now;
    }

    /// It writes nothing while nobody works.
    pub async fn report(&self, client: &Client) {
        let (record, mut unreported, mut has_failed) = (Api::default_namespaced(client.clone()), JsonMap::new(), false);
        loop {
            tokio::time::sleep(BETWEEN_REPORTS).await;
            let now = Timestamp::now();
            self.0.lock().retain(|uid, visit| {
                unreported
                    .extend(std::mem::take(&mut visit.is_unreported).then(|| (uid.clone(), json!(now.to_string()))));
                now.duration_since(visit.heard_at) < SignedDuration::from_hours(24)
            });
            unreported.retain(|_, time| !is_old(time.as_str().unwrap_or_default()));
            if unreported.is_empty() {
                continue;
            }
            let written = write(&record, &unreported).await;
            match &written {
                Ok(()) => unreported.clear(),
                Err(_) if has_failed => {}
                Err(error) => tracing::warn!(%error, "people's use of their Sites does not count against idleness"),
            }
            has_failed = written.is_err();
        }
    }
}

fn is_old(time: &str) -> bool {
    !time.parse().is_ok_and(|time| Timestamp::now().duration_since(time) < KEPT)
}

async fn write(record: &Api<ConfigMap>, visits: &JsonMap) -> Result<(), RequestError> {
    let patch =
        async |body: Json| timed(record.patch(names::VISITS, &PatchParams::default(), &Patch::Merge(body))).await;
    let ConfigMap { metadata, data, .. } = patch(json!({"data": visits})).await?;
    let old: JsonMap =
        data.into_iter().flatten().filter(|(_, time)| is_old(time)).map(|(uid, _)| (uid, Json::Null)).collect();
    if !old.is_empty() {
        // If another replica has written since, they go the next time.
        drop(patch(json!({"metadata": {"resourceVersion": metadata.resource_version}, "data": old})).await);
    }
    Ok(())
}
