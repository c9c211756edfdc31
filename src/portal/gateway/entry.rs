//! How a sign-in at the portal reaches an app's host. The app's cookie names that sign-in and one Site, and holds no token.

use axum::{
    extract::Query,
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use k8s_openapi::jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::{AppHost, activity::Sign};
use crate::core::api::Site;
use crate::portal::{
    Portal,
    auth::{
        Handle, SignedIn,
        cookies::Cookies,
        seal::{Sealed, in_a_while, now},
    },
    guard::with_safe_headers,
    headers::{escaped, local_path, portable_path},
    pages::aside,
    problem::{Outcome, Problem},
    words::Locale,
};
use crate::service::random_text;

pub const ENTER: &str = "/.gsp/enter";
/// An app's tab opens this in another, to sign in again.
pub const AGAIN: &str = "/.gsp/again";
pub const SIGNED_IN: &str = "/.gsp/signed-in";
const NONCE: &str = "nonce";

#[derive(Serialize, Deserialize)]
pub struct Pass {
    pub sign_in: Handle,
    pub site_uid: Option<String>,
    /// In seconds from 1970.
    pub given_at: i64,
}

impl Sealed for Pass {
    const KIND: &str = "app";
}

/// It travels in an address, so it is good only in the browser that asked for it.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pass: Pass,
    nonce: String,
    to: String,
}

impl Sealed for Ticket {
    const KIND: &str = "ticket";
}

impl Ticket {
    /// The path on the app's host.
    pub fn path(
        portal: &Portal,
        SignedIn { handle, sign_in }: &SignedIn,
        site: &Site,
        nonce: String,
        to: String,
    ) -> String {
        let sign_in = Handle { id: handle.id.clone(), secret: sign_in.pass.clone() };
        let pass = Pass { sign_in, site_uid: site.metadata.uid.clone(), given_at: now() };
        let sealed = portal.auth.sealer.seal(&Self { pass, nonce, to }, in_a_while(SignedDuration::from_mins(1)));
        format!("{ENTER}?ticket={}", escaped(&sealed))
    }
}

pub fn begin(portal: &Portal, host: &AppHost, request: &Parts) -> Outcome<Response> {
    let cookies = Cookies::of(&request.headers);
    // Another tab may be on its way with the same one.
    let nonce = cookies
        .get(NONCE)
        .filter(|nonce| nonce.len() == 32 && nonce.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        .unwrap_or_else(|| random_text(32));
    let again = request.uri.path() == AGAIN;
    let to = if again { Some(SIGNED_IN) } else { portable_path(&request.uri) };
    let url = format!(
        "{}/open?app={}&local={}&nonce={nonce}&to={}{}",
        host.portal_origin(portal)?,
        host.label(),
        host.is_local(),
        escaped(to.unwrap_or(aside::RESUME)),
        if again { "&again=true" } else { "" }
    );
    let onward = match to {
        Some(_) => Redirect::to(&url).into_response(),
        None => aside::park(Locale::of(&request.headers), &url),
    };
    Ok(with_safe_headers((cookies.with(NONCE, &nonce), onward).into_response()))
}

pub fn enter(portal: &Portal, site: &Site, request: &Parts) -> Outcome<Response> {
    #[derive(Deserialize)]
    struct Given {
        ticket: String,
    }
    let cookies = Cookies::of(&request.headers);
    let given = Query::<Given>::try_from_uri(&request.uri)
        .map_err(|_| Problem::said(StatusCode::FORBIDDEN, |t| t.this_link_has_expired().to_owned()))?;
    let is_good = |it: &Ticket| it.pass.site_uid == site.metadata.uid && cookies.get(NONCE).as_ref() == Some(&it.nonce);
    let Some(Ticket { mut pass, to, .. }) = portal.auth.sealer.open(&given.ticket).filter(is_good) else {
        // Never a page at the ticket's address, which the app's own pages could read from the history.
        return Ok(with_safe_headers(Redirect::to(ENTER).into_response()));
    };
    portal.apps.visits.note(site, &Sign::Gesture, true);
    // That time decides which pod is theirs.
    let before = cookies.get(Pass::KIND).and_then(|sealed| portal.auth.sealer.open::<Pass>(&sealed));
    pass.given_at =
        before.filter(|it| it.sign_in.secret == pass.sign_in.secret).map_or(pass.given_at, |it| it.given_at);
    let pass = portal.auth.sealer.seal(&pass, i64::MAX);
    Ok(with_safe_headers((cookies.with(Pass::KIND, &pass), Redirect::to(local_path(&to))).into_response()))
}

/// Whether a service worker with this script could control the address that a ticket comes to, and so use it as its visitor.
pub fn would_see_tickets(script: &str) -> bool {
    ENTER.starts_with(script.rsplit_once('/').map_or("", |(folder, _)| &script[..=folder.len()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worker_is_allowed_in_any_folder_but_those_above_the_portals_paths() {
        let scripts = ["/worker.js", "/.gsp/worker.js", "", "/static/worker.js", "/.g/worker.js"];
        assert_eq!(scripts.map(would_see_tickets), [true, true, true, false, false]);
    }
}
