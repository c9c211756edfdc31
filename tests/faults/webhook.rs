//! An admission webhook refuses the operator's writes and deletes.

use std::{net::SocketAddr, sync::Arc};

use axum::{Json, Router, routing::post};
use base64::{Engine, prelude::BASE64_STANDARD};
use parking_lot::Mutex;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::{TlsAcceptor, server::TlsStream};

use crate::{fleet::Fleet, harness::*, rounds};

struct Tls(TcpListener, TlsAcceptor);

impl axum::serve::Listener for Tls {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        loop {
            let (stream, peer) = self.0.accept().await.unwrap();
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, peer);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

/// Registers a webhook that refuses the operations in the list, which the caller may change. Dry runs pass.
fn register(project: &Project) -> Arc<Mutex<Vec<&'static str>>> {
    let refused = Arc::<Mutex<Vec<&str>>>::default();
    let list = refused.clone();
    let judge = async move |Json(review): Json<Value>| {
        let request = &review["request"];
        let allowed =
            request["dryRun"] == true || !list.lock().iter().any(|operation| request["operation"] == *operation);
        let response = json!({"uid": request["uid"], "allowed": allowed, "status": {"message": "not today"}});
        Json(json!({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}))
    };
    let file = |name: &str| format!("{}/{name}", *api::FOLDER);
    let (certificate, key) =
        (CertificateDer::from_pem_file(file("server.crt")), PrivateKeyDer::from_pem_file(file("server.key")));
    #[expect(deprecated, reason = "kube uses ring")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.unwrap()], key.unwrap());
    let listener = api::runtime().block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("https://{}/", listener.local_addr().unwrap());
    let listener = Tls(listener, Arc::new(config.unwrap()).into());
    api::runtime().spawn(async { axum::serve(listener, Router::new().route("/", post(judge))).await });
    let webhook = json!({
        "name": "refuse.test.example", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"url": url, "caBundle": BASE64_STANDARD.encode(std::fs::read(file("ca.crt")).unwrap())},
        "rules": [{"apiGroups": ["", "apps"], "apiVersions": ["v1"], "operations": ["*"], "resources": ["*"]}],
        "matchConditions": [{"name": "operator", "expression": "request.userInfo.username.endsWith(':gsp-operator')"}],
    });
    project.apply("ValidatingWebhookConfiguration", &project.name, json!({"webhooks": [webhook]}));
    refused
}

#[test]
fn a_webhook_refuses_writes_and_deletes_for_a_while() {
    let mut fleet = Fleet::new("webhook");
    let refused = register(&fleet.project);
    fleet.wait_until_ready(&fleet.project);
    fleet.project.wait_until_idle();
    *refused.lock() = vec!["DELETE"];
    fleet.publish_next();
    eventually(|| {
        let sites = json!(fleet.project.list("Site")).to_string();
        (sites.contains("deleting ServiceAccount/") && sites.contains("not today")).then_some(()).ok_or(sites)
    });
    for round in rounds(6, 60) {
        *refused.lock() = [vec!["CREATE"], vec!["DELETE"], vec!["UPDATE"], vec![]][round % 4].clone();
        (0..4).for_each(|_| fleet.step());
        fleet.pause(700);
    }
    refused.lock().clear();
    fleet.project.delete("ValidatingWebhookConfiguration", &fleet.project.name);
    fleet.settle();
}
