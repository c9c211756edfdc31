//! Shows a Site's own hidden value, once an event has recorded who asked.

use k8s_openapi::api::core::v1::Secret;
use kube::{Api, Client, ResourceExt};

use super::{Error, Member, Private, Result, given_by};
use crate::core::api::{Site, names, text_of};
use crate::core::params::canonical_name;

impl Member {
    pub async fn reveal(&self, site: &Site, parameter: &str) -> Result<String> {
        if !self.may_change(site).await? {
            return Err(Error::NotYoursToSee(Private::HiddenValues));
        }
        let (client, username) = (&self.caller.service.own, self.caller.name());
        let (name, revealable) = (
            canonical_name(parameter),
            site.status.as_ref().map(|status| status.revealable.clone()).unwrap_or_default(),
        );
        if !revealable.contains(&name) {
            return Err(Error::NotRevealable { name, others: revealable });
        }
        let value = match given_by(site).get(&name).filter(|value| !value.is_null() && *value != "") {
            Some(given) => text_of(given),
            None => from_secret(client, site, &name).await?,
        };
        self.record(site, ("Revealed", "Reveal"), &format!("`{name}` was shown to {username}")).await?;
        Ok(value)
    }
}

/// A member can name any Secret in `parametersFrom`, and must not read it that way.
pub(super) async fn from_secret(client: &Client, site: &Site, name: &str) -> Result<String> {
    let source = site.spec.parameters_from.iter().find(|source| canonical_name(&source.name) == name);
    let chosen = source.map(|source| (source.secret_key_ref.name.clone(), source.secret_key_ref.key.as_str()));
    let spare = names::spare_generated_secret(&site.name_any(), &site.spec.template_ref.name, site.owner_name());
    let has_spare = site.status.iter().flat_map(|status| &status.resources).any(|entry| entry.id.name == spare);
    let generated = if has_spare { spare } else { names::generated_secret(&site.name_any()) };
    let (secret, key) = chosen.unwrap_or((generated, name));
    let api = Api::<Secret>::namespaced(client.clone(), &site.namespace().unwrap_or_default());
    let found = if names::is_object_name(&secret) { api.get_opt(&secret).await? } else { None };
    let is_own = |found: &Secret| match source {
        None => site.has_object(found.metadata.uid.as_deref()),
        // Not one of the Site's objects either: those hold hidden values that the template does not reveal.
        Some(_) => {
            key == name
                && secret.starts_with(&super::hidden::values_secret_name(&site.name_any()))
                && found.owner_references().iter().any(|owner| Some(&owner.uid) == site.metadata.uid.as_ref())
        }
    };
    match found.filter(is_own) {
        None if source.is_some() => Err(Error::NotItsOwn { name: name.to_owned(), secret }),
        own => {
            let value = own.and_then(|own| own.data?.remove(key)).ok_or_else(|| Error::Unset(name.to_owned()))?;
            Ok(String::from_utf8_lossy(&value.0).into_owned())
        }
    }
}
