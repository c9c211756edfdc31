use crate::{
    front::Trick,
    harness::*,
    tenant::{PASSWORD, Tenant, VALUE},
};

const NAMES: [&str; 3] = ["a", "b", "c"];

fn versions(tenant: &Tenant) -> [Value; 3] {
    NAMES.map(|name| tenant.get("Site", name)["status"]["templateVersion"].clone())
}

fn all_ready_on(tenant: &Tenant, version: &str) {
    for name in NAMES {
        tenant.wait_for_site(name, |site| {
            site.is_some_and(|it| it["status"]["templateVersion"] == version && it["status"]["phase"] == "Ready")
        });
    }
}

#[test]
fn a_bad_version_reaches_one_stack_even_after_an_outage_and_a_refused_one_none() {
    let tenant = Tenant::new();
    let offer = |files: &Value| tenant.publish_spec(&json!({"files": files, "rollout": {"maxUnavailable": 1}}));
    let good = tenant.heat_files("v: {default: x}", VALUE);
    offer(&good);
    for name in NAMES {
        tenant.site(name, json!({}));
    }
    all_ready_on(&tenant, "1");

    offer(&tenant.heat_files("v: {default: x}", "resources: {it: {type: No::Such} }"));
    for name in NAMES {
        let site = tenant.wait("Site", name, |site| site["status"]["heldBack"]["reason"] == "ApplyFailed");
        assert_eq!([&site["status"]["phase"], &site["status"]["templateVersion"]], ["Ready", "1"]);
    }

    tenant.play("", Trick::Answer(503));
    offer(
        &tenant.heat_files(
            "v: {default: x}",
            "resources: {bad: {type: OS::Heat::TestResource, properties: {fail: true} } }",
        ),
    );
    for name in NAMES {
        tenant.becomes(name, "SourceUnavailable");
    }
    tenant.delete("Secret", "gsp-openstack");
    tenant.end_tricks();
    for name in NAMES {
        tenant.becomes(name, "ReferenceNotFound");
    }
    tenant.wait_until_retries_slow_down();
    tenant.sign_in_as(&tenant.name, PASSWORD);
    tenant.wait("GspTemplate", &tenant.name, |template| template["status"]["rollout"]["reason"] == "Unhealthy");
    let in_sight = || tenant.list("Site").iter().all(|site| site["status"]["stack"]["state"].is_string());
    eventually(|| in_sight().then_some(()).ok_or("a Site has not seen the cloud again".to_owned()));
    tenant.wait_until_retries_slow_down();
    assert_eq!(versions(&tenant).iter().filter(|version| *version == "3").count(), 1);
    offer(&good);
    all_ready_on(&tenant, "1");
}

#[test]
fn on_restart_moves_a_stack_when_it_starts_and_diff_shows_the_change_before() {
    let tenant = Tenant::new();
    let spec = |default: &str| json!({"files": tenant.heat_files(&format!("v: {{default: {default} }}"), VALUE), "rollout": {"strategy": "OnRestart"}});
    tenant.publish_spec(&spec("old"));
    tenant.site("a", json!({}));
    tenant.becomes("a", "Ready");
    let next = spec("new");
    let manifest = json!({"apiVersion": "gsp.io/v1alpha1", "kind": "GspTemplate", "metadata": {"name": tenant.name}, "spec": next});
    let diff = |manifest: String| tenant.shell(&format!("gsp diff -f - <<'END'\n{manifest}\nEND"));
    let refused = diff(manifest.to_string().replace("OS::Heat::Value", "OS::Heat::Valu"));
    assert_has(&refused.stdout, "(OS::Heat::Valu) could not be found");
    assert_eq!(refused.code, 1);
    let shown = diff(manifest.to_string()).ok();
    assert_has(&shown, &format!("update Stack/a_{}\n    parameters.v: old -> new", tenant.name));
    tenant.publish_spec(&next);
    tenant.set_state("a", "Stopped");
    let status = tenant.becomes("a", "Stopped");
    assert_eq!([&status["templateVersion"], &status["stack"]["state"]], ["1", "SUSPEND_COMPLETE"]);
    tenant.set_state("a", "Running");
    let status = tenant.becomes("a", "Ready");
    assert_eq!([&status["templateVersion"], &status["outputs"]["v"]], ["2", "new"]);

    tenant.publish("", &manifests::config_map("m", "1"));
    tenant
        .wait("Site", "a", |site| site["status"]["heldBack"]["message"].to_string().contains("another container_type"));
    tenant.site("b", json!({}));
    assert_eq!(
        [&tenant.ready("b")["status"]["stack"], &tenant.becomes("a", "Ready")["templateVersion"]],
        [&Value::Null, &json!("2")]
    );
}
