//! Deletes pods that belong to a Site's object, where its own controller will not.

use std::sync::Arc;

use super::step::Done;
use crate::{
    api::{Fault, ObjectId},
    runtime::{Kind, PodSummary, View},
};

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
