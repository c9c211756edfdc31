//! Copies the end of a failed or evicted container's log into a Secret, since the log goes with its pod.

use std::{collections::HashMap, time::Duration};

use futures::AsyncReadExt;
use k8s_openapi::{
    ByteString,
    api::core::v1::{Pod, Secret},
};
use kube::{
    Api, Client, ResourceExt,
    api::{DeleteParams, LogParams, Patch, PatchParams},
};
use parking_lot::Mutex;
use serde_json::json;
use tokio::{task::AbortHandle, time::timeout};

use super::run::Run;
use crate::cluster::runtime::timed;
use crate::core::api::{Key, names};
use crate::core::kinds::Sighting;

const LINES: i64 = 500;
const BYTES: usize = 64 << 10;
/// Longer than any usual grace period.
const LONGEST_READ: Duration = Duration::from_mins(10);
/// Not the operator's usual one, so that it is never taken for an object of the template.
const MANAGER: &str = "gsp-operator-logs";

/// The copies that are under way, one for each Site. A reconcile never waits for a node.
#[derive(Default)]
pub struct SavedLogs(Mutex<HashMap<Key, AbortHandle>>);

impl SavedLogs {
    pub fn save(&self, run: &Run, Sighting { incident, is_restarted, .. }: &Sighting) {
        let (client, site, pod) = (run.context.cluster.client.clone(), run.view.site.clone(), incident.pod.clone());
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {
            "name": names::saved_log(&site.name),
            "labels": {names::SELECTABLE_LABEL: "false"},
            "ownerReferences": run.parent.references(),
        }});
        let container = Some(incident.container.clone());
        let so_far = LogParams { container, previous: *is_restarted, tail_lines: Some(LINES), ..LogParams::default() };
        // An evicted container writes on through its grace period, but this operator may be evicted with it.
        let to_its_end = incident.cause.is_disruption().then(|| LogParams { follow: true, ..so_far.clone() });
        let copy = async move {
            for wanted in [so_far].into_iter().chain(to_its_end) {
                let (mut secret, log) = (secret.clone(), end_of_log(&client, &site, &pod, &wanted).await);
                if log.is_empty() {
                    continue;
                }
                secret["data"][&pod] = json!(ByteString(log));
                let (name, parameters) = (names::saved_log(&site.name), PatchParams::apply(MANAGER).force());
                let secrets = Api::<Secret>::namespaced(client.clone(), &site.namespace);
                if let Err(error) = timed(secrets.patch_metadata(&name, &parameters, &Patch::Apply(secret))).await {
                    tracing::warn!(%site, code = error.code(), "cannot save the end of a log");
                }
            }
        };
        self.cancel(run.view.site);
        self.0.lock().insert(run.view.site.clone(), tokio::spawn(copy).abort_handle());
    }

    pub async fn discard(&self, run: &Run<'_>) {
        self.cancel(run.view.site);
        let secrets = Api::<Secret>::namespaced(run.context.cluster.client.clone(), run.view.namespace());
        // One that is left is no longer shown, and goes with its Site.
        drop(timed(secrets.delete(&names::saved_log(&run.site.name_any()), &DeleteParams::default())).await);
    }

    fn cancel(&self, site: &Key) {
        let mut copies = self.0.lock();
        copies.remove(site).inspect(AbortHandle::abort);
        copies.retain(|_, copy| !copy.is_finished());
    }
}

/// As much as could be read.
async fn end_of_log(client: &Client, site: &Key, pod: &str, wanted: &LogParams) -> Vec<u8> {
    let mut end = Vec::new();
    let read = async {
        let pods = Api::<Pod>::namespaced(client.clone(), &site.namespace);
        let (mut log, mut piece) = (Box::pin(pods.log_stream(pod, wanted).await?), vec![0; 8192]);
        while let length @ 1.. = log.read(&mut piece).await? {
            end.extend(&piece[..length]);
            end.drain(..end.len().saturating_sub(BYTES));
        }
        anyhow::Ok(())
    };
    if let Ok(Err(error)) = timeout(LONGEST_READ, read).await {
        tracing::info!(%site, pod, %error, "cannot read a log to its end");
    }
    end
}
