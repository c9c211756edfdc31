//! Decides whether a write carries what the operator adds to every pod. It never replaces a pod for that alone.

use super::step::{Change, Step};
use crate::cluster::runtime::{RequestError, View};
use crate::core::api::{Json, names};
use crate::core::kinds::Pods;
use crate::core::render::pods;

impl Step {
    /// Whether it was made without them, as far as its summary shows.
    pub(super) fn may_lack_additions(&self) -> bool {
        self.rule.may_run_pods() && self.live.as_ref().is_some_and(|live| !live.has_pod_additions)
    }

    pub(super) fn with_additions(&self) -> Json {
        let mut body = self.body.clone();
        if self.rule.may_run_pods() {
            self.additions.add_to(&self.id, &self.rule, &mut body);
            body["metadata"]["annotations"][names::POD_ADDITIONS] = "true".into();
        }
        body
    }

    /// `plain` is the write without them.
    pub(super) async fn takes_additions(
        &self,
        view: View<'_>,
        live: &Json,
        plain: &Json,
    ) -> Result<bool, RequestError> {
        let mut added = live.clone();
        self.additions.add_to(&self.id, &self.rule, &mut added);
        let (has_them, is_stopped) = (added == *live, self.change == Some(Change::Start));
        // Work cannot be changed once it has been made.
        if has_them || self.rule.ends {
            return Ok(has_them);
        }
        if is_stopped || self.rule.pods == Pods::OnSchedule {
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
