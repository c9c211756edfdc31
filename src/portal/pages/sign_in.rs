//! Signing in: at the provider, with a pasted token, or by a laptop's private link.

use axum::{
    Extension, Form,
    extract::{Query, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
};
use k8s_openapi::jiff::SignedDuration;
use maud::{Markup, html};
use serde::Deserialize;

use super::{laptop, layout::Frame, sign_out::SIGNED_OUT};
use crate::portal::{
    Portal, Shared,
    auth::{
        Proof,
        cookies::Cookies,
        oidc::{Pending, Provider},
        person_of,
        seal::{Sealed, in_a_while},
    },
    caller::header_token,
    headers::{Source, escaped, local_path, origin},
    problem::{Outcome, Problem},
};

/// An Ingress takes 8 KiB for all of a request's cookies. Any page can start a sign-in, and must not fill that room.
const MOST_PENDING_BYTES: usize = 3000;
const LONGEST_WAY_BACK: usize = 800;
const AT_PROVIDER_MINUTES: i64 = 30;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    key: String,
    token: String,
    back: String,
    expired: Option<String>,
    // The provider's answer.
    state: String,
    code: String,
    error: Option<String>,
    error_description: String,
}

/// Nothing if the cluster does not accept the token.
async fn sign_in(
    portal: &Shared,
    cookies: Cookies,
    token: &str,
    proof: Proof,
    back: &str,
) -> Outcome<Option<Response>> {
    let Some(person) = person_of(portal, token).await? else { return Ok(None) };
    let (cookies, _) = portal.sign_in(cookies, person, proof).await?;
    Ok(Some((cookies, Redirect::to(local_path(back))).into_response()))
}

fn form(portal: &Portal, frame: &Frame, back: &str, notice: &Markup, complaint: Option<&str>) -> Markup {
    let t = frame.locale;
    let by_token = html! {
        input type="hidden" name="back" value=(back);
        div.field {
            label for="token" { (t.access_token()) }
            input #token name="token" type="password" autocomplete="off" required autofocus[portal.auth.provider.is_none()] aria-describedby="token-help"
                aria-invalid=[complaint.map(|_| "true")];
            div #token-help {
                @if let Some(complaint) = complaint { p.error role="alert" { (complaint) } }
                p.hint { (t.your_kubernetes_bearer_token()) }
            }
        }
        button.primary[portal.auth.provider.is_none()] { (t.sign_in()) }
    };
    let body = html! {
        form.card.narrow method="post" action="/sign-in" {
            h1 { (t.sign_in()) }
            p.quiet { (t.start_notebooks()) }
            (notice)
            @if portal.auth.provider.is_some() {
                a #provider .button.primary href={ "/sign-in/provider?back=" (escaped(back)) } autofocus { (t.sign_in_with_your_account()) }
                details open[complaint.is_some()] { summary { (t.use_a_token_instead()) } (by_token) }
            } @else { (by_token) }
        }
    };
    frame.page(t.sign_in(), None, &body)
}

