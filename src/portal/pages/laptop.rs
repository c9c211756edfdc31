//! How to start from one's own machine, and the code that signs `gsp` in there.

use std::sync::Arc;

use axum::{
    Extension,
    extract::State,
    http::{HeaderMap, Uri},
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};

use super::layout::Frame;
use crate::client::accounts::CODE_PAGE;
use crate::portal::{
    Portal, Shared,
    auth::{Person, Proof, SignedIn},
    caller::header_token,
    headers::{escaped, origin},
    problem::{Outcome, Problem},
};
use crate::service::Caller;

pub async fn page(caller: Caller, frame: Frame, headers: HeaderMap) -> Outcome<Markup> {
    let (t, projects) = (frame.locale, caller.projects().await?);
    let project = projects.first().map_or("PROJECT", String::as_str);
    let steps = [
        (t.step_sign_in(), format!("gsp login {} -n {project}", origin(&headers))),
        (t.step_shell(), "gsp ssh NAME\ngsp cp code NAME:\ngsp port-forward NAME 5432".to_owned()),
        (t.step_editor(), format!("gsp ssh --config >> ~/.ssh/config\nssh NAME.{project}.gsp")),
        (t.step_run(), "gsp run --time 2h -- python train.py".to_owned()),
        (t.step_token(), "gsp token create --site NAME".to_owned()),
    ];
    let body = html! {
        section.card.narrow.wide {
            h1 { (t.laptop_title()) }
            p { (t.get_gsp(env!("CARGO_PKG_VERSION"))) }
            @for (words, commands) in steps { p { (words) } pre.commands tabindex="0" { (commands) } }
        }
    };
    Ok(frame.page(t.laptop_title(), Some(&caller), &body))
}

/// If the path is that of the page with a command's code.
pub fn challenge_in(path: &str) -> Option<&str> {
    let challenge = path.strip_prefix(CODE_PAGE)?.strip_prefix("?challenge=")?;
    (challenge.len() == 32 && challenge.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(challenge)
}

pub async fn code_page(
    State(portal): State<Shared>,
    caller: Caller,
    frame: Frame,
    (uri, headers): (Uri, HeaderMap),
    signed_in: Option<Extension<SignedIn>>,
) -> Outcome<Response> {
    let here = uri.path_and_query().map_or("", |here| here.as_str());
    let challenge = challenge_in(here).ok_or_else(|| Problem::not_found("such login"))?;
    let token = match (header_token(&headers), signed_in.as_ref().map(|it| &it.sign_in.proof)) {
        (Some(token), _) => token,
        (None, Some(Proof::Token(token))) => token,
        // A provider may take a refresh token only once, so the command gets its own.
        _ => return Ok(Redirect::to(&format!("/sign-in/provider?back={}", escaped(here))).into_response()),
    };
    let code = show_code(&portal, &frame, challenge, Arc::new(caller.user.into()), Proof::Token(token.to_owned()));
    Ok(code.await?.into_response())
}

pub async fn show_code(
    portal: &Portal,
    frame: &Frame,
    challenge: &str,
    person: Arc<Person>,
    proof: Proof,
) -> Outcome<Markup> {
    let (t, code) = (frame.locale, portal.make_code(challenge, person.clone(), proof).await?);
    let body = html! {
        section.card.narrow {
            h1 { (t.your_code()) }
            p { (t.paste_the_code(person.name())) }
            pre #code .commands tabindex="0" { (code) }
            p.hint.warning { (t.give_the_code_to_nobody()) }
        }
    };
    Ok(frame.page(t.your_code(), None, &body))
}
