//! Proof that the operator has seen a change and has finished with it, for tests that assert that it did nothing.
//!
//! At the level `trace`, its log tells of each object that a watch has taken in, and of when each key is next due.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{
    Project, api, eventually, items,
    operator::{FIRST, Replica},
};

/// Further off than any retry.
const AT_REST_MS: u64 = 60_000;
/// Further off than the first three retries, and than a template's recount.
const SLOWED_MS: u64 = 1200;

/// Resource versions, by collection and name. A pod that has succeeded has none: only some watches still see it.
type Versions = BTreeMap<(String, String), Option<u64>>;

/// What the running process's log says of one project.
#[derive(Default, PartialEq)]
struct Progress {
    watched: BTreeSet<String>,
    seen: Versions,
    /// By queue and key.
    due_in_ms: BTreeMap<(String, String), Option<u64>>,
}

fn field<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    Some(line.split_once(&format!(" {name}="))?.1.split(' ').next()?.trim_matches('"'))
}

impl Progress {
    fn read(replica: &Replica, project: &str) -> Self {
        let (mut progress, log) = (Self::default(), replica.log_since_start());
        let own_name =
            |key: &str| key.strip_prefix(project).map(|rest| rest.strip_prefix('/').unwrap_or(key).to_owned());
        for line in log.lines().filter(|line| line.contains(project) || line.contains(": listed ")) {
            let number = |name| field(line, name).and_then(|number| number.parse().ok());
            if let Some((_, event)) = line.split_once("runtime::watch:") {
                let Some(resource) = field(event, "resource").filter(|it| !it.contains("/namespaces/")) else {
                    continue;
                };
                progress.watched.insert(resource.to_owned());
                let Some(name) = field(event, "object").filter(|key| key.contains('/')).and_then(own_name) else {
                    continue;
                };
                match number("version") {
                    Some(version) => progress.seen.insert((resource.to_owned(), name), Some(version)),
                    None => progress.seen.remove(&(resource.to_owned(), name)),
                };
            } else if let Some((_, event)) = line.split_once("runtime::queue: scheduled")
                && let (Some(queue), Some(name)) = (field(event, "queue"), field(event, "key").and_then(own_name))
            {
                progress.due_in_ms.insert((queue.to_owned(), name), number("due_in_ms"));
            }
        }
        progress
    }
}

impl Project {
    /// Every object of the project whose kind the operator watches.
    fn versions(&self, watched: &BTreeSet<String>) -> Versions {
        let mut versions = Versions::new();
        for resource in watched {
            let (root, plural) = resource.rsplit_once('/').unwrap();
            let only = if plural == "events" { "?fieldSelector=type%3DWarning" } else { "" };
            let path = format!("{root}/namespaces/{}/{plural}{only}", self.name);
            // A kind that has no namespaces, or no longer exists, is not found.
            let list = api::request("GET", &path, "application/json", &Value::Null).unwrap_or_default();
            for object in items(&list["items"]) {
                let (metadata, has_succeeded) = (&object["metadata"], object["status"]["phase"] == "Succeeded");
                let version = metadata["resourceVersion"].as_str().unwrap().parse().ok().filter(|_| !has_succeeded);
                versions.insert((resource.clone(), metadata["name"].as_str().unwrap().to_owned()), version);
            }
        }
        versions
    }

    /// Returns once the replica's watches have brought it all that the project holds now.
    #[track_caller]
    pub fn wait_until_seen_by(&self, replica: &Replica) {
        eventually(|| self.caught_up(replica).map(drop));
    }

    fn caught_up(&self, replica: &Replica) -> Result<Progress, String> {
        let progress = Progress::read(replica, &self.name);
        let (mut live, mut seen) = (self.versions(&progress.watched), progress.seen.clone());
        seen.retain(|key, version| live.remove(key).is_none_or(|live| live.is_some() && live != *version));
        live.retain(|_, version| version.is_some());
        if progress.watched.is_empty() || !live.is_empty() || !seen.is_empty() {
            return Err(format!("the operator has not seen {live:?}, and is behind on {seen:?}"));
        }
        Ok(progress)
    }

    /// Returns once the operator has also reconciled each Site and the template since, and nothing more is due.
    #[track_caller]
    pub fn wait_until_idle(&self) {
        self.wait_until_nothing_is_due_within(AT_REST_MS);
    }

    /// As `wait_until_idle`, for Sites with a fault that is tried again for ever.
    #[allow(dead_code, reason = "only the OpenStack tests have such faults")]
    #[track_caller]
    pub fn wait_until_retries_slow_down(&self) {
        self.wait_until_nothing_is_due_within(SLOWED_MS);
    }

    #[track_caller]
    fn wait_until_nothing_is_due_within(&self, horizon_ms: u64) {
        eventually(|| {
            let progress = self.caught_up(&FIRST)?;
            let mut sites = progress.seen.keys().filter(|(resource, _)| resource.ends_with("/sites"));
            let unqueued = sites.find(|(_, name)| !progress.due_in_ms.contains_key(&("Site".to_owned(), name.clone())));
            // The scheduler has a timer for the end of each pod's grace period.
            let horizon_of = |queue: &str| if queue == "Scheduler" { SLOWED_MS } else { horizon_ms };
            let due =
                progress.due_in_ms.iter().find(|((queue, _), due_in)| due_in.is_some_and(|ms| ms < horizon_of(queue)));
            match unqueued.or(due.map(|(key, _)| key)) {
                Some(key) => Err(format!("the operator has yet to reconcile {key:?}")),
                None if progress != Progress::read(&FIRST, &self.name) => Err("the operator is still at work".into()),
                None => Ok(()),
            }
        });
    }
}
