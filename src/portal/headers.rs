//! Reads a request's headers.

use std::net::IpAddr;

use axum::http::{HeaderMap, uri::Authority};

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub fn host(headers: &HeaderMap) -> Option<Authority> {
    header(headers, "host")?.parse().ok()
}

pub fn is_loopback(host: &Authority) -> bool {
    let name = host.host();
    name.eq_ignore_ascii_case("localhost")
        || name.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}
