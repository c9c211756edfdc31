//! A test's namespace as a GspProject.

use super::{Project, Value, condition, json};

impl Project {
    /// Returns once the operator has judged it.
    #[track_caller]
    pub fn propose(&self, name: &str, spec: &Value) -> Value {
        self.apply("GspProject", name, json!({"spec": spec}));
        self.wait("GspProject", name, |it| it["status"]["observedGeneration"] == it["metadata"]["generation"])
    }

    /// Adopts the namespace, or changes the GspProject that has it.
    #[track_caller]
    pub fn manage(&self, spec: &Value) -> Value {
        self.propose(&self.name, spec);
        self.wait("GspProject", &self.name, |it| condition(it, "Ready")["status"] == "True")
    }

    #[track_caller]
    pub fn project_says(&self, name: &str, reason: &str, message: &str) -> Value {
        self.wait("GspProject", name, |project| {
            let ready = condition(project, "Ready");
            ready["reason"] == reason && ready["message"].as_str().unwrap().contains(message)
        })
    }

    /// With only the rights that the project gives them.
    pub fn shell_of(&self, user: &str, script: &str) -> crate::common::Outcome {
        super::api::shell(script, crate::common::ROOT, &self.kubeconfig(&format!("as: '{user}', as-groups: [staff], ")))
    }

    /// An account with a token, and no role yet.
    pub fn account(&self, name: &str) -> super::portal::Person {
        let token = self.shell(&format!("kubectl create sa {name} >&2; kubectl create token {name}")).ok();
        let name = format!("system:serviceaccount:{}:{name}", self.name);
        super::portal::Person { name, token: token.trim().to_owned(), project: self.name.clone() }
    }
}
