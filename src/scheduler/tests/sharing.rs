//! Guarantees and borrowing: by example, and over seeded histories with nodes that come and go.

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{pools::*, *};
use crate::core::render::Placement;

const RECLAIM: i64 = 60 * MINUTE;
const WARNING: i64 = 10 * MINUTE;

#[test]
fn an_idle_guarantee_is_lent_only_to_what_can_give_it_back() {
    let mut cluster = Cluster::new(&[8], &[("a", 6)]);
    let stubborn = work("be-stubborn", 1).interruptible().limited(5);
    cluster.submit([
        work("ba-open", 2),
        work("bb-long", 1).limited(56),
        work("bc-short", 1).limited(54),
        work("bd-yields", 1).interruptible(),
    ]);
    cluster.submit([Work { run: RunPlan { cannot_stop: true, ..stubborn.run }, ..stubborn }, work("bf-large", 3)]);
    assert_eq!(cluster.running(), ["ba-open", "bc-short", "bd-yields"]);
    assert!(cluster.why("bb-long").ends_with("has a time limit of at most 54m30s"), "{}", cluster.why("bb-long"));
    assert!(said(&cluster.snapshot(), "bf-large").contains("at most 2 GPUs that it need not give back"));
}

#[test]
fn a_guarantee_comes_back_after_a_warning_from_as_few_sites_as_can_be() {
    let mut cluster = Cluster::new(&[8], &[("a", 8)]);
    cluster
        .submit([1, 1, 4, 2].into_iter().enumerate().map(|(at, gpus)| work(&format!("bb{at}"), gpus).interruptible()));
    cluster.submit([work("aa1", 3).lasting(60)]);
    assert_eq!((cluster.warned(), cluster.place("aa1").position), (vec!["bb2"], 1));
    cluster.pass(75);
    assert_eq!(cluster.get("aa1").starts, [WARNING + GRACE]);
    assert_eq!((cluster.get("bb2").since, &cluster.get("bb2").starts[..]), (0, &[0, 70 * MINUTE + GRACE][..]));
}

#[test]
fn nobody_is_interrupted_for_gpus_that_come_back_in_time_or_are_no_longer_wanted() {
    let mut cluster = Cluster::new(&[4], &[("a", 4)]);
    cluster.submit([work("bb-short", 2).limited(40), work("bb-long", 2).interruptible()]);
    cluster.submit([work("aa1", 2)]);
    assert!(cluster.warned().is_empty());
    cluster.submit([work("aa2", 2)]);
    assert_eq!(cluster.warned(), ["bb-long"]);
    cluster.works.pop();
    cluster.take_turns();
    assert!(cluster.warned().is_empty());
}

#[test]
fn interruptible_work_with_no_end_gives_way_at_last_but_not_within_its_guarantee() {
    for (guarantees, starts) in [(&[][..], &[RECLAIM][..]), (&[("a", 2)], &[])] {
        let mut cluster = Cluster::new(&[2], guarantees);
        cluster.submit([work("aa1", 2).interruptible()]);
        cluster.submit([work("bb1", 2).limited(30)]);
        cluster.pass(100 * 60);
        assert_eq!(cluster.get("bb1").starts, starts);
    }
}

#[test]
fn a_site_that_its_owners_work_keeps_back_does_not_block_the_projects_guarantee() {
    let mut cluster = Cluster::new(&[16], &[("a", 8), ("b", 8)]);
    cluster.submit([work("aa1", 4), work("cc1", 12).interruptible().limited(9000)]);
    let large = work("aa2", 8);
    cluster.submit([Work { run: RunPlan { priority: Priority::High, ..large.run }, ..large }, work("ab1", 2)]);
    cluster.pass(60);
    assert_eq!(cluster.get("ab1").starts, [WARNING + GRACE]);
}

#[test]
fn no_extension_makes_a_guarantee_late_or_keeps_one_that_is_new() {
    let mut cluster = Cluster::new(&[4], &[("a", 4)]);
    cluster.submit([work("bb1", 2).limited(30), work("bb2", 2).limited(40)]);
    cluster.submit([work("aa1", 2), work("aa2", 2)]);
    cluster.pass(29);
    cluster.get("bb2").wanted_end = Some(at(88 * MINUTE));
    cluster.take_turns();
    assert!(cluster.get("bb2").terms.as_ref().unwrap().extension_refused);

    let mut cluster = Cluster::new(&[4], &[]);
    cluster.submit([work("bb1", 4).limited(240)]);
    cluster.shares = vec![("a", json!({"guaranteed": 4}))];
    cluster.get("bb1").wanted_end = Some(Timestamp::MAX);
    cluster.take_turns();
    assert!(cluster.get("bb1").terms.as_ref().unwrap().extension_refused);
}

