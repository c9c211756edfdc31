use crate::{
    front::Trick,
    harness::*,
    tenant::{PASSWORD, Tenant, VALUE},
};

const SIGN_IN: &str = "POST /keystone";

#[test]
fn each_lack_of_credentials_is_named_and_a_wrong_password_is_not_hammered() {
    let tenant = Tenant::new();
    tenant.publish_heat("v: {default: x}", VALUE);
    tenant.delete("Secret", "gsp-openstack");
    tenant.site("a", json!({}));
    tenant.expect("a", "ReferenceNotFound", false, "needs a Secret gsp-openstack");
    tenant.sign_in_as(&tenant.name, "wrong");
    tenant.expect("a", "SourceUnavailable", false, "401 Unauthorized for signing in");
    tenant.site("b", json!({}));
    tenant.expect("b", "SourceUnavailable", false, "check Secret/gsp-openstack");
    tenant.wait_until_retries_slow_down();
    assert_eq!(tenant.requests(SIGN_IN), 1);

    let path = format!("v3/users/{}/application_credentials", tenant.user.id);
    let made = tenant.user.call("POST", "keystone", &path, &json!({"application_credential": {"name": "it"}}));
    let made = &made["application_credential"];
    tenant.set_credentials(
        &json!({"OS_APPLICATION_CREDENTIAL_ID": made["id"], "OS_APPLICATION_CREDENTIAL_SECRET": made["secret"]}),
    );
    for name in ["a", "b"] {
        tenant.expect(
            name,
            "ApplyFailed",
            true,
            "an application credential can list, but Heat makes no stack with one",
        );
    }
    tenant.user.call("DELETE", "keystone", &format!("{path}/{}", made["id"].as_str().unwrap()), &Value::Null);
    // So that its token is not used again.
    tenant.edit("Secret", "gsp-openstack", json!({"stringData": {"OS_APPLICATION_CREDENTIAL_SECRET": "other"}}));
    tenant.expect("a", "SourceUnavailable", false, "404 Not Found for signing in; check Secret/gsp-openstack");
    // No stack can have come of it, so it needs no credentials to go.
    tenant.delete("Secret", "gsp-openstack");
    tenant.remove("b");
    tenant.sign_in_as(&tenant.name, PASSWORD);
    tenant.becomes("a", "Ready");
    assert!(!operator::log().contains("密碼"));
}

#[test]
fn one_token_serves_until_it_nears_its_end_or_is_refused() {
    let tenant = Tenant::new();
    tenant.publish_heat("v: {default: x}", VALUE);
    let change = |value: &str| {
        tenant.site("a", json!({"v": value}));
        assert_eq!(tenant.becomes("a", "Ready")["outputs"]["v"], value);
        tenant.requests(SIGN_IN)
    };
    assert_eq!([change("one"), change("two")], [1, 1]);
    tenant.play("GET /heat", Trick::AnswerOnce(401));
    assert_eq!(change("three"), 2);
    assert!(tenant.list("Event").iter().all(|event| event["reason"] != "SourceUnavailable"));

    tenant.play(SIGN_IN, Trick::ShortenToken);
    tenant.edit("Secret", "gsp-openstack", json!({"stringData": {"OS_USER_DOMAIN_NAME": "Default"}}));
    let before = change("four");
    std::thread::sleep(std::time::Duration::from_secs(4));
    assert!(change("five") > before);
}
