//! A policy's `idle`. Prometheus is real, and is fed series in DCGM's form. A CRD stands in for metrics-server, which
//! needs a kubelet; `make e2e` has the real one.

use std::sync::Arc;

use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;

use crate::harness::{manifests::*, prometheus::Prometheus, *};

const DEFINITION: &str = "pods.metrics.k8s.io";

struct Lab {
    project: Project,
    /// Each Site, with the cores that its pod uses.
    cores: Vec<(&'static str, &'static str)>,
}

impl Lab {
    fn serve_pod_metrics(&self) {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let versions = json!([{"name": "v1beta1", "served": true, "storage": true, "schema": schema}]);
        let spec = json!({"group": "metrics.k8s.io", "scope": "Namespaced", "names": {"kind": "PodMetrics", "plural": "pods"}, "versions": versions});
        let metadata = json!({"annotations": {"api-approved.kubernetes.io": "unapproved, for tests"}});
        self.project.apply("CustomResourceDefinition", DEFINITION, json!({"metadata": metadata, "spec": spec}));
        self.project
            .wait("CustomResourceDefinition", DEFINITION, |it| condition(it, "Established")["status"] == "True");
    }

    /// Measures the pods afresh until the Site is so.
    #[track_caller]
    fn measure_until(&self, site: &str, holds: impl Fn(&Value) -> bool) {
        self.project.wait("Site", site, |site| {
            for (pod, cores) in &self.cores {
                let path = format!("/apis/metrics.k8s.io/v1beta1/namespaces/{}/pods/{pod}?fieldManager=test", self.project.name);
                let containers = json!([{"name": "main", "usage": {"cpu": cores}}]);
                let sample = json!({"apiVersion": "metrics.k8s.io/v1beta1", "kind": "PodMetrics", "metadata": {"name": pod}, "timestamp": Timestamp::now().to_string(), "containers": containers});
                api::request("PATCH", &path, "application/apply-patch+yaml", &sample).unwrap();
            }
            std::thread::sleep(std::time::Duration::from_millis(300));
            holds(&site["status"])
        });
    }

    fn stopped(&self) -> Vec<Value> {
        let sites = self.project.list("Site").into_iter().filter(|site| !site["status"]["stoppedBy"].is_null());
        sites.map(|site| site["metadata"]["name"].clone()).collect()
    }

    #[track_caller]
    fn cannot_read(&self, signals: &[&str], words: &str) {
        self.project.wait("GspPolicy", &self.project.name, |policy| {
            policy["status"]["unreadableSignals"] == json!(signals)
                && condition(policy, "Ready")["message"].as_str().unwrap().contains(words)
        });
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        drop(api::send(
            "DELETE",
            &api::path("CustomResourceDefinition", "", DEFINITION),
            "application/json",
            String::new(),
        ));
    }
}

fn series(name: &str, labels: &str, gpu: u8, value: f64) -> String {
    format!("{name}{{gpu=\"{gpu}\",UUID=\"GPU-{gpu}\",modelName=\"NVIDIA A100\",Hostname=\"node\",{labels}}} {value}\n")
}

