//! Stands in for each Ray cluster's dashboard, where KubeRay asks how a job is doing. No Ray runs here.

use std::{collections::HashMap, sync::LazyLock};

use axum::{Json, Router, extract::Path, routing::get};
use parking_lot::Mutex;

use crate::harness::*;

/// By job id. Any other job is running.
static ENDED: LazyLock<Mutex<HashMap<String, &str>>> = LazyLock::new(|| {
    let job = |Path(id): Path<String>| async move {
        let status = ENDED.lock().get(&id).copied().unwrap_or("RUNNING");
        Json(json!({"submission_id": id, "status": status, "message": format!("Ray says {status}")}))
    };
    let routes = Router::new().route("/api/jobs/{id}", get(job)).fallback(|| async { Json(json!({"stopped": true})) });
    let listener = api::runtime().block_on(tokio::net::TcpListener::bind("127.0.0.1:8265")).unwrap();
    api::runtime().spawn(async { axum::serve(listener, routes).await });
    Mutex::default()
});

pub fn start() {
    LazyLock::force(&ENDED);
}

/// Ends the job within Ray, and so its submitter too.
pub fn end(project: &Project, name: &str, status: &'static str) {
    let job = project.wait("RayJob", name, |job| job["status"]["jobDeploymentStatus"] == "Running");
    ENDED.lock().insert(job["status"]["jobId"].as_str().unwrap().to_owned(), status);
    project.wait("Job", name, |submitter| submitter["status"]["active"] == 1);
    project.end_pods(|pod| pod["metadata"]["labels"]["job-name"] == name, "Succeeded");
}
