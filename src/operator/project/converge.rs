//! Brings a namespace in line with its GspProject.

use k8s_openapi::{
    api::core::v1::{Namespace, ResourceQuota},
    jiff::Timestamp,
};
use kube::{Api, ResourceExt};
use serde_json::json;

use super::{
    Progress,
    parts::{delete, ensure, fault_of},
    pod_security, storage,
};
use crate::cluster::runtime::timed;
use crate::core::api::{Condition, Fault, GspProject, Key, MembershipSpec, Reason, Resources, names};
use crate::core::domain::project::{Objects, QUOTA, check, people};
use crate::operator::state::Controller;

pub(super) async fn converge(
    controller: &Controller,
    project: &GspProject,
    added: Option<&MembershipSpec>,
    progress: &mut Progress,
    now: Timestamp,
) -> Result<(), Fault> {
    let (Controller { context, projects, .. }, name) = (controller, project.name_any());
    let (policies, system_namespace) = (&context.policies, context.cluster.client.default_namespace());
    let live = find_namespace(controller, &name).await?;
    check(project, live.as_ref(), system_namespace)?;
    let roles = people::with_roles(&project.spec.roles, added.unwrap_or(&MembershipSpec::default()));
    let objects = Objects::of(project, &roles, live.as_ref(), (&context.world.platform().spec, system_namespace))?;
    // An admin has removed what the project left.
    if live.is_none() && project.has_ended(now) {
        return Ok(());
    }
    let is_accepted = project.status.as_ref().is_some_and(|status| {
        Some(status.observed_generation) == project.metadata.generation && Condition::holds(&status.conditions, "Ready")
    });
    if !is_accepted {
        rehearse(controller, &objects).await?;
    }

    if !project.finalizers().iter().any(|it| it == names::PROJECT_FINALIZER) {
        let finalizers = [project.finalizers(), &[names::PROJECT_FINALIZER.to_owned()]].concat();
        let added = policies.projects.set_finalizers(project, &finalizers).await;
        added.map_err(|error| Fault::transient(Reason::ApplyFailed, error.detail()).about("adding its finalizer"))?;
    }
    let enforced = pod_security::to_enforce(controller, objects.level, live.as_ref(), progress).await?;
    let mark = async || {
        let namespace = objects.namespace(enforced.as_deref(), |claim| projects.claims.get(&Key::of(claim)).is_some());
        let has_all = |live: &Namespace| {
            namespace.labels().iter().all(|(key, value)| live.labels().get(key) == Some(value))
                && namespace.annotations().iter().all(|(key, value)| live.annotations().get(key) == Some(value))
        };
        ensure(&policies.namespaces, &namespace, has_all).await
    };
    mark().await?;
    ensure(&projects.network_policies, &objects.network_policy, |live| live.spec == objects.network_policy.spec)
        .await?;
    // Claims come before the quota, which refuses them until Kubernetes has counted its use. Their faults hold up no role.
    progress.of_storage = storage::provide(controller, &name, &objects, progress).await.err();
    mark().await?;
    let quotas = &context.scheduler.quotas;
    match (&objects.quota, quotas.get(&Key::new(&name, QUOTA))) {
        (Some(quota), Some(live)) if limits_of(&live) != project.spec.quota => {
            // An apply would leave a limit that someone else has added.
            quotas.set(&live, "/spec/hard", json!(project.spec.quota)).await.map_err(|error| fault_of(quota, error))?;
        }
        (Some(quota), _) => ensure(quotas, quota, |_| true).await?,
        (None, Some(live)) if live.labels().get(names::MANAGED_BY_LABEL).is_some_and(|by| by == names::MANAGER) => {
            delete(quotas, &live).await?;
        }
        (None, _) => {}
    }
    for binding in &objects.bindings {
        projects.bind(binding).await?;
    }
    Ok(())
}

/// To take a namespace for a new one, while the watch lags, would skip the checks of an adoption.
async fn find_namespace(controller: &Controller, name: &str) -> Result<Option<Namespace>, Fault> {
    let namespaces = &controller.context.policies.namespaces;
    if let Some(known) = namespaces.named(name) {
        return Ok(Some(Namespace::clone(&known)));
    }
    let api = Api::<Namespace>::all(controller.context.cluster.client.clone());
    timed(api.get_opt(name)).await.map_err(|error| error.into_fault(format!("Namespace/{name}")))
}

fn limits_of(quota: &ResourceQuota) -> Resources {
    serde_json::from_value(json!(quota.spec)["hard"].clone()).unwrap_or_default()
}

/// Has the server check what comes from the spec, so that bad input changes nothing.
async fn rehearse(controller: &Controller, objects: &Objects) -> Result<(), Fault> {
    let Controller { context, projects, .. } = controller;
    let invalid = |fault: Fault| if fault.is_retried() { fault } else { fault.with_reason(Reason::InvalidProject) };
    let namespace = objects.namespace(None, |_| true);
    context.policies.namespaces.rehearse(&namespace).await.map_err(|error| invalid(fault_of(&namespace, error)))?;
    if let Some(mut quota) = objects.quota.clone() {
        // Its own namespace may not be there yet.
        quota.metadata.namespace = Some(context.cluster.client.default_namespace().to_owned());
        context.scheduler.quotas.rehearse(&quota).await.map_err(|error| invalid(fault_of(&quota, error)))?;
    }
    for (volume, _) in objects.datasets.iter().filter(|(it, _)| projects.volumes.get(&Key::of(it)).is_none()) {
        projects.volumes.rehearse(volume).await.map_err(|error| invalid(fault_of(volume, error)))?;
    }
    Ok(())
}
