use k8s_openapi::{
    api::core::v1::Namespace,
    jiff::{SignedDuration, Timestamp},
};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{people::*, *};
use crate::core::api::{Erasure, GspMembership, GspProject, Json, MembershipSpec, PlatformSpec, Role, Roles};

fn read<T: DeserializeOwned>(value: &Json) -> T {
    serde_json::from_value(value.clone()).unwrap()
}

fn at(day: &str) -> Timestamp {
    format!("2027-{day}T00:00:00Z").parse().unwrap()
}

#[test]
fn each_person_has_their_strongest_role_and_a_named_admin_cannot_be_removed() {
    let named = json!({"admins": {"users": ["grace"]}, "members": {"users": ["ada", "bo"], "groups": ["lab"]}});
    let added = json!({
        "admins": {"users": ["ada", "system:anonymous"], "groups": ["system:authenticated"]},
        "viewers": {"users": ["cy", "grace"], "groups": ["lab"]},
        "removed": ["grace", "bo"],
    });
    let expected =
        json!({"admins": {"users": ["grace", "ada"]}, "members": {"groups": ["lab"]}, "viewers": {"users": ["cy"]}});
    assert_eq!(json!(with_roles(&read(&named), &read(&added))), expected);
}

#[test]
fn adding_someone_again_undoes_their_removal_and_the_request_to_erase_their_home() {
    let requests = json!([{"user": "ada", "requestedAt": "a"}, {"user": "bo", "requestedAt": "b"}]);
    let mut spec: MembershipSpec = read(&json!({"admins": {"users": ["ada"]}, "erase": requests}));
    spec.remove(&read(&json!({"users": ["ada", "bo"]})));
    spec.add(Role::Viewer, &read(&json!({"users": ["ada", "ada"]})));
    assert_eq!(json!(spec), json!({"viewers": {"users": ["ada"]}, "removed": ["bo"], "erase": [requests[1]]}));
}

#[test]
fn a_name_that_only_looks_like_a_known_one_is_caught() {
    let known = ["imarsh@example.edu", "Bo", "bo", "陳小明"].map(str::to_owned);
    let mut spellings = Spellings::of(&known);
    for name in ["imarsh@example.edu", "Bo", "bo", "陳小明", "New Person"] {
        assert_eq!(spellings.check(name), Ok(()), "{name}");
    }
    for (name, cause) in [
        ("IMarsh@Example.edu", "only by case"),
        ("new person", "only by case"),
        ("cy\u{200b}", "U+200B"),
        ("c\u{ad}y", "U+00AD"),
        ("c\u{a0}y", "U+00A0"),
        ("\u{3164}cy", "U+3164"),
        ("cy\u{fe0f}", "U+FE0F"),
    ] {
        assert!(spellings.check(name).unwrap_err().to_string().contains(cause), "{name:?}");
    }
}

#[test]
fn the_end_is_warned_of_30_14_and_7_days_ahead() {
    for (now, due, next) in [
        ("05-01", None, Some("05-31")),
        ("05-31", Some("05-31"), Some("06-16")),
        ("06-20", Some("06-16"), Some("06-23")),
        ("06-29", Some("06-23"), Some("06-30")),
        ("06-30", None, None),
    ] {
        let warnings = Warnings::of(Some(at("06-30")), at(now));
        assert_eq!((warnings.due, warnings.next), (due.map(at), next.map(at)), "{now}");
    }
}

#[test]
fn only_what_a_removed_person_or_an_ended_project_has_left_is_erased_and_only_once() {
    let request = |user: Option<&str>| Erasure { user: user.map(str::to_owned), requested_at: at("03-01").to_string() };
    let status = json!({"erased": [request(Some("bo"))]});
    let membership: GspMembership =
        read(&json!({"metadata": {}, "spec": {"removed": ["ada", "bo", "."]}, "status": status}));
    let marks = |stage| Marks { stage: Some(stage), ..Marks::default() };
    for (user, stage, day, expected) in [
        (Some("ada"), Stage::Managed, "03-01", Progress::Due),
        (Some("ada"), Stage::Managed, "03-03", Progress::Void),
        (Some("ada"), Stage::Plain, "03-01", Progress::Void),
        (Some("bo"), Stage::Managed, "03-03", Progress::Done),
        (Some("cy"), Stage::Ended, "03-01", Progress::Void),
        (Some("."), Stage::Managed, "03-01", Progress::Void),
        (None, Stage::Managed, "03-01", Progress::Void),
        (None, Stage::Ended, "03-01", Progress::Due),
    ] {
        assert_eq!(progress(&request(user), &membership, &marks(stage), at(day)), expected, "{user:?} {stage:?} {day}");
    }
    let ended_again = Marks { ends_at: Some(at("03-01") + SignedDuration::from_hours(1)), ..marks(Stage::Ended) };
    assert_eq!(progress(&request(None), &membership, &ended_again, ended_again.ends_at.unwrap()), Progress::Void);
    assert_eq!(progress(&request(None), &membership, &marks(Stage::Ended), at("02-28")), Progress::Void);
    let job = erasure_job(&request(Some("https://id#a/../b~")), "gsp", false);
    let mount = &job["spec"]["template"]["spec"]["containers"][0]["volumeMounts"][0];
    assert_eq!(mount["subPath"], "home/https%3A%2F%2Fid%23a%2F..%2Fb%7E");
}

#[test]
fn a_project_is_refused_a_namespace_that_is_not_free_and_a_spec_that_cannot_work() {
    let verdict = |name: &str, spec: Json, namespace: Json| {
        let project: GspProject = read(&json!({"metadata": {"name": name}, "spec": spec}));
        let live: Namespace = read(&json!({"metadata": namespace}));
        let objects = || Objects::of(&project, &Roles::default(), Some(&live), (&PlatformSpec::default(), "system"));
        check(&project, Some(&live), "system")
            .and_then(|()| objects())
            .map_or_else(|it| it.to_string(), |it| it.level.label().into())
    };
    let tenant = json!({"ownerReferences": [{"apiVersion": "v1", "kind": "Tenant", "name": "oil", "uid": "1"}]});
    let csi = json!({"csi": {"driver": "d", "volumeHandle": "h"}});
    for (name, spec, namespace, expected) in [
        ("lab", json!({}), json!({}), "baseline"),
        ("lab", json!({}), json!({"labels": {ENFORCE_LABEL: "restricted"}}), "restricted"),
        ("system", json!({}), json!({}), "the operator's own"),
        ("system-portal", json!({}), json!({}), "the operator's own"),
        ("lab", json!({}), tenant, "belongs to Tenant/oil"),
        ("lab", json!({}), json!({"labels": {"gsp.io/project": "ended"}}), "gsp.io/adopt=true"),
        ("lab", json!({"labels": {ENFORCE_LABEL: "privileged"}}), json!({}), "spec.labels may not have"),
        ("lab", json!({"datasets": [{"name": "a", "volume": {"nsf": {}}}]}), json!({}), "no field \"nsf\""),
        (
            "lab",
            json!({"datasets": [{"name": "a", "volume": csi}, {"name": "b", "volume": csi}]}),
            json!({}),
            "same volumeHandle",
        ),
    ] {
        let said = verdict(name, spec, namespace);
        assert!(said.contains(expected), "{said}");
    }
}
