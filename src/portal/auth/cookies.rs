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

use crate::portal::headers::{host, is_loopback};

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

    fn name(&self, kind: &str) -> String {
        match &self.plain_suffix {
            Some(suffix) => format!("gsp-{kind}{suffix}"),
            None => format!("__Host-gsp-{kind}"),
        }
    }

    /// Each of ours, by its kind. An app's cookie beside them may hold any bytes.
    pub fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        let (prefix, suffix) = self.plain_suffix.as_deref().map_or(("__Host-gsp-", ""), |suffix| ("gsp-", suffix));
        let pairs = self.brought.iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
        pairs.filter_map(move |pair| {
            let (name, value) = str::from_utf8(pair).ok()?.trim_ascii().split_once('=')?;
            Some((name.strip_prefix(prefix)?.strip_suffix(suffix)?, value)).filter(|_| !value.is_empty())
        })
    }

    pub fn get(&self, kind: &str) -> Option<String> {
        self.all().find(|(its_kind, _)| *its_kind == kind).map(|(_, value)| value.to_owned())
    }

    /// It lasts until the browser is closed. An empty value removes it.
    pub fn with(self, kind: &str, value: &str) -> Self {
        self.with_for(kind, value, None)
    }

    pub fn with_for(mut self, kind: &str, value: &str, lifetime: Option<Duration>) -> Self {
        if !value.is_empty() || self.get(kind).is_some() {
            let mut cookie = self.attributed(self.name(kind), value.to_owned());
            cookie.set_max_age(if value.is_empty() { Some(Duration::ZERO) } else { lifetime });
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
    fn only_a_cookie_with_the_prefix_is_ours_whatever_stands_beside_it() {
        let line = HeaderValue::from_bytes("gsp-a=tossed; app=陳; __Host-gsp-a=1".as_bytes()).unwrap();
        let cookies = Cookies::of(&HeaderMap::from_iter([(COOKIE, line)]));
        assert_eq!(cookies.all().collect::<Vec<_>>(), [("a", "1")]);
        let changes: Vec<_> =
            cookies.with("a", "").with("b", "2").with("c", "").changes.iter().map(ToString::to_string).collect();
        let rest = "HttpOnly; SameSite=Lax; Secure; Path=/";
        assert_eq!(changes, [format!("__Host-gsp-a=; {rest}; Max-Age=0"), format!("__Host-gsp-b=2; {rest}")]);
    }
}
