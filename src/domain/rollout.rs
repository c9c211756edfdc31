//! Moves a template's Sites to its new version a batch at a time, and only while the last batch is well.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;

use super::intent::{Intent, intent};
use crate::api::{GspTemplate, Key, RolloutStatus, Site, SiteStatus, Strategy};

/// The Sites that may move now, by template. Nothing is lost with this: a Site records its move before making it.
#[derive(Default)]
pub struct Rollouts(Mutex<HashMap<String, Batch>>);

#[derive(Default)]
struct Batch {
    version: String,
    sites: HashSet<Key>,
}

pub fn is_ready(site: &Site) -> bool {
    let is_current = |status: &SiteStatus| Some(status.observed_generation) == site.metadata.generation;
    site.status.as_ref().is_some_and(|status| is_current(status) && !status.stopped) && site.is("Ready")
}

/// Whether it was Ready before it moved, is not Ready again, and has not been changed by its member since.
pub fn is_on_trial(site: &Site) -> bool {
    let moved_at = site.status.as_ref().and_then(|status| status.moved_at_generation);
    moved_at.is_some() && moved_at == site.metadata.generation && site.metadata.deletion_timestamp.is_none()
}

fn follows(site: &Site, now: Timestamp) -> bool {
    site.spec.template_ref.version.is_none() && intent(site, now) == Intent::Run
}

fn can_move(site: &Site, version: &str, now: Timestamp) -> bool {
    let is_behind = |status: &SiteStatus| status.template_version.as_deref().is_some_and(|running| running != version);
    follows(site, now) && site.status.as_ref().is_some_and(is_behind) && !is_held_from(site, version)
}

fn is_held_from(site: &Site, version: &str) -> bool {
    site.status.as_ref().and_then(|status| status.held_back.as_ref()).is_some_and(|held| held.version == version)
}

impl Rollouts {
    /// Whether it is the Site's turn to move to the version.
    pub fn may_move(&self, site: &Site, template: &GspTemplate, version: &str) -> bool {
        let is_starting = site.status.as_ref().is_some_and(|status| status.stopped);
        let is_halted = template.status.as_ref().is_some_and(|status| status.rollout.is_some());
        let is_in_batch = |batch: &Batch| batch.version == version && batch.sites.contains(&Key::of(site));
        match template.spec.rollout.strategy {
            Strategy::OnRestart => is_starting,
            // A Site that the last version broke is the first to get its cure.
            Strategy::Progressive => {
                is_on_trial(site)
                    || (is_starting && !is_halted)
                    || self.0.lock().get(&site.spec.template_ref.name).is_some_and(is_in_batch)
            }
        }
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }

    pub fn forget(&self, template: &str) {
        self.0.lock().remove(template);
    }

    /// Opens the next batch if the last is done, and returns its Sites, to be woken, and the state to report.
    pub fn advance(
        &self,
        template: &GspTemplate,
        version: &str,
        sites: &[Arc<Site>],
        now: Timestamp,
    ) -> (Vec<Key>, Option<RolloutStatus>) {
        let name = template.metadata.name.clone().unwrap_or_default();
        // One that an earlier version broke, and that this one does not fit, says nothing about this one.
        let on_trial: Vec<_> = sites.iter().filter(|site| is_on_trial(site) && !is_held_from(site, version)).collect();
        let mut behind: Vec<_> = sites.iter().filter(|site| can_move(site, version, now)).collect();
        let mut batches = self.0.lock();
        let batch = batches.entry(name).or_default();
        if batch.version != version || template.spec.rollout.strategy == Strategy::OnRestart {
            *batch = Batch { version: version.to_owned(), sites: HashSet::new() };
        }
        // One that is not Ready keeps its place, but holds nobody up.
        let is_unfinished = behind.iter().any(|site| is_ready(site) && batch.sites.contains(&Key::of(&***site)));
        let mut opened = Vec::new();
        if template.spec.rollout.strategy == Strategy::Progressive && on_trial.is_empty() && !is_unfinished {
            let size = template.spec.rollout.batch_size(sites.iter().filter(|site| follows(site, now)).count());
            behind.sort_by_key(|site| site.metadata.creation_timestamp.clone());
            // Taken for broken, all the Sites of a cloud that is down would move at once when it is back.
            behind.retain(|site| !site.status.as_ref().is_some_and(SiteStatus::is_health_unknown));
            let (ready, broken): (Vec<_>, Vec<_>) = behind.iter().copied().partition(|site| is_ready(site));
            let before = std::mem::replace(
                &mut batch.sites,
                ready.into_iter().take(size).chain(broken).map(|site| Key::of(&**site)).collect(),
            );
            opened.extend(batch.sites.difference(&before).cloned());
        }
        (opened, on_trial.into_iter().min_by_key(|site| !site.is("Stalled")).map(|site| waiting_for(site)))
    }
}

fn waiting_for(site: &Site) -> RolloutStatus {
    let ready = site.ready_condition();
    let (reason, message) = ready.map(|ready| (ready.reason.clone(), ready.message.clone())).unwrap_or_default();
    RolloutStatus { waiting_for: Key::of(site).to_string(), reason, message }
}
