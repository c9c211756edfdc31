//! Signing out: of the portal, then of each app that this browser has opened, and last of the provider or the proxy.

use axum::{
    extract::State,
    http::HeaderMap,
    response::{IntoResponse, Redirect, Response},
};

use super::layout::Frame;
use crate::portal::{
    Portal, Shared,
    apps::{Farewell, LEAVE},
    caller::{PASTED, header_token},
    cookies::Cookies,
    headers::origin,
    oidc::Session,
    seal::{Sealed, in_a_while},
};

/// Their addresses must fit a cookie.
const MOST_APPS: usize = 16;

fn farewell(portal: &Portal, cookies: &Cookies) -> Farewell {
    cookies
        .get(Farewell::KIND)
        .and_then(|sealed| portal.sealer.open(&sealed))
        .map(|(farewell, _)| farewell)
        .unwrap_or_default()
}

fn keep(portal: &Portal, cookies: Cookies, farewell: &Farewell) -> Cookies {
    cookies.with(Farewell::KIND, &portal.sealer.seal(farewell, in_a_while(portal.settings.session_lifetime)))
}

pub fn remember_app(portal: &Portal, cookies: Cookies, origin: &str) -> Cookies {
    let others = farewell(portal, &cookies).apps.into_iter().filter(|other| other != origin);
    keep(
        portal,
        cookies,
        &Farewell { apps: [origin.to_owned()].into_iter().chain(others).take(MOST_APPS).collect(), last: None },
    )
}

pub async fn begin(State(portal): State<Shared>, frame: Frame, headers: HeaderMap) -> Response {
    let cookies = Cookies::of(&headers);
    let session = cookies.get(Session::KIND).and_then(|sealed| portal.sealer.open::<Session>(&sealed));
    let last = match portal.provider.as_ref().zip(session) {
        Some((provider, (session, _))) => provider.sign_out_url(&origin(&headers), &session).await,
        None => portal.settings.sign_out_url.clone().filter(|_| header_token(&headers).is_some()),
    };
    let farewell = Farewell { last: last.or_else(|| Some("/sign-in".to_owned())), ..farewell(&portal, &cookies) };
    next(&portal, &frame, cookies.with(PASTED, "").with(Session::KIND, ""), farewell)
}

pub async fn go_on(State(portal): State<Shared>, frame: Frame, cookies: Cookies) -> Response {
    match farewell(&portal, &cookies) {
        // An app can send a visitor here, and must not make the portal forget the others.
        Farewell { last: None, .. } => Redirect::to("/").into_response(),
        farewell => next(&portal, &frame, cookies, farewell),
    }
}

fn next(portal: &Portal, frame: &Frame, cookies: Cookies, mut farewell: Farewell) -> Response {
    let title = frame.locale.say("Signing out", "正在登出");
    match (farewell.apps.pop(), farewell.last.as_deref()) {
        (Some(app), _) => {
            (keep(portal, cookies, &farewell), frame.onward(title, &format!("{app}{LEAVE}"))).into_response()
        }
        (None, Some("/sign-in") | None) => (cookies.with(Farewell::KIND, ""), Redirect::to("/sign-in")).into_response(),
        (None, Some(last)) => (cookies.with(Farewell::KIND, ""), frame.onward(title, last)).into_response(),
    }
}
