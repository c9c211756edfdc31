//! Sends a request to a pod.

use std::{
    io::{self, ErrorKind},
    pin::Pin,
    task::{Context, Poll},
    time::Duration,
};

use anyhow::Context as _;
use axum::{
    body::{Body, BodyDataStream, HttpBody},
    extract::Request,
    http::{Uri, request::Parts},
    response::Response,
};
use futures::StreamExt;
use hyper::{
    body::Incoming,
    rt::{Read, ReadBufCursor, Write},
};
use hyper_util::{
    client::legacy::{
        Client,
        connect::{Connected, Connection, HttpConnector},
    },
    rt::{TokioExecutor, TokioIo, TokioTimer},
};
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use tokio::{net::TcpStream, time::timeout};
use tower::util::MapResponse;

use super::route::Endpoint;
use crate::portal::server::LONGEST_SILENCE;

const CONNECTING: Duration = Duration::from_secs(5);
const LONGEST_IDLE: Duration = Duration::from_secs(30);
/// A visitor whose upload is refused must be heard out for a moment, or gets a reset in place of the answer.
const LINGER: Duration = Duration::from_secs(5);

type Stream = TokioIo<TcpStream>;
type HearingOut = MapResponse<HttpConnector, fn(Stream) -> HeardOut>;

pub struct Upstream {
    /// Only for what may be sent twice, since an app may close a kept connection just as it is used.
    kept: Client<HttpConnector, Body>,
    fresh: Client<HearingOut, Body>,
}

impl Default for Upstream {
    fn default() -> Self {
        let (mut connector, mut builder) = (HttpConnector::new(), Client::builder(TokioExecutor::new()));
        connector.set_nodelay(true);
        connector.set_connect_timeout(Some(CONNECTING));
        builder.pool_timer(TokioTimer::new()).pool_idle_timeout(LONGEST_IDLE);
        let kept = builder.pool_max_idle_per_host(64).build(connector.clone());
        Self {
            kept,
            fresh: builder.pool_max_idle_per_host(0).build(MapResponse::new(connector, HeardOut as fn(_) -> _)),
        }
    }
}

impl Upstream {
    pub async fn send(&self, endpoint: &Endpoint, mut head: Parts, body: Body) -> anyhow::Result<Response<Incoming>> {
        let mut parts = head.uri.into_parts();
        (parts.scheme, parts.authority) = (Some(http::uri::Scheme::HTTP), Some(endpoint.address.clone()));
        head.uri = Uri::from_parts(parts)?;
        if head.method.is_safe() && body.is_end_stream() {
            match self.kept.request(Request::from_parts(head.clone(), Body::empty())).await {
                Err(error) if !error.is_connect() => {}
                answer => return Ok(answer?),
            }
        }
        Ok(self.fresh.request(Request::from_parts(head, body)).await?)
    }
}

/// A laptop cannot reach pods, so it goes as `kubectl port-forward` does.
pub async fn send_from_outside(
    pods: Api<Pod>,
    endpoint: &Endpoint,
    request: Request,
) -> anyhow::Result<Response<Incoming>> {
    let port = endpoint.address.port_u16().unwrap_or_default();
    let mut forwarder = pods.portforward(&endpoint.pod, &[port]).await?;
    let stream = forwarder.take_stream(port).context("the port was not forwarded")?;
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(async move {
        drop(connection.with_upgrades().await);
        drop(forwarder.join().await);
    });
    Ok(sender.send_request(request).await?)
}

/// What is left of a visitor's upload.
struct Unread(Option<BodyDataStream>);

impl Drop for Unread {
    fn drop(&mut self) {
        if let Some((rest, runtime)) = self.0.take().zip(tokio::runtime::Handle::try_current().ok()) {
            runtime.spawn(timeout(LINGER, rest.all(|piece| std::future::ready(piece.is_ok()))));
        }
    }
}

/// The same body, which fails once it has been silent for too long.
pub fn upload(body: Body) -> Body {
    if body.is_end_stream() {
        return body;
    }
    Body::from_stream(futures::stream::unfold(Unread(Some(body.into_data_stream())), async |mut unread| {
        let piece = timeout(LONGEST_SILENCE, unread.0.as_mut()?.next()).await;
        Some((piece.unwrap_or_else(|silence| Some(Err(axum::Error::new(silence))))?, unread))
    }))
}

/// A connection whose writes are dropped once the app has hung up, so that an answer that it gave first is still read.
struct HeardOut(Stream);

impl Read for HeardOut {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: ReadBufCursor<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(context, into)
    }
}

impl Write for HeardOut {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(context, bytes).map(|written| match written {
            Err(error) if matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset) => Ok(bytes.len()),
            written => written,
        })
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(context)
    }
}

impl Connection for HeardOut {
    fn connected(&self) -> Connected {
        self.0.connected()
    }
}
