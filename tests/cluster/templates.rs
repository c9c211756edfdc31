//! The template's reconciler, and how a Site finds its template.

use crate::harness::{manifests::*, *};

fn verdict(template: &Value) -> (&str, &str) {
    let ready = condition(template, "Ready");
    (ready["reason"].as_str().unwrap(), ready["message"].as_str().unwrap())
}

#[test]
fn a_site_may_come_before_its_template_and_wait_through_a_broken_one() {
    let project = Project::new();
    assert_eq!(project.site("a", json!({}))["status"], json!({"observedGeneration": -1}));
    project.expect("a", "TemplateNotFound", false, &project.name);

    let template = project.offer(&json!({"files": project.files("x: {label: pull_secrets}", &config_map("m", "1"))}));
    assert_eq!(
        verdict(&template),
        ("InvalidPackage", "site.yaml:1: there is no label `pull_secrets`; did you mean `pull_secret`?")
    );
    assert_eq!(condition(&template, "Stalled")["status"], "True");
    project.expect("a", "TemplateNotReady", false, "pull_secrets");

    project.publish("spare: {default: x}", &config_map("m", "1"));
    assert_eq!(project.ready("a")["status"]["templateVersion"], "2");
    let template = project.wait("GspTemplate", &project.name, |template| {
        template["status"]["sites"] == json!({"total": 1, "ready": 1, "updated": 1, "deferred": 0, "heldBack": 0})
    });
    assert_eq!(template["status"]["warnings"], json!(["site.yaml:1: parameter `spare` is never used"]));
}

#[test]
fn a_refused_edit_leaves_the_last_good_version_serving() {
    let project = Project::new();
    let good = project.files("", &config_map("{{ site_name }}", "good"));
    project.publish_spec(&json!({"files": good}));
    project.site("a", json!({}));
    project.ready("a");

    let template = project.offer(&json!({"files": project.files("", "- a: b: c")}));
    assert_eq!(verdict(&template).0, "InvalidPackage");
    assert_has(verdict(&template).1, "version 1 keeps serving");
    let mut same_version = project.files("", &config_map("other", "changed"));
    same_version["metadata.yaml"] = good["metadata.yaml"].clone();
    assert_eq!(verdict(&project.offer(&json!({"files": same_version}))).0, "VersionNotNewer");

    project.site("b", json!({}));
    project.ready("b");
    for name in ["a", "b"] {
        assert_eq!(project.get("ConfigMap", name)["data"]["key"], "good");
    }
}

#[test]
fn a_package_past_a_limit_is_refused_by_name() {
    let project = Project::new();
    let mut files = project.files("", &config_map("m", "1"));
    files["big.txt"] = "x".repeat(1 << 20).into();
    assert_has(verdict(&project.offer(&json!({"files": files}))).1, "limit of 1 MiB");
}

#[test]
fn a_new_version_reaches_sites_unless_pinned_and_a_revert_rolls_back() {
    let project = Project::new();
    let first = project.files("", &config_map("{{ site_name }}", "one"));
    project.publish_spec(&json!({"files": first}));
    project.site("follows", json!({}));
    project.site_with("pinned", json!({"templateRef": {"version": "1"}}));
    project.site_with("early", json!({"templateRef": {"version": "2"}}));
    project.ready("follows");
    project.expect("early", "TemplateNotFound", false, "has no version 2; it has [1]");

    project.publish("", &config_map("{{ site_name }}", "two"));
    project.wait("ConfigMap", "follows", |map| map["data"]["key"] == "two");
    project.ready("early");
    assert_eq!(project.ready("pinned")["status"]["templateVersion"], "1");

    project.publish_spec(&json!({"files": first}));
    project.wait("ConfigMap", "follows", |map| map["data"]["key"] == "one");
}

#[test]
fn a_template_made_again_keeps_the_revision_that_a_paused_site_is_pinned_to() {
    let project = Project::new();
    project.publish("", &config_map("m", "first"));
    project.site_with("a", json!({"templateRef": {"version": "1"}, "paused": true}));
    project.expect("a", "Progressing", false, "paused");
    project.wait("GspTemplate", &project.name, |template| template["status"]["sites"]["total"] == 1);
    project.delete("GspTemplate", &project.name);
    project.publish("", &config_map("m", "second"));
    project.site_with("a", json!({"templateRef": {"version": "1"}}));
    project.ready("a");
    assert_eq!(project.get("ConfigMap", "m")["data"]["key"], "first");
}

