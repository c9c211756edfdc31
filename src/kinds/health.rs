//! Whether an object is healthy, from its own status.

use serde::Deserialize;

use crate::api::{Health, Json, items_of};

#[derive(Clone, Debug, PartialEq)]
pub struct Assessment {
    pub health: Health,
    pub cause: String,
    /// Whether Kubernetes' own controller has yet to look at the object, as it will in a moment.
    pub is_unseen: bool,
}

impl Assessment {
    pub fn new(health: Health, cause: impl Into<String>) -> Self {
        Self { health, cause: cause.into(), is_unseen: false }
    }
}

const HEALTHY: Assessment = Assessment { health: Health::Healthy, cause: String::new(), is_unseen: false };
const COMPLETED: Assessment = Assessment { health: Health::Completed, cause: String::new(), is_unseen: false };

/// The way in which a kind's status is read.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub enum HealthCheck {
    /// It has no status to judge. Only its metadata is watched, so its contents never reach the operator.
    Exists,
    /// By the conditions that kstatus reads.
    Conditions,
    Deployment,
    ReplicaSet,
    StatefulSet,
    DaemonSet,
    Job,
    Pod,
    Claim,
}

impl HealthCheck {
    pub fn assess(self, generation: Option<i64>, spec: &Json, status: &Json) -> Assessment {
        let observed = status["observedGeneration"].as_i64();
        let behind = observed.unwrap_or(0) < generation.unwrap_or(0);
        let count = |key: &str| status[key].as_i64().unwrap_or(0);
        let replicas = spec["replicas"].as_i64().unwrap_or(1);
        let by_hand = spec["updateStrategy"]["type"] == "OnDelete";
        match self {
            Self::Exists => HEALTHY,
            Self::Deployment | Self::StatefulSet | Self::DaemonSet | Self::ReplicaSet if behind => {
                Assessment { is_unseen: true, ..progressing("its controller has not seen it yet") }
            }
            Self::Deployment if spec["paused"] != true => replica_set(replicas, count("updatedReplicas"), status),
            Self::Deployment | Self::ReplicaSet => replica_set(replicas, replicas, status),
            Self::StatefulSet => {
                let held_back = spec["updateStrategy"]["rollingUpdate"]["partition"].as_i64().unwrap_or(0);
                let updated = if by_hand { replicas } else { count("updatedReplicas") + held_back };
                pods(replicas, count("readyReplicas"), updated)
            }
            Self::DaemonSet => {
                let wanted = count("desiredNumberScheduled");
                pods(wanted, count("numberAvailable"), if by_hand { wanted } else { count("updatedNumberScheduled") })
            }
            Self::Job => finished(status).unwrap_or_else(|| {
                if spec["suspend"] == true { HEALTHY } else { progressing("it has not completed yet") }
            }),
            Self::Pod => match status["phase"].as_str() {
                Some("Succeeded") if spec["restartPolicy"] != "Always" => COMPLETED,
                Some("Failed") => {
                    Assessment::new(Health::Unhealthy, pod_trouble(status).unwrap_or_else(|| "it failed".into()))
                }
                _ if condition(status, "Ready", "True").is_some() => HEALTHY,
                _ => progressing(pod_trouble(status).unwrap_or_else(|| "it is not ready yet".into())),
            },
            Self::Claim => match status["phase"].as_str() {
                Some("Bound") => HEALTHY,
                Some("Lost") => Assessment::new(Health::Unhealthy, "its volume has gone"),
                _ => Assessment::new(Health::Pending, "it is not bound to a volume yet"),
            },
            Self::Conditions if observed.is_some() && behind => {
                progressing("its controller has not seen the change yet")
            }
            Self::Conditions => by_convention(status),
        }
    }
}

fn replica_set(replicas: i64, updated: i64, status: &Json) -> Assessment {
    let count = |key: &str| status[key].as_i64().unwrap_or(0);
    let mut pods = pods(replicas, count("availableReplicas"), updated);
    if pods == HEALTHY && count("replicas") > replicas {
        pods = progressing("old pods are stopping");
    }
    if let Some(failure) = condition(status, "ReplicaFailure", "True").filter(|_| pods != HEALTHY) {
        pods.cause = explanation(failure);
    }
    match condition(status, "Progressing", "False") {
        Some(_) if pods != HEALTHY => {
            Assessment::new(Health::Unhealthy, format!("it passed its progress deadline: {}", pods.cause))
        }
        _ => pods,
    }
}

fn progressing(cause: impl Into<String>) -> Assessment {
    Assessment::new(Health::Progressing, cause)
}

fn pods(wanted: i64, ready: i64, updated: i64) -> Assessment {
    if ready < wanted {
        progressing(format!("{ready} of {wanted} pods are ready"))
    } else if updated < wanted {
        progressing(format!("{updated} of {wanted} pods are updated"))
    } else {
        HEALTHY
    }
}

fn finished(status: &Json) -> Option<Assessment> {
    let failed = condition(status, "Failed", "True")
        .map(|failed| Assessment::new(Health::Unhealthy, format!("it failed: {}", explanation(failed))));
    failed.or_else(|| {
        ["Complete", "Succeeded"].iter().find_map(|type_| condition(status, type_, "True")).map(|_| COMPLETED)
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

fn condition<'a>(status: &'a Json, type_: &str, value: &str) -> Option<&'a Json> {
    items_of(&status["conditions"]).iter().find(|condition| condition["type"] == type_ && condition["status"] == value)
}

fn explanation(state: &Json) -> String {
    let parts: Vec<_> =
        ["reason", "message"].iter().filter_map(|key| state[key].as_str()).filter(|part| !part.is_empty()).collect();
    let text = if parts.is_empty() { "it gives no reason".to_owned() } else { parts.join(": ") };
    text.replace('\n', " ").chars().take(1000).collect()
}

/// Why a pod is not running, if that is more than a matter of time.
pub fn pod_trouble(status: &Json) -> Option<String> {
    let of_container = |container: &Json| {
        let (state, name) = (&container["state"], container["name"].as_str().unwrap_or_default());
        if let Some(code) = state["terminated"]["exitCode"].as_i64().filter(|&code| code != 0) {
            return Some(format!(
                "container {name} exited with code {code} ({})",
                state["terminated"]["reason"].as_str().unwrap_or("Error")
            ));
        }
        let reason = state["waiting"]["reason"].as_str()?;
        (!matches!(reason, "ContainerCreating" | "PodInitializing"))
            .then(|| format!("container {name}: {}", explanation(&state["waiting"])))
    };
    let mut containers =
        items_of(&status["initContainerStatuses"]).iter().chain(items_of(&status["containerStatuses"]));
    condition(status, "PodScheduled", "False").map(explanation).or_else(|| containers.find_map(of_container))
}
