use crate::{
    cloud::{ADMIN, id_of},
    harness::*,
    tenant::{Tenant, VALUE},
};

fn stack_path(stack: &Value) -> String {
    format!("/{}/{}", stack["stack_name"].as_str().unwrap(), id_of(stack))
}

#[test]
fn what_heat_refuses_stalls_with_its_message_and_is_not_asked_again() {
    let tenant = Tenant::new();
    tenant.publish_heat("t: , other: {default: 1}", "resources: {it: {type: '{{ t }}'} }");
    tenant.site("a", json!({"t": "Gemini::Server::BootFromImage"}));
    let site = tenant.expect(
        "a",
        "ApplyFailed",
        true,
        "Heat refused it: The Resource Type (Gemini::Server::BootFromImage) could not be found",
    );
    assert_eq!([&site["metadata"]["finalizers"], &site["status"]["resources"]], [&Value::Null; 2]);
    let looks = tenant.requests("GET /heat");
    tenant.edit("Site", "a", json!({"metadata": {"labels": {"wake": "it"}}}));
    eventually(|| (tenant.requests("GET /heat") > looks).then_some(()).ok_or("no pass".to_owned()));
    tenant.wait_until_idle();
    assert_eq!(tenant.requests("POST /heat"), 1);

    tenant.site("a", json!({"t": "OS::Heat::None"}));
    tenant.becomes("a", "Ready");
    // Heat answers this with a 500.
    tenant.publish_heat("t: ", "resources: {it: {type: OS::Neutron::FloatingIP, properties: {floating_network: public, fixed_ip_address: 10.0.0.1} } }");
    tenant.wait("Site", "a", |site| site["status"]["heldBack"]["reason"] == "ApplyFailed");
    tenant.site_with("a", json!({"templateRef": {"version": "1"}, "parameters": {"t": "No::Such"}}));
    let site = tenant.expect("a", "ApplyFailed", true, "No::Such");
    assert_eq!(site["status"]["parameters"]["t"], "OS::Heat::None");
    assert_eq!(tenant.user.stacks()[0]["stack_status"], "CREATE_COMPLETE");
}

#[test]
fn a_failed_resource_is_named_with_its_reason_and_a_change_or_a_restart_tries_again() {
    let tenant = Tenant::new();
    tenant.publish_heat(
        "fail: {type: boolean}",
        "resources: {shaky: {type: OS::Heat::TestResource, properties: {fail: {get_param: fail} } } }",
    );
    tenant.site("a", json!({"fail": true}));
    let site = tenant.expect("a", "Unhealthy", true, "resources.shaky: Test Resource failed");
    assert_eq!(
        site["status"]["stack"]["resources"],
        json!([{"type": "OS::Heat::TestResource", "name": "shaky", "health": "Unhealthy"}])
    );
    tenant.wait_until_idle();
    assert_eq!(tenant.requests("PUT /heat"), 0);
    for (paused, message) in [(true, "CREATE_FAILED; the Site is paused"), (false, "UPDATE_FAILED")] {
        tenant.edit("Site", "a", json!({"spec": {"paused": paused}}));
        tenant.expect("a", "Unhealthy", true, message);
    }
    tenant.set_state("a", "Stopped");
    tenant.becomes("a", "Stopped");
    tenant.set_state("a", "Running");
    tenant.expect("a", "Unhealthy", true, "UPDATE_FAILED");
    tenant.site("a", json!({"fail": false}));
    tenant.becomes("a", "Ready");
}

