//! The validating webhook. It tells whoever applies a Site or a template what its status would say a moment later.

mod certificate;
mod review;
mod sites;
mod templates;

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{body::Body, http::Request, serve::Listener};
use certificate::Certificate;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use kube::Client;
use rustls::ServerConfig;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::Semaphore,
};
use tokio_rustls::TlsAcceptor;

use super::backend::Context;

/// Any pod can connect, so each connection is bounded in number and in how long it may say nothing.
const MOST_CONNECTIONS: usize = 512;
const HANDSHAKE: Duration = Duration::from_secs(2);
/// Longer than the API server keeps an idle connection, so that it is the one to close it.
const SILENCE: Duration = Duration::from_mins(2);

pub trait Caches: Send + Sync + 'static {
    fn when_synced(&self) -> Option<&Context>;
}

/// `client` must be able to write on a standby too.
pub fn serve(mut listener: TcpListener, client: Client, caches: Arc<dyn Caches>) -> impl Future<Output = ()> {
    let certificate = Arc::new(Certificate::default());
    #[expect(deprecated, reason = "kube has chosen the process's one provider")]
    let tls = ServerConfig::builder().with_no_client_auth().with_cert_resolver(certificate.clone());
    let (tls, room) = (TlsAcceptor::from(Arc::new(tls)), Arc::new(Semaphore::new(MOST_CONNECTIONS)));
    let accept = async move {
        loop {
            let (stream, _) = Listener::accept(&mut listener).await;
            if let Ok(place) = room.clone().try_acquire_owned() {
                let conversation = converse(stream, tls.clone(), caches.clone());
                tokio::spawn(async move { (conversation.await, drop(place)) });
            }
        }
    };
    async move {
        tokio::select! {
            () = accept => {}
            () = certificate.keep_trusted(client) => {}
        }
    }
}

async fn converse(stream: TcpStream, tls: TlsAcceptor, caches: Arc<dyn Caches>) {
    drop(stream.set_nodelay(true));
    let Ok(Ok(stream)) = tokio::time::timeout(HANDSHAKE, tls.accept(stream)).await else { return };
    let answer = service_fn(|request: Request<Incoming>| async {
        Ok::<_, Infallible>(Box::pin(review::answer(&*caches, request.map(Body::new))).await)
    });
    let mut http = http1::Builder::new();
    drop(
        http.timer(TokioTimer::new()).header_read_timeout(SILENCE).serve_connection(TokioIo::new(stream), answer).await,
    );
}
