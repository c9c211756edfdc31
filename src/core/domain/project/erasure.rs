//! Emptying a removed person's home, or an ended project's volume. Only a pod can reach the files, so a Job does it.

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::Marks;
use crate::core::api::{Erasure, GspMembership, Json, names};

pub const JOB_PREFIX: &str = "erase.gsp-";
const LASTS: SignedDuration = SignedDuration::from_hours(24);
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    Due,
    Done,
    /// It is too old, or its person is a member again, or its project goes on.
    Void,
}

pub fn progress(request: &Erasure, membership: &GspMembership, marks: &Marks, now: Timestamp) -> Progress {
    let at = request.requested_at.parse::<Timestamp>().ok();
    let is_left = match &request.user {
        // A path of dots would lead to everyone's homes.
        Some(user) => membership.spec.removed.contains(user) && !user.trim_matches('.').is_empty(),
        // One from before this end was meant for other files.
        None => marks.has_ended(now) && at >= marks.ends_at,
    };
    let is_fresh = at.is_some_and(|at| (-CLOCK_SKEW..LASTS).contains(&now.duration_since(at)));
    match &membership.status {
        _ if !is_left || !marks.is_a_projects() => Progress::Void,
        Some(status) if status.erased.contains(request) => Progress::Done,
        _ if is_fresh => Progress::Due,
        _ => Progress::Void,
    }
}

/// As the examples write it, with Jinja's `urlencode` and no slash.
fn home_of(user: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    format!("home/{}", utf8_percent_encode(user, ESCAPED))
}

/// `image` is the operator's own. Where root is not allowed, it runs as the examples' user.
pub fn erasure_job(request: &Erasure, image: &str, is_restricted: bool) -> Json {
    let size = json!({"cpu": "100m", "memory": "64Mi"});
    // Root needs these two to delete what is someone else's.
    let (user, added) = if is_restricted { (1000, json!([])) } else { (0, json!(["DAC_OVERRIDE", "FOWNER"])) };
    let container = json!({
        "name": "erase",
        "image": image,
        "args": ["empty-folder", "/erase"],
        "resources": {"requests": size, "limits": size},
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"], "add": added}},
        "volumeMounts": [{"name": "project", "mountPath": "/erase", "subPath": request.user.as_deref().map(home_of).unwrap_or_default()}],
    });
    let pod = json!({
        "restartPolicy": "Never",
        "automountServiceAccountToken": false,
        "securityContext": {"runAsUser": user, "runAsGroup": 100, "runAsNonRoot": is_restricted, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": [container],
        "volumes": [{"name": "project", "persistentVolumeClaim": {"claimName": names::PROJECT_CLAIM}}],
    });
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": format!("{JOB_PREFIX}{}", names::digest(json!(request).to_string())), "labels": {names::MANAGED_BY_LABEL: names::MANAGER}},
        "spec": {"backoffLimit": 2, "template": {"spec": pod}},
    })
}
