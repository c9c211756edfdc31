//! How a sign-in at the portal reaches an app's host. The app's cookie names a person and one Site, and holds no token.

use axum::{
    extract::Query,
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use k8s_openapi::api::authentication::v1::UserInfo;
use serde::{Deserialize, Serialize};

use super::AppHost;
use crate::{
    api::Site,
    portal::{
        Portal,
        cookies::Cookies,
        guard::with_safe_headers,
        headers::{escaped, local_path},
        problem::{Outcome, Problem},
        random_text,
        seal::{Sealed, in_a_while},
    },
};

pub const ENTER: &str = "/.gsp/enter";
pub const LEAVE: &str = "/.gsp/leave";
const NONCE: &str = "nonce";

#[derive(Serialize, Deserialize)]
pub struct Pass {
    /// As JSON, which is the key to what they may do.
    pub user: String,
    pub site_uid: Option<String>,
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
    pub fn path(portal: &Portal, user: &UserInfo, site: &Site, nonce: String, to: String) -> String {
        let pass = Pass { user: serde_json::json!(user).to_string(), site_uid: site.metadata.uid.clone() };
        let sealed =
            portal.sealer.seal(&Self { pass, nonce, to }, in_a_while(k8s_openapi::jiff::SignedDuration::from_mins(1)));
        format!("{ENTER}?ticket={}", escaped(&sealed))
    }
}

/// What signing out has yet to visit: the apps that this browser has opened, and then the provider.
#[derive(Default, Serialize, Deserialize)]
pub struct Farewell {
    pub apps: Vec<String>,
    pub last: Option<String>,
}

impl Sealed for Farewell {
    const KIND: &str = "opened";
}

fn to_portal(portal: &Portal, host: &AppHost, cookies: Cookies, path: &str) -> Outcome<Response> {
    let origin = match (host.is_local(), portal.private_key()) {
        (true, Some(_)) => Some(format!("http://{}", portal.address)),
        (true, None) => Some(format!("http://localhost:{}", host.port.unwrap_or(80))),
        (false, _) => portal.url(),
    };
    let origin = origin
        .ok_or_else(|| Problem::new(StatusCode::SERVICE_UNAVAILABLE, "GspPlatform/default has no spec.portal.url"))?;
    Ok(with_safe_headers((cookies, Redirect::to(&format!("{origin}{path}"))).into_response()))
}

pub fn begin(portal: &Portal, host: &AppHost, request: &Parts) -> Outcome<Response> {
    let cookies = Cookies::of(&request.headers);
    // Another tab may be on its way with the same one.
    let nonce = cookies
        .get(NONCE)
        .filter(|nonce| nonce.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        .unwrap_or_else(|| random_text(32));
    let to = escaped(request.uri.path_and_query().map_or("/", |path| path.as_str()));
    let path = format!("/open?app={}&local={}&nonce={nonce}&to={to}", host.label(), host.is_local());
    to_portal(portal, host, cookies.with(NONCE, &nonce), &path)
}

pub fn enter(portal: &Portal, site: &Site, request: &Parts) -> Outcome<Response> {
    #[derive(Deserialize)]
    struct Given {
        ticket: String,
    }
    let cookies = Cookies::of(&request.headers);
    let refusal =
        "this link has expired, or the browser keeps no cookies for this address; press Open in the portal again";
    let given = Query::<Given>::try_from_uri(&request.uri).map_err(|_| Problem::new(StatusCode::FORBIDDEN, refusal))?;
    let is_good =
        |(it, _): &(Ticket, _)| it.pass.site_uid == site.metadata.uid && cookies.get(NONCE).as_ref() == Some(&it.nonce);
    let Some((Ticket { pass, to, .. }, _)) = portal.sealer.open::<Ticket>(&given.ticket).filter(is_good) else {
        // Never a page at the ticket's address, which the app's own pages could read from the history.
        return Ok(with_safe_headers(Redirect::to(ENTER).into_response()));
    };
    let pass = portal.sealer.seal(&pass, in_a_while(portal.settings.session_lifetime));
    Ok(with_safe_headers((cookies.with(Pass::KIND, &pass), Redirect::to(local_path(&to))).into_response()))
}

pub fn leave(portal: &Portal, host: &AppHost, request: &Parts) -> Outcome<Response> {
    to_portal(portal, host, Cookies::of(&request.headers).with(Pass::KIND, "").with(NONCE, ""), "/sign-out/next")
}
