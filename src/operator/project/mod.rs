//! Reconciles all that belongs to one namespace as a project: its GspProject, its GspMembership and the portal's rights.

mod converge;
mod membership;
mod parts;
mod pod_security;
mod storage;

use std::{sync::Arc, time::Duration};

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
pub use parts::Projects;
use serde_json::json;

use super::{events, state::Controller};
use crate::cluster::runtime::{Action, RequestError};
use crate::core::api::{
    Detail, Fault, GspProject, Key, Mask, Message, ProjectStatus, Reason, Role, Standing, Success, names,
};
use crate::core::domain::notice::{News, Notice};
use crate::core::domain::{
    deadline::stored,
    project::{ENFORCE_LABEL, Marks, PORTAL_BINDING, QUOTA, Stage, Warnings, portal_binding},
};

/// What the chart has given the operator rights for.
#[derive(Clone, clap::Args)]
pub struct Features {
    /// Make the namespaces, bindings and volumes of GspProjects
    #[arg(long, env = "GSP_PROJECTS")]
    pub projects: bool,
    /// Give the portal its rights in each project
    #[arg(long, env = "GSP_BIND_PORTAL")]
    pub bind_portal: bool,
    /// The operator's own image, which erases the files of removed people and ended projects
    #[arg(long, value_name = "IMAGE", env = "GSP_IMAGE")]
    pub image: Option<String>,
}

/// What the steps have found, beside a fault that ends them.
#[derive(Default)]
struct Progress {
    notes: Vec<Message>,
    of_storage: Option<Fault>,
    /// For what no watch tells of.
    again: Option<Duration>,
}

impl Progress {
    fn look_again(&mut self, delay: Duration) {
        self.again = Some(self.again.map_or(delay, |sooner| sooner.min(delay)));
    }
}

pub async fn reconcile(controller: Arc<Controller>, key: Key) -> Action {
    let (context, name) = (&controller.context, &*key.name);
    let what_sites_go_by = || {
        let namespace = context.policies.namespaces.named(name).map(|it| (Marks::of(&it), it.labels().clone()));
        (namespace, context.scheduler.quotas.get(&Key::new(name, QUOTA)).map(|quota| quota.spec.clone()))
    };
    let before = what_sites_go_by();
    let action = carry_out(&controller, name).await;
    // A watch takes the echo of our own write for no news.
    if what_sites_go_by() != before {
        controller.wake_sites_in(name);
        context.scheduler.reconsider(Some(name));
    }
    action
}

async fn carry_out(controller: &Controller, name: &str) -> Action {
    let (mut progress, now) = (Progress::default(), Timestamp::now());
    let (project, added) =
        (controller.context.policies.projects.named(name), controller.context.policies.membership_in(name));
    let outcome = match &project {
        None => Ok(()),
        Some(_) if !controller.projects.features.projects => {
            let cure = "the operator has no rights to make or end projects; set the chart's projects.enabled";
            Err(Fault::new(Reason::ModuleDisabled, cure))
        }
        Some(project) if project.metadata.deletion_timestamp.is_some() => end(controller, project).await,
        Some(project) => {
            converge::converge(controller, project, added.as_ref().map(|it| &it.spec), &mut progress, now).await
        }
    };
    let of_membership = membership::reconcile(controller, name, added, outcome.is_ok(), &mut progress, now).await;
    let outcome = outcome.and(progress.of_storage.take().map_or(Ok(()), Err)).and(bind_portal(controller, name).await);
    let mut outcomes = vec![of_membership];
    if let Some(project) = project.filter(|it| it.metadata.deletion_timestamp.is_none() || outcome.is_err()) {
        let fault = outcome.as_ref().err();
        let published = publish(controller, &project, fault, &mut progress, now).await;
        outcomes.push(published.map_err(|error| error.into_fault("writing the status").retried()));
    }
    match outcomes.into_iter().chain([outcome]).filter_map(Result::err).find(Fault::is_retried) {
        Some(fault) => {
            tracing::warn!(project = name, %fault, "trying again");
            Action::WithBackoff
        }
        None => progress.again.map_or(Action::OnChange, Action::After),
    }
}

