use crate::{
    cloud::ADMIN,
    harness::{manifests::config_map, *},
    tenant::Tenant,
};

const EVERY_LIST: &str = "
    flavor_list: {label: flavor_list, description: [allowed_values: [MINE, gone, THEIRS]]},
    every_private: {label: flavor_list},
    private_flavor: {label: private_flavor, description: [allowed_values: [MINE, THEIRS]], constraints: [custom_constraint: nova.flavor]},
    public_flavor: {label: public_flavor, constraints: [custom_constraint: nova.flavor]},
    hybrid_flavor: {label: hybrid_flavor, description: [allowed_values: [MINE, THEIRS]]},
    any_flavor: {constraints: [custom_constraint: nova.flavor]},
    narrowed: {description: [allowed_values: [m1.large]], constraints: [custom_constraint: nova.flavor]},
    keypair: {constraints: [custom_constraint: nova.keypair]},
    network: {constraints: [custom_constraint: neutron.network]},
    networks: {type: comma_delimited_list, label: network_list},
    image: {constraints: [custom_constraint: glance.image]},
    private_image: {label: private_image},
    volume: {constraints: [custom_constraint: cinder.vtype]},
    sg: {constraints: [custom_constraint: neutron.security_group]},
    bootable: {label: bootable_volume},
    zone: {label: availability_zone},
    gpu_zone: {label: gpu_availability_zone}";

/// Returns the ids of the two networks that share a name, in order.
fn fill(tenant: &Tenant) -> Vec<String> {
    let user = &tenant.user;
    for (name, cores) in [("mine", 3), ("too", 4), ("theirs", 5)] {
        let name = format!("{name}-{}", tenant.name);
        let fields = json!({"name": name, "vcpus": cores, "ram": 512, "disk": 1, "os-flavor-access:is_public": false});
        let id = ADMIN.make("nova", "v2.1/flavors", "flavor", fields);
        ADMIN.call(
            "POST",
            "nova",
            &format!("v2.1/flavors/{id}/os-extra_specs"),
            &json!({"extra_specs": {"pci_passthrough:alias": "V100:2"}}),
        );
        if cores < 5 {
            ADMIN.call(
                "POST",
                "nova",
                &format!("v2.1/flavors/{id}/action"),
                &json!({"addTenantAccess": {"tenant": user.project_id}}),
            );
        }
    }
    for name in ["c", "a", "b"] {
        tenant.add_keypair(name);
        user.make("neutron", "v2.0/security-groups", "security_group", json!({"name": format!("sg_{name}")}));
    }
    user.make_image(json!({"name": "secret", "visibility": "private"}));
    user.make_image(json!({"name": "快照"}));
    user.call("POST", "glance", "v2/images", &json!({"name": "never uploaded"}));
    for name in ["hdd", "ssd"].into_iter().filter(|_| user.list("cinder", "v3/types", "volume_types").len() < 3) {
        ADMIN.make("cinder", "v3/types", "volume_type", json!({"name": name}));
    }
    // No volume service runs, so the admin sets each volume's state.
    for (name, state, is_bootable, os) in [
        ("boot", "available", true, "linux"),
        ("win", "available", true, "windows"),
        ("data", "available", false, ""),
        ("broken", "error", true, ""),
    ] {
        let id = user.make("cinder", "v3/volumes", "volume", json!({"size": 1, "name": name}));
        for action in [
            json!({"os-reset_status": {"status": state}}),
            json!({"os-set_bootable": {"bootable": is_bootable}}),
            json!({"os-set_image_metadata": {"metadata": {"os_type": os}}}),
        ] {
            ADMIN.call("POST", "cinder", &format!("v3/volumes/{id}/action"), &action);
        }
    }
    let network = |name| user.make("neutron", "v2.0/networks", "network", json!({"name": name}));
    let mut ids = ["網路", "twin", "twin"].map(network)[1..].to_vec();
    ids.sort();
    ids
}

