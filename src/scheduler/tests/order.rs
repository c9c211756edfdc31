//! Who goes first, who may pass, and what each is told.

use super::{pools::*, *};
use crate::core::api::Terms;

fn sweep(owner: &str, count: usize) -> Vec<Work> {
    (0..count).map(|number| work(&format!("{owner}{number}"), 1).limited(60)).collect()
}

#[test]
fn a_burst_is_charged_before_it_runs_and_a_newcomer_is_next() {
    let mut cluster = Cluster::new(&[4], &[]);
    cluster.submit(sweep("aa", 200).into_iter().chain(sweep("ab", 200)));
    assert_eq!(cluster.running(), ["aa0", "aa1", "ab0", "ab1"]);
    cluster.pass(60 * 60 + 30);
    cluster.submit([work("ac-new", 1)]);
    let place = cluster.place("ac-new");
    assert_eq!((place.position, place.expected_start_time.unwrap().0), (1, at((61 * 60 + 1) * MINUTE)));
    cluster.pass(30);
    assert!(cluster.running().contains(&"ac-new"));
}

#[test]
fn projects_share_by_their_weights() {
    let mut cluster = Cluster { shares: vec![("a", json!({"weight": 3}))], ..Cluster::new(&[8], &[]) };
    cluster.submit(sweep("aa", 100).into_iter().chain(sweep("bb", 100)));
    cluster.pass(600);
    assert_eq!(cluster.ended.iter().filter(|it| it.name.starts_with('a')).count(), 60);
    assert_eq!(cluster.ended.len(), 80);
}

#[test]
fn a_deadline_passes_its_own_labs_sweep_though_other_labs_have_used_less() {
    let mut cluster = Cluster::new(&[8, 8], &[("a", 8), ("b", 8)]);
    cluster.submit(sweep("aa", 50).into_iter().enumerate().map(|(at, it)| it.lasting(10 + i64::try_from(at).unwrap())));
    cluster.submit([work("bb1", 8), work("cc1", 8).interruptible().limited(300)]);
    let paper = Work { size: [8, 1], ..work("ab-paper", 1).limited(120) };
    cluster.submit([Work { run: RunPlan { priority: Priority::High, ..paper.run }, ..paper }]);
    cluster.pass(20);
    assert_eq!(cluster.get("ab-paper").starts, [17 * MINUTE]);
}

#[test]
fn a_whole_node_comes_free_under_a_stream_of_small_sites() {
    for (guarantees, stream) in [(&[][..], "ab"), (&[], "bb"), (&[("a", 8), ("b", 8)], "bb"), (&[("b", 6)], "bb")] {
        let mut cluster = Cluster::new(&[8, 8], guarantees);
        cluster.submit((0..16).map(|at| work(&format!("cc{at}"), 1).limited(45).lasting(20 + at)));
        cluster.submit([work("aa-whole", 8).limited(45)]);
        for at in 0..12 {
            cluster.submit([work(&format!("{stream}{at}"), 1).limited(45).lasting(12)]);
            cluster.pass(4);
        }
        assert!(
            cluster.get("aa-whole").starts.first().is_some_and(|&start| start <= 45 * MINUTE + GRACE),
            "{guarantees:?}"
        );
    }
}

#[test]
fn others_pass_the_first_site_only_if_they_cannot_delay_it() {
    let mut cluster = Cluster::new(&[8], &[]);
    cluster.submit([work("aa1", 1).limited(120), work("bb-whole", 8)]);
    cluster.submit([
        work("cc-long", 1).limited(180),
        work("cd-short", 1).limited(100),
        work("ce-yields", 1).interruptible(),
    ]);
    assert_eq!(cluster.running(), ["aa1", "cd-short", "ce-yields"]);
    let sooner = cluster.place("cc-long").sooner;
    assert_eq!(json!(sooner), json!({"timeLimit": "1h55m", "interruptible": true}));
    assert_eq!(cluster.place("bb-whole").sooner.gpus, Some(5));
    cluster.pass(109);
    assert!(cluster.warned().is_empty());
    cluster.pass(12);
    assert_eq!(cluster.get("bb-whole").starts, [120 * MINUTE + GRACE]);
}

#[test]
fn the_same_holds_under_a_plain_quota() {
    let ends_in = |name, minutes: i64| {
        let terms = Terms { end: turn::time(1000 + minutes * MINUTE), ..RunPlan::default().terms(at(0), at(0)) };
        Holder { terms: Some(terms.into()), ..runs(name, [1, 1]) }
    };
    let offers = |name, limit: Option<i64>, is_interruptible| {
        let run = RunPlan { limit: limit.map(|minutes| minutes * MINUTE), is_interruptible, ..RunPlan::default() };
        asking(holder(name), Request { wants: size([1, 1]), run, ..Request::default() })
    };
    let holders = vec![
        ends_in("a0", 120),
        asks("b1", [1, 8]),
        offers("c2", Some(180), false),
        offers("d3", Some(100), false),
        offers("e4", None, true),
    ];
    let snapshot = project([99, 8], &[], holders);
    assert_eq!(granted(&snapshot), ["d3", "e4"]);
    assert_eq!(survey(&snapshot).queues[0].places[0].expected_start_time, turn::time(8220));

    let mut snapshot = project([99, 1], &[], vec![asks("a1", [1, 1]), asks("b2", [1, 1])]);
    Arc::make_mut(&mut snapshot.projects[0].history).add(Some("a".into()), &Meter::reading(None, 1.0, at(0)));
    assert_eq!(granted(&snapshot), ["b2"]);
}

#[test]
fn a_run_is_extended_only_if_its_new_end_would_be_granted() {
    let is_extended = |guarantees, waiting: Option<Work>| {
        let mut cluster = Cluster::new(&[4], guarantees);
        cluster.submit([work("aa1", 3).limited(30)].into_iter().chain(waiting));
        cluster.get("aa1").wanted_end = Some(at(300 * MINUTE));
        cluster.take_turns();
        let terms = cluster.get("aa1").terms.clone().unwrap();
        assert_eq!(terms.extension_refused, terms.end != turn::time(300 * MINUTE));
        !terms.extension_refused
    };
    assert!(is_extended(&[], None));
    assert!(!is_extended(&[], Some(work("bb1", 2))));
    assert!(!is_extended(&[("b", 2)], None));
    assert!(is_extended(&[("b", 1)], None));
}

#[test]
fn no_time_is_promised_behind_work_with_no_end() {
    let mut cluster = Cluster::new(&[4], &[]);
    cluster.submit([work("aa1", 2), work("bb1", 2), work("ac1", 4)]);
    assert_eq!(cluster.place("ac1").expected_start_time, None);
    assert!(cluster.why("ac1").ends_with("is in its way: aa1, 1 of other projects' Sites"), "{}", cluster.why("ac1"));
}

#[test]
fn past_use_fades_by_the_half_life() {
    let mut history = History::default();
    history.add(None, &Meter::holding(None, 2.0, 16.0, at(0)).until(at(HOUR)));
    let [fresh, later] = [1, 169].map(|hours| history.of_project(None, hours * HOUR));
    assert!((fresh - 3.0).abs() < 0.01 && (later - fresh / 2.0).abs() < 1e-9, "{fresh} {later}");
}