#[test]
fn hidden_values_reach_the_stack_and_nothing_that_is_shown() {
    let tenant = Tenant::new();
    let rest = "resources:
  kept: {type: OS::Heat::Value, properties: {value: {list_join: ['-', [{get_param: given}, {get_param: made}]]} } }
  {% if leak %}bad: {type: OS::Neutron::Net, properties: {name: {get_param: given} } , deletion_policy: '{{ given }}'}{% endif %}
outputs:
  plain: {value: {get_param: text} }
  through_a_resource: {value: {get_attr: [kept, value]} }
  through_heat: {value: {digest: [md5, {get_param: given}]} }
  through_jinja: {value: '{{ made | sha256 }}'}";
    tenant
        .publish_heat("given: , made: {label: generated_secret}, text: , leak: {type: boolean, default: false}", rest);
    tenant.apply("Secret", "login", json!({"stringData": {"key": "first-hunter2"}}));
    let text = "{get_file: x} \"$x\" {{ 1 }}\n文字: y";
    let from = json!([{"name": "given", "secretKeyRef": {"name": "login", "key": "key"}}]);
    tenant.site_with("a", json!({"parameters": {"text": text}, "parametersFrom": from}));
    assert_eq!(tenant.becomes("a", "Ready")["outputs"], json!({"plain": text}));
    let made = tenant.shell("kubectl get secret a-gsp-generated -o jsonpath='{.data.made}' | base64 -d").ok();
    let stack = || tenant.user.heat("GET", &stack_path(&tenant.user.stacks()[0]), &Value::Null)["stack"].clone();
    assert_eq!([&stack()["parameters"]["given"], &stack()["parameters"]["made"]], ["******"; 2]);

    tenant.apply("Secret", "login", json!({"stringData": {"key": "second-hunter2"}}));
    eventually(|| {
        stack()["outputs"]
            .to_string()
            .contains(&format!("second-hunter2-{made}"))
            .then_some(())
            .ok_or(stack().to_string())
    });
    tenant.edit("Site", "a", json!({"spec": {"parameters": {"leak": true}}}));
    tenant.expect("a", "ApplyFailed", true, "[hidden]");
    let shown =
        format!("{:?}{}", [tenant.list("Site"), tenant.list("Event"), tenant.list("ConfigMap")], operator::log());
    assert!(!shown.contains("hunter2") && !shown.contains(&made));
}

#[test]
fn files_go_with_the_stack_and_a_groups_data_is_guarded_unless_the_author_says_otherwise() {
    let tenant = Tenant::new();
    tenant.add_network();
    let publish = |metadata: &str| {
        let rest = format!(
            "resources: {{group: {{type: OS::Heat::ResourceGroup, metadata: {{ {metadata} }}, properties: {{resource_def: {{type: parts/node.yaml, properties: {{note: {{get_param: note}} }} }} }} }} }}"
        );
        let mut files = tenant.heat_files("note: ", &rest);
        files["parts/start.sh"] = "\u{FEFF}#!/bin/sh\r\necho NOTE {{ 沒有 }}\r\n".into();
        files["parts/node.yaml"] = "heat_template_version: 2018-08-31
parameters: {note: {type: string}}
resources:
  server:
    type: OS::Nova::Server
    properties:
      {image: debian-12, flavor: m1.small, networks: [network: private], user_data_format: RAW,
       user_data: {str_replace: {template: {get_file: start.sh}, params: {NOTE: {get_param: note}}}}}"
            .into();
        tenant.publish_spec(&json!({"files": files}));
    };
    publish("");
    tenant.site("a", json!({"note": "one"}));
    assert_eq!(tenant.becomes("a", "Ready")["stack"]["resources"][2]["name"], "group/0/server");
    let first = id_of(&tenant.user.servers()[0]);
    tenant.site("a", json!({"note": "two"}));
    tenant.becomes("a", "ApplyFailed");
    assert_eq!(tenant.user.servers().iter().map(id_of).collect::<Vec<_>>(), [&*first]);
    publish("gsp.io/recreate: true");
    tenant.becomes("a", "Ready");
    assert!(matches!(&tenant.user.servers()[..], [only] if id_of(only) != first));
    tenant.remove("a");
}

#[test]
fn a_stack_that_the_site_did_not_make_is_never_touched() {
    let tenant = Tenant::new();
    tenant.publish_heat("v: {default: x}", VALUE);
    let name = format!("a_{}", tenant.name);
    let theirs =
        json!({"stack_name": name, "template": {"heat_template_version": "2018-08-31"}, "tags": "gsp-site-another"});
    tenant.user.heat("POST", "", &theirs);
    tenant.site("a", json!({}));
    tenant.expect("a", "Conflict", true, &format!("Stack/{name}: it already exists and is not this Site's"));
    tenant.set_state("a", "Stopped");
    tenant.becomes("a", "Stopped");
    tenant.remove("a");
    assert_eq!(["POST", "PUT", "DELETE"].map(|method| tenant.requests(&format!("{method} /heat"))), [0; 3]);

    tenant.site("a", json!({}));
    tenant.expect("a", "Conflict", true, "");
    let delete_by_hand = || tenant.user.heat("DELETE", &stack_path(&tenant.user.stacks()[0]), &Value::Null);
    delete_by_hand();
    let first = tenant.becomes("a", "Ready")["stack"]["id"].clone();
    delete_by_hand();
    tenant.edit("Site", "a", json!({"metadata": {"labels": {"wake": "it"}}}));
    tenant.wait("Site", "a", |site| site["status"]["stack"]["id"].as_str().is_some_and(|id| id != first));
    tenant.becomes("a", "Ready");
    assert_eq!(tenant.user.stacks().len(), 1);
}

