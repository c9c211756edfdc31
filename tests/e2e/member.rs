//! A member who holds only `gsp-member`, in a project with a quota.

use crate::{
    admin::{Admin, registry, values},
    harness::{Value, json},
};

const PROJECT: &str = r"
kubectl apply -f deploy/namespace.yaml
helm install gsp-operator charts/gsp-operator -n gsp-system -f values.json --wait --timeout 2m
kubectl create namespace team-a
kubectl -n team-a create rolebinding ada --clusterrole gsp-member --user ada
kubectl -n team-a create quota small --hard pods=8
until kubectl -n team-a get serviceaccount default; do sleep 0.2; done
kubectl config view --raw | sed 's/^  user:$/&\n    as: ada/' >ada.kubeconfig
";

const TASK: &str = r#"
parameters: {script: {}, tag: {default: e2e}, restart: {default: Never}, settings: {default: kube-root-ca.crt}}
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
          volumes: [{name: settings, configMap: {name: "{{ settings }}"}}]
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