#[test]
fn every_list_comes_whole_from_the_real_services_and_its_spellings_are_taken_back() {
    let tenant = Tenant::new();
    let twins = fill(&tenant);
    let shared = ADMIN.make_image(json!({"name": "by-others", "visibility": "community"}));
    let [mine, too, theirs] = ["mine", "too", "theirs"].map(|name| format!("{name}-{}", tenant.name));
    let mut files = tenant.heat_files(
        &EVERY_LIST.replace("MINE", &mine).replace("THEIRS", &theirs),
        "outputs: {n: {value: {get_param: networks} } }",
    );
    files["metadata.yaml"] =
        "version: 1\nresource_definitions: [{parameter: private_flavor, type: flavor, count: 2}]".into();
    tenant.publish_spec(&json!({"files": files}));
    let networks = json!(["public", format!("twin ({})", twins[0]), format!("twin ({})", twins[1]), "網路"]);
    let groups = json!(["default", "sg_a", "sg_b", "sg_c"]);
    let expected = json!({
        "flavor-list": [mine],
        "every-private": [mine, too],
        "private-flavor": [mine],
        "public-flavor": ["m1.small", "m1.large"],
        "hybrid-flavor": ["m1.small", "m1.large", mine],
        "any-flavor": ["m1.small", "m1.large", mine, too],
        "narrowed": ["m1.large"],
        "keypair": ["a", "b", "c"],
        "network": networks,
        "networks": networks,
        "image": ["(public)debian-12", "(private)secret", "(private)快照", format!("(community)by-others ({shared})")],
        "private-image": ["(private)secret", "(private)快照"],
        "volume": ["__DEFAULT__", "hdd", "ssd"],
        "sg": groups,
        "bootable": ["(Linux)boot", "(Windows)win"],
        "zone": ["(V100,T4)nova"],
        "gpu-zone": ["(V100,T4)nova"],
    });
    assert_eq!(tenant.form("-o flat"), expected);
    assert!(tenant.requests("GET /glance/v2/images") >= 4, "each list of images has two pages");

    // A member may not read the credentials, and the portal lists for them.
    let member = tenant.person("ada", "gsp-member");
    member.wait_for(&tenant.name, "1");
    assert_eq!(member.get(&format!("/solutions/{}?shape=flat", tenant.name)).json(200), expected);
    assert_has(&member.page(&format!("/catalog/{}", tenant.name)).is(200).text, "(private)快照");

    let partial = json!({"name": "a", "solution": tenant.name, "parameters": {"keypair": "a", "sg": "sg_z"}});
    let faults = member.call("POST", "/sites", &partial).json(422)["faults"].to_string();
    assert!(faults.contains("sg_z\\\" is not a choice") && !faults.contains("keypair"), "{faults}");

    let last = |(name, options): (&String, &Value)| (name.clone(), items(options).last().unwrap().clone());
    let mut values = Value::Object(expected.as_object().unwrap().iter().map(last).collect());
    values["network"] = "twin".into();
    values["networks"] = format!("網路, twin ({})", twins[1]).into();
    tenant.site("a", values.clone());
    tenant.expect("a", "ReferenceNotFound", false, &format!("it names several, so give one of: twin ({})", twins[0]));
    values["network"] = twins[0].as_str().into();
    tenant.site("a", values);
    let status = tenant.becomes("a", "Ready");
    assert_eq!(status["outputs"]["n"], json!(["網路", twins[1]]));
    let taken = ["image", "private_image", "bootable", "zone"].map(|name| &status["parameters"][name]);
    assert_eq!(taken, [&shared, "快照", "win", "nova"]);
    assert_eq!(status["estimate"], json!({"cpu": "6", "memory": "1Gi", "gpu": "4"}));

    let pods = tenant.neighbour();
    let credential = json!({"application_credential": {"name": "lists"}});
    let made = tenant.user.call(
        "POST",
        "keystone",
        &format!("v3/users/{}/application_credentials", tenant.user.id),
        &credential,
    );
    let made = &made["application_credential"];
    let keys = json!({"OS_APPLICATION_CREDENTIAL_ID": made["id"], "OS_APPLICATION_CREDENTIAL_SECRET": made["secret"]});
    pods.apply("Secret", "gsp-openstack", json!({"stringData": keys}));
    pods.publish(
        "k: {label: keypair_list}, n: {label: network_list}, s: {label: sg_list}",
        &config_map("m", "{{ k }} {{ n }} {{ s }}"),
    );
    assert_eq!(pods.form("-o flat"), json!({"k": ["a", "b", "c"], "n": networks, "s": groups}));
    pods.site("a", json!({"k": "z", "n": "網路", "s": "sg_c"}));
    pods.expect("a", "ReferenceNotFound", false, "\"z\" is not a choice");
    pods.site("a", json!({"k": "c", "n": "網路", "s": "sg_c"}));
    pods.ready("a");
    assert_eq!(pods.get("ConfigMap", "m")["data"]["key"], "c 網路 sg_c");
}

#[test]
fn a_zone_without_gpus_is_listed_bare_and_only_by_the_first_label() {
    let tenant = Tenant::of(Project::alone());
    let openstack = json!({"authUrl": format!("{}/v3/", crate::cloud::url("keystone")), "region": "RegionOne"});
    tenant.set_platform(&json!({"openstack": openstack}));
    tenant.publish_heat("a: {label: availability_zone}, g: {label: gpu_availability_zone}", "");
    assert_eq!(tenant.form("-o flat"), json!({"a": ["nova"], "g": []}));
    tenant.edit("GspPlatform", "default", json!({"spec": {"openstack": {"region": "Elsewhere"}}}));
    tenant.site("a", json!({"a": "nova", "g": "nova"}));
    tenant.expect("a", "ReferenceNotFound", false, "no public compute service in the region");
    tenant.remove("a");
}
