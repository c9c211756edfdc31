//! Finds the claims for devices that a Site's pods name: among its own objects, or else in its project.

use super::request::PlanRequest;
use crate::core::domain::Blocked;
use crate::core::render::{DeviceClaims, Manifest};

pub async fn device_claims(request: &PlanRequest<'_>, objects: &[Manifest]) -> Result<DeviceClaims, Blocked> {
    let rules = request.view.cluster.rules();
    let (mut claims, others) = DeviceClaims::among(objects, &rules);
    for id in others {
        // One that is absent or unseen leaves the Site uncounted, which every limit refuses.
        match request.view.facts(id.group_kind(), &id.name).await {
            Ok(Some(object)) => claims.insert(id, &object, objects, &rules),
            Err(waiting @ Blocked::Waiting(_)) => return Err(waiting),
            Ok(None) | Err(Blocked::Failed(_)) => {}
        }
    }
    Ok(claims)
}
