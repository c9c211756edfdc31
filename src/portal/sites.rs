//! Sites as the API and the pages show them, which is never with a hidden value.

use std::collections::BTreeMap;

use futures::{StreamExt, stream};
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::ResourceExt;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    caller::{Member, Reviewed},
    problem::Outcome,
};
use crate::{
    api::{Entry, Estimate, Incident, Json, JsonMap, Schedule, Share, Site, State, StopCause},
    member::{self, ColumnReader},
};

#[derive(Serialize, ToSchema)]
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
    /// `StopAt`, `Schedule`, `MaxRunTime` or `Idle`.
    #[schema(value_type = Option<String>)]
    pub next_stop_by: Option<StopCause>,
    /// When its schedule starts it again.
    pub next_start_time: Option<String>,
    /// Its `start` and `stop` as cron, and its `timeZone`.
    #[schema(value_type = Option<Object>)]
    pub schedule: Option<Schedule>,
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

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ConditionView {
    pub r#type: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub last_transition_time: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ObjectView {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub health: String,
    /// Why it is not healthy.
    pub cause: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ColumnView {
    pub key: String,
    pub label: String,
    pub value: String,
}

impl SiteView {
    pub fn without_columns(site: &Site) -> Self {
        let status = site.status.clone().unwrap_or_default();
        let is_current = site.is_status_current(Timestamp::now());
        let text = |time: Option<Time>| time.map(|time| time.0.to_string());
        let object = |Entry { id, health, cause, .. }| ObjectView {
            api_version: id.api_version,
            kind: id.kind,
            name: id.name,
            health: format!("{health:?}"),
            cause,
        };
        let objects = status.parts().map(object).collect();
        Self {
            name: site.name_any(),
            solution: site.spec.template_ref.name.clone(),
            version: status.template_version,
            owner: site.spec.owner.as_ref().map(|owner| owner.username.clone()),
            created_at: text(site.creation_timestamp()),
            state: if site.is_stopped(Timestamp::now()) { State::Stopped } else { State::Running },
            phase: match status.phase {
                _ if site.metadata.deletion_timestamp.is_some() => "Deleting".to_owned(),
                None => "Initializing".to_owned(),
                Some(_) if !is_current => "Updating".to_owned(),
                Some(phase) => format!("{phase:?}"),
            },
            start_time: text(status.timing.start_time),
            next_stop_time: text(status.timing.next_stop_time),
            next_stop_by: status.timing.next_stop_by,
            next_start_time: text(status.timing.next_start_time),
            stopped_by: status.timing.stopped_by,
            schedule: site.spec.schedule.clone(),
            available_version: status.available_version,
            last_incident: status.last_incident,
            is_current,
            conditions: (status.conditions.into_iter())
                .map(|condition| ConditionView {
                    r#type: condition.type_,
                    status: condition.status,
                    reason: condition.reason,
                    message: condition.message,
                    last_transition_time: condition.last_transition_time.0.to_string(),
                })
                .collect(),
            objects,
            outputs: status.outputs,
            url: status.exposed.and_then(|exposed| exposed.url),
            share: if site.is_shared() { Share::Project } else { Share::Owner },
            revealable: status.revealable,
            estimate: status.estimate.map(|Estimate { cpu, memory, gpu, gpu_resources }| {
                let totals = [("cpu", cpu), ("memory", memory), ("gpu", gpu)].map(|(name, it)| (name.to_owned(), it));
                totals.into_iter().chain(gpu_resources).collect()
            }),
            columns: Vec::new(),
        }
    }
}

impl Reviewed<'_> {
    pub async fn view(self, site: &Site, locale: &str) -> SiteView {
        self.view_with(&ColumnReader::new(&self.portal.own), site, locale).await
    }

    pub async fn view_with(self, reader: &ColumnReader, site: &Site, locale: &str) -> SiteView {
        let mut view = SiteView::without_columns(site);
        if let Some(solution) = self.running_solution(site).await {
            let (columns, _) = reader.columns(site, &solution.package, locale).await;
            let columns = columns.into_iter();
            view.columns = columns
                .map(|column| ColumnView { key: column.key, label: column.label, value: column.value })
                .collect();
        }
        view
    }

    /// As last applied, with what the member has given since. A name that the template lacks may be a mistyped password's.
    pub async fn parameters(self, site: &Site) -> JsonMap {
        let mut values = site.status.as_ref().map(|status| status.parameters.clone()).unwrap_or_default();
        if let Ok(solution) = self.solution_to_edit(site).await {
            let schema = solution.package.example_schema();
            let is_stopped = site.status.as_ref().is_some_and(|status| status.stopped);
            if is_stopped || !site.is_status_current(Timestamp::now()) || !site.is("Ready") {
                let mut given = member::given_by(site);
                for (name, parameter) in
                    schema.parameters.iter().filter(|(_, it)| it.offered && it.automatic().is_none())
                {
                    match given.remove(name).or_else(|| parameter.default.clone()) {
                        Some(value) => drop(values.insert(name.clone(), value)),
                        None if !parameter.defaults_to_site_name => drop(values.shift_remove(name)),
                        None => {}
                    }
                }
            }
            values.retain(|name, _| !schema.is_hidden(name));
        }
        if let Some(running) = self.running_solution(site).await {
            values.retain(|name, _| !running.package.example_schema().is_hidden(name));
        }
        values.retain(|name, _| !site.spec.takes_from_secret(name));
        values
    }
}

impl Member {
    pub async fn views(&self, locale: &str) -> Outcome<Vec<SiteView>> {
        let sites = self.list_sites().await?;
        let reviewed = Reviewed { member: self, portal: &self.caller.portal };
        let reader = ColumnReader::new(&reviewed.portal.own);
        let views: Vec<_> = sites.iter().map(|site| reviewed.view_with(&reader, site, locale)).collect();
        Ok(stream::iter(views).buffered(8).collect().await)
    }

    pub async fn patch(&self, site: &Site, patch: Json) -> Outcome<Site> {
        Ok(member::patch(&self.caller.client, site, patch).await?)
    }

    pub async fn set_state(&self, site: &Site, state: State) -> Outcome<Site> {
        self.patch(site, member::state_change(site, state)).await
    }

    pub async fn set_share(&self, site: &Site, share: Share) -> Outcome<Site> {
        self.patch(site, serde_json::json!({"spec": {"share": share}})).await
    }

    pub async fn delete(&self, site: &Site) -> Outcome<()> {
        Ok(member::deletion::delete(&self.caller.client, site).await?)
    }
}
