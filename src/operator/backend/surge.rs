//! Keeps a Deployment's update within its owner's allowance and its pool. By default an update starts new pods beside the old ones,
//! and a stuck one keeps both for ever.

use serde_json::json;

use super::run::Run;
use crate::cluster::apply::Wanted;
use crate::core::kinds;
use crate::core::render::{Demand, DeviceClaims};
use crate::scheduler::is_limited;

pub fn forbid_surge(run: &Run, objects: &mut [Wanted], devices: &DeviceClaims) {
    let pools = &run.context.scheduler.pools;
    if !run.has_allowance() && !pools.exist() {
        return;
    }
    let is_autoscaled = objects.iter().any(|object| kinds::traits(object.id.group_kind()).autoscaler);
    let defaults = run.context.defaults.of(run.view).with(devices);
    for Wanted { id, body, .. } in objects.iter_mut().filter(|object| object.id.group_kind() == ("apps", "Deployment"))
    {
        let takes = Demand::of_object(&run.view.rule(id), body, &defaults).totals();
        let (spec, policies) = (&mut body["spec"], run.covers.iter().map(|cover| &*cover.policy));
        if !spec.is_object()
            || spec["strategy"]["type"] == "Recreate"
            || !(is_limited(policies, &takes) || pools.have_any(run.view, &takes))
        {
            continue;
        }
        let unavailable = Some(spec["strategy"]["rollingUpdate"]["maxUnavailable"].clone());
        let unavailable = unavailable.filter(|it| !(it.is_null() || *it == 0 || *it == "0%")).unwrap_or(1.into());
        spec["strategy"] = if is_autoscaled || spec["replicas"].as_i64() > Some(1) {
            json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": unavailable}})
        } else {
            json!({"type": "Recreate"})
        };
    }
}
