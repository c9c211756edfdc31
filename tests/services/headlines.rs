//! A Site's page and `gsp status` say what is happening, why, and what helps.

use crate::{
    harness::{manifests::*, portal::*, *},
    portal::signed_in_at,
};

#[test]
fn the_headline_is_the_truth_in_both_languages() {
    let project = Project::new();
    let container = "resources: {limits: {nvidia.com/gpu: {{ gpus }} } }";
    let files = || project.files("gpus: {type: number, default: 0}", &deployment("{{ site_name }}", "1", container));
    project.publish_spec(&json!({"files": files(), "rollout": {"strategy": "OnRestart"}}));
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"requests.nvidia.com/gpu": "1"}}}));
    project.wait("ResourceQuota", "q", |quota| quota["status"]["used"].is_object());
    let (ada, portal) = (project.person("ada", "gsp-member"), Replica::start(""));
    let (browser, home) = signed_in_at(&portal.url, &ada);
    let says = |words: &str, button: &str, next: &str| {
        browser.expect("#progress h2", words);
        browser.expect("#progress", button);
        let status = project.shell_with_token(&ada.token, "gsp status a").ok();
        assert_has(&status, words);
        assert_has(&status, next);
    };
    let edit = |spec: Value| project.edit("Site", "a", json!({"spec": spec}));
    project.site_of(&ada.name, "a", json!({"gpus": 8}));
    browser.open(&format!("{home}/sites/a"));
    says("It asks for more than is ever allowed", "Change its size", "gsp set a NAME=VALUE");

    edit(json!({"parameters": {"gpus": 1}}));
    project.set_container(|_| true, &json!({"waiting": {"reason": "ImagePullBackOff"}}));
    says("Its image cannot be downloaded.", "Check its settings", "check its values");
    let pod = format!("{}/status", project.list("Pod")[0]["metadata"]["name"].as_str().unwrap());
    let killed = json!({"name": "main", "image": "app", "imageID": "", "ready": false, "restartCount": 14,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}});
    project.edit("Pod", &pod, json!({"status": {"containerStatuses": [killed]}}));
    says("It runs out of memory", "Change its size", "after 14 restarts");
    browser.look("site-out-of-memory");
    browser.click("#language");
    browser.expect("#progress", "因記憶體用量過高而被終止，已重新啟動 14 次");
    browser.look("site-out-of-memory-zh-TW");
    browser.click("#language");

    project.edit(
        "Pod",
        &pod,
        json!({"status": {"containerStatuses": null, "conditions": [{"type": "Ready", "status": "True"}]}}),
    );
    edit(json!({"stopAt": "2999-01-01T00:00:00Z"}));
    browser.expect("#timing", "at the time set for it");
    project.publish_spec(&json!({"files": files(), "rollout": {"strategy": "OnRestart"}}));
    says("It is running.", "Restart on version 2", "version 2 waits");
    edit(json!({"paused": true}));
    says("It is paused", "Resume", "resume it");
    browser.click("#resume");
    browser.expect("#progress h2", "It is running.");

    browser.click("#stop");
    browser.expect("#phase", "Stopped");
    edit(json!({"parameters": {"gpus": null}}));
    browser.expect("aside", "gpus\n0");
    browser.expect("#share-of-quota", "Nothing now");

    portal.shell("halt portal");
    browser.expect("#stale", "The portal cannot be reached");
    browser.expect_that("progress.checkVisibility()", false);
}
