//! Signing out: of the portal and all apps at once, and then of the provider or the proxy.

use axum::{
    extract::State,
    http::HeaderMap,
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};

use super::layout::Frame;
use crate::portal::{
    Shared,
    auth::{Proof, cookies::Cookies},
    caller::header_token,
    headers::origin,
    problem::{Outcome, Problem},
    words::Locale,
};

/// The kind of cookie that has the provider ask the next person who they are. It outlasts the browser.
pub const SIGNED_OUT: &str = "signed-out";

fn page(frame: &Frame, title: &str, words: &str, button: Option<&str>) -> Markup {
    let body = html! {
        form.card.narrow method="post" action="/sign-out" {
            h1 { (title) }
            p #notice { (words) }
            div.actions {
                @if let Some(button) = button { button #sign-out .primary { (button) } }
                a.button href="/" { (frame.locale.go_to_the_portal()) }
            }
        }
    };
    frame.page(title, None, &body)
}

/// An app's own button leads here.
pub async fn question(frame: Frame) -> Markup {
    let (t, title) = (frame.locale, frame.locale.sign_out());
    let words = t.you_are_still_signed_in();
    page(&frame, title, words, Some(title))
}

fn not_done(problem: &Problem) -> Problem {
    Problem::said(problem.status, |t| t.sign_out_failed(&problem))
}

fn still_remembered(t: Locale) -> &'static str {
    t.your_provider_could_not_be_told()
}

pub async fn sign_out(State(portal): State<Shared>, frame: Frame, headers: HeaderMap) -> Outcome<Response> {
    let t = frame.locale;
    let (cookies, was) = portal.sign_out(Cookies::of(&headers)).await.map_err(|problem| not_done(&problem))?;
    let cookies = cookies.with_for(SIGNED_OUT, "true", Some(cookie::time::Duration::days(400)));
    let (page_of_admins, origin) = (portal.settings.sign_out_url.clone(), origin(&headers));
    let onward = match (was.as_ref().map(|was| &was.proof), &portal.auth.provider) {
        (Some(Proof::Provider(tokens)), Some(provider)) => provider.sign_out(&origin, Some(tokens)).await,
        _ if header_token(&headers).is_some() => Ok(None),
        (None, Some(provider)) => provider.sign_out(&origin, None).await,
        _ => return Ok((cookies, Redirect::to("/sign-in")).into_response()),
    };
    let answer = match onward.map(|its_own| page_of_admins.or(its_own)) {
        Ok(Some(url)) => frame.onward(t.signing_out(), &url),
        onward => {
            let again = onward.is_err().then_some(t.try_again());
            page(&frame, t.you_are_signed_out_of_portal(), still_remembered(t), again).into_response()
        }
    };
    Ok((cookies, answer).into_response())
}
