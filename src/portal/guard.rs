//! What every request passes: the checks of its host and origin, a time limit, and the headers of its answer.

use std::time::Duration;

use axum::{
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header::CONTENT_TYPE, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::{
    Shared,
    headers::{header, host, is_loopback},
    pages,
    problem::{Outcome, Problem},
};

/// An outside service may take 30 s to list its choices.
const LONGEST_REQUEST: Duration = Duration::from_secs(50);

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub async fn guard(State(portal): State<Shared>, request: Request, next: Next) -> Response {
    let (uri, headers) = (request.uri().clone(), request.headers().clone());
    let answer = async {
        check_origin(&portal.hosts, &request)?;
        // In a task of its own, so that a caller who hangs up cannot leave a Secret made without its Site.
        let handled = tokio::spawn(tokio::time::timeout(LONGEST_REQUEST, next.run(request))).await;
        let handled = handled.map_err(|_| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "an internal error"))?;
        handled.map_err(|_| Problem::new(StatusCode::GATEWAY_TIMEOUT, "the request took too long"))
    };
    let mut response = with_problem(answer.await.into_response()).await;
    if let Some(problem) = response.extensions().get::<Problem>().cloned() {
        if problem.status.is_server_error() {
            tracing::warn!(path = uri.path(), status = problem.status.as_u16(), problem.message);
        }
        if !uri.path().starts_with("/api/") {
            response = pages::explain(&problem, &uri, &headers);
        }
    }
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn check_origin(hosts: &[String], request: &Request) -> Outcome<()> {
    let headers = request.headers();
    // Another site's name that resolves to this address would otherwise count as our own origin.
    let is_ours =
        |host: &Authority| is_loopback(host) || hosts.iter().any(|ours| ours.eq_ignore_ascii_case(host.host()));
    let host = host(headers).filter(is_ours).ok_or_else(|| {
        Problem::new(
            StatusCode::MISDIRECTED_REQUEST,
            "the portal is not served under this name; an admin adds it with --host",
        )
    })?;
    // A request with neither header is not from a browser, and so carries nobody's cookie unasked.
    let is_own = match (header(headers, "sec-fetch-site"), headers.get("origin")) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => ["http", "https"].iter().any(|scheme| *origin == format!("{scheme}://{host}")),
        (None, None) => true,
    };
    if is_own || request.method().is_safe() {
        return Ok(());
    }
    Err(Problem::new(StatusCode::FORBIDDEN, "a page of another site may not send this request"))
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
