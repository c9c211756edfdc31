//! Signing out: of the portal and all apps at once, and then of the provider or the proxy.

use axum::{
    extract::State,
    http::HeaderMap,
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};

use super::{Locale, layout::Frame};
use crate::portal::{
    Shared,
    auth::{Proof, cookies::Cookies},
    caller::header_token,
    headers::origin,
    problem::{Outcome, Problem},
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
                a.button href="/" { (frame.locale.say("Go to the portal", "前往入口網站")) }
            }
        }
    };
    frame.page(title, None, &body)
}

/// An app's own button leads here.
pub async fn question(frame: Frame) -> Markup {
    let (t, title) = (frame.locale, frame.locale.say("Sign out", "登出"));
    let words = t.say(
        "You are still signed in. This signs you out of the portal and of all its apps in this browser. Your Sites run on.",
        "您仍在登入狀態。登出會結束這個瀏覽器中入口網站與所有應用程式的登入，服務則會繼續執行。",
    );
    page(&frame, title, words, Some(title))
}

fn not_done(problem: &Problem) -> Problem {
    Problem::said(
        problem.status,
        format!("you are still signed in, since {problem}; try again, or close the browser"),
        "目前無法登出，您仍在登入狀態。請再試一次，或關閉瀏覽器。",
    )
}

fn still_remembered(t: Locale) -> &'static str {
    t.say(
        "Your provider could not be told, and may still remember you. On a shared computer, sign out there too, or close the browser.",
        "無法通知身分提供者，它可能仍保留您的登入。若使用公用電腦，請一併在該處登出，或關閉瀏覽器。",
    )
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
        Ok(Some(url)) => frame.onward(t.say("Signing out", "正在登出"), &url),
        onward => {
            let again = onward.is_err().then_some(t.say("Try again", "再試一次"));
            page(
                &frame,
                t.say("You are signed out of the portal and its apps", "已登出入口網站與所有應用程式"),
                still_remembered(t),
                again,
            )
            .into_response()
        }
    };
    Ok((cookies, answer).into_response())
}
