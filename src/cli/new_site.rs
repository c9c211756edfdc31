//! A Site that `gsp create` is about to make, with its hidden values apart.

use anyhow::Context;
use k8s_openapi::api::core::v1::Secret;
use kube::{Api, Client, Config, Resource, ResourceExt, api::PostParams};
use serde_json::json;
use tokio::sync::OnceCell;

use super::{catalog, through_portal::PortalClient};
use crate::{
    api::{Json, JsonMap, Site, names},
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
            Ok(checked) => {
                for why in &checked.unchecked {
                    eprintln!(
                        "warning: not everything could be checked: {}",
                        super::output::printable(&why.to_string())
                    );
                }
                checked.faults.iter().map(ToString::to_string).collect()
            }
            Err(fault) => vec![fault.to_string()],
        }
    }

    fn secret(&self) -> Secret {
        member::values_secret(member::values_secret_name(&self.site.name_any()), self.site.owner_name(), &self.hidden)
    }

    /// As the portal's API takes it.
    fn request(&self) -> Json {
        let (site, owner) = (self.with_hidden_values(), json!(self.site.spec.owner));
        json!({
            "name": site.name_any(),
            "solution": site.spec.template_ref.name,
            "parameters": site.spec.parameters,
            "owner": owner["username"],
            "ownerId": owner["id"],
            "group": site.labels().get(names::GROUP_LABEL),
        })
    }
}

/// Makes Sites with the caller's own rights, or through the portal if those do not reach the Secret of hidden values.
pub struct Creator {
    pub client: Client,
    config: Config,
    portal: OnceCell<PortalClient>,
}

impl Creator {
    pub fn new(config: Config) -> anyhow::Result<Self> {
        Ok(Self { client: Client::try_from(config.clone())?, config, portal: OnceCell::new() })
    }

    pub async fn create(&self, new: &NewSite, dry_run: bool) -> anyhow::Result<()> {
        let (sites, secrets) =
            (Api::<Site>::default_namespaced(self.client.clone()), Api::default_namespaced(self.client.clone()));
        let (mut site, mut secret) = (new.site.clone(), new.secret());
        if !new.hidden.is_empty() {
            match secrets.create(&PostParams { dry_run: true, field_manager: None }, &secret).await {
                Err(kube::Error::Api(status)) if status.code == 403 => return self.ask_portal(new, dry_run).await,
                tried => drop(tried?),
            }
        }
        site.spec.parameters_from = serde_json::from_value(
            new.hidden.keys().map(|key| member::parameter_from(&secret.name_any(), key)).collect(),
        )?;
        let site = sites.create(&PostParams { dry_run, field_manager: None }, &site).await?;
        if !dry_run && !new.hidden.is_empty() {
            secret.metadata.owner_references = site.owner_ref(&()).map(|owner| vec![owner]);
            let made = secrets.create(&PostParams::default(), &secret).await;
            made.context("the Site is made, but not the Secret of its hidden values")?;
        }
        Ok(())
    }

    async fn ask_portal(&self, new: &NewSite, dry_run: bool) -> anyhow::Result<()> {
        let portal = self.portal.get_or_try_init(|| PortalClient::find(&self.config)).await.with_context(|| {
            let names: Vec<_> = new.hidden.keys().map(|name| format!("`{name}`")).collect();
            format!(
                "the whole project would read {} in the Site; leave it out, or have someone who may make Secrets run \
                 this with --owner. The portal cannot keep it",
                names.join(" and ")
            )
        })?;
        let path = format!("/api/v1/projects/{}/sites?dryRun={dry_run}", self.config.default_namespace);
        portal.send_json("POST", &path, Some(&new.request())).await.map(drop)
    }
}
