//! The commands and the REST API do the same, since both call one service.

use crate::harness::{manifests::*, *};

#[test]
fn rest_selects_watches_restarts_and_holds() {
    let project = Project::new();
    project.publish("", &deployment("{{ site_name }}", "1", ""));
    let ada = project.person("ada", "gsp-member");
    for (owner, name) in [(ada.name.as_str(), "hers"), ("bo", "his")] {
        project.site_of(owner, name, json!({}));
        project.ready(name);
    }
    project.shell("kubectl label site his course=cs").ok();
    for (query, name) in [("labelSelector=course%3Dcs", "his"), ("mine=true", "hers")] {
        let listed: Value = ada.call("GET", &format!("/sites?{query}"), &Value::Null).is(200).text.parse().unwrap();
        assert_eq!(items(&listed["items"]).iter().map(|site| &site["name"]).collect::<Vec<_>>(), [name]);
    }
    ada.call("GET", "/changes?labelSelector=%21%21", &Value::Null).is(400);

    let pod = || project.get("Deployment", "hers")["spec"]["template"].take();
    let before = pod();
    ada.call("POST", "/sites/hers/restart", &Value::Null).is(200);
    eventually(|| (pod() != before).then_some(()).ok_or("it has not been restarted".to_owned()));
    assert!(ada.call("POST", "/sites/his/restart", &Value::Null).code >= 400);

    project.edit("Site", "hers", json!({"spec": {"schedule": {"start": "0 9 * * *"}}}));
    ada.call("PATCH", "/sites/hers", &json!({"state": "Stopped", "hold": true})).is(200);
    assert_eq!(project.get("Site", "hers")["spec"]["state"], "Stopped");

    let url = format!("{}/api/v1/projects/{}/changes?mine=true", *portal::PORTAL, project.name);
    let script = format!(
        "coproc curl --silent --no-buffer --noproxy '*' --max-time 50 --header 'Authorization: Bearer {}' '{url}'
        read -r first <&${{COPROC[0]}}; kubectl delete site his hers >/dev/null
        echo \"$first\"; grep --max-count 1 '\"deleted\":true' <&${{COPROC[0]}}; kill $COPROC_PID",
        ada.token
    );
    let events: Vec<Value> = project.shell(&script).ok().lines().map(|line| line.parse().unwrap()).collect();
    let events: Vec<_> = events.iter().map(|event| json!([event["deleted"], event["site"]["name"]])).collect();
    assert_eq!(events, [json!([false, "hers"]), json!([true, "hers"])]);
}

#[test]
fn a_roster_leaves_hidden_values_alone_and_a_member_is_not_refused_for_nodes_that_they_cannot_see() {
    let project = Project::new();
    project.publish(
        "env: {label: env_list, default: []}, note: {default: a}, zone: {label: availability_zone, default: ''}",
        &config_map("{{ site_name }}", "1"),
    );
    let grace = project.person("grace", "gsp-project-admin");
    let roster = |more: &str| {
        let script = format!("printf 'owner\\nada\\nbo\\n' | gsp create {} cs --from - {more}", project.name);
        project.shell_with_token(&grace.token, &script).ok()
    };
    roster("");
    grace.wait_for(&project.name, "1");
    let env = json!([{"key": "TOKEN", "value": "hunter22"}]);
    grace.call("PATCH", "/sites/cs-ada", &json!({"parameters": {"env": env}})).is(200);
    project.edit("Site", "cs-bo", json!({"spec": {"parameters": {"env": env}}}));
    roster("--set note=b");
    assert_eq!(project.get("Site", "cs-bo")["spec"]["parameters"]["note"], "b");
    roster("--set note=c --set env=[]");
    assert_eq!(project.get("Site", "cs-ada")["spec"]["parametersFrom"][0]["name"], "env");

    let unseen = project.shell_as("ada", &format!("gsp create {} a --set zone=east --dry-run", project.name));
    assert_has(&unseen.stderr, "not everything could be checked");
    unseen.ok();
}

#[test]
fn the_commands_know_a_templates_projects_and_never_show_an_old_phase() {
    let project = Project::alone();
    project.publish("", &config_map("{{ site_name }}", "1"));
    project.site_of("ada", "a", json!({}));
    project.ready("a");
    project.edit(
        "GspTemplate",
        &project.name,
        json!({"spec": {"namespaceSelector": {"matchLabels": {"for": "others"}}}}),
    );
    let dry_run = format!("gsp create {} b --dry-run", project.name);
    assert_has(&project.shell(&dry_run).failed(), "that this project may use");
    assert_has(&project.shell_as("ada", &dry_run).stderr, "only for some projects");
    project.edit("GspTemplate", &project.name, json!({"spec": {"namespaceSelector": null}}));
    project.ready("a");

    operator::kill();
    project.edit("Site", "a", json!({"spec": {"state": "Stopped"}}));
    project.site_of("ada", "b", json!({}));
    let table = project.as_member("gsp list");
    operator::start();
    let phases: Vec<_> =
        table.lines().skip(1).map(|row| ["Updating", "Initializing"].map(|it| row.contains(it))).collect();
    assert_eq!(phases, [[true, false], [false, true]], "{table}");
}
