//! Reconciles a `GspKind`: says whether its rule can be used. The rule is in force from the moment the watch brings it.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;

use super::{events, state::Controller};
use crate::cluster::runtime::Action;
use crate::core::api::{Fault, Key, KindStatus, Mask, Reason, Standing, Success};
use crate::core::kinds::faults_of;

pub async fn reconcile(controller: Arc<Controller>, key: Key) -> Action {
    let (store, client) = (&controller.context.world.kinds, &controller.context.cluster.client);
    let Some(kind) = store.get(&key) else { return Action::OnChange };
    let (before, generation) = (kind.status.clone().unwrap_or_default(), kind.metadata.generation.unwrap_or(0));
    let faults = faults_of(&kind);
    let standing = if faults.is_empty() {
        Standing::ready(Success::Accepted, "the rule is in force")
    } else {
        (&Fault::all(Reason::InvalidRule, faults)).into()
    };
    let conditions = standing.conditions(generation, &before.conditions, &Mask::default(), Timestamp::now());
    let status = KindStatus { observed_generation: generation, conditions };
    if status != before {
        if let Err(error) = store.write_status(&kind, &status).await {
            tracing::warn!(kind = &*key.name, %error, "trying again");
            return Action::WithBackoff;
        }
        events::announce(client, &*kind, &before.conditions, &status.conditions, &Mask::default()).await;
    }
    Action::OnChange
}
