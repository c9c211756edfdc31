//! Each built-in rule, against objects that are written from its kind's documented types.

use kube::ResourceExt;
use serde::Deserialize;

use super::*;
use crate::core::render::{Demand, PodDefaults};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cases {
    /// By their definitions' names.
    kinds: Vec<(String, String)>,
    #[serde(default)]
    statuses: Vec<(Health, String, Json)>,
    /// A spec, and the pods and GPUs that it takes.
    #[serde(default)]
    sizes: Vec<(Json, u32, u32)>,
    /// A spec, and what a stop sets: `delete`, or `refused` with a part of the reason.
    #[serde(default)]
    stops: Vec<(Json, Json)>,
}

fn cases() -> Vec<Cases> {
    crate::core::kinds::table(include_str!("built_in.yaml"))
}

fn each(mut check: impl FnMut(&Cases, &str, &Rule)) {
    for cases in cases() {
        for (kind, name) in &cases.kinds {
            check(&cases, kind, &rule((name.split_once('.').unwrap().1, kind)));
        }
    }
}

#[test]
fn every_rule_is_valid_and_has_cases() {
    let mut tested: Vec<_> = cases().into_iter().flat_map(|cases| cases.kinds).map(|(_, name)| name).collect();
    for kind in rules::built_in() {
        assert_eq!(faults_of(&kind), [""; 0]);
        tested.remove(tested.iter().position(|name| *name == kind.name_any()).unwrap());
    }
    assert_eq!(tested, [""; 0]);
}

#[test]
fn each_is_judged_by_its_own_words() {
    each(|cases, kind, rule| {
        let unreported = (Health::Progressing, "has not reported".to_owned(), Json::Null);
        for (health, words, status) in cases.statuses.iter().chain([&unreported]) {
            let object = json!({"kind": kind, "metadata": {"generation": 2}, "spec": {}, "status": status});
            let (found, _) = rule.read(&object);
            assert!(found.health == *health && found.cause.to_string().contains(words), "{kind} {status}: {found:?}");
            assert_eq!(found.has_ended, rule.ends && matches!(health, Health::Completed | Health::Unhealthy));
            assert_eq!(rule.faults(&object), [""; 0], "{kind} {status}");
        }
    });
}

#[test]
fn each_counts_the_pods_that_its_controller_makes() {
    each(|cases, kind, rule| {
        assert_eq!(rule.is_workload(), !cases.sizes.is_empty(), "{kind}");
        for (spec, pods, gpus) in &cases.sizes {
            let object = json!({"kind": kind, "spec": spec});
            assert!(rule.pod_sets(&object).is_some(), "{kind} {spec}: {:?}", rule.faults(&object));
            let demand = Demand::of_object(rule, &object, &PodDefaults::default());
            let taken = ["pods", "requests.nvidia.com/gpu"].map(|name| demand.get(name).to_string());
            assert_eq!(taken, [pods.to_string(), gpus.to_string()], "{kind} {spec}");
        }
    });
}

#[test]
fn each_stops_only_in_a_way_that_is_safe() {
    each(|cases, kind, rule| {
        assert!(!rule.is_workload() || !cases.stops.is_empty(), "{kind}");
        for (spec, expected) in &cases.stops {
            let stop = rule.read(&json!({"kind": kind, "spec": spec})).1.stop;
            let fits = match stop.as_ref().map(Option::as_deref) {
                Ok(Some(Stop::Set(part))) => part == expected,
                Ok(Some(Stop::Delete)) => expected == "delete",
                Ok(None) => false,
                Err(why) => expected["refused"].as_str().is_some_and(|words| why.contains(words)),
            };
            assert!(fits, "{kind} {spec}: {stop:?}");
        }
    });
}
