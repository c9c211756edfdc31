//! A new version reaches a template's Sites behind a health gate.

use crate::harness::{manifests::*, *};

const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

/// With one replica no pod is ever run for it, so a version with one is a bad version.
fn publish(project: &Project, strategy: &str, parameters: &str, replicas: &str) {
    let files = project
        .files(parameters, &deployment("{{ site_name }}", replicas, &format!("args: [v{}]", project.next_version())));
    project.publish_spec(&json!({"files": files, "rollout": {"strategy": strategy, "maxUnavailable": "34%"}}));
}

fn fleet(strategy: &str) -> Project {
    let project = Project::new();
    publish(&project, strategy, "n: {default: 0}", "{{ n }}");
    for name in NAMES {
        project.site(name, json!({}));
        project.ready(name);
    }
    project
}

#[track_caller]
fn expect_versions(project: &Project, expected: &str) {
    let versions = || {
        project
            .list("Site")
            .iter()
            .map(|site| site["status"]["templateVersion"].as_str().unwrap_or("-"))
            .collect::<String>()
    };
    eventually(|| (versions() == expected).then_some(()).ok_or_else(versions));
}

#[track_caller]
fn expect_to_stay(project: &Project, expected: &str) {
    expect_versions(project, expected);
    project.wait_until_idle();
    expect_versions(project, expected);
}

#[test]
fn a_bad_version_reaches_one_batch_and_halts_across_a_restart_until_it_is_mended() {
    let project = Project::alone();
    publish(&project, "Progressive", "", "0");
    for name in NAMES {
        project.site(name, json!({}));
        project.ready(name);
    }
    publish(&project, "Progressive", "", "{{ 1 if site_name == 'b' else 0 }}");
    expect_to_stay(&project, "221111");
    operator::kill();
    operator::start();
    expect_to_stay(&project, "221111");
    let template = project.get("GspTemplate", &project.name);
    assert_eq!(template["status"]["rollout"]["waitingFor"], format!("{}/b", project.name));
    assert_has(condition(&template, "Ready")["message"].as_str().unwrap(), "Deployment/b: 0 of 1 pods are ready");

    publish(&project, "Progressive", "", "0");
    expect_versions(&project, "333333");
    let is_done = |template: &Value| {
        template["status"]["sites"] == json!({"total": 6, "ready": 6, "updated": 6, "deferred": 0, "heldBack": 0})
            && template["status"]["rollout"].is_null()
    };
    project.wait("GspTemplate", &project.name, is_done);
}

#[test]
fn a_revert_rolls_a_halted_batch_back_and_touches_no_other_site() {
    let project = fleet("Progressive");
    let (good, untouched) = (project.get("GspTemplate", &project.name)["spec"].clone(), project.get("Deployment", "f"));
    publish(&project, "Progressive", "", "1");
    expect_versions(&project, "221111");
    project.publish_spec(&good);
    expect_versions(&project, "111111");
    assert_eq!(project.get("Deployment", "f")["spec"], untouched["spec"]);
    project.wait("Deployment", "a", |deployment| deployment["spec"]["replicas"] == 0);
}

#[test]
fn a_site_that_its_member_broke_stopped_or_paused_holds_nobody_up() {
    let project = fleet("Progressive");
    project.site("a", json!({"n": 1}));
    project.expect("a", "Progressing", false, "0 of 1");
    project.site_with("b", json!({"state": "Stopped"}));
    project.site_with("c", json!({"paused": true}));
    project.wait("Site", "b", |site| site["status"]["phase"] == "Stopped");
    publish(&project, "Progressive", "n: {default: 0}", "{{ 1 if site_name == 'd' else n }}");
    expect_to_stay(&project, "211211");
    project.site("d", json!({"n": "broken by its member", "unknown": 1}));
    expect_versions(&project, "211222");
}

#[test]
fn a_site_whose_values_no_longer_fit_stays_running_on_its_version_and_says_so() {
    let project = fleet("Progressive");
    project.site("a", json!({"n": "00"}));
    project.ready("a");
    publish(&project, "Progressive", "n: {default: 0, constraints: [length: {max: 1}]}", "{{ n }}");
    expect_versions(&project, "122222");
    let site = project.ready("a");
    assert_eq!(
        [&site["status"]["heldBack"]["version"], &site["status"]["heldBack"]["reason"]],
        ["2", "InvalidParameters"]
    );
    assert_has(condition(&site, "Ready")["message"].as_str().unwrap(), "version 2 does not fit it: parameter `n`");
    project.expect_event("HeldBack", "parameter `n`");
    project.delete("Deployment", "a");
    assert_eq!(project.wait("Deployment", "a", |_| true)["spec"]["template"]["spec"]["containers"][0]["args"][0], "v1");
    project.site("a", json!({"n": "0"}));
    expect_versions(&project, "222222");
    assert_eq!(project.ready("a")["status"]["heldBack"], Value::Null);
}

#[test]
fn on_restart_moves_a_site_only_when_it_starts_again() {
    let project = fleet("OnRestart");
    publish(&project, "OnRestart", "n: {default: 0}", "{{ n }}");
    project.site("a", json!({"n": "00"}));
    project.site("g", json!({}));
    project.shell("gsp stop b").ok();
    project.ready("b");
    expect_to_stay(&project, "1111112");
    project.shell("gsp start b").ok();
    expect_versions(&project, "1211112");
}

