//! Today's operator takes over what each release made. Run this with `make test-upgrade`.

#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "these tests need only part of it")]
mod common;
#[path = "../cluster/harness/mod.rs"]
#[expect(dead_code, reason = "these tests need only part of it")]
mod harness;

use std::collections::BTreeMap;

use common::ROOT;
use harness::*;

const FIRST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/.local/released/0.1.0");
const LAST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/.local/released/0.2.0");

/// Each Site's name, and the phase that it rests in. A training that runs is not Ready.
const SITES: [(&str, &str); 7] = [
    ("lab", "Ready"),
    ("orders", "Ready"),
    ("docs", "Ready"),
    ("pinned", "Ready"),
    ("finetune", "Initializing"),
    ("asleep", "Stopped"),
    ("queued", "Queueing"),
];

const KINDS: &str = "deployments,replicasets,statefulsets,jobs,pods,services,secrets,configmaps,persistentvolumeclaims";

#[test]
fn an_upgrade_changes_nothing_and_every_site_carries_on() {
    // In this order, since a chart is never downgraded.
    for release in [LAST, FIRST] {
        let project = Project::under(&format!("{release}/gsp"));
        let kept = populate(&project, release);
        let before = at_rest(&project);
        let audit = project.shell(&format!("gsp audit -n {}", project.name)).ok();
        assert_has(&audit, &format!("those of the Site's owner  # {0}/asleep, {0}/lab", project.name));
        let requests = operator::requests(&format!("/namespaces/{}/", project.name)).len();

        project.shell(&format!("helm upgrade gsp-operator {ROOT}/charts/gsp-operator -n gsp-system")).ok();
        operator::start();
        project.wait_until_idle();

        assert_eq!(at_rest(&project), before);
        let mut writes = operator::requests(&format!("/namespaces/{}/", project.name)).split_off(requests);
        writes.retain(|request| !["get ", "list "].iter().any(|verb| request.starts_with(verb)));
        writes.retain(|request| {
            !["/sites/", "/networkpolicies/", "/pods/lab-", "/persistentvolumeclaims/orders-"]
                .iter()
                .any(|it| request.contains(it))
        });
        assert_eq!(writes, Vec::<String>::new());
        assert_closed(&project, "lab");
        carry_on(&project, release, &kept);
        if release == FIRST {
            take_todays_examples(&project);
        }
        project.shell("kubectl delete sites --all").ok();
        // Another release's examples have other versions.
        project.shell("kubectl delete gsptemplates,gsptemplaterevisions --all").ok();
    }
    a_corrected_render_neither_interrupts_work_nor_stalls_on_a_claim();
}

/// Its owner's policy selects its running pod.
fn assert_closed(project: &Project, site: &str) {
    let policies = project.list("NetworkPolicy");
    let policy = policies.iter().find(|it| {
        it["metadata"]["annotations"]["gsp.io/owner"] == "ada" && it["metadata"]["labels"]["gsp.io/isolates"] == ""
    });
    let hash = policy.unwrap()["spec"]["podSelector"]["matchLabels"]["gsp.io/owner-hash"].as_str().unwrap();
    assert_has(
        &project.shell(&format!("kubectl get pods -l gsp.io/owner-hash={hash} -o name")).ok(),
        &format!("pod/{site}-"),
    );
}

