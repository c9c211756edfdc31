//! The templates that a project may use, and their forms' live options.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client, ResourceExt, api::ListParams};

use super::{Error, Result, Reviewed};
use crate::cluster::sources::{Listings, Project, Unlisted};
use crate::core::api::{
    Condition, Entry, GspPlatform, GspTemplate, GspTemplateRevision, Message, Site, SiteDefaults, did_you_mean,
};
use crate::core::domain::check_namespace;
use crate::core::package::Package;
use crate::core::params::{Identity, Language, Schema, Source};

pub struct Solution {
    pub name: String,
    pub package: Arc<Package>,
    /// It is only for some projects, and this one's labels could not be read.
    pub may_be_barred: bool,
    /// Only `solution` fills these in.
    pub defaults: SiteDefaults,
}

/// From the API server: the given version of a template, or the one that a new Site would get.
pub async fn fetch_package(client: &Client, name: &str, version: Option<&str>) -> Result<Package> {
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
            let revision = revisions.into_iter().find(|it| it.spec.template == name && it.spec.version == wanted);
            revision
                .ok_or_else(|| Error::TemplateUnusable(format!("GspTemplate {name:?} has no version {wanted}")))?
                .spec
                .files
        }
        _ => {
            let names: Vec<_> =
                templates.list_metadata(&ListParams::default()).await?.iter().map(ResourceExt::name_any).collect();
            return Err(Error::NoSolution {
                name: name.to_owned(),
                hint: did_you_mean(name, names.iter().map(String::as_str)),
            });
        }
    };
    let reading = Package::read(&files);
    let findings = || Message::join(&reading.findings.iter().cloned().map(Into::into).collect::<Vec<_>>(), "\n  ");
    let invalid = Error::TemplateUnusable(format!("GspTemplate {name:?} is not valid: {}", findings()));
    reading.package.ok_or(invalid)
}

impl Solution {
    pub fn language(&self, locale: &str) -> Language {
        Language::new(&self.package.files, locale)
    }

    /// The title, description and category.
    pub fn words(&self, locale: &str) -> [String; 3] {
        let (language, about) = (self.language(locale), &self.package.metadata.about);
        let title = if about.title.is_empty() { &self.name } else { &about.title };
        [title, &about.description, &about.category].map(|text| language.translate(text))
    }

    pub fn schema(&self, project: &str, site: &str) -> Result<Arc<Schema>> {
        let identity = Identity { site_name: site.into(), project_name: project.into(), ..Identity::example() };
        self.package.schema(&identity).map_err(Error::of_values)
    }
}

