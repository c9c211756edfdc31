//! What the operator must know of a kind in order to apply, judge, count and stop its objects.

use serde::Deserialize;

use super::HealthCheck;
use crate::api::{Health, Json, items_of, names};

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Rule {
    /// The API group, or `*` for any that has no rule of its own for the kind.
    pub group: String,
    pub kinds: Vec<String>,
    /// Objects are applied from the lowest order up.
    pub order: u8,
    pub pods: Pods,
    pub health: HealthCheck,
    /// It is work that runs to an end. It then gives its quota back, and is not made again.
    pub ends: bool,
    /// What depends on it waits until it has completed, and not only until it is healthy.
    pub dependents_await_completion: bool,
    pub stop: Option<Stop>,
    /// The fields of its status that count the pods which it still has.
    pub pod_counts: Vec<String>,
    /// It outlives its Site, unless `gsp.io/keep` says otherwise.
    pub kept: bool,
    /// Its `volumeClaimTemplates` take over any claims that have their names.
    pub makes_claims: bool,
    /// Its pods are replaced when a ConfigMap or Secret of the Site that they use changes.
    pub restarts_on_change: bool,
    /// It sets the replicas of its `scaleTargetRef`.
    pub autoscaler: bool,
    /// Its objects are found by their label even if the operator was killed before it recorded them. Any other kind
    /// must be in a Site's inventory before its first object is made.
    pub watched_from_start: bool,
    /// The most characters that its name may have, where that is less than for other kinds.
    pub longest_name: Option<usize>,
    /// For lint, which has no cluster to ask.
    pub cluster_scoped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub enum Pods {
    Never,
    /// If its manifest holds a pod template.
    Maybe,
    Always,
    /// Through the Jobs in its `status.active`, which come and go.
    OnSchedule,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Stop {
    /// These fields are set while the Site is stopped.
    Spec(Json),
    /// It is a pod itself.
    Delete,
}

/// What stopping an object has yet to do.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Activity {
    pub wants_pods: bool,
    pub has_pods: bool,
    /// A CronJob's running Jobs, by name and UID.
    pub jobs: Vec<(String, String)>,
}

impl Default for Rule {
    fn default() -> Self {
        Self {
            group: String::new(),
            kinds: Vec::new(),
            order: 3,
            pods: Pods::Maybe,
            health: HealthCheck::Conditions,
            ends: false,
            dependents_await_completion: false,
            stop: None,
            pod_counts: Vec::new(),
            kept: false,
            makes_claims: false,
            restarts_on_change: false,
            autoscaler: false,
            watched_from_start: false,
            longest_name: None,
            cluster_scoped: false,
        }
    }
}

impl Rule {
    pub fn may_run_pods(&self) -> bool {
        self.pods != Pods::Never
    }

    /// Whether the pods in its manifest are ones that run as soon as it is applied.
    pub fn runs_its_templates(&self) -> bool {
        matches!(self.pods, Pods::Maybe | Pods::Always)
    }

    /// Whether its Site cannot be Completed while it is not.
    pub fn is_workload(&self) -> bool {
        matches!(self.pods, Pods::Always | Pods::OnSchedule)
    }

    pub fn has_ended(&self, health: Health) -> bool {
        self.ends && matches!(health, Health::Completed | Health::Unhealthy)
    }

    /// `annotation` is the object's `gsp.io/keep`.
    pub fn is_kept(&self, annotation: Option<&str>) -> bool {
        annotation.and_then(names::flag).unwrap_or(self.kept)
    }

    pub fn keeps(&self, manifest: &Json) -> bool {
        self.is_kept(manifest["metadata"]["annotations"][names::KEEP].as_str())
    }

    pub fn activity(&self, spec: &Json, status: &Json) -> Activity {
        match &self.stop {
            None => Activity::default(),
            Some(Stop::Delete) => Activity { wants_pods: true, has_pods: true, jobs: Vec::new() },
            Some(Stop::Spec(stopped)) => {
                let job = |job: &Json| Some((job["name"].as_str()?.to_owned(), job["uid"].as_str()?.to_owned()));
                let active = items_of(&status["active"]).iter().filter(|_| self.pods == Pods::OnSchedule);
                let jobs: Vec<_> = active.filter_map(job).collect();
                let counts_pods = self.pod_counts.iter().any(|key| status[key].as_i64().is_some_and(|count| count > 0));
                Activity { wants_pods: !contains(spec, stopped), has_pods: counts_pods || !jobs.is_empty(), jobs }
            }
        }
    }
}

fn contains(whole: &Json, part: &Json) -> bool {
    match part {
        Json::Object(fields) => fields.iter().all(|(key, inner)| contains(&whole[key], inner)),
        _ => whole == part,
    }
}
