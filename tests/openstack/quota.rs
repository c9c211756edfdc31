use crate::{
    cloud::{ADMIN, id_of},
    harness::*,
    tenant::{Tenant, VALUE},
};

const DEFINITIONS: &str = "version: 1
resource_definitions:
  - parameter: flavor
    type: flavor
    count: n
    params: {n: {{ n }} }
    availability_zone: {{ zone }}
  - {parameter: ip, type: floating_ip, count: 1}";

/// The cloud has one zone, so the servers ignore the parameter that picks their queue.
const RESOURCES: &str = "resources:
{% for index in range(n) %}
  server{{ index }}:
    type: OS::Nova::Server
    properties: {image: debian-12, flavor: {get_param: flavor}, networks: [allocate_network: none]}
{% endfor %}
{% if ip %}
  gate: {type: OS::Heat::TestResource, properties: {fail: {get_param: fail} } }
  address: {type: OS::Neutron::FloatingIP, depends_on: gate, properties: {floating_network: public} }
{% endif %}";

fn limited(cores: u32) -> Tenant {
    let tenant = Tenant::new();
    let parameters =
        "flavor: {label: public_flavor, default: m1.small}, n: {type: number, default: 1}, zone: {default: x},
        ip: {type: boolean, default: false}, fail: {type: boolean, default: false}";
    let mut files = tenant.heat_files(parameters, RESOURCES);
    files["metadata.yaml"] = DEFINITIONS.into();
    tenant.publish_spec(&json!({"files": files}));
    set_cores(&tenant, cores);
    tenant
}

fn set_cores(tenant: &Tenant, cores: u32) {
    let path = format!("v2.1/os-quota-sets/{}", tenant.user.project_id);
    ADMIN.call("PUT", "nova", &path, &json!({"quota_set": {"cores": cores}}));
}

#[test]
fn stacks_wait_whole_for_room_oldest_first_within_each_zone() {
    let tenant = limited(3);
    tenant.site("a-huge", json!({"n": 4}));
    tenant.site("b", json!({"flavor": "m1.large"}));
    tenant.site("c", json!({"flavor": "m1.large"}));
    tenant.site("d", json!({}));
    tenant.expect("a-huge", "QuotaExceeded", false, "can never fit: it needs 4 cores");
    let waiting = tenant.expect("c", "QuotaExceeded", false, "needs 2 more cores, and the project has 1 of 3 free");
    assert_eq!([&waiting["status"]["phase"], &waiting["status"]["estimate"]["cpu"]], ["Queueing", "2"]);
    tenant.expect("d", "QuotaExceeded", false, "ahead of it in its zone are waiting for cores");
    tenant.site("e", json!({"zone": "y"}));
    tenant.becomes("b", "Ready");
    tenant.becomes("e", "Ready");
    assert_eq!(tenant.user.stacks().len(), 2);

    tenant.remove("b");
    tenant.becomes("c", "Ready");
    tenant.expect("d", "QuotaExceeded", false, "has 0 of 3 free");
    tenant.remove("d");
    // A Site that grows counts only what it adds, and runs on while it waits.
    tenant.site("e", json!({"zone": "y", "n": 2}));
    let waiting = tenant.expect("e", "QuotaExceeded", false, "needs 1 more cores");
    assert_eq!([&waiting["status"]["stack"]["state"], &waiting["status"]["estimate"]["cpu"]], ["CREATE_COMPLETE", "1"]);
    tenant.remove("c");
    assert_eq!(tenant.becomes("e", "Ready")["estimate"]["cpu"], "2");
    tenant.remove("a-huge");
    tenant.remove("e");
}

#[test]
fn a_policy_bounds_an_owners_stacks_and_their_run_time_and_their_usage_is_recorded() {
    let tenant = limited(8);
    let per_owner = json!({"hard": {"requests.cpu": 1}});
    tenant.set_policy(json!({"perOwner": per_owner, "idle": {"after": "2s"}}));
    tenant.site("a", json!({}));
    tenant.becomes("a", "Ready");
    tenant.site("b", json!({}));
    tenant.expect("b", "QuotaExceeded", false, "other Sites leave room: a");
    assert_eq!(tenant.user.stacks().len(), 1);
    tenant.wait("GspPolicy", &tenant.name, |policy| policy["status"]["unreadableSignals"] == json!(["CPU"]));

    tenant.edit("Site", "b", json!({"spec": {"paused": true}}));
    tenant.set_policy(json!({"perOwner": per_owner, "maxRunTime": "2s"}));
    let stopped = tenant.becomes("a", "Stopped");
    assert_eq!([&stopped["stoppedBy"], &stopped["stack"]["state"]], ["MaxRunTime", "SUSPEND_COMPLETE"]);
    tenant.set_policy(json!({"perOwner": per_owner}));
    tenant.edit("Site", "b", json!({"spec": {"paused": false}}));
    tenant.becomes("b", "Ready");
    let report = tenant.shell(&format!("gsp usage -n {} --since 2020-01-01 -o json", tenant.name)).ok();
    assert!(serde_json::from_str::<Value>(&report).unwrap()["items"][0]["cpuHours"].as_f64().unwrap() > 0.0);
    tenant.remove("a");
    tenant.remove("b");
}

