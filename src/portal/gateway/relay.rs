//! Passes a request to an app and its answer back, a piece at a time.

use std::sync::Arc;

use axum::{
    body::{Body, HttpBody},
    extract::Request,
    http::{HeaderValue, Method, StatusCode, Version},
    response::Response,
};
use futures::FutureExt;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use kube::{Api, ResourceExt};
use tokio_util::io::InspectReader;

use super::{
    access::{self, Visitor},
    activity::{self, Frames, Sign},
    filter,
    route::Route,
    tab, upstream,
};
use crate::core::api::Site;
use crate::portal::{
    Shared,
    auth::{cookies::Cookies, streams::cut_body_off},
    problem::{Outcome, Problem},
};

/// An answer up to this size fits the connection's buffer, so it cannot outlast a visitor's right to it.
const SMALL: u64 = 64 << 10;

pub struct Visit {
    pub portal: Shared,
    pub site: Arc<Site>,
    pub visitor: Visitor,
}

impl Visit {
    fn note(&self, sign: &Sign) {
        if self.portal.apps.visits.note(&self.site, sign, self.visitor.pass.is_some()) {
            self.visitor.sign_in().inspect(|handle| self.portal.auth.note_use(handle));
        }
    }

    pub async fn forward(self, route: &Route, cookies: Cookies, request: Request) -> Outcome<Response> {
        let (Self { portal, site, visitor }, (mut head, body)) = (&self, request.into_parts());
        let path = head.uri.path_and_query().filter(|_| head.method != Method::CONNECT).cloned();
        head.uri = path.ok_or_else(|| Problem::new(StatusCode::BAD_REQUEST, "the request has no path"))?.into();
        head.version = Version::HTTP_11;
        let by_traffic = !tab::reports_use(&cookies);
        activity::of_request(&head).filter(|sign| by_traffic || *sign == Sign::Gesture).inspect(|sign| self.note(sign));
        let socket = head.extensions.remove::<OnUpgrade>().filter(|_| filter::is_websocket(&head.headers));
        let is_page = tab::expect_page(&mut head);
        filter::to_app(&mut head.headers);
        filter::introduce(&mut head);
        route.login.add_to(&mut head.headers);

        let endpoint = route.endpoint_of(visitor);
        let send = async {
            if portal.private_key().is_none() {
                return portal.apps.upstream.send(endpoint, head, body).await;
            }
            let pods = Api::namespaced(portal.service.patient.clone(), &site.namespace().unwrap_or_default());
            Box::pin(upstream::send_from_outside(pods, endpoint, Request::from_parts(head, body))).await
        };
        let mut right_ends = access::ends(portal.clone(), site.clone(), visitor.clone()).boxed();
        let answer = tokio::select! {
            biased;
            answer = send => answer,
            () = &mut right_ends => return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "your access to this Site has ended")),
        };
        let mut answer = answer.map_err(|error| {
            portal.apps.routes.forget(site);
            Problem::new(StatusCode::BAD_GATEWAY, format!("the Site's app does not answer: {}", error.root_cause()))
        })?;
        filter::from_app(answer.headers_mut());
        if answer.status() == StatusCode::SWITCHING_PROTOCOLS {
            let unasked = || Problem::new(StatusCode::BAD_GATEWAY, "the Site's app has switched protocols unasked");
            let joined = self.join(socket.ok_or_else(unasked)?, hyper::upgrade::on(&mut answer), by_traffic);
            tokio::spawn(futures::future::select(joined.boxed(), right_ends));
            return Ok(answer.map(|_| Body::empty()));
        }
        *answer.version_mut() = Version::HTTP_11;
        let mut answer = answer.map(Body::new);
        if answer.body().size_hint().exact().is_none_or(|size| size > SMALL) {
            answer.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
            answer = answer.map(|body| cut_body_off(body, right_ends));
        }
        Ok(if is_page { tab::with_script(answer, cookies) } else { answer })
    }

    async fn join(self, visitor: OnUpgrade, app: OnUpgrade, by_traffic: bool) {
        let Ok((visitor, app)) = tokio::try_join!(visitor, app) else { return };
        let ((from_visitor, to_visitor), mut frames) = (tokio::io::split(TokioIo::new(visitor)), Frames::default());
        let heard = InspectReader::new(from_visitor, |bytes| {
            if by_traffic {
                frames.read(bytes, |sign| self.note(&sign));
            }
        });
        drop(tokio::io::copy_bidirectional(&mut tokio::io::join(heard, to_visitor), &mut TokioIo::new(app)).await);
    }
}
