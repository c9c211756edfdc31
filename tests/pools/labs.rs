//! Three labs share two nodes, and the operator does what `gsp simulate` says of the same trace.

use std::{collections::BTreeMap, fs, thread::sleep, time::Duration};

use crate::{
    common::gsp,
    harness::*,
    nodes::{Pool, place},
};

/// The course borrows all 16 GPUs. Vision takes a whole node back, and speech a sweep's worth, beside a newcomer.
const TRACE: &str = "id,project,owner,submit,duration,gpus,limit,interruptible
c1,course,cy,0,30000,4,36000,true
c2,course,cy,100,30000,4,36000,true
c3,course,cy,200,30000,4,36000,true
c4,course,cy,300,30000,4,36000,true
whole,vision,vi,400,1000,8,18000,false
s1,speech,ada,500,200,1,1800,false
s2,speech,ada,500,300,1,1800,false
s3,speech,ada,500,1500,1,1800,false
s4,speech,ada,500,1500,1,1800,false
s5,speech,ada,600,1500,1,1800,false
s6,speech,ada,600,1500,1,1800,false
new,speech,bo,650,1500,1,1800,false
";
/// The whole-node job has ended by then, and the course has its GPUs again.
const LAST_SECOND: u32 = 1500;

/// By job: its start and its interruptions.
fn simulated(projects: &BTreeMap<&str, Project>, settings: &[Value]) -> BTreeMap<String, [u32; 2]> {
    let folder = tempfile::tempdir().unwrap();
    let [trace, file] = ["trace.csv", "settings.yaml"].map(|name| folder.path().join(name).display().to_string());
    fs::write(
        &trace,
        projects.iter().fold(TRACE.to_owned(), |trace, (lab, project)| trace.replace(lab, &project.name)),
    )
    .unwrap();
    fs::write(&file, settings.iter().map(Value::to_string).collect::<Vec<_>>().join("\n---\n")).unwrap();
    let rows = gsp(&["simulate", &trace, "--gpus", "16", "-f", &file, "-o", "csv"]).ok();
    let rows = rows.lines().skip(1).map(|row| row.split(',').collect::<Vec<_>>());
    rows.map(|row| (row[0].to_owned(), [row[1], row[3]].map(|number| number.parse().unwrap()))).collect()
}

#[test]
fn three_labs_borrow_take_back_and_queue_as_the_simulation_says() {
    let course = Project::new();
    let pool = Pool::new(&course, [2, 8], json!({"warning": "3s"}));
    let projects = BTreeMap::from([("vision", course.neighbour()), ("speech", course.neighbour()), ("course", course)]);
    for project in projects.values() {
        pool.publish(project);
    }
    let course = &projects["course"];
    let settings = [
        course.get("GspPool", &pool.name),
        pool.guarantee(&projects["vision"], 8),
        pool.guarantee(&projects["speech"], 4),
    ];
    let said = simulated(&projects, &settings);
    assert!(said["new"][0] < said["s5"][0] && said["c4"][1] == 1, "{said:?}");

    // By the trace's second: each job that is submitted, or that ends.
    let mut events = BTreeMap::<u32, Vec<_>>::new();
    for job in TRACE.lines().skip(1).map(|row| row.split(',').collect::<Vec<_>>()) {
        events.entry(said[job[0]][0] + job[4].parse::<u32>().unwrap()).or_default().push((job.clone(), false));
        events.entry(job[3].parse().unwrap()).or_default().push((job, true));
    }
    for ((_, happening), next) in events.range(..LAST_SECOND).zip(events.keys().skip(1)) {
        for (job, is_submitted) in happening {
            let (project, gpus) = (&projects[job[1]], job[5].parse::<u32>().unwrap());
            if *is_submitted {
                let terms = json!({"owner": {"username": job[2]}, "timeLimit": format!("{}s", job[6]), "interruptible": job[7] == "true", "parameters": {"gpus": gpus}});
                project.site_with(job[0], terms);
                project.wait("Site", job[0], |site| site["status"]["phase"].is_string());
            } else {
                pool.finish(project, job[0]);
                project.in_phase(job[0], "Completed");
            }
        }
        let started: Vec<_> =
            said.iter().filter(|(_, [start, _])| start < next.min(&LAST_SECOND)).map(|(job, _)| job).collect();
        eventually(|| {
            pool.runs()
                .keys()
                .eq(started.iter().copied())
                .then_some(())
                .ok_or(format!("{:?} is not {started:?}", pool.runs()))
        });
        // Times are stored in whole seconds.
        sleep(Duration::from_millis(1100));
    }
    course.expect_event("StopsSoon", "to give way to another Site");
    let interrupted = |job: &str| {
        let is_it = |event: &&Value| event["involvedObject"]["name"] == job && event["reason"] == "Interruption";
        u32::try_from(
            projects.values().flat_map(|it| it.list("Event")).collect::<Vec<_>>().iter().filter(is_it).count(),
        )
        .unwrap()
    };
    assert_eq!(
        said.keys().map(|job| interrupted(job)).collect::<Vec<_>>(),
        said.values().map(|[_, count]| *count).collect::<Vec<_>>()
    );
    // The one that had waited longest starts again by itself, and nothing says that it has failed.
    pool.has_run("c2", 2);
    assert_eq!(course.in_phase("c2", "Running")["status"]["lastIncident"], Value::Null);
}