#[test]
fn floating_ips_wait_for_neutrons_limit() {
    let tenant = limited(1);
    let allow = |most: u32| {
        let path = format!("v2.0/quotas/{}", tenant.user.project_id);
        ADMIN.call("PUT", "neutron", &path, &json!({"quota": {"floatingip": most}}));
    };
    allow(1);
    // What a failed stack never made is free for others, and it must queue for that again.
    tenant.site("b", json!({"n": 0, "ip": true, "fail": true}));
    tenant.becomes("b", "Unhealthy");
    tenant.site("a", json!({"n": 0, "ip": true}));
    tenant.site("c", json!({"n": 0}));
    tenant.becomes("a", "Ready");
    tenant.becomes("c", "Ready");
    tenant.site("b", json!({"n": 0, "ip": true}));
    tenant.expect("b", "QuotaExceeded", false, "needs 1 more floating IPs, and the project has 0 of 1 free");
    allow(2);
    tenant.becomes("b", "Ready");
}

/// Nova here has no GPU and keeps its older quotas, so the admin books the neighbour's card in Placement.
#[test]
fn a_stack_waits_for_the_gpus_that_keystone_allows() {
    let tenant = Tenant::new();
    let (project, name) = (&tenant.user.project_id, &tenant.name);
    let fields = json!({"name": name, "vcpus": 1, "ram": 512, "disk": 1, "os-flavor-access:is_public": false});
    let flavor = format!("v2.1/flavors/{}", ADMIN.make("nova", "v2.1/flavors", "flavor", fields));
    ADMIN.call("POST", "nova", &format!("{flavor}/os-extra_specs"), &json!({"extra_specs": {"resources:VGPU": "1"}}));
    ADMIN.call("POST", "nova", &format!("{flavor}/action"), &json!({"addTenantAccess": {"tenant": project}}));
    let nova = id_of(&ADMIN.list("keystone", "v3/services?type=compute", "services")[0]);
    let default = json!({"service_id": nova, "resource_name": "class:VGPU", "default_limit": 0});
    ADMIN.call("POST", "keystone", "v3/registered_limits", &json!({"registered_limits": [default]}));

    let host = ADMIN.call("POST", "placement", "resource_providers", &json!({"name": name}))["uuid"].take();
    let host = host.as_str().unwrap();
    let cards = json!({"resource_provider_generation": 0, "inventories": {"VGPU": {"total": 1}}});
    ADMIN.call("PUT", "placement", &format!("resource_providers/{host}/inventories"), &cards);
    let booking =
        json!({"allocations": {host: {"resources": {"VGPU": 1}}}, "project_id": project, "user_id": tenant.user.id});
    ADMIN.call("PUT", "placement", &format!("allocations/{host}"), &booking);

    let mut files = tenant.heat_files(&format!("v: {{label: flavor_list, default: {name}}}"), VALUE);
    files["metadata.yaml"] = "version: 1\nresource_definitions: [{parameter: v, type: flavor, count: 1}]".into();
    tenant.publish_spec(&json!({"files": files}));
    tenant.site("a", json!({}));
    tenant.expect("a", "QuotaExceeded", false, "can never fit: it needs 1 VGPU");
    let own = json!({"service_id": nova, "resource_name": "class:VGPU", "project_id": project, "resource_limit": 1});
    ADMIN.call("POST", "keystone", "v3/limits", &json!({"limits": [own]}));
    tenant.expect("a", "QuotaExceeded", false, "needs 1 more VGPU, and the project has 0 of 1 free");
    ADMIN.call("DELETE", "placement", &format!("allocations/{host}"), &Value::Null);
    assert_eq!(tenant.becomes("a", "Ready")["stack"]["takes"]["resourceClasses"], json!({"VGPU": 1}));
}

#[test]
fn a_stack_waits_while_the_project_has_as_many_as_heat_allows() {
    let tenant = Tenant::new();
    for index in 0..26 {
        let empty = json!({"stack_name": format!("other{index}"), "template": {"heat_template_version": "2018-08-31"}});
        tenant.user.heat("POST", "", &empty);
    }
    tenant.publish_heat("v: {default: x}", VALUE);
    tenant.site("a", json!({}));
    let waiting = tenant.expect("a", "QuotaExceeded", false, "maximum stacks per tenant");
    assert_eq!([&waiting["status"]["phase"], &waiting["status"]["stack"]], [&json!("Queueing"), &Value::Null]);
    let other = &tenant.user.stacks()[0];
    tenant.user.heat("DELETE", &format!("/{}/{}", other["stack_name"].as_str().unwrap(), id_of(other)), &Value::Null);
    tenant.becomes("a", "Ready");
}
