//! Which headers pass between a visitor and an app. The app is a member's, and is trusted with nothing.

use axum::http::{
    HeaderMap, HeaderName, HeaderValue,
    header::{AUTHORIZATION, CONNECTION, CONTENT_SECURITY_POLICY, COOKIE, Entry, HOST, SET_COOKIE, UPGRADE},
    request::Parts,
};

use crate::portal::{
    auth::cookies,
    headers::{Source, header, origin},
};

const HOP_BY_HOP: [&str; 8] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
];
/// Where sign-in proxies put a person's token, and where anyone may write an address.
const NOT_FOR_APPS: [&str; 4] = ["x-forwarded-access-token", "x-auth-request-access-token", "forwarded", "x-real-ip"];

pub fn is_websocket(headers: &HeaderMap) -> bool {
    header(headers, "upgrade").is_some_and(|protocol| protocol.eq_ignore_ascii_case("websocket"))
}

/// No other upgrade passes: HTTP/2 inside one would not be filtered.
fn for_next_hop(headers: &mut HeaderMap, also: &[&str]) {
    let upgrades = is_websocket(headers);
    let named = |name: &HeaderName| {
        let lines = headers.get_all(CONNECTION).into_iter().filter_map(|line| line.to_str().ok());
        name != HOST
            && lines.flat_map(|line| line.split(',')).any(|item| item.trim().eq_ignore_ascii_case(name.as_str()))
    };
    let is_dropped =
        |name: &&HeaderName| HOP_BY_HOP.contains(&name.as_str()) || also.contains(&name.as_str()) || named(name);
    for name in headers.keys().filter(is_dropped).cloned().collect::<Vec<_>>() {
        headers.remove(name);
    }
    if upgrades {
        headers.insert(CONNECTION, HeaderValue::from_static("upgrade"));
        headers.insert(UPGRADE, HeaderValue::from_static("websocket"));
    }
}

/// Puts each line together again from the parts that `keep` returns of it.
fn edit_lines(headers: &mut HeaderMap, name: HeaderName, keep: impl Fn(Vec<&[u8]>) -> Vec<&[u8]>) {
    let Entry::Occupied(entry) = headers.entry(name) else { return };
    let (name, lines) = entry.remove_entry_mult();
    for line in lines.collect::<Vec<_>>() {
        let kept = keep(line.as_bytes().split(|&byte| byte == b';').map(<[u8]>::trim_ascii).collect());
        if let Some(line) = HeaderValue::from_bytes(&kept.join(&b"; "[..])).ok().filter(|line| !line.is_empty()) {
            headers.append(&name, line);
        }
    }
}

fn name_of(part: &[u8]) -> String {
    String::from_utf8_lossy(part.split(|&byte| byte == b'=').next().unwrap_or_default()).trim().to_ascii_lowercase()
}

fn is_private(pair: &[u8]) -> bool {
    // A cookie with no name is sent back as its value alone.
    let name = name_of(pair.strip_prefix(b"=").unwrap_or(pair));
    cookies::is_ours(&name) || name.contains("oauth2_proxy")
}

pub fn to_app(headers: &mut HeaderMap) {
    for_next_hop(headers, &NOT_FOR_APPS);
    edit_lines(headers, COOKIE, |pairs| pairs.into_iter().filter(|pair| !is_private(pair)).collect());
}

/// Tells the app how its visitor has come.
pub fn introduce(Parts { headers, extensions, .. }: &mut Parts) {
    let scheme = if origin(headers).starts_with("https") { "https" } else { "http" };
    headers.entry("x-forwarded-proto").or_insert(HeaderValue::from_static(scheme));
    let source = extensions.get().and_then(|Source(address)| address.to_string().try_into().ok());
    for (name, value) in [("x-forwarded-host", headers.get(HOST).cloned()), ("x-forwarded-for", source)] {
        value.and_then(|value| headers.insert(name, value));
    }
}

/// What the portal signs its visitors in to an app with.
#[derive(Default)]
pub struct Login {
    pub authorization: Option<HeaderValue>,
    /// As `NAME=VALUE`.
    pub cookie: Option<HeaderValue>,
}

