//! Budgets and the bill. At this pool's rate, a GPU costs one hour each second.

use std::{thread::sleep, time::Duration};

use k8s_openapi::jiff::Timestamp;

use crate::{
    harness::{portal::PORTAL, *},
    mail::Mailpit,
    nodes::Pool,
};

#[test]
fn work_that_ends_just_as_its_budget_does_is_said_to_have_finished() {
    let lab = Project::alone();
    let pool = Pool::new(&lab, [1, 8], json!({"rate": "3600"}));
    pool.publish(&lab);
    lab.site_of("ada", "close", json!({}));
    lab.in_phase("close", "Running");
    operator::kill();
    // What the operator had stored when the work ended.
    lab.edit("Site", "close/status", json!({"status": {"clocks": {"hold": {"by": "Budget"}}}}));
    pool.finish(&lab, "close");
    lab.wait("Job", "close", |job| condition(job, "Complete")["status"] == "True");
    operator::start();
    lab.stopped_by("close", "Budget");
    assert_has(&lab.as_member("gsp wait close --timeout 30"), "Its work has finished");
}

#[test]
fn parallel_and_deleted_sites_spend_one_budget_and_an_admin_adds_to_it() {
    let (lab, mail) = (Project::alone(), Mailpit::start(""));
    let pool = Pool::new(&lab, [1, 8], json!({"rate": "3600"}));
    pool.publish(&lab);
    lab.set_platform(&json!({"notices": {"mail": mail.settings()}, "portal": {"url": *PORTAL}}));
    let term = |hours: u32| json!({"gpuHours": hours, "from": Timestamp::now().strftime("%FT%TZ").to_string()});
    lab.apply("GspProject", &lab.name, json!({"spec": {"budget": term(400)}}));
    lab.set_policy(json!({"perOwner": {"budget": term(80)}}));
    lab.site_with("long", json!({"owner": {"username": "ada"}, "timeLimit": "2m"}));
    lab.expect("long", "QuotaExceeded", false, "its run may cost 120.00 GPU-hours, and its owner's budget");
    lab.delete("Site", "long");

    for name in ["a", "b", "c"] {
        lab.site_of("ada", name, json!({}));
    }
    lab.wait("Site", "c", |site| site["status"]["nextStopBy"] == "Budget");
    sleep(Duration::from_secs(5));
    lab.delete("Site", "c");
    lab.site_of("ada", "d", json!({}));
    for name in ["a", "b", "d"] {
        lab.stopped_by(name, "Budget");
    }
    lab.site_of("ada", "e", json!({}));
    lab.expect("e", "QuotaExceeded", false, "has no GPU-hours left");
    for words in ["stop", "budget is past 80 %"] {
        mail.expect("ada", words);
    }
    let [grace, bo] = [("grace", "gsp-project-admin"), ("bo", "gsp-member")].map(|(name, role)| lab.person(name, role));
    let bill = lab.shell_with_token(&grace.token, "gsp bill -o csv").ok();
    let charged: f64 = bill.lines().last().unwrap().split(',').nth(5).unwrap().parse().unwrap();
    assert!((75.0..110.0).contains(&charged) && bill.contains(&format!("{0},ada,{0},3600,", lab.name)), "{bill}");
    assert_eq!(bo.get("/bill").json(200)["items"], json!([]));
    assert!(!lab.shell_with_token(&bo.token, "gsp budget").ok().contains("ada"));
    assert_has(&lab.shell(&format!("gsp budget -n {}", lab.name)).ok(), "ada");

    assert_has(&lab.shell_with_token(&bo.token, "gsp budget grant ada 10").failed(), "403");
    assert_has(
        &lab.shell_with_token(&grace.token, "gsp budget grant ada 400").failed(),
        "more left than the project has",
    );
    assert_has(&lab.shell_with_token(&grace.token, "gsp budget grant adaa 10").failed(), "has no role");
    lab.shell_with_token(&grace.token, "gsp budget grant ada 40").ok();
    pool.has_run("e", 1);
    lab.wait("Site", "e", |site| site["status"]["nextStopBy"] == "Budget");

    // The project's own budget is cut while no operator runs. The Site is paused and in no pool, so it has stored no terms.
    lab.site_of("cy", "f", json!({}));
    lab.in_phase("f", "Running");
    lab.edit("Site", "f", json!({"spec": {"paused": true}}));
    lab.delete("GspPool", &pool.name);
    lab.wait_until_idle();
    operator::kill();
    lab.shell("kubectl patch site f --subresource status --type merge -p 'status: {clocks: {terms: null}}'").ok();
    lab.edit("GspProject", &lab.name, json!({"spec": {"budget": {"gpuHours": 50}}}));
    operator::start();
    within(Duration::from_secs(20), || {
        Some(lab.get("Site", "f")).filter(|it| it["status"]["stoppedBy"] == "Budget").ok_or("it runs".to_owned())
    });
}