impl Reviewed<'_> {
    /// Nothing if the service's account is a member's. The operator still decides.
    pub async fn project_labels(self) -> Result<Option<BTreeMap<String, String>>> {
        match Api::<Namespace>::all(self.service.own.clone()).get_metadata_opt(&self.member.project).await {
            Err(kube::Error::Api(status)) if status.code == 403 => Ok(None),
            namespace => Ok(Some(namespace?.and_then(|namespace| namespace.metadata.labels).unwrap_or_default())),
        }
    }

    /// For the portal, which watches the templates.
    pub async fn solutions(self) -> Result<Vec<Solution>> {
        let catalog = &self.service.catalog;
        catalog.synced().await;
        let templates = catalog.templates.all(|_| true);
        let has_selector = templates.iter().any(|template| template.spec.namespace_selector.is_some());
        let labels = if has_selector { self.project_labels().await? } else { None };
        let is_allowed =
            |template: &&Arc<GspTemplate>| labels.as_ref().is_none_or(|it| check_namespace(template, it).is_ok());
        let solution = |template: &Arc<GspTemplate>| {
            let (name, version) = (template.name_any(), template.version_for_new_sites()?);
            Some(Solution {
                package: catalog.package(&name, version).ok()?,
                name,
                may_be_barred: false,
                defaults: SiteDefaults::default(),
            })
        };
        Ok(templates.iter().filter(is_allowed).filter_map(solution).collect())
    }

    pub async fn solution(self, name: &str) -> Result<Solution> {
        let absent = |hint| Error::NoSolution { name: name.to_owned(), hint };
        let template = if self.service.is_command {
            Api::<GspTemplate>::all(self.service.own.clone()).get_opt(name).await?.map(Arc::new)
        } else {
            self.service.catalog.synced().await;
            self.service.catalog.templates.named(name)
        };
        let mut solution = match self.solution_at(name, None).await {
            Err(Error::TemplateUnusable(_)) if !self.service.is_command => return Err(absent(String::new())),
            solution => solution?,
        };
        solution.defaults = template.as_ref().and_then(|it| it.spec.site_defaults.clone()).unwrap_or_default();
        if let Some(template) = template.filter(|template| template.spec.namespace_selector.is_some()) {
            match self.project_labels().await? {
                Some(labels) => check_namespace(&template, &labels).map_err(|_| absent(String::new()))?,
                None => solution.may_be_barred = true,
            }
        }
        Ok(solution)
    }

    /// In the version that the Site runs, or is about to.
    pub async fn running_solution(self, site: &Site) -> Option<Solution> {
        self.solution_at(
            &site.spec.template_ref.name,
            site.running_version().or(site.spec.template_ref.version.as_deref()),
        )
        .await
        .ok()
    }

    /// In the version that new values must fit: for a Site that is held back, the one that it waits to move to.
    pub async fn solution_to_edit(self, site: &Site) -> Result<Solution> {
        let held = site.status.as_ref().and_then(|status| status.held_back.as_ref()).map(|held| held.version.as_str());
        let version = site.spec.template_ref.version.as_deref().or(held).or(site.running_version());
        self.solution_at(&site.spec.template_ref.name, version).await
    }

    /// With no version, the one that a new Site would get.
    pub async fn solution_at(self, name: &str, version: Option<&str>) -> Result<Solution> {
        let catalog = &self.service.catalog;
        let package = if self.service.is_command {
            Arc::new(fetch_package(&self.service.own, name, version).await?)
        } else {
            catalog.synced().await;
            let template = catalog.templates.named(name);
            let version = version.or_else(|| template.as_ref()?.version_for_new_sites());
            let version =
                version.ok_or_else(|| Error::TemplateUnusable("it is absent, or has no version yet".into()))?;
            catalog.package(name, version).map_err(|fault| Error::TemplateUnusable(fault.to_string()))?
        };
        Ok(Solution { name: name.to_owned(), package, may_be_barred: false, defaults: SiteDefaults::default() })
    }

    pub async fn project(self) -> Result<Project> {
        let client = self.service.own.clone();
        let platform = match Api::<GspPlatform>::all(client.clone()).get_opt(GspPlatform::NAME).await {
            Err(kube::Error::Api(status)) if status.code == 403 => None,
            platform => platform?,
        };
        Ok(Project {
            client,
            namespace: self.member.project.clone(),
            owner: self.member.caller.user.username.clone(),
            platform: platform.map(|platform| platform.spec).unwrap_or_default(),
        })
    }

    /// The listings for a program, to which a form that lacks some of its choices for now is of no use.
    pub async fn whole_listings(self, schema: &Schema) -> Result<Listings> {
        let listings = self.listings(schema, None).await?;
        match listings.unlisted.iter().find(|(_, why)| matches!(why, Unlisted::Unavailable(_))) {
            Some((name, why)) => {
                Err(Error::Unavailable(format!("parameter `{name}`: its choices are unavailable: {why}")))
            }
            None => Ok(listings),
        }
    }

    /// For a new Site of the caller's, or for a stored one, which may use what is its own owner's.
    pub async fn listings(self, schema: &Schema, stored: Option<&Site>) -> Result<Listings> {
        let project = self.project().await?;
        let owner = stored.map_or(project.owner, |site| site.owner_name().map(str::to_owned));
        let mut listings = Project { owner, ..project }.listings(schema).await;
        // A Site's own objects come and go with its values.
        let own = stored.iter().flat_map(|site| &site.status).flat_map(|status| &status.resources);
        for (parameter, choices) in &mut listings.options {
            let parameter = &schema.parameters[parameter];
            let is_of_kind = |entry: &&Entry| match parameter.source() {
                Some(Source::Secrets | Source::PullSecrets) => entry.id.kind == "Secret",
                Some(Source::Claims) => entry.id.kind == "PersistentVolumeClaim",
                Some(Source::Objects) => {
                    parameter.listed.iter().any(|kind| kind.split('.').next() == Some(&entry.id.kind))
                }
                _ => false,
            };
            let itself = stored.filter(|_| parameter.source() == Some(Source::Sites)).map(ResourceExt::name_any);
            let own: Vec<_> = own.clone().filter(is_of_kind).map(|entry| entry.id.name.clone()).chain(itself).collect();
            choices.retain(|choice| !own.contains(&choice.value));
        }
        Ok(listings)
    }
}
