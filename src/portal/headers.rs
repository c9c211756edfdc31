//! Reads a request's headers.

use std::net::IpAddr;

use axum::http::{HeaderMap, uri::Authority};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub fn host(headers: &HeaderMap) -> Option<Authority> {
    header(headers, "host")?.parse().ok()
}

/// Beyond the machine itself, the portal's cookies need HTTPS.
pub fn origin(headers: &HeaderMap) -> String {
    let scheme =
        |host: &Authority| if is_loopback(host) || host.host().ends_with(".localhost") { "http" } else { "https" };
    host(headers).map(|host| format!("{}://{host}", scheme(&host))).unwrap_or_default()
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = header(headers, "authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token)
}

/// A request with neither header is not from a browser, and so carries nobody's cookie unasked.
pub fn is_same_origin(headers: &HeaderMap) -> bool {
    match (header(headers, "sec-fetch-site"), headers.get("origin")) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => host(headers)
            .is_some_and(|host| ["http", "https"].iter().any(|scheme| *origin == format!("{scheme}://{host}"))),
        (None, None) => true,
    }
}

/// `/` for one that would lead to another site.
pub fn local_path(path: &str) -> &str {
    let is_local = path.starts_with('/')
        && !path.starts_with("//")
        && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_local { path } else { "/" }
}

pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

pub fn is_loopback(host: &Authority) -> bool {
    let name = host.host();
    name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
