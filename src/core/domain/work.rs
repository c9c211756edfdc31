//! Work is what runs to an end: a Job, a Pod or a kind like them. A new version neither interrupts it nor repeats it.

use k8s_openapi::jiff::Timestamp;

use crate::core::api::{Entry, Health, Site, SiteStatus, Strategy, names};
use crate::core::kinds::Rules;

/// One piece of work, as it is now.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub health: Health,
    pub has_running_pod: bool,
}

/// What a Site waits for before it takes a new version.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Awaits {
    Restart,
    EndOfWork,
}

/// The restart request that a Site's objects should carry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Restart {
    pub at: Option<String>,
    /// Whether it has yet to be acted on.
    pub is_new: bool,
}

/// A kind with no rule is known to be work once it has ended.
pub fn is_work(entry: &Entry, rules: &Rules) -> bool {
    rules.get(entry.id.group_kind()).ends || entry.work.is_some()
}

/// Whether all of the Site's workloads end, as a training's do.
pub fn only_works(status: &SiteStatus, rules: &Rules) -> bool {
    let serves = |entry: &Entry| rules.get(entry.id.group_kind()).is_workload() && !is_work(entry, rules);
    status.resources.iter().any(|entry| is_work(entry, rules)) && !status.resources.iter().any(serves)
}

/// Whether it is work that runs with its Site Ready, as a Pod or a RayJob does. A healthy Job is a suspended one.
pub fn runs_while_ready(entry: &Entry, health: Health, rules: &Rules) -> bool {
    health == Health::Healthy && is_work(entry, rules) && entry.id.group_kind() != ("batch", "Job")
}

/// `moves_on_start` says that a start would take the new version even of a Site that only works. `is_spared` says that
/// something runs which the rollout may not replace.
pub fn awaits(
    site: &Site,
    status: &SiteStatus,
    work: &[Work],
    rules: &Rules,
    strategy: Strategy,
    moves_on_start: bool,
    is_spared: bool,
) -> Option<Awaits> {
    if only_works(status, rules) {
        let has_completed = work.iter().any(|work| work.health == Health::Completed);
        return (!status.stopped || !moves_on_start || has_completed).then_some(Awaits::Restart);
    }
    // A pod that has failed is still there, but does not run. Work that a bad version has left unable to start must not keep the cure away.
    let is_under_way =
        |work: &Work| work.has_running_pod || (work.health == Health::Progressing && !site.is_broken_by_rollout());
    match strategy {
        _ if status.stopped => None,
        Strategy::Progressive if !is_spared => work.iter().any(is_under_way).then_some(Awaits::EndOfWork),
        _ => Some(Awaits::Restart),
    }
}

/// The end of an entry's `work`, for work that a restart has made.
pub fn restart_mark(at: &str) -> String {
    if at.is_empty() { String::new() } else { format!("-{}", names::digest(at)) }
}

/// Whether its workloads are all work, and none of that will run again by itself.
pub fn has_all_ended(status: &SiteStatus, rules: &Rules) -> bool {
    is_all_work_and(Health::ends_work, status, rules)
}

pub fn has_all_completed(status: &SiteStatus, rules: &Rules) -> bool {
    is_all_work_and(|health| health == Health::Completed, status, rules)
}

fn is_all_work_and(is_so: fn(Health) -> bool, status: &SiteStatus, rules: &Rules) -> bool {
    let mut work = status.resources.iter().filter(|entry| is_work(entry, rules));
    only_works(status, rules) && work.all(|entry| is_so(entry.health))
}

/// `handled` has the times that the status and the objects record.
pub fn restart<'a>(requested: Option<&'a str>, handled: impl IntoIterator<Item = &'a str>) -> Restart {
    let time = |text: &str| text.parse::<Timestamp>().ok();
    let last = handled.into_iter().max_by_key(|text| time(text));
    let is_new = requested.and_then(time) > last.and_then(time);
    Restart { at: if is_new { requested } else { last }.map(str::to_owned), is_new }
}
