//! Two replicas, of which one leads. Times come from the Lease's own protocol, not from the machine's speed.

use std::time::{Duration, Instant};

use crate::harness::{
    manifests::*,
    operator::{FIRST, Replica, SECOND, Second},
    *,
};

const LEASE: &str = "/apis/coordination.k8s.io/v1/namespaces/gsp-system/leases/gsp-operator";

fn wait_until_leading(replica: &Replica) -> Duration {
    let (started, process) = (Instant::now(), format!("_{}", replica.process()));
    eventually(|| {
        let lease = api::request("GET", LEASE, "application/json", &Value::Null).map_err(|(_, why)| why)?;
        let holder = lease["spec"]["holderIdentity"].as_str().unwrap();
        holder.ends_with(&process).then_some(()).ok_or(format!("{holder:?} leads"))
    });
    started.elapsed()
}

fn with_a_site() -> Project {
    let project = Project::alone();
    project.publish("", &config_map("{{ site_name }}", "1"));
    project.site("a", json!({}));
    project.ready("a");
    project
}

#[test]
fn the_standby_is_idle_until_the_leader_hands_over_or_crashes() {
    let project = with_a_site();
    let _standby = Second::start(&[]);
    project.site("b", json!({}));
    project.ready("b");
    assert!(FIRST.leads() && !SECOND.leads());
    let metrics = SECOND.get("/metrics").1;
    assert!(!metrics.contains("gsp_passes_total{") && !metrics.contains("method=\"PATCH\""), "{metrics}");

    FIRST.signal("TERM");
    assert!(wait_until_leading(&SECOND) < Duration::from_secs(2));
    project.delete("ConfigMap", "a");
    project.wait("ConfigMap", "a", |_| true);

    FIRST.logs_after("standing by", operator::start);
    SECOND.signal("KILL");
    project.delete("ConfigMap", "b");
    let waited = wait_until_leading(&FIRST);
    assert!((Duration::from_secs(12)..Duration::from_secs(20)).contains(&waited), "{waited:?}");
    project.wait("ConfigMap", "b", |_| true);
}

#[test]
fn a_lone_operator_does_not_wait_for_its_own_killed_predecessor() {
    let _project = Project::alone();
    wait_until_leading(&FIRST);
    operator::kill();
    operator::start();
    assert!(wait_until_leading(&FIRST) < Duration::from_secs(10));
}

#[test]
fn a_leader_whose_lease_is_taken_stops_writing_until_it_leads_again() {
    let project = with_a_site();
    let set_holder = |holder: &str| {
        api::request("PATCH", LEASE, "application/merge-patch+json", &json!({"spec": {"holderIdentity": holder}}))
    };
    set_holder("another").unwrap();
    eventually(|| (!FIRST.leads()).then_some(()).ok_or("it still leads".to_owned()));
    project.delete("ConfigMap", "a");
    project.wait_until_seen_by(&FIRST);
    assert_eq!(project.find("ConfigMap", "a"), None);
    set_holder("").unwrap();
    project.wait("ConfigMap", "a", |_| true);
}

#[test]
fn a_leader_that_was_frozen_past_its_term_writes_nothing_on_waking() {
    let project = with_a_site();
    let _standby = Second::start(&[]);
    FIRST.signal("STOP");
    wait_until_leading(&SECOND);
    SECOND.signal("STOP");
    project.delete("ConfigMap", "a");
    FIRST.logs_after("standing by", || FIRST.signal("CONT"));
    project.wait_until_seen_by(&FIRST);
    let found = project.find("ConfigMap", "a");
    SECOND.signal("CONT");
    assert_eq!(found, None);
    project.wait("ConfigMap", "a", |_| true);
}

#[test]
fn the_lease_has_the_priority_of_elections_and_other_requests_do_not() {
    let client = api::runtime().block_on(api::client("operator.kubeconfig"));
    let level_of = |path: &str| {
        let answer = api::runtime().block_on(client.send(http::Request::get(path).body(Vec::new().into()).unwrap()));
        answer.unwrap().headers()["x-kubernetes-pf-prioritylevel-uid"].to_str().unwrap().to_owned()
    };
    let levels = "/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations";
    let elections =
        api::request("GET", &format!("{levels}/leader-election"), "application/json", &Value::Null).unwrap();
    assert_eq!(level_of(LEASE), uid(&elections));
    assert_ne!(level_of("/api/v1/namespaces/gsp-system"), uid(&elections));
}