impl Login {
    /// In place of the visitor's own.
    pub fn add_to(&self, headers: &mut HeaderMap) {
        if let Some(value) = &self.authorization {
            headers.insert(AUTHORIZATION, value.clone());
        }
        let Some(cookie) = self.cookie.as_ref().map(HeaderValue::as_bytes) else { return };
        let pairs = headers.get_all(COOKIE).into_iter().flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
        let others = pairs.map(<[u8]>::trim_ascii).filter(|pair| name_of(pair) != name_of(cookie));
        if let Ok(line) = HeaderValue::from_bytes(&others.chain([cookie]).collect::<Vec<_>>().join(&b"; "[..])) {
            headers.insert(COOKIE, line);
        }
    }
}

pub fn from_app(headers: &mut HeaderMap) {
    // One would clear the cookies of every host under the domain, and the other let a worker see tickets.
    for_next_hop(headers, &["clear-site-data", "service-worker-allowed"]);
    edit_lines(headers, SET_COOKIE, |parts| match parts.split_first() {
        Some((pair, attributes)) if !is_private(pair) => {
            [pair].into_iter().chain(attributes.iter().filter(|part| name_of(part) != "domain")).copied().collect()
        }
        _ => Vec::new(),
    });
    // A frame that the browser fills from its cache makes no request that could be refused.
    headers.append(CONTENT_SECURITY_POLICY, HeaderValue::from_static("frame-ancestors 'self'"));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(filter: fn(&mut HeaderMap), lines: &[&str]) -> Vec<String> {
        let pairs = lines.iter().map(|line| line.split_once(": ").unwrap());
        let mut headers: HeaderMap = pairs
            .map(|(name, value)| {
                (name.parse::<HeaderName>().unwrap(), HeaderValue::from_bytes(value.as_bytes()).unwrap())
            })
            .collect();
        filter(&mut headers);
        let mut left: Vec<_> = headers
            .iter()
            .map(|(name, value)| format!("{name}: {}", String::from_utf8_lossy(value.as_bytes())))
            .collect();
        left.sort();
        left
    }

    #[test]
    fn an_app_gets_its_own_cookies_and_nothing_that_signs_a_person_in() {
        let lines = [
            "cookie: __Host-gsp-app=1; _xsrf=陳; gsp-token-8088=2;__Host-gsp-session.1=3",
            "cookie: _oauth2_proxy_0=4",
            "x-forwarded-access-token: 5",
            "x-auth-request-access-token: 6",
            "connection: Upgrade, X-Private, host",
            "upgrade: h2c",
            "x-private: 7",
            "host: a",
        ];
        assert_eq!(after(to_app, &lines), ["cookie: _xsrf=陳", "host: a"]);
        assert_eq!(
            after(to_app, &["upgrade: WebSocket", "connection: keep-alive, Upgrade"]),
            ["connection: upgrade", "upgrade: websocket"]
        );
    }

    #[test]
    fn the_portals_login_replaces_the_visitors() {
        let add = |headers: &mut HeaderMap| {
            let [authorization, cookie] = ["token ours", "session=ours"].map(|it| Some(HeaderValue::from_static(it)));
            Login { authorization, cookie }.add_to(headers);
        };
        let lines = ["authorization: a", "authorization: b", "cookie: session=old; theme=dark", "cookie: c=d"];
        assert_eq!(after(add, &lines), ["authorization: token ours", "cookie: theme=dark; c=d; session=ours"]);
    }

    #[test]
    fn an_app_sets_no_cookie_of_ours_and_none_for_another_host() {
        let lines = [
            "set-cookie: domain=1; DOMAIN = .example.net; Path=/;domain=example.net",
            "set-cookie: __HOST-gsp-app=2; Secure",
            "set-cookie: =__Host-gsp-app=3",
            "clear-site-data: \"cookies\"",
            "service-worker-allowed: /",
        ];
        assert_eq!(
            after(from_app, &lines),
            ["content-security-policy: frame-ancestors 'self'", "set-cookie: domain=1; Path=/"]
        );
    }
}
