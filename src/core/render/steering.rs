//! Has a Site's pods prefer the nodes on which the queue found room for them. Kubernetes' scheduler would spread small
//! pods over all nodes, and so never leave a whole one.

use serde_json::json;

use super::{
    additions::{append_new, map_at},
    pods::{pods, pods_mut},
};
use crate::core::api::{Json, items_of};

const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

fn preference(node: &str) -> Json {
    json!({"weight": 100, "preference": {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}})
}

/// A part of another type is left for the API server to refuse.
pub fn prefer(manifest: &mut Json, nodes: &[String]) {
    for pod in pods_mut(manifest).into_iter().filter(|_| !nodes.is_empty()) {
        if let Ok(affinity) = ["spec", "affinity", "nodeAffinity"].into_iter().try_fold(pod, map_at) {
            drop(append_new(affinity, PREFERRED, nodes.iter().map(|node| preference(node)).collect()));
        }
    }
}

/// For a manifest that `prefer` has been given other nodes for.
pub fn prefer_instead(manifest: &mut Json, nodes: &[String]) {
    let path = format!("/affinity/nodeAffinity/{PREFERRED}");
    for terms in
        pods_mut(manifest).into_iter().filter_map(|pod| pod.get_mut("spec")?.pointer_mut(&path)?.as_array_mut())
    {
        terms.retain(|term| node_of(term).is_none());
    }
    prefer(manifest, nodes);
}

/// The nodes that `prefer` has put in an object.
pub fn preferred_in(manifest: &Json) -> Vec<String> {
    let first = pods(manifest).into_iter().take(1);
    let terms = first.flat_map(|(_, pod)| items_of(&pod["spec"]["affinity"]["nodeAffinity"][PREFERRED]));
    terms.filter_map(node_of).map(str::to_owned).collect()
}

fn node_of(term: &Json) -> Option<&str> {
    term["preference"]["matchFields"][0]["values"][0].as_str().filter(|node| *term == preference(node))
}
