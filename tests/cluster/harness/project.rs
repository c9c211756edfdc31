//! A test's own namespace, with a template of the same name.

use std::{
    any::Any,
    cell::Cell,
    sync::{
        Once,
        atomic::{AtomicUsize, Ordering},
    },
};

use parking_lot::RwLock;
use serde_json::{Value, json};

use super::{
    api::{self, FOLDER},
    condition, eventually, items, operator,
};
use crate::common::{Outcome, ROOT};

static CLUSTER: RwLock<()> = RwLock::new(());
static STARTED: Once = Once::new();

pub struct Project {
    pub name: String,
    version: Cell<u32>,
    _turn: Box<dyn Any>,
}

impl Project {
    pub fn new() -> Self {
        Self::with_turn(Box::new(CLUSTER.read()))
    }

    /// For a test that changes the platform or stops the operator. No other test runs meanwhile.
    pub fn alone() -> Self {
        Self::with_turn(Box::new(Alone(CLUSTER.write())))
    }

    /// With another release's operator, since today's does not start on that release's CRDs.
    #[allow(dead_code, reason = "only the test of upgrades has another release")]
    pub fn under(program: &str) -> Self {
        STARTED.call_once(|| {});
        crate::common::run(&mut operator::FIRST.script_for(program, "start"), "").ok();
        Self::alone()
    }

    /// A second namespace for the same test.
    pub fn neighbour(&self) -> Self {
        let neighbour = Self::with_turn(Box::new(()));
        assert_ne!(neighbour.name, self.name);
        neighbour
    }

    fn with_turn(turn: Box<dyn Any>) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        STARTED.call_once(operator::start);
        let name = format!("p{}-{:03}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let project = Self { name, version: Cell::new(0), _turn: turn };
        project.apply("Namespace", &project.name, json!({}));
        project.wait("ServiceAccount", "default", |_| true);
        project
    }

    pub fn path(&self, kind: &str, name: &str) -> String {
        api::path(kind, &self.name, name)
    }

    pub fn try_apply(&self, kind: &str, name: &str, mut body: Value) -> Result<Value, (u16, String)> {
        body["apiVersion"] = api::api_version(kind).into();
        body["kind"] = kind.into();
        body["metadata"]["name"] = name.into();
        api::request(
            "PATCH",
            &format!("{}?fieldManager=test&force=true", self.path(kind, name)),
            "application/apply-patch+yaml",
            &body,
        )
    }

    #[track_caller]
    pub fn apply(&self, kind: &str, name: &str, body: Value) -> Value {
        self.try_apply(kind, name, body).unwrap()
    }

    /// As `kubectl edit` does. `name` may end in `/status`.
    #[track_caller]
    #[expect(clippy::needless_pass_by_value, reason = "callers write the patch in place")]
    pub fn edit(&self, kind: &str, name: &str, patch: Value) -> Value {
        api::request(
            "PATCH",
            &format!("{}?fieldManager=kubectl-edit", self.path(kind, name)),
            "application/merge-patch+json",
            &patch,
        )
        .unwrap()
    }

    #[track_caller]
    pub fn delete_with(&self, kind: &str, name: &str, policy: &str) {
        api::send(
            "DELETE",
            &self.path(kind, name),
            "application/json",
            json!({"propagationPolicy": policy}).to_string(),
        )
        .unwrap();
    }

    #[track_caller]
    pub fn delete(&self, kind: &str, name: &str) {
        self.delete_with(kind, name, "Background");
    }

    pub fn find(&self, kind: &str, name: &str) -> Option<Value> {
        match api::request("GET", &self.path(kind, name), "application/json", &Value::Null) {
            Err((404, _)) => None,
            answer => Some(answer.unwrap()),
        }
    }

    #[track_caller]
    pub fn get(&self, kind: &str, name: &str) -> Value {
        self.find(kind, name).unwrap_or_else(|| panic!("no {kind}/{name} in {}", self.name))
    }

    pub fn list(&self, kind: &str) -> Vec<Value> {
        items(&self.get(kind, "")["items"]).to_vec()
    }

    #[track_caller]
    pub fn wait(&self, kind: &str, name: &str, mut holds: impl FnMut(&Value) -> bool) -> Value {
        eventually(|| match self.find(kind, name) {
            Some(object) if holds(&object) => Ok(object),
            Some(object) => {
                Err(format!("{kind}/{name} in {} has {:#} {:#}", self.name, object["spec"], object["status"]))
            }
            None => Err(format!("no {kind}/{name} in {}", self.name)),
        })
    }

    #[track_caller]
    pub fn wait_gone(&self, kind: &str, name: &str) {
        eventually(|| self.find(kind, name).map_or(Ok(()), |object| Err(format!("still there: {object}"))));
    }

    /// Runs a script with this namespace as kubectl's own.
    pub fn shell_in(&self, folder: &str, script: &str) -> Outcome {
        api::shell(script, folder, &self.kubeconfig(""))
    }

