//! Metrics, the dashboard, the alerts, the log and the readiness check.

use std::{fs, net::TcpListener};

use crate::{
    common::ROOT,
    harness::{
        manifests::*,
        operator::{FIRST, SECOND, Second},
        prometheus::Prometheus,
        *,
    },
};

#[test]
fn prometheus_fills_every_panel_of_the_dashboard_and_raises_alerts() {
    let project = Project::alone();
    let prometheus = Prometheus::start(FIRST.file("address").trim());
    let with_pods = project.neighbour();
    // The pool also counts what earlier tests' Sites still hold.
    with_pods.shell("hack/simulate-gpus.sh A100 1 1000; kubectl apply -f examples/pool.yaml; kubectl wait --for condition=Ready gsppool/gpus").ok();
    let period = json!({"project": with_pods.name, "pool": "gpus", "gpus": 1001, "from": "2100-01-01T00:00:00Z", "until": "2100-01-02T00:00:00Z"});
    with_pods.publish("", &deployment("d", "1", "resources: {limits: {nvidia.com/gpu: 1}}"));
    with_pods.site("a", json!({}));
    with_pods.ready("a");
    with_pods.apply("GspReservation", "large", json!({"spec": period}));
    let down = api::serve(axum::Router::new().fallback(async || http::StatusCode::BAD_GATEWAY));
    project.set_platform(&json!({"registries": [{"url": format!("http://{down}")}]}));
    project.publish("image: {label: default_image_repo}", &config_map("m", "{{ image }}"));
    project.site("unmistakable", json!({"image": "a/b:c"}));
    project.expect("unmistakable", "SourceUnavailable", false, "502");
    project.offer(&json!({"files": {"site.yaml": "{{"}}));

    let dashboard = fs::read_to_string(format!("{ROOT}/charts/gsp-operator/files/dashboard.json")).unwrap();
    for panel in items(&serde_json::from_str::<Value>(&dashboard).unwrap()["panels"]) {
        prometheus.wait_for(
            &panel["targets"][0]["expr"].as_str().unwrap().replace("$__rate_interval", "1m").replace("$__range", "1m"),
        );
    }
    prometheus.wait_for("gsp_pool_gpus{pool='gpus', state='held'} >= 1");
    prometheus.wait_for("ALERTS{alertname='GspReservationAtRisk'}");
    prometheus.wait_for("gsp_sites{phase='Initializing'} >= 1");
    prometheus.wait_for("ALERTS{alertname='GspTemplateNeedsAttention', state='NotReady'}");
    prometheus.wait_for("ALERTS{alertname='GspOutsideServiceFails', source='registry'}");

    let (metrics, page) =
        (FIRST.get("/metrics").1, fs::read_to_string(format!("{ROOT}/docs/admin/monitoring.md")).unwrap());
    assert!(!metrics.contains("unmistakable") && !metrics.contains(&project.name), "a name is a label: {metrics}");
    for name in metrics.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()) {
        assert_has(&page, &format!("`{name}"));
    }
    for rule in items(&prometheus.get("rules")["data"]["groups"][0]["rules"]) {
        assert_eq!(rule["health"], "ok", "{rule}");
        assert_has(&page, rule["name"].as_str().unwrap());
        let words = rule["query"].as_str().unwrap().split(|c: char| !c.is_ascii_alphabetic() && c != '_');
        words.filter(|word| word.starts_with("gsp_")).for_each(|name| assert_has(&metrics, &format!("\n{name}")));
    }
    operator::kill();
    prometheus.wait_for("ALERTS{alertname='GspOperatorHasNoLeader'}");
    operator::start();
    project.delete("Site", "unmistakable");
}

#[test]
fn the_log_can_be_json() {
    let _project = Project::alone();
    drop(fs::remove_file(format!("{}/second-operator.log", *api::FOLDER)));
    let standby = Second::start(&["--log-format", "json"]);
    drop(standby);
    let lines: Vec<Value> = SECOND.file("log").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["message"] == "the operator is running" && line["level"] == "INFO"));
}

#[test]
fn an_operator_that_cannot_fill_its_caches_is_alive_but_not_ready() {
    let project = Project::new();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let output = project.shell_as(
        "ada",
        &format!(
            "gsp operator --listen {address} 2>&1 & trap \"kill $!\" EXIT; sleep 2
            for path in healthz readyz; do curl -s --noproxy '*' -w \"$path %{{http_code}}\\n\" {address}/$path; done"
        ),
    );
    let output = output.ok();
    for expected in ["healthz 200", "readyz 503", "cannot list resource \"sites\""] {
        assert_has(&output, expected);
    }
}
