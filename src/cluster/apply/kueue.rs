//! Reads and switches the Workload through which Kueue holds a job. The job's own `suspend` is Kueue's to write.

use std::sync::Arc;

use serde_json::json;

use crate::cluster::runtime::{Kind, RequestError, View};
use crate::core::api::ObjectId;
use crate::core::domain::Blocked;
use crate::core::kinds::{Admission, WORKLOAD};

pub enum Queued {
    /// The cluster has no Kueue, so the job's label means nothing.
    No,
    /// Kueue has not taken the job up, or not yet.
    Unseen,
    As(Workload),
}

#[derive(Clone)]
pub struct Workload {
    kind: Arc<Kind>,
    name: String,
    pub admission: Admission,
}

/// `uid` is that of the job or pod.
pub async fn queued(view: View<'_>, id: &ObjectId, uid: &str) -> Result<Queued, Blocked> {
    let Some(index) = view.index(WORKLOAD).await? else { return Ok(Queued::No) };
    for dependent in view.dependents(id).iter().filter(|it| it.id.group_kind() == WORKLOAD) {
        let facts = view.facts(WORKLOAD, &dependent.id.name).await?;
        let is_current = |it: &Arc<_>| Admission::is_for(it, uid) && it["metadata"]["deletionTimestamp"].is_null();
        if let Some(facts) = facts.filter(is_current) {
            let (kind, name) = (index.kind.clone(), dependent.id.name.clone());
            return Ok(Queued::As(Workload { kind, name, admission: Admission::of(&facts) }));
        }
    }
    Ok(Queued::Unseen)
}

impl Workload {
    /// Kueue suspends the job of an inactive one and frees its quota, and queues an active one.
    pub async fn set_active(&self, view: View<'_>, is_active: bool) -> Result<(), RequestError> {
        match view.target(&self.kind, &self.name).merge(&json!({"spec": {"active": is_active}})).await {
            Err(error) if error.code() != Some(404) => Err(error),
            _ => Ok(()),
        }
    }
}
