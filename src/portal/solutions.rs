//! The templates that a project may use, and their forms' live options.

use std::{collections::BTreeMap, sync::Arc};

use axum::http::StatusCode;
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, ResourceExt};

use super::{
    caller::Reviewed,
    problem::{Outcome, Problem},
};
use crate::{
    api::{Entry, GspPlatform, GspTemplate, Site},
    domain::check_namespace,
    package::Package,
    params::{Identity, Language, Schema, Source},
    sources::{Listings, Project},
};

pub struct Solution {
    pub name: String,
    pub package: Arc<Package>,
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

    pub fn schema(&self, project: &str, site: &str) -> Outcome<Arc<Schema>> {
        let identity = Identity { site_name: site.into(), project_name: project.into(), ..Identity::example() };
        self.package.schema(&identity).map_err(Problem::of_values)
    }
}

impl Reviewed<'_> {
    /// Nothing on a laptop whose account is a member's. The operator still decides.
    pub async fn project_labels(self) -> Outcome<Option<BTreeMap<String, String>>> {
        match Api::<Namespace>::all(self.portal.own.clone()).get_metadata_opt(&self.member.project).await {
            Err(kube::Error::Api(status)) if status.code == 403 => Ok(None),
            namespace => Ok(Some(namespace?.and_then(|namespace| namespace.metadata.labels).unwrap_or_default())),
        }
    }

    pub async fn solutions(self) -> Outcome<Vec<Solution>> {
        let catalog = self.portal.catalog().await;
        let templates = catalog.templates.all(|_| true);
        let has_selector = templates.iter().any(|template| template.spec.namespace_selector.is_some());
        let labels = if has_selector { self.project_labels().await? } else { None };
        let is_allowed = |template: &&Arc<GspTemplate>| {
            labels.as_ref().is_none_or(|labels| check_namespace(template, labels).is_ok())
        };
        let solution = |template: &Arc<GspTemplate>| {
            let (name, version) = (template.name_any(), template.version_for_new_sites()?);
            Some(Solution { package: catalog.package(&name, version).ok()?, name })
        };
        Ok(templates.iter().filter(is_allowed).filter_map(solution).collect())
    }

    pub async fn solution(self, name: &str) -> Outcome<Solution> {
        let found = self.solutions().await?.into_iter().find(|solution| solution.name == name);
        found.ok_or_else(|| {
            Problem::not_found(format!("solution {name:?} that this project may use"))
                .in_chinese(format!("這個專案沒有可用的方案「{name}」。"))
        })
    }

    /// In the version that the Site runs, or is about to.
    pub async fn running_solution(self, site: &Site) -> Option<Solution> {
        self.solution_at(site, site.running_version().or(site.spec.template_ref.version.as_deref())).await
    }

    /// In the version that new values must fit: for a Site that is held back, the one that it waits to move to.
    pub async fn solution_to_edit(self, site: &Site) -> Outcome<Solution> {
        let held = site.status.as_ref().and_then(|status| status.held_back.as_ref()).map(|held| held.version.as_str());
        let version = site.spec.template_ref.version.as_deref().or(held).or(site.running_version());
        let message = "the Site's template is absent or not ready, so its values cannot be checked";
        self.solution_at(site, version).await.ok_or_else(|| {
            Problem::said(StatusCode::CONFLICT, message, "服務的範本不存在或尚未就緒，因此無法檢查設定。")
        })
    }

    async fn solution_at(self, site: &Site, version: Option<&str>) -> Option<Solution> {
        let (catalog, name) = (self.portal.catalog().await, site.spec.template_ref.name.clone());
        let current = || catalog.templates.named(&name)?.version_for_new_sites().map(str::to_owned);
        let package = catalog.package(&name, &version.map(str::to_owned).or_else(current)?).ok()?;
        Some(Solution { name, package })
    }

    pub async fn project(self) -> Outcome<Project> {
        let client = self.portal.own.clone();
        let platform = Api::<GspPlatform>::all(client.clone()).get_opt(GspPlatform::NAME).await?;
        Ok(Project {
            client,
            namespace: self.member.project.clone(),
            owner: self.member.caller.user.username.clone(),
            platform: platform.map(|platform| platform.spec).unwrap_or_default(),
        })
    }

    /// For a new Site of the caller's, or for a stored one, which may use what is its own owner's.
    pub async fn listings(self, schema: &Schema, stored: Option<&Site>) -> Outcome<Listings> {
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