#[test]
fn days_of_running_are_not_days_of_waiting() {
    let mut cluster = Cluster::new(&[2], &[("a", 2)]);
    cluster.submit([work("bb-heavy", 2).interruptible()]);
    cluster.pass(72 * 60);
    cluster.submit([work("aa1", 2).lasting(30), work("cc-new", 2).interruptible()]);
    cluster.pass(45);
    assert_eq!(cluster.running(), ["cc-new"]);
}

/// The decisions once `name`, which runs, has been edited to that many pods and GPUs for each.
pub fn after_edit(cluster: &Cluster, name: &str, [count, each]: [i64; 2]) -> (bool, Vec<Name>) {
    let mut snapshot = cluster.snapshot();
    let mut holders = snapshot.projects.iter_mut().flat_map(|project| &mut project.holders);
    let request = Request { wants: pods(count, each, Placement::default()), ..Request::default() };
    let rank = Rank { since: at(1), ..Rank::default() };
    holders.find(|it| *it.name == *name).unwrap().requests.push(Request { rank, ..request }.into());
    let decisions = schedule(&snapshot);
    let verdict = &decisions.requests.iter().find(|it| *it.holder.name == *name).unwrap().verdict;
    let warned = decisions.terms.iter().filter(|it| it.terms.interrupt_at.is_some());
    (matches!(verdict, Verdict::Grant(_)), warned.map(|it| it.holder.name.clone()).collect())
}

#[test]
fn an_edit_must_fit_on_the_nodes_and_may_take_a_guarantee_back() {
    let mut cluster = Cluster::new(&[4, 4], &[]);
    cluster.submit([work("bb1", 2), work("bb2", 3)]);
    cluster.submit([Work { size: [3, 1], ..work("aa1", 1) }]);
    assert_eq!([[2, 1], [1, 3]].map(|size| after_edit(&cluster, "aa1", size).0), [true, false]);

    let mut cluster = Cluster::new(&[4, 4], &[("a", 2), ("b", 6)]);
    cluster.submit([work("aa1", 1), work("cc1", 2).interruptible().limited(9000)]);
    cluster.submit([work("bb1", 1), work("bb2", 1)]);
    cluster.submit([work("dd1", 3).interruptible().limited(9000), work("bb-whole", 4)]);
    assert!(!after_edit(&cluster, "aa1", [1, 2]).1.is_empty());
}

const GUARANTEES: [(&str, i64); 3] = [("a", 10), ("b", 6), ("c", 2)];
const LIMIT_OF_C: i64 = 9;

pub fn random_work(random: &mut StdRng, number: usize, has_large_pods: bool) -> Work {
    let name =
        format!("{}{}{number}", ["a", "b", "c", "d"][random.random_range(0..4)], ["x", "y"][random.random_range(0..2)]);
    let (gpus, minutes) =
        ([1, 1, 1, 2, 4, 8][random.random_range(0..6)], [20, 45, 200, 600][random.random_range(0..4)]);
    let size = if has_large_pods && random.random_bool(0.7) { [1, gpus] } else { [gpus, 1] };
    let work = Work { size, ..work(&name, 1) };
    let work =
        if random.random_bool(0.7) { work.limited(minutes) } else { work }.lasting(random.random_range(1..=minutes));
    if random.random_bool(0.7) { work.interruptible() } else { work }
}

