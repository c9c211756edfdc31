//! Keeps the last incident among a Site's pods on record, and marks the work that the cluster has interrupted.

use std::sync::Arc;

use k8s_openapi::jiff::SignedDuration;

use super::run::Run;
use crate::cluster::apply;
use crate::cluster::runtime::Stage;
use crate::core::api::{Detail, Entry, Incident, IncidentCause, SiteStatus};
use crate::core::domain::{Fact, deadline::stored};
use crate::core::kinds::Sighting;

/// The watch of pods may lag this far behind the news that their work has failed.
const LAG: SignedDuration = SignedDuration::from_mins(2);
/// Work that keeps running its node short is at fault itself.
const MOST_UNDER_PRESSURE: i32 = 5;

impl Run<'_> {
    /// Comes before the check, which runs interrupted work again.
    pub async fn incidents(&self) -> Vec<Fact> {
        let (view, mut workloads, mut facts) = (self.view, self.inventory.entries(), Vec::new());
        let mut last = self.status.last_incident.as_deref().cloned();
        workloads.retain(|it| it.uid.is_some() && view.rule(&it.id).may_run_pods());
        for entry in &workloads {
            let (before, made_at) = (last.clone(), self.site.metadata.creation_timestamp.as_ref());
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
                    Incident {
                        cause: IncidentCause::PodRemoved,
                        at: stored(self.now),
                        pod,
                        container,
                        exit_code: None,
                        count: 1,
                    }
                }
                None => continue,
            };
            let earlier = before.filter(|before| before.cause == incident.cause).map_or(0, |before| before.count);
            let incident = Incident { count: earlier.saturating_add(1), ..incident };
            facts.extend([self.mark(entry, &incident), Fact::Incident(Some(incident.clone()))]);
            last = Some(incident);
        }
        let (Some(incident), has_news) = (last, !facts.is_empty()) else { return facts };
        let settled_at = incident.at.0.saturating_add(LAG).unwrap_or(self.now);
        for entry in &workloads {
            if has_news || self.now < settled_at {
                if view.sighting(&entry.id).is_some_and(|seen| seen.goes_with(&incident)) {
                    facts.push(self.mark(entry, &incident));
                }
            } else if entry.interrupted && self.has_gone_on(entry) {
                facts.push(Fact::Interrupted(entry.id.clone(), false));
            }
        }
        if self.now < settled_at && incident.cause.is_disruption() {
            facts.push(self.revisit_at(settled_at));
        }
        facts
    }

    fn mark(&self, entry: &Entry, incident: &Incident) -> Fact {
        let is_excused = incident.cause.is_disruption()
            && (incident.cause > IncidentCause::NodePressure || incident.count <= MOST_UNDER_PRESSURE)
            && (!entry.has_ended() || self.now.duration_since(incident.at.0) < LAG);
        let is_work = entry.work.is_some() || self.view.rule(&entry.id).ends;
        Fact::Interrupted(entry.id.clone(), is_excused && is_work)
    }

    /// Whether its own controller has replaced the pods that it lost. How it ends is then its own doing.
    fn has_gone_on(&self, entry: &Entry) -> bool {
        let pods = self.view.running_pods(&entry.id);
        !pods.is_empty()
            && pods.iter().all(|pod| !pod.is_deleting && matches!(pod.stage, Stage::Running | Stage::Ready))
    }

    /// Whether it has just failed, and not by any pod that is left. They were taken while no operator watched.
    async fn has_lost_its_pods(&self, entry: &Entry) -> bool {
        // Its start may never have been stored.
        !entry.health.ends_work()
            && !entry.interrupted
            && apply::has_failed_by_its_pods(self.view, entry).await
            && self.view.sighting(&entry.id).is_none()
            && self.view.pods(&entry.id).iter().all(|pod| pod.is_deleting)
    }

    /// Comes after the writes. A Site that has been started, restarted or changed begins with a clean record.
    pub async fn report_incident(&self) -> Option<Fact> {
        let incident = self.status.last_incident.as_deref().cloned()?;
        let asked =
            |it: &SiteStatus| (it.stopped, it.restarted_at.clone(), it.template_version.clone(), it.parameters.clone());
        let runs_again = !self.status.stopped
            && self.site.status.as_ref().map(asked) != Some(asked(&self.status))
            && self.done.iter().any(|done| self.view.rule(&done.id).may_run_pods());
        if runs_again {
            self.status.resources.iter().for_each(|entry| self.view.forget_sightings(&entry.id));
            self.context.saved_logs.discard(self).await;
            return Some(Fact::Incident(None));
        }
        (incident.cause != IncidentCause::Exited).then(|| Fact::Note(Detail::Incident(incident).into()))
    }
}
