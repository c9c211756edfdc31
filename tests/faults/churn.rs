//! Sites are made, edited, stopped, deleted and made again, while the garbage collector lags and the operator is killed.

use std::{collections::BTreeMap, thread::sleep, time::Duration};

use rand::RngExt;

use crate::{
    harness::{manifests::*, *},
    rounds, seeded,
};

const OWNERS: [&str; 3] = ["ada", "bob", "cyd"];
const QUOTA: u64 = 4;
const ALLOWED: u64 = 2;

/// Kubernetes' controllers, the garbage collector among them, stand still until this is dropped.
struct Frozen<'a>(&'a Project);

impl<'a> Frozen<'a> {
    fn new(project: &'a Project) -> Self {
        send(project, "STOP");
        Self(project)
    }
}

fn send(project: &Project, signal: &str) {
    project.shell(&format!("kill -{signal} $(cut -d' ' -f1 {}/controller-manager.pid)", *api::FOLDER)).ok();
}

impl Drop for Frozen<'_> {
    fn drop(&mut self) {
        send(self.0, "CONT");
    }
}

/// The GPUs of each owner's Jobs that are meant to run, those of deleted Sites included.
fn check(project: &Project) -> BTreeMap<String, u64> {
    let mut held = BTreeMap::<_, u64>::new();
    for job in
        project.list("Job").iter().filter(|job| job["spec"]["suspend"] != true && job["status"]["succeeded"].is_null())
    {
        let gpus = &job["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"];
        if job["metadata"]["deletionTimestamp"].is_null() {
            *held.entry(job["metadata"]["name"].as_str().unwrap()[..3].to_owned()).or_default() +=
                gpus.as_str().unwrap().parse::<u64>().unwrap();
        }
    }
    assert!(held.values().all(|&gpus| gpus <= ALLOWED) && held.values().sum::<u64>() <= QUOTA, "{held:?}");
    held
}

fn limit(project: &Project) {
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"requests.nvidia.com/gpu": QUOTA}}}));
    let spec = job_spec("", "resources: {limits: {nvidia.com/gpu: {{ gpus }} } }");
    project.publish("gpus: {type: number}", &annotated("Job", "{{ site_name }}", "gsp.io/recreate: 'true'", &spec));
    project.set_policy(json!({"perOwner": {"hard": {"requests.nvidia.com/gpu": ALLOWED}}}));
}

#[test]
fn a_size_from_a_status_and_a_new_grant_do_not_add_up_to_more_than_is_allowed() {
    let project = Project::alone();
    limit(&project);
    project.site_of("ada", "ada-0", json!({"gpus": 2}));
    project.wait("Job", "ada-0", |job| job["status"]["active"] == 1);
    // The next run is granted, and waits for the old pod to go.
    let _frozen = Frozen::new(&project);
    project.site_of("ada", "ada-0", json!({"gpus": 1}));
    project.wait_gone("Job", "ada-0");
    project.wait_until_idle();
    operator::start();
    project.wait_until_idle();
    project.site_of("ada", "ada-0", json!({"gpus": 3}));
    project.expect("ada-0", "QuotaExceeded", false, "can never fit");
}

#[test]
fn no_churn_passes_a_quota_or_an_allowance() {
    let (project, mut random, mut most) = (Project::alone(), seeded("churn"), 0);
    limit(&project);
    for round in rounds(8, 200) {
        let frozen = (round % 2 == 1).then(|| Frozen::new(&project));
        for _ in 0..10 {
            let owner = OWNERS[random.random_range(0..OWNERS.len())];
            let (name, roll) = (format!("{owner}-{}", random.random_range(0..2)), random.random_range(0..8));
            if roll < 3 && project.find("Site", &name).is_some() {
                project.delete("Site", &name);
            }
            if roll > 0 {
                let (state, gpus) = (if roll == 7 { "Stopped" } else { "Running" }, random.random_range(1..=3));
                project.site_with(
                    &name,
                    json!({"owner": {"username": owner}, "state": state, "parameters": {"gpus": gpus}}),
                );
            }
            sleep(Duration::from_millis(random.random_range(0..150)));
            most = most.max(check(&project).values().sum());
        }
        if round % 4 > 1 {
            operator::kill();
            operator::start();
        }
        drop(frozen);
        if round % 4 == 0 {
            project.set_pods(&json!({"phase": "Succeeded"}));
        }
        check(&project);
    }
    project.shell("kubectl delete sites --all").ok();
    for owner in OWNERS {
        project.site_of(owner, &format!("{owner}-last"), json!({"gpus": 2}));
    }
    eventually(|| {
        let held = check(&project);
        let has_turned = project.find("Job", "ada-last").and(project.find("Job", "bob-last")).is_some();
        has_turned.then_some(()).ok_or(format!("{held:?}"))
    });
    assert!(most >= QUOTA - 1, "only {most} GPUs were ever in use");
    project.delete("Namespace", &project.name);
    project.wait_gone("Namespace", &project.name);
}
