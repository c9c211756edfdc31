//! What should become of a Site now.

use k8s_openapi::jiff::Timestamp;

use crate::core::api::{Hold, Site};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intent {
    Run,
    Stop,
    /// It is paused.
    Leave,
    Delete,
}

/// By what its status last said of its schedule and its policies.
pub fn intent(site: &Site, now: Timestamp) -> Intent {
    intent_under(site, site.timing().clocks.hold.as_ref(), now)
}

pub(super) fn intent_under(site: &Site, hold: Option<&Hold>, now: Timestamp) -> Intent {
    match &site.spec {
        _ if site.metadata.deletion_timestamp.is_some() => Intent::Delete,
        _ if hold.is_some_and(|hold| hold.by.is_policy()) => Intent::Stop,
        spec if spec.paused => Intent::Leave,
        spec if spec.is_stopped(now) || hold.is_some() => Intent::Stop,
        _ => Intent::Run,
    }
}
