//! An admin with a copy of the checkout and an empty cluster, which is empty again afterwards.

use std::{
    fs,
    time::{Duration, Instant},
};

use parking_lot::{Mutex, MutexGuard};

use crate::{
    common::{Outcome, ROOT, pages},
    harness::{Value, api, json},
};

const PREPARE: &str = r#"
cp -r "$ROOT"/{charts,deploy,tests/e2e/page} .
sed -n 's/^kind: //p' deploy/{namespace,operator}.yaml | sort -u | paste -sd , >installed-kinds
"$ROOT/hack/image.sh" dist/gsp-operator.tar gsp-operator:0.3.0 "$(command -v gsp)" operator
"$ROOT/hack/image.sh" busybox.tar busybox:e2e /bin/busybox
crane push dist/gsp-operator.tar "$REGISTRY/gsp-operator:0.3.0"
crane push busybox.tar "$REGISTRY/busybox:e2e"
"#;

const CLEAR_UP: &str = r#"
"$ROOT/hack/argocd.sh" stop "$GSP_TEST_CLUSTER"
kubectl delete crd --selector app.kubernetes.io/part-of=argocd
# Or the operator would put the finalizers back.
kubectl delete clusterrolebinding gsp-operator --ignore-not-found; sleep 1
kubectl get gspprojects -o name | xargs -r kubectl patch --type merge -p '{"metadata": {"finalizers": null}}' || true
kubectl delete "$(<installed-kinds)" --selector app.kubernetes.io/name=gsp-operator
kubectl delete namespace gsp-system argocd team-a team-b cs101 --ignore-not-found
kubectl get pv -o jsonpath='{.items[?(@.spec.claimRef.namespace=="team-a")].metadata.name}' | xargs -r kubectl delete pv
kubectl get pv -o jsonpath='{.items[?(@.spec.claimRef.namespace=="cs101")].metadata.name}' | xargs -r kubectl delete pv
"#;

static TURN: Mutex<()> = Mutex::new(());

pub struct Admin {
    folder: tempfile::TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Admin {
    pub fn new() -> Self {
        let admin = Self { _turn: TURN.lock(), folder: tempfile::tempdir().unwrap() };
        admin.run(PREPARE);
        admin
    }

    pub fn try_run(&self, script: &str) -> Outcome {
        let folder = self.folder.path().to_str().unwrap();
        let prelude = format!("export ROOT='{ROOT}' HOME='{folder}' EMAIL=admin@example.com");
        let prelude =
            format!("{prelude} OPERATOR_GIT='file://{folder}/operator' CATALOG_GIT='file://{folder}/catalog'");
        api::shell(&format!("{prelude}\n{script}"), folder, &format!("{}/kubeconfig", *api::FOLDER))
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        let outcome = self.try_run(script);
        assert_eq!(outcome.code, 0, "{script}\n{}{}", outcome.stdout, outcome.stderr);
        outcome.stdout
    }

    /// Runs the script until its output holds the text.
    #[track_caller]
    pub fn wait(&self, script: &str, text: &str) {
        let deadline = Instant::now() + Duration::from_mins(2);
        loop {
            let outcome = self.try_run(script);
            if outcome.stdout.contains(text) {
                return;
            }
            assert!(Instant::now() < deadline, "no {text:?} from {script}: {outcome:#?}");
            std::thread::sleep(Duration::from_millis(300));
        }
    }

    #[track_caller]
    pub fn follow(&self, page: &str) {
        assert!(pages::NEED_A_NODE.contains(&page));
        self.run(&pages::script_of(page));
    }

    pub fn write(&self, path: &str, content: &Value) {
        fs::write(self.folder.path().join(path), content.to_string()).unwrap();
    }

    /// The pods with their UIDs and counts of restarts.
    pub fn pods(&self, namespace: &str) -> String {
        let columns = "N:.metadata.name,U:.metadata.uid,P:.status.phase,R:.status.containerStatuses[*].restartCount";
        self.run(&format!("kubectl -n {namespace} get pods -o custom-columns='{columns}'"))
    }
}

impl Drop for Admin {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let state =
                "kubectl get pods,sites -A -o wide; kubectl -n gsp-system logs -l app.kubernetes.io/component=operator";
            eprintln!("{}", self.try_run(state).stdout);
            self.try_run(CLEAR_UP);
        } else {
            self.run(CLEAR_UP);
        }
    }
}

pub fn registry() -> String {
    std::env::var("REGISTRY").expect("these tests need a node: run `make e2e`")
}

/// The chart's values for a platform that the package `page` can run on. The node's own folders stand in for Ceph.
pub fn values() -> Value {
    let volume = "{capacity: {storage: 1Gi}, accessModes: [ReadWriteMany],
        hostPath: {path: '/var/lib/gsp-e2e/{{ project_name }}', type: DirectoryOrCreate}}";
    json!({
        "image": {"repository": format!("{}/gsp-operator", registry()), "tag": "0.3.0", "pullPolicy": "Always"},
        "platform": {"ceph": {"projectVolume": volume}},
        "flavors": {"tiny": {"public": true, "resources": {"cpu": "100m", "memory": "32Mi"}}},
    })
}

pub fn site(name: &str, mut parameters: Value) -> Value {
    parameters["image"] = format!("{}/busybox:e2e", registry()).into();
    parameters["flavor"] = "tiny".into();
    json!({"apiVersion": "gsp.io/v1alpha1", "kind": "Site", "metadata": {"name": name, "namespace": "team-a"},
        "spec": {"templateRef": {"name": "page"}, "parameters": parameters, "owner": {"username": "ada"}}})
}

pub fn fetch(site: &str) -> String {
    format!("kubectl get --raw /api/v1/namespaces/team-a/services/{site}:80/proxy/")
}

pub const UNCORDON: &str = "kubectl get nodes -o name | xargs kubectl uncordon";

/// No node takes a new pod until this is dropped.
pub struct Cordon<'a>(&'a Admin);

impl<'a> Cordon<'a> {
    pub fn new(admin: &'a Admin) -> Self {
        admin.run("kubectl get nodes -o name | xargs kubectl cordon");
        Self(admin)
    }
}

impl Drop for Cordon<'_> {
    fn drop(&mut self) {
        self.0.try_run(UNCORDON);
    }
}
