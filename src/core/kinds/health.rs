//! Whether an object is healthy, from its own status.

use serde::Deserialize;

use super::{
    conditions::{condition, explanation},
    pod_trouble::pod_trouble,
};
use crate::core::api::{Cause, Health, Json, items_of};

#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Assessment {
    pub health: Health,
    pub cause: Cause,
    /// Whether it is work that has completed, or failed for good.
    pub has_ended: bool,
    /// Whether its rule failed, so that nothing is known.
    pub is_in_doubt: bool,
    /// Whether Kubernetes' own controller has yet to look at the object, as it will in a moment.
    pub is_unseen: bool,
    /// Whether it should have more pods than exist, so that one may have been refused.
    pub lacks_pods: bool,
    /// Whether it has failed in a way that leaves a failed pod behind, unless that was removed.
    pub leaves_failed_pod: bool,
    /// How many pods a custom kind's rule counts.
    pub wanted_pods: Option<i64>,
    /// For a kind with no deadline of its own, what changes whenever it makes progress.
    pub progress: Option<String>,
    pub update: Option<Update>,
}

/// A StatefulSet's rolling update.
#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    pub revision: String,
    /// Pods of lower ordinals are left as they are.
    pub partition: i64,
}

impl Assessment {
    pub fn new(health: Health, cause: impl Into<Cause>) -> Self {
        Self { health, cause: cause.into(), ..HEALTHY }
    }

    pub fn completed() -> Self {
        Self { has_ended: true, ..Self::new(Health::Completed, Cause::None) }
    }

    pub fn has_failed(&self) -> bool {
        self.has_ended && self.health == Health::Unhealthy
    }

    fn failed(cause: Cause) -> Self {
        Self { has_ended: true, ..Self::new(Health::Unhealthy, cause) }
    }
}

const HEALTHY: Assessment = Assessment {
    health: Health::Healthy,
    cause: Cause::None,
    has_ended: false,
    is_in_doubt: false,
    is_unseen: false,
    wanted_pods: None,
    lacks_pods: false,
    leaves_failed_pod: false,
    progress: None,
    update: None,
};

/// The way in which a kind's status is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub enum HealthCheck {
    /// It has no status to judge. Only its metadata is watched, so its contents never reach the operator.
    Exists,
    /// By the conditions that kstatus reads.
    #[default]
    Conditions,
    Deployment,
    ReplicaSet,
    StatefulSet,
    DaemonSet,
    Job,
    Pod,
    Claim,
    /// A Service or an Ingress, which may be waiting for a load balancer.
    Service,
    Ingress,
}

impl HealthCheck {
    pub fn assess(self, generation: Option<i64>, spec: &Json, status: &Json) -> Assessment {
        let observed = status["observedGeneration"].as_i64();
        let behind = observed.unwrap_or(0) < generation.unwrap_or(0);
        let count = |key: &str| status[key].as_i64().unwrap_or(0);
        let replicas = spec["replicas"].as_i64().unwrap_or(1);
        let by_hand = spec["updateStrategy"]["type"] == "OnDelete";
        match self {
            Self::Deployment | Self::StatefulSet | Self::DaemonSet | Self::ReplicaSet if behind => {
                Assessment { is_unseen: true, ..progressing(Cause::Unseen) }
            }
            Self::Deployment if spec["paused"] != true => replica_set(replicas, count("updatedReplicas"), status),
            Self::Deployment | Self::ReplicaSet => replica_set(replicas, replicas, status),
            Self::StatefulSet => {
                let partition = spec["updateStrategy"]["rollingUpdate"]["partition"].as_i64().unwrap_or(0);
                let updated = if by_hand { replicas } else { count("updatedReplicas") + partition };
                let revision = status["updateRevision"].as_str().filter(|_| !by_hand);
                let update = revision.map(|revision| Update { revision: revision.to_owned(), partition });
                without_deadline(generation, [replicas, count("replicas"), count("readyReplicas"), updated], update)
            }
            Self::DaemonSet => {
                let wanted = count("desiredNumberScheduled");
                let updated = if by_hand { wanted } else { count("updatedNumberScheduled") };
                without_deadline(
                    generation,
                    [wanted, count("currentNumberScheduled"), count("numberAvailable"), updated],
                    None,
                )
            }
            Self::Job => finished_job(spec, status).unwrap_or_else(|| {
                let at_once = spec["parallelism"].as_i64().unwrap_or(1);
                let left = spec["completions"].as_i64().unwrap_or(at_once) - count("succeeded");
                let is_running = count("ready") >= at_once.min(left).max(1);
                let running = Assessment {
                    lacks_pods: count("active") < at_once.min(left),
                    ..progressing(Cause::NotCompleted { is_running })
                };
                if spec["suspend"] == true { HEALTHY } else { running }
            }),
            Self::Service if spec["type"] != "LoadBalancer" => HEALTHY,
            Self::Service | Self::Ingress if items_of(&status["loadBalancer"]["ingress"]).is_empty() => {
                Assessment::new(Health::Pending, Cause::NoAddress)
            }
            Self::Exists | Self::Service | Self::Ingress => HEALTHY,
            Self::Pod => match status["phase"].as_str() {
                Some("Succeeded") if spec["restartPolicy"] != "Always" => Assessment::completed(),
                Some("Failed") => Assessment::failed(pod_trouble(status).map_or(Cause::Failed(None), |it| it.cause)),
                _ if condition(status, "Ready", "True").is_some() => HEALTHY,
                _ => progressing(pod_trouble(status).map_or(Cause::NotReady, |it| it.cause)),
            },
            Self::Claim => match status["phase"].as_str() {
                Some("Bound") => HEALTHY,
                Some("Lost") => Assessment::new(Health::Unhealthy, Cause::VolumeGone),
                _ => Assessment::new(Health::Pending, Cause::Unbound),
            },
            Self::Conditions if observed.is_some() && behind => progressing(Cause::ChangeUnseen),
            Self::Conditions => by_convention(status),
        }
    }
}

