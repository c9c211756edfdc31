//! Sites as the API and the pages show them, which is never with a hidden value.

use futures::{StreamExt, stream};
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::ResourceExt;

use super::{ColumnReader, Member, Result, Reviewed, given_by};
use crate::client::{ColumnView, ConditionView, ObjectView, SiteQuery, SiteView};
use crate::core::api::{Entry, Estimate, JsonMap, Phase, Share, Site, State};

/// Unlike `status.phase`, it never describes an earlier spec.
pub fn phase(site: &Site) -> String {
    let phase = match site.status.as_ref().and_then(|status| status.phase) {
        _ if site.metadata.deletion_timestamp.is_some() => Phase::Deleting,
        None => Phase::Initializing,
        Some(_) if !site.is_status_current(Timestamp::now()) => Phase::Updating,
        Some(phase) => phase,
    };
    format!("{phase:?}")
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
            phase: phase(site),
            start_time: text(status.timing.start_time),
            next_stop_time: text(status.timing.next_stop_time),
            next_stop_by: status.timing.next_stop_by,
            next_start_time: text(status.timing.next_start_time),
            stopped_by: status.timing.stopped_by,
            schedule: site.spec.schedule.clone(),
            time_limit: site.spec.time_limit.as_ref().map(ToString::to_string),
            interruptible: site.spec.interruptible,
            available_version: status.available_version,
            last_incident: status.last_incident.map(|incident| *incident),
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
        self.view_with(&ColumnReader::new(&self.service.own), site, locale).await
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
                let mut given = given_by(site);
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
    pub async fn views(&self, query: &SiteQuery, locale: &str) -> Result<Vec<SiteView>> {
        let (sites, reviewed) = (self.list_sites(query).await?, self.as_reviewed());
        let reader = ColumnReader::new(&reviewed.service.own);
        let views: Vec<_> = sites.iter().map(|site| reviewed.view_with(&reader, site, locale)).collect();
        Ok(stream::iter(views).buffered(8).collect().await)
    }
}