    /// `more` holds more keys for the user.
    pub fn kubeconfig(&self, more: &str) -> String {
        let path = format!("{}/{}.kubeconfig", *FOLDER, self.name);
        let admin = std::fs::read_to_string(format!("{}/kubeconfig", *FOLDER)).unwrap();
        let here = admin.replace("user: admin}", &format!("user: admin, namespace: {}}}", self.name));
        std::fs::write(&path, here.replace("user: {client", &format!("user: {{{more}client"))).unwrap();
        path
    }

    pub fn shell_with_token(&self, token: &str, script: &str) -> Outcome {
        let sign_in = format!("kubectl config unset users.admin; kubectl config set-credentials admin --token {token}");
        self.shell(&format!(
            "cp $KUBECONFIG $KUBECONFIG.own; export KUBECONFIG=$KUBECONFIG.own; ({sign_in}) >/dev/null; {script}"
        ))
    }

    /// Runs a script as a user who may do no more than write Sites here. Their uid is their name, then `-id`.
    pub fn shell_as(&self, user: &str, script: &str) -> Outcome {
        self.shell_with_role(user, "gsp-member", script)
    }

    fn shell_with_role(&self, user: &str, role: &str, script: &str) -> Outcome {
        let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role});
        self.apply("RoleBinding", user, json!({"roleRef": role, "subjects": [{"kind": "User", "name": user}]}));
        eventually(|| {
            let answer = self.shell(&format!("kubectl auth can-i create sites --as {user}"));
            (answer.code == 0).then_some(()).ok_or(answer.stdout)
        });
        api::shell(script, ROOT, &self.kubeconfig(&format!("as: {user}, as-uid: {user}-id, ")))
    }

    #[track_caller]
    pub fn as_member(&self, script: &str) -> String {
        self.shell_as("ada", script).ok()
    }

    /// As someone who may also write the Sites that have no owner, and nothing else.
    #[track_caller]
    pub fn as_project_admin(&self, script: &str) -> String {
        self.shell_with_role("teacher", "gsp-project-admin", script).ok()
    }

    /// The template's form, as `gsp form` gives it with these arguments.
    #[track_caller]
    pub fn form(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.shell(&format!("LANG=C gsp form {} {arguments}", self.name)).ok()).unwrap()
    }

    pub fn set_platform(&self, spec: &Value) {
        self.apply("GspPlatform", "default", json!({"spec": spec}));
    }

    /// A policy for this project's template. It returns once the operator has it.
    #[track_caller]
    pub fn set_policy(&self, mut spec: Value) -> Value {
        spec["templates"] = json!([self.name]);
        self.apply("GspPolicy", &self.name, json!({"spec": spec}));
        self.wait("GspPolicy", &self.name, is_current)
    }

    #[track_caller]
    pub fn stopped_by(&self, name: &str, cause: &str) -> Value {
        self.wait("Site", name, |site| site["status"]["phase"] == "Stopped" && site["status"]["stoppedBy"] == cause)
    }

    pub fn add_login(&self, host: &str, username: &str, password: &str) {
        let file = json!({"auths": {host: {"username": username, "password": password}}}).to_string();
        self.apply(
            "Secret",
            "login",
            json!({"type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": file}}),
        );
    }

    pub fn shell(&self, script: &str) -> Outcome {
        self.shell_in(ROOT, script)
    }

    /// The files of the template's next version. `parameters` is the inside of a flow map.
    pub fn files(&self, parameters: &str, resources: &str) -> Value {
        self.version.set(self.version.get() + 1);
        json!({
            "metadata.yaml": format!("version: {}\ncontainer_type: docker\ngoc_template_version: 2\nresource_definitions: []\n", self.version.get()),
            "site.yaml": format!("parameters: {{ {parameters} }}\nresources:\n{resources}"),
        })
    }

    /// The version that `files` will give next.
    pub fn next_version(&self) -> u32 {
        self.version.get() + 1
    }

    /// Applies the template, and waits for the verdict.
    #[track_caller]
    pub fn offer(&self, spec: &Value) -> Value {
        self.apply("GspTemplate", &self.name, json!({"spec": spec}));
        self.wait("GspTemplate", &self.name, is_current)
    }

    #[track_caller]
    pub fn publish_spec(&self, spec: &Value) {
        let template = self.offer(spec);
        assert_eq!(condition(&template, "Ready")["status"], "True", "{:#}", template["status"]);
    }

    #[track_caller]
    pub fn publish(&self, parameters: &str, resources: &str) {
        self.publish_spec(&json!({"files": self.files(parameters, resources)}));
    }

    #[track_caller]
    pub fn site_with(&self, name: &str, mut spec: Value) -> Value {
        if spec["templateRef"]["name"].is_null() {
            spec["templateRef"]["name"] = self.name.as_str().into();
        }
        self.apply("Site", name, json!({"spec": spec}))
    }

    #[track_caller]
    #[expect(clippy::needless_pass_by_value, reason = "callers write the values in place")]
    pub fn site(&self, name: &str, parameters: Value) -> Value {
        self.site_with(name, json!({"parameters": parameters}))
    }

    #[track_caller]
    #[expect(clippy::needless_pass_by_value, reason = "callers write the values in place")]
    pub fn site_of(&self, owner: &str, name: &str, parameters: Value) -> Value {
        self.site_with(name, json!({"owner": {"username": owner}, "parameters": parameters}))
    }

    /// Offers an object to the project's members.
    pub fn offer_object(&self, kind: &str, name: &str) {
        self.edit(kind, name, json!({"metadata": {"labels": {"gsp.io/selectable": "true"}}}));
    }

    /// Gives every Pending pod this status, as a kubelet would.
    pub fn set_pods(&self, status: &Value) -> usize {
        let pods = self.list("Pod");
        let pending = pods.iter().filter(|pod| pod["status"]["phase"] == "Pending");
        let patch = |pod: &&Value| {
            let path = self.path("Pod", &format!("{}/status", pod["metadata"]["name"].as_str().unwrap()));
            api::request("PATCH", &path, "application/merge-patch+json", &json!({"status": status})).is_ok()
        };
        pending.filter(patch).count()
    }

    /// Gives the pods a node. With no kubelet they then stay when deleted, where Kubernetes would end unplaced ones itself.
    pub fn place_pods(&self) {
        for pod in self.list("Pod") {
            let name = pod["metadata"]["name"].as_str().unwrap();
            let binding = json!({"apiVersion": "v1", "kind": "Binding", "metadata": {"name": name}, "target": {"name": self.name}});
            api::request("POST", &self.path("Pod", &format!("{name}/binding")), "application/json", &binding).unwrap();
        }
    }

    pub fn run_pods(&self) {
        self.set_pods(&json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}));
    }

    /// Gives a pod's one container this state, as a kubelet would, once the pod exists.
    pub fn set_container(&self, is_it: impl Fn(&Value) -> bool, state: &Value) {
        let pod = eventually(|| self.list("Pod").into_iter().find(&is_it).ok_or("no such pod".to_owned()));
        let container =
            json!({"name": "main", "image": "app", "imageID": "", "ready": false, "restartCount": 0, "state": state});
        let status = json!({"phase": "Running", "conditions": [], "containerStatuses": [container]});
        self.edit("Pod", &format!("{}/status", pod["metadata"]["name"].as_str().unwrap()), json!({"status": status}));
    }

    /// Waits for a Pending pod, and ends it in this phase.
    pub fn end_pod(&self, phase: &str) {
        eventually(|| {
            (self.set_pods(&json!({"phase": phase})) > 0).then_some(()).ok_or_else(|| "no pod is pending".to_owned())
        });
    }

    /// Runs the pods until the Site is Ready.
    #[track_caller]
    pub fn ready(&self, name: &str) -> Value {
        self.wait("Site", name, |site| {
            self.run_pods();
            is_current(site) && condition(site, "Ready")["status"] == "True"
        })
    }

    /// Waits for the reason with this in its message, and checks that the conditions agree with each other.
    #[track_caller]
    pub fn expect(&self, name: &str, reason: &str, stalled: bool, message: &str) -> Value {
        let site = self.wait("Site", name, |site| {
            let ready = condition(site, "Ready");
            is_current(site) && ready["reason"] == reason && ready["message"].as_str().unwrap().contains(message)
        });
        let holds = |type_| condition(&site, type_)["status"] == "True";
        assert_eq!(
            [holds("Ready"), holds("Stalled"), holds("Reconciling")],
            [false, stalled, !stalled],
            "{:#}",
            site["status"]
        );
        assert_eq!(site["status"]["phase"] == "Error", stalled);
        site
    }

    #[track_caller]
    pub fn in_phase(&self, name: &str, phase: &str) -> Value {
        self.wait("Site", name, |site| is_current(site) && site["status"]["phase"] == phase)
    }

    #[track_caller]
    pub fn expect_event(&self, reason: &str, message: &str) {
        let is_it = |event: &Value| {
            event["involvedObject"]["kind"] == "Site"
                && event["reason"] == reason
                && event["message"].as_str().unwrap().contains(message)
        };
        eventually(|| {
            let events = self.list("Event");
            events.iter().any(is_it).then_some(()).ok_or_else(|| {
                format!(
                    "{:#?}",
                    events.iter().map(|event| format!("{} {}", event["reason"], event["message"])).collect::<Vec<_>>()
                )
            })
        });
    }
}

fn is_current(object: &Value) -> bool {
    object["status"]["observedGeneration"] == object["metadata"]["generation"]
}

/// Leaves the cluster as other tests expect it, however the test ends.
struct Alone(#[expect(dead_code, reason = "held until dropped")] parking_lot::RwLockWriteGuard<'static, ()>);

impl Drop for Alone {
    fn drop(&mut self) {
        drop(api::send("DELETE", &api::path("GspPlatform", "", "default"), "application/json", String::new()));
        for kind in ["GspFlavor", "GspPolicy", "GspPool", "GspReservation", "Node"] {
            drop(api::send("DELETE", &api::path(kind, "", ""), "application/json", String::new()));
        }
        if std::thread::panicking() {
            operator::start();
        }
    }
}
