//! When a Site has been idle for long enough. What is not known never counts as idle.

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::{cover::Cover, run_limit::later};
use crate::core::api::{Idle, Quantity, Timing};

/// metrics-server takes a sample every 15 or 60 seconds.
const FRESH: SignedDuration = SignedDuration::from_mins(2);

/// What is known of one of a Site's pods.
#[derive(Clone, Debug, Default)]
pub struct PodUse {
    /// Cores, and when they were measured.
    pub cpu: Option<(Quantity, Timestamp)>,
    pub gpus_held: usize,
    /// It cannot start its containers, so what has no sample is not in use.
    pub is_stuck: bool,
    /// One for each GPU of which there is news.
    pub gpu_percents: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signal {
    Cpu,
    Gpu,
    /// People's use of the Site through the portal.
    Traffic,
}

impl Signal {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::Gpu => "GPU",
            Self::Traffic => "Portal",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Busy,
    /// Up to this time.
    Quiet(Timestamp),
    Unknown(Vec<Signal>),
}

/// A stretch in which every reading was below a policy's marks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quiet {
    pub since: Timestamp,
    pub until: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IdleStop {
    pub at: Timestamp,
    /// Whether a reading from that time or later has borne it out.
    pub is_due: bool,
}

/// With no pods there is no signal, as for a Heat stack.
pub fn read(marks: &Idle, pods: &[PodUse], now: Timestamp) -> Reading {
    let is_fresh = |(_, at): &(Quantity, Timestamp)| now.duration_since(*at).abs() <= FRESH;
    let samples: Vec<_> = pods
        .iter()
        .filter_map(|pod| pod.cpu.filter(is_fresh).or(pod.is_stuck.then_some((Quantity::ZERO, now))))
        .collect();
    let oldest = samples.iter().map(|(_, at)| *at).min().filter(|_| samples.len() == pods.len());
    let lacks_gpu = |pod: &PodUse| {
        !pod.is_stuck && pod.gpu_percents.iter().filter(|percent| percent.is_finite()).count() < pod.gpus_held
    };
    let gpu_unknown = (marks.gpu_percent.is_some() && pods.iter().any(lacks_gpu)).then_some(Signal::Gpu);
    let Some(oldest) = oldest.filter(|_| gpu_unknown.is_none()) else {
        return Reading::Unknown(oldest.is_none().then_some(Signal::Cpu).into_iter().chain(gpu_unknown).collect());
    };
    let cores = samples.iter().fold(Quantity::ZERO, |sum, (cores, _)| sum.plus(*cores));
    let mut percents = pods.iter().flat_map(|pod| &pod.gpu_percents);
    if cores >= marks.cpu || marks.gpu_percent.is_some_and(|mark| percents.any(|&used| used >= mark.into())) {
        return Reading::Busy;
    }
    Reading::Quiet(oldest.min(now))
}

/// `visited` is when a person last used the Site through the portal.
pub fn extend(before: Option<Quiet>, reading: &Reading, visited: Option<Timestamp>, now: Timestamp) -> Option<Quiet> {
    let &Reading::Quiet(until) = reading else { return None };
    // Nobody was looking, as while the operator's process was frozen.
    let is_unbroken = |before: &Quiet| until.duration_since(before.until) <= FRESH;
    let since = before.filter(is_unbroken).map_or(now, |before| before.since);
    Some(Quiet { since: visited.map_or(since, |at| at.clamp(since.min(now), now)), until })
}

/// Nothing until half of the time has passed, so that a pause for thought writes no status.
pub fn stop(cover: &Cover, timing: &Timing) -> Option<IdleStop> {
    let (quiet, after) = (cover.quiet?, cover.policy.spec.idle.as_ref()?.after.length());
    let woken = [Some(timing.start_time.as_ref()?), timing.clocks.woken_at.as_ref()];
    let since = woken.into_iter().flatten().map(|time| time.0).fold(quiet.since, Ord::max);
    let at = later(since, after);
    (quiet.until >= later(since, after / 2)).then_some(IdleStop { at, is_due: quiet.until >= at })
}
