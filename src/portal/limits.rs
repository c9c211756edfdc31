//! How often one caller may try a token, and write. Each replica counts for itself.

use std::time::Duration;

use axum::http::StatusCode;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter, clock::Clock};

use super::{
    Settings,
    headers::Source,
    problem::{Outcome, Problem},
};

pub struct Limits {
    sign_ins: DefaultKeyedRateLimiter<String>,
    writes: DefaultKeyedRateLimiter<String>,
}

fn take(limiter: &DefaultKeyedRateLimiter<String>, caller: &String, what: &str) -> Outcome<()> {
    limiter.check_key(caller).map_err(|refusal| {
        let seconds = refusal.wait_time_from(limiter.clock().now()).as_secs() + 1;

        let said = Problem::said(StatusCode::TOO_MANY_REQUESTS, |t| t.too_many_requests(&what, &caller, &seconds));
        Problem { retry_after: Some(seconds), ..said }
    })
}

impl Limits {
    pub fn new(settings: &Settings) -> Self {
        let limiter = |most| RateLimiter::keyed(Quota::per_minute(most));
        Self { sign_ins: limiter(settings.sign_ins_per_minute), writes: limiter(settings.writes_per_minute) }
    }

    /// Only a token that has been refused counts, so nobody can lock out others who share their address.
    pub async fn refusal(&self, Source(address): Source) -> Outcome<()> {
        let room = take(&self.sign_ins, &address.to_string(), "sign-ins");
        if room.is_err() {
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        room
    }

    pub fn write(&self, username: &str) -> Outcome<()> {
        take(&self.writes, &username.to_owned(), "changes")
    }

    pub fn sweep(&self) {
        self.sign_ins.retain_recent();
        self.writes.retain_recent();
    }
}
