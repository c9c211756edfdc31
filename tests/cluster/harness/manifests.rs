//! Pieces of `site.yaml`. Each is one item of `resources:`.

pub fn object(kind: &str, name: &str, rest: &str) -> String {
    annotated(kind, name, "", rest)
}

pub fn annotated(kind: &str, name: &str, annotations: &str, rest: &str) -> String {
    let version = super::api::api_version(kind);
    format!(
        "- {{apiVersion: {version}, kind: {kind}, metadata: {{name: \"{name}\", annotations: {{ {annotations} }} }}, {rest} }}\n"
    )
}

pub fn config_map(name: &str, value: &str) -> String {
    object("ConfigMap", name, &format!("data: {{key: \"{value}\"}}"))
}

pub fn claim(name: &str) -> String {
    object("PersistentVolumeClaim", name, CLAIM_SPEC)
}

pub const CLAIM_SPEC: &str = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";

/// `container` holds more keys for the one container.
pub fn pod_spec(container: &str) -> String {
    format!("containers: [{{name: main, image: app, {container} }}]")
}

/// The spec of a Deployment, StatefulSet or DaemonSet. `more` holds more keys, each with its comma.
pub fn workload_spec(name: &str, more: &str, container: &str) -> String {
    let labels = format!("{{app: \"{name}\"}}");
    format!(
        "spec: {{ {more} selector: {{matchLabels: {labels} }}, template: {{metadata: {{labels: {labels} }}, spec: {{ {} }} }} }}",
        pod_spec(container)
    )
}

pub fn deployment(name: &str, replicas: &str, container: &str) -> String {
    object("Deployment", name, &workload_spec(name, &format!("replicas: {replicas},"), container))
}

pub fn job_spec(more: &str, container: &str) -> String {
    format!(
        "spec: {{ {more} backoffLimit: 0, template: {{spec: {{restartPolicy: Never, {} }} }} }}",
        pod_spec(container)
    )
}

pub fn job(name: &str, more: &str, container: &str) -> String {
    object("Job", name, &job_spec(more, container))
}