fn a_corrected_render_neither_interrupts_work_nor_stalls_on_a_claim() {
    let project = Project::under(&format!("{FIRST}/gsp"));
    let (mode, class) = ("{{ 'false' | bool }}", "storageClassName: {{ class }}, accessModes");
    let chosen = manifests::CLAIM_SPEC
        .replace("accessModes", "storageClassName: {{ 'no' | bool | ternary('ssd', 'hdd') }}, accessModes");
    let work = |name, more| {
        let spec = manifests::job_spec(more, &format!("args: [\"{mode}\"]"));
        manifests::annotated("Job", name, "gsp.io/recreate: 'true'", &spec)
    };
    let claim = manifests::CLAIM_SPEC.replace("accessModes", class);
    let with_claims = format!("serviceName: db, volumeClaimTemplates: [{{metadata: {{name: data}}, {claim} }}],");
    let objects = [
        work("running", ""),
        work("removed", "ttlSecondsAfterFinished: 1,"),
        manifests::object("PersistentVolumeClaim", "data", &claim),
        manifests::object("StatefulSet", "db", &manifests::workload_spec("db", &with_claims, "")),
        manifests::object("PersistentVolumeClaim", "chosen", &chosen),
        manifests::config_map("mode", &format!("{mode} {{{{ note }}}}")),
    ];
    project.publish("class: {default: ''}, note: {default: a}", &objects.concat());
    project.site("a", json!({}));
    let is_removed = |pod: &Value| pod["metadata"]["labels"]["job-name"] == "removed";
    let pod = eventually(|| project.list("Pod").into_iter().find(is_removed).ok_or("no pod".to_owned()));
    let status = format!("{}/status", pod["metadata"]["name"].as_str().unwrap());
    project.edit("Pod", &status, json!({"status": {"phase": "Succeeded"}}));
    project.wait_gone("Job", "removed");
    project.wait("Site", "a", |site| site["status"]["resources"].to_string().contains("Completed"));
    let job = project.get("Job", "running");

    let (folder, page) = (tempfile::tempdir().unwrap(), common::pages::script_of(common::pages::NEEDS_THE_RELEASE));
    let script = format!("export OLD_GSP={FIRST}/gsp\n{page}\ncat \"$last\"");
    let found = project.shell_in(folder.path().to_str().unwrap(), &script).ok();
    assert_has(&found, "storageClassName: null");
    assert_has(&found, &format!("Site {}/a changes", project.name));

    project.edit("Site", "a", json!({"spec": {"paused": true}}));
    operator::start();
    project.wait_until_idle();
    project.edit("Site", "a", json!({"spec": {"paused": false}}));
    project.wait("ConfigMap", "mode", |map| map["data"]["key"] == "False a");
    project.wait_until_idle();
    project.edit("Site", "a", json!({"spec": {"parameters": {"note": "b"}}}));
    project.wait("ConfigMap", "mode", |map| map["data"]["key"] == "False b");
    for (state, phase) in [("Stopped", "Stopped"), ("Running", "Updating")] {
        project.wait_until_idle();
        set_state(&project, "a", state);
        becomes(&project, "a", phase);
    }
    project.expect("a", "Progressing", false, "Job/running: it stays as it began");
    project.expect("a", "Progressing", false, "PersistentVolumeClaim/chosen: its storage keeps its class");
    let now = project.wait("Job", "running", |job| job["status"]["active"] == 1);
    assert_eq!(
        [&now["metadata"]["uid"], &now["spec"]["template"]],
        [&job["metadata"]["uid"], &job["spec"]["template"]]
    );
    assert!(project.find("Job", "removed").is_none());
    assert_eq!(project.get("PersistentVolumeClaim", "data")["spec"]["storageClassName"], "");

    project.shell("gsp restart a").ok();
    project.wait("Job", "running", |job| job["spec"]["template"]["spec"]["containers"][0]["args"][0] == "False");
    project.delete("Site", "a");
}

/// Runs a script with the release's own examples and command.
fn with_release(project: &Project, release: &str, script: &str) {
    project.shell_in(release, &format!("PATH={release}:$PATH\n{script}")).ok();
}

fn like(project: &Project, release: &str, example: &str, name: &str) {
    with_release(
        project,
        release,
        &format!("sed 's/^  name: .*/  name: {name}/' examples/{example}/site.yaml | kubectl apply -f -"),
    );
}

fn becomes(project: &Project, name: &str, phase: &str) -> Value {
    project.wait("Site", name, |site| {
        project.run_pods();
        // The releases had no phase for work that runs.
        let is_at_work = site["status"]["phase"] == "Running" && matches!(phase, "Initializing" | "Updating");
        (site["status"]["phase"] == phase || is_at_work)
            && site["status"]["observedGeneration"] == site["metadata"]["generation"]
    })
}

