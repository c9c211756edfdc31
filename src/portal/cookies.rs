//! The portal's own cookies. Their prefix keeps any other host under the same domain from setting them.

use std::convert::Infallible;

use axum::{
    extract::FromRequestParts,
    http::{
        HeaderMap, HeaderValue,
        header::{COOKIE, SET_COOKIE},
        request::Parts,
    },
    response::{IntoResponseParts, ResponseParts},
};
use cookie::{Cookie, SameSite, time::Duration};

use super::headers::{host, is_loopback};

/// Browsers drop a cookie of over 4096 bytes without a word, so a longer value is stored in parts.
const PART_BYTES: usize = 3600;

/// Those that a request has brought, and the changes that its answer makes.
pub struct Cookies {
    brought: Vec<HeaderValue>,
    /// On loopback, where browsers share cookies among ports, and not all take a secure one.
    plain_suffix: Option<String>,
    changes: Vec<Cookie<'static>>,
}

pub fn is_ours(name: &str) -> bool {
    let name = name.trim().to_ascii_lowercase();
    name.starts_with("__host-gsp-") || name.starts_with("gsp-")
}

impl Cookies {
    pub fn of(headers: &HeaderMap) -> Self {
        let suffix =
            |host: axum::http::uri::Authority| host.port_u16().map(|port| format!("-{port}")).unwrap_or_default();
        let plain_suffix = host(headers).filter(is_loopback).map(suffix);
        Self { brought: headers.get_all(COOKIE).iter().cloned().collect(), plain_suffix, changes: Vec::new() }
    }

    fn name(&self, kind: &str, part: usize) -> String {
        let part = if part == 0 { String::new() } else { format!(".{part}") };
        match &self.plain_suffix {
            Some(suffix) => format!("gsp-{kind}{suffix}{part}"),
            None => format!("__Host-gsp-{kind}{part}"),
        }
    }

    /// An app's cookie beside it may hold any bytes.
    fn part(&self, kind: &str, part: usize) -> Option<&str> {
        let (name, pairs) =
            (self.name(kind, part), self.brought.iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b';')));
        pairs
            .filter_map(|pair| str::from_utf8(pair).ok())
            .find_map(|pair| pair.trim_ascii().strip_prefix(&name)?.strip_prefix('='))
    }

    pub fn get(&self, kind: &str) -> Option<String> {
        Some((0..).map_while(|part| self.part(kind, part)).collect::<String>()).filter(|value| !value.is_empty())
    }

    /// It lasts until the browser is closed. An empty value removes it.
    pub fn with(self, kind: &str, value: &str) -> Self {
        self.with_for(kind, value, None)
    }

    pub fn with_for(mut self, kind: &str, value: &str, lifetime: Option<Duration>) -> Self {
        let mut parts: Vec<_> =
            value.as_bytes().chunks(PART_BYTES).map(|part| String::from_utf8_lossy(part).into_owned()).collect();
        while self.part(kind, parts.len()).is_some() {
            parts.push(String::new());
        }
        for (number, part) in parts.into_iter().enumerate() {
            let lifetime = if part.is_empty() { Some(Duration::ZERO) } else { lifetime };
            let mut cookie = self.attributed(self.name(kind, number), part);
            cookie.set_max_age(lifetime);
            self.changes.push(cookie);
        }
        self
    }

    /// For a preference, which is worth no guard.
    pub fn with_lasting(mut self, name: &str, value: &str) -> Self {
        let mut cookie = self.attributed(name.to_owned(), value.to_owned());
        cookie.make_permanent();
        self.changes.push(cookie);
        self
    }

    fn attributed(&self, name: String, value: String) -> Cookie<'static> {
        Cookie::build((name, value))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.plain_suffix.is_none())
            .build()
    }
}

impl IntoResponseParts for Cookies {
    type Error = Infallible;

    fn into_response_parts(self, mut response: ResponseParts) -> Result<ResponseParts, Infallible> {
        for line in self.changes.iter().filter_map(|cookie| HeaderValue::try_from(cookie.to_string()).ok()) {
            response.headers_mut().append(SET_COOKIE, line);
        }
        Ok(response)
    }
}

impl<S: Sync> FromRequestParts<S> for Cookies {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::of(&request.headers))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_value_comes_back_whole_and_a_shorter_one_leaves_none_of_it() {
        let brought = |line: &str| {
            Cookies::of(&HeaderMap::from_iter([(COOKIE, HeaderValue::from_bytes(line.as_bytes()).unwrap())]))
        };
        let long = "x".repeat(PART_BYTES) + "yz";
        let pairs: Vec<_> =
            brought("").with("a", &long).changes.iter().map(|cookie| cookie.stripped().to_string()).collect();
        let next = brought(&format!("gsp-a=tossed; app=陳; {}", pairs.join("; ")));
        assert_eq!(next.get("a"), Some(long));
        let changes: Vec<_> = next.with("a", "b").changes.iter().map(ToString::to_string).collect();
        let rest = "HttpOnly; SameSite=Lax; Secure; Path=/";
        assert_eq!(changes, [format!("__Host-gsp-a=b; {rest}"), format!("__Host-gsp-a.1=; {rest}; Max-Age=0")]);
    }
}
