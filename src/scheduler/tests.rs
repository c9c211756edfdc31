use std::sync::Arc;

use k8s_openapi::{api::core::v1::ResourceQuota, jiff::Timestamp};
use serde_json::json;

use super::{limit::Limit, *};
use crate::core::api::{Amounts, GspPolicy, Json, Priority};
use crate::core::render::{Demand, PodDefaults};

mod budgets;
mod order;
mod pools;
mod properties;
mod reservations;
mod sharing;

/// Cores and GPUs.
type Pair = [u32; 2];

fn size([cpu, gpu]: Pair) -> Size {
    let spec = json!({"containers": [{"resources": {"requests": {"cpu": cpu, "gpu": gpu}}}]});
    Size::of_pods(Demand::of_pod(&Json::Null, &spec, &PodDefaults::default()).into())
}

fn quota(name: &str, spec: &Json) -> ResourceQuota {
    serde_json::from_value(json!({"metadata": {"name": name}, "spec": spec})).unwrap()
}

fn project([cpu, gpu]: Pair, policies: &[Json], holders: Vec<Holder>) -> Snapshot {
    let quota = quota("q", &json!({"hard": {"cpu": cpu.to_string(), "requests.gpu": gpu.to_string()}}));
    let policy = |spec: &Json| Arc::new(GspPolicy::new("p", serde_json::from_value(spec.clone()).unwrap()));
    let project = Project {
        quotas: QuotaLimit::all([&quota]),
        policies: policies.iter().map(policy).collect(),
        holders,
        ..Project::default()
    };
    Snapshot { now: Timestamp::from_second(1000).unwrap(), pools: Vec::new(), projects: vec![project] }
}

fn gpus_each(gpus: u32) -> Json {
    json!({"perOwner": {"hard": {"requests.gpu": gpus}}})
}

/// A name is its owner's letter and its age: `a1` is older than `b2`.
fn holder(name: &str) -> Holder {
    Holder { name: name.into(), owner: Some(name[..1].into()), template: Some("notebook".into()), ..Holder::default() }
}

fn rank(name: &str) -> Rank {
    Rank { since: Timestamp::from_second(name[1..].parse().unwrap()).unwrap(), site: name.into(), ..Rank::default() }
}

fn runs(name: &str, amounts: Pair) -> Holder {
    Holder { granted: size(amounts), ..holder(name) }
}

fn asking(holder: Holder, request: Request) -> Holder {
    Holder { requests: vec![Request { rank: rank(&holder.name), ..request }.into()], ..holder }
}

fn grows(holder: Holder, amounts: Pair) -> Holder {
    asking(holder, Request { wants: size(amounts), ..Request::default() })
}

fn asks(name: &str, amounts: Pair) -> Holder {
    grows(holder(name), amounts)
}

fn granted(snapshot: &Snapshot) -> Vec<&str> {
    let grants =
        schedule(snapshot).requests.into_iter().filter(|decision| matches!(decision.verdict, Verdict::Grant(_)));
    grants.map(|decision| &*decision.holder.name).collect()
}

fn said(snapshot: &Snapshot, name: &str) -> String {
    match schedule(snapshot).requests.into_iter().find(|decision| *decision.holder.name == *name).unwrap().verdict {
        Verdict::Grant(_) => String::new(),
        Verdict::Wait(reasons) | Verdict::Refuse(reasons) => reasons.iter().map(ToString::to_string).collect(),
    }
}

#[test]
fn a_younger_site_passes_only_if_it_needs_nothing_that_an_older_is_short_of() {
    let holders =
        vec![runs("a0", [1, 1]), asks("b1", [1, 9]), asks("c2", [1, 2]), asks("d3", [1, 1]), asks("e4", [1, 0])];
    let snapshot = project([8, 2], &[], holders);
    assert_eq!(granted(&snapshot), ["e4"]);
    for (name, words) in [("b1", "can never fit"), ("c2", "has 1 of 2 free"), ("d3", "ahead of it are waiting")] {
        assert!(said(&snapshot, name).contains(words), "{}", said(&snapshot, name));
    }
}

#[test]
fn a_site_holds_nobody_up_while_its_own_owner_keeps_it_back() {
    let urgent = |wanted| Request {
        wants: size([1, wanted]),
        run: RunPlan { priority: Priority::High, ..RunPlan::default() },
        ..Request::default()
    };
    let holders =
        |wanted| vec![runs("a0", [1, 1]), runs("c0", [1, 1]), asking(holder("a1"), urgent(wanted)), asks("b2", [1, 1])];
    assert_eq!(granted(&project([9, 4], &[], holders(3))), [""; 0]);
    assert_eq!(granted(&project([9, 4], &[], holders(4))), ["b2"]);
    assert_eq!(granted(&project([9, 4], &[gpus_each(3)], holders(3))), ["b2"]);
}

#[test]
fn an_optional_request_holds_nobody_up() {
    let optional = asking(runs("a1", [1, 0]), Request { wants: size([3, 0]), is_optional: true, ..Request::default() });
    assert_eq!(granted(&project([3, 0], &[], vec![runs("c0", [1, 0]), optional, asks("b2", [1, 0])])), ["b2"]);
}

#[test]
fn only_growth_is_judged_and_pods_that_are_going_count_on_top() {
    for (site, is_granted) in [
        (grows(runs("a1", [1, 4]), [1, 4]), true),
        (grows(runs("a1", [1, 4]), [1, 5]), false),
        (grows(Holder { running: size([1, 4]), ..holder("a1") }, [1, 4]), true),
        (grows(holder("a1"), [1, 2]), true),
        (grows(Holder { terminating: size([1, 1]), ..holder("a1") }, [1, 2]), false),
    ] {
        let snapshot = project([99, 99], &[gpus_each(6)], vec![runs("a0", [1, 4]), site.clone()]);
        assert_eq!(granted(&snapshot).len(), usize::from(is_granted), "{site:?}");
    }
}

