//! Stands in for the nodes' kubelets, and keeps the tally of pods.

use std::{
    collections::{HashMap, HashSet},
    sync::atomic::Ordering,
    time::Duration,
};

use futures::{StreamExt, future::join_all};
use k8s_openapi::{api::core::v1::Pod, jiff::Timestamp};
use kube::{
    Api, Client, ResourceExt,
    api::{DeleteParams, Patch, PatchParams, Preconditions},
    runtime::watcher::{Config, Event, watcher},
};
use parking_lot::Mutex;

use crate::{
    Term,
    harness::{Value, api, json},
    now,
    tally::{Run, Tally},
};

fn phase(pod: &Pod) -> &str {
    pod.status.as_ref().and_then(|status| status.phase.as_deref()).unwrap_or_default()
}

fn see(tally: &mut Tally, pod: &Pod) {
    let (spec, uid) = (pod.spec.as_ref().unwrap(), pod.uid().unwrap());
    let site = (pod.namespace().unwrap(), pod.labels()["gsp.io/site-name"].clone());
    if !tally.runs.contains_key(&uid) && tally.jobs.get(&site).is_some_and(|job| job.finished_at.is_some()) {
        tally.find(format!("{site:?} had finished, and runs again"));
    }
    let run = tally.runs.entry(uid).or_insert_with(|| {
        let limits = spec.containers[0].resources.as_ref().and_then(|it| it.limits.as_ref());
        let gpus = limits.and_then(|it| it.get("nvidia.com/gpu")).map_or(0, |count| count.0.parse().unwrap());
        let pool = spec.node_selector.iter().flat_map(|it| it.values()).next().cloned().unwrap_or_default();
        Run {
            site: site.clone(),
            name: pod.name_any(),
            pool,
            gpus,
            node: None,
            placed_at: None,
            ended_at: None,
            has_finished: false,
        }
    });
    run.node.clone_from(&spec.node_name);
    run.placed_at = run.placed_at.or(run.node.is_some().then(now));
    run.ended_at = run.ended_at.or(["Succeeded", "Failed"].contains(&phase(pod)).then(now));
    run.has_finished = phase(pod) == "Succeeded";
    if let Some(job) = tally.jobs.get_mut(&site).filter(|_| run.has_finished) {
        job.finished_at.get_or_insert_with(now);
    }
}

/// The pod's next status, if it is due.
fn next_status(term: &Term, tally: &Tally, pod: &Pod) -> Option<Value> {
    let ended = |phase: &str, code: u8| {
        let state = json!({"terminated": {"exitCode": code, "finishedAt": Timestamp::now().strftime("%FT%TZ").to_string()}, "running": null});
        json!({"phase": phase, "containerStatuses": [{"name": "main", "image": "", "imageID": "", "ready": false, "restartCount": 0, "state": state}]})
    };
    let run = tally.runs.get(&pod.uid()?).filter(|run| run.node.is_some())?;
    let done = || tally.runs.values().filter(|it| it.site == run.site).map(|it| it.seconds(now())).sum::<f64>();
    match phase(pod) {
        "Pending" | "Running" if pod.metadata.deletion_timestamp.is_some() => Some(ended("Failed", 143)),
        "Pending" => Some(json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]})),
        "Running" => tally
            .jobs
            .get(&run.site)
            .filter(|job| done() >= if term.is_over() { job.seconds.min(8.0) } else { job.seconds })
            .map(|_| ended("Succeeded", 0)),
        _ => None,
    }
}

/// What fails is tried again at the next look.
async fn tend(client: &Client, pod: Pod, status: Option<Value>) {
    let (pods, name) = (Api::<Pod>::namespaced(client.clone(), &pod.namespace().unwrap()), pod.name_any());
    if let Some(status) = status {
        let patch = json!({"metadata": {"resourceVersion": pod.resource_version()}, "status": status});
        drop(pods.patch_status(&name, &PatchParams::default(), &Patch::Strategic(patch)).await);
    } else {
        let at_once = DeleteParams::default()
            .grace_period(0)
            .preconditions(Preconditions { uid: pod.uid(), resource_version: None });
        drop(pods.delete(&name, &at_once).await);
    }
}

pub async fn run(term: &Term) {
    let (client, pods) = (api::client("kubeconfig").await, Mutex::new(HashMap::<String, Pod>::new()));
    let forget = |uid: &str| {
        pods.lock().remove(uid);
        term.tally.lock().runs.get_mut(uid).map(|run| *run.ended_at.get_or_insert_with(now))
    };
    let watch = async {
        let (mut events, mut listed) =
            (watcher(Api::<Pod>::all(client.clone()), Config::default()).boxed(), HashSet::new());
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Apply(pod) | Event::InitApply(pod)) => {
                    see(&mut term.tally.lock(), &pod);
                    listed.insert(pod.uid().unwrap());
                    pods.lock().insert(pod.uid().unwrap(), pod);
                }
                Ok(Event::Delete(pod)) => _ = forget(&pod.uid().unwrap()),
                Ok(Event::Init) => listed.clear(),
                Ok(Event::InitDone) => {
                    let gone: Vec<_> = pods.lock().keys().filter(|uid| !listed.contains(*uid)).cloned().collect();
                    for uid in gone {
                        forget(&uid);
                    }
                }
                Err(_) => tokio::time::sleep(Duration::from_millis(300)).await,
            }
        }
    };
    let look = async {
        while !term.is_judged.load(Ordering::Relaxed) {
            let work: Vec<_> = {
                let mut tally = term.tally.lock();
                tally.check_limits();
                tally.check_guarantees(now());
                let due = |pod: &Pod| {
                    let (status, is_leaving) =
                        (next_status(term, &tally, pod), pod.metadata.deletion_grace_period_seconds > Some(0));
                    (status.is_some() || is_leaving).then(|| tend(&client, pod.clone(), status))
                };
                pods.lock().values().filter_map(due).collect()
            };
            drop(tokio::time::timeout(Duration::from_secs(5), join_all(work)).await);
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    };
    tokio::select! {
        () = Box::pin(watch) => unreachable!("a watcher never ends"),
        () = Box::pin(look) => {}
    }
}
