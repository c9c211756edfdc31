//! An owner's hidden values and containers. Logs themselves need a kubelet, so `make e2e` reads those.

use crate::harness::{portal::*, *};

fn reveal(person: &Person, site: &str, parameter: &str) -> Answer {
    person.call("POST", &format!("/sites/{site}/parameters/{parameter}/reveal"), &json!({}))
}

#[test]
fn only_the_owner_and_admins_see_only_what_the_template_reveals() {
    let project = Project::alone();
    project.publish_app();
    let [ada, bob, teacher] = [("ada", "gsp-member"), ("bob", "gsp-member"), ("teacher", "gsp-project-admin")]
        .map(|(name, role)| project.person(name, role));
    project.app_of(&ada.name, "lab", json!({}));
    project.edit("Site", "lab", json!({"spec": {"share": "Project"}}));
    assert_eq!(ada.get("/sites/lab").json(200)["revealable"], json!(["password"]));
    let password =
        project.shell("kubectl get secret lab -o jsonpath={.data.header} | base64 -d | cut -d ' ' -f 2").ok();
    let answer = reveal(&ada, "lab", "password");
    assert_eq!(answer.headers["cache-control"], "no-store");
    assert_eq!(answer.json(200)["value"], password.trim());
    project.expect_event("Revealed", &format!("`password` was shown to {}", ada.name));
    assert_has(&teacher.submit("/sites/lab/reveal", &[("parameter", "password")]).is(200).text, password.trim());
    reveal(&bob, "lab", "password").is(403);
    for parameter in ["unseen", "unused", "selects"] {
        assert_has(&reveal(&ada, "lab", parameter).is(404).text, "it has: password");
    }

    project.set_platform(&json!({"portal": {"url": *PORTAL}}));
    assert_eq!(project.shell("gsp reveal lab password").ok(), password);
    project.expect_event("Revealed", "was shown to admin");
    assert_eq!(project.shell_with_token(&ada.token, "gsp reveal lab password").ok(), password);
    assert_has(&project.shell_with_token(&bob.token, "gsp reveal lab password").failed(), "for its owner");
    assert_has(&project.shell_with_token(&bob.token, "gsp logs lab").failed(), "for its owner");
    assert_has(&project.shell_with_token(&ada.token, "gsp logs lab -c typo").failed(), "/main");
}

#[test]
fn naming_a_secret_does_not_reveal_it() {
    let project = Project::new();
    project.publish_app();
    let ada = project.person("ada", "gsp-member");
    ada.wait_for(&project.name, "1");
    ada.call(
        "POST",
        "/sites",
        &json!({"name": "lab", "solution": project.name, "parameters": {"password": "陳 hunter22"}}),
    )
    .is(201);
    project.run_app("lab");
    assert_eq!(reveal(&ada, "lab", "password").json(200)["value"], "陳 hunter22");
    project.apply("Secret", "lab-gsp-values-shared", json!({"stringData": {"password": "the project's"}}));
    for (name, key) in
        [("lab-gsp-values-shared", "password"), ("lab-gsp-generated", "unseen"), ("lab", "other"), ("../x", "password")]
    {
        let source = json!({"name": "password", "secretKeyRef": {"name": name, "key": key}});
        project.edit("Site", "lab", json!({"spec": {"paused": true, "parametersFrom": [source]}}));
        assert_has(&reveal(&ada, "lab", "password").is(403).text, "not the Site's own");
    }
}

#[test]
fn a_sites_containers_are_those_below_its_own_objects() {
    let project = Project::new();
    project.publish_app();
    let [ada, bob] = ["ada", "bob"].map(|name| project.person(name, "gsp-member"));
    project.app_of(&bob.name, "lab", json!({}));
    // Its pod outlasts it, under the name that the next Site's has too.
    project.place_pods();
    let bobs = project.list("Pod")[0]["metadata"]["name"].take();
    project.delete("Site", "lab");
    project.wait_gone("Deployment", "lab");
    project.wait_gone("Secret", "lab-gsp-generated");
    project.app_of(&ada.name, "lab", json!({}));
    project.app_of(&bob.name, "lab-2", json!({}));
    let containers = ada.get("/sites/lab/containers").json(200)["items"].take();
    assert!(items(&containers).len() == 1 && containers[0]["pod"] != bobs, "{containers}");
    ada.get(&format!("/sites/lab/logs?pod={}", bobs.as_str().unwrap())).is(404);
    bob.get("/sites/lab/containers").is(403);
    bob.get("/sites/lab/logs").is(403);
    project.person("auditor", "view").get("/sites/lab/containers").is(200);
}
