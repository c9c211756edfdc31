//! Signing in: at the provider, with a pasted token, or by a laptop's private link.

use axum::{
    Form,
    extract::{Query, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
};
use k8s_openapi::jiff::SignedDuration;
use maud::{Markup, html};
use serde::Deserialize;

use super::layout::Frame;
use crate::portal::{
    Portal, Shared,
    caller::{Caller, PASTED, header_token},
    cookies::Cookies,
    headers::{escaped, local_path, origin},
    limits::SignInTry,
    oidc::{Pending, Provider, Session},
    problem::{Outcome, Problem},
    seal::{Sealed, in_a_while},
};

/// An Ingress takes 8 KiB for all of a request's cookies.
const LONGEST_TOKEN: usize = 4000;
/// Any page can start a sign-in, and must not fill that room.
const LONGEST_WAY_BACK: usize = 600;
const MOST_PENDING: usize = 2;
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

fn signed_in(cookies: Cookies, token: &str, back: &str) -> Response {
    (cookies.with(Session::KIND, "").with(PASTED, token), Redirect::to(local_path(back))).into_response()
}

fn form(portal: &Portal, frame: &Frame, back: &str, notice: &Markup, complaint: Option<&str>) -> Markup {
    let t = frame.locale;
    let by_token = html! {
        input type="hidden" name="back" value=(back);
        div.field {
            label for="token" { (t.say("Access token", "存取權杖")) }
            input #token name="token" type="password" autocomplete="off" required autofocus[portal.provider.is_none()] aria-describedby="token-help"
                aria-invalid=[complaint.map(|_| "true")];
            div #token-help {
                @if let Some(complaint) = complaint { p.error role="alert" { (complaint) } }
                p.hint { (t.say("Your Kubernetes bearer token. Your platform's admin can tell you where to get one.", "您的 Kubernetes 權杖。取得方式請洽平台管理員。")) }
            }
        }
        button.primary[portal.provider.is_none()] { (t.say("Sign in", "登入")) }
    };
    let body = html! {
        form.card.narrow method="post" action="/sign-in" {
            h1 { (t.say("Sign in", "登入")) }
            p.quiet { (t.say("Start notebooks, databases and other services in your project.", "在您的專案中啟動筆記本、資料庫與其他服務。")) }
            (notice)
            @if portal.provider.is_some() {
                a #provider .button.primary href={ "/sign-in/provider?back=" (escaped(back)) } autofocus { (t.say("Sign in with your account", "使用您的帳號登入")) }
                details open[complaint.is_some()] { summary { (t.say("Use a token instead", "改用權杖")) } (by_token) }
            } @else { (by_token) }
        }
    };
    frame.page(t.say("Sign in", "登入"), None, &body)
}

