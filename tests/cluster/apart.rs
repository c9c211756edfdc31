//! What a member cannot learn, take or exhaust with default settings.

use crate::harness::{manifests::*, portal::PORTAL, *};

const LOGIN: &str = "stringData: {password: \"{{ password }}\"}";
const USES_LOGIN: &str = "envFrom: [{secretRef: {name: \"{{ site_name }}\"} }]";

fn with_password(project: &Project) {
    let objects = object("Secret", "{{ site_name }}", LOGIN) + &deployment("{{ site_name }}", "1", USES_LOGIN);
    project.publish("password: {hidden: true}, note: {default: a}", &objects);
}

#[test]
fn a_members_hidden_value_goes_through_the_portal_or_nowhere() {
    let project = Project::alone();
    with_password(&project);
    let (ada, grace) = (project.person("ada", "gsp-member"), project.person("grace", "gsp-project-admin"));
    ada.wait_for(&project.name, "1");
    let create = format!("gsp create {} hw --set password=hunter22 --no-wait", project.name);
    for more in ["", "--dry-run"] {
        let refusal = project.shell_with_token(&ada.token, &format!("{create} {more}")).failed();
        assert_has(&refusal, "the whole project would read `password` in the Site");
        assert_has(&refusal, "spec.portal.url");
    }
    project.set_platform(&json!({"portal": {"url": *PORTAL}}));
    assert_has(&project.shell_with_token(&ada.token, &format!("{create} --dry-run")).ok(), "would be made");
    assert_eq!([project.list("Site").len(), project.list("Secret").len()], [0, 0]);
    project.shell_with_token(&ada.token, &create).ok();
    assert!(!project.ready("hw").to_string().contains("hunter22"));
    assert_eq!(project.get("Secret", "hw")["data"]["password"], "aHVudGVyMjI=");

    let by_hand = json!({"apiVersion": "gsp.io/v1alpha1", "kind": "Site", "metadata": {"name": "old"},
        "spec": {"templateRef": {"name": project.name}, "owner": {"username": ada.name}, "parameters": {"password": "hunter22"}}});
    project.shell_with_token(&ada.token, &format!("kubectl apply -f - <<'END'\n{by_hand}\nEND")).ok();
    assert_has(
        &project.shell(&format!("gsp audit -n {}", project.name)).ok(),
        &format!("password  # {}/old", project.name),
    );
    ada.call("PATCH", "/sites/old", &json!({"parameters": {"note": "b"}})).is(200);
    assert!(!project.get("Site", "old").to_string().contains("hunter22"));

    let roster =
        |note| format!("gsp create {} cs --from - <<'END'\nowner,password,note\nbo,hunter22,{note}\nEND", project.name);
    assert_has(&project.shell_with_token(&ada.token, &roster("b")).failed(), "needs the verb act-as");
    assert_has(&project.shell_with_token(&grace.token, &roster("b")).ok(), "Site cs-bo is made");
    let site = project.ready("cs-bo");
    assert!(site["spec"]["owner"]["username"] == "bo" && !site.to_string().contains("hunter22"), "{site}");
    assert_has(&project.shell_with_token(&grace.token, &roster("b")).ok(), "is unchanged");
    assert_has(&project.shell_with_token(&grace.token, &roster("c")).ok(), "is changed");
}

#[test]
fn the_digest_on_a_workload_is_the_same_for_any_password_and_changes_with_it() {
    let digest = |project: &Project| {
        project.ready("a");
        project.get("Deployment", "a")["spec"]["template"]["metadata"]["annotations"]["gsp.io/config-digest"].take()
    };
    let one = Project::new();
    let other = one.neighbour();
    for (project, password) in [(&one, "hunter22"), (&other, "another")] {
        with_password(project);
        project.site("a", json!({"password": password}));
    }
    let first = digest(&one);
    assert!(first.is_string());
    assert_eq!(digest(&other), first);
    one.site("a", json!({"password": "hunter22", "note": "b"}));
    assert_eq!(digest(&one), first);
    one.site("a", json!({"password": "rotated"}));
    let second = digest(&one);
    assert_ne!(second, first);
    one.delete("Secret", "a");
    one.wait("Secret", "a", |_| true);
    one.wait_until_idle();
    assert_eq!(digest(&one), second);
}

