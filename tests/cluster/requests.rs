//! What a Site costs the API server.

use crate::harness::{custom_kinds::*, manifests::*, *};

const CPU: &str = "resources: {limits: {cpu: 1} }";

fn requests(project: &Project) -> Vec<String> {
    project.wait_until_idle();
    operator::requests(&format!("/namespaces/{}/", project.name))
}

fn rehearsed(project: &Project) -> Vec<String> {
    let all = requests(project).into_iter().filter(|request| request.contains("dryRun"));
    all.map(|request| request.rsplit('/').nth(1).unwrap().to_owned()).collect()
}

#[test]
fn a_new_sites_dry_run_starts_at_its_claim_and_not_at_its_generated_values() {
    let project = Project::new();
    let secret = object("Secret", "s", "stringData: {key: \"{{ password }}\"}");
    project.publish("password: {label: generated_secret}", &[secret, claim("c"), deployment("d", "1", "")].concat());
    project.site("a", json!({}));
    project.ready("a");
    project.get("Secret", "a-gsp-generated");
    assert_eq!(rehearsed(&project), ["persistentvolumeclaims", "deployments"]);
}

#[test]
fn a_new_site_gets_a_dry_run_for_pods_that_only_its_metadata_declares() {
    let project = Project::alone();
    let kind = own_kind(&project);
    define(&project, &kind, "Namespaced");
    grant(&project, &kind);
    project.apply("GspFlavor", "one", json!({"spec": {"public": true, "resources": {"cpu": 1, "memory": "512Mi"}}}));
    let mut files = project.files(
        "flavor: {label: public_flavor}",
        &(config_map("m", "1") + &object(&kind, "db", "") + &object(&kind, "copy", "")),
    );
    files["metadata.yaml"] =
        "version: 1\ncontainer_type: docker\nresource_definitions: [{parameter: flavor, type: flavor, count: 1}]"
            .into();
    project.publish_spec(&json!({"files": files}));
    project.site("a", json!({"flavor": "one"}));
    project.ready("a");
    let mut kinds = rehearsed(&project);
    kinds.dedup();
    assert_eq!(kinds, [format!("{}s", kind.to_lowercase())]);
}

#[test]
fn a_new_site_with_one_workload_costs_no_dry_run_and_no_read_of_its_generated_values() {
    let project = Project::new();
    project.publish("password: {label: generated_secret}", &deployment("d", "1", "args: [\"{{ password }}\"]"));
    project.site("a", json!({}));
    project.ready("a");
    let mut needless = requests(&project);
    needless.retain(|request| request.starts_with("get ") || request.contains("dryRun"));
    assert_eq!(needless, [""; 0]);
    project.edit("Secret", "a-gsp-generated", json!({"stringData": {"password": "chosen-by-an-admin"}}));
    project.wait("Deployment", "d", |it| it["spec"].to_string().contains("chosen-by-an-admin"));
}

#[test]
fn a_site_that_has_never_run_saves_no_clocks() {
    let project = Project::alone();
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"requests.cpu": 1}}}));
    project.wait("ResourceQuota", "q", |quota| quota["status"]["hard"] == quota["spec"]["hard"]);
    project.publish("", &deployment("{{ site_name }}", "1", CPU));
    project.set_policy(json!({"maxRunTime": "8h"}));
    project.site("a", json!({}));
    project.ready("a");
    project.site("b", json!({}));
    project.in_phase("b", "Queueing");
    assert!(!requests(&project).iter().any(|request| request.contains("b.gsp-clocks")));
    project.delete("Site", "a");
    project.ready("b");
    project.get("ConfigMap", "b.gsp-clocks");
}
