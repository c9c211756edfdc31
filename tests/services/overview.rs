//! The overview, budgets, the bill and a Site's use, in a real browser and with a real Prometheus.

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use crate::{
    harness::{portal::*, prometheus::Prometheus, *},
    portal::{campus, look_every_way, signed_in},
};

fn in_hours(hours: i64) -> String {
    (Timestamp::now() + SignedDuration::from_hours(hours)).strftime("%FT%TZ").to_string()
}

/// Two labs on 16 GPUs, with budgets, a queue and a reservation. Ada's notebook has an idle GPU.
fn busy_campus() -> (Project, Project, Person, Prometheus) {
    let (lab, ada) = campus();
    let (other, term) = (lab.neighbour(), |hours: u32| json!({"gpuHours": hours, "from": in_hours(-100)}));
    lab.shell("kubectl delete quota share; hack/simulate-gpus.sh A100 2 8").ok();
    lab.apply("GspPool", "a100", json!({"spec": {"resource": "nvidia.com/gpu", "rate": "2.5"}}));
    lab.apply(
        "GspProject",
        &lab.name,
        json!({"spec": {"pools": [{"name": "a100", "guaranteed": 10}], "budget": term(2000)}}),
    );
    lab.apply("GspPolicy", "term", json!({"spec": {"templates": ["notebook"], "perOwner": {"budget": term(40)}}}));
    let span = json!({"site": "old", "owner": ada.name, "template": "notebook", "from": in_hours(-9), "until": in_hours(-1),
        "holds": {"cpu": "4", "memory": "1Gi", "gpu": "1"}, "pools": {"a100": "1"}, "rates": {"a100": "2.5"}});
    let labels = json!({"gsp.io/project": lab.name, "gsp.io/first-day": "1", "gsp.io/last-day": "99999"});
    lab.apply(
        "GspUsage",
        &lab.name,
        json!({"metadata": {"labels": labels}, "spec": {"project": lab.name, "spans": [span]}}),
    );
    lab.wait("GspPool", "a100", |pool| pool["status"]["projects"][0]["guaranteed"] == 10);
    lab.shell(&format!("gsp create notebook thesis --owner {} --set flavor=gpu-1 --time 4h --no-wait", ada.name)).ok();
    for (project, name, rest) in [
        (&lab, "sweep", "5 --owner bo"),
        (&other, "speech", "9 --owner cy --interruptible"),
        (&lab, "large", "8 --owner dee"),
    ] {
        project.shell(&format!("gsp create training {name} --set script=a.py --set flavor=gpu-1 --time 9h --no-wait --set workers={rest}")).ok();
        project.wait("Site", name, |site| site["status"]["phase"].is_string());
    }
    lab.ready("thesis");
    for (name, project, gpus, from) in [("class", &lab, 8, 30), ("demo", &other, 20, 100)] {
        let spec = json!({"project": project.name, "pool": "a100", "gpus": gpus, "from": in_hours(from), "until": in_hours(from + 6)});
        lab.apply("GspReservation", name, json!({"spec": spec}));
    }
    let pods = lab.list("Pod");
    let pod =
        pods.iter().filter_map(|pod| pod["metadata"]["name"].as_str()).find(|name| name.starts_with("thesis")).unwrap();
    let labels = format!("namespace=\"{}\",pod=\"{pod}\",container=\"main\",gpu=\"0\"", lab.name);
    let series = [
        ("DCGM_FI_DEV_GPU_UTIL", 3.0),
        ("DCGM_FI_DEV_FB_USED", 20480.0),
        ("container_memory_working_set_bytes", 3.22e9),
    ];
    let text = series.map(|(name, value)| format!("{name}{{{labels}}} {value}\n")).concat();
    let prometheus = Prometheus::start(&api::serve(axum::Router::new().fallback(async move || text)));
    prometheus.wait_for("DCGM_FI_DEV_GPU_UTIL");
    lab.shell(&format!(
        "kubectl patch site thesis --subresource status --type merge -p 'status: {{startTime: \"{}\"}}'",
        in_hours(-1)
    ))
    .ok();
    lab.wait_until_idle();
    lab.edit(
        "GspPlatform",
        "default",
        json!({"spec": {"metrics": {"prometheusUrl": format!("http://{}", prometheus.address)}}}),
    );
    lab.wait("GspPool", "a100", |pool| items(&pool["status"]["projects"]).iter().any(|it| it["idle"] == 1));
    (lab, other, ada, prometheus)
}

