//! The test's own account of what was asked for and what ran. It takes nothing from the operator.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    ops::Range,
};

use crate::campus::{GPUS_FOR_ONE_OWNER, POOLS, RECLAIM_WITHIN, SHARES, WEEKLY_BUDGET};

/// A project and a Site's name.
pub type SiteKey = (String, String);

pub struct Job {
    pub owner: &'static str,
    pub pool: &'static str,
    pub gpus: u32,
    pub interruptible: bool,
    /// How long it must run in all. It saves as it goes.
    pub seconds: f64,
    pub finished_at: Option<f64>,
}

pub struct Run {
    pub site: SiteKey,
    pub name: String,
    pub pool: String,
    pub gpus: u32,
    pub node: Option<String>,
    pub placed_at: Option<f64>,
    pub ended_at: Option<f64>,
    pub has_finished: bool,
}

#[derive(Default)]
pub struct Tally {
    pub jobs: BTreeMap<SiteKey, Job>,
    /// Those whose Sites their owners have deleted.
    pub deleted: HashMap<SiteKey, Job>,
    /// By the pod's UID.
    pub runs: HashMap<String, Run>,
    /// The UIDs of the pods that a drain or a lost node has taken.
    pub victims: HashSet<String>,
    pub findings: Vec<String>,
    pub kills: u32,
    /// From each kill of the operator until it has recovered.
    pub outages: Vec<Range<f64>>,
    /// When the robots lab got each further week's budget.
    pub raises: Vec<f64>,
    /// By project, since when it has waited for GPUs within its guarantee.
    starved_since: HashMap<&'static str, f64>,
    pub longest_starved: f64,
}

impl Run {
    pub fn seconds(&self, now: f64) -> f64 {
        self.placed_at.map_or(0.0, |at| self.ended_at.unwrap_or(now) - at)
    }
}

impl Tally {
    pub fn find(&mut self, finding: String) {
        if !self.findings.contains(&finding) {
            println!("{}: {finding}", k8s_openapi::jiff::Timestamp::now());
            self.findings.push(finding);
        }
    }

    pub fn budget_at(&self, time: f64) -> f64 {
        self.raises.iter().filter(|at| **at <= time).fold(WEEKLY_BUDGET.into(), |sum, _| sum + f64::from(WEEKLY_BUDGET))
    }

    /// A promise counts only the time in which there was an operator to keep it.
    pub fn working_seconds(&self, from: f64, until: f64) -> f64 {
        until - from - self.outages.iter().map(|it| (it.end.min(until) - it.start.max(from)).max(0.0)).sum::<f64>()
    }

    pub fn live(&self) -> impl Iterator<Item = &Run> {
        self.runs.values().filter(|run| run.ended_at.is_none())
    }

    /// Kubernetes replaces an evicted pod before it has gone, and the two count as one.
    fn holding(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|(uid, run)| run.ended_at.is_none() && !self.victims.contains(*uid)).map(|(_, run)| run)
    }

    pub fn held(&self, is_counted: impl Fn(&Run) -> bool) -> u32 {
        self.holding().filter(|run| is_counted(run)).map(|run| run.gpus).sum()
    }

    pub fn gpu_seconds(&self, project: &str, now: f64) -> f64 {
        self.runs.values().filter(|run| run.site.0 == project).map(|run| f64::from(run.gpus) * run.seconds(now)).sum()
    }

    /// A pod counts from when it is made, since the operator decides that, and not the scheduler.
    pub fn check_limits(&mut self) {
        let mut passed = Vec::new();
        for (pool, nodes, gpus) in POOLS {
            passed.extend((self.held(|run| run.pool == pool) > nodes * gpus).then(|| format!("the pool {pool}")));
        }
        for (project, pool, _, limit) in SHARES {
            passed.extend(
                (self.held(|run| run.site.0 == project && run.pool == pool) > limit)
                    .then(|| format!("{project} in {pool}")),
            );
        }
        let mut owners = HashMap::<_, u32>::new();
        for (run, job) in self.holding().filter_map(|run| Some((run, self.jobs.get(&run.site)?))) {
            *owners.entry((run.site.0.clone(), job.owner)).or_default() += run.gpus;
        }
        passed.extend(
            owners.iter().filter(|(_, gpus)| **gpus > GPUS_FOR_ONE_OWNER).map(|(owner, _)| format!("{owner:?}")),
        );
        for who in passed {
            self.find(format!("{who} is past its limit"));
        }
    }

    /// The robots lab may be waiting for its budget.
    pub fn check_guarantees(&mut self, now: f64) {
        for (project, pool, guaranteed, _) in SHARES.into_iter().filter(|share| share.0 != "robots" && share.2 > 0) {
            let is_placed = |run: &Run| run.site.0 == project && run.pool == pool && run.placed_at.is_some();
            let running: HashSet<_> = self.live().filter(|run| is_placed(run)).map(|run| &run.site).collect();
            let waiting = self.jobs.iter().filter(|(site, job)| {
                site.0 == project && job.pool == pool && job.finished_at.is_none() && !running.contains(site)
            });
            if waiting.map(|(_, job)| job.gpus).max().is_none_or(|largest| self.held(is_placed) + largest > guaranteed)
            {
                self.starved_since.remove(project);
                continue;
            }
            let last_start =
                self.runs.values().filter(|run| is_placed(run)).filter_map(|run| run.placed_at).fold(0.0, f64::max);
            let since = self.starved_since.entry(project).or_insert(now).max(last_start);
            let waited = self.working_seconds(since, now);
            self.longest_starved = self.longest_starved.max(waited);
            if waited > RECLAIM_WITHIN {
                self.find(format!("the guarantee of {project} is late"));
            }
        }
    }
}
