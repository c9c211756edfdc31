//! A copy of a Site's clocks in a ConfigMap, since a backup leaves the status behind.

use serde::de::IgnoredAny;
use serde_json::json;

use crate::{
    api::{Clocks, Fault, Json, ObjectId, Site, Timing, names},
    apply::Parent,
    runtime::{Known, View},
};

/// Not the operator's usual one, so that it is never taken for an object of the template.
const MANAGER: &str = "gsp-operator-clocks";

/// The last that were saved, for a Site that has no status.
pub async fn load(view: View<'_>, site: &Site) -> Result<Option<Timing>, Fault> {
    let name = names::clocks_record(&view.site.name);
    let Ok(Some(index)) = view.index(("", "ConfigMap")).await else { return Ok(None) };
    if matches!(view.known(&index, &name), Known::Absent | Known::Deleted(_)) {
        return Ok(None);
    }
    let saved = view.target(&index.kind, &name).get::<Json>().await;
    let saved = saved.map_err(|error| error.into_fault("reading the Site's saved clocks"))?.unwrap_or_default();
    // Otherwise its Site was deleted, and it is about to follow.
    let owner = &saved["metadata"]["ownerReferences"][0]["uid"];
    let is_ours = (owner.is_null() || owner.as_str() == site.metadata.uid.as_deref())
        && saved["metadata"]["annotations"][names::OWNER].as_str() == site.owner_name();
    Ok(saved["data"]["clocks"].as_str().filter(|_| is_ours).and_then(|text| serde_json::from_str(text).ok()))
}

/// Returns the digest of what is saved, if anything is. It writes only if that has changed.
pub async fn save(view: View<'_>, parent: &Parent, timing: &Timing) -> Result<Option<String>, Fault> {
    let clocks = Clocks { saved: None, warned_of: None, ..timing.clocks.clone() };
    let lasting =
        Timing { start_time: timing.start_time.clone(), stopped_by: timing.stopped_by, clocks, ..Timing::default() };
    let (text, id) =
        (json!(lasting).to_string(), ObjectId::new("v1", "ConfigMap", &names::clocks_record(&parent.name)));
    let digest = names::digest(&text);
    let index = view.index(id.group_kind()).await.ok().flatten();
    let known = index.map(|index| view.known(&index, &id.name));
    if timing.clocks.saved.as_ref() == Some(&digest) && !matches!(known, Some(Known::Deleted(_))) {
        return Ok(Some(digest));
    }
    // A Site that is queued for its first run has nothing to save.
    if lasting == Timing::default() && timing.clocks.saved.is_none() && matches!(known, Some(Known::Absent)) {
        return Ok(None);
    }
    let annotations: Json = parent.owner.iter().map(|owner| (names::OWNER, owner.as_str())).collect();
    let metadata = json!({
        "name": id.name,
        "labels": {names::SELECTABLE_LABEL: "false"},
        "annotations": annotations,
        "ownerReferences": parent.references(),
    });
    let body = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"clocks": text}});
    let kind = view.served(&id).await?;
    let written = view.target(&kind, &id.name).overwrite::<IgnoredAny>(MANAGER, &body).await;
    written.map(|_| Some(digest)).map_err(|error| error.into_fault("saving the Site's clocks for a backup"))
}
