//! Deletes pods that belong to a Site's object, where its own controller will not.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;

use super::step::{Change, Done, Step};
use crate::cluster::runtime::{Kind, PodSummary, View};
use crate::core::api::{Fault, ObjectId};

pub(super) async fn delete_pods(
    view: View<'_>,
    pods: &[Arc<PodSummary>],
    verb: &'static str,
    done: &mut Vec<Done>,
) -> Result<(), Fault> {
    for pod in pods.iter().filter(|pod| !pod.is_deleting) {
        let id = ObjectId::new("v1", "Pod", &pod.name);
        let deleted = view.target(&Kind::core("Pod", "pods", true), &id.name).delete(&pod.uid).await;
        deleted.map_err(|error| error.into_fault(format!("deleting {id}")).retried())?;
        done.push(Done::new(verb, &id));
    }
    Ok(())
}

/// Deletes what still runs under work that has ended. An object between the two goes too, or it would make its pods again.
pub(super) async fn delete_leftovers(view: View<'_>, id: &ObjectId, done: &mut Vec<Done>) -> Result<(), Fault> {
    let mut own_pods = view.running_pods(id);
    for dependent in view.dependents(id) {
        let pods = view.running_pods(&dependent.id);
        own_pods.retain(|pod| !pods.contains(pod));
        if pods.iter().any(|pod| !pod.is_deleting) {
            let kind = view.served(&dependent.id).await?;
            let deleted = view.target(&kind, &dependent.id.name).delete(&dependent.uid).await;
            deleted.map_err(|error| error.into_fault(format!("deleting {}", dependent.id)).retried())?;
            done.push(Done::new("Stopped", &dependent.id));
        }
    }
    delete_pods(view, &own_pods, "Stopped", done).await
}

impl Step {
    /// A pod of an earlier object of this name. Beside the new ones it would take as much again, and write the same files.
    pub(super) fn old_pod(&self, view: View) -> Option<String> {
        let is_new =
            self.change == Some(Change::Create) || (self.change == Some(Change::Restore) && self.work.is_some());
        let pods = if is_new && self.rule.may_run_pods() { view.running_pods(&self.id) } else { Vec::new() };
        // One on a lost node never goes. A server's that is not being deleted has been orphaned, and is taken back.
        let lingers = |pod: &&Arc<PodSummary>| pod.gone_by.map_or(self.work.is_some(), |end| end > Timestamp::now());
        pods.iter().find(lingers).map(|pod| pod.name.to_string())
    }
}
