//! Replaces the pod that holds a StatefulSet's update up.
//!
//! A StatefulSet replaces a pod only when all are ready. One that a bad template has broken never is, so neither a
//! revert nor a cure would reach it.

use std::sync::Arc;

use super::{
    pods::delete_pods,
    step::{Done, Step},
};
use crate::cluster::runtime::{PodSummary, Stage, View};
use crate::core::api::Fault;
use crate::core::kinds::Update;

pub async fn replace_stuck_pods(view: View<'_>, steps: &[Step], done: &mut Vec<Done>) -> Result<(), Fault> {
    for step in steps.iter().filter(|step| step.change.is_none()) {
        let Some(update) = step.live.as_ref().and_then(|live| live.assessment.update.as_ref()) else { continue };
        let pods = view.pods(&step.id);
        if let Some(pod) = stuck(&pods, update) {
            delete_pods(view, std::slice::from_ref(pod), "Replaced", done).await?;
        }
    }
    Ok(())
}

/// One at a time, and only while the new template's pods are all ready: a bad one must not spread.
fn stuck<'a>(pods: &'a [Arc<PodSummary>], update: &Update) -> Option<&'a Arc<PodSummary>> {
    let is_new = |pod: &PodSummary| pod.revision.as_deref() == Some(&update.revision);
    let ordinal = |pod: &PodSummary| pod.name.rsplit('-').next()?.parse::<i64>().ok();
    let unready = || pods.iter().filter(|pod| pod.stage != Stage::Ready);
    if pods.iter().any(|pod| pod.is_deleting) || unready().any(|pod| is_new(pod)) {
        return None;
    }
    unready().filter(|pod| ordinal(pod) >= Some(update.partition)).max_by_key(|pod| ordinal(pod))
}