#[test]
fn each_policy_counts_the_sites_that_it_covers_and_names_them() {
    for (gpus, policy, words) in [
        (1, json!({"perOwner": {"sites": 4, "hard": {"requests.gpu": 4, "cpu": 4}}}), ""),
        (
            2,
            gpus_each(4),
            "4 of requests.gpu at once, and the Site needs 2; it starts when its owner's other Sites leave room: a1, a3",
        ),
        (2, json!({"perOwner": {"hard": {"requests.gpu": 3}}, "templates": ["notebook"]}), ""),
        (0, gpus_each(1), ""),
        (0, json!({"perOwner": {"sites": 3}}), "leave room: a1, a2, a3"),
        (5, gpus_each(4), "can never fit"),
        (5, json!({"perOwner": {"hard": {"requests.gpu": 4}}, "dryRun": true}), ""),
    ] {
        let training = Holder { template: Some("training".into()), ..runs("a3", [1, 2]) };
        let holders = vec![runs("a1", [1, 1]), runs("a2", [1, 0]), training, runs("b0", [1, 9]), asks("a4", [1, gpus])];
        let said = said(&project([99, 99], std::slice::from_ref(&policy), holders), "a4");
        assert!(said.contains(words) && said.is_empty() == words.is_empty(), "{policy}: {said}");
    }
}

#[test]
fn a_turn_changes_no_reason_in_a_long_queue() {
    let reasons = |first: usize, running: Vec<Holder>| {
        let waiting = (first..400).map(|number| asks(&format!("a{number}"), [1, 1]));
        let snapshot = project([9, 2], &[gpus_each(1)], running.into_iter().chain(waiting).collect());
        schedule(&snapshot).requests.into_iter().map(|decision| decision.verdict).collect::<Vec<_>>()
    };
    let before = reasons(1, vec![runs("a0", [1, 1])]);
    assert_eq!(reasons(1, vec![runs("b0", [1, 2])]), before);
    assert_eq!(reasons(2, vec![runs("a1", [1, 1])]), before[1..]);
}

#[test]
fn each_zone_of_a_cloud_has_a_queue_of_its_own() {
    let stack = |name, cores, zone: &str| {
        let limits = [(Amounts::CORES.to_owned(), CloudLimit { needed: cores, hard: 3, free: 3, owners: 0 })].into();
        let wants = Size { cloud: Some(Amounts { cores, ..Amounts::default() }.into()), ..Size::default() };
        asking(
            holder(name),
            Request { wants, cloud: Some(CloudRoom { zones: [zone.into()].into(), limits }), ..Request::default() },
        )
    };
    let stacks =
        vec![stack("a1", 4, "x"), stack("b2", 2, "x"), stack("c3", 2, "x"), stack("d4", 1, "x"), stack("e5", 1, "y")];
    let snapshot = project([0, 0], &[], stacks);
    assert_eq!(granted(&snapshot), ["b2", "e5"]);
    assert!(said(&snapshot, "d4").contains("ahead of it in its zone"));
}

#[test]
fn a_dry_run_names_only_the_site_that_came_later() {
    let policy = json!({"perOwner": {"sites": 1}, "dryRun": true});
    let notes =
        dry_run(&project([0, 0], &[policy], vec![runs("a2", [1, 1]), runs("a1", [1, 1])]).projects[0], |name| {
            Some(rank(name))
        });
    assert_eq!(notes.iter().map(|(name, _)| &**name).collect::<Vec<_>>(), ["a2"]);
}

#[test]
fn the_tightest_quota_of_each_scope_sets_a_limit() {
    let by_priority = json!({"matchExpressions": [{"scopeName": "PriorityClass", "operator": "Exists"}]});
    let quotas = [
        quota(
            "wide",
            &json!({"hard": {"cpu": "8", "count/pods": "3", "hugepages-2Mi": "4Mi", "limits.nvidia.com/gpu": "1"}}),
        ),
        quota("tight", &json!({"hard": {"requests.cpu": "4"}})),
        quota("batch", &json!({"hard": {"requests.cpu": "1"}, "scopes": ["Terminating"]})),
        quota("urgent", &json!({"hard": {"requests.cpu": "0"}, "scopeSelector": by_priority})),
    ];
    let shown = |it: &QuotaLimit| format!("{}: {} {}", it.resource(), it.source(), it.capacity(&Request::default()));
    assert_eq!(
        QuotaLimit::all(&quotas).iter().map(shown).collect::<Vec<_>>(),
        [
            "count/pods: ResourceQuota/wide 3",
            "requests.cpu: ResourceQuota/tight 4",
            "requests.cpu (Terminating): ResourceQuota/batch 1",
            "requests.hugepages-2Mi: ResourceQuota/wide 4Mi"
        ]
    );
}

#[test]
fn the_larger_of_two_peaks_does_not_depend_on_their_pods_classes() {
    let with_deadline = |gpu: u32| {
        let spec =
            json!({"activeDeadlineSeconds": 9, "containers": [{"resources": {"requests": {"cpu": 1, "gpu": gpu}}}]});
        Size::of_pods(Demand::of_pod(&Json::Null, &spec, &PodDefaults::default()).into())
    };
    for (gpu, most) in [(1, [1, 2]), (3, [1, 3])] {
        assert_eq!(size([1, 2]).max(&with_deadline(gpu)).peak.unwrap().totals(), size(most).peak.unwrap().totals());
    }
}
