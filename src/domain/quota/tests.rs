use std::sync::Arc;

use k8s_openapi::{api::core::v1::ResourceQuota, jiff::Timestamp};
use serde_json::json;

use super::*;
use crate::{
    api::{Json, ObjectId},
    render::{Demand, PodDefaults},
};

mod simulation;

/// Cores and GPUs.
type Size = [u32; 2];

fn demand([cpu, gpu]: Size) -> Demand {
    Demand::of_pod(
        &Json::Null,
        &json!({"containers": [{"resources": {"requests": {"cpu": cpu, "gpu": gpu}}}]}),
        &PodDefaults::default(),
    )
}

fn quota(name: &str, spec: &Json) -> ResourceQuota {
    serde_json::from_value(json!({"metadata": {"name": name}, "spec": spec})).unwrap()
}

fn limits([cpu, gpu]: Size) -> Limits {
    Limits::of([&quota("q", &json!({"hard": {"cpu": cpu.to_string(), "requests.gpu": gpu.to_string()}}))])
}

fn limited(hard: Size) -> Ledger {
    let mut ledger = Ledger::default();
    ledger.set_limits(limits(hard));
    ledger
}

/// Sites are named for their age: `0` is the oldest.
fn name(site: usize) -> Name {
    site.to_string().into()
}

fn rank(site: usize) -> Rank {
    Rank { created: None, since: Timestamp::from_second(site.try_into().unwrap()).ok(), site: name(site) }
}

fn request(site: usize, amounts: Size) -> Request {
    Request { rank: rank(site), demand: demand(amounts), running: Running::Otherwise, is_optional: false }
}

const WAITING: Ending = Ending { keeps_place: true, asks_again: None, gives_back: false };
const STOPPED: Ending = Ending { keeps_place: false, asks_again: None, gives_back: true };

/// A whole reconcile. Returns the answer in a word or two.
fn reconcile(ledger: &mut Ledger, site: usize, amounts: Size) -> String {
    ledger.begin(&name(site));
    let answer = ledger.ask(&request(site, amounts));
    if answer == Answer::Admitted {
        ledger.commit(&name(site));
    }
    ledger.end(&name(site), WAITING);
    match answer {
        Answer::Admitted => "admitted".to_owned(),
        Answer::AfterOlderSites => "deferred".to_owned(),
        Answer::NeverFits(_) => "never".to_owned(),
        Answer::Behind(resources) => format!("behind {}", resources.join(" ")),
        Answer::Short(resources, _) => format!("short {}", resources.join(" ")),
    }
}

fn woken(ledger: &mut Ledger) -> Vec<usize> {
    let sites: std::collections::BTreeSet<_> = ledger.take_woken().iter().map(|site| site.parse().unwrap()).collect();
    sites.into_iter().collect()
}

fn id(kind: &str, name: &str) -> ObjectId {
    ObjectId::new("v1", kind, name)
}

fn pod(owner: Option<Owner>, amounts: Size) -> Node {
    Node { owner, demand: Some(Arc::new(demand(amounts))) }
}

#[test]
fn a_younger_site_passes_only_if_it_needs_nothing_that_an_older_is_short_of() {
    let mut ledger = limited([8, 1]);
    for (site, (amounts, expected)) in [
        ([1, 1], "admitted"),
        ([9, 0], "never"),
        ([1, 1], "short requests.gpu"),
        ([1, 1], "behind requests.gpu"),
        ([6, 0], "admitted"),
        ([2, 0], "short requests.cpu"),
        ([1, 0], "behind requests.cpu"),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(reconcile(&mut ledger, site, amounts), expected, "Site {site}");
    }
}

#[test]
fn a_turn_wakes_two_sites_however_long_the_line_is() {
    for length in [3, 1000] {
        let mut ledger = limited([4, 1]);
        for site in 0..=length {
            reconcile(&mut ledger, site, [1, 1]);
        }
        assert_eq!(woken(&mut ledger), [0; 0]);
        ledger.end(&name(0), STOPPED);
        assert_eq!(woken(&mut ledger), [1, 2], "the one that may start, and the one that is now first");
        assert_eq!(reconcile(&mut ledger, 2, [1, 1]), "short requests.gpu");
        assert_eq!(reconcile(&mut ledger, 1, [1, 1]), "admitted");
        assert_eq!(woken(&mut ledger), [0; 0]);
    }
}

#[test]
fn a_site_waits_for_older_ones_that_are_about_to_ask() {
    let mut ledger = limited([1, 0]);
    (0..3).for_each(|site| ledger.expect(rank(site), false));
    assert_eq!(reconcile(&mut ledger, 2, [1, 0]), "deferred");
    assert_eq!(reconcile(&mut ledger, 1, [1, 0]), "deferred");
    // The oldest fails before it asks.
    ledger.begin(&name(0));
    ledger.end(&name(0), Ending::default());
    assert_eq!(woken(&mut ledger), [1, 2]);
    assert_eq!(reconcile(&mut ledger, 2, [1, 0]), "short requests.cpu");
    assert_eq!(reconcile(&mut ledger, 1, [1, 0]), "admitted");
}

#[test]
fn a_reservation_that_is_released_goes_to_the_next_site() {
    let mut ledger = limited([1, 0]);
    assert_eq!(ledger.ask(&request(0, [1, 0])), Answer::Admitted);
    assert_eq!(reconcile(&mut ledger, 1, [1, 0]), "short requests.cpu");
    ledger.release(&name(0));
    ledger.end(&name(0), Ending::default());
    assert_eq!(woken(&mut ledger), [1]);
}

