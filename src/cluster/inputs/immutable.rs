//! Values that the software reads only once, such as a database's name. They stay as the Site, or the kept data that it
//! takes back, first had them.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::{Api, ResourceExt, api::ListParams};

use super::request::PlanRequest;
use crate::cluster::runtime::timed;
use crate::core::api::{Detail, Fault, JsonMap, Message, Reason, names, text_of};
use crate::core::domain::Blocked;
use crate::core::params::{Schema, canonical_name};

#[derive(Default)]
pub struct FirstValues {
    /// Nothing if there has been no earlier run.
    values: Option<JsonMap>,
    is_kept: bool,
}

impl FirstValues {
    pub async fn of(request: &PlanRequest<'_>, schema: &Schema) -> Result<Self, Blocked> {
        if !schema.parameters.values().any(|parameter| parameter.immutable) {
            return Ok(Self::default());
        }
        if request.status.template_version.is_some() {
            return Ok(Self { values: Some(request.status.parameters.clone()), is_kept: false });
        }
        Ok(Self { values: request.unless_unseen(kept_settings(request).await)?, is_kept: true })
    }

    /// One that is left out keeps its value, even if the template's default has changed.
    pub fn fill_in(&self, schema: &Schema, given: &mut JsonMap, is_settled: impl Fn(&str) -> bool) {
        for parameter in schema.parameters.values().filter(|it| it.immutable && it.offered && !is_settled(&it.name)) {
            let Some(first) = self.values.as_ref().and_then(|values| values.get(&parameter.name)) else { continue };
            given.retain(|name, value| canonical_name(name) != parameter.name || !parameter.is_left_out(value));
            if given.keys().all(|name| canonical_name(name) != parameter.name) {
                given.insert(parameter.name.clone(), first.clone());
            }
        }
    }

    /// No record has the values that are `in_secrets`.
    pub fn faults(&self, schema: &Schema, values: &JsonMap, in_secrets: impl Fn(&str) -> bool) -> Vec<Message> {
        let mut faults = Vec::new();
        for parameter in schema.parameters.values().filter(|parameter| parameter.immutable) {
            let (name, Some(first)) = (&parameter.name, &self.values) else { break };
            let is_changed = match (first.get(name), values.get(name)) {
                (Some(was), Some(now)) => text_of(was) != text_of(now),
                // One that must have a value, and had none, has come with a later version.
                (None, Some(now)) => {
                    !(parameter.required
                        || parameter.default.is_some()
                        || in_secrets(name)
                        || *now == serde_json::json!([]))
                }
                (_, None) => false,
            };
            let unchangeable = Detail::Unchangeable { was: first.get(name).map(text_of), is_kept: self.is_kept };
            faults.extend(is_changed.then(|| Message::of_parameter(name, unchangeable)));
        }
        faults
    }
}

async fn kept_settings(request: &PlanRequest<'_>) -> Result<Option<JsonMap>, Blocked> {
    request.view.may_look()?;
    if !names::is_dns_label(&request.view.site.name) {
        return Ok(None);
    }
    let claims =
        Api::<PersistentVolumeClaim>::namespaced(request.view.cluster.client.clone(), request.view.namespace());
    let labelled = ListParams::default().labels(&format!("{}={}", names::SITE_LABEL, request.view.site.name));
    let claims = timed(claims.list_metadata(&labelled)).await;
    let claims =
        claims.map_err(|error| Fault::new(Reason::SourceUnavailable, error.detail()).about("looking for kept data"))?;
    Ok(claims.iter().filter(|claim| claim.metadata.deletion_timestamp.is_none()).find_map(|claim| {
        let marked = |key| claim.annotations().get(key).map(String::as_str);
        let is_its = marked(names::TEMPLATE) == Some(&request.site.spec.template_ref.name)
            && marked(names::OWNER) == request.owner();
        serde_json::from_str(marked(names::SETTINGS).filter(|_| is_its)?).ok()
    }))
}
