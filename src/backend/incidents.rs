//! Keeps the last incident among a Site's pods on record, and marks the work that the cluster has interrupted.

use std::sync::Arc;

use k8s_openapi::jiff::SignedDuration;

use super::run::Run;
use crate::{
    api::{Detail, Entry, Health, Incident, IncidentCause, SiteStatus},
    apply,
    domain::{Fact, deadline::stored},
    kinds::Sighting,
    runtime::Stage,
};

/// The watch of pods may lag this far behind the news that their work has failed.
const LAG: SignedDuration = SignedDuration::from_mins(2);
/// Work that keeps running its node short is at fault itself.
const MOST_UNDER_PRESSURE: i32 = 5;

impl Run<'_> {
    /// Comes before the check, which runs interrupted work again.
    pub async fn note_incidents(&mut self) {
        let (view, mut workloads, mut has_news) = (self.view, self.inventory.entries(), false);
        workloads.retain(|it| it.uid.is_some() && view.rule(&it.id).may_run_pods());
        for entry in &workloads {
            let (before, made_at) = (self.status.last_incident.clone(), self.site.metadata.creation_timestamp.as_ref());
            // An earlier Site of this name may have had such a workload.
            let is_news = |seen: &Arc<Sighting>| {
                Some(&seen.incident.at) >= made_at && before.as_ref().is_none_or(|before| seen.supersedes(before))
            };
            let incident = match view.sighting(&entry.id).filter(is_news) {
                Some(seen) => {
                    self.context.saved_logs.save(self, &seen);
                    seen.incident.clone()
                }
                None if self.has_lost_its_pods(entry).await => {
                    let (pod, container) = Default::default();
                    Incident { cause: IncidentCause::PodRemoved, at: stored(self.now), pod, container, count: 1 }
                }
                None => continue,
            };
            let earlier = before.filter(|before| before.cause == incident.cause).map_or(0, |before| before.count);
            let incident = Incident { count: earlier.saturating_add(1), ..incident };
            self.mark(entry, &incident);
            self.status.record(Fact::Incident(Some(incident)));
            has_news = true;
        }
        let Some(incident) = self.status.last_incident.clone() else { return };
        let settled_at = incident.at.0.saturating_add(LAG).unwrap_or(self.now);
        for entry in &workloads {
            if has_news || self.now < settled_at {
                if view.sighting(&entry.id).is_some_and(|seen| seen.goes_with(&incident)) {
                    self.mark(entry, &incident);
                }
            } else if entry.interrupted && self.has_gone_on(entry) {
                self.inventory.set_interrupted(&entry.id, false);
            }
        }
        if self.now < settled_at && incident.cause.is_disruption() {
            self.revisit_at(settled_at);
        }
    }

    fn mark(&mut self, entry: &Entry, incident: &Incident) {
        let is_excused = incident.cause.is_disruption()
            && (incident.cause > IncidentCause::NodePressure || incident.count <= MOST_UNDER_PRESSURE)
            && (!entry.has_ended() || self.now.duration_since(incident.at.0) < LAG);
        let is_work = entry.work.is_some() || self.view.rule(&entry.id).ends;
        self.inventory.set_interrupted(&entry.id, is_excused && is_work);
    }

    /// Whether its own controller has replaced the pods that it lost. How it ends is then its own doing.
    fn has_gone_on(&self, entry: &Entry) -> bool {
        let pods = self.view.running_pods(&entry.id);
        !pods.is_empty()
            && pods.iter().all(|pod| !pod.is_deleting && matches!(pod.stage, Stage::Running | Stage::Ready))
    }

    /// Whether it has just failed, and not by any pod that is left. They were taken while no operator watched.
    async fn has_lost_its_pods(&self, entry: &Entry) -> bool {
        entry.health == Health::Progressing
            && entry.work.is_some()
            && !entry.interrupted
            && apply::has_failed_by_its_pods(self.view, entry).await
            && self.view.sighting(&entry.id).is_none()
            && self.view.pods(&entry.id).iter().all(|pod| pod.is_deleting)
    }

    /// Comes after the writes. A Site that has been started, restarted or changed begins with a clean record.
    pub async fn report_incident(&mut self) {
        let Some(incident) = self.status.last_incident.clone() else { return };
        let asked =
            |it: &SiteStatus| (it.stopped, it.restarted_at.clone(), it.template_version.clone(), it.parameters.clone());
        let runs_again = !self.status.stopped
            && self.site.status.as_ref().map(asked) != Some(asked(&self.status))
            && self.done.iter().any(|done| self.view.rule(&done.id).may_run_pods());
        if runs_again {
            self.status.resources.iter().for_each(|entry| self.view.forget_sightings(&entry.id));
            self.context.saved_logs.discard(self).await;
            self.status.record(Fact::Incident(None));
        } else if incident.cause != IncidentCause::Exited {
            self.status.record(Fact::Note(Detail::Incident(incident).into()));
        }
    }
}