/// Calls `check` with the cluster before and after each thing that happens, and at last lets all work end.
fn play(is_rough: bool, mut check: impl FnMut(&Cluster, &Cluster)) {
    let mut interruptions = 0;
    for seed in 0..16 {
        let (random, mut cluster) = (&mut StdRng::seed_from_u64(seed), Cluster::new(&[8, 8, 8], &GUARANTEES));
        cluster.shares[2].1["limit"] = LIMIT_OF_C.into();
        for number in 0..=50 {
            let before = cluster.clone();
            match random.random_range(0..12) {
                0 if is_rough => cluster.nodes[random.random_range(0..3)].1 ^= true,
                // The operator is killed, and a new one has only what statuses say.
                1 if is_rough => {
                    cluster.works.iter_mut().for_each(|it| it.claims_since = it.terms.is_none().then(|| at(it.since)));
                }
                _ => cluster.works.push(Work { since: cluster.now, ..random_work(random, number, is_rough) }),
            }
            cluster.nodes.iter_mut().for_each(|node| node.1 |= number == 50);
            cluster.take_turns();
            check(&before, &cluster);
            let last = cluster.now + if number == 50 { 900 * 60 } else { random.random_range(1..12) } * MINUTE;
            while cluster.now < last {
                let before = cluster.clone();
                cluster.step(last);
                check(&before, &cluster);
            }
        }
        let snapshot = cluster.snapshot();
        assert!(
            schedule(&snapshot).requests.iter().all(|it| matches!(it.verdict, Verdict::Refuse(_))),
            "seed {seed}: some wait for ever"
        );
        interruptions += cluster.ended.iter().map(|it| it.starts.len() - 1).sum::<usize>();
    }
    assert!(interruptions > 20, "{interruptions}");
}

fn held(cluster: &Cluster, project: &str, counts: impl Fn(&Work) -> bool) -> i64 {
    cluster
        .works
        .iter()
        .filter(|it| it.terms.is_some() && it.name.starts_with(project) && counts(it))
        .map(Work::gpus)
        .sum()
}

#[test]
fn no_limit_is_passed_and_only_those_who_agreed_are_interrupted_after_a_warning() {
    play(true, |before, after| {
        assert!((0..3).all(|node| after.free(node) >= 0) && held(after, "c", |_| true) <= LIMIT_OF_C);
        for (work, stop) in after.works.iter().filter_map(|it| Some((it, it.stops_at()?))) {
            let was_told = before.works.iter().any(|it| it.name == work.name && it.stops_at() == Some(stop));
            assert!(
                work.run.is_interruptible && (was_told || stop >= after.now + WARNING),
                "{work:?} at {}",
                after.now
            );
        }
    });
}

#[test]
fn what_cannot_be_had_back_never_takes_another_projects_guarantee() {
    play(false, |_, cluster| {
        let is_kept = |it: &Work| {
            !it.run.is_interruptible
                && it.run.limit.is_none_or(|limit| it.starts[0] + limit + GRACE > cluster.now + RECLAIM)
        };
        let kept = GUARANTEES
            .into_iter()
            .chain([("d", 0)])
            .map(|(project, guaranteed)| held(cluster, project, is_kept).max(guaranteed));
        assert!(kept.sum::<i64>() <= 24, "at {}", cluster.now);
    });
}

#[test]
fn a_project_whose_sites_all_fit_its_guarantee_has_them_running_in_time() {
    let mut due = std::collections::HashMap::new();
    play(false, |before, cluster| {
        due.retain(|_, _| before.now > 0);
        for (project, guaranteed) in GUARANTEES {
            let own: Vec<_> = cluster.works.iter().filter(|it| it.name.starts_with(project)).collect();
            let fits = own.iter().map(|it| it.gpus()).sum::<i64>() <= guaranteed;
            for it in own {
                if fits && it.terms.is_none() {
                    let due = *due.entry(it.name.clone()).or_insert(cluster.now + RECLAIM);
                    assert!(cluster.now < due, "{it:?} still waits at {}", cluster.now);
                } else {
                    due.remove(&it.name);
                }
            }
        }
    });
}

#[test]
fn no_gpu_is_idle_while_a_site_waits_that_could_use_it_and_give_it_back() {
    play(false, |_, cluster| {
        let (free, snapshot) = ((0..3).map(|node| cluster.free(node)).sum::<i64>(), cluster.snapshot());
        let waits = schedule(&snapshot).requests.into_iter().filter(|it| matches!(it.verdict, Verdict::Wait(_)));
        let waiting: Vec<_> =
            waits.filter_map(|waits| cluster.works.iter().find(|it| *it.name == *waits.holder.name)).collect();
        let is_short = |it: &&Work| it.gpus() > free || !it.run.is_interruptible || it.name.starts_with('c');
        assert!(waiting.is_empty() || waiting.iter().any(is_short), "{waiting:?} at {}", cluster.now);
    });
}
