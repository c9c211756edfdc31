//! What these tests do in a kubelet's place, and as a member.

use crate::harness::*;

pub const GPU: &str = "resources: {limits: {nvidia.com/gpu: 1}}";

pub fn template(container: &str, more: &str) -> String {
    format!("template: {{spec: {{ {more} containers: [{{name: {container}, image: app, {GPU} }}] }} }}")
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

impl Project {
    pub fn with_gpus(count: u32) -> Self {
        let project = Self::new();
        project.limit_gpus(count);
        project
    }

    pub fn limit_gpus(&self, count: u32) {
        crate::dashboard::start();
        self.apply("ResourceQuota", "gpus", json!({"spec": {"hard": {"requests.nvidia.com/gpu": count}}}));
        self.wait("ResourceQuota", "gpus", |quota| quota["status"]["used"].is_object());
    }

    /// The UIDs of the pods that have not ended.
    pub fn live_pods(&self) -> Vec<String> {
        let is_live = |pod: &&Value| matches!(pod["status"]["phase"].as_str(), Some("Pending" | "Running"));
        self.list("Pod").iter().filter(is_live).map(|pod| uid(pod).to_owned()).collect()
    }

    /// Runs each pod that may be scheduled, until the Site is Ready with this many in its project.
    #[track_caller]
    pub fn runs(&self, name: &str, count: usize) -> Vec<String> {
        eventually(|| {
            for pod in self.list("Pod") {
                if pod["status"]["phase"] == "Pending" && pod["spec"]["schedulingGates"].is_null() {
                    let ready = json!({"type": "Ready", "status": "True", "reason": "Ready"});
                    self.set_pod(&pod, &json!({"phase": "Running", "podIP": "10.0.0.1", "conditions": [ready]}));
                }
            }
            let (site, pods) = (self.get("Site", name), self.live_pods());
            let all_run = self.list("Pod").iter().all(|pod| pod["status"]["phase"] != "Pending");
            let is_up = matches!(site["status"]["phase"].as_str(), Some("Ready" | "Running"));
            let runs = is_up && condition(&site, "Ready")["status"] == "True" && pods.len() == count && all_run;
            runs.then(|| pods.clone())
                .ok_or_else(|| format!("{} pods in {}, {:#}", pods.len(), self.name, site["status"]))
        })
    }

    fn set_pod(&self, pod: &Value, status: &Value) {
        let path = self.path("Pod", &format!("{}/status", name_of(pod)));
        // It may have been deleted since it was listed.
        drop(api::request("PATCH", &path, "application/merge-patch+json", &json!({"status": status})));
    }

    pub fn end_pods(&self, is_meant: impl Fn(&Value) -> bool, phase: &str) {
        for pod in self.list("Pod").iter().filter(|pod| is_meant(pod)) {
            let state = json!({"terminated": {"exitCode": i32::from(phase == "Failed")}});
            let name = &pod["spec"]["containers"][0]["name"];
            let container =
                json!({"name": name, "image": "app", "imageID": "", "ready": false, "restartCount": 0, "state": state});
            self.set_pod(pod, &json!({"phase": phase, "conditions": [], "containerStatuses": [container]}));
        }
    }

    /// It may say Stopped only when no pod is left.
    #[track_caller]
    pub fn stop_and_check(&self, name: &str) {
        self.as_project_admin(&format!("gsp stop {name}"));
        self.in_phase(name, "Stopped");
        assert_eq!(self.live_pods(), [""; 0]);
    }

    /// The operator has nothing more to write, so it fights nobody.
    #[track_caller]
    pub fn assert_no_repairs(&self) {
        self.wait_until_idle();
        let is_repair = |event: &Value| matches!(event["reason"].as_str(), Some("Repaired" | "Contested"));
        assert_eq!(self.list("Event").into_iter().find(is_repair), None);
    }
}
