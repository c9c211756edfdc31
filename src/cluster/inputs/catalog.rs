//! The templates and their revisions, each compiled once, and the choice of a revision for a Site.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use kube::{Client, ResourceExt};
use parking_lot::Mutex;

use crate::cluster::runtime::{Store, Subscriptions, Topic, View};
use crate::core::api::{
    Condition, Detail, Diagnostic, Fault, Files, GspTemplate, GspTemplateRevision, Module, Place, ReachableFrom,
    Reason, Site, names,
};
use crate::core::domain::{Blocked, check_namespace, versions};
use crate::core::lint::lint;
use crate::core::package::{Package, Reading, compare_versions, normalized};

type Compiled = Arc<OnceLock<Result<Arc<Package>, Fault>>>;

/// What lint made of a template's files.
#[derive(Default)]
pub struct Linted {
    pub digest: String,
    pub accepted: Option<(String, Module)>,
    pub findings: Vec<Diagnostic>,
}

impl Linted {
    pub fn of(files: &Files) -> Self {
        let Reading { package, findings } = lint(files);
        let digest = names::digest(serde_json::json!(normalized(files)).to_string());
        Self { digest, accepted: package.map(|package| (package.metadata.version, package.metadata.module)), findings }
    }
}

pub struct Catalog {
    pub templates: Store<GspTemplate>,
    pub revisions: Store<GspTemplateRevision>,
    /// By the revision's name, which is a digest of its files.
    compiled: Mutex<HashMap<String, Compiled>>,
    /// By the template's name, with the UID and generation that were judged.
    verdicts: Mutex<HashMap<String, (Topic, Arc<Linted>)>>,
    /// A digest of what each template's Sites were last woken for.
    announced: Mutex<HashMap<String, Topic>>,
}

impl Catalog {
    pub fn new(client: &Client) -> Self {
        Self {
            templates: Store::new(client),
            revisions: Store::new(client),
            compiled: Mutex::default(),
            verdicts: Mutex::default(),
            announced: Mutex::default(),
        }
    }

    pub async fn synced(&self) {
        tokio::join!(self.templates.synced(), self.revisions.synced());
    }

    pub fn topic(template: &str) -> Topic {
        Topic::new(("template", template))
    }

    /// Wakes the template's Sites, unless only its counts have changed: those change because of them.
    pub fn announce(&self, name: &str, subscriptions: &Subscriptions) {
        let template = self.templates.named(name);
        let status = template.as_ref().and_then(|template| template.status.as_ref());
        let state = Topic::new((
            template.as_ref().map(|template| (template.uid(), template.metadata.generation)),
            status.map(|status| {
                (
                    &status.version,
                    Condition::ready_among(&status.conditions)
                        .filter(|ready| ready.status != "True")
                        .map(|ready| &ready.message),
                )
            }),
            self.revisions_of(name).iter().map(|revision| revision.name_any()).collect::<Vec<_>>(),
        ));
        let before = self.announced.lock().insert(name.to_owned(), state);
        if before != Some(state) {
            self.compiled.lock().retain(|revision, _| self.revisions.named(revision).is_some());
            self.verdicts.lock().retain(|template, _| self.templates.named(template).is_some());
            subscriptions.notify(Self::topic(name));
        }
    }

    pub async fn verdict(&self, template: &Arc<GspTemplate>) -> Arc<Linted> {
        let edition = Topic::new((template.uid(), template.metadata.generation));
        if let Some((_, verdict)) =
            self.verdicts.lock().get(&template.name_any()).filter(|(judged, _)| *judged == edition)
        {
            return verdict.clone();
        }
        let linted = template.clone();
        let judge = move || Linted::of(&linted.spec.files);
        let failed = |error| Linted {
            findings: vec![Place::file("package").error(format!("it cannot be checked: {error}"))],
            ..Linted::default()
        };
        let verdict = Arc::new(tokio::task::spawn_blocking(judge).await.unwrap_or_else(failed));
        self.verdicts.lock().insert(template.name_any(), (edition, verdict.clone()));
        verdict
    }

    /// Oldest version first.
    pub fn revisions_of(&self, template: &str) -> Vec<Arc<GspTemplateRevision>> {
        let mut revisions = self.revisions.all(|revision| revision.spec.template == template);
        revisions.sort_by(|left, right| compare_versions(&left.spec.version, &right.spec.version));
        revisions
    }

    /// The version that the Site should end up on, and its template if that still exists.
    pub async fn wanted_version(
        &self,
        site: &Site,
        running: Option<&str>,
        view: View<'_>,
    ) -> Result<(Option<Arc<GspTemplate>>, String), Blocked> {
        let name = &site.spec.template_ref.name;
        view.subscribe(Self::topic(name));
        let template = self.templates.named(name);
        if let Some(template) = template.as_ref().filter(|template| template.spec.namespace_selector.is_some()) {
            let namespace = view.facts(("", "Namespace"), view.namespace()).await?;
            let labels =
                namespace.and_then(|namespace| serde_json::from_value(namespace["metadata"]["labels"].clone()).ok());
            check_namespace(template, &labels.unwrap_or_default())?;
        }
        let version = versions::wanted(site, template.as_deref(), running)?.to_owned();
        Ok((template, version))
    }

    /// The account that the Site's objects are written as.
    pub fn service_account(&self, site: &Site) -> Option<String> {
        match self.templates.named(&site.spec.template_ref.name) {
            Some(template) => template.spec.service_account_name.clone(),
            // Kept in the status, so that deleting the template does not hand its Sites the operator's own rights.
            None => site.status.as_ref()?.service_account_name.clone(),
        }
    }

    /// Kept in the status too, so that deleting the template opens none of its Sites.
    pub fn reachable_from(&self, site: &Site) -> Option<ReachableFrom> {
        match self.templates.named(&site.spec.template_ref.name) {
            Some(template) => template.spec.reachable_from,
            None => site.status.as_ref()?.reachable_from,
        }
    }

    pub fn package(&self, template: &str, version: &str) -> Result<Arc<Package>, Fault> {
        let revisions = self.revisions_of(template);
        if let Some(revision) = revisions.iter().find(|revision| revision.spec.version == version) {
            return self.compile(revision);
        }
        let kept = revisions.iter().map(|revision| revision.spec.version.clone()).collect();
        let is_accepted = self.templates.named(template).is_some_and(|it| it.accepted_version() == Some(version));
        let reason = if is_accepted { Reason::TemplateNotReady } else { Reason::TemplateNotFound };
        Err(Fault::new(
            reason,
            Detail::NoSuchVersion { template: template.to_owned(), version: version.to_owned(), kept },
        ))
    }

    /// That of the version which the Site runs, or else will start on.
    pub fn package_of(&self, site: &Site) -> Option<Arc<Package>> {
        let (name, pin) = (&site.spec.template_ref.name, site.spec.template_ref.version.as_deref());
        let of = |version: &str| self.package(name, version).ok();
        let newest = || of(self.templates.named(name)?.version_for_new_sites()?);
        site.running_version().and_then(of).or_else(|| pin.and_then(of)).or_else(newest)
    }

    fn compile(&self, revision: &GspTemplateRevision) -> Result<Arc<Package>, Fault> {
        let compiled = self.compiled.lock().entry(revision.name_any()).or_default().clone();
        let compile = || {
            tracing::debug!(revision = revision.name_any(), "compiling");
            let reading = Package::read(&revision.spec.files);
            reading.package.map(Arc::new).ok_or_else(|| Fault::all(Reason::RenderFailed, reading.findings))
        };
        compiled.get_or_init(compile).clone()
    }
}