#[test]
fn a_package_that_forgot_its_container_type_says_so_and_can_be_corrected() {
    let project = Project::new();
    let mut files = project.files("", &config_map("m", "1"));
    files["metadata.yaml"] = "version: 0.1".into();
    project.publish_spec(&json!({"files": files}));
    project.site("a", json!({}));
    project.expect("a", "RenderFailed", true, "needs `container_type: docker`");
    project.publish("", &config_map("m", "1"));
    project.ready("a");
}

#[test]
fn history_is_trimmed_but_never_a_revision_in_use() {
    let project = Project::new();
    let expect_versions = |expected: &[&str]| {
        eventually(|| {
            let revisions = project.list("GspTemplateRevision");
            let ours = revisions.iter().filter(|revision| revision["spec"]["template"] == project.name);
            let mut versions: Vec<_> = ours.map(|revision| revision["spec"]["version"].as_str().unwrap()).collect();
            versions.sort_unstable();
            (versions == expected).then_some(()).ok_or(format!("{versions:?}"))
        });
    };
    project.site_with("a", json!({"templateRef": {"version": "1"}}));
    for value in ["1", "2", "3", "4"] {
        project.publish_spec(&json!({"files": project.files("x: {default: a}", &config_map("m", &format!("{value}{{{{ x }}}}"))), "revisionHistoryLimit": 1}));
    }
    project.ready("a");
    expect_versions(&["1", "3", "4"]);

    project.delete("GspTemplate", &project.name);
    expect_versions(&["1"]);
    project.site_with("a", json!({"parameters": {"x": "b"}}));
    project.wait("ConfigMap", "m", |map| map["data"]["key"] == "1b");
    project.site_with("late", json!({"templateRef": {"version": "1"}}));
    project.expect("late", "TemplateNotFound", false, "there is no GspTemplate");
    project.delete("Site", "a");
    project.delete("Site", "late");
    expect_versions(&[]);
}

#[test]
fn a_template_is_only_for_the_namespaces_it_selects() {
    let project = Project::new();
    project.publish_spec(&json!({"files": project.files("", &config_map("m", "1")), "namespaceSelector": {"matchLabels": {"tier": "gpu"}}}));
    project.site("a", json!({}));
    project.expect("a", "TemplateNotAllowed", true, "tier=gpu");
    project.edit("Namespace", &project.name, json!({"metadata": {"labels": {"tier": "gpu"}}}));
    project.ready("a");
}

#[test]
fn a_module_must_be_enabled_by_the_platform() {
    let project = Project::alone();
    let mut files = project.files("", &config_map("m", "1"));
    files["metadata.yaml"] = "version: 1\ncontainer_type: docker\nmodule: KubeShare".into();
    assert_eq!(verdict(&project.offer(&json!({"files": files}))).0, "ModuleDisabled");
    project.apply("GspPlatform", "default", json!({"spec": {"modules": ["IaaSVM", "NativeResource", "KubeShare"]}}));
    project.wait("GspTemplate", &project.name, |template| verdict(template).0 == "Accepted");
}

#[test]
fn a_template_is_compiled_once_for_all_its_sites() {
    let project = Project::new();
    project.publish("", &config_map("{{ site_name }}", "1"));
    for name in ["a", "b", "c"] {
        project.site(name, json!({}));
        project.ready(name);
    }
    assert_eq!(
        operator::log().lines().filter(|line| line.contains("compiling") && line.contains(&project.name)).count(),
        1
    );
}

#[test]
fn the_server_refuses_a_bad_name_and_a_changed_template() {
    let project = Project::new();
    let site = |template: &str| json!({"spec": {"templateRef": {"name": template}}});
    assert_has(&project.try_apply("Site", "1a", site("one")).unwrap_err().1, "starts with a letter");
    project.apply("Site", "a", site("one"));
    assert_has(&project.try_apply("Site", "a", site("two")).unwrap_err().1, "cannot be changed");
}

#[test]
fn a_heat_parameter_that_nobody_can_set_is_the_authors_fault() {
    let project = Project::new();
    let site = "heat_template_version: rocky\nparameters:\n  account:";
    project.publish_spec(
        &json!({"files": {"metadata.yaml": "version: 1", "site.yaml": site, "forms.yaml": "create_site: []"}}),
    );
    project.site("a", json!({}));
    project.expect("a", "RenderFailed", true, "site.yaml:3: `account` has no value; the package's author must");
}
