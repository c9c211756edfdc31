//! The order of applying: what a pod refers to comes before the pod.

use crate::api::ObjectId;

pub fn rank(id: &ObjectId) -> u8 {
    match id.group_kind() {
        ("", "ResourceQuota" | "LimitRange") | ("networking.k8s.io", "NetworkPolicy") => 0,
        ("", "ServiceAccount" | "Secret" | "ConfigMap" | "PersistentVolumeClaim")
        | ("rbac.authorization.k8s.io", "Role") => 1,
        ("", "Service") | ("rbac.authorization.k8s.io", "RoleBinding") => 2,
        ("", "Pod") | ("apps" | "batch", _) => 4,
        ("autoscaling" | "policy", _) | ("networking.k8s.io", "Ingress") => 5,
        _ => 3,
    }
}

/// The workloads, and the custom kinds.
pub fn may_run_pods(id: &ObjectId) -> bool {
    matches!(rank(id), 3 | 4)
}
