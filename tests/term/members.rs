//! The labs keep the cluster full, through the portal, and try again while that is down.

use std::{fs, thread::sleep, time::Duration};

use rand::{RngExt, rngs::StdRng};

use crate::{
    Term,
    harness::{Value, api, json, portal::CLIENT},
    now,
    tally::Job,
};

/// A lab, a pool, whether the jobs are interruptible sweeps, and how many it keeps unfinished.
const HABITS: [(&str, &str, bool, usize); 6] = [
    ("speech", "a100", true, 9),
    ("speech", "t4", true, 9),
    ("vision", "t4", true, 9),
    ("robots", "a100", false, 2),
    ("speech", "a100", false, 1),
    ("vision", "a100", false, 2),
];
/// Vision's guarantee is lent for most of this time, and then it wants it back.
const BETWEEN_PAPERS: f64 = 50.0;

/// Until the portal has answered with one of these codes.
fn ask(term: &Term, lab: &str, (method, route): (&str, &str), body: &Value, fine: &[u16]) {
    let mut said = String::new();
    for _ in 0..200 {
        let address = fs::read_to_string(format!("{}/portal.address", *api::FOLDER)).unwrap();
        let request =
            CLIENT.request(method.parse().unwrap(), format!("http://{}/api/v1/projects/{lab}/{route}", address.trim()));
        match api::runtime().block_on(async { request.bearer_auth(&term.campus.tokens[lab]).json(body).send().await }) {
            Ok(answer) if fine.contains(&answer.status().as_u16()) => return,
            Ok(answer) => said = api::runtime().block_on(answer.text()).unwrap_or_default(),
            Err(_) => sleep(Duration::from_millis(200)),
        }
        sleep(Duration::from_millis(300));
    }
    panic!("the portal never took {method} {route}: {said}");
}

/// What was stopped for lack of hours does not start by itself.
fn start_unfinished(term: &Term, lab: &str) {
    let names: Vec<_> = term
        .tally
        .lock()
        .jobs
        .iter()
        .filter(|(site, job)| site.0 == lab && job.finished_at.is_none())
        .map(|(site, _)| site.1.clone())
        .collect();
    for name in names {
        ask(term, lab, ("PATCH", &format!("sites/{name}")), &json!({"state": "Running"}), &[200]);
    }
}

pub fn run(term: &Term, mut random: StdRng) {
    let (mut count, mut next_papers) = (0, now() + BETWEEN_PAPERS / 2.0);
    let mut budget = term.tally.lock().budget_at(now());
    while !term.is_over() {
        let raised = term.tally.lock().budget_at(now());
        if std::mem::replace(&mut budget, raised) < raised {
            start_unfinished(term, "robots");
        }
        for (lab, pool, interruptible, most) in HABITS {
            let is_alike =
                |job: &Job| job.pool == pool && job.interruptible == interruptible && job.finished_at.is_none();
            let unfinished = term.tally.lock().jobs.iter().filter(|(site, job)| site.0 == lab && is_alike(job)).count();
            let is_paper = lab == "vision" && !interruptible;
            if is_paper && now() < next_papers {
                continue;
            }
            next_papers = if is_paper { now() + BETWEEN_PAPERS } else { next_papers };
            for _ in unfinished..most {
                count += 1;
                let (name, owner) = (format!("job-{count}"), ["ada", "bo", "cy"][count % 3]);
                let gpus = if interruptible || is_paper { 4 } else { random.random_range(1..=2) };
                let seconds =
                    if interruptible { random.random_range(120.0..400.0) } else { random.random_range(10.0..25.0) };
                let mut site = json!({"name": name, "solution": "job", "owner": owner, "interruptible": interruptible});
                site["parameters"] = json!({"pool": pool, "gpus": gpus});
                ask(term, lab, ("POST", "sites"), &site, &[201, 409]);
                term.tally
                    .lock()
                    .jobs
                    .insert((lab.into(), name), Job { owner, pool, gpus, interruptible, seconds, finished_at: None });
            }
        }
        let old = term
            .tally
            .lock()
            .jobs
            .iter()
            .find(|(_, job)| job.finished_at.is_some_and(|at| at + 60.0 < now()))
            .map(|(site, _)| site.clone());
        if let Some(site) = old {
            ask(term, &site.0, ("DELETE", &format!("sites/{}", site.1)), &Value::Null, &[204, 404]);
            let mut tally = term.tally.lock();
            let job = tally.jobs.remove(&site).unwrap();
            tally.deleted.insert(site, job);
        }
        sleep(Duration::from_millis(500));
    }
}
