//! A teacher's commands: a roster, and many Sites at once.

use crate::harness::{manifests::*, *};

#[test]
fn a_roster_is_checked_whole_and_can_be_run_again() {
    let project = Project::alone();
    project.apply("GspFlavor", "small", json!({"spec": {"public": true, "resources": {"cpu": "1", "memory": "1Gi"}}}));
    let parameters = "flavor: {label: public_flavor}, size: {type: number, default: 1}, note: {default: a}";
    project.publish(parameters, &config_map("{{ site_name }}", "{{ flavor }} {{ size }} {{ note }}"));
    let (grace, ada) = (project.person("grace", "gsp-project-admin"), project.person("ada", "gsp-member"));
    let run_as = |token: &str, roster: &str, more: &str| {
        let create = format!("gsp create {} cs --set flavor=small --from - {more}", project.name);
        project.shell_with_token(token, &format!("{create} <<'END'\n\u{feff}Name;Owner;Size;Flavor\r\n{roster}\nEND"))
    };
    let run = |roster: &str, more: &str| run_as(&grace.token, roster, more);
    let roster = "Ada L;ada@example.edu;2\r\n;;;\r\n陳小明;b1001@example.edu;\r";

    let refusal = run(&format!("{roster}\nbo;bo;many\ncy;cy;;huge"), "").failed();
    assert_has(
        &refusal,
        "row 5: parameter `size`: \"many\" must be a number\n-, row 6: parameter `flavor`: \"huge\" is not a choice",
    );
    assert_has(&run_as(&ada.token, roster, "").failed(), "needs the verb act-as");
    assert_has(&run(roster, "--dry-run").ok(), "[2/2] Site cs-b1001 would be made");
    let for_git = run_as(&ada.token, roster, "--dry-run -o yaml").ok();
    assert_has(
        &project.shell(&format!("kubectl create --dry-run=server -f - <<'END'\n{for_git}\nEND")).ok(),
        "site.gsp.io/cs-ada-l created",
    );
    assert_eq!(project.list("Site").len(), 0);

    assert_has(&run(roster, "").ok(), "[1/2] Site cs-ada-l is made\n[2/2] Site cs-b1001 is made");
    assert_eq!(project.ready("cs-b1001")["spec"]["owner"]["username"], "b1001@example.edu");
    project.edit("Site", "cs-ada-l", json!({"spec": {"parameters": {"size": 5, "note": "hers"}}}));
    assert_has(&run(roster, "").ok(), "[1/2] Site cs-ada-l is unchanged");
    let again = run("Ada L;ada@example.edu;3\nbo;bo", "");
    assert_has(&again.stderr, "no row gives the Site cs-b1001 any more");
    assert_has(&again.stderr, "may restart these running Sites:\n  cs-ada-l: size");
    assert_has(&again.ok(), "[1/2] Site cs-ada-l is changed\n[2/2] Site cs-bo is made");
    project.wait("ConfigMap", "cs-ada-l", |map| map["data"]["key"] == "small 3 hers");
    assert_has(&run("bo;another", "").failed(), "an owner cannot be changed");
}

#[test]
fn a_selector_lists_stops_starts_and_deletes_and_goes_on_past_a_refusal() {
    let project = Project::new();
    project.publish("", &claim("{{ site_name }}"));
    let (grace, ada) = (project.person("grace", "gsp-project-admin"), project.person("ada", "gsp-member"));
    let gsp =
        |person: &portal::Person, arguments: &str| project.shell_with_token(&person.token, &format!("gsp {arguments}"));
    for (name, owner) in [("a", "bo"), ("b", &ada.name), ("other", "bo")] {
        gsp(&grace, &format!("create {} {name} --owner {owner}", project.name)).ok();
    }
    project.shell("kubectl label site a b gsp.io/group=cs").ok();
    let names = |table: String| {
        table.lines().skip(1).map(|line| line.split(' ').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(names(gsp(&ada, "list -l gsp.io/group=cs").ok()), ["a", "b"]);
    assert_eq!(names(gsp(&ada, "list --mine").ok()), ["b"]);
    let everywhere = project.shell(&format!("gsp list -A {}", project.name)).ok();
    assert!(everywhere.contains(&ada.name) && names(everywhere) == [project.name.as_str(); 3]);

    let states = || project.list("Site").iter().map(|site| site["spec"]["state"].clone()).collect::<Vec<_>>();
    assert_has(&gsp(&ada, "stop -l gsp.io/group=cs").failed(), "1 of 2 failed");
    assert_eq!(states(), ["Running", "Stopped", "Running"]);
    gsp(&grace, "stop -l gsp.io/group=cs").ok();
    assert_eq!(states(), ["Stopped", "Stopped", "Running"]);
    gsp(&grace, "start -l gsp.io/group=cs").ok();
    assert_eq!(states(), ["Running"; 3]);
    assert_has(&gsp(&grace, "delete -l gsp.io/group=none").failed(), "no Site");
    assert_has(&gsp(&grace, "delete -l ' '").failed(), "blank");
    assert_has(&gsp(&grace, "delete -l gsp.io/group=cs").stderr, "Site b keeps PersistentVolumeClaim/b.");
    assert_eq!(states().len(), 1);
}