fn without_deadline(
    generation: Option<i64>,
    [wanted, made, ready, updated]: [i64; 4],
    update: Option<Update>,
) -> Assessment {
    let pods = pods(wanted, ready, updated);
    if pods == HEALTHY {
        return pods;
    }
    let progress = Some(format!("{}/{ready}/{updated}", generation.unwrap_or(0)));
    Assessment { lacks_pods: made < wanted, progress, update, ..pods }
}

fn replica_set(replicas: i64, updated: i64, status: &Json) -> Assessment {
    let count = |key: &str| status[key].as_i64().unwrap_or(0);
    let mut pods = pods(replicas, count("availableReplicas"), updated);
    if pods == HEALTHY && count("replicas") > replicas {
        pods = progressing(Cause::OldPodsStopping);
    }
    if let Some(failure) = condition(status, "ReplicaFailure", "True").filter(|_| pods != HEALTHY) {
        pods.cause = explanation(failure).into();
    }
    match condition(status, "Progressing", "False") {
        Some(_) if pods != HEALTHY => Assessment::new(Health::Unhealthy, Cause::PastDeadline(pods.cause.into())),
        _ => pods,
    }
}

fn progressing(cause: impl Into<Cause>) -> Assessment {
    Assessment::new(Health::Progressing, cause)
}

fn pods(wanted: i64, ready: i64, updated: i64) -> Assessment {
    if ready < wanted {
        progressing(Cause::PodsReady { ready, wanted })
    } else if updated < wanted {
        progressing(Cause::PodsUpdated { updated, wanted })
    } else {
        HEALTHY
    }
}

fn finished_job(spec: &Json, status: &Json) -> Option<Assessment> {
    let by_its_pods = condition(status, "Failed", "True").is_some_and(|it| it["reason"] == "BackoffLimitExceeded");
    let leaves_failed_pod = by_its_pods && spec["template"]["spec"]["restartPolicy"] == "Never";
    finished(status).map(|ended| Assessment { leaves_failed_pod, ..ended })
}

fn finished(status: &Json) -> Option<Assessment> {
    let failed = condition(status, "Failed", "True")
        .map(|failed| Assessment::failed(Cause::Failed(Some(explanation(failed).into()))));
    failed.or_else(|| {
        ["Complete", "Succeeded"]
            .iter()
            .find_map(|type_| condition(status, type_, "True"))
            .map(|_| Assessment::completed())
    })
}

/// With none of the conditions, to exist is to be healthy.
fn by_convention(status: &Json) -> Assessment {
    if let Some(stalled) = condition(status, "Stalled", "True") {
        return Assessment::new(Health::Unhealthy, explanation(stalled));
    }
    let unready = [("Reconciling", "True"), ("Ready", "False"), ("Ready", "Unknown")]
        .iter()
        .find_map(|(type_, value)| condition(status, type_, value));
    finished(status).unwrap_or_else(|| unready.map_or(HEALTHY, |unready| progressing(explanation(unready))))
}
