//! How often one caller may sign in, and write. Each replica counts for itself.

use std::net::{IpAddr, SocketAddr};

use axum::{
    extract::{ConnectInfo, FromRequestParts},
    http::{Extensions, HeaderMap, StatusCode, request::Parts},
};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter, clock::Clock};

use super::{
    Settings, Shared,
    problem::{Outcome, Problem},
};

pub struct Limits {
    sign_ins: DefaultKeyedRateLimiter<String>,
    writes: DefaultKeyedRateLimiter<String>,
}

/// A handler that takes this counts as a try at signing in.
pub struct SignInTry;

fn take(limiter: &DefaultKeyedRateLimiter<String>, caller: &String, what: &str) -> Outcome<()> {
    limiter.check_key(caller).map_err(|refusal| {
        let seconds = refusal.wait_time_from(limiter.clock().now()).as_secs() + 1;
        let message = format!("too many {what} from {caller}; try again in {seconds} s");
        Problem {
            retry_after: Some(seconds),
            ..Problem::said(StatusCode::TOO_MANY_REQUESTS, message, format!("操作太頻繁，請在 {seconds} 秒後再試。"))
        }
    })
}

/// The last entry is the one that the Ingress has added. The caller can write any before it.
fn address(headers: &HeaderMap, extensions: &Extensions) -> Option<IpAddr> {
    let last = headers.get_all("x-forwarded-for").iter().next_back();
    let forwarded = last.and_then(|line| line.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
    forwarded.or_else(|| Some(extensions.get::<ConnectInfo<SocketAddr>>()?.ip()))
}

impl Limits {
    pub fn new(settings: &Settings) -> Self {
        let limiter = |most| RateLimiter::keyed(Quota::per_minute(most));
        Self { sign_ins: limiter(settings.sign_ins_per_minute), writes: limiter(settings.writes_per_minute) }
    }

    pub fn sign_in(&self, request: &Parts) -> Outcome<()> {
        let address = address(&request.headers, &request.extensions).map(|address| address.to_string());
        take(&self.sign_ins, &address.unwrap_or_default(), "sign-ins")
    }

    pub fn write(&self, username: &str) -> Outcome<()> {
        take(&self.writes, &username.to_owned(), "changes")
    }

    pub fn sweep(&self) {
        self.sign_ins.retain_recent();
        self.writes.retain_recent();
    }
}

impl FromRequestParts<Shared> for SignInTry {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, portal: &Shared) -> Outcome<Self> {
        portal.limits.sign_in(request).map(|()| Self)
    }
}
