//! Why a pod is not running, from its own status.

use super::conditions::{condition, explanation};
use crate::core::api::{Cause, ContainerState, ContainerTrouble, Json, items_of};

#[derive(Clone, Debug, PartialEq)]
pub struct Trouble {
    pub cause: Cause,
    /// Whether a container is at fault, and not the cluster's lack of room.
    pub is_failure: bool,
}

/// Nothing if it is only a matter of time.
pub fn pod_trouble(status: &Json) -> Option<Trouble> {
    let is_disrupted = status["phase"] == "Failed" && status["reason"].is_string();
    let unplaced = condition(status, "PodScheduled", "False").map(|it| unscheduled(explanation(it)));
    if let Some(cause) = unplaced.or_else(|| is_disrupted.then(|| explanation(status).into())) {
        return Some(Trouble { cause, is_failure: false });
    }
    let mut containers =
        items_of(&status["initContainerStatuses"]).iter().chain(items_of(&status["containerStatuses"]));
    containers.find_map(of_container).map(|it| Trouble { cause: Cause::Container(it.into()), is_failure: true })
}

/// The scheduler has one reason for them all, and only its words tell them apart.
fn unscheduled(words: String) -> Cause {
    if words.contains("Insufficient ") {
        Cause::Unschedulable(words)
    } else if words.to_lowercase().contains("volume") {
        Cause::AwaitsVolume(words)
    } else {
        Cause::NoEligibleNode(words)
    }
}

fn of_container(container: &Json) -> Option<ContainerTrouble> {
    let (now, name) = (&container["state"], container["name"].as_str().unwrap_or_default().to_owned());
    let waits_for =
        now["waiting"]["reason"].as_str().filter(|why| !matches!(*why, "ContainerCreating" | "PodInitializing"));
    let last_exit = exit(&container["lastState"]).filter(|_| container["ready"] != true && now["terminated"].is_null());
    let (state, is_backing_off) = match (exit(now).or(last_exit), waits_for) {
        // Its words are only about the delay.
        (Some(exit), None | Some("CrashLoopBackOff")) => (exit, waits_for.is_some()),
        (_, Some("ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull")) => {
            (ContainerState::CannotPull(explanation(&now["waiting"])), false)
        }
        (_, Some(_)) => (ContainerState::Waiting(explanation(&now["waiting"])), false),
        (None, None) => return None,
    };
    Some(ContainerTrouble { name, state, is_backing_off, restarts: container["restartCount"].as_i64().unwrap_or(0) })
}

fn exit(state: &Json) -> Option<ContainerState> {
    let (ended, code) = (&state["terminated"], state["terminated"]["exitCode"].as_i64().filter(|&code| code != 0)?);
    Some(match ended["reason"].as_str().unwrap_or("Error") {
        "OOMKilled" => ContainerState::OutOfMemory,
        reason => ContainerState::Exited { code, reason: reason.to_owned() },
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_way_not_to_run_is_named() {
        let container = |state: Json, last: Json, restarts: u32| json!({"containerStatuses": [{"name": "c", "state": state, "lastState": last, "restartCount": restarts}]});
        let (killed, none) = (json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}}), Json::Null);
        let waiting = |reason: &str| json!({"waiting": {"reason": reason}});
        for (status, words) in [
            (container(waiting("ContainerCreating"), none.clone(), 0), ""),
            (container(waiting("ErrImagePull"), none.clone(), 0), "container c: ErrImagePull"),
            (
                container(json!({"terminated": {"exitCode": 2}}), none, 1),
                "container c exited with code 2 (Error), after 1 restart",
            ),
            (
                container(waiting("CrashLoopBackOff"), killed.clone(), 14),
                "container c was killed for using too much memory (OOMKilled), and is in CrashLoopBackOff, after 14 restarts",
            ),
            (
                container(json!({"running": {}}), killed.clone(), 2),
                "container c was killed for using too much memory (OOMKilled), after 2 restarts",
            ),
            (json!({"containerStatuses": [{"ready": true, "state": {"running": {}}, "lastState": killed}]}), ""),
            (json!({"phase": "Failed", "reason": "Evicted", "message": "low on memory"}), "Evicted: low on memory"),
        ] {
            assert_eq!(pod_trouble(&status).map(|trouble| trouble.cause.to_string()).unwrap_or_default(), words);
        }
    }
}
