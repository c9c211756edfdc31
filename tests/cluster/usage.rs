//! The record of usage, and who may see what of it.

use crate::harness::{manifests::*, portal::PORTAL, *};

fn publish(project: &Project) {
    let resources = "resources: {limits: {nvidia.com/gpu: 2, nvidia.com/mig-1g.10gb: 1, cpu: 1500m, memory: 6Gi}}";
    project.publish("", &deployment("{{ site_name }}", "1", resources));
}

fn pages(project: &Project) -> Vec<Value> {
    project.list("GspUsage").into_iter().filter(|page| page["spec"]["project"] == project.name).collect()
}

/// Waits until the project's spans are these, each as its Site and whether it is `open`, `ended` or `unknown`.
#[track_caller]
fn expect_spans(project: &Project, expected: &[&str]) {
    let state = |span: &Value| {
        if span["unknown"] == true {
            "unknown"
        } else if span["until"].is_null() {
            "open"
        } else {
            "ended"
        }
    };
    eventually(|| {
        let pages = pages(project);
        let spans = pages.iter().flat_map(|page| items(&page["spec"]["spans"]));
        let mut found: Vec<_> =
            spans.map(|span| format!("{} {}", span["site"].as_str().unwrap(), state(span))).collect();
        found.sort();
        (found == expected).then_some(()).ok_or(format!("{found:?}"))
    });
}

fn usage(project: &Project, arguments: &str) -> Value {
    let report = project.shell(&format!("gsp usage -n {} -o json {arguments}", project.name)).ok();
    serde_json::from_str::<Value>(&report).unwrap()["items"].take()
}

fn checkpoint_passes_now() {
    let now = k8s_openapi::jiff::Timestamp::now().to_string();
    eventually(|| {
        let lease =
            api::request("GET", &api::path("Lease", "gsp-system", "gsp-operator"), "application/json", &Value::Null)
                .unwrap();
        let checkpoint = lease["metadata"]["annotations"]["gsp.io/checkpoint"].as_str().unwrap_or_default().to_owned();
        (checkpoint.get(..19) > now.get(..19)).then_some(()).ok_or(checkpoint)
    });
}

#[test]
fn the_record_follows_pods_rests_with_them_and_outlives_the_project() {
    let project = Project::new();
    publish(&project);
    project.site_with("a", json!({"owner": {"username": "=ada"}}));
    project.wait("Deployment", "a", |deployment| deployment["status"]["replicas"] == 1);
    checkpoint_passes_now();
    assert_eq!(pages(&project), [Value::Null; 0], "a pod that has no node holds nothing");
    project.ready("a");
    expect_spans(&project, &["a open"]);
    checkpoint_passes_now();
    assert_eq!(operator::requests(&format!("gspusages/{}.", project.name)).len(), 1);

    project.delete("Namespace", &project.name);
    expect_spans(&project, &["a ended"]);
    let row = usage(&project, "--since 2020-01-01")[0].take();
    let per_gpu_hour =
        |name: &str| (row.pointer(name).unwrap().as_f64().unwrap() / row["gpuHours"].as_f64().unwrap() * 300.0).round();
    assert_eq!(
        json!(["/cpuHours", "/memoryGiBHours", "/gpuResourceHours/nvidia.com~1mig-1g.10gb"].map(per_gpu_hour)),
        json!([150.0, 600.0, 100.0])
    );
    assert_eq!([&row["project"], &row["owner"], &row["template"]], [&project.name, "=ada", &project.name]);
    assert_eq!(usage(&project, "--since 2020-01-01 --until 2020-02-01"), json!([]));
    let csv = project.shell(&format!("gsp usage -n {} --since 2020-01-01 --by owner -o csv", project.name)).ok();
    assert!(csv.starts_with("\u{feff}owner,gpu-hours,cpu-hours,memory-gib-hours,unknown-hours\n'=ada,0.0"), "{csv}");
    assert_has(&project.shell("gsp usage --since yesterday").failed(), "\"yesterday\" is not a time");
}

#[test]
fn after_a_kill_nothing_counts_twice_and_what_nobody_saw_is_stated() {
    let project = Project::alone();
    publish(&project);
    for name in ["gone", "stays"] {
        project.site(name, json!({}));
        project.ready(name);
    }
    expect_spans(&project, &["gone open", "stays open"]);
    checkpoint_passes_now();
    let span = json!({"site": "a", "template": "t", "from": "2020-01-01T00:00:00Z", "until": "2020-01-01T01:00:00Z", "holds": {"cpu": "1", "memory": "0", "gpu": "0"}});
    let old =
        json!({"metadata": {"labels": {"gsp.io/last-day": "18262"}}, "spec": {"project": "old", "spans": [span]}});
    project.apply("GspUsage", "old", old);
    operator::kill();
    project.delete("Site", "gone");
    project.wait_gone("Deployment", "gone");
    operator::start();
    expect_spans(&project, &["gone ended", "gone unknown", "stays open"]);
    assert!(usage(&project, "--since 2020-01-01")[0]["unknownHours"].as_f64().unwrap() > 0.0);
    project.wait_gone("GspUsage", "old");
}

#[test]
fn a_member_sees_their_own_and_a_project_admin_the_projects() {
    let project = Project::alone();
    publish(&project);
    let (ada, teacher) = (project.person("ada", "gsp-member"), project.person("teacher", "gsp-project-admin"));
    for (name, owner) in [("a", &*ada.name), ("b", "<b>bob")] {
        project.site_with(name, json!({"owner": {"username": owner}}));
        project.ready(name);
    }
    expect_spans(&project, &["a open", "b open"]);
    checkpoint_passes_now();
    let owners = |report: Value| items(&report["items"]).iter().map(|row| row["owner"].clone()).collect::<Vec<_>>();
    assert_eq!(owners(ada.get("/usage?since=2020-01-01").json(200)), [&*ada.name]);
    assert_eq!(owners(teacher.get("/usage?since=2020-01-01&by=owner").json(200)).len(), 2);
    ada.get("/usage?by=colour").is(400);
    ada.send("GET", "/api/v1/projects/default/usage", &[], String::new()).is(403);
    let page = teacher.page("/usage?since=2020-01-01&until=").is(200).text;
    for part in ["<svg", "GPU hours each", "&lt;b&gt;bob"] {
        assert_has(&page, part);
    }
    assert!(!ada.page("/usage.csv?since=2020-01-01").is(200).text.contains("bob"));
    assert_has(&project.shell_as("eve", "kubectl delete gspusages --all").failed(), "forbidden");

    let with_token = |token: &str| project.shell_with_token(token, "gsp usage --since 2020-01-01 --by owner");
    assert_has(&with_token(&ada.token).failed(), "an admin sets spec.portal.url");
    project.set_platform(&json!({"portal": {"url": "http://portal.invalid"}}));
    assert_has(&with_token(&ada.token).failed(), "does not use HTTPS");
    project.set_platform(&json!({"portal": {"url": *PORTAL}}));
    let table = with_token(&ada.token).ok();
    assert!(table.contains(&ada.name) && !table.contains("bob"), "{table}");
    assert_has(&project.shell_as("eve", "gsp usage").failed(), "a token of your own");
}
