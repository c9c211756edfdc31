//! A Site's pods as nodes see them: how large each is, and where it may run.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Node, Taint};
use kube::ResourceExt;
use serde::Deserialize;

use super::{Demand, PodClass, PodDefaults, pods::pods};
use crate::core::api::{Json, Quantity, items_of};
use crate::core::kinds::Rule;

/// Kubernetes' own, where a pod names none.
const USUAL_GRACE_SECONDS: i64 = 30;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Footprint {
    /// Only those that ask for an extended resource or a device.
    pub groups: Vec<PodGroup>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodGroup {
    pub count: i64,
    pub each: Demand,
    pub placement: Placement,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Placement {
    pub node_selector: BTreeMap<String, String>,
    /// A node must match any of them, if there are some.
    terms: Vec<Term>,
    tolerations: Vec<Toleration>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Term {
    match_expressions: Vec<Requirement>,
    match_fields: Vec<Requirement>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
struct Requirement {
    key: String,
    operator: String,
    values: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
struct Toleration {
    key: String,
    operator: String,
    value: String,
    effect: String,
}

impl Footprint {
    /// `declared` may have more than the templates show, as for a kind that makes its pods from other fields.
    pub fn of(pods: &[(Json, Quantity)], declared: Option<&Demand>, defaults: &PodDefaults) -> Self {
        let group = |(pod, count): &(Json, Quantity)| PodGroup {
            count: count.count(),
            each: Demand::of_pod(&pod["metadata"], &pod["spec"], defaults),
            placement: Placement::of(&pod["spec"]),
        };
        let mut groups: Vec<_> =
            pods.iter().map(group).filter(|it| it.count > 0 && it.each.devices().next().is_some()).collect();
        for (name, amount) in declared.iter().flat_map(|it| it.devices()) {
            let shown = groups
                .iter()
                .fold(0, |sum: i64, it| sum.saturating_add(it.each.get(name).count().saturating_mul(it.count)));
            if shown < amount.count() {
                let like = groups.iter().find(|it| it.each.get(name) > Quantity::ZERO);
                let placement = like.map(|it| it.placement.clone()).unwrap_or_default();
                groups.push(PodGroup::of(name, 1, amount.count() - shown, placement));
            }
        }
        Self { groups }
    }
}

pub fn can_stop(rule: &Rule, body: &Json) -> bool {
    let runs = rule.is_workload() || (rule.may_run_pods() && !pods(body).is_empty());
    !runs || rule.has_stop_for(body)
}

pub fn grace_seconds(pods: &[(Json, Quantity)]) -> i64 {
    let each = pods.iter().map(|(pod, _)| pod["spec"]["terminationGracePeriodSeconds"].as_i64());
    each.map(|seconds| seconds.unwrap_or(USUAL_GRACE_SECONDS)).fold(0, i64::max).min(i32::MAX.into())
}

impl PodGroup {
    /// Pods that ask for nothing else. `resource` is as a demand names it.
    pub fn of(resource: &str, each: i64, count: i64, placement: Placement) -> Self {
        Self {
            count,
            each: Demand::of(PodClass::default(), [(resource.to_owned(), Quantity::of_count(each))]),
            placement,
        }
    }
}

impl Requirement {
    fn holds_for(&self, value: Option<&String>) -> bool {
        let number = |text: Option<&String>| text?.parse::<i64>().ok();
        let numbers = || number(value).zip(number(self.values.first()));
        match self.operator.as_str() {
            "In" => value.is_some_and(|value| self.values.contains(value)),
            "NotIn" => value.is_none_or(|value| !self.values.contains(value)),
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            "Gt" => numbers().is_some_and(|(value, bound)| value > bound),
            "Lt" => numbers().is_some_and(|(value, bound)| value < bound),
            _ => false,
        }
    }
}

impl Placement {
    fn of(spec: &Json) -> Self {
        let required = &spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
        let mut terms: Vec<_> = items_of(&required["nodeSelectorTerms"]).iter().flat_map(Term::deserialize).collect();
        if let Some(name) = spec["nodeName"].as_str() {
            let is_it = Requirement { key: String::new(), operator: "In".into(), values: vec![name.to_owned()] };
            terms = vec![Term { match_fields: vec![is_it], ..Term::default() }];
        }
        Self {
            node_selector: BTreeMap::deserialize(&spec["nodeSelector"]).unwrap_or_default(),
            terms,
            tolerations: items_of(&spec["tolerations"]).iter().flat_map(Toleration::deserialize).collect(),
        }
    }

    /// Any node that has these labels, whatever its taints.
    pub fn among(node_selector: BTreeMap<String, String>) -> Self {
        let any = Toleration { operator: "Exists".into(), ..Toleration::default() };
        Self { node_selector, terms: Vec::new(), tolerations: vec![any] }
    }

    /// Whether the pod could run there, were the node in service and empty.
    pub fn allows(&self, node: &Node, resource: &str) -> bool {
        let labels = node.labels();
        let matches = |term: &Term| {
            term.match_expressions.iter().all(|it| it.holds_for(labels.get(&it.key)))
                && term.match_fields.iter().all(|it| it.holds_for(node.metadata.name.as_ref()))
        };
        // The API server may add a toleration for the resource that a pod asks for.
        let bars = |taint: &&Taint| {
            taint.effect != "PreferNoSchedule"
                && !is_out_of_service(taint)
                && resource.strip_prefix("requests.") != Some(&taint.key)
        };
        let mut taints = node.spec.iter().flat_map(|spec| spec.taints.iter().flatten()).filter(bars);
        self.node_selector.iter().all(|(key, value)| labels.get(key) == Some(value))
            && (self.terms.is_empty() || self.terms.iter().any(matches))
            && taints.all(|taint| self.tolerations.iter().any(|it| it.tolerates(taint)))
    }
}

impl Toleration {
    fn tolerates(&self, taint: &Taint) -> bool {
        (self.effect.is_empty() || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && (self.operator == "Exists" || self.value == taint.value.as_deref().unwrap_or_default())
    }
}

/// Kubernetes sets these on a node that is cordoned, not ready or short of something.
fn is_out_of_service(taint: &Taint) -> bool {
    taint.key.starts_with("node.kubernetes.io/") && taint.effect != "PreferNoSchedule"
}

pub fn is_in_service(node: &Node) -> bool {
    let mut conditions = node.status.iter().flat_map(|status| status.conditions.iter().flatten());
    let is_open = |spec: &k8s_openapi::api::core::v1::NodeSpec| {
        spec.unschedulable != Some(true) && !spec.taints.iter().flatten().any(is_out_of_service)
    };
    conditions.any(|it| it.type_ == "Ready" && it.status == "True") && node.spec.as_ref().is_none_or(is_open)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pod_may_run_where_kubernetes_would_put_it() {
        let taint = |key: &str, effect: &str| json!({"key": key, "value": "v", "effect": effect});
        let taints = [taint("lab", "NoSchedule"), taint("a.com/gpu", "NoSchedule"), taint("soft", "PreferNoSchedule")];
        let node =
            json!({"metadata": {"name": "n", "labels": {"card": "a100", "size": "80"}}, "spec": {"taints": taints}});
        let node = serde_json::from_value(node).unwrap();
        let needs = |term: Json| json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}});
        let label = |key, operator, value| {
            needs(json!({"matchExpressions": [{"key": key, "operator": operator, "values": [value]}]}))
        };
        for (key, value, is_allowed) in [
            ("nodeSelector", json!({"card": "a100"}), true),
            ("nodeSelector", json!({"card": "t4"}), false),
            ("nodeName", json!("m"), false),
            ("affinity", label("card", "NotIn", "a100"), false),
            ("affinity", label("size", "Gt", "40"), true),
            ("tolerations", json!([{"key": "lab", "value": "w"}]), false),
            ("tolerations", json!([{"operator": "Exists", "effect": "NoSchedule"}]), true),
        ] {
            let mut spec = json!({"tolerations": [{"key": "lab", "value": "v"}]});
            spec[key] = value;
            assert_eq!(Placement::of(&spec).allows(&node, "requests.a.com/gpu"), is_allowed, "{spec}");
        }
    }
}
