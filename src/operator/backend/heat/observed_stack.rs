//! Finds a Site's stack, and keeps the record and the finalizer that lead back to it.

use std::{sync::Arc, time::Duration};

use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;

use super::{
    cache::Cache,
    messages::{fault, stack_id, waiting},
    tags,
};
use crate::cluster::runtime::Topic;
use crate::cluster::sources::{
    Unlisted,
    offers::OPENSTACK_CREDENTIALS,
    openstack::{
        Cloud,
        heat::{LONGEST_WRITE, LiveStack},
    },
};
use crate::core::api::{JsonMap, Reason, Site, StackResource, StackStatus, names};
use crate::core::domain::{Blocked, Fact};
use crate::operator::backend::run::Run;

/// Heat may answer a request before the stack shows it.
const TAKES_EFFECT: Duration = Duration::from_secs(10);

/// What the cloud holds under the name of the Site's stack.
#[derive(Clone)]
pub struct ObservedStack {
    pub cloud: Arc<Cloud>,
    pub own: Option<LiveStack>,
    pub is_name_taken: bool,
    /// What the status should say of it.
    pub record: Option<StackStatus>,
}

pub fn fingerprint(stack: Option<&LiveStack>) -> Topic {
    Topic::new(stack.map(|stack| (&stack.id, &stack.state, stack.tags())))
}

/// Notified when a stack of the namespace gives back some of OpenStack's limits.
pub fn quota_freed(namespace: &str) -> Topic {
    Topic::new(("quota for stacks", namespace))
}

/// For a Site whose status was lost, when its stack may not have been.
pub fn recover_record(run: &mut Run) {
    let has_lost_status = run.site.has_finalizer(names::STACK_FINALIZER) && run.site.ready_condition().is_none();
    if run.status.stack.is_none() && (run.restored || has_lost_status) {
        run.status.record(Fact::Stack(Some(StackStatus { name: stack_id(run).name, ..StackStatus::default() })));
    }
}

pub fn edit_record(run: &mut Run, edit: impl FnOnce(&mut StackStatus)) {
    let mut record = run.status.stack.as_deref().cloned();
    record.as_mut().map(edit);
    run.status.record(Fact::Stack(record));
}

/// Finds the stack, and brings the status up to date with it.
pub async fn observe(cache: &Cache, run: &mut Run<'_>) -> Result<ObservedStack, Blocked> {
    let observed = find(cache, run).await;
    match &observed {
        Ok(observed) => record(run, observed).await?,
        Err(Blocked::Failed(_)) => edit_record(run, |record| record.state = None),
        Err(Blocked::Waiting(_)) => {}
    }
    observed
}

pub async fn find(cache: &Cache, run: &Run<'_>) -> Result<ObservedStack, Blocked> {
    let (cloud, before) = (cloud(cache, run).await?, run.status.stack.clone().unwrap_or_default());
    let (project_id, region) = cloud.place().await?;
    // Looking elsewhere would find nothing, make a second stack, and leave the first behind.
    if let Some(home) = before.project_id.as_ref().filter(|&home| (home, &before.region) != (&project_id, &region)) {
        let region = before.region.unwrap_or_default();
        let cure = format!("go back to the Secret/{OPENSTACK_CREDENTIALS} and the region that reach it");
        return Err(
            fault(run, Reason::ReferenceNotFound, format!("it is in project {home} of {region}; {cure}")).into()
        );
    }
    let name = stack_id(run).name;
    let found = cloud.find_stack(&name, before.id.as_deref()).await?;
    let (is_found, tag) = (found.is_some(), tags::owner_tag(&run.site_id()));
    let own = found.filter(|stack| before.id.as_ref() == Some(&stack.id) || stack.tags().contains(&tag));
    let requested = cache.with(run.view.site, |cached| cached.requested);
    if own.is_some()
        && requested.is_some_and(|(at, seen)| at.elapsed() < TAKES_EFFECT && seen == fingerprint(own.as_ref()))
    {
        return Err(waiting(run, "Heat has not begun on it yet").into());
    }
    let mut record = StackStatus { name, project_id: Some(project_id), region, ..*before.clone() };
    if let Some(stack) = &own {
        (record.id, record.state, record.requested_at) = (Some(stack.id.clone()), Some(stack.state.clone()), None);
        record.reserved.take_if(|_| !stack.is_busy());
        if ["CREATE", "UPDATE", "ROLLBACK"].contains(&stack.action()) {
            record.change_failed = stack.has_failed();
        }
        if stack.is_busy() || stack.has_failed() || record.state != before.state || record.is_stirring() {
            record.resources = resources(&cloud, stack).await?;
        }
    }
    // A request that got no answer could still bring a stack about.
    let age = record.requested_at.as_ref().map(|at| run.now.duration_since(at.0).unsigned_abs());
    let record = (own.is_some() || age.is_some_and(|age| age < 2 * LONGEST_WRITE)).then_some(record);
    Ok(ObservedStack { cloud, is_name_taken: is_found && own.is_none(), own, record })
}

