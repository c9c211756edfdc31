//! What a scheduler, a kubelet and a drain would do to pods.

use super::{Project, Value, api, eventually, json};

impl Project {
    /// The name of the one pod that is not being deleted, once there is just one.
    #[track_caller]
    pub fn only_pod(&self) -> String {
        eventually(|| {
            let mut pods = self.list("Pod");
            pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
            let [pod] = &pods[..] else { return Err(format!("there are {} pods", pods.len())) };
            Ok(pod["metadata"]["name"].as_str().unwrap().to_owned())
        })
    }

    #[expect(clippy::needless_pass_by_value, reason = "callers write the status in place")]
    pub fn set_status(&self, pod: &str, status: Value) {
        self.edit("Pod", &format!("{pod}/status"), json!({"status": status}));
    }

    pub fn find_no_node(&self, pod: &str, why: &str) {
        let unscheduled = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": why});
        self.set_status(pod, json!({"conditions": [unscheduled]}));
    }

    pub fn evict(&self, pod: &str) {
        let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
        api::request("POST", &self.path("Pod", &format!("{pod}/eviction")), "application/json", &eviction).unwrap();
    }

    /// Ends the grace period of a pod that is being deleted.
    pub fn let_go(&self, pod: &str) {
        self.shell(&format!("kubectl delete pod {pod} --force --grace-period 0 --wait=false --ignore-not-found")).ok();
    }
}
