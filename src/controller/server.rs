//! `/healthz` and `/readyz`.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use axum::{Router, http::StatusCode, routing::get};
use tokio::net::TcpListener;

pub async fn serve(listener: TcpListener, ready: Arc<AtomicBool>) {
    let readiness = async move || {
        if ready.load(Ordering::Relaxed) {
            (StatusCode::OK, "ok\n")
        } else {
            (StatusCode::SERVICE_UNAVAILABLE, "the caches are not filled yet\n")
        }
    };
    let routes = Router::new().route("/healthz", get("ok\n")).route("/readyz", get(readiness));
    if let Err(error) = axum::serve(listener, routes).await {
        tracing::error!(%error, "the health server failed");
    }
}
