//! A member who holds only `gsp-member`, in a project with a quota.

use crate::{
    admin::{Admin, registry, values},
    harness::{Value, json},
};

const PROJECT: &str = r"
kubectl apply -f deploy/namespace.yaml
helm install gsp-operator charts/gsp-operator -n gsp-system -f values.json --wait --timeout 2m
kubectl create namespace team-a
kubectl label namespace team-a gsp.io/project=true
kubectl -n team-a create rolebinding ada --clusterrole gsp-member --user ada
kubectl -n team-a create quota small --hard pods=8
until kubectl -n team-a get serviceaccount default; do sleep 0.2; done
kubectl config view --raw | sed 's/^  user:$/&\n    as: ada/' >ada.kubeconfig
";

/// Ceph's folder would be open to the project's pods too. The pod stays, with that folder at `/data/team-a`.
const VOLUME: &str = r#"
kubectl -n team-a run prepare --image "$REGISTRY/busybox:e2e" --restart Never --overrides '{"spec": {
  "volumes": [{"name": "data", "hostPath": {"path": "/var/lib/gsp-e2e", "type": "DirectoryOrCreate"}}],
  "containers": [{"name": "work", "image": "'"$REGISTRY"'/busybox:e2e", "securityContext": {"runAsUser": 0},
    "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    "args": ["sh", "-c", "busybox rm -rf /data/team-a; busybox mkdir -m 777 /data/team-a; busybox sleep 3600"]}],
  "terminationGracePeriodSeconds": 0}}'
kubectl -n team-a wait pod/prepare --for condition=Ready --timeout 90s
"#;

const TASK: &str = r#"
parameters: {script: {}, tag: {default: e2e}, restart: {default: Never}, is_broken: {type: boolean, default: false}}
resources:
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: "{{ site_name }}", annotations: {gsp.io/recreate: "true"}}
    spec:
      backoffLimit: {{ 0 if restart == "Never" else 20 }}
      template:
        spec:
          restartPolicy: {{ restart }}
          terminationGracePeriodSeconds: 3
          volumes: [{name: settings, configMap: {name: "{{ 'absent' if is_broken else 'kube-root-ca.crt' }}"}}]
          containers:
            - name: main
              image: REGISTRY/busybox:{{ tag }}
              args: [sh, -c, "echo edition-1; {{ script }}"]
              resources: {limits: {memory: 32Mi}}
              volumeMounts: [{name: settings, mountPath: /settings}]
"#;

pub struct Member(pub Admin);

impl Member {
    pub fn new() -> Self {
        Self::with(&values())
    }

    pub fn with(values: &Value) -> Self {
        let admin = Admin::new();
        admin.write("values.json", values);
        admin.run(PROJECT);
        Self(admin)
    }

    pub fn open_volume(&self) {
        self.0.run(VOLUME);
    }

    /// A Job that runs its parameter `script`. The template is also in `task.json`.
    pub fn publish_task(&self) {
        let metadata = "version: 1\ncontainer_type: docker\nresource_definitions: []";
        let files = json!({"metadata.yaml": metadata, "site.yaml": TASK.replace("REGISTRY", &registry())});
        self.0.write("task.json", &json!({"apiVersion": "gsp.io/v1alpha1", "kind": "GspTemplate", "metadata": {"name": "task"}, "spec": {"files": files}}));
        self.0.run("kubectl apply -f task.json; kubectl wait --for=condition=Ready gsptemplate/task");
    }

    #[track_caller]
    pub fn gsp(&self, arguments: &str) -> String {
        self.0.run(&format!("KUBECONFIG=ada.kubeconfig gsp {arguments} -n team-a"))
    }

    /// Waits until the status of the Site's last change has this text.
    #[track_caller]
    pub fn sees(&self, site: &str, text: &str) {
        let current = "{{if eq .metadata.generation .status.observedGeneration}}{{.status}}{{end}}";
        self.0.wait(&format!("kubectl --as ada -n team-a get site {site} -o go-template='{current}'"), text);
    }

    pub fn pod_of(&self, job: &str) -> String {
        self.0.run(&format!("kubectl -n team-a get pods -l job-name={job} -o jsonpath='{{.items[*].metadata.uid}}'"))
    }
}
