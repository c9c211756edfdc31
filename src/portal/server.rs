//! Accepts connections, and closes those that are silent or do not read. `axum::serve` has no such limits.

use std::{convert::Infallible, net::IpAddr, time::Duration};

use axum::{Router, body::Body, http::Request, serve::Listener};
use futures::FutureExt;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use socket2::{SockRef, TcpKeepalive};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
};
use tokio_io_timeout::TimeoutWriter;
use tower::ServiceExt;

use super::{Shared, gateway, headers::Source};

/// For a write that is under way. Streams of changes never end by themselves.
const LAST_REQUESTS: Duration = Duration::from_secs(3);
/// Just over the minute for which nginx keeps a connection, so that it never meets one that is being closed.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(62);

pub async fn serve(portal: Shared, pages: Router, mut listener: TcpListener, stop: impl Future<Output = ()>) {
    let stopping = watch::Sender::new(());
    let accept = async {
        loop {
            // This one waits and goes on after an error, such as too many open files.
            let (stream, peer) = Listener::accept(&mut listener).await;
            tokio::spawn(converse(portal.clone(), pages.clone(), stream, peer.ip(), stopping.subscribe()));
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop(listener);
    stopping.send_replace(());
    drop(tokio::time::timeout(LAST_REQUESTS, stopping.closed()).await);
}

async fn converse(portal: Shared, pages: Router, stream: TcpStream, peer: IpAddr, mut stopping: watch::Receiver<()>) {
    // Or each keystroke in a terminal would wait for the acknowledgement of the last.
    drop(stream.set_nodelay(true));
    // A WebSocket may be silent for ever, so only this finds a peer that has vanished.
    drop(SockRef::from(&stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(LONGEST_SILENCE)));
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(LONGEST_SILENCE));
    let answer = service_fn(|request: Request<Incoming>| {
        let source = Source::of(peer, request.headers(), &portal.settings.trusted_proxies);
        let mut request = request.map(Body::new);
        request.extensions_mut().insert(source);
        match gateway::AppHost::of(&portal, request.headers()) {
            Some(host) => gateway::serve(&portal, host, request).map(Ok::<_, Infallible>).boxed(),
            None => pages.clone().oneshot(request).boxed(),
        }
    });
    let mut server = http1::Builder::new();
    server.timer(TokioTimer::new()).header_read_timeout(LONGEST_SILENCE);
    let mut connection =
        std::pin::pin!(server.serve_connection(TokioIo::new(Box::pin(stream)), answer).with_upgrades());
    tokio::select! {
        biased;
        _ = connection.as_mut() => return,
        _ = stopping.changed() => connection.as_mut().graceful_shutdown(),
    }
    drop(connection.await);
}
