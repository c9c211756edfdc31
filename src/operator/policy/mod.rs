//! Reconciles a `GspPolicy`: says how many Sites it covers, and what it cannot read. It is in force without this.

pub mod idle;

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;

use super::{events, state::Controller};
use crate::cluster::runtime::Action;
use crate::core::api::{Fault, Key, Mask, PolicyStatus, Reason, Standing, Success};
use crate::core::domain::policy::faults_of;

pub async fn reconcile(controller: Arc<Controller>, key: Key) -> Action {
    let (context, mask) = (&controller.context, Mask::default());
    let Some(policy) = context.policies.store.get(&key) else { return Action::OnChange };
    let (before, generation) = (policy.status.clone().unwrap_or_default(), policy.metadata.generation.unwrap_or(0));
    let faults = faults_of(&policy);
    let mut standing = match policy.spec.dry_run {
        _ if !faults.is_empty() => (&Fault::all(Reason::InvalidPolicy, faults)).into(),
        true => Standing::ready(Success::Accepted, "the policy is a dry run: it only says what it would do"),
        false => Standing::ready(Success::Accepted, "the policy is in force"),
    };
    let unreadable = controller.unreadable.lock().get(&*key.name).cloned().unwrap_or_default();
    standing.messages.extend(unreadable.values().map(|why| why.clone().into()));
    let sites = context.sites.all(|_| true).iter().filter(|site| context.policies.is_covered(site, &policy)).count();
    let status = PolicyStatus {
        observed_generation: generation,
        sites: sites.try_into().unwrap_or(u32::MAX),
        unreadable_signals: unreadable.keys().map(|signal| signal.name().to_owned()).collect(),
        conditions: standing.conditions(generation, &before.conditions, &mask, Timestamp::now()),
    };
    if status != before {
        if let Err(error) = context.policies.store.write_status(&policy, &status).await {
            tracing::warn!(policy = &*key.name, %error, "trying again");
            return Action::WithBackoff;
        }
        events::announce(&context.cluster.client, &*policy, &before.conditions, &status.conditions, &mask).await;
    }
    Action::OnChange
}
