//! Kills the operator and the portal, drains and loses nodes, and restarts the API server.

use std::{thread::sleep, time::Duration};

use k8s_openapi::jiff::Timestamp;
use rand::{RngExt, rngs::StdRng};

use crate::{
    Term,
    campus::{CLASS, POOLS, WEEK, WEEKLY_BUDGET, shell},
    common::GSP,
    harness::{Value, api, eventually, json, portal::CLIENT},
    now,
};

const SOAK_KILLS: u32 = 1000;
const NODE_AWAY: f64 = 25.0;

pub fn restart(program: &str) {
    let folder = &*api::FOLDER;
    shell(&format!("DIR={folder}; . hack/lib.sh; SIGNAL=KILL halt {program}; hack/{program}.sh start {folder} {GSP}"));
}

/// A new leader grants nothing until it has looked at each Site once, and has opened the record of use.
fn await_recovery() {
    let address = std::fs::read_to_string(format!("{}/operator.address", *api::FOLDER)).unwrap();
    eventually(|| {
        let metrics = async { CLIENT.get(format!("http://{}/metrics", address.trim())).send().await?.text().await };
        let metrics = api::runtime().block_on(metrics).map_err(|error| error.to_string())?;
        let sum = |name: &str| -> u32 {
            let lines = metrics.lines().filter(|line| line.starts_with(name));
            lines.filter_map(|line| line.rsplit(' ').next()?.parse::<u32>().ok()).sum()
        };
        let has_looked = sum(r#"gsp_passes_total{kind="Site""#) >= sum("gsp_sites{").max(1);
        (has_looked && metrics.contains("gsp_usage_gpu_seconds_total{")).then_some(()).ok_or(metrics)
    });
}

/// Sometimes again while it recovers.
fn kill_operator(term: &Term, random: &mut StdRng) {
    term.tally.lock().outages.push(now()..f64::MAX);
    restart("operator");
    while random.random_bool(0.4) {
        sleep(Duration::from_secs_f64(random.random_range(0.0..1.5)));
        restart("operator");
        term.tally.lock().kills += 1;
    }
    await_recovery();
    term.tally.lock().outages.last_mut().unwrap().end = now();
}

fn set_ready(node: &str, is_ready: bool) {
    let status =
        json!({"status": {"conditions": [{"type": "Ready", "status": if is_ready { "True" } else { "Unknown" }}]}});
    shell(&format!("kubectl patch node {node} --subresource status --patch '{status}'"));
}

/// As `kubectl drain` does, or Kubernetes once a node has been silent for long enough.
fn take_away(term: &Term, node: &str, is_lost: bool) {
    if is_lost {
        set_ready(node, false);
    } else {
        shell(&format!("kubectl cordon {node}"));
    }
    let victims: Vec<_> = {
        let mut tally = term.tally.lock();
        let there = tally.runs.iter().filter(|(_, run)| run.ended_at.is_none() && run.node.as_deref() == Some(node));
        let there: Vec<_> = there.map(|(uid, run)| (uid.clone(), api::path("Pod", &run.site.0, &run.name))).collect();
        tally.victims.extend(there.iter().map(|(uid, _)| uid.clone()));
        there
    };
    for (_, path) in victims {
        // The pod may just have gone.
        if is_lost {
            let marked = json!({"type": "DisruptionTarget", "status": "True", "reason": "DeletionByTaintManager", "lastTransitionTime": Timestamp::now().to_string()});
            drop(api::request(
                "PATCH",
                &format!("{path}/status"),
                "application/strategic-merge-patch+json",
                &json!({"status": {"conditions": [marked]}}),
            ));
            drop(api::request("DELETE", &path, "application/json", &Value::Null));
        } else {
            let eviction =
                json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": path.rsplit('/').next()}});
            drop(api::request("POST", &format!("{path}/eviction"), "application/json", &eviction));
        }
    }
}

fn bring_back(node: &str) {
    set_ready(node, true);
    shell(&format!("kubectl patch node {node} --patch 'spec: {{taints: null, unschedulable: null}}'"));
}

/// Until the first class has ended, or in a soak, until the last kill.
pub fn run(term: &Term, mut random: StdRng) {
    let (campus, is_soak) = (&term.campus, std::env::var_os("SOAK").is_some());
    let (mut away, mut nodes_taken, mut weeks) = (None::<(String, f64)>, 0, 0);
    // Kubernetes' own controllers take a while to come back, so it falls between two classes.
    let mut next_outage = (campus.first_class - 80.0).max(now() + 15.0);
    while if is_soak { term.tally.lock().kills < SOAK_KILLS } else { now() < campus.first_class + CLASS + 10.0 } {
        // A class lasts only a minute, whatever happens to the operator.
        let is_dense = is_soak && (CLASS..WEEK - 30.0).contains(&campus.in_week(now()));
        sleep(Duration::from_secs_f64(random.random_range(0.0..if is_dense { 1.0 } else { 12.0 })));
        if random.random_bool(0.6) {
            kill_operator(term, &mut random);
        } else {
            restart("portal");
        }
        term.tally.lock().kills += 1;
        if let Some((node, _)) = away.take_if(|(_, since)| *since + NODE_AWAY < now()) {
            bring_back(&node);
        } else if away.is_none() {
            let (pool, nodes, _) = POOLS[nodes_taken / 2 % 2];
            let node = format!("{pool}-{}", random.random_range(1..=nodes));
            take_away(term, &node, nodes_taken % 2 == 1);
            (away, nodes_taken) = (Some((node, now())), nodes_taken + 1);
        }
        if next_outage < now() {
            shell(&format!("hack/control-plane.sh restart-api {}", *api::FOLDER));
            (next_outage, weeks) = (campus.first_class - 80.0 + WEEK * f64::from(weeks + 1), weeks + 1);
            shell(&format!(
                "kubectl patch gspproject robots --type merge --patch 'spec: {{budget: {{gpuHours: {}}}}}'",
                WEEKLY_BUDGET * weeks
            ));
            // A stop that was decided just before may still come.
            term.tally.lock().raises.extend((weeks > 1).then(|| now() + 15.0));
        }
    }
    away.inspect(|(node, _)| bring_back(node));
}
