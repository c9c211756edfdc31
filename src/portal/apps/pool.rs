//! Connections to apps. Each thread keeps its own, so that no request waits for another thread.

use std::{
    cell::RefCell,
    collections::HashMap,
    net::SocketAddr,
    time::{Duration, Instant},
};

use axum::{body::Body, extract::Request, response::Response};
use hyper::{
    body::Incoming,
    client::conn::http1::{SendRequest, handshake},
};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

/// Shorter than Node's and uvicorn's 5 s, so that no request meets a connection that the app is just closing.
const LONGEST_IDLE: Duration = Duration::from_secs(4);
const CONNECTING: Duration = Duration::from_secs(5);
const MOST_FOR_ONE_APP: usize = 64;

/// With when its last answer began. It is busy until that has ended, and is not cut off by being dropped.
type Connection = (Instant, SendRequest<Body>);

thread_local! {
    static POOL: RefCell<HashMap<SocketAddr, Vec<Connection>>> = RefCell::default();
}

pub async fn send(address: SocketAddr, mut request: Request) -> anyhow::Result<Response<Incoming>> {
    loop {
        let (mut sender, is_new) = match take(address) {
            Some(sender) => (sender, false),
            None => (Box::pin(connect(address)).await?, true),
        };
        match sender.try_send_request(request).await {
            Ok(answer) => {
                keep(address, sender);
                return Ok(answer);
            }
            // The app had closed it, and nothing has been sent.
            Err(mut failure) => {
                request = failure.take_message().filter(|_| !is_new).ok_or_else(|| failure.into_error())?;
            }
        }
    }
}

fn take(address: SocketAddr) -> Option<SendRequest<Body>> {
    POOL.with_borrow_mut(|pool| {
        let connections = pool.get_mut(&address)?;
        let place =
            connections.iter().rposition(|(since, sender)| sender.is_ready() && since.elapsed() < LONGEST_IDLE)?;
        Some(connections.remove(place).1)
    })
}

fn keep(address: SocketAddr, sender: SendRequest<Body>) {
    POOL.with_borrow_mut(|pool| {
        let connections = pool.entry(address).or_default();
        connections.drain(..connections.len().saturating_sub(MOST_FOR_ONE_APP - 1));
        connections.push((Instant::now(), sender));
    });
}

async fn connect(address: SocketAddr) -> anyhow::Result<SendRequest<Body>> {
    let stream = tokio::time::timeout(CONNECTING, TcpStream::connect(address)).await??;
    stream.set_nodelay(true)?;
    let (sender, connection) = handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection.with_upgrades());
    Ok(sender)
}

/// This thread's, for ever.
pub async fn close_idle_connections() {
    loop {
        tokio::time::sleep(LONGEST_IDLE).await;
        POOL.with_borrow_mut(|pool| {
            pool.retain(|_, connections| {
                connections.retain(|(since, _)| since.elapsed() < LONGEST_IDLE);
                !connections.is_empty()
            });
        });
    }
}
