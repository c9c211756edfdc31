//! A class's hour on a full cluster. It lasts a minute here.

use std::{thread::sleep, time::Duration};

use k8s_openapi::jiff::Timestamp;

use crate::{harness::*, mail::Mailpit, nodes::Pool};

fn wait_until(second: i64) {
    sleep(Duration::from_secs((second - Timestamp::now().as_second()).try_into().unwrap_or(0)));
}

fn second(time: &Value) -> i64 {
    time.as_str().unwrap().parse::<Timestamp>().unwrap().as_second()
}

#[test]
fn a_class_starts_on_time_on_a_full_cluster_though_the_operator_is_killed() {
    let (course, mail) = (Project::alone(), Mailpit::start(""));
    let (pool, lab) = (Pool::new(&course, [2, 8], json!({"warning": "10s", "startWithin": "20s"})), course.neighbour());
    for project in [&course, &lab] {
        pool.publish(project);
    }
    course.set_platform(&json!({"notices": {"mail": mail.settings()}}));
    lab.site_of("vi", "firm", json!({"gpus": 4}));
    pool.has_run("firm", 1);
    let sweep = ["w1", "w2", "w3", "w4", "w5", "w6"];
    for name in sweep {
        lab.site_with(name, json!({"owner": {"username": "bo"}, "interruptible": true, "timeLimit": "9h", "parameters": {"gpus": 2, "grace": 1}}));
    }
    pool.expect(&lab, [16, 16, 0]);

    let start = (Timestamp::now().as_second() + 95) / 60 * 60;
    let cron = |second: i64| Timestamp::from_second(second + 8 * 3600).unwrap().strftime("%M %H * * %w").to_string();
    let schedule = json!({"start": cron(start), "stop": cron(start + 60), "timeZone": "Asia/Taipei"});
    let spec =
        json!({"project": course.name, "pool": pool.name, "gpus": 13, "schedule": schedule, "releaseAfter": "20s"});
    course.apply("GspReservation", "class", json!({"spec": spec}));
    let says = |words: &str| {
        course.wait("GspReservation", "class", |it| {
            condition(it, "Ready")["message"].as_str().is_some_and(|said| said.contains(words))
        })
    };
    says(&format!("neither end nor can be interrupted by then: {}/firm", lab.name));
    course.edit("GspReservation", "class", json!({"spec": {"gpus": 10}}));
    assert_eq!(second(&says("will be there in time")["status"]["from"]), start);
    let class = ["n1", "n2", "n3", "n4", "n5", "n6"];
    for name in class {
        let of_class = json!({"start": schedule["start"], "stop": cron(start + 7200), "timeZone": "Asia/Taipei"});
        course.site_with(name, json!({"owner": {"username": name}, "schedule": of_class, "parameters": {"grace": 1}}));
    }

    wait_until(start - 18);
    let warned = || lab.list("Site").into_iter().filter(|it| it["status"]["nextStopBy"] == "Interruption").count();
    assert_eq!((warned(), lab.list("Pod").len()), (5, 7));
    operator::kill();
    operator::start();
    wait_until(start);
    for name in class {
        pool.has_run(name, 1);
        assert!(second(&course.in_phase(name, "Running")["status"]["startTime"]) <= start + 5);
    }
    assert_eq!(pool.runs().values().sum::<usize>(), 13);
    assert_has(&course.as_member("gsp pools"), "class");
    // Four GPUs stay unused, and go back.
    operator::kill();
    operator::start();
    pool.expect(&lab, [16, 16, 6]);
    assert!(Timestamp::now().as_second() >= start + 20);
    assert_eq!(course.wait("GspReservation", "class", |it| it["status"]["held"] == 6)["status"]["held"], 6);

    wait_until(start + 55);
    for name in class {
        course.stopped_by(name, "Reservation");
    }
    eventually(|| {
        (sweep.iter().map(|name| pool.runs()[*name]).sum::<usize>() == 11)
            .then_some(())
            .ok_or(format!("{:?}", pool.runs()))
    });
    assert_eq!((pool.runs()["firm"], mail.messages_to("vi").len()), (1, 0));
    mail.expect("bo", "started after waiting");
    mail.expect("n1", "was stopped with the end of its reservation");

    course.shell(&format!("kubectl cordon {0}-1 {0}-2", pool.name)).ok();
    says("the pool has 0 in service");
}
