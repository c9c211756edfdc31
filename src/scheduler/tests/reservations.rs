//! Reservations: by example, and over seeded histories.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{
    pools::*,
    sharing::{after_edit, random_work},
    *,
};
use crate::core::api::ReservedPeriod;

/// For the project `r`, from and until these minutes.
fn period(gpus: i64, [from, until]: [i64; 2]) -> ReservedPeriod {
    let [from, release_time, until] = [from, from + 30, until].map(|minute| Time(at(minute * MINUTE)));
    ReservedPeriod { name: "class".into(), project: "r".into(), gpus, from, release_time, until, lacking: 0 }
}

fn reserved(nodes: &[i64], guarantees: &[(&'static str, i64)], periods: &[ReservedPeriod]) -> Cluster {
    Cluster { periods: periods.into(), ..Cluster::new(nodes, guarantees) }
}

fn many(owner: &str, count: usize) -> impl Iterator<Item = Work> {
    (0..count).map(move |number| work(&format!("{owner}{number}"), 1))
}

#[test]
fn a_class_starts_on_time_in_a_full_cluster_and_what_it_leaves_goes_back() {
    let mut cluster = reserved(&[8, 8], &[], &[period(10, [60, 240])]);
    cluster.submit(
        [work("aa-firm", 4), work("ab-brief", 2).limited(50)]
            .into_iter()
            .chain(many("bb", 14).map(|it| it.interruptible().limited(6000))),
    );
    cluster.pass(59);
    assert_eq!((cluster.running().len(), cluster.warned().len()), (11, 8));
    cluster.pass(1);
    cluster.submit(many("rs", 7));
    assert!((0..7).all(|at| cluster.get(&format!("rs{at}")).starts == [60 * MINUTE]));
    assert_eq!((cluster.free(0) + cluster.free(1), cluster.get("aa-firm").starts.len()), (3, 1));
    assert!(
        cluster.why("bb13").contains("those that stay unused come back at 1970-01-01T01:30:00Z"),
        "{}",
        cluster.why("bb13")
    );
    cluster.pass(30);
    assert_eq!(cluster.free(0) + cluster.free(1), 0);
    cluster.pass(151);
    assert_eq!(cluster.ended.iter().filter(|it| it.name.starts_with('r')).count(), 7);
}

#[test]
fn a_site_goes_on_after_its_reservation_if_it_would_be_admitted() {
    let running_after = |periods: &[ReservedPeriod], waiting: usize| {
        let mut cluster = reserved(&[4], &[], periods);
        cluster.submit(many("rs", 3));
        cluster.submit(many("aa", waiting).map(|it| it.limited(600)));
        cluster.pass(61);
        cluster.running().iter().filter(|name| name.starts_with('r')).count()
    };
    let first = period(3, [0, 60]);
    assert_eq!([0, 2, 4].map(|waiting| running_after(std::slice::from_ref(&first), waiting)), [3, 2, 0]);
    assert_eq!(running_after(&[first.clone(), period(3, [10_080, 10_140])], 0), 1);
    assert_eq!(running_after(&[first, period(3, [60, 120])], 4), 3);
}

#[test]
fn other_sites_share_what_the_coming_reservations_leave() {
    let mut cluster = reserved(&[16], &[("a", 8), ("b", 8)], &[period(8, [600, 700]), period(8, [100_000, 100_100])]);
    cluster.submit([work("aa-endless", 4), work("ab-more", 1), work("ac-in-time", 3).limited(500)]);
    cluster.submit([work("bb-endless", 4), work("bc-yields", 4).interruptible()]);
    assert_eq!(cluster.running(), ["aa-endless", "ac-in-time", "bb-endless", "bc-yields"]);
    assert!(cluster.why("ab-more").contains("are reserved from 1970-01-01T10:00:00Z"));
    assert_eq!(json!(cluster.place("ab-more").sooner), json!({"timeLimit": "9h50m", "interruptible": true}));
    cluster.get("ac-in-time").wanted_end = Some(at(650 * MINUTE));
    cluster.take_turns();
    assert!(cluster.get("ac-in-time").terms.as_ref().unwrap().extension_refused);
}

#[test]
fn a_large_site_that_would_overlap_a_reservation_starts_after_it_and_idles_nothing_before() {
    let mut cluster = reserved(&[8], &[], &[period(4, [120, 180])]);
    cluster.submit([work("aa-whole", 8).limited(240)]);
    assert_eq!(cluster.place("aa-whole").expected_start_time, Some(Time(at(150 * MINUTE))));
    cluster.submit([work("bb-before", 8).limited(100), work("cc-across", 1).limited(1000)]);
    assert_eq!(cluster.running(), ["bb-before"]);
    cluster.pass(200);
    assert_eq!(cluster.get("aa-whole").starts, [150 * MINUTE]);
}

#[test]
fn one_that_cannot_be_kept_names_the_work_and_gets_what_it_can() {
    let mut cluster = Cluster::new(&[8, 4], &[]);
    cluster.submit([work("aa-firm", 6), work("bb-yields", 2).interruptible()]);
    let lack = |cluster: &Cluster| {
        survey(&cluster.snapshot()).prospects[0].iter().map(|it| (it.period.lacking, it.in_the_way.join(" "))).next()
    };
    cluster.periods = vec![period(6, [60, 120])];
    assert_eq!(lack(&cluster), Some((0, String::new())));
    cluster.nodes[1].1 = false;
    assert_eq!(lack(&cluster), Some((4, "a/aa-firm".into())));
    cluster.take_turns();
    cluster.pass(60);
    assert_eq!(cluster.running(), ["aa-firm"]);
}

#[test]
fn a_run_on_a_reservation_grows_only_within_it_and_follows_it_if_that_is_lengthened() {
    let mut cluster = reserved(&[8], &[("a", 4), ("r", 4)], &[period(2, [0, 60])]);
    cluster.submit([work("rs1", 1).limited(45)]);
    assert_eq!([2, 3].map(|pods| after_edit(&cluster, "rs1", [pods, 1]).0), [true, false]);

    let mut cluster = reserved(&[2], &[], &[period(2, [0, 60])]);
    cluster.submit([work("rs1", 2), work("aa1", 2)]);
    cluster.pass(50);
    cluster.periods = vec![period(2, [0, 120])];
    cluster.pass(71);
    assert_eq!(cluster.get("aa1").starts, [120 * MINUTE + GRACE]);

    let mut cluster = reserved(&[16], &[("a", 10), ("r", 4)], &[period(12, [0, 60])]);
    cluster.submit(many("rs", 12));
    cluster.pass(61);
    assert_eq!(cluster.running().len(), 6);
}

#[test]
fn what_one_period_has_given_back_is_not_kept_for_the_next() {
    let mut cluster = reserved(&[16], &[], &[period(8, [0, 300]), period(8, [120, 180])]);
    cluster.submit(many("aa", 16).map(|it| it.interruptible().limited(6000)));
    cluster.pass(121);
    assert_eq!(cluster.running().len(), 8);
}

#[test]
fn a_period_says_so_if_it_is_too_soon_or_past_its_projects_limit_and_what_blocks_one_cannot_block_the_next() {
    let lacking = |cluster: &Cluster| survey(&cluster.snapshot()).prospects[0][0].period.lacking;
    let mut cluster = Cluster { shares: vec![("r", json!({"limit": 6}))], ..Cluster::new(&[8], &[]) };
    cluster.submit([work("aa1", 5).interruptible(), work("rt-own", 3).limited(100)]);
    for (gpus, from, lack) in [(3, 2, 3), (3, 60, 0), (5, 60, 2)] {
        cluster.periods = vec![period(gpus, [from, from + 60])];
        assert_eq!(lacking(&cluster), lack, "{gpus} at {from}");
    }
    cluster.periods = vec![period(6, [60, 120]), period(6, [600, 660])];
    cluster.get("rt-own").wanted_end = Some(Timestamp::MAX);
    cluster.take_turns();
    assert!(cluster.get("rt-own").terms.as_ref().unwrap().extension_refused);
}

#[test]
fn every_period_is_met_on_time_and_only_those_who_agreed_give_way() {
    let mut interruptions = 0;
    for seed in 0..10 {
        let random = &mut StdRng::seed_from_u64(seed);
        let periods: Vec<_> = [100, 230, 330].map(|from| period(random.random_range(1..=16), [from, from + 60])).into();
        let mut cluster = reserved(&[8, 8, 8], &[("a", 10), ("b", 6)], &periods);
        for number in 0..40 {
            cluster.submit([random_work(random, number, true)]);
            cluster.pass(10);
            if let Some(period) = periods.iter().find(|it| it.from.0 == at(cluster.now)) {
                let class: Vec<_> =
                    many(&format!("r{number}-"), period.gpus.try_into().unwrap()).map(|it| it.limited(50)).collect();
                cluster.submit(class.clone());
                assert!(class.iter().all(|it| cluster.get(&it.name).terms.is_some()), "seed {seed} at {}", cluster.now);
            }
            assert!(cluster.works.iter().all(|it| it.run.is_interruptible || it.stops_at().is_none()), "seed {seed}");
        }
        interruptions += cluster.works.iter().filter(|it| it.starts.len() > usize::from(it.terms.is_some())).count();
    }
    assert!(interruptions > 10, "{interruptions}");
}