#[test]
fn only_those_whom_the_project_trusts_have_a_site_with_no_owner_or_orphan_objects() {
    let project = Project::new();
    project.publish("", &config_map("{{ site_name }}", "1"));
    project.site("ours", json!({}));
    project.site_of("ada", "hers", json!({}));
    let site = json!({"apiVersion": "gsp.io/v1alpha1", "kind": "Site", "metadata": {"name": "new"}, "spec": {"templateRef": {"name": project.name}}});
    let apply = format!("kubectl apply -f - <<'END'\n{site}\nEND");
    for (attempt, refusal) in [
        (apply.as_str(), r#"add spec.owner: {username: "ada"}"#),
        ("gsp stop ours", "only its admins may change or delete it"),
        ("kubectl label site ours gsp.io/selectable=true", "only its admins"),
        ("kubectl delete site ours", "only its admins"),
        ("kubectl delete site hers --cascade=orphan", "may orphan"),
        (r#"kubectl patch site hers --type merge -p '{"metadata": {"finalizers": ["orphan"]}}'"#, "may orphan"),
    ] {
        assert_has(&project.shell_as("ada", attempt).failed(), refusal);
    }
    let path = project.path("Site", "hers");
    let old_way = format!("echo '{{\"orphanDependents\": true}}' | kubectl delete --raw {path} -f -");
    assert_has(&project.shell_as("ada", &old_way).failed(), "may orphan");
    for role in ["gsp-project-admin", "edit"] {
        project
            .shell_with_token(
                &project.person(role, role).token,
                &format!("{apply}\nkubectl delete site new --cascade=orphan"),
            )
            .ok();
    }
    project.as_member("kubectl delete site hers --cascade=foreground");
}

#[test]
fn a_container_that_asks_for_no_gpu_gets_none_and_no_value_gives_it_one() {
    let project = Project::new();
    let container = "resources: {limits: {nvidia.com/gpu: {{ gpus }} } }, env: [{name: \"{{ name }}\", value: all}, {name: BUFFER, value: {{ env }} }]";
    project.publish(
        "gpus: {type: number, default: 0}, name: {default: A}, env: {label: env_list, default: []}",
        &deployment("{{ site_name }}", "1", container),
    );
    let variables = |site, values| {
        project.site_of("ada", site, values);
        project.ready(site);
        project.get("Deployment", site)["spec"]["template"]["spec"]["containers"][0]["env"].take()
    };
    let own = json!({"name": "A", "value": "all"});
    assert_eq!(variables("cpu", json!({})), json!([own, {"name": "NVIDIA_VISIBLE_DEVICES", "value": "void"}]));
    assert_eq!(variables("gpu", json!({"gpus": 1})), json!([own]));
    for values in [json!({"env": {"NVIDIA_VISIBLE_DEVICES": "all"}}), json!({"name": "NVIDIA_DRIVER_CAPABILITIES"})] {
        project.site_of("ada", "sly", values);
        project.expect("sly", "InvalidParameters", true, "NVIDIA_");
    }
    assert_eq!(project.find("Deployment", "sly"), None);
}

#[test]
fn a_site_of_unknown_size_passes_no_allowance() {
    let project = Project::new();
    project.publish("", &object("DaemonSet", "{{ site_name }}", &workload_spec("a", "", "")));
    project.set_policy(json!({"perOwner": {"hard": {"requests.nvidia.com/gpu": 1}}}));
    project.site_of("ada", "a", json!({}));
    project.expect("a", "QuotaExceeded", false, "the most that DaemonSet/a may take is unknown");
    assert_eq!(project.find("DaemonSet", "a"), None);
}

#[test]
fn oversize_sites_cost_no_memory_and_their_owner_is_soon_refused() {
    let project = Project::alone();
    project.publish("note: {default: a}", &config_map("{{ site_name }}", "1"));
    project.site_of("ada", "first", json!({}));
    project.ready("first");
    let before = operator::memory_kib("VmRSS");
    for number in 0..80 {
        project.site_of("ada", &format!("big-{number}"), json!({"note": "x".repeat(1_000_000)}));
    }
    project.expect("big-79", "InvalidParameters", true, "past the limit of 128 KiB");
    let grown = operator::memory_kib("VmRSS").saturating_sub(before) >> 10;
    assert!(grown < 50, "{grown} MiB");

    let create =
        |person| project.shell_as(person, &format!("gsp create {} {person} --no-wait --dry-run", project.name));
    eventually(|| {
        create("ada").stderr.contains("delete some of yours first").then_some(()).ok_or("not refused".into())
    });
    create("bob").ok();
    project.as_member("gsp stop first; gsp start first; kubectl delete sites --all");
    eventually(|| (create("ada").code == 0).then_some(()).ok_or("still refused".into()));
}
