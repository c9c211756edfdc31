//! Holds the cluster, once the term is over, against the tally.

use std::{collections::BTreeSet, time::Duration};

use k8s_openapi::jiff::Timestamp;

use crate::{
    Term,
    campus::{CLASS, LABS, POOLS, SECTION, WEEK, list, shell},
    harness::*,
    now,
    tally::Tally,
};

/// For a debug build, on two cores with the whole control plane.
const CLASS_STARTS_WITHIN: f64 = 30.0;

/// Each database's claim and password.
pub fn data() -> Value {
    let of = |lab| {
        let find = |kind| {
            list(kind, lab)
                .into_iter()
                .find(|it| it["metadata"]["name"] == "database")
                .ok_or(format!("no {kind} in {lab}"))
        };
        eventually(|| Ok(json!([find("PersistentVolumeClaim")?["metadata"]["uid"], find("Secret")?["data"]])))
    };
    LABS.map(of).into()
}

/// The robots lab has spent its budget, so its last jobs wait, or have been stopped.
fn statuses_are_true(term: &Term) -> Result<(), String> {
    let (sites, pools) = (
        LABS.into_iter().chain(["course"]).flat_map(|project| list("Site", project)).collect::<Vec<_>>(),
        list("GspPool", ""),
    );
    let tally = term.tally.lock();
    for site in &sites {
        let key = ["namespace", "name"].map(|key| site["metadata"][key].as_str().unwrap().to_owned()).into();
        let is_running = tally.live().any(|run| run.site == key);
        let phases = match tally.jobs.get(&key) {
            // Its budget ran out as it ended.
            Some(job)
                if job.finished_at.is_some()
                    && key.0 == "robots"
                    && site["status"].to_string().contains("work has completed") =>
            {
                &["Completed", "Stopped"][..]
            }
            Some(job) if job.finished_at.is_some() => &["Completed"][..],
            Some(_) if key.0 == "robots" && !is_running => &["Queueing", "Stopped"],
            Some(_) => &[],
            None if key.0 == "course" => {
                if is_running {
                    &[][..]
                } else {
                    &["Stopped"]
                }
            }
            None => &["Ready"],
        };
        if !phases.iter().any(|phase| site["status"]["phase"] == *phase) || (key.1 == "database" && !is_running) {
            return Err(format!("{key:?} should be {phases:?}; its pod runs: {is_running}; {:#}", site["status"]));
        }
    }
    assert_eq!((sites.len(), pools.len()), (tally.jobs.len() + LABS.len() + 3 * SECTION as usize, POOLS.len()));
    let wrong =
        pools.iter().find(|pool| pool["status"]["held"] != tally.held(|run| pool["metadata"]["name"] == run.pool));
    wrong.map_or(Ok(()), |pool| Err(format!("{:#}", pool["status"])))
}

/// Returns how many were interrupted who had agreed.
fn check_interruptions(term: &Term, tally: &mut Tally) -> usize {
    let (mut wronged, mut agreed) = (Vec::new(), 0);
    for (_, run) in tally
        .runs
        .iter()
        .filter(|(uid, run)| run.placed_at.is_some() && !run.has_finished && !tally.victims.contains(*uid))
    {
        let (Some(ended_at), job) = (run.ended_at, tally.jobs.get(&run.site).or(tally.deleted.get(&run.site))) else {
            continue;
        };
        let spent = tally.runs.values().filter(|it| it.site.0 == "robots" && it.placed_at < Some(ended_at));
        let spent: f64 = spent
            .map(|it| {
                f64::from(it.gpus) * (it.ended_at.unwrap_or(ended_at).min(ended_at) - it.placed_at.unwrap_or(ended_at))
            })
            .sum();
        let may_end = match job {
            Some(job) => job.interruptible || (run.site.0 == "robots" && spent > 0.9 * tally.budget_at(ended_at)),
            None => run.site.0 == "course" && term.campus.in_week(ended_at) >= CLASS - 1.0,
        };
        agreed += usize::from(job.is_some_and(|job| job.interruptible));
        wronged.extend((!may_end).then(|| format!("{}/{} was interrupted at {ended_at}", run.site.0, run.name)));
    }
    for finding in wronged {
        tally.find(finding);
    }
    agreed
}

