//! Sites and solutions, as the REST API takes and gives them. A view never has a hidden value.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::core::api::{Incident, JsonMap, Priority, Schedule, Share, State, StopCause};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SolutionView {
    pub name: String,
    pub version: String,
    pub title: String,
    pub description: String,
    pub category: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Solutions {
    pub items: Vec<SolutionView>,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[serde(rename_all = "camelCase")]
pub struct NewSite {
    #[schema(pattern = "^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$")]
    pub name: String,
    pub solution: String,
    #[serde(default)]
    #[schema(value_type = Object)]
    pub parameters: JsonMap,
    /// Whose Site it is. Anyone but the caller needs the verb `act-as`.
    pub owner: Option<String>,
    /// That owner's user id, for a template that needs one.
    pub owner_id: Option<String>,
    /// The roster that it belongs to, which becomes its label `gsp.io/group`.
    pub group: Option<String>,
    /// Its `start` and `stop` as cron, and its `timeZone`.
    #[schema(value_type = Option<Object>)]
    pub schedule: Option<Schedule>,
    /// As in 4h, or `none`. By default, this and the next are the template's.
    pub time_limit: Option<String>,
    pub interruptible: Option<bool>,
    #[schema(value_type = Option<String>, pattern = "^(Low|Normal|High)$")]
    pub priority: Option<Priority>,
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct SiteChange {
    /// As in 4h, or `none`. A run that is under way gets more time only if no other Site is delayed by that.
    pub time_limit: Option<String>,
    /// It holds from the next admission.
    pub interruptible: Option<bool>,
    #[schema(value_type = Option<String>, pattern = "^(Low|Normal|High)$")]
    pub priority: Option<Priority>,
    /// Each replaces that parameter whole, and a null removes it. The others stay.
    #[serde(default)]
    #[schema(value_type = Object)]
    pub parameters: JsonMap,
    #[schema(value_type = Option<String>, pattern = "^(Running|Stopped)$")]
    pub state: Option<State>,
    /// With the state Stopped, it keeps a scheduled Site stopped past its next scheduled start.
    #[serde(default)]
    pub hold: bool,
    /// Who may open it.
    #[schema(value_type = Option<String>, pattern = "^(Owner|Project)$")]
    pub share: Option<Share>,
}

#[derive(Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", default)]
#[into_params(parameter_in = Query)]
pub struct SiteQuery {
    /// Only those with these labels, as in gsp.io/group=cs101.
    pub label_selector: Option<String>,
    /// Only those of this template.
    pub solution: Option<String>,
    /// Only the caller's own.
    pub mine: bool,
    /// Only this user's.
    pub owner: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Sites {
    pub items: Vec<SiteView>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SiteEvent {
    /// Whether the Site has gone. Otherwise it has been made or has changed.
    pub deleted: bool,
    pub site: SiteView,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SiteView {
    pub name: String,
    pub solution: String,
    /// The version that was last applied.
    pub version: Option<String>,
    pub owner: Option<String>,
    pub created_at: Option<String>,
    /// Running or Stopped, as its spec, its schedule and the policies have it.
    #[schema(value_type = String)]
    pub state: State,
    /// Queueing, Initializing, Ready, Running, Updating, Completed, Stopped, Error or Deleting.
    pub phase: String,
    /// When it was admitted to run.
    pub start_time: Option<String>,
    /// The earliest known stop.
    pub next_stop_time: Option<String>,
    /// `StopAt`, `Schedule`, `MaxRunTime`, `Idle`, `ProjectEnd`, `TimeLimit` or `Interruption`.
    #[schema(value_type = Option<String>)]
    pub next_stop_by: Option<StopCause>,
    /// When its schedule starts it again.
    pub next_start_time: Option<String>,
    /// Its `start` and `stop` as cron, and its `timeZone`.
    #[schema(value_type = Option<Object>)]
    pub schedule: Option<Schedule>,
    pub time_limit: Option<String>,
    pub interruptible: bool,
    /// A version that it takes when it is next started or restarted, or when its work has ended.
    pub available_version: Option<String>,
    /// The last time that a container failed or a pod was evicted: its `cause`, `at`, `pod`, `container` and `count`.
    #[schema(value_type = Option<Object>)]
    pub last_incident: Option<Incident>,
    /// `Request`, or one of the causes in `nextStopBy`.
    #[schema(value_type = Option<String>)]
    pub stopped_by: Option<StopCause>,
    /// Whether the conditions, objects and outputs describe the Site's last change.
    pub is_current: bool,
    pub conditions: Vec<ConditionView>,
    pub objects: Vec<ObjectView>,
    #[schema(value_type = Object)]
    pub outputs: JsonMap,
    /// Where people open it.
    pub url: Option<String>,
    /// Who may: Owner or Project.
    #[schema(value_type = String)]
    pub share: Share,
    /// The hidden parameters that its owner may ask to see.
    pub revealable: Vec<String>,
    /// The cpu, memory and gpu that it takes from the quota, and by their resources' names, the GPUs that are slices or shared.
    pub estimate: Option<BTreeMap<String, String>>,
    /// The template's `list` columns.
    pub columns: Vec<ColumnView>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConditionView {
    pub r#type: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub last_transition_time: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ObjectView {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub health: String,
    /// Why it is not healthy.
    pub cause: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ColumnView {
    pub key: String,
    pub label: String,
    pub value: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Revealed {
    pub value: String,
}
