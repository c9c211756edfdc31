//! Who may start under a budget, and when those that run are stopped.

use super::{pools::*, *};
use crate::core::api::{Gpu, GspUsage, StopCause};
use crate::core::domain::usage::{BudgetSettings, Ledger};

/// The pool's rate is 2. Each owner has 40 hours and the project 100, and `a` has spent these.
fn under_budgets(cluster: &Cluster, spent: f64) -> Snapshot {
    let (mut snapshot, budget) =
        (cluster.snapshot(), |hours: u32| json!({"gpuHours": hours, "from": "1969-01-01T00:00:00Z"}));
    let holds = json!({"cpu": "0", "memory": "0", "gpu": spent.to_string()});
    let span = json!({"site": "gone", "owner": "a", "template": "t", "from": "1969-06-01T00:00:00Z", "until": "1969-06-01T01:00:00Z", "holds": holds});
    let page = GspUsage::new("a", serde_json::from_value(json!({"project": "a", "spans": [span]})).unwrap());
    let policy = GspPolicy::new("term", serde_json::from_value(json!({"perOwner": {"budget": budget(40)}})).unwrap());
    let settings = BudgetSettings {
        of_project: serde_json::from_value(budget(100)).unwrap(),
        policies: vec![policy.into()],
        extra_hours: Vec::new(),
    };
    snapshot.pools[0].spec.rate = crate::core::api::Quantity::parse("2");
    let gpu = Gpu { resource: "a.com/gpu".into(), ..Gpu::default() };
    snapshot.projects[0].budgets =
        Budgets { balances: Ledger::of(&page).balances(&settings, snapshot.now), gpu, of_flavors: Vec::new() };
    snapshot
}

fn prepaid(name: &str, hours: i64) -> Work {
    let work = work(name, 1).limited(hours * 60);
    Work { run: RunPlan { has_own_limit: true, ..work.run }, ..work }
}

fn waiting(works: impl Into<Vec<Work>>) -> Cluster {
    Cluster { works: works.into(), ..Cluster::new(&[64], &[]) }
}

#[test]
fn a_limited_site_must_be_covered_and_any_other_needs_only_something_left() {
    let cluster = waiting([
        prepaid("aa-long", 6),
        prepaid("aa-fits", 3),
        prepaid("aa-too", 3),
        work("aa-policy", 1).limited(6000),
    ]);
    assert_eq!(granted(&under_budgets(&cluster, 30.0)), ["aa-fits", "aa-policy"]);
    let why = said(&under_budgets(&cluster, 30.0), "aa-long");
    assert!(
        why.starts_with("its run may cost 12.00 GPU-hours, and its owner's budget under GspPolicy/term has less"),
        "{why}"
    );
    assert!(said(&under_budgets(&cluster, 40.0), "aa-policy").contains("has no GPU-hours left"));

    let class = waiting(["b", "c", "d"].map(|owner| prepaid(&format!("a{owner}"), 20)));
    assert_eq!(granted(&under_budgets(&class, 0.0)).len(), 2);
}

#[test]
fn parallel_sites_are_told_to_stop_when_they_will_have_spent_what_is_not_set_aside() {
    let mut cluster = Cluster::new(&[64], &[]);
    cluster.submit([work("aa1", 1), work("aa2", 2), prepaid("aa-paid", 1), work("ab1", 1)]);
    cluster.get("aa-paid").terms.as_mut().unwrap().prepaid = true;
    let stops = |spent| {
        let snapshot = under_budgets(&cluster, spent);
        let Decisions { terms, again, .. } = schedule(&snapshot);
        let stop =
            |it: NewTerms| it.terms.stop.map(|stop| (it.holder.name.to_string(), stop.at.0.as_second(), stop.by));
        (terms.into_iter().filter_map(stop).collect::<Vec<_>>(), again.unwrap().as_second())
    };
    assert_eq!(stops(26.0), (vec![], 100 * MINUTE));
    assert_eq!(
        stops(36.5).0,
        [("aa1".into(), 15 * MINUTE, StopCause::Budget), ("aa2".into(), 15 * MINUTE, StopCause::Budget)]
    );
    assert_eq!(
        stops(41.0).0.iter().map(|it| (&*it.0, it.1)).collect::<Vec<_>>(),
        [("aa1", 0), ("aa2", 0), ("aa-paid", 0)]
    );
}

#[test]
fn a_longer_limit_must_be_covered_too() {
    let is_extended = |hours: i64| {
        let mut cluster = Cluster::new(&[64], &[]);
        cluster.submit([prepaid("aa1", 1)]);
        (cluster.get("aa1").terms.as_mut().unwrap().prepaid, cluster.get("aa1").wanted_end) =
            (true, Some(at(hours * HOUR)));
        !schedule(&under_budgets(&cluster, 30.0)).terms[0].terms.extension_refused
    };
    assert_eq!([4, 6].map(is_extended), [true, false]);
}

#[test]
fn a_limit_that_is_removed_and_set_again_sets_nothing_aside() {
    let mut cluster = Cluster::new(&[64], &[]);
    cluster.submit([prepaid("aa1", 1)]);
    (cluster.get("aa1").terms.as_mut().unwrap().prepaid, cluster.get("aa1").wanted_end) = (true, Some(Timestamp::MAX));
    let terms = schedule(&under_budgets(&cluster, 0.0)).terms.remove(0).terms;
    assert_eq!((terms.end, terms.prepaid), (None, false));
}
