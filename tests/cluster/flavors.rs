//! Flavors, GPUs and zones.

use crate::harness::{manifests::*, *};

/// Returns once the operator has it, since a Site comes by another watch.
fn flavor(project: &Project, name: &str, shown: &str, public: bool, gpu: &str) {
    let spec = json!({"displayName": shown, "public": public, "resources": {"cpu": 2, "memory": "4Gi", "gpu": gpu}});
    let seen = format!("gspflavors\" object={name} version=");
    operator::FIRST.logs_after(&seen, || drop(project.apply("GspFlavor", name, json!({"spec": spec}))));
}

#[test]
fn each_flavor_label_accepts_exactly_what_its_form_offers() {
    let project = Project::alone();
    let all = ["pub_flavor_1", "pvt_flavor_1", "pvt_flavor_2"];
    for shown in all {
        flavor(&project, &shown.replace('_', "-"), shown, shown.starts_with("pub"), "0");
    }
    let listed = "description: [allowed_values: [pvt_flavor_1, gone]]";
    for (index, (label, offered)) in [
        ("public_flavor".to_owned(), &all[..1]),
        (format!("private_flavor, {listed}"), &all[1..2]),
        (format!("hybrid_flavor, {listed}"), &all[..2]),
        (format!("flavor_list, {listed}"), &all[1..2]),
        ("flavor_list".to_owned(), &all[1..]),
    ]
    .into_iter()
    .enumerate()
    {
        project.publish(&format!("flavor: {{label: {label}}}"), &config_map("{{ site_name }}", "{{ flavor }}"));
        assert_eq!(project.form("-o flat"), json!({"flavor": offered}), "{label}");
        for shown in all {
            let name = format!("s{index}-{}", shown.replace('_', "-"));
            project.site(&name, json!({"flavor": shown}));
            if offered.contains(&shown) {
                assert_eq!(project.ready(&name)["status"]["parameters"]["flavor"], shown.replace('_', "-"));
            } else {
                project.expect(
                    &name,
                    "ReferenceNotFound",
                    false,
                    &format!("parameter `flavor`: \"{shown}\" is not a choice; the nearest choices are: p"),
                );
            }
        }
    }
}

#[test]
fn a_site_waits_for_its_flavor_and_keeps_it_once_retired() {
    let project = Project::alone();
    project.publish(
        "f: {label: public_flavor}, n: {default: 1}",
        &deployment("{{ site_name }}", "{{ n }}", "flavor: {{ f }}"),
    );
    project.site("a", json!({"f": "Large"}));
    project.expect("a", "ReferenceNotFound", false, "there are no choices");
    flavor(&project, "large", "Large", true, "1");
    assert_eq!(project.ready("a")["status"]["estimate"], json!({"cpu": "2", "memory": "4Gi", "gpu": "1"}));
    assert_eq!(project.list("Pod")[0]["spec"]["containers"][0]["resources"]["limits"]["nvidia.com/gpu"], "1");

    flavor(&project, "twin", "Large", true, "2");
    project.site("b", json!({"f": "Large"}));
    project.expect("b", "InvalidParameters", true, "names several flavors: large, twin");
    assert_has(
        &project
            .shell(r#"kubectl patch gspflavor large --type merge -p '{"spec": {"resources": {"cpu": 9}}}'"#)
            .failed(),
        "only public and retired",
    );
    project.edit("GspFlavor", "large", json!({"spec": {"retired": true}}));
    // The name now means one flavor, which also shows that the operator has seen the edit.
    assert_eq!(project.ready("b")["status"]["parameters"]["f"], "twin");
    project.site("b", json!({"f": "large"}));
    project.expect("b", "ReferenceNotFound", false, "is not a choice");
    project.site("a", json!({"f": "Large", "n": 2}));
    assert_eq!(project.ready("a")["status"]["parameters"]["f"], "large");
}

#[test]
fn a_fraction_of_a_gpu_goes_to_kubeshare() {
    let project = Project::alone();
    project.set_platform(&json!({"modules": ["IaaSVM", "NativeResource", "KubeShare"]}));
    flavor(&project, "half", "Half", true, "0.5");
    let mut files = project.files("f: {label: public_flavor}", &deployment("d", "1", "flavor: {{ f }}"));
    files["metadata.yaml"] = "version: 1\ncontainer_type: docker\nmodule: KubeShare".into();
    project.publish_spec(&json!({"files": files}));
    project.site("a", json!({"f": "half"}));
    assert_eq!(project.ready("a")["status"]["estimate"]["gpu"], "0.5");
    let pod = &project.list("Pod")[0];
    assert_eq!(
        [&pod["metadata"]["labels"]["sharedgpu/gpu_request"], &pod["metadata"]["labels"]["sharedgpu/gpu_limit"]],
        ["0.5", "0.5"]
    );
    assert_eq!(pod["spec"]["schedulerName"], "kubeshare-scheduler");
    assert_eq!(pod["spec"]["containers"][0]["resources"]["limits"], json!({"cpu": "2", "memory": "4Gi"}));
}

#[test]
fn gpu_counts_and_zones_come_from_the_schedulable_nodes() {
    let project = Project::alone();
    project.set_platform(&json!({"gpu": {"names": {"Tesla-V100": "V100", "Tesla-T4": "T4"}}}));
    let node = |name: &str, zone: &str, card: &str, gpus: &str| {
        project.apply(
            "Node",
            name,
            json!({"metadata": {"labels": {"topology.kubernetes.io/zone": zone, "nvidia.com/gpu.product": card}}}),
        );
        project.edit("Node", &format!("{name}/status"), json!({"status": {"allocatable": {"nvidia.com/gpu": gpus}}}));
    };
    for (name, zone, card, gpus) in [
        ("a", "nova", "Tesla-V100", "1"),
        ("b", "nova", "Tesla-T4", "1"),
        ("c", "az1", "Odd", "1"),
        ("d", "az1", "Tesla-V100", "1"),
        ("e", "az2", "", "0"),
        ("f", "az3", "Odd", "8"),
    ] {
        node(name, zone, card, gpus);
    }
    project.edit("Node", "f", json!({"spec": {"unschedulable": true}}));
    let parameters = "gpu: {label: gpu_list}, availability_zone: {label: availability_zone}, with_gpus: {label: gpu_availability_zone}";
    project.publish(parameters, &config_map("m", "{{ gpu + 1 }} {{ availability_zone }} {{ with_gpus }}"));
    let zones = ["(Unknown,V100)az1", "az2", "(V100,T4)nova"];
    assert_eq!(
        project.form("-o flat"),
        json!({"gpu": [0, 1], "availability-zone": zones, "with-gpus": [zones[0], zones[2]]})
    );

    project.site("a", json!({"gpu": "2", "availability-zone": "(V100,T4)nova", "with_gpus": "az2"}));
    project.expect("a", "ReferenceNotFound", false, "parameter `gpu`: \"2\" is not a choice");
    project.expect("a", "ReferenceNotFound", false, "parameter `with_gpus`: \"az2\" is not a choice");
    node("e", "az2", "Odd", "2");
    project.ready("a");
    assert_eq!(project.get("ConfigMap", "m")["data"]["key"], "3 nova az2");
}
