//! A policy's `perOwner`, and the ways around it.

use crate::harness::{manifests::*, operator::Second, *};

const GPUS: &str = "resources: {limits: {nvidia.com/gpu: {{ gpus }} } }";

fn course(project: &Project, per_owner: &Value) {
    project.publish("gpus: {type: number, default: 1}", &deployment("{{ site_name }}", "1", GPUS));
    project.set_policy(json!({"perOwner": per_owner}));
}

fn one_gpu() -> Value {
    json!({"hard": {"requests.nvidia.com/gpu": 1}})
}

#[test]
fn an_owner_waits_for_their_own_sites_in_order_and_holds_nobody_up() {
    let project = Project::new();
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"requests.nvidia.com/gpu": 2}}}));
    project.wait("ResourceQuota", "q", |quota| quota["status"]["used"].is_object());
    course(&project, &one_gpu());
    project.site_of("ada", "a", json!({"gpus": 1}));
    project.ready("a");
    for (name, gpus, words) in [("b-big", 2, "can never fit"), ("c", 1, "leave room: a"), ("d", 1, "leave room: a")] {
        project.site_of("ada", name, json!({"gpus": gpus}));
        let site = project.expect(name, "QuotaExceeded", false, words);
        assert_has(&site["status"].to_string(), &format!("GspPolicy/{}", project.name));
    }
    project.site_of("bob", "e", json!({"gpus": 1}));
    project.ready("e");
    project.wait("GspPolicy", &project.name, |policy| policy["status"]["sites"] == 5);

    project.edit("Site", "a", json!({"spec": {"paused": true, "state": "Stopped"}}));
    project.wait_until_idle();
    assert!(project.find("Deployment", "c").is_none());
    project.edit("Site", "a", json!({"spec": {"paused": false}}));
    project.ready("c");
    project.expect("d", "QuotaExceeded", false, "leave room: c");
    project.as_member("gsp start a");
    project.expect("a", "QuotaExceeded", false, "leave room: c");
    project.delete("Site", "c");
    project.ready("d");
}

#[test]
fn pods_count_until_they_have_gone_even_after_their_site() {
    let project = Project::new();
    course(&project, &one_gpu());
    project.site_of("ada", "a", json!({"gpus": 1}));
    project.ready("a");
    project.place_pods();
    project.site_of("ada", "b", json!({"gpus": 1}));
    project.delete("Site", "a");
    project.wait_gone("Deployment", "a");
    project.wait_until_idle();
    project.expect("b", "QuotaExceeded", false, "leave room: a (deleted)");
    project.site_of("ada", "a", json!({"gpus": 1}));
    project.expect("a", "QuotaExceeded", false, "leave room: a (its earlier pods)");
    // Made within one second, it would go first.
    project.delete("Site", "a");
    project.shell("kubectl delete pods --all --force").ok();
    project.ready("b");
}

#[test]
fn a_site_that_is_made_over_old_objects_is_judged_for_what_it_adds() {
    let project = Project::new();
    course(&project, &one_gpu());
    for _ in 0..2 {
        project.site_of("ada", "a", json!({"gpus": 1}));
        project.ready("a");
        project.delete_with("Site", "a", "Orphan");
        project.wait_gone("Site", "a");
    }
    project.site_of("ada", "a", json!({"gpus": 4}));
    project.expect("a", "QuotaExceeded", false, "can never fit");
    assert!(!project.get("Deployment", "a")["spec"].to_string().contains("gpu\":\"4"));
}

#[test]
fn a_smaller_size_frees_nothing_until_it_is_applied() {
    let project = Project::new();
    let pod = format!("spec: {{ {} }}", pod_spec(GPUS));
    let later = annotated(
        "Pod",
        "{{ site_name }}",
        "gsp.io/recreate: 'true', gsp.io/depends-on: 'Job/{{ site_name }}{{ gpus }}'",
        &pod,
    );
    project.publish("gpus: {type: number}", &(later + &job("{{ site_name }}{{ gpus }}", "", "")));
    project.set_policy(json!({"perOwner": {"hard": {"requests.nvidia.com/gpu": 2}}}));
    let admitted = || project.get("Site", "a")["status"]["admittedFor"]["requests.nvidia.com/gpu"].take();
    project.site_of("ada", "a", json!({"gpus": 2}));
    project.wait("Job", "a2", |_| true);
    project.site_of("ada", "a", json!({"gpus": 1}));
    project.wait("Job", "a1", |_| true);
    project.wait_until_idle();
    assert_eq!(admitted(), "2");
    eventually(|| {
        project.set_pods(&json!({"phase": "Succeeded"}));
        (admitted() != "2").then_some(()).ok_or("it is still counted".to_owned())
    });
}

