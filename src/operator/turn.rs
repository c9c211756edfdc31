//! Decides one project's requests, and wakes the Sites that have a new answer.

use std::{sync::Arc, time::Instant};

use super::{backend::scheduling::decide, state::Controller};
use crate::cluster::runtime::Action;
use crate::core::api::Key;

/// A round takes longer in a larger project. Resting this many times as long keeps a burst's rounds to a fifth of a core.
const REST: u32 = 4;

pub async fn reconcile(controller: Arc<Controller>, project: Key) -> Action {
    let (Controller { context, kubernetes, heat, .. }, began) = (&*controller, Instant::now());
    let (woken, again) = decide(context, &project.namespace, |site| kubernetes.queue.has(site) || heat.queue.has(site));
    for site in &woken {
        kubernetes.queue.add(site);
    }
    tokio::time::sleep(began.elapsed() * REST).await;
    again.map_or(Action::OnChange, Action::After)
}