#[test]
fn a_drain_changes_the_capacity_at_once_and_a_site_is_admitted_whole() {
    let lab = Project::new();
    let pool = Pool::new(&lab, [2, 4], json!({}));
    pool.publish(&lab);
    pool.guarantee(&lab, 8);
    lab.site_of("ada", "first", json!({"gpus": 1}));
    pool.has_run("first", 1);
    let node = lab.list("Pod")[0]["spec"]["nodeName"].as_str().unwrap().to_owned();
    lab.shell(&format!("kubectl drain {node}")).ok();
    pool.has_run("first", 2);
    assert_has(
        &condition(&pool.expect(&lab, [4, 1, 0]), "Ready").to_string(),
        "each guarantee has shrunk in proportion",
    );

    lab.site_of("bo", "pair", json!({"gpus": 2, "pods": 2}));
    lab.expect("pair", "QuotaExceeded", false, "work with no time limit is in its way: first");
    assert_eq!(place(&lab, "pair", |it| it["sooner"]["gpus"] == 2)["expectedStartTime"], Value::Null);
    assert_eq!(lab.find("Job", "pair"), None);
    lab.shell(&format!("kubectl uncordon {node}")).ok();
    pool.has_run("pair", 2);
    lab.wait_gone("GspQueue", "default");

    let stranger = json!({"nodeSelector": {"nvidia.com/gpu.product": pool.name}, "containers": [{"name": "a", "image": "a", "resources": {"limits": {"nvidia.com/gpu": 1}}}]});
    lab.neighbour().apply("Pod", "stranger", json!({"spec": stranger}));
    pool.expect(&lab, [7, 5, 0]);
}

#[test]
fn small_sites_keep_a_whole_node_free_and_a_new_pool_restarts_nothing() {
    let lab = Project::alone();
    let pool = Pool::new(&lab, [2, 4], json!({}));
    let server = manifests::deployment("{{ site_name }}", "1", "resources: {limits: {nvidia.com/gpu: {{ gpus }} } }");
    let selector = format!("nodeSelector: {{nvidia.com/gpu.product: {} }}, containers:", pool.name);
    lab.publish("gpus: {type: number, default: 1}", &server.replace("containers:", &selector));
    for name in ["a", "b", "c"] {
        lab.site_of(name, name, json!({}));
        pool.has_run(name, 1);
    }
    lab.site_of("ada", "whole", json!({"gpus": 4}));
    pool.has_run("whole", 1);

    let (spec, before) =
        (lab.get("GspPool", &pool.name)["spec"].clone(), lab.get("Deployment", "a")["spec"]["template"].clone());
    lab.shell("kubectl delete gsppools --all").ok();
    lab.wait("Site", "a", |site| site["status"]["clocks"]["terms"].is_null());
    lab.apply("GspPool", &pool.name, json!({"spec": spec}));
    pool.expect(&lab, [8, 7, 0]);
    lab.wait("Site", "a", |site| site["status"]["clocks"]["terms"]["pool"]["gpus"] == 1);
    assert_eq!((&lab.get("Deployment", "a")["spec"]["template"], pool.runs()["a"]), (&before, 1));
}