/// Returns the longest that a student has waited.
fn check_classes(term: &Term, tally: &mut Tally) -> f64 {
    let mut longest = 0.0_f64;
    for start in std::iter::successors(Some(term.campus.first_class), |start| Some(start + WEEK))
        .take_while(|start| start + CLASS < now())
    {
        let of_class = tally
            .runs
            .values()
            .filter(|run| run.site.0 == "course")
            .filter_map(|run| Some((&run.site.1, run.placed_at? - start)));
        let mut waits: Vec<_> = of_class.filter(|(_, wait)| (0.0..CLASS).contains(wait)).collect();
        waits.sort_by(|left, right| left.1.total_cmp(&right.1));
        let mut seated = BTreeSet::new();
        waits.retain(|(student, _)| seated.insert(*student));
        let (count, last) =
            (waits.len(), waits.last().map_or(CLASS, |(_, wait)| tally.working_seconds(start, start + wait)));
        longest = longest.max(last);
        if count != SECTION as usize || last > CLASS_STARTS_WITHIN {
            tally.find(format!("in the class at {start}, {count} students started, the last after {last:.0} s"));
        }
    }
    longest
}

/// The GPU-seconds that the bill has, and those that it calls unknown.
fn billed(term: &Term, flags: &str) -> [f64; 2] {
    let months =
        BTreeSet::from([term.campus.opened_at, Timestamp::now()].map(|time| time.strftime("%Y-%m").to_string()));
    let bills: Vec<Value> = months
        .iter()
        .map(|month| shell(&format!("gsp bill --month {month} -o json {flags}")).parse().unwrap())
        .collect();
    ["gpuHours", "unknownGpuHours"].map(|key| bills.iter().map(|bill| bill[key].as_f64().unwrap() * 3600.0).sum())
}

/// What does not come true in time is a finding, so that a long run tells all that it has found.
fn settle(term: &Term, patience: Duration, mut check: impl FnMut() -> Result<(), String>) {
    let deadline = now() + patience.as_secs_f64();
    while let Err(why) = check() {
        if now() > deadline {
            return term.tally.lock().find(why);
        }
        std::thread::sleep(Duration::from_secs(2));
    }
}

pub fn judge(term: &Term, data_before: &Value) {
    settle(term, Duration::from_mins(3), || statuses_are_true(term));
    shell("for lab in vision speech robots; do kubectl -n $lab wait --for condition=Ready site/database; done");
    assert_eq!(&data(), data_before);
    let held: f64 =
        LABS.into_iter().chain(["course"]).map(|project| term.tally.lock().gpu_seconds(project, now())).sum();
    let mut bill = [0.0; 2];
    settle(term, Duration::from_secs(45), || {
        bill = billed(term, "");
        let agrees = bill[0] <= 1.01 * held && bill[0] + bill[1] >= 0.99 * held;
        agrees.then_some(()).ok_or("the bill does not agree".to_owned())
    });
    let [known, unknown] = bill;
    let [_, unknown_to_robots] = billed(term, "-n robots");

    let mut tally = term.tally.lock();
    let (interrupted, class_wait) = (check_interruptions(term, &mut tally), check_classes(term, &mut tally));
    let (spent, budget) = (tally.gpu_seconds("robots", now()), tally.budget_at(now()));
    println!(
        "{} kills; {} pods, of which {} were taken with their node and {interrupted} interrupted. The longest wait was {:.0} s for a \
        guarantee, and {class_wait:.0} s for a class. {held:.0} GPU-seconds are billed as {known:.0}, and {unknown:.0} unknown. Of a budget of {budget}, {spent:.0} is spent.",
        tally.kills,
        tally.runs.len(),
        tally.victims.len(),
        tally.longest_starved
    );
    assert!(tally.findings.is_empty(), "{:#?}", tally.findings);
    // Unknown hours are not charged. The lab's limit is four GPUs, and it may overspend by a minute of those.
    assert!(spent <= budget + 4.0 * 60.0 + unknown_to_robots, "the budget is passed");
    assert!(spent > budget / 3.0, "the budget's hours have gone unused");
    assert!(
        interrupted > 0 && !tally.victims.is_empty() && tally.longest_starved > 0.0 && unknown < held / 4.0,
        "the term has tried too little"
    );
}
