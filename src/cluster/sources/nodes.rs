//! GPU counts and zones, from the nodes that take pods.

use std::{collections::BTreeMap, sync::Arc};

use k8s_openapi::api::core::v1::Node;
use kube::ResourceExt;

use crate::core::api::{Gpu, Quantity};
use crate::core::params::{Choice, Source};

const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
const MOST_GPUS: u64 = 1024;

pub fn choices(source: Source, nodes: &[Arc<Node>], gpu: &Gpu) -> Vec<Choice> {
    let nodes = nodes.iter().filter(|node| node.spec.as_ref().and_then(|spec| spec.unschedulable) != Some(true));
    let count =
        |node: &Node| Quantity::parse(&node.status.as_ref()?.allocatable.as_ref()?.get(&gpu.resource)?.0)?.whole();
    if source == Source::GpuCounts {
        let most = nodes.filter_map(|node| count(node)).max().unwrap_or(0).min(MOST_GPUS);
        return (0..=most).map(|count| Choice::new(count, count.to_string())).collect();
    }
    let mut cards_by_zone = BTreeMap::<&str, Vec<&str>>::new();
    for node in nodes {
        let Some(zone) = node.labels().get(ZONE_LABEL) else { continue };
        let cards = cards_by_zone.entry(zone).or_default();
        let card = node.labels().get(&gpu.product_label).and_then(|product| gpu.name_of(product)).unwrap_or("Unknown");
        let mut allocatable = node.status.iter().flat_map(|status| &status.allocatable).flatten();
        let has_gpus =
            allocatable.any(|(name, amount)| gpu.counts(name) && Quantity::parse(&amount.0) > Some(Quantity::ZERO));
        if has_gpus && !cards.contains(&card) {
            cards.push(card);
        }
    }
    let choice = |(zone, cards): (&str, Vec<&str>)| match cards.as_slice() {
        [] => (source == Source::Zones).then(|| Choice::plain(zone)),
        _ => Some(Choice::new(format!("({}){zone}", cards.join(",")), zone)),
    };
    cards_by_zone.into_iter().filter_map(choice).collect()
}
