//! What every request passes: the checks of its host and origin, its sign-in, a time limit, and the headers of its answer.

use std::time::Duration;

use axum::{
    body::{Bytes, HttpBody},
    extract::{Request, State},
    http::{
        HeaderValue, Method, StatusCode,
        header::{CONTENT_TYPE, RETRY_AFTER},
        request::Parts,
    },
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::{
    LARGEST_BODY, Portal, Shared,
    auth::{self, SignedIn, streams::cut_body_off},
    headers::{header, host, is_same_origin},
    pages::{self, Frame},
    problem::{Outcome, Problem},
};
use crate::client::accounts::SIGN_INS;

/// An outside service may take 30 s to list its choices.
const LONGEST_REQUEST: Duration = Duration::from_secs(50);

pub const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", CONTENT_POLICY),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub async fn guard(State(portal): State<Shared>, request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    let (frame, is_page) = (Frame::of(&portal, &head), !head.uri.path().starts_with("/api/"));
    let (uri, mut cookies, mut handle, mut sent) = (head.uri.clone(), None, None, Bytes::new());
    let answer = async {
        check_origin(&portal, &head)?;

        // Kept, so that a form that is refused as a whole need not be typed again.
        let body = if is_page && head.method == Method::POST {
            let read = tokio::time::timeout(LONGEST_REQUEST, axum::body::to_bytes(body, LARGEST_BODY)).await;
            sent = read
                .ok()
                .and_then(Result::ok)
                .ok_or_else(|| Problem::said(StatusCode::PAYLOAD_TOO_LARGE, |t| t.form_is_over_512_kib().to_owned()))?;
            sent.clone().into()
        } else {
            body
        };
        // Those need no sign-in, or set the cookies themselves.
        if !["/sign-", "/assets/", "/.gsp/", SIGN_INS].iter().any(|start| uri.path().starts_with(start)) {
            cookies = Some(Box::pin(auth::resume(&portal, &mut head)).await?);
            handle = head.extensions.get::<SignedIn>().map(|signed_in| signed_in.handle.clone());
        }
        // In a task of its own, so that a caller who hangs up cannot leave a Secret made without its Site.
        let handled =
            tokio::spawn(tokio::time::timeout(LONGEST_REQUEST, next.run(Request::from_parts(head, body)))).await;
        let handled = handled.map_err(|_| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "an internal error"))?;
        handled.map_err(|_| Problem::said(StatusCode::GATEWAY_TIMEOUT, |t| t.the_request_took_too_long().to_owned()))
    };
    let mut response = with_problem(answer.await.into_response()).await;
    if let Some(problem) = response.extensions().get::<Problem>().cloned() {
        if problem.status.is_server_error() {
            tracing::warn!(path = uri.path(), status = problem.status.as_u16(), problem.message);
        }
        if is_page {
            response = pages::explain(&problem, &frame, &sent);
        }
        response.headers_mut().extend(problem.retry_after.map(|seconds| (RETRY_AFTER, seconds.into())));
    }
    if let Some(handle) = handle.filter(|_| response.body().size_hint().exact().is_none()) {
        response = response.map(|body| cut_body_off(body, handle.ends(portal)));
    }
    with_safe_headers((cookies, response).into_response())
}

pub fn with_safe_headers(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn check_origin(portal: &Portal, request: &Parts) -> Outcome<()> {
    // Another site's name that resolves to this address would otherwise count as our own origin.
    if !host(&request.headers).is_some_and(|host| portal.is_own(&host)) {
        let message = "the portal is not served under this name; an admin adds it with --host";
        return Err(Problem::new(StatusCode::MISDIRECTED_REQUEST, message));
    }
    if is_same_origin(&request.headers) || request.method.is_safe() {
        return Ok(());
    }
    Err(Problem::said(StatusCode::FORBIDDEN, |t| t.page_of_another_site().to_owned()))
}

/// axum's own refusals are plain text, or empty.
async fn with_problem(response: Response) -> Response {
    let is_plain =
        header(response.headers(), CONTENT_TYPE.as_str()).is_none_or(|type_| type_.starts_with("text/plain"));
    if !response.status().is_client_error() || !is_plain {
        return response;
    }
    let (head, body) = response.into_parts();
    let text = axum::body::to_bytes(body, 4096).await.unwrap_or_default();
    let message = if text.is_empty() { head.status.to_string() } else { String::from_utf8_lossy(&text).into_owned() };
    Problem::new(head.status, message).into_response()
}