#[test]
fn no_kill_edit_or_new_site_sheds_what_was_agreed_or_used() {
    let lab = Project::alone();
    let (pool, other) = (Pool::new(&lab, [1, 1], json!({"warning": "3s"})), lab.neighbour());
    for project in [&lab, &other] {
        pool.publish(project);
    }
    pool.guarantee(&other, 1);
    let borrow =
        |owner: &str, name: &str| lab.site_with(name, json!({"owner": {"username": owner}, "interruptible": true}));
    borrow("ada", "first");
    pool.has_run("first", 1);
    lab.wait("GspUsage", "", |pages| pages.to_string().contains(&format!("\"pools\":{{\"{}\"", pool.name)));
    lab.edit("Site", "first", json!({"spec": {"interruptible": false}}));
    operator::kill();
    other.site_of("vi", "owed", json!({}));
    operator::start();
    lab.expect_event("StopsSoon", "to give way to another Site");
    operator::kill();
    operator::start();
    pool.has_run("owed", 1);
    lab.expect("first", "QuotaExceeded", false, "make the Site interruptible");

    lab.delete("Site", "first");
    borrow("ada", "again");
    lab.in_phase("again", "Queueing");
    sleep(Duration::from_millis(1100));
    borrow("bo", "later");
    lab.in_phase("later", "Queueing");
    operator::start();
    pool.finish(&other, "owed");
    pool.has_run("later", 1);
    assert_eq!(pool.runs().get("again"), None);
}

#[test]
fn a_job_that_gives_a_node_up_starts_again_on_another() {
    let lab = Project::new();
    let (pool, other) = (Pool::new(&lab, [2, 4], json!({"warning": "2s"})), lab.neighbour());
    for project in [&lab, &other] {
        pool.publish(project);
    }
    pool.guarantee(&other, 8);
    other.site_with("half", json!({"parameters": {"gpus": 2}}));
    pool.has_run("half", 1);
    other.site_with("brief", json!({"parameters": {"gpus": 2}}));
    pool.has_run("brief", 1);
    lab.site_with("moves", json!({"interruptible": true}));
    pool.has_run("moves", 1);
    let node = |project: &Project| {
        project.list("Pod").iter().find(|it| it["status"]["phase"] == "Running").unwrap()["spec"]["nodeName"].clone()
    };
    let before = node(&lab);
    pool.finish(&other, "brief");
    other.site_with("whole", json!({"parameters": {"gpus": 4}}));
    pool.has_run("whole", 1);
    pool.has_run("moves", 2);
    let preferred = lab.get("Job", "moves")["spec"]["template"]["spec"]["affinity"].to_string();
    assert!(
        node(&lab) != before && preferred.contains(&node(&lab).to_string()) && !preferred.contains(&before.to_string()),
        "{preferred}"
    );
}

#[test]
fn an_edit_that_is_not_applied_sheds_no_terms_and_a_larger_site_has_no_old_place() {
    let lab = Project::alone();
    let (pool, other) = (Pool::new(&lab, [1, 2], json!({"warning": "2s"})), lab.neighbour());
    for project in [&lab, &other] {
        pool.publish(project);
    }
    pool.guarantee(&other, 2);
    lab.site_with("borrower", json!({"interruptible": true}));
    pool.has_run("borrower", 1);
    let terms = lab.in_phase("borrower", "Running")["status"]["clocks"]["terms"].clone();
    // A Job's pods cannot be changed, so it runs on as it was.
    for gpus in [0, 2] {
        lab.edit("Site", "borrower", json!({"spec": {"parameters": {"gpus": gpus}}}));
        lab.wait("Site", "borrower", |site| site["status"]["observedGeneration"] == site["metadata"]["generation"]);
        operator::kill();
        operator::start();
        lab.wait_until_idle();
        assert_eq!(lab.get("Site", "borrower")["status"]["clocks"]["terms"]["admittedAt"], terms["admittedAt"]);
    }
    other.site_with("owed", json!({"parameters": {"gpus": 2}}));
    pool.has_run("owed", 1);
    let queued =
        lab.wait("Site", "borrower", |site| site["status"]["stopped"] == true && site["status"]["queued"].is_object());
    assert!(queued["status"]["queued"]["since"].as_str() > terms["queuedAt"].as_str(), "{queued}");
}
