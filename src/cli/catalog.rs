//! Reads templates and the platform with the caller's own rights.

use anyhow::{Context, bail};
use kube::{Api, Client, ResourceExt, api::ListParams};

use crate::{
    api::{Condition, GspPlatform, GspTemplate, GspTemplateRevision, did_you_mean},
    package::Package,
    params::{Identity, Language},
    sources::Project,
};

#[derive(clap::Args)]
pub struct Locale {
    /// The language of a form's labels, such as en or zh-TW
    #[arg(long, env = "LANG", default_value = "en", hide_env_values = true)]
    pub lang: String,
}

impl Locale {
    pub fn of(&self, package: &Package) -> Language {
        Language::new(&package.files, &self.lang)
    }
}

pub fn identity(client: &Client, site: &str) -> Identity {
    Identity { site_name: site.to_owned(), project_name: client.default_namespace().to_owned(), ..Identity::example() }
}

/// The given version of a template, or the one that a new Site would get.
pub async fn package(client: &Client, name: &str, version: Option<&str>) -> anyhow::Result<Package> {
    let templates = Api::<GspTemplate>::all(client.clone());
    let template = templates.get_opt(name).await?;
    let status = template.as_ref().and_then(|template| template.status.clone()).unwrap_or_default();
    let is_accepted = Condition::holds(&status.conditions, "Ready")
        && template.as_ref().and_then(|template| template.metadata.generation) == Some(status.observed_generation);
    let for_new_sites = template.as_ref().and_then(GspTemplate::version_for_new_sites).map(str::to_owned);
    let files = match (template, version.or(for_new_sites.as_deref())) {
        (Some(template), wanted) if wanted.is_none() || (is_accepted && wanted == status.version.as_deref()) => {
            template.spec.files
        }
        (_, Some(wanted)) => {
            let revisions = Api::<GspTemplateRevision>::all(client.clone()).list(&ListParams::default()).await?;
            let revision = revisions
                .into_iter()
                .find(|revision| revision.spec.template == name && revision.spec.version == wanted);
            revision.with_context(|| format!("GspTemplate {name:?} has no version {wanted}"))?.spec.files
        }
        _ => {
            let names: Vec<_> =
                templates.list_metadata(&ListParams::default()).await?.iter().map(ResourceExt::name_any).collect();
            bail!("there is no GspTemplate {name:?}{}", did_you_mean(name, names.iter().map(String::as_str)));
        }
    };
    let reading = Package::read(&files);
    reading.package.with_context(|| format!("GspTemplate {name:?} is not valid: {}", lines(&reading.findings)))
}

pub fn lines(faults: &[impl ToString]) -> String {
    faults.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n  ")
}

pub async fn project(client: &Client, owner: Option<String>) -> anyhow::Result<Project> {
    let platform = match Api::<GspPlatform>::all(client.clone()).get_opt(GspPlatform::NAME).await {
        Err(kube::Error::Api(status)) if status.code == 403 => {
            eprintln!(
                "note: you may not read the GspPlatform, so its registries, buckets and GPU names are unknown here"
            );
            None
        }
        platform => platform?,
    };
    let platform = platform.map(|platform| platform.spec).unwrap_or_default();
    Ok(Project { client: client.clone(), namespace: client.default_namespace().to_owned(), owner, platform })
}
