//! Passes a request to an app and its answer back, a piece at a time.

use std::sync::Arc;

use anyhow::Context;
use axum::{
    body::{Body, HttpBody},
    extract::Request,
    http::{
        HeaderValue, Method, StatusCode, Version,
        header::{AUTHORIZATION, HOST},
    },
    response::Response,
};
use futures::{FutureExt, TryStreamExt};
use hyper::{body::Incoming, upgrade::OnUpgrade};
use hyper_util::rt::TokioIo;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, ResourceExt};
use tokio_util::io::InspectReader;

use super::{
    access::{self, Visitor},
    activity::{self, Frames},
    filter, pool,
    route::{Endpoint, Route},
};
use crate::{
    api::Site,
    portal::{
        Shared,
        headers::origin,
        problem::{Outcome, Problem},
    },
};

/// An answer up to this size fits the connection's buffer, so it cannot outlast a visitor's right to it.
const SMALL: u64 = 64 << 10;

pub async fn forward(
    portal: &Shared,
    site: &Arc<Site>,
    visitor: Visitor,
    route: &Route,
    request: Request,
) -> Outcome<Response> {
    let (mut head, body) = request.into_parts();
    let path = head.uri.path_and_query().filter(|_| head.method != Method::CONNECT).cloned();
    head.uri = path.ok_or_else(|| Problem::new(StatusCode::BAD_REQUEST, "the request has no path"))?.into();
    head.version = Version::HTTP_11;
    activity::of_request(&head).inspect(|sign| portal.apps.visits.note(site, sign));
    let socket = head.extensions.remove::<OnUpgrade>().filter(|_| filter::is_websocket(&head.headers));
    filter::to_app(&mut head.headers);
    let scheme = if origin(&head.headers).starts_with("https") { "https" } else { "http" };
    head.headers.entry("x-forwarded-proto").or_insert(HeaderValue::from_static(scheme));
    if let Some(host) = head.headers.get(HOST).cloned() {
        head.headers.insert("x-forwarded-host", host);
    }
    head.headers.extend(route.authorization.clone().map(|value| (AUTHORIZATION, value)));

    let mut right_ends = access::ends(portal.clone(), site.clone(), visitor).boxed();
    let answer = tokio::select! {
        biased;
        answer = send(portal, site, route.next(), Request::from_parts(head, body)) => answer,
        () = &mut right_ends => return Err(Problem::new(StatusCode::FORBIDDEN, "your access to this Site has ended")),
    };
    let mut answer = answer.map_err(|error| {
        portal.apps.routes.forget(site);
        Problem::new(StatusCode::BAD_GATEWAY, format!("the Site's app does not answer: {}", error.root_cause()))
    })?;
    filter::from_app(answer.headers_mut());
    if answer.status() == StatusCode::SWITCHING_PROTOCOLS {
        let socket = socket
            .ok_or_else(|| Problem::new(StatusCode::BAD_GATEWAY, "the Site's app has switched protocols unasked"))?;
        let joined = join(portal.clone(), site.clone(), socket, hyper::upgrade::on(&mut answer));
        tokio::spawn(futures::future::select(joined.boxed(), right_ends));
        return Ok(answer.map(|_| Body::empty()));
    }
    *answer.version_mut() = Version::HTTP_11;
    if answer.body().size_hint().exact().is_some_and(|size| size <= SMALL) {
        return Ok(answer.map(Body::new));
    }
    answer.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
    Ok(answer.map(|body| {
        Body::from_stream(access::cut_off(
            Body::new(body).into_data_stream().map_err(std::io::Error::other),
            right_ends,
        ))
    }))
}

async fn send(
    portal: &Shared,
    site: &Site,
    endpoint: &Endpoint,
    request: Request,
) -> anyhow::Result<Response<Incoming>> {
    if portal.private_key().is_some() {
        return Box::pin(send_from_outside(portal, site, endpoint, request)).await;
    }
    pool::send(endpoint.address, request).await
}

/// A laptop cannot reach pods, so it goes as `kubectl port-forward` does.
async fn send_from_outside(
    portal: &Shared,
    site: &Site,
    endpoint: &Endpoint,
    request: Request,
) -> anyhow::Result<Response<Incoming>> {
    let (pods, port) = (
        Api::<Pod>::namespaced(portal.patient.clone(), &site.namespace().unwrap_or_default()),
        endpoint.address.port(),
    );
    let mut forwarder = pods.portforward(&endpoint.pod, &[port]).await?;
    let stream = forwarder.take_stream(port).context("the port was not forwarded")?;
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(async move {
        drop(connection.with_upgrades().await);
        drop(forwarder.join().await);
    });
    Ok(sender.send_request(request).await?)
}

async fn join(portal: Shared, site: Arc<Site>, visitor: OnUpgrade, app: OnUpgrade) {
    let Ok((visitor, app)) = tokio::try_join!(visitor, app) else { return };
    let ((from_visitor, to_visitor), mut frames) = (tokio::io::split(TokioIo::new(visitor)), Frames::default());
    let heard =
        InspectReader::new(from_visitor, |bytes| frames.read(bytes, |sign| portal.apps.visits.note(&site, &sign)));
    drop(tokio::io::copy_bidirectional(&mut tokio::io::join(heard, to_visitor), &mut TokioIo::new(app)).await);
}
