//! What members who hold only `gsp-member` ask of the queue, and what they are told.

use crate::{
    harness::*,
    nodes::{Pool, place},
};

#[test]
fn a_member_sees_a_place_and_a_time_and_what_would_start_sooner() {
    let lab = Project::new();
    let (pool, other) = (Pool::new(&lab, [1, 4], json!({})), lab.neighbour());
    for project in [&lab, &other] {
        pool.publish(project);
    }
    other.site_with("secret-plan", json!({"timeLimit": "2h", "parameters": {"gpus": 3}}));
    other.in_phase("secret-plan", "Running");
    let create = |user, rest: &str| lab.shell_as(user, &format!("gsp create {} {rest} --no-wait", lab.name));
    create("ada", "large --set gpus=4 --time 1h").ok();
    place(&lab, "large", |it| it["position"] == 1);
    create("bo", "long --time 2d").ok();
    place(&lab, "long", |it| it["position"] == 2);
    assert_has(&create("bo", "urgent --priority high").failed(), "needs the verb act-as");
    assert_has(&create("bo", "odd --time soon").failed(), "write it as in 30m");

    let status = lab.shell_as("bo", "gsp status long --lang en").ok();
    for words in [
        "Number 2 in the queue",
        "(in 3h0",
        "held for a Site that is ahead",
        "time limit of 1h50m or less",
        "if it were interruptible",
    ] {
        assert_has(&status, words);
    }
    assert_has(&lab.shell_as("bo", "gsp queue --lang zh-TW").ok(), "若設為可中斷，即可立即啟動");
    let queue = lab.shell_as("bo", "gsp queue -o json").ok();
    let view: Value = serde_json::from_str(&queue).unwrap();
    assert!(
        view["items"][1]["position"] == 2
            && view["items"][1]["expectedStartTime"].is_string()
            && !queue.contains("secret-plan"),
        "{queue}"
    );
    assert!(items(&view["otherProjects"]).contains(&json!({"pool": pool.name, "held": 3, "waiting": 0})), "{queue}");
    assert_has(&lab.shell_as("bo", "gsp pools").ok(), &pool.name);

    let cy = lab.person("cy", "gsp-member");
    cy.wait_for(&lab.name, "1");
    let form = |terms: &[(&str, &str)]| {
        let fields = [
            &[
                ("name", "mine"),
                ("one:value:gpus", "1"),
                ("one:value:pods", "1"),
                ("one:value:grace", "30"),
                ("time-limit-was", ""),
                ("interruptible-was", ""),
            ],
            terms,
        ]
        .concat();
        cy.submit(&format!("/catalog/{}", lab.name), &fields).text
    };
    eventually(|| {
        Some(form(&[("do", "summary")]))
            .filter(|it| it.contains("Number 3 in the queue"))
            .ok_or_else(|| form(&[("do", "summary")]))
    });
    for words in ["Expected to start", "if it were interruptible"] {
        assert_has(&form(&[("do", "summary")]), words);
        assert_has(&cy.page("/sites/long").text, words);
    }
    assert_has(&form(&[("do", "summary"), ("time-limit", "30m")]), "There is room");
    assert_has(&form(&[("do", "save"), ("time-limit", "soon")]), "is not a length of time");
    assert_eq!(form(&[("do", "save"), ("time-limit", "0.5h")]), "");
    pool.has_run("mine", 1);
    assert_eq!(lab.get("Site", "mine")["spec"]["timeLimit"], "30m");
}

#[test]
fn a_time_limit_ends_a_run_and_is_extended_only_if_nobody_is_delayed() {
    let lab = Project::new();
    let pool = Pool::new(&lab, [1, 2], json!({}));
    pool.publish(&lab);
    lab.edit("GspTemplate", &lab.name, json!({"spec": {"siteDefaults": {"timeLimit": "1h"}}}));
    lab.as_member(&format!("gsp create {} work --no-wait", lab.name));
    lab.wait("Site", "work", |site| site["status"]["nextStopBy"] == "TimeLimit");
    assert_has(&lab.as_member("gsp extend work 2h"), "(in 2h59m)");
    let admin = lab.person("pi", "gsp-project-admin");
    assert_has(&admin.page("/sites/work").text, "<option value=\"4h\">+1 h</option>");
    admin.submit("/sites/work", &[("action", "extend"), ("limit", "4h")]);
    let granted = lab.get("Site", "work")["status"]["nextStopTime"].clone();

    lab.site_of("bo", "next", json!({"gpus": 2}));
    lab.in_phase("next", "Queueing");
    assert_has(&lab.shell_as("ada", "gsp extend work 1h").failed(), "cannot be granted now");
    // Nor does it help to take the limit away, and to pause the Site.
    lab.edit("Site", "work", json!({"spec": {"timeLimit": null, "paused": true}}));
    lab.wait_until_idle();
    assert_eq!(lab.get("Site", "work")["status"]["nextStopTime"], granted);
    lab.edit("Site", "work", json!({"spec": {"timeLimit": "2s"}}));
    lab.stopped_by("work", "TimeLimit");
    pool.has_run("next", 1);
}

#[test]
fn a_turn_of_a_pool_writes_nothing_for_those_who_go_on_waiting() {
    let lab = Project::new();
    let pool = Pool::new(&lab, [1, 1], json!({}));
    pool.publish(&lab);
    for number in 10..30 {
        lab.site_with(&format!("s{number}"), json!({"owner": {"username": "ada"}, "timeLimit": "1h"}));
    }
    place(&lab, "s29", |it| it["position"] == 19);
    lab.wait_until_idle();
    let backlog = || {
        let writes = operator::requests(&format!("/namespaces/{}/", lab.name)).into_iter();
        writes.filter(|request| (12..30).any(|number| request.contains(&format!("/s{number}")))).count()
    };
    let before = backlog();
    pool.has_run("s10", 1);
    pool.finish(&lab, "s10");
    place(&lab, "s29", |it| it["position"] == 18);
    lab.wait_until_idle();
    assert!(before >= 18 && backlog() == before, "{before} {}", backlog());
}

#[test]
fn a_site_that_could_land_inside_or_outside_a_pool_is_told_the_cure() {
    let lab = Project::new();
    let pool = Pool::new(&lab, [1, 1], json!({}));
    lab.shell(&format!("hack/simulate-gpus.sh {}-other 1 1", lab.name)).ok();
    let cards = format!("{{key: nvidia.com/gpu.product, operator: In, values: [{0}, {0}-other] }}", lab.name);
    let affinity = format!(
        "affinity: {{nodeAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: [{{matchExpressions: [{cards}] }}] }} }} }}"
    );
    lab.publish(
        "",
        &manifests::job("a", "", "resources: {limits: {nvidia.com/gpu: 1} }")
            .replace("containers:", &format!("{affinity}, containers:")),
    );
    lab.site("a", json!({}));
    lab.expect("a", "QuotaExceeded", false, &format!("the node selector nvidia.com/gpu.product={}", pool.name));

    let (twin, spec) = (format!("{}-twin", pool.name), lab.get("GspPool", &pool.name)["spec"].clone());
    lab.apply("GspPool", &twin, json!({"spec": spec}));
    lab.wait("GspPool", &twin, |pool| {
        condition(pool, "Stalled")["message"].as_str().is_some_and(|it| it.contains("also in the older pool"))
    });
}
