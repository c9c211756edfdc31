//! A bare client that makes only the writes which any operator must cause.

use serde_json::{Value, json};

use crate::cluster::{
    CONNECTIONS, Cluster, Connection, app_name, app_named, collection, for_each, is_observed, seconds,
};

pub struct Floor {
    pub cluster: Cluster,
    /// The operator's own account, so that its requests are authorized and audited alike.
    writer: Connection,
    /// What its status has besides one condition.
    status: Value,
}

/// Manifests as JSON, with `NAME` for their Site's name.
pub fn manifests(yaml: &str) -> String {
    json!(serde_saphyr::from_multiple::<Value>(yaml).unwrap()).to_string()
}

impl Floor {
    pub async fn start() -> Self {
        Self {
            cluster: Cluster::start().await,
            writer: Connection::open("operator.kubeconfig").await,
            status: json!({}),
        }
    }

    /// Applies the Site's objects, and writes one status.
    pub async fn reconcile(&self, site: &str, manifests: &str, reason: &str) {
        let site: Value = serde_json::from_str(site).unwrap();
        let (metadata, name) = (&site["metadata"], site["metadata"]["name"].as_str().unwrap());
        let owner = json!({"apiVersion": site["apiVersion"], "kind": "Site", "name": name, "uid": metadata["uid"]});
        for mut child in serde_json::from_str::<Vec<Value>>(&manifests.replace("NAME", name)).unwrap() {
            child["metadata"]["ownerReferences"] = json!([owner]);
            let all = collection(child["kind"].as_str().unwrap(), "burst");
            let path = format!("{all}/{}?fieldManager=floor", child["metadata"]["name"].as_str().unwrap());
            self.writer.send("PATCH", &path, "apply-patch+yaml", &child).await;
        }
        let ready = json!({"type": "Ready", "status": "True", "reason": reason, "message": "",
            "observedGeneration": metadata["generation"], "lastTransitionTime": metadata["creationTimestamp"]});
        let mut status = json!({"observedGeneration": metadata["generation"], "conditions": [ready]});
        status.as_object_mut().unwrap().extend(self.status.as_object().unwrap().clone());
        let status = json!({"status": status});
        self.writer.merge("Site", "burst", &format!("{name}/status"), &status).await;
    }
}

pub async fn burst(apps: u32) -> f64 {
    burst_with(apps, json!({})).await
}

pub async fn burst_with(apps: u32, status: Value) -> f64 {
    let (floor, manifests) = (Floor { status, ..Floor::start().await }, manifests(&app_named("NAME")));
    let admin = &floor.cluster.admin;
    let one =
        async |number| floor.reconcile(&admin.create_site("burst", &app_name(number)).await, &manifests, "Ready").await;
    let mut deployments = admin.watch("Deployment", "burst").await;
    seconds(async { tokio::join!(for_each(apps, CONNECTIONS, one), deployments.until(apps, is_observed)) }).await
}
