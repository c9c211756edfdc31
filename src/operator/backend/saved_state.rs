//! Reads and writes the ConfigMap from which a restored Site gets back its clocks and its finished work.

use serde::de::IgnoredAny;

use super::run::Run;
use crate::cluster::runtime::{Known, View};
use crate::core::api::{Fault, Json, ObjectId, Reason, Site, names};
use crate::core::domain::{Blocked, SavedState};

/// Not the operator's usual one, so that it is never taken for an object of the template.
const MANAGER: &str = "gsp-operator-clocks";

fn id(view: View) -> ObjectId {
    ObjectId::new("v1", "ConfigMap", &names::clocks_record(&view.site.name))
}

/// The last that was saved, for a Site that has no status.
pub async fn load(view: View<'_>, site: &Site) -> Result<Option<SavedState>, Blocked> {
    let id = id(view);
    let Some(index) = view.index(id.group_kind()).await? else { return Ok(None) };
    if matches!(view.known(&index, &id.name), Known::Absent | Known::Deleted(_)) {
        return Ok(None);
    }
    let saved = view.target(&index.kind, &id.name).get::<Json>().await;
    let Some(saved) = saved.map_err(|error| error.into_fault(&id).retried())? else { return Ok(None) };
    // Otherwise its Site was deleted, and it is about to follow.
    let owner = &saved["metadata"]["ownerReferences"][0]["uid"];
    let is_ours = (owner.is_null() || owner.as_str() == site.metadata.uid.as_deref())
        && saved["metadata"]["annotations"][names::OWNER].as_str() == site.owner_name();
    let unreadable = |error| {
        let words = format!("it cannot be read ({error}); mend it, or delete it and let the Site start afresh");
        Fault::new(Reason::ApplyFailed, words).about(&id).retried().into()
    };
    is_ours.then(|| SavedState::read(&saved)).transpose().map_err(unreadable)
}

/// Returns the digest of what is saved, if anything is. It writes only if that has changed.
pub async fn save(run: &Run<'_>) -> Result<Option<String>, Fault> {
    let (view, id, mut state) = (run.view, id(run.view), SavedState::of(run.site, &run.status));
    if state.ended.is_empty() {
        // Its objects say the rest, and cost no write.
        state = SavedState { timing: state.timing, ..SavedState::default() };
    }
    let (digest, saved) = (state.digest(), run.status.timing.clocks.saved.as_ref());
    let index = view.index(id.group_kind()).await.ok().flatten();
    let known = index.map(|index| view.known(&index, &id.name));
    if saved == Some(&digest) && !matches!(known, Some(Known::Deleted(_))) {
        return Ok(Some(digest));
    }
    // A Site that waits for its first run has nothing to save.
    if state == SavedState::default() && saved.is_none() && matches!(known, Some(Known::Absent)) {
        return Ok(None);
    }
    let mut body = state.config_map(run.site);
    body["metadata"]["ownerReferences"] = run.parent.references();
    let written = view.target(&*view.served(&id).await?, &id.name).overwrite::<IgnoredAny>(MANAGER, &body).await;
    written.map(|_| Some(digest)).map_err(|error| error.into_fault("saving the Site's state for a backup"))
}