#[test]
fn an_optional_request_holds_nobody_up_and_is_woken_once_it_fits() {
    let mut ledger = limited([4, 0]);
    reconcile(&mut ledger, 0, [1, 0]);
    reconcile(&mut ledger, 1, [2, 0]);
    assert!(matches!(ledger.ask(&Request { is_optional: true, ..request(0, [3, 0]) }), Answer::Short(..)));
    assert_eq!(reconcile(&mut ledger, 2, [1, 0]), "admitted");
    assert_eq!(woken(&mut ledger), [0], "less is free than its status says");
    assert!(matches!(ledger.ask(&Request { is_optional: true, ..request(0, [3, 0]) }), Answer::Short(..)));
    ledger.end(&name(1), STOPPED);
    assert_eq!(woken(&mut ledger), [0]);
}

#[test]
fn a_site_that_could_never_fit_is_not_passed_when_the_quota_is_raised() {
    let mut ledger = limited([3, 0]);
    for (site, cpu) in [2, 4, 2].into_iter().enumerate() {
        reconcile(&mut ledger, site, [cpu, 0]);
    }
    ledger.set_limits(limits([6, 0]));
    assert_eq!(reconcile(&mut ledger, 2, [2, 0]), "deferred");
    assert_eq!(reconcile(&mut ledger, 1, [4, 0]), "admitted");
}

#[test]
fn after_a_restart_a_site_that_is_held_back_says_what_it_holds_before_another_is_admitted() {
    let mut ledger = limited([4, 0]);
    (0..3).for_each(|site| ledger.expect(rank(site), true));
    assert_eq!(reconcile(&mut ledger, 0, [2, 0]), "deferred");
    ledger.begin(&name(1));
    assert_eq!(ledger.ask(&Request { is_optional: true, ..request(1, [4, 0]) }), Answer::AfterOlderSites);
    ledger.begin(&name(2));
    ledger.end(&name(2), STOPPED);
    assert_eq!(ledger.ask(&Request { running: Running::AtThisSize, ..request(1, [3, 0]) }), Answer::Admitted);
    assert_eq!(woken(&mut ledger), [0, 1], "the second has yet to hear about its newer version");
    assert_eq!(reconcile(&mut ledger, 0, [2, 0]), "short requests.cpu");
}

#[test]
fn a_starting_site_keeps_its_turn_while_it_waits_to_ask_about_a_newer_version() {
    let mut ledger = limited([1, 0]);
    (0..3).for_each(|site| ledger.expect(rank(site), false));
    ledger.begin(&name(1));
    assert_eq!(ledger.ask(&Request { is_optional: true, ..request(1, [1, 0]) }), Answer::AfterOlderSites);
    ledger.end(&name(1), Ending { asks_again: Some(rank(1)), ..WAITING });
    assert_eq!(reconcile(&mut ledger, 2, [1, 0]), "deferred");
    ledger.close(&name(0));
    assert_eq!(woken(&mut ledger), [1]);
}

#[test]
fn a_pod_counts_once_at_any_depth_whichever_watch_is_first() {
    let chain = [
        (id("RayJob", "a"), Node { owner: Some(Owner::Site(name(0))), demand: None }),
        (id("RayCluster", "a"), Node { owner: Some(Owner::Object(id("RayJob", "a"))), demand: None }),
        (id("Pod", "a"), pod(Some(Owner::Object(id("RayCluster", "a"))), [2, 0])),
    ];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let mut ledger = limited([4, 0]);
        reconcile(&mut ledger, 0, [2, 0]);
        for (id, node) in order.map(|index| chain[index].clone()) {
            ledger.set_node(&id, Some(node));
        }
        assert_eq!(reconcile(&mut ledger, 1, [2, 0]), "admitted", "{order:?}");

        // Its Site stops and its owners go, and yet it counts until it has gone itself.
        ledger.end(&name(0), STOPPED);
        ledger.retain_nodes(|id| id.kind == "Pod");
        assert_eq!(reconcile(&mut ledger, 2, [1, 0]), "short requests.cpu");
        ledger.set_node(&id("Pod", "a"), None);
        assert_eq!(woken(&mut ledger), [2]);
    }
}

#[test]
fn pods_that_own_each_other_count_as_nobodys_and_leave_nothing_behind() {
    let mut ledger = limited([2, 0]);
    for (name, owner) in [("a", "b"), ("b", "a")] {
        ledger.set_node(&id("Pod", name), Some(pod(Some(Owner::Object(id("Pod", owner))), [1, 0])));
    }
    assert_eq!(reconcile(&mut ledger, 0, [1, 0]), "short requests.cpu");
    ledger.retain_nodes(|_| false);
    ledger.close(&name(0));
    ledger.set_limits(Limits::default());
    assert!(ledger.is_empty());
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
    let limits = Limits::of(&quotas);
    let found: Vec<_> = limits.iter().map(|(name, limit)| format!("{name}: {} {}", limit.quota, limit.hard)).collect();
    assert_eq!(
        found,
        [
            "count/pods: wide 3",
            "requests.cpu: tight 4",
            "requests.cpu (Terminating): batch 1",
            "requests.hugepages-2Mi: wide 4Mi"
        ]
    );
}