#[test]
fn a_member_sees_their_work_and_budget_and_admins_see_the_cluster() {
    let (lab, other, ada, prometheus) = busy_campus();
    let (browser, home) = signed_in(&ada);
    browser.expect("#budget", "20.0 of 40.0 GPU-hours left");
    browser.open(&format!("{home}/sites/thesis"));
    for words in ["GPU 3 %", "GPU memory 20.0 GiB", "Memory 3.0 GiB", "idle for a quarter of an hour: 1"] {
        browser.expect("#use", words);
    }
    look_every_way(&browser, "site-with-use");
    browser.click("#objects summary");
    lab.edit("Site", "thesis", json!({"spec": {"timeLimit": "3h"}}));
    browser.expect("aside", "3h");
    browser.expect_that("document.getElementById('objects').open", true);
    let own_query = json!({"prometheusUrl": format!("http://{}", prometheus.address), "gpuQuery": "DCGM_FI_DEV_GPU_UTIL + 1 # ours"});
    lab.edit("GspPlatform", "default", json!({"spec": {"metrics": own_query}}));
    browser.expect_while("#use", "GPU 4 %", || browser.open(&format!("{home}/sites/thesis")));
    browser.open(&format!("{home}/catalog/notebook"));
    browser.click("#field-flavor [value=gpu-1]");
    browser.expect("#cost", "Each hour of it costs 2.50");
    browser.type_in("#time-limit", "20h");
    browser.expect("#cost", "This run may cost 50.0 GPU-hours");
    browser.expect("#verdict", "has less left");
    look_every_way(&browser, "form-with-budget");
    browser.click(".user");
    browser.click("#switch");
    browser.expect("#state", "Your notices are off");
    look_every_way(&browser, "notices");
    for page in [
        format!("/projects/{}/overview", lab.name),
        format!("/projects/{}/budgets", lab.name),
        "/overview".into(),
        "/bill".into(),
    ] {
        ada.send("GET", &page, &[], String::new()).is(403);
    }

    let (browser, _) = signed_in(&lab.person("grace", "gsp-project-admin"));
    browser.click("nav a[href$=overview]");
    browser.expect("#pool-a100", "15 of 16 GPUs held · 8 waited for · 1 idle");
    browser.expect_that(&format!("document.querySelector('main').innerHTML.includes('{}')", other.name), false);
    look_every_way(&browser, "project-overview");
    browser.open(&format!("{home}/budgets"));
    browser.type_in("#user", &ada.name);
    browser.type_in("#hours", "5000");
    browser.click("#save");
    browser.expect("#problem", "more left than the project has");
    browser.type_in("#hours", "10");
    browser.click("#save");
    browser.expect_while("#people-budgets", "of 50.0 GPU-hours left", || browser.open(&format!("{home}/budgets")));
    look_every_way(&browser, "budgets");

    let root = lab.person("root", "gsp-member");
    lab.shell(&format!(
        "kubectl create clusterrolebinding {} --clusterrole cluster-admin --user {}",
        lab.name, root.name
    ))
    .ok();
    let (browser, _) = signed_in(&root);
    browser.expect_while("#idle", "thesis", || browser.open(&format!("{}/overview", *PORTAL)));
    browser.expect("#pool-a100", "4 cannot be had");
    browser.expect("#holders", "cy");
    browser.expect("#waiting", "large");
    look_every_way(&browser, "overview");
    browser.open(&format!("{}/bill?month={}", *PORTAL, &in_hours(-5)[..7]));
    browser.expect("#bill", "2.5");
    look_every_way(&browser, "bill");
}
