//! A pool with nodes of its own, and a stand-in for their kubelets.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{sleep, spawn},
    time::Duration,
};

use parking_lot::Mutex;

use crate::{
    common::ROOT,
    harness::{manifests::*, *},
};

pub struct Pool {
    pub name: String,
    /// By Site: the pods that have run.
    pods: Arc<Mutex<BTreeMap<String, BTreeSet<String>>>>,
    is_over: Arc<AtomicBool>,
}

fn patch_status(namespace: &str, pod: &str, status: &Value) {
    let path = api::path("Pod", namespace, &format!("{pod}/status"));
    drop(api::request("PATCH", &path, "application/merge-patch+json", &json!({"status": status})));
}

/// Returns its Site and its name, if it starts it.
fn tend(pod: &Value) -> Option<(String, String)> {
    let field = |key: &str| pod["metadata"][key].as_str().unwrap().to_owned();
    if !pod["metadata"]["deletionTimestamp"].is_null() {
        let at_once = json!({"gracePeriodSeconds": 0}).to_string();
        drop(api::send("DELETE", &api::path("Pod", &field("namespace"), &field("name")), "application/json", at_once));
        return None;
    }
    (pod["status"]["phase"] == "Pending").then(|| {
        patch_status(
            &field("namespace"),
            &field("name"),
            &json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}),
        );
        (pod["metadata"]["labels"]["gsp.io/site-name"].as_str().unwrap_or("stranger").to_owned(), field("name"))
    })
}

impl Pool {
    /// It has the project's name, as its nodes' card has. `spec` has the rest of the pool's.
    pub fn new(project: &Project, [nodes, gpus]: [u32; 2], mut spec: Value) -> Self {
        let name = project.name.clone();
        project.shell(&format!("{ROOT}/hack/simulate-gpus.sh {name} {nodes} {gpus}")).ok();
        spec["nodeSelector"] = json!({"nvidia.com/gpu.product": name});
        if spec["deviceClassName"].is_null() {
            spec["resource"] = "nvidia.com/gpu".into();
        }
        project.apply("GspPool", &name, json!({"spec": spec}));
        project.wait("GspPool", &name, |pool| pool["status"]["observedGeneration"] == 1);
        let pool = Self { name: name.clone(), pods: Arc::default(), is_over: Arc::default() };
        let (pods, is_over) = (pool.pods.clone(), pool.is_over.clone());
        spawn(move || {
            while !is_over.load(Ordering::Relaxed) {
                for node in 1..=nodes {
                    let path = format!("/api/v1/pods?fieldSelector=spec.nodeName={name}-{node}&resourceVersion=0");
                    let listed = api::request("GET", &path, "application/json", &Value::Null).unwrap();
                    items(&listed["items"])
                        .iter()
                        .filter_map(tend)
                        .for_each(|(site, pod)| _ = pods.lock().entry(site).or_default().insert(pod));
                }
                sleep(Duration::from_millis(150));
            }
        });
        pool
    }

    /// The project's template: a Job of `pods` pods, each with `gpus` of this pool.
    pub fn publish(&self, project: &Project) {
        let pod = pod_spec("resources: {limits: {nvidia.com/gpu: {{ gpus }} } }");
        let selector = format!("nodeSelector: {{nvidia.com/gpu.product: {} }}", self.name);
        let spec = format!(
            "spec: {{backoffLimit: 0, parallelism: {{{{ pods }}}}, completions: {{{{ pods }}}}, template: {{spec: {{restartPolicy: Never, terminationGracePeriodSeconds: {{{{ grace }}}}, {selector}, {pod} }} }} }}"
        );
        project.publish(
            "gpus: {type: number, default: 1}, pods: {type: number, default: 1}, grace: {type: number, default: 30}",
            &object("Job", "{{ site_name }}", &spec),
        );
    }

    /// How many pods each Site has had.
    pub fn runs(&self) -> BTreeMap<String, usize> {
        self.pods.lock().iter().map(|(site, pods)| (site.clone(), pods.len())).collect()
    }

    #[track_caller]
    pub fn has_run(&self, site: &str, pods: usize) {
        eventually(|| (self.runs().get(site) == Some(&pods)).then_some(()).ok_or(format!("{site}: {:?}", self.runs())));
    }

    pub fn finish(&self, project: &Project, site: &str) {
        self.end(project, site, "Succeeded");
    }

    pub fn end(&self, project: &Project, site: &str, phase: &str) {
        let pods = self.pods.lock()[site].clone();
        for pod in &pods {
            patch_status(&project.name, pod, &json!({"phase": phase}));
        }
    }

    #[track_caller]
    pub fn expect(&self, project: &Project, [capacity, held, waiting]: [u32; 3]) -> Value {
        project.wait("GspPool", &self.name, |pool| {
            ["capacity", "held", "waiting"].map(|key| &pool["status"][key]) == [capacity, held, waiting]
        })
    }

    /// Makes the namespace a GspProject with this guarantee.
    pub fn guarantee(&self, project: &Project, gpus: u32) -> Value {
        let spec = json!({"pools": [{"name": self.name, "guaranteed": gpus}]});
        project.apply("GspProject", &project.name, json!({"spec": spec}));
        project.wait("GspPool", &self.name, |pool| {
            items(&pool["status"]["projects"]).iter().any(|it| it["name"] == project.name)
        });
        json!({"kind": "GspProject", "metadata": {"name": project.name}, "spec": spec})
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Relaxed);
    }
}

/// The Site's entry in its project's GspQueue, once that is as wanted.
#[track_caller]
pub fn place(project: &Project, site: &str, holds: impl Fn(&Value) -> bool) -> Value {
    let find = |queue: &Value| items(&queue["spec"]["places"]).iter().find(|place| place["site"] == site).cloned();
    find(&project.wait("GspQueue", "default", |queue| find(queue).is_some_and(|place| holds(&place)))).unwrap()
}
