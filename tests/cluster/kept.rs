//! Data that has outlived its Site.

use crate::harness::{manifests::*, portal::*, *};

#[test]
fn only_its_owner_or_an_admin_removes_kept_data_and_never_while_it_is_in_use() {
    let project = Project::alone();
    project.set_platform(&json!({"portal": {"url": *PORTAL}}));
    let resources =
        claim("{{ site_name }}-data") + &config_map("{{ site_name }}", "{{ password }} {{ mounts | length }}");
    project.publish(
        "password: {label: generated_secret}, mounts: {label: persistent_volume_list, default: []}",
        &resources,
    );
    let [ada, bo] = ["ada", "bo"].map(|name| project.person(name, "gsp-member"));
    let grace = project.person("grace", "gsp-project-admin");
    let gsp = |person: &Person, arguments: &str| project.shell_with_token(&person.token, &format!("gsp {arguments}"));
    for name in ["a", "b", "live"] {
        gsp(&ada, &format!("create {} {name}", project.name)).ok();
    }
    project.shell("gsp delete a; gsp delete b").ok();
    let listed = gsp(&bo, "kept").ok();
    for expected in [&ada.name, "1Gi", "PersistentVolumeClaim/a-data", "Secret/b-gsp-generated"] {
        assert_has(&listed, expected);
    }
    assert!(!listed.contains("live"), "{listed}");
    assert_has(&project.shell("gsp kept -A").ok(), &project.name);

    assert_has(&gsp(&bo, "kept delete a").failed(), "only by its owner or a project admin");
    assert_has(&gsp(&ada, "kept delete live").failed(), "no deleted Site");
    ada.call("DELETE", "/kept/live", &json!({})).is(404);
    ada.call("DELETE", "/kept/a?id=stale", &json!({})).is(404);
    let mounts = json!([{"persistent_volume": "a-data", "mountPath": "/old"}]);
    project.edit("Site", "live", json!({"spec": {"state": "Stopped", "parameters": {"mounts": mounts}}}));
    let volume = json!({"name": "old", "persistentVolumeClaim": {"claimName": "a-data"}});
    project.apply("Pod", "reader", json!({"spec": {"containers": [{"name": "a", "image": "a"}], "volumes": [volume]}}));
    assert_has(&gsp(&ada, "kept delete a").failed(), "in use by Pod/reader, Site/live");
    assert_has(&project.shell("gsp kept delete a").failed(), "in use by");
    assert_eq!(project.list("PersistentVolumeClaim").len(), 3);

    project.delete("Pod", "reader");
    project.edit("Site", "live", json!({"spec": {"parameters": {"mounts": null}}}));
    gsp(&ada, "kept delete a").ok();
    gsp(&grace, "kept delete b").ok();
    project.wait_gone("PersistentVolumeClaim", "a-data");
    project.wait_gone("PersistentVolumeClaim", "b-data");
    assert_eq!(project.list("Secret").len(), 1);
}

#[test]
fn a_leftover_password_blocks_the_name_for_nobody_and_stays_its_owners() {
    let project = Project::new();
    let volume = "volumes: [{name: v, persistentVolumeClaim: {claimName: shared} }]";
    let pod =
        object("Pod", "{{ site_name }}", &format!("spec: {{ {}, {volume} }}", pod_spec("args: [\"{{ password }}\"]")));
    project.publish("password: {label: generated_secret, reveal: true}", &pod);
    let password_of = |owner: &str| {
        project.site_with("lab", json!({"owner": {"username": owner}}));
        project.ready("lab");
        let used = project.get("Pod", "lab")["spec"]["containers"][0]["args"][0].take();
        assert_eq!(project.shell("gsp reveal lab password").ok().trim(), used);
        project.delete("Site", "lab");
        project.wait_gone("Pod", "lab");
        used
    };
    let [adas, bos] = ["ada", "bo"].map(password_of);
    assert_ne!(adas, bos);
    assert_eq!(password_of("ada"), adas);
    project.delete("Secret", "lab-gsp-generated");
    assert_eq!(password_of("bo"), bos);
}

#[test]
fn the_portal_may_try_a_write_and_may_not_make_it() {
    let project = Project::new();
    project.open_to_portal();
    let create = |more: &str| {
        project.shell(&format!(
            "kubectl create deployment a --image a --as system:serviceaccount:gsp-system:gsp-portal {more}"
        ))
    };
    create("--dry-run=server").ok();
    eventually(|| {
        let refusal = create("").stderr;
        project.shell("kubectl delete deployment a --ignore-not-found").ok();
        refusal.contains("only try this as a dry run").then_some(()).ok_or(refusal)
    });
}
