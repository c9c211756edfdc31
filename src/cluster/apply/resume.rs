//! Ends an object's stop, once its manifest has been applied.

use serde::de::IgnoredAny;
use serde_json::{json, value::RawValue};

use super::{step::Step, stop::addressed};
use crate::cluster::runtime::{RequestError, View};
use crate::core::api::{Json, names};
use crate::core::kinds::Stop;

impl Step {
    /// The stopping manager lets go last, so a start that is cut off is made again.
    pub(super) async fn resume(&self, view: View<'_>) -> Result<Box<RawValue>, RequestError> {
        let (target, spec) = (self.target(view, &self.id.name), &self.body["spec"]);
        let is_kueues = self.live.as_ref().is_some_and(|live| live.is_stopped_through_kueue);
        let resuming = self.rule.resume().and_then(|fields| left_out(&json!(fields), spec, Json::clone));
        if let Some(workload) = &self.workload {
            workload.set_active(view, true).await?;
        } else if let Some(fields) = resuming.filter(|_| !is_kueues) {
            let body = addressed(&self.id, json!({"spec": fields}));
            target.apply_as::<IgnoredAny>(names::START_MANAGER, &body, self.uid(), false).await?;
        }
        let nothing = addressed(&self.id, json!({}));
        let let_go = || target.apply_as(names::STOP_MANAGER, &nothing, self.uid(), false);
        match (let_go().await, self.stopping_fields().and_then(|fields| left_out(fields, spec, |_| Json::Null))) {
            // Letting go of a map's last field leaves a null, which a custom kind's schema refuses.
            (Err(refusal), Some(removals)) if refusal.code() == Some(422) => {
                target.merge(&json!({"metadata": {"uid": self.uid()}, "spec": removals})).await?;
                let_go().await
            }
            (answer, _) => answer,
        }
    }

    fn stopping_fields(&self) -> Option<&Json> {
        let Stop::Set(part) = self.live.as_ref()?.activity.stop.as_ref().ok()?.as_deref()? else { return None };
        part.get("spec")
    }
}

/// Those of the fields that the manifest does not set, each with `value` of its value.
fn left_out(fields: &Json, manifest: &Json, value: fn(&Json) -> Json) -> Option<Json> {
    let Json::Object(fields) = fields else { return manifest.is_null().then(|| value(fields)) };
    let inside = fields.iter().filter_map(|(key, inner)| Some((key.clone(), left_out(inner, &manifest[key], value)?)));
    Some(Json::Object(inside.collect())).filter(|inside| *inside != json!({}))
}