#[test]
fn a_broken_site_that_the_mending_version_does_not_fit_holds_nobody_up() {
    let project = fleet("Progressive");
    project.site("a", json!({"n": 0}));
    project.ready("a");
    publish(&project, "Progressive", "n: {default: 0}", "{{ 1 if site_name == 'a' else n }}");
    expect_to_stay(&project, "221111");
    publish(&project, "Progressive", "", "0");
    expect_versions(&project, "233333");
}

#[test]
fn a_starting_site_waits_for_the_lookup_that_its_new_version_needs() {
    let project = Project::alone();
    let listing = axum::Json(json!({"repositories": ["lib/app"], "tags": ["1"]}));
    let host = api::serve(axum::Router::new().fallback(async move || listing));
    project.set_platform(&json!({"registries": [{"url": format!("http://{host}"), "kind": "Oci"}]}));
    publish(&project, "OnRestart", "", "0");
    project.site("a", json!({}));
    project.ready("a");
    project.shell("gsp stop a").ok();
    project.ready("a");
    publish(&project, "OnRestart", &format!("image: {{label: default_image_repo, default: '{host}/lib/app:1'}}"), "0");
    project.wait_until_idle();
    project.shell("gsp start a").ok();
    assert_eq!(project.ready("a")["status"]["templateVersion"], "2");
}

fn halted_at_a() -> Project {
    let project = fleet("Progressive");
    publish(&project, "Progressive", "n: {default: 0}", "{{ 1 if site_name in ['a', 'new'] else n }}");
    project.set_container(|_| true, &json!({"waiting": {"reason": "ImagePullBackOff"}}));
    project.wait("GspTemplate", &project.name, |template| template["status"]["rollout"]["lastGoodVersion"] == "1");
    project
}

#[test]
fn a_halt_outlasts_a_stop_of_the_failed_site_and_new_sites_get_the_last_good_version() {
    let project = halted_at_a();
    project.shell("gsp stop a").ok();
    project.ready("a");
    project.site("new", json!({}));
    project.ready("new");
    expect_to_stay(&project, "2211111");
}

#[test]
fn a_site_that_fails_on_the_newer_version_too_does_not_block_it() {
    let project = halted_at_a();
    publish(&project, "Progressive", "n: {default: 0}", "{{ 1 if site_name == 'a' else n }}");
    expect_versions(&project, "333333");
}

#[test]
fn no_site_starts_below_the_minimum_version_and_running_ones_are_left_alone() {
    let project = fleet("OnRestart");
    let pin = json!({"templateRef": {"version": "1"}});
    project.site_with("a", pin.clone());
    let files = project.files("", &deployment("{{ site_name }}", "0", ""));
    project.publish_spec(&json!({"files": files, "rollout": {"strategy": "OnRestart", "minVersion": "2"}}));
    project.site("g", json!({}));
    project.ready("g");
    for name in ["g", "new"] {
        project.site_with(name, pin.clone());
        project.expect(name, "TemplateNotAllowed", true, "version 1 is older than 2");
    }
    project.ready("a");
    project.shell("gsp stop a").ok();
    project.ready("a");
    project.shell("gsp start a").ok();
    project.expect("a", "TemplateNotAllowed", true, "version 1 is older than 2");
    expect_to_stay(&project, "1111112-");
}

#[test]
fn a_running_site_with_an_owner_waits_for_its_press_unless_the_template_asks() {
    let project = Project::new();
    let ada = project.person("ada", "gsp-member");
    let files =
        || project.files("", &deployment("{{ site_name }}", "1", &format!("args: [v{}]", project.next_version())));
    project.publish_spec(&json!({"files": files()}));
    for name in ["hers", "other"] {
        project.site_of(&ada.name, name, json!({}));
        project.ready(name);
    }
    project.site("projects", json!({}));
    project.ready("projects");
    let before = project.get("Deployment", "hers")["spec"].take();

    let second = files();
    project.publish_spec(&json!({"files": second, "rollout": {"maxUnavailable": 1}}));
    let template = project.wait("GspTemplate", &project.name, |template| {
        project.run_pods();
        template["status"]["sites"] == json!({"total": 3, "ready": 3, "updated": 1, "deferred": 2, "heldBack": 0})
    });
    assert_eq!((&template["status"]["rollout"], &project.get("Deployment", "hers")["spec"]), (&Value::Null, &before));
    assert_has(&ada.page("/sites/hers").is(200).text, "Restart on version 2");

    let press = || ada.submit("/sites/hers", &[("action", "update"), ("restarted", ""), ("warned", "on")]).is(303);
    std::thread::scope(|threads| drop([(); 4].map(|()| threads.spawn(press))));
    project.wait("Site", "hers", |site| site["status"]["templateVersion"] == "2");
    project.ready("hers");
    assert_eq!(project.get("Deployment", "hers")["metadata"]["generation"], 2, "four presses at once restart it once");

    project.publish_spec(&json!({"files": second, "rollout": {"restartOwnedSites": true}}));
    project.wait("Site", "other", |site| site["status"]["templateVersion"] == "2");
}