pub async fn record(run: &mut Run<'_>, observed: &ObservedStack) -> Result<(), Blocked> {
    match observed.own {
        Some(_) => hold_finalizer(run).await?,
        None => run.status.record(Fact::Outputs(JsonMap::new())),
    }
    let has_reserved = |record: Option<&StackStatus>| record.is_some_and(|record| record.reserved.is_some());
    if has_reserved(run.status.stack.as_deref()) && !has_reserved(observed.record.as_ref()) {
        run.view.cluster.subscriptions.notify(quota_freed(run.view.namespace()));
    }
    run.status.record(Fact::Stack(observed.record.clone()));
    Ok(())
}

/// For when no stack was found.
pub fn await_unanswered(run: &Run) -> Result<(), Blocked> {
    let wait = || waiting(run, "Heat never answered the request for it, and may still make it");
    run.status.stack.as_ref().map_or(Ok(()), |_| Err(wait().into()))
}

/// The garbage collector cannot delete a stack.
pub async fn hold_finalizer(run: &Run<'_>) -> Result<(), Blocked> {
    let holds = |site: &Site| site.uid() == run.site.uid() && site.has_finalizer(names::STACK_FINALIZER);
    if holds(run.site) || run.context.sites.get(run.view.site).is_some_and(|stored| holds(&stored)) {
        return Ok(());
    }
    set_finalizers(run, &[run.site.finalizers(), &[names::STACK_FINALIZER.to_owned()]].concat()).await
}

pub async fn set_finalizers(run: &Run<'_>, finalizers: &[String]) -> Result<(), Blocked> {
    match run.context.sites.set_finalizers(run.site, finalizers).await {
        // The Site or its finalizers have changed. A policy's refusal, unlike that, has causes.
        Err(error) if matches!(error.code(), Some(404 | 422)) && error.fields().is_empty() => Err(Blocked::retry()),
        outcome => outcome.map_err(|error| error.into_fault("setting the Site's finalizers").retried().into()),
    }
}

async fn cloud(cache: &Cache, run: &Run<'_>) -> Result<Arc<Cloud>, Blocked> {
    let (platform, view) = (run.context.world.platform(), run.view);
    let settings = Cloud::settings(&platform.spec)?;
    let secret = view.contents(("", "Secret"), OPENSTACK_CREDENTIALS).await?;
    // Deleting a namespace takes the Secret at once, and nobody can put it back.
    if secret.is_none()
        && let Some(last) = cache.with(view.site, |cached| cached.cloud.clone())
        && let Some(namespace) = view.facts(("", "Namespace"), view.namespace()).await?
        && !namespace["metadata"]["deletionTimestamp"].is_null()
    {
        return Ok(last);
    }
    let cloud = Cloud::new(settings, secret.and_then(|it| serde_json::from_value::<Secret>(it).ok()).as_ref())?;
    cache.with(view.site, |cached| cached.cloud = Some(cloud.clone()));
    Ok(cloud)
}

async fn resources(cloud: &Cloud, stack: &LiveStack) -> Result<Vec<StackResource>, Unlisted> {
    let live = cloud.resources(stack).await?.into_iter().take(StackStatus::MOST_RESOURCES);
    Ok(live.map(|it| StackResource { name: it.path.join("/"), health: it.health(), type_: it.type_ }).collect())
}
