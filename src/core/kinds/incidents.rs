//! Reads from a pod's status that it was cut short, and by what.

use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time},
    jiff::{SignedDuration, Timestamp},
};

use super::conditions::condition;
use crate::core::api::{Incident, IncidentCause, Json, items_of};

/// When one worker of a training ends, the others fail within this time.
const KNOCK_ON: SignedDuration = SignedDuration::from_mins(1);
/// Nodes report a little out of order.
const AT_ONCE: SignedDuration = SignedDuration::from_secs(5);

/// An incident, as one pod shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub incident: Incident,
    /// Whether the container has been started again, so that its log is the previous one.
    pub is_restarted: bool,
    pub pod_made_at: Timestamp,
}

fn time(value: &Json) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

impl Sighting {
    pub fn of(pod: &ObjectMeta, spec: &Json, status: &Json) -> Option<Self> {
        let pod_made_at = pod.creation_timestamp.as_ref()?.0;
        let sighting = |cause, at: Option<Timestamp>, container: &Json, is_restarted| {
            let (pod, container) =
                (pod.name.clone().unwrap_or_default(), container["name"].as_str().unwrap_or_default().into());
            let incident =
                Incident { cause, at: Time(at.unwrap_or(pod_made_at)), pod, container, exit_code: None, count: 1 };
            Self { incident, is_restarted, pod_made_at }
        };
        if let Some((cause, at)) = eviction(status) {
            return Some(sighting(cause, at, &spec["containers"][0], false));
        }
        let failure = |container: &Json| {
            let is_restarted = container["state"]["terminated"].is_null();
            let ended = &container[if is_restarted { "lastState" } else { "state" }]["terminated"];
            let code = ended["exitCode"].as_i64().filter(|&code| code != 0)?;
            let cause = if ended["reason"] == "OOMKilled" { IncidentCause::OutOfMemory } else { IncidentCause::Exited };
            let mut seen = sighting(cause, time(&ended["finishedAt"]), container, is_restarted);
            seen.incident.exit_code = Some(code);
            Some(seen)
        };
        // A container that is told to stop ends with an error too.
        let failures = containers(status).filter(|_| pod.deletion_timestamp.is_none()).filter_map(failure);
        failures.max_by_key(|it| (it.incident.at.0, it.incident.cause))
    }

    /// Whether it befell another pod together with that incident, or because of it.
    pub fn goes_with(&self, other: &Incident) -> bool {
        let later_by = self.incident.at.0.duration_since(other.at.0);
        self.incident.pod != other.pod && self.pod_made_at <= other.at.0 && (-AT_ONCE..=KNOCK_ON).contains(&later_by)
    }

    /// Whether it is news after that incident, and not merely a result of it.
    pub fn supersedes(&self, before: &Incident) -> bool {
        let seen = &self.incident;
        if self.goes_with(before) {
            seen.cause > before.cause
        } else {
            (seen.at.0, seen.cause) > (before.at.0, before.cause)
        }
    }
}

fn containers(status: &Json) -> impl Iterator<Item = &Json> {
    items_of(&status["initContainerStatuses"]).iter().chain(items_of(&status["containerStatuses"]))
}

fn eviction(status: &Json) -> Option<(IncidentCause, Option<Timestamp>)> {
    let ended_at = containers(status).filter_map(|it| time(&it["state"]["terminated"]["finishedAt"])).max();
    let Some(marked) = condition(status, "DisruptionTarget", "True") else {
        // The kubelet marks neither a pod that is over its own limit, nor one that it has no room to start.
        return match status["reason"].as_str().filter(|_| status["phase"] == "Failed")? {
            "Evicted" => Some((IncidentCause::Evicted, ended_at)),
            reason if reason.starts_with("OutOf") || reason == "UnexpectedAdmissionError" => {
                Some((IncidentCause::NodePressure, ended_at))
            }
            _ => None,
        };
    };
    let at = time(&marked["lastTransitionTime"]);
    let cause = match marked["reason"].as_str() {
        Some("TerminationByKubelet") => return Some((IncidentCause::NodePressure, at)),
        Some("PreemptionByScheduler") => IncidentCause::Preempted,
        Some("DeletionByTaintManager" | "DeletionByPodGC") => IncidentCause::NodeLost,
        _ => IncidentCause::Drained,
    };
    // A drain also marks the pods that had failed before it.
    let had_failed = status["phase"] == "Failed" && ended_at.is_some() && ended_at < at;
    (!had_failed).then_some((cause, at))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{IncidentCause::*, *};

    fn at(second: u8) -> String {
        format!("2027-01-01T00:{:02}:{:02}Z", second / 60, second % 60)
    }

    fn seen(name: &str, made_at: u8, status: &Json) -> Option<Sighting> {
        let metadata = serde_json::from_value(json!({"name": name, "creationTimestamp": at(made_at)})).unwrap();
        Sighting::of(&metadata, &json!({"containers": [{"name": "main"}]}), status)
    }

    fn ended(state: &str, reason: &str, second: u8) -> Json {
        let terminated = json!({"terminated": {"exitCode": 137, "reason": reason, "finishedAt": at(second)}});
        json!({"phase": "Failed", "containerStatuses": [{"name": "main", state: terminated}]})
    }

    fn marked(reason: &str, second: u8, mut status: Json) -> Json {
        status["conditions"] =
            json!([{"type": "DisruptionTarget", "status": "True", "reason": reason, "lastTransitionTime": at(second)}]);
        status
    }

    #[test]
    fn each_end_is_laid_to_its_cause() {
        for (status, cause) in [
            (json!({"phase": "Running"}), None),
            (ended("lastState", "OOMKilled", 9), Some(OutOfMemory)),
            (ended("state", "Error", 9), Some(Exited)),
            (marked("EvictionByEvictionAPI", 9, ended("state", "Error", 12)), Some(Drained)),
            (marked("EvictionByEvictionAPI", 12, ended("state", "Error", 9)), Some(Exited)),
            (marked("PreemptionByScheduler", 9, json!({})), Some(Preempted)),
            (marked("DeletionByTaintManager", 9, json!({})), Some(NodeLost)),
            (marked("TerminationByKubelet", 12, ended("state", "Error", 9)), Some(NodePressure)),
            (json!({"phase": "Failed", "reason": "Evicted"}), Some(Evicted)),
            (json!({"phase": "Failed", "reason": "OutOfnvidia.com/gpu"}), Some(NodePressure)),
        ] {
            assert_eq!(seen("a", 0, &status).map(|it| it.incident.cause), cause, "{status}");
        }
    }

    #[test]
    fn a_workers_failure_does_not_hide_the_eviction_that_caused_it() {
        let drained = seen("a", 0, &marked("EvictionByEvictionAPI", 10, json!({}))).unwrap();
        let failed = |made_at, second| seen("b", made_at, &ended("state", "Error", second)).unwrap();
        assert!(!failed(0, 11).supersedes(&drained.incident) && !drained.supersedes(&drained.incident));
        assert!(drained.supersedes(&failed(0, 11).incident));
        assert!(failed(15, 20).supersedes(&drained.incident), "it is of the next run");
        assert!(failed(0, 200).supersedes(&drained.incident));
    }
}
