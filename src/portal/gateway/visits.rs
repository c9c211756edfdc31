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
use crate::cluster::runtime::{RequestError, timed};
use crate::core::api::{Json, JsonMap, Site, names};

const BETWEEN_REPORTS: Duration = Duration::from_secs(10);
/// The operator has read an entry long before this.
const KEPT: SignedDuration = SignedDuration::from_mins(10);

/// A hidden tab calls once a minute, and not always this replica.
const SCRIPT_SPEAKS_FOR: SignedDuration = SignedDuration::from_mins(5);

/// By a Site's UID.
#[derive(Default)]
pub struct Visits(Mutex<HashMap<String, Visit>>);

#[derive(Default)]
struct Visit {
    heard: Heard,
    heard_at: Timestamp,
    /// When a tab's script last called.
    script_at: Timestamp,
    is_unreported: bool,
}

impl Visits {
    fn visit<T>(&self, site: &Site, change: impl FnOnce(&mut Visit) -> T) -> T {
        let mut all = self.0.lock();
        let visit = all.entry(site.metadata.uid.clone().unwrap_or_default()).or_default();
        visit.heard_at = Timestamp::now();
        change(visit)
    }

    pub fn note_report(&self, site: &Site) {
        self.visit(site, |visit| visit.script_at = visit.heard_at);
    }

    /// Returns whether it is a person's doing. A browser's traffic is not judged while its script reports.
    pub fn note(&self, site: &Site, sign: &Sign, is_browsers: bool) -> bool {
        self.visit(site, |visit| {
            let is_reported = is_browsers && visit.heard_at.duration_since(visit.script_at) < SCRIPT_SPEAKS_FOR;
            let is_a_person = *sign == Sign::Gesture || (!is_reported && visit.heard.is_a_person(sign));
            visit.is_unreported |= is_a_person;
            is_a_person
        })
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