fn alert(words: &str) -> Markup {
    html! { p #notice .error role="alert" { (words) } }
}

pub async fn page(
    State(portal): State<Shared>,
    frame: Frame,
    headers: HeaderMap,
    Query(fields): Query<Fields>,
) -> Response {
    // Only the private key. Any token here would let another site sign a reader in as someone else.
    if portal.is_private_key(&fields.key) {
        return signed_in(Cookies::of(&headers), &fields.key, &fields.back);
    }
    let t = frame.locale;
    let notice = html! {
        @if fields.expired.is_some() {
            (alert(t.say("Your sign-in has expired. Sign in again to go on where you were.", "登入已逾時，請重新登入以繼續。")))
            // The proxy signs them in afresh once its own session has ended.
            @if let Some(url) = portal.settings.sign_out_url.as_ref().filter(|_| header_token(&headers).is_some()) {
                a #proxy .button.primary href={ (url) @if !url.contains('?') { "?rd=" (escaped(local_path(&fields.back))) } } { (t.say("Sign in again", "重新登入")) }
            }
        }
    };
    let stale = (!fields.key.is_empty()).then_some(t.say("That link is no longer valid.", "這個連結已失效。"));
    form(&portal, &frame, &fields.back, &notice, stale).into_response()
}

/// Whether the cluster accepts it.
async fn is_accepted(portal: &Shared, token: &str) -> Outcome<bool> {
    match Caller::with_token(portal, token).await {
        Err(problem) if problem.status == StatusCode::UNAUTHORIZED => Ok(false),
        caller => caller.map(|_| true),
    }
}

pub async fn with_token(
    _: SignInTry,
    State(portal): State<Shared>,
    frame: Frame,
    cookies: Cookies,
    Form(fields): Form<Fields>,
) -> Outcome<Response> {
    let (t, token) = (frame.locale, fields.token.trim());
    let complaint = match is_accepted(&portal, token).await? {
        true if token.len() <= LONGEST_TOKEN && !token.contains(';') => {
            return Ok(signed_in(cookies, token, &fields.back));
        }
        true => t.say("That token is too long for a browser to keep.", "權杖太長，瀏覽器無法保存。"),
        false => {
            t.say("The cluster does not accept that token. It may have expired.", "叢集不接受這個權杖，它可能已過期。")
        }
    };
    Ok((StatusCode::UNAUTHORIZED, form(&portal, &frame, &fields.back, &html! {}, Some(complaint))).into_response())
}

fn provider(portal: &Portal) -> Outcome<&Provider> {
    portal.provider.as_ref().ok_or_else(|| Problem::not_found("provider to sign in with"))
}

fn pending(portal: &Portal, cookies: &Cookies) -> Vec<Pending> {
    cookies
        .get(Vec::<Pending>::KIND)
        .and_then(|sealed| portal.sealer.open(&sealed))
        .map(|(all, _)| all)
        .unwrap_or_default()
}

pub async fn go_to_provider(
    _: SignInTry,
    State(portal): State<Shared>,
    headers: HeaderMap,
    Query(fields): Query<Fields>,
) -> Outcome<Response> {
    let back = Some(local_path(&fields.back)).filter(|back| back.len() <= LONGEST_WAY_BACK).unwrap_or("/");
    let ((url, new), cookies) =
        (provider(&portal)?.begin(&origin(&headers), back.to_owned()).await?, Cookies::of(&headers));
    let all: Vec<_> = [new].into_iter().chain(pending(&portal, &cookies)).take(MOST_PENDING).collect();
    let sealed = portal.sealer.seal(&all, in_a_while(SignedDuration::from_mins(AT_PROVIDER_MINUTES)));
    let lifetime = Some(cookie::time::Duration::minutes(AT_PROVIDER_MINUTES));
    Ok((cookies.with_for(Vec::<Pending>::KIND, &sealed, lifetime), Redirect::to(&url)).into_response())
}

pub async fn come_back(
    _: SignInTry,
    State(portal): State<Shared>,
    frame: Frame,
    headers: HeaderMap,
    Query(fields): Query<Fields>,
) -> Outcome<Response> {
    let (t, cookies) = (frame.locale, Cookies::of(&headers));
    let refuse = |back: &str, words: &str| {
        Ok((StatusCode::UNAUTHORIZED, form(&portal, &frame, back, &alert(words), None)).into_response())
    };
    let Some(pending) = pending(&portal, &cookies).into_iter().find(|pending| pending.state == fields.state) else {
        return refuse(
            "/",
            t.say(
                "That sign-in took too long, or began in another browser. Try again.",
                "登入逾時，或是在其他瀏覽器開始的，請再試一次。",
            ),
        );
    };
    let back = pending.back.clone();
    if let Some(error) = fields.error {
        return refuse(
            &back,
            &format!(
                "{}{error} {}",
                t.say("Your provider refused: ", "身分提供者拒絕登入："),
                fields.error_description
            ),
        );
    }
    let session = provider(&portal)?.finish(&origin(&headers), fields.code, pending).await?;
    if !is_accepted(&portal, &session.id_token).await? {
        let words = t.say(
            "Your provider knows you, but the cluster does not accept its token. An admin must have the API server trust that provider and client.",
            "身分提供者已確認您的身分，但叢集不接受它的權杖。請管理員讓 API 伺服器信任該提供者與用戶端。",
        );
        return refuse(&back, words);
    }
    let sealed = portal.sealer.seal(&session, in_a_while(portal.settings.session_lifetime));
    Ok((cookies.with(Vec::<Pending>::KIND, "").with(PASTED, "").with(Session::KIND, &sealed), Redirect::to(&back))
        .into_response())
}
