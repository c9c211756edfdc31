//! From what a Site gives to the values that its template sees.

use std::collections::HashSet;

use super::{
    choices,
    immutable::FirstValues,
    ports::PortPlan,
    request::PlanRequest,
    secrets::{self, Generated},
};
use crate::core::api::{Detail, Fault, Json, JsonMap, Mask, Reason, Subject, names, text_of};
use crate::core::domain::Blocked;
use crate::core::params::{Automatic, Identity, Parameter, Schema, Source, canonical_name};
use crate::core::render::{Flavors, UsedOutputs};

#[derive(Default)]
pub struct Resolved {
    pub values: JsonMap,
    pub flavors: Flavors,
    pub used: UsedOutputs,
    /// The parameters whose values live in a Secret.
    pub from_secrets: HashSet<String>,
    pub ports: PortPlan,
    pub generated: Generated,
}

pub async fn resolve(
    request: &PlanRequest<'_>,
    schema: &Schema,
    identity: &Identity,
    mask: &mut Mask,
) -> Result<Resolved, Blocked> {
    let mut resolved = Resolved::default();
    let mut given = request.site.spec.parameters()?;
    schema.hide(&given, mask);
    given.retain(|name, _| !request.stands_in_for(&canonical_name(name)));
    let (mut unread, mut blocks) =
        secrets::add_parameters_from(request, &mut given, &mut resolved.from_secrets, mask).await;
    let stand_ins = request.stand_ins.cloned().unwrap_or_default();
    unread.extend(stand_ins.keys().cloned());
    let first = FirstValues::of(request, schema).await?;
    first.fill_in(schema, &mut given, |name| unread.contains(name));
    let mut accepted = schema.accept_with(&given, identity, &resolved.from_secrets, &unread);
    accepted.values.extend(stand_ins.into_iter().filter(|(_, value)| !value.is_null()));
    let mut told = Vec::new();
    for parameter in schema.parameters.values() {
        let outcome = match (parameter.automatic(), accepted.values.get(&parameter.name)) {
            (Some(_), Some(_)) | (None, None) => continue,
            (Some(_), None) if parameter.retired && !request.status.parameters.contains_key(&parameter.name) => {
                continue;
            }
            (Some(automatic), None) => {
                resolved.fill(request, parameter, automatic, identity).await.map_err(|blocked| vec![blocked])
            }
            (None, Some(value)) => choices::check(request, parameter, value, &mut resolved).await,
        };
        match outcome {
            Ok(value) if parameter.automatic().is_some() => accepted.take(parameter, &value),
            Ok(value) => drop(accepted.values.insert(parameter.name.clone(), value)),
            Err(_) if request.stands_in_for(&parameter.name) => {}
            Err(mut more) => {
                // One cloud serves many parameters, and its trouble is said once.
                if matches!(parameter.source(), Some(Source::OpenStack(_))) {
                    more.retain(|blocked| is_about_the_value(blocked) || !told.contains(blocked));
                    told.extend(more.clone());
                }
                blocks.extend(more.into_iter().map(|blocked| blocked.about_parameter(&parameter.name)));
            }
        }
    }
    schema.hide(&accepted.values, mask);
    resolved.from_secrets.iter().filter_map(|name| accepted.values.get(name)).for_each(|value| mask.hide(value));
    let mut changed = first.faults(schema, &accepted.values, |name| resolved.from_secrets.contains(name));
    changed.retain(|fault| !matches!(fault.subject(), Some(Subject::Parameter(name)) if request.stands_in_for(name)));
    accepted.faults.append(&mut changed);
    if !accepted.faults.is_empty() {
        blocks.insert(0, Fault::all(Reason::InvalidParameters, accepted.faults).into());
    }
    Blocked::any(blocks).map(|()| Resolved { values: accepted.values, ..resolved })
}

fn is_about_the_value(blocked: &Blocked) -> bool {
    let Blocked::Failed(fault) = blocked else { return false };
    fault.messages().any(|message| matches!(message.detail, Detail::NotAChoice { .. }))
}

impl Resolved {
    async fn fill(
        &mut self,
        request: &PlanRequest<'_>,
        parameter: &Parameter,
        automatic: Automatic,
        identity: &Identity,
    ) -> Result<Json, Blocked> {
        let owner = request.site.spec.owner.as_ref();
        let needs = |field: &str| Fault::new(Reason::InvalidParameters, Detail::NeedsOwner { field: field.into() });
        let previous = request.status.parameters.get(&parameter.name).map(text_of);
        let value = match automatic {
            Automatic::OwnerName => parameter.owner_name(request.owner()).ok_or_else(|| needs("username"))?,
            Automatic::OwnerId => owner.and_then(|owner| owner.id.clone()).ok_or_else(|| needs("id"))?,
            Automatic::Port => {
                self.ports.choose(request, &parameter.name, previous.and_then(|port| port.parse().ok()))?.to_string()
            }
            Automatic::PublicIp => previous.map_or_else(|| public_ip(request), Ok)?,
            Automatic::Url => {
                let own = previous.filter(|url| url.contains(&format!("://{}.", identity.host_label())));
                own.or_else(|| app_url(request, identity)).ok_or_else(|| platform_lacks("spec.portal.appsDomain"))?
            }
            Automatic::Secret => {
                self.from_secrets.insert(parameter.name.clone());
                self.generated.value(request, parameter).await?
            }
            _ => identity.fill(automatic).unwrap_or_default(),
        };
        Ok(value.into())
    }
}

pub fn app_url(request: &PlanRequest, identity: &Identity) -> Option<String> {
    request.platform.portal.as_ref()?.app_url(&identity.host_label())
}

/// Spread over the addresses by the Site's name, so that a reconcile that was cut off chooses the same one again.
fn public_ip(request: &PlanRequest) -> Result<String, Fault> {
    let chosen = request
        .platform
        .public_ips
        .iter()
        .min_by_key(|address| names::digest(format!("{} {address}", request.view.site)));
    chosen.cloned().ok_or_else(|| platform_lacks("spec.publicIPs"))
}

fn platform_lacks(field: &str) -> Fault {
    Fault::new(Reason::ReferenceNotFound, Detail::PlatformLacks { field: field.into() })
}
