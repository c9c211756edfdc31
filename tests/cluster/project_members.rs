//! A project's admins manage its people, by command, in the portal and with a roster.

use crate::harness::{manifests::*, *};

fn course() -> Project {
    let project = Project::new();
    project.publish("size: {type: number, default: 1}", &deployment("{{ site_name }}", "1", ""));
    project
}

fn may_create(project: &Project, user: &str) -> bool {
    project.shell(&format!("kubectl auth can-i create sites --as {user}")).code == 0
}

#[test]
fn removing_a_member_stops_their_sites_even_in_a_group_and_nobody_rises_above_an_admin() {
    let project = course();
    assert_has(&project.shell("gsp member add ada").failed(), "a plain namespace");
    project.manage(&json!({"admins": {"users": ["grace"]}, "members": {"users": ["bo"]}}));
    let grace = |script: &str| project.shell_of("grace", script);
    eventually(|| (grace("gsp member list").code == 0).then_some(()).ok_or("she has no role".to_owned()));
    assert_has(&grace("gsp member add ada --group staff").ok(), "Added ada, the group staff");
    assert!(may_create(&project, "ada"));
    for (command, why) in [
        ("add Ada", "only by case"),
        ("add --group system:authenticated", "cannot be given a role"),
        ("add system:anonymous", "cannot be given a role"),
        ("add bo --role viewer", "from the platform's admin"),
        ("add eve --role owner", "possible values: admin, member, viewer"),
        ("remove grace", "from the platform's admin"),
        ("remove ADA", "only by case"),
    ] {
        assert_has(&grace(&format!("gsp member {command}")).stderr, why);
    }
    assert_has(&project.shell_of("ada", "gsp member add eve").failed(), "forbidden");
    let editor =
        "kubectl create role m --verb '*' --resource gspmemberships; kubectl create rolebinding m --role m --user ada";
    project.shell(editor).ok();
    let rise = r#"kubectl patch gspmembership default --type merge -p '{"spec": {"admins": {"users": ["ada"]}}}'"#;
    eventually(|| {
        Some(project.shell_of("ada", rise).failed()).filter(|it| it.contains("act-as")).ok_or("no role yet".to_owned())
    });

    for (owner, paused) in [("ada", true), ("bo", false), ("cy", false)] {
        project.site_of(owner, owner, json!({}));
        project.ready(owner);
        project.edit("Site", owner, json!({"spec": {"paused": paused}}));
    }
    project.shell("kubectl create rolebinding old --clusterrole gsp-member --user cy").ok();
    grace("gsp member remove ada cy").ok();
    assert!(!may_create(&project, "ada"));
    for site in ["ada", "cy"] {
        project.stopped_by(site, "OwnerRemoved");
    }
    // Their group still lets them write Sites, and none runs.
    project.shell_of("cy", &format!("gsp start cy; gsp create {} new --no-wait", project.name)).ok();
    assert_has(&condition(&project.stopped_by("new", "OwnerRemoved"), "Ready").to_string(), "if they are added again");
    project.wait_until_idle();
    assert_eq!((project.list("Pod").len(), project.find("Deployment", "new")), (1, None));
    let listed = grace("gsp member list; gsp list --owner cy").ok();
    let lines: Vec<_> =
        listed.lines().map(|line| line.split_whitespace().take(3).collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(
        lines[1..6],
        ["grace user admin", "bo user member", "staff group member", "ada user removed", "cy user removed"]
    );
    assert_eq!(lines.len(), 9, "{listed}");

    grace("gsp member add cy").ok();
    project.wait_until_idle();
    project.stopped_by("cy", "OwnerRemoved");
    project.shell_of("cy", "gsp start cy").ok();
    project.wait("Deployment", "cy", |it| it["spec"]["replicas"] == 1);
    assert_has(&grace("gsp delete --owner ada").ok(), "Site ada is deleted");
}

#[test]
fn the_portal_manages_members_and_shuts_a_removed_person_out() {
    let project = course();
    let [grace, ada] = ["grace", "ada"].map(|name| project.account(name));
    let group = format!("system:serviceaccounts:{}", project.name);
    project.manage(&json!({"admins": {"users": [grace.name]}, "members": {"groups": [group]}}));
    let page = eventually(|| {
        Some(ada.page("/members")).filter(|it| it.text.contains(&grace.name)).ok_or("no page".to_owned())
    });
    assert!(!page.text.contains("id=\"add\""));
    ada.submit("/members", &[("names", &ada.name), ("role", "admin")]).is(403);
    ada.call("POST", "/members", &json!({"users": ["eve"]})).is(403);

    grace.submit("/members", &[("names", "bo\r\n <cy> \r\n"), ("role", "member")]).is(303);
    assert!(may_create(&project, "bo"));
    assert_has(&grace.page("/members").is(200).text, "&lt;cy&gt;");
    assert_has(&grace.submit("/members", &[("names", "BO"), ("role", "member")]).is(400).text, "only by case");
    grace.call("POST", "/members", &json!({"users": ["bo"], "role": "viewer"})).is(204);
    assert!(!may_create(&project, "bo"));

    project.site_of(&ada.name, "hers", json!({}));
    let removal = format!("/members/remove?names={}", ada.name);
    assert_has(&grace.page(&removal).is(200).text, "<code>hers</code>");
    grace.submit(&removal, &[]).is(303);
    project.stopped_by("hers", "OwnerRemoved");
    eventually(|| {
        Some(ada.get("/sites").text).filter(|it| it.contains("have been removed")).ok_or("let in".to_owned())
    });
    grace.call("DELETE", "/members?user=bo", &json!({})).is(204);
    let members = grace.get("/members").json(200);
    let removed = items(&members["items"]).iter().filter(|it| it["role"].is_null()).count();
    assert_eq!((removed, items(&grace.get(&format!("/sites?owner={}", ada.name)).json(200)["items"]).len()), (2, 1));
}

#[test]
fn a_roster_makes_its_owners_members_and_carries_class_hours() {
    let project = course();
    project.manage(&json!({"admins": {"users": ["grace"]}, "members": {"users": ["imarsh@example.edu"]}}));
    eventually(|| may_create(&project, "grace").then_some(()).ok_or("she has no role".to_owned()));
    let run = |rows: &str, more: &str| {
        let create = format!("gsp create {} cs --from - --owner-column Mail {more}", project.name);
        project.shell_of("grace", &format!("{create} <<'END'\nCS101\nName,Mail,Grade,Schedule stop\n{rows}\nEND"))
    };
    let refusal = run("a,IMarsh@Example.edu\nb,bo\u{200b}\nc,cy,,often\nd,di", "").failed();
    for fault in [
        "row 3: the owner \"IMarsh@Example.edu\" differs",
        "row 4: the owner \"bo\\u{200b}\" has the invisible",
        "row 5: spec.schedule.stop",
    ] {
        assert_has(&refusal, fault);
    }
    let (rows, hours) =
        (",imarsh@example.edu,A\n,bo,B,0 17 * * *", "--start '0 9 * * *' --stop '0 12 * * *' --time-zone Asia/Taipei");
    assert_has(&run(rows, "--dry-run").stderr, "New members that would be added: 1");
    assert_eq!((project.list("Site").len(), project.find("GspMembership", "default")), (0, None));

    assert_has(&run(rows, hours).stderr, "these columns are passed over: Grade");
    assert!(may_create(&project, "bo"));
    let schedule = |site| project.get("Site", site)["spec"]["schedule"].take();
    assert_eq!(schedule("cs-bo"), json!({"start": "0 9 * * *", "stop": "0 17 * * *", "timeZone": "Asia/Taipei"}));
    project.edit("Site", "cs-bo", json!({"spec": {"schedule": {"stop": "0 20 * * *"}}}));
    let renamed = "Ines Marsh,imarsh@example.edu,A,0 13 * * *\n,bo,B,0 17 * * *";
    assert_has(&run(renamed, hours).ok(), "[1/2] Site cs-imarsh is changed\n[2/2] Site cs-bo is unchanged");
    assert_eq!([&schedule("cs-imarsh")["stop"], &schedule("cs-bo")["stop"]], ["0 13 * * *", "0 20 * * *"]);

    project.shell_of("grace", "gsp member remove bo").ok();
    assert_has(&run(renamed, hours).stderr, "row 4 is passed over, since bo was removed");
    assert!(!may_create(&project, "bo"));
}

#[test]
fn in_a_plain_namespace_a_roster_is_checked_against_the_bindings() {
    let project = course();
    project.shell("kubectl create rolebinding class --clusterrole gsp-member --user ada").ok();
    let run =
        |owner: &str| project.shell(&format!("printf 'owner\\n{owner}' | gsp create {} cs --from -", project.name));
    assert_has(&run("Ada").failed(), "only by case");
    assert_has(&run("bo").stderr, "no RoleBinding here makes \"bo\" a member");
}
