//! Accepts connections, and gives each to one of a few threads for good.
//!
//! A request to an app then stays on one thread from its visitor to the app and back. Handing it between threads
//! cost more than all of its other work. Pages render, which takes long, so they go to the main runtime.

use std::{convert::Infallible, io, net::SocketAddr, time::Duration};

use axum::{
    Router,
    body::Body,
    extract::ConnectInfo,
    http::{Request, StatusCode},
    response::IntoResponse,
    serve::Listener,
};
use futures::FutureExt;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    net::{TcpListener, TcpStream},
    runtime::{Builder, Handle},
    sync::watch,
};
use tower::ServiceExt;

use super::{Shared, apps};
use crate::api::limits;

/// For a write that is under way. Streams of changes never end by themselves.
const LAST_REQUESTS: Duration = Duration::from_secs(3);
const MOST_THREADS: usize = 4;

#[derive(Clone)]
struct Server {
    portal: Shared,
    pages: Router,
    main: Handle,
}

pub async fn serve(
    portal: Shared,
    pages: Router,
    mut listener: TcpListener,
    stop: impl Future<Output = ()>,
) -> io::Result<()> {
    let count = std::thread::available_parallelism().map_or(1, |count| count.get().min(MOST_THREADS));
    let threads = (0..count).map(|_| start_thread()).collect::<io::Result<Vec<_>>>()?;
    let (server, stopping) = (Server { portal, pages, main: Handle::current() }, watch::Sender::new(()));
    let accept = async {
        for thread in threads.iter().cycle() {
            // This one waits and goes on after an error, such as too many open files.
            let (stream, peer) = Listener::accept(&mut listener).await;
            if let Ok(stream) = stream.into_std() {
                thread.spawn(server.clone().converse(stream, peer, stopping.subscribe()));
            }
        }
    };
    tokio::select! {
        () = accept => {}
        () = stop => {}
    }
    drop(listener);
    stopping.send_replace(());
    drop(tokio::time::timeout(LAST_REQUESTS, stopping.closed()).await);
    Ok(())
}

fn start_thread() -> io::Result<Handle> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    let thread = std::thread::Builder::new().name("connections".into()).stack_size(limits::STACK_BYTES);
    thread.spawn(move || runtime.block_on(apps::close_idle_connections()))?;
    Ok(handle)
}

impl Server {
    async fn converse(self, stream: std::net::TcpStream, peer: SocketAddr, mut stopping: watch::Receiver<()>) {
        let Ok(stream) = TcpStream::from_std(stream) else { return };
        // Or each keystroke in a terminal would wait for the acknowledgement of the last.
        drop(stream.set_nodelay(true));
        let answer = service_fn(|request: Request<Incoming>| {
            let mut request = request.map(Body::new);
            request.extensions_mut().insert(ConnectInfo(peer));
            if let Some(host) = apps::AppHost::of(&self.portal, request.headers()) {
                return apps::serve(&self.portal, host, request).map(Ok::<_, Infallible>).boxed();
            }
            let page = self.main.spawn(self.pages.clone().oneshot(request));
            page.map(|page| page.unwrap_or_else(|_| Ok(StatusCode::INTERNAL_SERVER_ERROR.into_response()))).boxed()
        });
        let mut connection =
            std::pin::pin!(http1::Builder::new().serve_connection(TokioIo::new(stream), answer).with_upgrades());
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            _ = stopping.changed() => connection.as_mut().graceful_shutdown(),
        }
        drop(connection.await);
    }
}
