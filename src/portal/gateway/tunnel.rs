//! Joins a caller's WebSocket to one into a pod, for as long as they may be there.

use std::{sync::Arc, time::Duration};

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
};
use futures::{Sink, SinkExt, Stream, StreamExt};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use k8s_openapi::api::authentication::v1::UserInfo;
use tokio::time::{Instant, interval_at, timeout};
use tokio_tungstenite::tungstenite::{
    self, Bytes, Message,
    handshake::derive_accept_key,
    protocol::{CloseFrame, Role, WebSocketConfig, frame::coding::CloseCode},
};

use super::{
    access::may_not_change,
    activity::{Sign, Traffic},
    filter::is_websocket,
};
use crate::client::tunnel::{BETWEEN_PINGS, PROTOCOL, STDIN, Socket};
use crate::core::api::Site;
use crate::portal::{
    Shared,
    auth::{Handle, SignedIn},
    headers::is_same_origin,
    problem::{Outcome, Problem},
};

const LARGEST_MESSAGE: usize = 1 << 20;
/// For the last words to a peer.
const PARTING: Duration = Duration::from_secs(5);

pub struct Tunnel {
    portal: Shared,
    upgrade: OnUpgrade,
    accept_key: String,
    sign_in: Option<Handle>,
}

impl FromRequestParts<Shared> for Tunnel {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, portal: &Shared) -> Outcome<Self> {
        // Any page may open a WebSocket, and the browser adds its cookies. A member's own app is such a page.
        if !is_same_origin(&request.headers) {
            return Err(Problem::said(StatusCode::FORBIDDEN, |t| t.page_of_another_site().to_owned()));
        }
        let key = request.headers.get("sec-websocket-key").filter(|_| is_websocket(&request.headers));
        let (upgrade, key) = request.extensions.remove::<OnUpgrade>().zip(key).ok_or_else(|| {
            Problem::new(
                StatusCode::UPGRADE_REQUIRED,
                "this needs a WebSocket; a proxy before the portal must pass those on",
            )
        })?;
        let sign_in = request.extensions.get::<SignedIn>().map(|it| it.handle.clone());
        Ok(Self { portal: portal.clone(), upgrade, accept_key: derive_accept_key(key.as_bytes()), sign_in })
    }
}

/// Until `from` ends. It pings `to`, so that no proxy takes a silent connection for a dead one.
async fn pass(
    from: &mut (impl Stream<Item = tungstenite::Result<Message>> + Unpin),
    to: &mut (impl Sink<Message> + Unpin),
    mut note: impl FnMut(&[u8]),
) -> Result<(), ()> {
    let mut pings = interval_at(Instant::now() + BETWEEN_PINGS, BETWEEN_PINGS);
    loop {
        let message = tokio::select! {
            message = from.next() => match message {
                Some(Ok(Message::Binary(bytes))) => {
                    note(&bytes);
                    Message::Binary(bytes)
                }
                Some(Ok(Message::Close(_)) | Err(_)) | None => return Ok(()),
                Some(Ok(_)) => continue,
            },
            _ = pings.tick() => Message::Ping(Bytes::new()),
        };
        to.send(message).await.map_err(drop)?;
    }
}

impl Tunnel {
    pub fn open(self, user: UserInfo, site: Site, pod: Socket, is_terminal: bool) -> Response {
        let headers = [
            ("connection", "upgrade"),
            ("upgrade", "websocket"),
            ("sec-websocket-protocol", PROTOCOL),
            ("sec-websocket-accept", &self.accept_key),
        ];
        let answer = (StatusCode::SWITCHING_PROTOCOLS, headers).into_response();
        tokio::spawn(self.join(user, Arc::new(site), pod, is_terminal));
        answer
    }

    async fn join(self, user: UserInfo, site: Arc<Site>, pod: Socket, is_terminal: bool) {
        let Self { portal, upgrade, sign_in, .. } = self;
        let Ok(upgraded) = upgrade.await else { return };
        let limits =
            WebSocketConfig::default().max_message_size(Some(LARGEST_MESSAGE)).max_frame_size(Some(LARGEST_MESSAGE));
        let caller = Socket::from_raw_socket(TokioIo::new(upgraded), Role::Server, Some(limits)).await;
        let ((mut to_caller, mut from_caller), (mut to_pod, mut from_pod)) = (caller.split(), pod.split());
        let note = |sign: Option<Sign>| {
            if sign.is_some_and(|sign| portal.apps.visits.note(&site, &sign, false)) {
                sign_in.as_ref().inspect(|handle| portal.auth.note_use(handle));
            }
        };
        let (mut sent, mut received) = (Traffic::default(), Traffic::default());
        let up = async {
            let judge = |bytes: &[u8]| {
                let said = (bytes.first() == Some(&STDIN))
                    .then(|| if is_terminal { Sign::Gesture } else { Sign::of_message(bytes) });
                note(sent.add(bytes.len(), Instant::now()).or(said));
            };
            // What the pod said before it stopped listening must still arrive.
            if pass(&mut from_caller, &mut to_pod, judge).await.is_err() {
                while let Some(Ok(_)) = from_caller.next().await {}
            }
        };
        let reason = tokio::select! {
            () = up => "",
            _ = pass(&mut from_pod, &mut to_caller, |bytes| note(received.add(bytes.len(), Instant::now()))) => "",
            () = may_not_change(portal.clone(), user, site.clone(), sign_in.clone()) => "your access to this Site has ended",
        };
        let part = async {
            drop(
                to_caller
                    .send(Message::Close(Some(CloseFrame { code: CloseCode::Normal, reason: reason.into() })))
                    .await,
            );
            // Closing with input unread would reset the connection, and lose the last of the output.
            while let Some(Ok(_)) = from_caller.next().await {}
        };
        drop(tokio::join!(timeout(PARTING, to_pod.close()), timeout(PARTING, part)));
    }
}