#[test]
fn a_new_policy_leaves_what_runs_and_judges_only_growth() {
    let project = Project::new();
    course(&project, &json!({}));
    for name in ["a", "b"] {
        project.site(name, json!({"gpus": 2}));
        project.ready(name);
    }
    project.set_policy(json!({"perOwner": {"sites": 1}, "dryRun": true}));
    project.expect_event("DryRun", "the Site would wait, because GspPolicy/");
    project.set_policy(json!({"perOwner": {"sites": 1, "hard": {"requests.nvidia.com/gpu": 3}}}));
    project.wait_until_idle();
    assert!(project.list("Site").iter().all(|site| site["status"]["phase"] == "Ready"));
    project.site("a", json!({"gpus": 3}));
    project.expect("a", "QuotaExceeded", false, "leave room: b");
    project.site("a", json!({"gpus": 1}));
    project.ready("a");

    let policy = project.set_policy(json!({"perOwner": {"hard": {"nvidia.com/gpu": 1}}}));
    assert_eq!(condition(&policy, "Stalled")["reason"], "InvalidPolicy");
}

#[test]
fn an_autoscaler_counts_at_its_most_and_work_that_has_ended_counts_for_nothing() {
    let project = Project::new();
    let target = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: '{{ site_name }}'}";
    let autoscaler =
        object("HorizontalPodAutoscaler", "{{ site_name }}", &format!("spec: {{ {target}, maxReplicas: 3}}"));
    let (server, work) = (deployment("{{ site_name }}", "1", GPUS), job("{{ site_name }}", "", GPUS));
    let resources = format!("{{% if site_name == 'server' %}}\n{server}{autoscaler}{{% else %}}\n{work}{{% endif %}}");
    project.publish("gpus: {type: number, default: 1}", &resources);
    project.set_policy(json!({"perOwner": {"sites": 1, "hard": {"requests.nvidia.com/gpu": 2}}}));
    project.site("server", json!({}));
    project.expect("server", "QuotaExceeded", false, "it needs 3 of requests.nvidia.com/gpu");
    project.site("a", json!({}));
    project.wait("Job", "a", |job| job["status"]["active"] == 1);
    project.site("b", json!({}));
    project.in_phase("b", "Queueing");
    project.end_pod("Succeeded");
    project.wait("Job", "b", |_| true);
    project.as_project_admin("gsp restart a");
    project.expect("a", "QuotaExceeded", false, "leave room: b");
}

#[test]
fn no_race_kill_or_change_of_leader_overdraws_it() {
    let project = Project::alone();
    course(&project, &json!({"sites": 2}));
    let second = Second::start(&[]);
    for round in 0..4 {
        std::thread::scope(|threads| {
            for number in 0..12 {
                let (owner, path) = (format!("user-{round}-{}", number % 2), project.path("Site", ""));
                let spec = json!({"templateRef": {"name": project.name}, "owner": {"username": owner}});
                let site = json!({"apiVersion": "gsp.io/v1alpha1", "kind": "Site", "metadata": {"name": format!("{owner}-{number}")}, "spec": spec});
                threads.spawn(move || api::request("POST", &path, "application/json", &site).unwrap());
            }
        });
        let leader = if operator::FIRST.leads() { operator::FIRST } else { operator::SECOND };
        leader.control(if round % 2 == 0 { "stop" } else { "kill" }, &[]);
        leader.control("start", &[]);
    }
    drop(second);
    eventually(|| (project.list("Deployment").len() >= 16).then_some(()).ok_or("too few are admitted".to_owned()));
    project.wait_until_idle();
    assert_eq!(project.list("Deployment").len(), 16);
    assert_eq!(project.list("Site").iter().filter(|site| site["status"]["phase"] == "Queueing").count(), 32);
}

