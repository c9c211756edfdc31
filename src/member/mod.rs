//! What the command line and the portal both do for a project member.

mod columns;
pub mod deletion;
pub mod headline;
mod hidden;
pub mod kept;
pub mod logs;
mod manifests;
pub mod pods;
pub mod reveal;
pub mod rights;
pub mod usage;

use std::borrow::Borrow;

pub use columns::ColumnReader;
pub use hidden::{hidden_in_spec, is_secret_value, parameter_from, saved_variables, values_secret, values_secret_name};
use k8s_openapi::{
    api::authentication::v1::{SelfSubjectReview, UserInfo},
    jiff::{SignedDuration, Timestamp},
};
use kube::{
    Api, Client, ResourceExt,
    api::{Patch, PatchParams, PostParams},
};
pub use manifests::for_git;
use serde_json::json;

use crate::{
    api::{Json, JsonMap, Site, State, names},
    params::{Automatic, Identity, Schema, canonical_name},
};

pub async fn caller(client: &Client) -> kube::Result<UserInfo> {
    let reviews = Api::<SelfSubjectReview>::all(client.clone());
    let review = reviews.create(&PostParams::default(), &SelfSubjectReview::default()).await?;
    Ok(review.status.and_then(|status| status.user_info).unwrap_or_default())
}

/// The `spec.owner` of a Site that the user makes.
pub fn owner(user: &UserInfo, schema: &Schema) -> Result<Json, &'static str> {
    let needs_id = schema.parameters.values().any(|parameter| parameter.automatic() == Some(Automatic::OwnerId));
    match (needs_id, &user.uid) {
        (false, _) => Ok(json!({"username": user.username})),
        (true, Some(id)) => Ok(json!({"username": user.username, "id": id})),
        (true, None) => Err(
            "the template needs your user id, and the cluster knows none for you; ask a project admin to make the Site",
        ),
    }
}

/// The roster's next run compares its cells with `shown`, the values that are not hidden.
pub fn add_to_roster(site: &mut Site, group: &str, shown: &Json) {
    site.labels_mut().insert(names::GROUP_LABEL.into(), group.into());
    site.annotations_mut().insert(names::ROSTER_VALUES.into(), shown.to_string());
}

pub fn given_by(site: &Site) -> JsonMap {
    site.spec.parameters().unwrap_or_default().into_iter().map(|(name, value)| (canonical_name(&name), value)).collect()
}

pub fn identity_of(site: &Site) -> Identity {
    Identity {
        site_name: site.name_any(),
        site_id: site.uid().unwrap_or(Identity::example().site_id),
        project_name: site.namespace().unwrap_or_default(),
    }
}

/// Changes this very Site, and not a later one of its name.
pub async fn patch(client: &Client, site: &Site, mut patch: Json) -> kube::Result<Site> {
    patch["metadata"]["uid"] = json!(site.uid());
    let sites = Api::<Site>::namespaced(client.clone(), &site.namespace().unwrap_or_default());
    sites.patch(&site.name_any(), &PatchParams::default(), &Patch::Merge(patch)).await
}

/// The merge patch of a Site that starts it or keeps it awake, or that stops it until its schedule or a person starts it.
pub fn state_change(site: &Site, state: State) -> Json {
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
pub fn hold() -> Json {
    json!({"spec": {"state": State::Stopped}})
}

/// Those that wait, and then those that run. Ended in that order, none of them starts on what another frees.
pub fn waiting_first<S: Borrow<Site>>(sites: impl IntoIterator<Item = S>) -> [Vec<S>; 2] {
    let (waiting, others) = sites.into_iter().partition(|site| site.borrow().timing().start_time.is_none());
    [waiting, others]
}

/// The merge patch of a Site that restarts it, and starts it if it is stopped.
pub fn restart(site: &Site) -> Json {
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
