//! Decides whether a write carries what the operator adds to pods. It never replaces a pod for that alone.

use serde_json::json;

use super::step::{Change, Step};
use crate::cluster::runtime::{RequestError, View};
use crate::core::api::{Json, names};
use crate::core::kinds::Pods;
use crate::core::render::{datasets, pods, steering};

impl Step {
    /// Whether its pods may have been made with other additions than today's, as far as its summary shows.
    pub(super) fn may_lack_additions(&self) -> bool {
        let may_lack = |has_additions: bool| !has_additions || datasets::are_asked_for(&self.body);
        self.rule.may_run_pods() && self.live.as_ref().is_some_and(|live| may_lack(live.has_pod_additions))
    }

    pub(super) fn with_additions(&self) -> Json {
        self.with(true, &self.additions.datasets)
    }

    /// The manifest with just those additions that the object has, if they are not today's.
    pub(super) fn with_old_additions(&self, live: &Json) -> Option<Json> {
        let mut added = live.clone();
        self.additions.add_to(&self.id, &self.rule, &mut added);
        let has_them = added == *live || self.live.as_ref().is_some_and(|live| live.has_pod_additions);
        let mounted = datasets::mounted_in(live);
        let has_datasets = mounted == self.additions.datasets || !datasets::are_asked_for(&self.body);
        (!has_them || !has_datasets).then(|| self.with(has_them, &mounted))
    }

    /// Adds what the queue has said of this run. Pods that go on keep what they were made with.
    pub(super) fn for_run(&self, mut body: Json, live: &Json) -> Json {
        let are_new =
            live.is_null() || (self.change == Some(Change::Start) && !self.rule.ends && self.rule.is_native());
        let is_noted = |(_, pod): (_, &Json)| pod["metadata"]["annotations"][names::DEVICES].is_string();
        if self.rule.may_run_pods() {
            steering::prefer(&mut body, &if are_new { self.nodes.clone() } else { steering::preferred_in(live) });
            if are_new || pods(live).into_iter().any(is_noted) {
                self.additions.note_devices(&mut body);
            }
        }
        body
    }

    /// A Job that starts again must not go back to the node that it gave up. Its pods' affinity can be changed only
    /// while it has no start time, which it gets anew when it starts.
    pub(super) async fn steer_resumed_job(&self, view: View<'_>, body: &mut Json, live: &Json) {
        let is_job = self.id.group_kind() == ("batch", "Job");
        if !is_job
            || live["spec"]["suspend"] != true
            || self.nodes.is_empty()
            || steering::preferred_in(live) == self.nodes
        {
            return;
        }
        let unstarted = json!({"metadata": {"uid": self.uid()}, "status": {"startTime": null}});
        match view.target(&self.kind, &self.id.name).merge_status(&unstarted).await {
            Ok(()) => steering::prefer_instead(body, &self.nodes),
            Err(error) => tracing::warn!("{} keeps the nodes that it preferred: {}", self.id, error.detail()),
        }
    }

    fn with(&self, has_additions: bool, claims: &[String]) -> Json {
        let mut body = self.body.clone();
        if self.rule.may_run_pods() {
            datasets::mount(&mut body, claims);
            if has_additions {
                self.additions.add_to(&self.id, &self.rule, &mut body);
                body["metadata"]["annotations"][names::POD_ADDITIONS] = "true".into();
            }
        }
        body
    }

    /// Whether its pods are new even after the write `plain`, which has the old additions.
    pub(super) async fn replaces_pods(&self, view: View<'_>, live: &Json, plain: &Json) -> Result<bool, RequestError> {
        // Work cannot be changed once it has been made.
        if self.rule.ends {
            return Ok(false);
        }
        if self.change == Some(Change::Start) || self.rule.pods == Pods::OnSchedule {
            return Ok(true);
        }
        // Only the server knows its defaults, and so whether the pods would change.
        let templates = |object: &Json| pods(object).into_iter().map(|(_, pod)| pod.clone()).collect::<Vec<_>>();
        match self.target(view, &self.id.name).apply::<Json>(plain, self.uid(), true).await {
            Ok(after) => Ok(templates(&after) != templates(live)),
            // The write itself will meet the same refusal, and may have a cure for it.
            Err(refusal) if refusal.code() == Some(422) => Ok(false),
            Err(error) => Err(error),
        }
    }
}