fn set_state(project: &Project, name: &str, state: &str) {
    project.edit("Site", name, json!({"spec": {"state": state}}));
}

/// Returns what a deleted wiki has left: its claims and its password.
fn populate(project: &Project, release: &str) -> Vec<Value> {
    with_release(
        project,
        release,
        "kubectl apply -f examples/platform.yaml
        find examples -name project.yaml -exec kubectl apply -f {} ';'
        sed 's/^version: .*/version: 1.0.0/' -i examples/web-server/package/metadata.yaml
        for example in notebook postgres training web-server wiki; do
          gsp pack examples/$example/package | kubectl apply -f -
        done
        kubectl wait --for=jsonpath={.status.version}=1.0.0 gsptemplate/web-server
        kubectl create quota gpus --hard=requests.nvidia.com/gpu=5",
    );
    project.wait("ResourceQuota", "gpus", |quota| quota["status"]["used"].is_object());
    like(project, release, "notebook", "asleep");
    becomes(project, "asleep", "Ready");
    set_state(project, "asleep", "Stopped");
    becomes(project, "asleep", "Stopped");
    for (example, name) in [
        ("notebook", "lab"),
        ("postgres", "orders"),
        ("web-server", "docs"),
        ("web-server", "pinned"),
        ("wiki", "handbook"),
    ] {
        like(project, release, example, name);
        becomes(project, name, "Ready");
    }
    like(project, release, "training", "finetune");
    project.wait("Job", "finetune", |job| job["status"]["active"] == 4);
    like(project, release, "notebook", "queued");

    project.edit("Site", "pinned", json!({"spec": {"templateRef": {"version": "1.0.0"}}}));
    becomes(project, "pinned", "Ready");
    with_release(
        project,
        release,
        "gsp pack examples/web-server/package | sed 's/version: 1.0.0/version: 1.1.0/' | kubectl apply -f -",
    );
    project.wait("Site", "docs", |site| site["status"]["templateVersion"] == "1.1.0");

    project.delete("Site", "handbook");
    project.wait_gone("Deployment", "handbook");
    project.wait_gone("StatefulSet", "handbook-db");
    project.wait_gone("Pod", "handbook-db-0");
    let kept = kept_by_the_wiki(project);
    assert!(kept.len() >= 2, "{kept:?}");
    kept
}

fn kept_by_the_wiki(project: &Project) -> Vec<Value> {
    let mut claims = project.list("PersistentVolumeClaim");
    claims.retain(|claim| claim["metadata"]["name"].as_str().unwrap().contains("handbook"));
    let password = project.get("Secret", "handbook-gsp-generated")["data"].clone();
    claims.iter().map(|claim| uid(claim).into()).chain([password]).collect()
}

/// Every object's resource version, and what each Site's status says, once two looks agree. The release cannot say
/// that it is idle.
fn at_rest(project: &Project) -> BTreeMap<String, Value> {
    let look = || {
        let listed = project.shell(&format!(
            "kubectl get {KINDS},gsptemplaterevisions -o json; kubectl get leases -n gsp-system -l gsp.io/port -o json"
        ));
        let mut seen = BTreeMap::new();
        for list in serde_json::Deserializer::from_str(&listed.ok()).into_iter::<Value>() {
            for object in items(&list.unwrap()["items"]) {
                let metadata = &object["metadata"];
                // A pod may get the labels that close it, and a claim its Site's settings.
                let is_marked = object["kind"] == "Pod" || metadata["name"] == "orders-data";
                let version = &metadata[if is_marked { "uid" } else { "resourceVersion" }];
                seen.insert(format!("{}/{}", object["kind"], metadata["name"]), version.clone());
            }
        }
        for (name, phase) in SITES {
            let status = &becomes(project, name, phase)["status"];
            let fields = ["templateVersion", "conditions", "parameters", "outputs", "estimate", "stopped"];
            seen.insert(name.to_owned(), fields.iter().map(|field| status[field].clone()).collect());
        }
        seen
    };
    let mut last = look();
    eventually(|| {
        std::thread::sleep(std::time::Duration::from_secs(3));
        let before = std::mem::replace(&mut last, look());
        if before == last { Ok(before) } else { Err("the project is not at rest".to_owned()) }
    })
}

