//! Why a pod is not running, from its own status.

use super::conditions::{condition, explanation};
use crate::api::{Json, items_of};

#[derive(Clone, Debug, PartialEq)]
pub struct Trouble {
    pub words: String,
    /// Whether a container is at fault, and not the cluster's lack of room.
    pub is_failure: bool,
}

/// Nothing if it is only a matter of time.
pub fn pod_trouble(status: &Json) -> Option<Trouble> {
    let is_disrupted = status["phase"] == "Failed" && status["reason"].is_string();
    let of_cluster = condition(status, "PodScheduled", "False").or(is_disrupted.then_some(status));
    if let Some(cause) = of_cluster {
        return Some(Trouble { words: explanation(cause), is_failure: false });
    }
    let mut containers =
        items_of(&status["initContainerStatuses"]).iter().chain(items_of(&status["containerStatuses"]));
    containers.find_map(of_container).map(|words| Trouble { words, is_failure: true })
}

fn of_container(container: &Json) -> Option<String> {
    let (state, name) = (&container["state"], container["name"].as_str().unwrap_or_default());
    let waits =
        state["waiting"]["reason"].as_str().is_some_and(|why| !matches!(why, "ContainerCreating" | "PodInitializing"));
    let last_exit =
        exit(&container["lastState"]).filter(|_| container["ready"] != true && state["terminated"].is_null());
    let words = match (exit(state).or(last_exit), waits) {
        // Its words are only about the delay.
        (Some(exit), _) if !waits || state["waiting"]["reason"] == "CrashLoopBackOff" => {
            format!("container {name} {exit}{}", if waits { ", and is in CrashLoopBackOff" } else { "" })
        }
        (_, true) => format!("container {name}: {}", explanation(&state["waiting"])),
        _ => return None,
    };
    Some(match container["restartCount"].as_i64().unwrap_or(0) {
        0 => words,
        1 => format!("{words}, after 1 restart"),
        restarts => format!("{words}, after {restarts} restarts"),
    })
}

fn exit(state: &Json) -> Option<String> {
    let (ended, code) = (&state["terminated"], state["terminated"]["exitCode"].as_i64().filter(|&code| code != 0)?);
    Some(match ended["reason"].as_str().unwrap_or("Error") {
        "OOMKilled" => "was killed for using too much memory (OOMKilled)".to_owned(),
        reason => format!("exited with code {code} ({reason})"),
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
            assert_eq!(pod_trouble(&status).map(|trouble| trouble.words).unwrap_or_default(), words);
        }
    }
}