/// Marks the namespace, which stops its Sites, and takes the roles away. All else stays.
async fn end(controller: &Controller, project: &GspProject) -> Result<(), Fault> {
    let (policies, name) = (&controller.context.policies, project.name_any());
    let mut finalizers = project.finalizers().to_vec();
    // One that was refused has never had its namespace.
    if finalizers.extract_if(.., |it| it == names::PROJECT_FINALIZER).count() == 0 {
        return Ok(());
    }
    let failed = |error: RequestError| error.into_fault("ending the project").retried();
    if let Some(namespace) = policies.namespaces.named(&name).filter(|it| Marks::of(it).stage == Some(Stage::Managed)) {
        let now = stored(Timestamp::now()).0;
        let ended_at = Marks::of(&namespace).ends_at.map_or(now, |end| end.min(now));
        let marks = json!({"labels": {names::PROJECT_LABEL: Stage::Ended.label()}, "annotations": {names::ENDED_AT: ended_at.to_string()}});
        policies.namespaces.merge(&namespace, json!({"metadata": marks})).await.map_err(failed)?;
    }
    for role in Role::ALL {
        controller.projects.unbind(&Key::new(&name, &role.binding())).await?;
    }
    policies.projects.set_finalizers(project, &finalizers).await.map_err(failed)
}

async fn bind_portal(controller: &Controller, name: &str) -> Result<(), Fault> {
    let Controller { context, projects, .. } = controller;
    let namespace = context.policies.namespaces.named(name).filter(|it| it.metadata.deletion_timestamp.is_none());
    let Some(namespace) = namespace.filter(|_| projects.features.bind_portal) else { return Ok(()) };
    match portal_binding(&namespace, context.cluster.client.default_namespace()) {
        Some(binding) => projects.bind(&binding).await,
        None => projects.unbind(&Key::new(name, PORTAL_BINDING)).await,
    }
}

async fn publish(
    controller: &Controller,
    project: &GspProject,
    fault: Option<&Fault>,
    progress: &mut Progress,
    now: Timestamp,
) -> Result<(), RequestError> {
    let (context, name, mask) = (&controller.context, project.name_any(), Mask::default());
    let (before, generation) = (project.status.clone().unwrap_or_default(), project.metadata.generation.unwrap_or(0));
    let end = project.end();
    let warnings = Warnings::of(end, now);
    let warning = warnings.due.and(end).map(|at| Detail::ProjectEnds { at });
    if let Some(delay) = warnings.next.and_then(|at| at.duration_since(now).try_into().ok()) {
        progress.look_again(delay);
    }
    let mut standing = match fault {
        Some(fault) => fault.into(),
        None if end.is_some_and(|end| end <= now) => {
            Standing::ready(Success::Ended, "the project has ended: no Site runs, and its data stays")
        }
        None => Standing::ready(Success::Ready, "the project is ready"),
    };
    standing.messages.extend(progress.notes.drain(..).chain(warning.clone().map(Message::from)));

    let (roles, namespace) = (controller.projects.bound_in(&name), context.policies.namespaces.named(&name));
    let quota = context.scheduler.quotas.get(&Key::new(&name, QUOTA));
    let used = quota.and_then(|quota| serde_json::from_value(json!(quota.status.as_ref()?.used)).ok());
    let status = ProjectStatus {
        observed_generation: generation,
        people: Role::ALL.iter().map(|&role| roles.of(role).users.len()).sum::<usize>().try_into().unwrap_or(u32::MAX),
        roles,
        used: used.unwrap_or_default(),
        pod_security: namespace.and_then(|namespace| namespace.labels().get(ENFORCE_LABEL).cloned()),
        warned_at: warnings.due.map(stored),
        conditions: standing.conditions(generation, &before.conditions, &mask, now),
    };
    if status == before {
        return Ok(());
    }
    let client = &context.cluster.client;
    context.policies.projects.write_status(project, &status).await?;
    events::announce(client, project, &before.conditions, &status.conditions, &mask).await;
    if let Some(warning) = warning.filter(|_| status.warned_at != before.warned_at) {
        events::publish(client, project, "Warning", "EndsSoon", &warning.to_string()).await;
        let people = [&status.roles.admins.users[..], &status.roles.members.users].concat();
        let notice =
            end.map(|at| Notice { project: name, site: None, owner: None, run: None, news: News::ProjectEnds { at } });
        notice.inspect(|notice| controller.tell(&people, notice));
    }
    Ok(())
}