fn alert(words: &str) -> Markup {
    html! { p #notice .error role="alert" { (words) } }
}

pub async fn page(
    State(portal): State<Shared>,
    frame: Frame,
    headers: HeaderMap,
    Query(fields): Query<Fields>,
) -> Outcome<Response> {
    // Only the private key. Any token here would let another site sign a reader in as someone else.
    if portal.is_private_key(&fields.key)
        && let Some(onward) =
            sign_in(&portal, Cookies::of(&headers), &fields.key, Proof::Token(fields.key.clone()), &fields.back).await?
    {
        return Ok(onward);
    }
    let t = frame.locale;
    let notice = html! {
        @if fields.expired.is_some() {
            (alert(t.sign_in_again_to_go_on()))
            // The proxy signs them in afresh once its own session has ended.
            @if let Some(url) = portal.settings.sign_out_url.as_ref().filter(|_| header_token(&headers).is_some()) {
                a #proxy .button.primary href={ (url) @if !url.contains('?') { "?rd=" (escaped(local_path(&fields.back))) } } { (t.sign_in_again()) }
            }
        }
    };
    let stale = (!fields.key.is_empty()).then_some(t.that_link_is_no_longer_valid());
    Ok((Cookies::of(&headers).with_browser(), form(&portal, &frame, &fields.back, &notice, stale)).into_response())
}

pub async fn with_token(
    Extension(source): Extension<Source>,
    State(portal): State<Shared>,
    frame: Frame,
    cookies: Cookies,
    Form(fields): Form<Fields>,
) -> Outcome<Response> {
    let (t, token) = (frame.locale, fields.token.trim());
    if let Some(onward) = sign_in(&portal, cookies, token, Proof::Token(token.to_owned()), &fields.back).await? {
        return Ok(onward);
    }
    portal.limits.refusal(source).await?;
    let complaint = t.cluster_does_not_accept_that_token();
    Ok((StatusCode::UNAUTHORIZED, form(&portal, &frame, &fields.back, &html! {}, Some(complaint))).into_response())
}

fn provider(portal: &Portal) -> Outcome<&Provider> {
    portal.auth.provider.as_ref().ok_or_else(|| Problem::not_found("provider to sign in with"))
}

/// Each tab has a cookie of its own.
fn pending_kind(state: &str) -> String {
    format!("{}-{state}", Pending::KIND)
}

pub async fn go_to_provider(
    State(portal): State<Shared>,
    headers: HeaderMap,
    Query(fields): Query<Fields>,
) -> Outcome<Response> {
    let back = Some(local_path(&fields.back)).filter(|back| back.len() <= LONGEST_WAY_BACK).unwrap_or("/");
    let mut cookies = Cookies::of(&headers).with_browser();
    // The provider may still remember whoever has signed out here.
    let afresh = cookies.get(SIGNED_OUT).is_some() || portal.was_signed_out(&cookies).await?;
    let (url, new) = provider(&portal)?.begin(&origin(&headers), back.to_owned(), afresh).await?;
    let mut others: Vec<_> = cookies
        .all()
        .filter(|(kind, _)| kind.starts_with(Pending::KIND))
        .map(|(kind, value)| (kind.to_owned(), value.len()))
        .collect();
    // Browsers send the oldest first.
    while others.iter().map(|(_, size)| size).sum::<usize>() > MOST_PENDING_BYTES {
        cookies = cookies.with(&others.remove(0).0, "");
    }
    let sealed = portal.auth.sealer.seal(&new, in_a_while(SignedDuration::from_mins(AT_PROVIDER_MINUTES)));
    let lifetime = Some(cookie::time::Duration::minutes(AT_PROVIDER_MINUTES));
    Ok((cookies.with_for(&pending_kind(&new.state), &sealed, lifetime), Redirect::to(&url)).into_response())
}

pub async fn come_back(
    State(portal): State<Shared>,
    frame: Frame,
    headers: HeaderMap,
    Query(fields): Query<Fields>,
) -> Outcome<Response> {
    let (t, cookies) = (frame.locale, Cookies::of(&headers));
    let refuse = |back: &str, words: &str| {
        Ok((StatusCode::UNAUTHORIZED, form(&portal, &frame, back, &alert(words), None)).into_response())
    };
    let pending =
        cookies.get(&pending_kind(&fields.state)).and_then(|sealed| portal.auth.sealer.open::<Pending>(&sealed));
    let Some(pending) = pending.filter(|pending| pending.state == fields.state) else {
        return refuse("/", t.that_sign_in_took_too_long());
    };
    let back = pending.back.clone();
    if let Some(error) = fields.error {
        return refuse(&back, &format!("{}{error} {}", t.your_provider_refused(), fields.error_description));
    }
    let tokens = provider(&portal)?.finish(&origin(&headers), &fields.code, &pending).await?;
    let (cookies, token) = (cookies.with(&pending_kind(&pending.state), ""), tokens.id_token.clone());
    // These tokens are the command's. The browser may be a borrowed one, and is not signed in.
    if let Some(challenge) = laptop::challenge_in(&back) {
        if let Some(person) = person_of(&portal, &token).await? {
            let code = laptop::show_code(&portal, &frame, challenge, person, Proof::Provider(tokens)).await?;
            return Ok((cookies, code).into_response());
        }
    } else if let Some(onward) =
        sign_in(&portal, cookies.with(SIGNED_OUT, ""), &token, Proof::Provider(tokens), &back).await?
    {
        return Ok(onward);
    }
    let words = t.your_provider_knows_you();
    refuse(&back, words)
}
