//! For random pods and quotas, the operator queues a Site exactly when the API server would refuse its pod.

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::harness::{manifests::*, *};

const RESOURCES: [(&str, &str); 4] = [("cpu", ""), ("memory", "Mi"), ("hugepages-2Mi", "Mi"), ("example.com/gpu", "")];
const QUOTA_NAMES: [&str; 10] = [
    "cpu",
    "requests.cpu",
    "limits.cpu",
    "requests.memory",
    "limits.memory",
    "hugepages-2Mi",
    "requests.example.com/gpu",
    "limits.example.com/gpu",
    "pods",
    "count/pods",
];

fn container(random: &mut StdRng, name: &str) -> Value {
    let mut resources = json!({});
    for (resource, unit) in RESOURCES {
        let (request, is_basic) = (2 * random.random_range(1..3), matches!(resource, "cpu" | "memory"));
        if random.random_bool(if is_basic { 0.7 } else { 0.3 }) {
            resources["limits"][resource] = format!("{}{unit}", if is_basic { request + 2 } else { request }).into();
            if random.random_bool(0.6) {
                resources["requests"][resource] = format!("{request}{unit}").into();
            }
        }
    }
    json!({"name": name, "image": "app", "resources": resources})
}

fn pod_spec(random: &mut StdRng, runtime: &str) -> Value {
    let mut spec = json!({"containers": [container(random, "main")], "initContainers": []});
    for name in ["first", "second"] {
        let mut init = container(random, name);
        if random.random_bool(0.5) {
            init["restartPolicy"] = "Always".into();
        }
        spec["initContainers"].as_array_mut().unwrap().extend(random.random_bool(0.3).then_some(init));
    }
    for (key, value) in [
        ("activeDeadlineSeconds", json!(3600)),
        ("runtimeClassName", json!(runtime)),
        ("resources", json!({"limits": {"cpu": "14", "memory": "14Mi"}})),
    ] {
        if random.random_bool(0.3) {
            spec[key] = value;
        }
    }
    // A pod has resources of its own from Kubernetes 1.34.
    if api::request("GET", "/version", "application/json", &Value::Null).unwrap()["minor"].as_str() < Some("34") {
        spec.as_object_mut().unwrap().shift_remove("resources");
    }
    spec
}

fn quota_spec(random: &mut StdRng) -> Value {
    let scope =
        [None, None, Some("Terminating"), Some("NotTerminating"), Some("NotBestEffort")].choose(random).unwrap();
    let mut spec = json!({"scopes": Vec::from_iter(*scope)});
    for name in QUOTA_NAMES.sample(random, 3).filter(|name| scope.is_none() || !name.starts_with("hugepages")) {
        let unit = if name.contains("memory") || name.contains("hugepages") { "Mi" } else { "" };
        let most = if name.ends_with("pods") { 6 } else { 26 };
        spec["hard"][name] = format!("{}{unit}", random.random_range(2..most)).into();
    }
    spec
}

/// Nothing if the server refuses the pod for another reason.
fn is_over_quota(project: &Project, spec: &Value) -> Option<bool> {
    let pod = json!({"metadata": {"name": "probe"}, "spec": spec});
    match api::request("POST", &format!("{}?dryRun=All", project.path("Pod", "")), "application/json", &pod) {
        Ok(_) => Some(false),
        Err((_, why)) => why.contains("exceeded quota").then_some(true),
    }
}

#[test]
fn the_operators_verdict_is_the_api_servers() {
    let (first, mut verdicts) = (Project::new(), Vec::new());
    let random = &mut StdRng::seed_from_u64(std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap()));
    let runtime = json!({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": first.name},
        "handler": "runc", "overhead": {"podFixed": {"cpu": "1", "memory": "1Mi"}}});
    api::request("POST", "/apis/node.k8s.io/v1/runtimeclasses", "application/json", &runtime).unwrap();
    // The pod waits for a Job that never runs, so an admitted Site changes nothing for the next.
    let pod = annotated("Pod", "{{ site_name }}", "gsp.io/depends-on: Job/{{ site_name }}", "spec: {{ spec }}");
    first.publish(
        "spec: {type: json, default: {containers: []}}",
        &(job("{{ site_name }}", "suspend: true,", "") + &pod),
    );

    for round in 0..12 {
        let project = first.neighbour();
        if round % 3 > 0 {
            let defaults =
                json!({"type": "Container", "default": {"cpu": "4", "memory": "4Mi"}, "defaultRequest": {"cpu": "1"}});
            project.apply("LimitRange", "defaults", json!({"spec": {"limits": [defaults]}}));
        }
        for name in ["running", "failed"] {
            drop(project.try_apply("Pod", name, json!({"spec": pod_spec(random, &first.name)})));
        }
        if project.find("Pod", "failed").is_some() {
            project.edit("Pod", "failed/status", json!({"status": {"phase": "Failed"}}));
        }
        let quota = quota_spec(random);
        project.apply("ResourceQuota", "q", json!({"spec": quota}));
        let used =
            project.wait("ResourceQuota", "q", |quota| quota["status"]["used"].is_object())["status"]["used"].clone();
        project.wait_until_idle();
        for number in 0..8 {
            let (name, spec) = (format!("s{number}"), pod_spec(random, &first.name));
            let Some(is_refused) = is_over_quota(&project, &spec) else { continue };
            project.site_with(&name, json!({"templateRef": {"name": first.name}, "parameters": {"spec": spec}}));
            let site = project.wait("Site", &name, |site| condition(site, "Ready").is_object());
            let ready = condition(&site, "Ready");
            let expected = if is_refused { "QuotaExceeded" } else { "Progressing" };
            assert_eq!(ready["reason"], expected, "{}\npod {spec}\nquota {quota}\nused {used}", ready["message"]);
            verdicts.push(is_refused);
            project.delete("Site", &name);
            project.wait_gone("Job", &name);
            project.wait_until_seen_by(&operator::FIRST);
        }
    }
    let refused = verdicts.iter().filter(|&&is_refused| is_refused).count();
    assert!(refused >= 10 && verdicts.len() - refused >= 10, "{refused} of {} were refused", verdicts.len());
}
