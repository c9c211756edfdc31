//! Reads a request's headers.

use std::net::IpAddr;

use axum::http::{HeaderMap, Uri, request::Parts, uri::Authority};
use ipnet::IpNet;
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

pub fn is_gesture(headers: &HeaderMap) -> bool {
    header(headers, "sec-fetch-user") == Some("?1")
}

/// Of a request to the portal, whose pages write nothing unasked.
pub fn is_by_a_person(request: &Parts) -> bool {
    is_gesture(&request.headers) || !request.method.is_safe()
}

/// Where a request comes from.
#[derive(Clone, Copy)]
pub struct Source(pub IpAddr);

impl Source {
    /// Each proxy adds its own peer to `X-Forwarded-For`. What stands before the first stranger is the stranger's word.
    pub fn of(peer: IpAddr, headers: &HeaderMap, proxies: &[IpNet]) -> Self {
        let lines = headers.get_all("x-forwarded-for").into_iter().rev();
        let hops = lines.flat_map(|line| line.to_str().unwrap_or_default().rsplit(','));
        let mut source = peer.to_canonical();
        for hop in hops.map_while(|hop| hop.trim().parse::<IpAddr>().ok()) {
            if !proxies.iter().any(|network| network.contains(&source)) {
                break;
            }
            source = hop.to_canonical();
        }
        Self(source)
    }
}

/// The path and query, if they fit in the addresses and cookies of a sign-in.
pub fn portable_path(uri: &Uri) -> Option<&str> {
    const LONGEST: usize = 500;
    let path = uri.path_and_query().map_or("/", |path| path.as_str());
    (local_path(path) == path && escaped(path).len() <= LONGEST).then_some(path)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_listed_proxy_is_believed() {
        let source = |peer: &str, line: &str| {
            let headers = HeaderMap::from_iter([("x-forwarded-for".parse().unwrap(), line.parse().unwrap())]);
            Source::of(peer.parse().unwrap(), &headers, &["10.0.0.0/24".parse().unwrap()]).0.to_string()
        };
        assert_eq!(source("10.9.0.1", "192.0.2.1"), "10.9.0.1");
        assert_eq!(source("::ffff:10.0.0.1", "10.0.0.7, 192.0.2.1, 10.0.0.2"), "192.0.2.1");
        assert_eq!(source("10.0.0.1", "192.0.2.1, unknown"), "10.0.0.1");
    }
}
