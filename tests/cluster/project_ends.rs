//! People and projects end, and their data stays until someone removes it.

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use crate::harness::{manifests::*, *};

fn after(seconds: i64) -> String {
    Timestamp::from_second((Timestamp::now() + SignedDuration::from_secs(seconds)).as_second()).unwrap().to_string()
}

fn with_a_site(project: &Project) {
    project.publish("", &(deployment("{{ site_name }}", "1", "") + &claim("{{ site_name }}")));
    project.site_of("ada", "lab", json!({}));
    project.wait("Deployment", "lab", |_| true);
}

#[test]
fn a_project_is_warned_of_its_end_and_then_runs_nothing() {
    let project = Project::new();
    let ada = project.account("ada");
    with_a_site(&project);
    let ending = |end: &str| project.manage(&json!({"members": {"users": [ada.name]}, "endsAt": end}));
    let warnings = || {
        let chosen = format!("reason=EndsSoon,involvedObject.name={}", project.name);
        project.shell(&format!("kubectl get events -n default --field-selector {chosen} -o name")).ok().lines().count()
    };
    let end = after(14 * 86400 + 10);
    ending(&end);
    eventually(|| (warnings() == 2).then_some(()).ok_or(format!("{} warnings", warnings())));
    let site = project.wait("Site", "lab", |site| site["status"]["nextStopBy"] == "ProjectEnd");
    assert_has(&condition(&site, "Ready").to_string(), &format!("the project ends at {end}"));
    assert_has(&ada.page("").text, "This project ends in 1");

    ending(&after(3));
    project.project_says(&project.name, "Ended", "its data stays");
    project.stopped_by("lab", "ProjectEnd");
    project.shell("gsp start lab").ok();
    project.site("late", json!({}));
    project.stopped_by("late", "ProjectEnd");
    assert_eq!((project.list("Pod").len(), project.list("PersistentVolumeClaim").len()), (0, 1));
    assert_has(&ada.page("").text, "This project has ended");

    project.manage(&json!({"members": {}}));
    project.shell("gsp start lab").ok();
    project.wait("Deployment", "lab", |it| it["spec"]["replicas"] == 1);
    project.stopped_by("late", "ProjectEnd");
}

#[test]
fn deleting_a_project_deletes_no_data_and_its_name_is_not_free_to_take() {
    let project = Project::alone();
    with_a_site(&project);
    let spec = json!({"members": {"users": ["ada"]}, "quota": {"pods": 9}});
    project.manage(&spec);
    operator::kill();
    project.delete("GspProject", &project.name);
    operator::start();
    project.wait_gone("GspProject", &project.name);
    project.stopped_by("lab", "ProjectEnd");
    eventually(|| project.list("RoleBinding").is_empty().then_some(()).ok_or("bindings are left".to_owned()));
    for (kind, name) in
        [("PersistentVolumeClaim", "lab"), ("NetworkPolicy", "gsp.project"), ("Namespace", &project.name)]
    {
        assert_eq!(project.get(kind, name)["metadata"]["deletionTimestamp"], Value::Null);
    }

    project.propose(&project.name, &spec);
    project.project_says(&project.name, "Conflict", "gsp.io/adopt=true");
    assert_eq!(project.list("RoleBinding").len(), 0);
    project.shell(&format!("kubectl annotate gspproject {} gsp.io/adopt=true", project.name)).ok();
    project.project_says(&project.name, "Ready", "");
    project.shell("gsp start lab").ok();
    project.wait("Deployment", "lab", |it| it["spec"]["replicas"] == 1);
}

#[test]
fn what_a_removed_person_or_an_ended_project_has_left_is_listed_and_removed() {
    let project = Project::alone();
    project.set_platform(
        &json!({"projectStorage": {"storageClassName": "nfs", "size": "1Gi"}, "portal": {"url": *portal::PORTAL}}),
    );
    with_a_site(&project);
    let [grace, bo] = ["grace", "bo"].map(|name| project.account(name));
    project.manage(&json!({"admins": {"users": [grace.name]}, "members": {"users": ["ada", bo.name]}}));
    project.open_to_portal();
    let gsp = |arguments: &str| project.shell_with_token(&grace.token, &format!("gsp {arguments}"));
    let kept = |person: &portal::Person| {
        items(&person.get("/kept").json(200)["items"]).iter().map(|it| it["site"].clone()).collect::<Value>()
    };
    let erases = |folder: Value| {
        let job = eventually(|| project.list("Job").pop().ok_or("no Job".to_owned()));
        assert_eq!(job["spec"]["template"]["spec"]["containers"][0]["volumeMounts"][0]["subPath"], folder);
        project.end_pod("Succeeded");
        project.wait_gone("Job", job["metadata"]["name"].as_str().unwrap());
    };
    gsp("member remove ada").ok();
    assert_has(&gsp("kept --owner ada").ok(), "the home of ada");
    assert_has(&gsp("kept delete --all --owner ada").failed(), "in use by Site/lab");
    gsp("delete --owner ada").ok();
    project.wait_gone("Deployment", "lab");
    eventually(|| project.list("Pod").is_empty().then_some(()).ok_or("a pod is left".to_owned()));
    assert_eq!((kept(&grace), kept(&bo)), (json!(["lab", ".home"]), json!(["lab"])));
    bo.call("DELETE", "/kept/.home", &json!({})).is(404);
    assert_has(&grace.page("/kept").text, "Home folder");
    assert_has(
        &gsp("kept delete --all --owner ada").ok(),
        "Removed PersistentVolumeClaim/lab\nErasing the home of ada",
    );
    assert_has(&gsp("kept").ok(), "it is being erased");
    erases(json!("home/ada"));
    assert_eq!(kept(&grace), json!([]));

    project.shell(&format!("kubectl delete gspproject {}", project.name)).ok();
    assert_has(&project.shell("gsp kept -A").ok(), "all homes and the shared folder");
    assert_has(&project.shell("gsp kept delete --all --owner ''").failed(), "blank");
    project.shell("gsp kept delete .volume").ok();
    erases(Value::Null);
    assert_has(&project.shell("gsp kept").stderr, "No deleted Site has left anything");

    // The request is still there when the project has gone on, and ends again.
    project.apply(
        "GspProject",
        &project.name,
        json!({"metadata": {"annotations": {"gsp.io/adopt": "true"}}, "spec": {}}),
    );
    project.project_says(&project.name, "Ready", "");
    project.shell(&format!("sleep 2; kubectl delete gspproject {}", project.name)).ok();
    assert_has(&project.shell("gsp kept").ok(), "all homes and the shared folder");
    project.wait_until_idle();
    assert_eq!(project.list("Job").len(), 0);
}
