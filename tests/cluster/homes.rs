//! No member's value leads to another member's home on the project's volume.

use crate::harness::{manifests::*, *};

const PARAMETERS: &str = "volume: {label: ceph_project}, folder: {default: www}, note: {default: a}, \
    claims: {label: persistent_volume_list, default: []}, secrets: {label: secret_list, default: []}";

fn with_volume() -> Project {
    let project = Project::alone();
    project.shell("kubectl apply -f examples/platform.yaml").ok();
    project
}

fn publish(project: &Project, sub_path: &str) {
    let mounts = format!("volumeMounts: [{{name: p, mountPath: /p, subPath: \"{sub_path}\"}}]");
    let container = format!(
        "args: ['{{{{ note }}}}', '{{{{ folder }}}}'], persistentvolumes: {{{{ claims }}}}, secretvolumes: {{{{ secrets }}}}, {mounts}"
    );
    let volumes = "volumes: [{name: p, persistentVolumeClaim: {claimName: '{{ volume }}'}}], containers:";
    project.publish(PARAMETERS, &deployment("{{ site_name }}", "0", &container).replace("containers:", volumes));
}

#[test]
fn a_member_may_choose_neither_the_projects_claim_nor_a_folder_of_it() {
    let project = with_volume();
    publish(&project, "shared/{{ folder | lower }}");
    assert_has(
        &project.get("GspTemplate", &project.name)["status"]["warnings"].to_string(),
        "`folder` chooses a folder",
    );
    project.site("a", json!({"note": "shared"}));
    project.ready("a");
    let whole = json!([{"persistent_volume": "gsp-project", "mountPath": "/all"}]);
    for (name, value) in [("folder", json!("LINK")), ("claims", whole)] {
        project.site("a", json!({name: value}));
        project.expect(
            "a",
            "InvalidParameters",
            true,
            &format!("parameter `{name}` may not choose the project's volume"),
        );
    }
    project.apply("Secret", "b-gsp-values-x1y2z3", json!({}));
    assert_eq!(project.form("-o flat").to_string().matches("gsp-").count(), 0);

    publish(&project, "{{ folder }}\"}, {name: p, mountPath: /q, subPath: \"{{ note }}");
    project.site("twice", json!({"folder": "home/bob", "note": "home/bob"}));
    project.expect("twice", "InvalidParameters", true, "parameter `note` may not choose");

    publish(&project, "home/{{ site_name }}");
    project.site("ada", json!({}));
    project.expect("ada", "InvalidParameters", true, "name may not choose");
}

#[test]
fn a_site_that_already_runs_with_such_a_value_goes_on_and_is_reported() {
    let project = with_volume();
    publish(&project, "{{ folder }}");
    project.site("a", json!({}));
    let mut parameters = project.ready("a")["status"]["parameters"].clone();
    // As the last release would have left it.
    project.site_with("a", json!({"paused": true}));
    project.wait_until_idle();
    parameters["folder"] = "home".into();
    project.edit("Site", "a/status", json!({"status": {"parameters": parameters}}));
    project.site("a", json!({"folder": "home", "note": "b"}));
    project.ready("a");
    let reported = format!("Site {}/a has chosen a folder", project.name);
    project
        .wait("GspTemplate", &project.name, |template| template["status"]["warnings"].to_string().contains(&reported));
    project.site("a", json!({"folder": "home/ada"}));
    project.expect("a", "InvalidParameters", true, "may not choose");
}

#[test]
fn only_its_owner_changes_a_sites_finalizers() {
    let project = Project::new();
    project.site_with("a", json!({"owner": {"username": "ada"}}));
    let patch = r#"kubectl patch site a --type merge -p '{"metadata": {"finalizers": ["a.example/b"]}}'"#;
    assert_has(&project.shell_as("bob", patch).failed(), "not your own name");
    project.shell_as("ada", patch).ok();
}
