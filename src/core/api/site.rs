//! `Site`: one running instance of a template.

use std::{sync::LazyLock, time::Duration};

use k8s_openapi::jiff::Timestamp;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{
    Clocks, Condition, Detail, Entry, Exposure, Fault, Health, Incident, Json, JsonMap, Period, Phase, Priority,
    ReachableFrom, Reason, Schedule, Share, SiteStatus, Timing, any_map, limits, names,
};

/// The template to run, and the values of its form.
#[derive(CustomResource, Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "gsp.io",
    version = "v1alpha1",
    kind = "Site",
    namespaced,
    category = "gsp",
    status = "SiteStatus",
    doc = "One running instance of a GspTemplate in a project.",
    printcolumn(name = "Template", type_ = "string", json_path = ".spec.templateRef.name"),
    printcolumn(name = "Version", type_ = "string", json_path = ".status.templateVersion"),
    printcolumn(name = "Phase", type_ = "string", json_path = ".status.phase"),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    printcolumn(name = "Message", type_ = "string", json_path = ".status.conditions[?(@.type=='Ready')].message", priority = 1),
    validation = kube::core::Rule::new("self.metadata.name.size() <= 63 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')")
        .message("a Site's name is at most 63 lower-case letters, digits and hyphens, and starts with a letter")
)]
#[schemars(extend("x-kubernetes-validations" = [{"rule": "has(self.owner) ? has(oldSelf.owner) && self.owner == oldSelf.owner : !has(oldSelf.owner)", "message": "a Site's owner cannot be changed; make a new Site"}]))]
#[serde(rename_all = "camelCase")]
pub struct SiteSpec {
    /// The template that this Site runs.
    pub template_ref: TemplateRef,
    /// The values of the template's form, by name. At most 128 KiB.
    // Kept as text: parsing a member's deeply nested value would fail the whole list of Sites.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "any_map")]
    pub parameters: Option<Box<RawValue>>,
    /// Values kept in the project's Secrets. They are hidden, and a changed one is rendered in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub parameters_from: Vec<ParameterFrom>,
    /// Whose Site this is. Only they may change or delete it, and it may use what is theirs. It cannot be changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<Owner>,
    /// Who may open it through the portal, beside project admins: Owner, the default, or Project. With no owner, the project may.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub share: Option<Share>,
    /// Running, or Stopped: no pods, or a suspended stack, with data and ports kept.
    #[serde(default)]
    pub state: State,
    /// The Site counts as Stopped from this time on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64), extend("format" = "date-time"))]
    pub stop_at: Option<String>,
    /// Starts and stops the Site at set times.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Schedule>,
    /// It is stopped this long after one of its pods first ran, as in 4h or 1h30m. With a limit it may start sooner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_limit: Option<Period>,
    /// If true, it may use GPUs that others will need. It is then warned, stopped and queued again when they do.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interruptible: bool,
    /// Low, Normal or High: its order among its project's waiting Sites. High needs the verb act-as.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<Priority>,
    /// While true, the operator leaves the Site's objects alone, unless a limit or the queue stops it.
    #[serde(default)]
    pub paused: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum State {
    #[default]
    Running,
    Stopped,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ParameterFrom {
    /// The parameter's name.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// Where its value is.
    pub secret_key_ref: SecretKeyRef,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SecretKeyRef {
    /// A Secret in the Site's namespace.
    #[schemars(length(min = 1, max = 253))]
    pub name: String,
    /// The key in its data.
    #[schemars(length(min = 1, max = 253))]
    pub key: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Owner {
    /// The name that the API server knows the user by, which the label `gpfs_user` gives.
    #[schemars(length(min = 1, max = 256))]
    pub username: String,
    /// The user's id, which the label `userid` gives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 256))]
    pub id: Option<String>,
}

impl Site {
    /// Those of a Site with no status are empty.
    pub fn timing(&self) -> &Timing {
        static NONE: LazyLock<Timing> = LazyLock::new(Timing::default);
        self.status.as_ref().map_or(&NONE, |status| &status.timing)
    }

    /// What its run has of a pool.
    pub fn pool_part(&self) -> Option<&super::PoolPart> {
        self.timing().clocks.terms.as_ref()?.pool.as_ref()
    }

    pub fn owner_name(&self) -> Option<&str> {
        self.spec.owner.as_ref().map(|owner| owner.username.as_str())
    }

    pub fn exposed(&self) -> Option<&Exposure> {
        self.status.as_ref()?.exposed.as_deref()
    }

    /// Whether the object with this UID is one of its own.
    pub fn has_object(&self, uid: Option<&str>) -> bool {
        uid.is_some()
            && self.status.iter().flat_map(|status| &status.resources).any(|entry| entry.uid.as_deref() == uid)
    }

    /// Whether the project's other members may open it.
    pub fn is_shared(&self) -> bool {
        self.spec.owner.is_none() || self.spec.share == Some(Share::Project)
    }

    /// Which pods may connect to its own, given what its template says. Nothing if no policy is to select them.
    pub fn reachable_from(&self, of_template: Option<ReachableFrom>) -> Option<ReachableFrom> {
        let usual = if self.is_shared() { ReachableFrom::Project } else { ReachableFrom::Owner };
        of_template.or(self.spec.owner.as_ref().map(|_| usual))
    }

    /// For a cache. Values that are past the limit can never be used, so their size takes their place.
    pub fn trim(&mut self) {
        self.metadata.owner_references = None;
        if let Some(status) = &mut self.status {
            status.resources.shrink_to_fit();
            status.conditions.shrink_to_fit();
        }
        let size = self.spec.parameters_size();
        if size > limits::PARAMETER_BYTES {
            self.spec.parameters = serde_json::value::to_raw_value(&size).ok();
        }
    }

    /// The bytes that its owner has chosen to store in it.
    pub fn size(&self) -> usize {
        let (metadata, spec) = (&self.metadata, &self.spec);
        let rest =
            serde_json::json!([metadata.labels, metadata.annotations, metadata.finalizers, spec.parameters_from]);
        spec.parameters_size() + rest.to_string().len()
    }

    /// Whether its spec, a request, its schedule or a policy stops it, and no start is on its way.
    pub fn is_stopped(&self, now: Timestamp) -> bool {
        let clocks = &self.timing().clocks;
        let is_held = match (self.new_start_request(clocks), self.new_stop_request(clocks)) {
            (None, None) => clocks.hold.is_some(),
            (start, stop) => stop >= start,
        };
        self.spec.is_stopped(now) || is_held
    }

    /// Whether its status describes its last change. A request to start or stop changes no generation.
    pub fn is_status_current(&self, now: Timestamp) -> bool {
        let is_turning = !self.spec.is_stopped(now) && self.timing().clocks.hold.is_some() != self.is_stopped(now);
        self.status.as_ref().map(|status| status.observed_generation) == self.metadata.generation && !is_turning
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata.annotations.as_ref()?.get(key).map(String::as_str)
    }

    pub fn start_requested_at(&self) -> Option<&str> {
        self.annotation(names::START_REQUESTED_AT)
    }

    pub fn stop_requested_at(&self) -> Option<&str> {
        self.annotation(names::STOP_REQUESTED_AT)
    }

    pub fn new_start_request(&self, clocks: &Clocks) -> Option<Timestamp> {
        if_later(self.start_requested_at(), clocks.start_requested_at.as_deref())
    }

    pub fn new_stop_request(&self, clocks: &Clocks) -> Option<Timestamp> {
        if_later(self.stop_requested_at(), clocks.stop_requested_at.as_deref())
    }

    /// Whether it has a schedule that starts it.
    pub fn starts_by_itself(&self) -> bool {
        self.spec.schedule.as_ref().is_some_and(|schedule| schedule.start.is_some())
    }

    pub fn phase(&self) -> Option<Phase> {
        self.status.as_ref()?.phase
    }

    pub fn last_incident(&self) -> Option<&Incident> {
        self.status.as_ref()?.last_incident.as_deref()
    }

    /// Whether it runs on the outputs of the other, a Site of its project.
    pub fn uses(&self, other: &Self) -> bool {
        self.status.iter().flat_map(|status| &status.uses).any(|name| Some(name) == other.metadata.name.as_ref())
    }

    pub fn has_finalizer(&self, finalizer: &str) -> bool {
        self.metadata.finalizers.iter().flatten().any(|held| held == finalizer)
    }

    pub fn restart_requested_at(&self) -> Option<&str> {
        self.annotation(names::RESTART_REQUESTED_AT)
    }

    /// The API server lets through times that cannot be read, and that would then be ignored.
    pub fn check_times(&self) -> Result<(), Fault> {
        // The last day of the year 9999 is past what can be read, and is a way to say never.
        let stop_at = self.spec.stop_at.as_deref().filter(|time| !time.starts_with("9999-12-3"));
        let times = [
            ("spec.stopAt", stop_at),
            (names::RESTART_REQUESTED_AT, self.restart_requested_at()),
            (names::START_REQUESTED_AT, self.start_requested_at()),
            (names::STOP_REQUESTED_AT, self.stop_requested_at()),
        ];
        let unreadable = times.into_iter().filter(|(_, time)| time.is_some_and(|time| read_time(time).is_none()));
        let faults = unreadable
            .map(|(field, _)| Fault::new(Reason::InvalidParameters, Detail::InvalidTime { field: field.into() }));
        Fault::any(faults.flat_map(Fault::into_problems))
    }

    /// Whether a rollout has moved it, and it has failed or is not Ready again. A change by its member ends the wait
    /// for it, but only other values or its recovery clear a failure.
    pub fn is_broken_by_rollout(&self) -> bool {
        let is_broken = |status: &SiteStatus| {
            status.failed_version.is_some()
                || (status.moved_at_generation.is_some() && status.moved_at_generation == self.metadata.generation)
        };
        self.status.as_ref().is_some_and(is_broken)
            && self.spec.template_ref.version.is_none()
            && self.metadata.deletion_timestamp.is_none()
    }

    /// Whether it has work, such as a training, that a stop or a deletion would end before its time.
    pub fn has_unfinished_work(&self) -> bool {
        let mut entries = self.status.iter().filter(|status| !status.stopped).flat_map(|status| &status.resources);
        entries.any(|entry| entry.work.is_some() && matches!(entry.health, Health::Progressing | Health::Healthy))
    }

    pub fn has_ended_work(&self) -> bool {
        self.status.iter().flat_map(|status| &status.resources).any(Entry::has_ended)
    }

    pub fn running_version(&self) -> Option<&str> {
        self.status.as_ref()?.template_version.as_deref()
    }

    /// Whether the condition of this type is True.
    pub fn is(&self, condition: &str) -> bool {
        self.status.as_ref().is_some_and(|status| Condition::holds(&status.conditions, condition))
    }

    pub fn ready_condition(&self) -> Option<&Condition> {
        Condition::ready_among(&self.status.as_ref()?.conditions)
    }
}

/// The status has room for no longer text.
fn read_time(text: &str) -> Option<Timestamp> {
    text.parse().ok().filter(|_| text.len() <= 64)
}

fn if_later(requested: Option<&str>, handled: Option<&str>) -> Option<Timestamp> {
    requested.and_then(read_time).filter(|&requested| Some(requested) > handled.and_then(read_time))
}

impl SiteSpec {
    pub fn is_stopped(&self, now: Timestamp) -> bool {
        self.state == State::Stopped || (self.stop_at.is_some() && self.time_until_stop(now).is_none())
    }

    /// Nothing once the time has passed. A time past the year 9999 cannot be read, and is far enough.
    pub fn time_until_stop(&self, now: Timestamp) -> Option<Duration> {
        const FAR: Duration = Duration::from_hours(24 * 365);
        let Ok(at) = self.stop_at.as_ref()?.parse::<Timestamp>() else { return Some(FAR) };
        Duration::try_from(at.duration_since(now)).ok().map(|left| left.min(FAR))
    }

    /// Whether `parametersFrom` gives the parameter, whose name may be written with hyphens there.
    pub fn takes_from_secret(&self, parameter: &str) -> bool {
        self.parameters_from.iter().any(|source| source.name.replace('-', "_") == parameter)
    }

    fn parameters_size(&self) -> usize {
        let text = self.parameters.as_deref().map_or("", RawValue::get);
        // The API server writes `<`, `>` and `&` in six characters each.
        let escapes: usize = ["\\u003c", "\\u003e", "\\u0026"].iter().map(|it| text.matches(it).count()).sum();
        text.parse().unwrap_or(text.len() - 5 * escapes)
    }

    pub fn check_size(&self) -> Result<(), Fault> {
        limits::check_parameters(self.parameters_size()).map_err(|why| Fault::new(Reason::InvalidParameters, why))
    }

    pub fn parameters(&self) -> Result<JsonMap, Fault> {
        self.check_size()?;
        let invalid = |message: String| Fault::new(Reason::InvalidParameters, message);
        let text = self.parameters.as_deref().map_or("{}", RawValue::get);
        match serde_json::from_str(text) {
            Ok(Json::Object(parameters)) => Ok(parameters),
            Ok(_) => Err(invalid("spec.parameters must be a map".into())),
            Err(error) => {
                Err(invalid(format!("spec.parameters may nest at most {} levels deep: {error}", limits::DEPTH)))
            }
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TemplateRef {
    /// The name of a GspTemplate. It cannot be changed.
    #[schemars(length(min = 1, max = 253))]
    #[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf", "message": "a Site's template cannot be changed; make a new Site"}]))]
    pub name: String,
    /// Pins the Site to this version. Without it the Site follows the template.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 128))]
    pub version: Option<String>,
}
