//! The order of applying: what a pod refers to comes before the pod, and what an object depends on before it.

use std::collections::HashSet;

use super::Wanted;
use crate::api::ObjectId;

fn rank(id: &ObjectId) -> u8 {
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

pub fn sorted(mut waiting: Vec<Wanted>) -> Vec<Wanted> {
    waiting.sort_by_key(|wanted| rank(&wanted.id));
    let (mut ordered, mut placed) = (Vec::new(), HashSet::new());
    while !waiting.is_empty() {
        let next = waiting.iter().position(|wanted| wanted.depends_on.iter().all(|id| placed.contains(id)));
        let wanted = waiting.remove(next.unwrap_or(0));
        placed.insert(wanted.id.clone());
        ordered.push(wanted);
    }
    ordered
}
