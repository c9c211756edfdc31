//! A Site that `gsp create` is about to make, with its hidden values apart.

use anyhow::{Context, anyhow};
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, Client, Resource, ResourceExt, api::PostParams};
use serde_json::json;

use super::{catalog, output};
use crate::{
    api::{Json, JsonMap, Site},
    member,
    package::Package,
    preview::Previewer,
};

pub struct NewSite {
    pub site: Site,
    pub hidden: JsonMap,
}

pub fn set_parameters(site: &mut Site, values: &JsonMap) {
    site.spec.parameters = serde_json::value::to_raw_value(values).ok();
}

impl NewSite {
    /// It fails with every value that does not fit, as far as the package alone can tell.
    pub fn new(
        client: &Client,
        (template, package): (&str, &Package),
        name: &str,
        owner: &Json,
        values: &JsonMap,
    ) -> Result<Self, Vec<String>> {
        let identity = catalog::identity(client, name);
        let schema = package.schema(&identity).map_err(|faults| vec![catalog::lines(&faults)])?;
        let accepted = schema.accept(values, &identity);
        if !accepted.faults.is_empty() {
            return Err(accepted.faults.iter().map(ToString::to_string).collect());
        }
        let given = accepted.values.into_iter().filter(|(name, _)| values.contains_key(name));
        let (hidden, shown): (JsonMap, JsonMap) =
            given.partition(|(name, value)| member::is_secret_value(&schema, name, value));
        let spec = json!({"templateRef": {"name": template}, "owner": owner, "parameters": shown});
        let mut site =
            Site::new(name, serde_json::from_str(&spec.to_string()).map_err(|error| vec![error.to_string()])?);
        site.metadata.namespace = Some(identity.project_name);
        Ok(Self { site, hidden })
    }

    fn with_hidden_values(&self) -> Site {
        let mut site = self.site.clone();
        let values = site.spec.parameters().unwrap_or_default().into_iter().chain(self.hidden.clone()).collect();
        set_parameters(&mut site, &values);
        site
    }

    /// What the operator would hold against it, as far as the caller may look.
    pub async fn faults(&self, previewer: &Previewer, package: &Package) -> Vec<String> {
        match Box::pin(previewer.check(&self.with_hidden_values(), None, package, Vec::new())).await {
            Ok(checked) => checked.faults.iter().map(ToString::to_string).collect(),
            Err(fault) => vec![fault.to_string()],
        }
    }

    /// Whether the API server lets the caller make this very Site.
    pub async fn try_out(&self, client: &Client) -> Result<(), String> {
        let tried = Api::default_namespaced(client.clone())
            .create(&PostParams { dry_run: true, field_manager: None }, &self.site)
            .await;
        tried.map(drop).map_err(|error| output::explained(&anyhow!(error)))
    }

    fn secret(&self) -> Secret {
        member::values_secret(member::values_secret_name(&self.site.name_any()), self.site.owner_name(), &self.hidden)
    }

    /// Whether its hidden values must go in the Site, because the caller may not make a Secret.
    pub async fn shows_hidden_values(&self, client: &Client) -> anyhow::Result<bool> {
        if self.hidden.is_empty() {
            return Ok(false);
        }
        match Api::default_namespaced(client.clone())
            .create(&PostParams { dry_run: true, field_manager: None }, &self.secret())
            .await
        {
            Err(kube::Error::Api(status)) if status.code == 403 => Ok(true),
            tried => Ok(tried.map(|_| false)?),
        }
    }

    pub async fn create(&self, client: &Client, shows_hidden_values: bool) -> anyhow::Result<Site> {
        let sites = Api::<Site>::default_namespaced(client.clone());
        if shows_hidden_values || self.hidden.is_empty() {
            return Ok(sites.create(&PostParams::default(), &self.with_hidden_values()).await?);
        }
        let (mut site, mut secret) = (self.site.clone(), self.secret());
        site.spec.parameters_from = serde_json::from_value(
            self.hidden.keys().map(|key| member::parameter_from(&secret.name_any(), key)).collect(),
        )?;
        let site = sites.create(&PostParams::default(), &site).await?;
        secret.metadata.owner_references = site.owner_ref(&()).map(|owner| vec![owner]);
        let made = Api::default_namespaced(client.clone()).create(&PostParams::default(), &secret).await;
        made.map(|_| site).context("the Site is made, but not the Secret of its hidden values")
    }
}

pub const SHOWS_HIDDEN_VALUES: &str =
    "you may not make Secrets, so the hidden values go in the Site, where its readers see them";