#[test]
fn only_a_site_whose_every_signal_is_known_and_low_is_stopped() {
    let sites = [
        ("cpu-busy", 0),
        ("no-sample", 0),
        ("asleep", 0),
        ("gpu-busy", 2),
        ("partial", 2),
        ("gpu-asleep", 2),
        ("slice", 1),
    ];
    let cores = sites.iter().filter(|(site, _)| *site != "no-sample");
    let cores = cores.map(|&(site, _)| (site, if site == "cpu-busy" { "900000000n" } else { "120000n" })).collect();
    let lab = Lab { project: Project::alone(), cores };
    let project = &lab.project;
    let reads =
        || operator::requests("/apis/metrics.k8s.io/v1beta1/pods").iter().filter(|it| it.ends_with("/pods")).count();
    let earlier = reads();
    let pod = format!("spec: {{ {} }}", pod_spec("resources: {limits: {nvidia.com/gpu: {{ gpus }} } }"));
    project.publish("gpus: {type: number}", &object("Pod", "{{ site_name }}", &pod));
    for (site, gpus) in sites {
        project.site(site, json!({"gpus": gpus}));
        project.ready(site);
    }
    assert_eq!(reads(), earlier, "nothing is read without an idle policy");

    project.set_policy(json!({"idle": {"after": "6s", "gpuPercent": 5}}));
    lab.cannot_read(&["CPU", "GPU"], "install metrics-server");
    lab.serve_pod_metrics();
    lab.measure_until("asleep", |status| status["stoppedBy"] == "Idle");
    project.expect_event("Idle", "it was stopped for being idle");
    lab.cannot_read(&["CPU", "GPU"], "GPU use is unknown for 4 of its running Sites");
    assert_eq!(lab.stopped(), ["asleep"]);

    let own = |pod: &str| format!("namespace=\"{}\",pod=\"{pod}\"", project.name);
    let renamed = format!(
        "namespace=\"gpu-operator\",pod=\"exporter\",exported_namespace=\"{}\",exported_pod=\"gpu-asleep\"",
        project.name
    );
    let (whole, slice) = ("DCGM_FI_DEV_GPU_UTIL", "DCGM_FI_PROF_GR_ENGINE_ACTIVE");
    let exported = Arc::new(Mutex::new([
        series(whole, &own("gpu-busy"), 0, 0.0),
        series(whole, &own("gpu-busy"), 1, 97.0),
        series(whole, &own("partial"), 2, 0.0),
        series(whole, &renamed, 4, 0.0),
        series(whole, &renamed, 5, 1.0),
        series(slice, &own("partial"), 2, 0.0),
        series(slice, &format!("GPU_I_ID=\"7\",{}", own("slice")), 6, 0.4),
    ]));
    let served = exported.clone();
    let prometheus = Prometheus::start(&api::serve(axum::Router::new().fallback(async move || served.lock().concat())));
    project.set_platform(&json!({"metrics": {"prometheusUrl": format!("http://{}", prometheus.address)}}));
    lab.measure_until("gpu-asleep", |status| status["stoppedBy"] == "Idle");
    lab.cannot_read(&["CPU", "GPU"], "GPU use is unknown for 1 of its running Sites");
    assert_eq!(lab.stopped(), ["asleep", "gpu-asleep"]);

    exported.lock()[6] = series(slice, &format!("GPU_I_ID=\"7\",{}", own("slice")), 6, 0.01);
    lab.measure_until("slice", |status| status["stoppedBy"] == "Idle");
    assert_eq!(lab.stopped(), ["asleep", "gpu-asleep", "slice"]);
    drop(prometheus);
    lab.cannot_read(&["CPU", "GPU"], "prometheus at http://");

    let (began, before) = (std::time::Instant::now(), reads());
    project.set_policy(json!({"idle": {"after": "20s"}}));
    lab.measure_until("partial", |status| status["nextStopBy"] == "Idle");
    project.expect_event("StopsSoon", "`gsp start` keeps it awake");
    let ada = project.person("ada", "gsp-project-admin");
    assert_has(&ada.page("/sites/partial").is(200).text, "Keep awake");
    ada.submit("/sites/partial", &[("state", "Running")]).is(303);
    lab.measure_until("gpu-busy", |status| status["stoppedBy"] == "Idle");
    assert!(!lab.stopped().contains(&json!("partial")));
    assert!(
        reads() - before <= 3 + usize::try_from(began.elapsed().as_secs() / 5).unwrap(),
        "one read serves all Sites"
    );
}

#[test]
fn a_person_at_work_keeps_a_site_running() {
    let lab = Lab { project: Project::alone(), cores: vec![("left", "1m"), ("used", "1m")] };
    let project = &lab.project;
    std::sync::LazyLock::force(&portal::PORTAL);
    let pod = object("Pod", "{{ site_name }}", &format!("spec: {{ {} }}", pod_spec("")));
    let service = annotated(
        "Service",
        "{{ site_name }}",
        "gsp.io/expose: web",
        "spec: {selector: {a: b}, ports: [{name: web, port: 80}] }",
    );
    project.publish("", &(pod + &service));
    let [_, used] = ["left", "used"].map(|site| {
        project.site(site, json!({}));
        uid(&project.ready(site)).to_owned()
    });
    lab.serve_pod_metrics();
    project.set_policy(json!({"idle": {"after": "6s"}}));
    lab.measure_until("left", |status| {
        let (path, visit) = (
            api::path("ConfigMap", "gsp-system", "gsp-visits"),
            json!({"data": {&used: Timestamp::now().to_string()}}),
        );
        api::request("PATCH", &path, "application/merge-patch+json", &visit).unwrap();
        status["phase"] == "Stopped"
    });
    assert_eq!(lab.stopped(), ["left"]);
    lab.measure_until("used", |status| status["stoppedBy"] == "Idle");
}

#[test]
fn a_site_that_cannot_start_is_idle_and_one_that_waits_or_is_in_use_is_not() {
    let lab = Lab { project: Project::alone(), cores: vec![("database", "1m"), ("app", "900m"), ("quiet", "1m")] };
    let project = &lab.project;
    let uses = format!("uses: {{label: site_list, description: [allowed_values: [{}]], default: ''}}", project.name);
    project.publish(&uses, &object("Pod", "{{ site_name }}", &format!("spec: {{ {} }}", pod_spec(""))));
    for (site, values) in [("database", json!({})), ("app", json!({"uses": "database"})), ("quiet", json!({}))] {
        project.site(site, values);
        project.ready(site);
    }
    project.site("no-image", json!({}));
    project.set_container(
        |pod| pod["metadata"]["name"] == "no-image",
        &json!({"waiting": {"reason": "ImagePullBackOff"}}),
    );
    project.site("no-node", json!({}));
    project.wait("Pod", "no-node", |_| true);
    project.find_no_node("no-node", "0/1 nodes are available: 1 Insufficient nvidia.com/gpu.");
    lab.serve_pod_metrics();

    project.set_policy(json!({"idle": {"after": "6s"}}));
    for site in ["quiet", "no-image"] {
        lab.measure_until(site, |status| status["stoppedBy"] == "Idle");
    }
    assert_eq!(lab.stopped(), ["no-image", "quiet"]);
    project.as_project_admin("gsp stop app");
    lab.measure_until("database", |status| status["stoppedBy"] == "Idle");
}