fn carry_on(project: &Project, release: &str, kept: &[Value]) {
    let address = |name| {
        let status = &project.get("Site", name)["status"];
        json!([status["outputs"]["url"], status["exposed"]["url"]])
    };
    let addresses = ["lab", "asleep"].map(address);

    // One GPU goes round: to the queued Site, then to the one that the release stopped, and back.
    for (from, to) in [("lab", "queued"), ("queued", "asleep"), ("asleep", "lab")] {
        set_state(project, to, "Running");
        becomes(project, to, "Queueing");
        set_state(project, from, "Stopped");
        becomes(project, from, "Stopped");
        becomes(project, to, "Ready");
    }
    assert_eq!(["lab", "asleep"].map(address), addresses);
    assert_closed(project, "lab");

    for (name, phase) in [("orders", "Ready"), ("pinned", "Ready"), ("docs", "Ready"), ("finetune", "Updating")] {
        set_state(project, name, "Stopped");
        becomes(project, name, "Stopped");
        set_state(project, name, "Running");
        becomes(project, name, phase);
    }
    project.wait("Job", "finetune", |job| job["status"]["active"] == 4);
    assert_eq!(project.get("Site", "pinned")["status"]["templateVersion"], "1.0.0");

    like(project, release, "wiki", "handbook");
    becomes(project, "handbook", "Ready");
    assert_eq!(kept_by_the_wiki(project), kept);
}

/// A notebook keeps its public port, and a database the password that it was made with.
fn take_todays_examples(project: &Project) {
    let look = || {
        let workloads = [
            ("Deployment", "lab"),
            ("StatefulSet", "orders"),
            ("Deployment", "handbook"),
            ("StatefulSet", "handbook-db"),
        ];
        let specs = workloads.map(|(kind, name)| project.get(kind, name)["spec"].take());
        json!([specs, project.get("Service", "lab")["spec"], project.get("Site", "lab")["status"]["outputs"]])
    };
    let mut before = look();
    // The only changes to a pod in these versions.
    before[0][0]["template"]["spec"]["securityContext"]["fsGroupChangePolicy"] = "OnRootMismatch".into();
    before[0][0]["template"]["metadata"]["annotations"]["gsp.io/datasets"] = "/datasets".into();
    let asks_for_a_password = json!({"name": "POSTGRES_INITDB_ARGS", "value": "--auth-host=scram-sha-256"});
    before[0][1]["template"]["spec"]["containers"][0]["env"].as_array_mut().unwrap().insert(1, asks_for_a_password);
    project
        .shell(
            "for example in notebook postgres wiki; do gsp pack examples/$example/package | kubectl apply -f -; done",
        )
        .ok();
    project.wait("Site", "lab", |site| site["status"]["availableVersion"] == "1.2.0");
    set_state(project, "lab", "Stopped");
    becomes(project, "lab", "Stopped");
    set_state(project, "lab", "Running");
    for (name, version) in [("lab", "1.2.0"), ("orders", "1.2.0"), ("handbook", "1.1.0")] {
        project.wait("Site", name, |site| {
            project.run_pods();
            site["status"]["templateVersion"] == version && site["status"]["phase"] == "Ready"
        });
    }
    let mut after = look();
    after[0][0]["template"]["spec"]["containers"][0].as_object_mut().unwrap().shift_remove("lifecycle").unwrap();
    assert_eq!(after, before);
    assert_eq!(project.get("Site", "lab")["status"]["exposed"]["service"], "lab");
    assert_eq!(project.get("Site", "orders")["status"]["revealable"], Value::Null);
}