#[test]
fn a_server_that_will_not_sleep_or_wake_is_unhealthy_until_it_does() {
    let tenant = Tenant::new();
    let server = "{image: debian-12, flavor: m1.small, networks: [allocate_network: none]}";
    tenant.publish_heat("", &format!("resources: {{it: {{type: OS::Nova::Server, properties: {server} }} }}"));
    tenant.site("a", json!({}));
    tenant.becomes("a", "Ready");
    let path = format!("v2.1/servers/{}/action", id_of(&tenant.user.servers()[0]));
    // Nova refuses the project all that the admin has locked.
    for (year, state, failed, reason, status) in [
        (3001, "Stopped", "SUSPEND_FAILED", "Stopped", "SUSPENDED"),
        (3002, "Running", "RESUME_FAILED", "Ready", "ACTIVE"),
    ] {
        ADMIN.call("POST", "nova", &path, &json!({"lock": null}));
        tenant.set_state("a", state);
        tenant.expect("a", "Unhealthy", true, failed);
        tenant.expect("a", "Unhealthy", true, "is locked");
        ADMIN.call("POST", "nova", &path, &json!({"unlock": null}));
        tenant.edit("Site", "a", json!({"spec": {"stopAt": format!("{year}-01-01T00:00:00Z")}}));
        tenant.becomes("a", reason);
        assert_eq!(tenant.user.servers()[0]["status"], status);
    }
    tenant.remove("a");
}

#[test]
fn a_site_may_go_back_from_a_failed_change_to_a_choice_that_is_no_longer_offered() {
    let tenant = Tenant::new();
    let keys = "resources: {it: {type: OS::Heat::TestResource, properties: {fail: {{ key == 'bad' }} } } }";
    tenant.publish_heat("key: {label: keypair_list}", keys);
    for name in ["good", "bad"] {
        tenant.add_keypair(name);
    }
    tenant.site("a", json!({"key": "good"}));
    tenant.becomes("a", "Ready");
    tenant.site("a", json!({"key": "bad"}));
    tenant.becomes("a", "Unhealthy");
    tenant.user.call("DELETE", "nova", "v2.1/os-keypairs/good", &Value::Null);
    operator_forgets_the_list(&tenant);
    tenant.site("a", json!({"key": "good"}));
    tenant.becomes("a", "Ready");
}

/// A list is fetched again when it is next needed, and some seconds old.
fn operator_forgets_the_list(tenant: &Tenant) {
    tenant.site("probe", json!({"key": "absent"}));
    tenant.wait("Site", "probe", |site| condition(site, "Ready")["message"].to_string().ends_with("are: bad\""));
}

#[test]
fn a_stack_with_a_failed_resource_stops_and_is_mended_with_the_same_server() {
    let tenant = Tenant::new();
    let server = "{image: debian-12, flavor: m1.small, networks: [allocate_network: none]}";
    let resources = format!(
        "resources: {{it: {{type: OS::Nova::Server, properties: {server} }}, bad: {{type: OS::Heat::TestResource, properties: {{fail: {{get_param: fail}}, wait_secs: 1}} }} }}"
    );
    tenant.publish_heat("fail: {type: boolean, default: true}", &resources);
    tenant.site("a", json!({}));
    tenant.becomes("a", "Unhealthy");
    tenant.set_state("a", "Stopped");
    assert_eq!(tenant.becomes("a", "Stopped")["stack"]["serversSuspended"], true);
    let server = tenant.user.servers().remove(0);
    assert_eq!(server["status"], "SUSPENDED");
    tenant.edit("Site", "a", json!({"spec": {"state": "Running", "parameters": {"fail": false}}}));
    assert!(tenant.becomes("a", "Ready")["stack"]["serversSuspended"].is_null());
    let states: Vec<_> = tenant.user.servers().iter().map(|it| json!([it["id"], it["status"]])).collect();
    assert_eq!(states, [json!([server["id"], "ACTIVE"])]);
    tenant.remove("a");
}

#[test]
fn a_stack_that_is_handed_over_is_on_record_even_if_its_update_is_refused() {
    let tenant = Tenant::new();
    let site = tenant.site("a", json!({}));
    let (name, tag) = (format!("a_{}", tenant.name), format!("gsp-site-{}", uid(&site)));
    let theirs = json!({"stack_name": name, "template": {"heat_template_version": "2018-08-31"}, "tags": tag});
    tenant.user.heat("POST", "", &theirs);
    tenant.publish_heat("", "resources: {it: {type: No::Such::Type}}");
    assert_eq!(tenant.becomes("a", "ApplyFailed")["stack"]["id"], tenant.user.stacks()[0]["id"]);
    tenant.remove("a");
    assert_eq!(tenant.user.stacks().len(), 0);
}
