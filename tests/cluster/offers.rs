//! A member's Site uses only what is theirs, or has been offered.

use crate::harness::{manifests::*, *};

/// Its parameter `login` is plain text, which the template prints as a Secret's name.
fn published() -> Project {
    let project = Project::new();
    let container =
        "envFrom: [{secretRef: {name: licence} }, {secretRef: {name: \"{{ login }}\"} }], secretvolumes: {{ keys }}";
    let objects =
        object("Secret", "{{ site_name }}-own", "stringData: {a: b}") + &deployment("{{ site_name }}", "1", container);
    project.publish("login: {default: licence}, keys: {label: secret_list, default: []}", &objects);
    for name in ["licence", "answers"] {
        project.apply("Secret", name, json!({"stringData": {"a": "b"}}));
    }
    project
}

fn mounting(secret: &str) -> Value {
    json!({"keys": [{"secret": secret, "mountPath": "/keys"}]})
}

#[test]
fn a_name_is_refused_however_it_gets_there_and_forms_offer_what_is_accepted() {
    let project = published();
    project.site_of("ada", "hers", json!({}));
    project.ready("hers");
    // As another controller makes one for an object of her Site.
    let parent = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "hers", "uid": uid(&project.get("Deployment", "hers"))});
    project.apply("Secret", "made-for-her", json!({"metadata": {"ownerReferences": [parent]}}));
    for (secret, may_be_offered) in
        [("answers", true), ("hers-own", false), ("made-for-her", false), ("not-there-yet", true)]
    {
        for values in [json!({"login": secret}), mounting(secret)] {
            project.site_of("bob", "his", values);
            let site =
                project.expect("his", "ReferenceNotFound", false, &format!("no Secret {secret:?} that may be chosen"));
            let command = format!("label --overwrite secret {secret} gsp.io/selectable=true");
            assert_eq!(condition(&site, "Ready").to_string().contains(&command), may_be_offered, "{site}");
        }
    }
    assert_eq!(project.find("Deployment", "his"), None);
    project.site_of("ada", "more", json!({"login": "made-for-her", "keys": mounting("hers-own")["keys"]}));
    project.ready("more");
    project.site("ours", mounting("answers"));
    project.ready("ours");

    let cy = project.person("cy", "gsp-member");
    cy.wait_for(&project.name, "1");
    let offered = || cy.get(&format!("/solutions/{}?shape=flat", project.name)).json(200)["keys"].to_string();
    assert!(
        ["answers", "licence", "hers", "made-for-her", "ours"].iter().all(|name| !offered().contains(name)),
        "{}",
        offered()
    );
    project.offer_object("Secret", "answers");
    assert_has(&offered(), "answers");
    project.site_of("bob", "his", json!({"login": "answers"}));
    project.ready("his");
}

#[test]
fn a_running_site_that_no_longer_passes_runs_on_and_the_audit_says_what_to_label() {
    let project = published();
    project.offer_object("Secret", "answers");
    project.site_of("bob", "his", json!({"login": "answers"}));
    project.ready("his");
    let running = project.get("Deployment", "his");
    project.shell("kubectl label secret answers gsp.io/selectable-").ok();
    project.expect("his", "ReferenceNotFound", false, "an admin offers it with: kubectl");
    assert_eq!(project.get("Deployment", "his")["spec"], running["spec"]);

    let audit = format!("gsp audit -n {}", project.name);
    assert_has(&project.shell(&audit).ok(), &format!("those of the Site's owner  # {}/his", project.name));
    project.shell(&format!("{audit} | grep kubectl | sh")).ok();
    project.ready("his");
    assert!(!project.shell(&audit).ok().contains("kubectl"));
}

#[test]
fn nothing_is_made_under_a_name_that_another_owners_workload_waits_for() {
    let project = published();
    project.apply("Secret", "hers-own", json!({"metadata": {"labels": {"gsp.io/selectable": "true"}}}));
    project.site_of("bob", "his", json!({"login": "hers-own"}));
    project.ready("his");
    project.delete("Secret", "hers-own");
    project.site_of("ada", "hers", json!({}));
    project.wait("Site", "hers", |site| {
        site["status"].to_string().contains("another owner's workload still refers to that name")
    });
    assert_eq!(project.find("Secret", "hers-own"), None);
    project.delete("Site", "his");
    project.ready("hers");
}
