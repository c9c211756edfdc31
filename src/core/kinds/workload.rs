//! Names the workload that a pod belongs to, from the pod alone.

use kube::api::ObjectMeta;

/// The API version, kind and name of the pod's controller, with a Deployment in place of its ReplicaSet.
pub fn workload_of(pod: &ObjectMeta) -> (&str, &str, &str) {
    let Some(owner) =
        pod.owner_references.iter().flatten().find(|owner| owner.controller == Some(true) && owner.kind != "Site")
    else {
        return ("v1", "Pod", pod.name.as_deref().unwrap_or_default());
    };
    // A Deployment names each of its ReplicaSets after itself and this hash, which spares a watch of them.
    let hash = pod.labels.as_ref().and_then(|labels| labels.get("pod-template-hash"));
    let deployment = hash.and_then(|hash| owner.name.strip_suffix(hash.as_str())?.strip_suffix('-'));
    deployment.map_or((&owner.api_version, &owner.kind, &owner.name), |name| ("apps/v1", "Deployment", name))
}
