//! What should become of a Site now.

use k8s_openapi::jiff::Timestamp;

use crate::api::Site;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intent {
    Run,
    Stop,
    /// It is paused.
    Leave,
    Delete,
}

pub fn intent(site: &Site, now: Timestamp) -> Intent {
    match &site.spec {
        _ if site.metadata.deletion_timestamp.is_some() => Intent::Delete,
        spec if spec.paused => Intent::Leave,
        spec if spec.is_stopped(now) => Intent::Stop,
        _ => Intent::Run,
    }
}