#[test]
fn under_a_policy_an_ownerless_site_and_orphaning_need_act_as_even_with_edit() {
    let project = Project::new();
    project.shell("kubectl create rolebinding editor --clusterrole edit --user ada").ok();
    course(&project, &one_gpu());
    let site = format!(
        "{{apiVersion: gsp.io/v1alpha1, kind: Site, metadata: {{name: x}}, spec: {{templateRef: {{name: {}}}}}}}",
        project.name
    );
    let ownerless = format!("echo '{site}' | kubectl create --dry-run=server -f -");
    let is_refused = |script: &str, wanted: bool| {
        eventually(|| {
            let said = project.shell_as("ada", script);
            (said.stderr.contains("covers this Site") == wanted && (said.code != 0) == wanted)
                .then_some(())
                .ok_or(said.stderr)
        });
    };
    is_refused(&ownerless, true);
    project.shell(&ownerless).ok();
    project.as_member(&format!("gsp create {} a --no-wait", project.name));
    project.ready("a");
    let options =
        r#"echo '{"kind": "DeleteOptions", "apiVersion": "v1", "orphanDependents": true, "dryRun": ["All"]}'"#;
    for script in [
        "kubectl delete site a --cascade=orphan --dry-run=server".to_owned(),
        r#"kubectl patch site a --type merge -p '{"metadata": {"finalizers": ["orphan"]}}' --dry-run=server"#
            .to_owned(),
        format!("{options} | kubectl delete --raw {} -f -", project.path("Site", "a")),
        format!("{options} | kubectl delete --raw {} -f -", project.path("Site", "")),
    ] {
        is_refused(&script, true);
        project.shell(&script).ok();
    }
    is_refused("kubectl delete site a --cascade=foreground --dry-run=server", false);
    project.edit("Site", "a", json!({"metadata": {"finalizers": ["orphan"]}}));
    is_refused(&format!("kubectl delete --raw '{}?dryRun=All'", project.path("Site", "a")), true);
    is_refused("kubectl delete site a --dry-run=server", false);

    project.edit("Namespace", &project.name, json!({"metadata": {"labels": {"course": "cs101"}}}));
    let term = |operator: &str, values: &[&str]| json!({"matchExpressions": [{"key": "course", "operator": operator, "values": values}]});
    for (selector, is_covered) in [
        (json!({"matchLabels": {"course": "other"}}), false),
        (json!({"matchLabels": {"course": "cs101"}}), true),
        (term("NotIn", &["cs101"]), false),
        (term("In", &["cs101"]), true),
        (term("DoesNotExist", &[]), false),
        (term("Exists", &[]), true),
    ] {
        let policy = project.set_policy(json!({"namespaceSelector": selector, "maxRunTime": "1h"}));
        assert_eq!(policy["status"]["sites"], u8::from(is_covered));
        is_refused(&ownerless, is_covered);
    }
    project.set_policy(json!({"dryRun": true}));
    is_refused(&ownerless, false);
}

#[test]
fn the_forms_estimate_shows_what_is_left_to_its_owner() {
    let project = Project::new();
    course(&project, &json!({"sites": 5, "hard": {"requests.nvidia.com/gpu": 3}}));
    let ada = project.person("ada", "gsp-member");
    project.site_of(&ada.name, "a", json!({"gpus": 3}));
    project.site_of("bob", "b", json!({"gpus": 1}));
    project.ready("a");
    ada.wait_for(&project.name, "1");
    let page = ada.page(&format!("/catalog/{}", project.name)).is(200).text;
    for part in [
        "Yours left",
        "GPU</th><td>1</td><td>No limit</td><td>0</td>",
        "Sites</th><td>1</td><td>No limit</td><td>4</td>",
        "each person may have 3 at once. It starts when these leave room: a",
    ] {
        assert_has(&page, part);
    }
}
