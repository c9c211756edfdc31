//! GPUs that pods claim through DRA, from ResourceSlices that are written by hand.

use crate::{
    harness::{manifests::*, *},
    nodes::Pool,
};

#[test]
fn claimed_gpus_count_in_the_estimate_the_limits_the_pool_and_the_record() {
    let lab = Project::new();
    let (class, driver) = (format!("{}.example.com", lab.name), "cards.example.com");
    let expression = format!("device.driver == '{driver}' && device.attributes['{driver}'].type == 'whole'");
    lab.apply("DeviceClass", &class, json!({"spec": {"selectors": [{"cel": {"expression": expression}}]}}));
    let device = |(name, type_)| json!({"name": name, "attributes": {"type": {"string": type_}}});
    let devices =
        [("a", "whole"), ("b", "whole"), ("c", "whole"), ("d", "whole"), ("e", "whole"), ("f", "slice")].map(device);
    let (node, of_driver) =
        (format!("{}-1", lab.name), json!({"name": lab.name, "generation": 1, "resourceSliceCount": 1}));
    lab.apply(
        "ResourceSlice",
        &lab.name,
        json!({"spec": {"driver": driver, "nodeName": node, "pool": of_driver, "devices": devices}}),
    );
    let pool = Pool::new(&lab, [1, 0], json!({"deviceClassName": class}));
    pool.expect(&lab, [5, 0, 0]);

    let resources = json!({"cpu": "1", "memory": "1Gi", "gpu": 2, "deviceClassName": class});
    lab.apply("GspFlavor", &lab.name, json!({"spec": {"public": true, "resources": resources}}));
    lab.publish("size: {label: public_flavor}", &job("{{ site_name }}", "", "flavor: '{{ size }}'"));
    let (counted, submit) = (format!("{class}.deviceclass.resource.k8s.io/devices"), |owner, name| {
        lab.site_of(owner, name, json!({"size": lab.name}))
    });
    lab.set_policy(json!({"perOwner": {"hard": {&counted: 3}}}));
    submit("ada", "a");
    pool.has_run("a", 1);
    assert_eq!(lab.in_phase("a", "Running")["status"]["estimate"]["gpu"], "2");
    assert_eq!(items(&lab.list("ResourceClaim")[0]["status"]["allocation"]["devices"]["results"]).len(), 2);
    submit("ada", "b");
    lab.expect("b", "QuotaExceeded", false, "allows each owner 3");
    lab.delete("Site", "b");

    lab.apply("ResourceQuota", "q", json!({"spec": {"hard": {&counted: 3}}}));
    lab.wait("ResourceQuota", "q", |quota| quota["status"]["used"][&counted] == "2");
    let other = lab.neighbour();
    let request = json!({"name": "gpu", "exactly": {"deviceClassName": class, "count": 2}});
    other.apply("ResourceClaim", "own", json!({"spec": {"devices": {"requests": [request]}}}));
    let claims = json!([{"name": "gpu", "resourceClaimName": "own"}]);
    other.apply(
        "Pod",
        "stranger",
        json!({"spec": {"resourceClaims": claims, "containers": [{"name": "a", "image": "a"}]}}),
    );
    pool.expect(&lab, [3, 2, 0]);
    submit("bo", "c");
    lab.expect("c", "QuotaExceeded", false, &format!("needs 2 of {counted}, and ResourceQuota/q has 1 of 3 free"));
    lab.delete("ResourceQuota", "q");
    lab.expect("c", "QuotaExceeded", false, "is in its way: a");
    let row = format!("a,{0},{0},", lab.name);
    eventually(|| {
        Some(lab.shell(&format!("gsp usage -n {} --by site,flavor,pool -o csv", lab.name)).ok())
            .filter(|it| it.contains(&row))
            .ok_or(row.clone())
    });
    pool.finish(&lab, "a");
    pool.has_run("c", 1);
}
