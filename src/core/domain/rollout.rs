//! Moves a template's Sites to its new version a batch at a time, and only while the last batch is well.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;

use super::{
    intent::{Intent, intent},
    versions, work,
};
use crate::core::api::{GspTemplate, Key, RolloutStatus, Site, SiteStatus, Strategy};
use crate::core::kinds::Rules;
use crate::core::package::compare_versions;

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

fn follows(site: &Site, now: Timestamp) -> bool {
    site.spec.template_ref.version.is_none() && intent(site, now) == Intent::Run
}

fn can_move(site: &Site, version: &str, rules: &Rules, now: Timestamp) -> bool {
    let is_behind = |status: &SiteStatus| status.template_version.as_deref().is_some_and(|running| running != version);
    // Some work may run for ever with its Site Ready, so a batch must not wait for that Site.
    let has_lasting_work = |status: &SiteStatus| {
        work::only_works(status, rules)
            || status.resources.iter().any(|it| work::runs_while_ready(it, it.health, rules))
    };
    follows(site, now)
        && site.status.as_ref().is_some_and(|status| is_behind(status) && !has_lasting_work(status))
        && !is_held_from(site, version)
}

fn is_held_from(site: &Site, version: &str) -> bool {
    site.status.as_ref().and_then(|status| status.held_back.as_ref()).is_some_and(|held| held.version == version)
}

impl Rollouts {
    /// Whether it is the Site's turn to move to the version. `is_starting` holds for a restart too.
    pub fn may_move(&self, site: &Site, template: &GspTemplate, version: &str, is_starting: bool) -> bool {
        let is_halted = template.status.as_ref().is_some_and(|status| status.rollout.is_some());
        let is_in_batch = |batch: &Batch| batch.version == version && batch.sites.contains(&Key::of(site));
        match template.spec.rollout.strategy {
            Strategy::OnRestart => is_starting,
            // A Site that the last version broke is the first to get its cure.
            Strategy::Progressive => {
                site.is_broken_by_rollout()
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
        kept: &[&str],
        sites: &[Arc<Site>],
        rules: &Rules,
        now: Timestamp,
    ) -> (Vec<Key>, Option<RolloutStatus>) {
        let name = template.metadata.name.clone().unwrap_or_default();
        // One that an earlier version broke says nothing about this one.
        let is_on_trial = |site: &&Arc<Site>| site.is_broken_by_rollout() && site.running_version() == Some(version);
        let on_trial: Vec<_> = sites.iter().filter(is_on_trial).collect();
        let is_spared = |site: &Site| {
            template.spec.rollout.spares(site)
                && site.status.as_ref().is_some_and(|it| it.available_version.as_deref() == Some(version))
        };
        let mut behind: Vec<_> =
            sites.iter().filter(|site| can_move(site, version, rules, now) && !is_spared(site)).collect();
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
        let worst = on_trial.into_iter().min_by_key(|site| (!has_failed(site), !site.is("Stalled")));
        (opened, worst.map(|site| waiting_for(site, last_good(template, version, kept, sites))))
    }
}

fn has_failed(site: &Site) -> bool {
    site.status.as_ref().is_some_and(|status| status.failed_version.is_some())
}

/// The newest other version that a Site is Ready on, or else the one before. `kept` is oldest first.
fn last_good<'a>(template: &GspTemplate, version: &str, kept: &[&'a str], sites: &[Arc<Site>]) -> Option<&'a str> {
    let others = || kept.iter().copied().filter(|&other| other != version && versions::is_allowed(template, other));
    let is_proven = |other: &&str| sites.iter().any(|site| is_ready(site) && site.running_version() == Some(other));
    others().rfind(is_proven).or_else(|| others().rfind(|other| compare_versions(other, version).is_lt()))
}

fn waiting_for(site: &Site, last_good: Option<&str>) -> RolloutStatus {
    let (reason, message) = match site.ready_condition() {
        Some(ready) if !site.is("Ready") => (ready.reason.clone(), ready.message.clone()),
        Some(ready) => (ready.reason.clone(), "it had failed on this version".to_owned()),
        None => Default::default(),
    };
    let last_good_version = last_good.filter(|_| has_failed(site)).map(str::to_owned);
    RolloutStatus { last_good_version, waiting_for: Key::of(site).to_string(), reason, message }
}
