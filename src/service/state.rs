//! Stopping, starting and restarting a Site.

use std::borrow::Borrow;

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;
use serde_json::json;

use super::{Member, Result};
use crate::core::api::{Json, Site, State, names};

impl Member {
    pub async fn set_state(&self, site: &Site, state: State) -> Result<Site> {
        self.patch(site, state_change(site, state)).await
    }

    pub async fn hold(&self, site: &Site) -> Result<Site> {
        self.patch(site, hold()).await
    }

    /// Of several requests that arrive together, one is written, and the others then find it.
    pub async fn restart(&self, shown: &Site) -> Result<Site> {
        let mut site = shown.clone();
        while site.restart_requested_at() == shown.restart_requested_at() {
            let mut patch = restart(&site);
            patch["metadata"]["resourceVersion"] = json!(site.resource_version());
            match self.patch(&site, patch).await {
                Err(error) if error.code() == Some(409) => site = self.site(&site.name_any()).await?.0,
                outcome => return outcome,
            }
            super::check_is_shown(&site, shown.metadata.uid.as_deref())?;
        }
        Ok(site)
    }
}

/// The merge patch of a Site that starts it or keeps it awake, or that stops it until its schedule or a person starts it.
pub(super) fn state_change(site: &Site, state: State) -> Json {
    let clocks = &site.timing().clocks;
    let handled = [clocks.start_requested_at.as_deref(), clocks.stop_requested_at.as_deref()];
    let now = request_time(handled.into_iter().chain([site.start_requested_at(), site.stop_requested_at()]));
    match state {
        State::Stopped if site.starts_by_itself() => {
            json!({"metadata": {"annotations": {names::STOP_REQUESTED_AT: now}}})
        }
        State::Stopped => hold(),
        State::Running => {
            let mut patch =
                json!({"spec": {"state": state}, "metadata": {"annotations": {names::START_REQUESTED_AT: now}}});
            // A time that has passed would stop it again at once.
            if site.spec.stop_at.is_some() && site.spec.time_until_stop(Timestamp::now()).is_none() {
                patch["spec"]["stopAt"] = Json::Null;
            }
            patch
        }
    }
}

/// The merge patch that stops a Site, whatever its schedule says.
fn hold() -> Json {
    json!({"spec": {"state": State::Stopped}})
}

/// Those that wait, and then those that run. Ended in that order, none of them starts on what another frees.
pub fn waiting_first<S: Borrow<Site>>(sites: impl IntoIterator<Item = S>) -> [Vec<S>; 2] {
    let (waiting, others) = sites.into_iter().partition(|site| site.borrow().timing().start_time.is_none());
    [waiting, others]
}

/// The merge patch of a Site that restarts it, and starts it if it is stopped.
fn restart(site: &Site) -> Json {
    let handled = site.status.as_ref().and_then(|status| status.restarted_at.as_deref());
    let mut patch = state_change(site, State::Running);
    patch["metadata"]["annotations"][names::RESTART_REQUESTED_AT] =
        request_time([handled, site.restart_requested_at()]);
    patch
}

/// Now, unless an earlier request came from a clock that is ahead of this one.
fn request_time<'a>(earlier: impl IntoIterator<Item = Option<&'a str>>) -> Json {
    let earlier = earlier.into_iter().filter_map(|time| time?.parse::<Timestamp>().ok());
    let after = earlier.filter_map(|time| time.checked_add(SignedDuration::from_millis(1)).ok());
    after.fold(Timestamp::now(), Ord::max).to_string().into()
}
