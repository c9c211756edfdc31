//! Signing in and out, and choosing a language and a project.

use axum::{
    Form,
    extract::{Query, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::{
    CookieJar,
    cookie::{Cookie, SameSite},
};
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, ResourceExt, api::ListParams};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    layout::{Frame, tile},
    locale,
};
use crate::portal::{
    Shared,
    caller::{Caller, cookie_name},
    headers::{host, is_loopback},
    problem::Outcome,
};

/// Each costs an access review. Past this, people type their project's name.
const MOST_PROJECTS: u32 = 200;
/// Browsers drop a larger cookie without a word.
const LONGEST_TOKEN: usize = 4000;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    key: String,
    token: String,
    to: String,
    back: String,
    project: String,
    all: Option<String>,
}

impl Fields {
    /// Never to another site.
    fn go_back(&self) -> Redirect {
        let is_local = self.back.starts_with('/')
            && !self.back.starts_with("//")
            && self.back.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
        Redirect::to(if is_local { &self.back } else { "/" })
    }
}

fn cookie(name: String, value: &str, headers: &HeaderMap) -> Cookie<'static> {
    let is_secure = !host(headers).is_some_and(|host| is_loopback(&host));
    Cookie::build((name, value.to_owned())).path("/").http_only(true).same_site(SameSite::Lax).secure(is_secure).build()
}

fn signed_in(token: &str, headers: &HeaderMap, fields: &Fields) -> Response {
    (CookieJar::new().add(cookie(cookie_name(headers), token, headers)), fields.go_back()).into_response()
}

fn sign_in_form(frame: &Frame, back: &str, complaint: Option<&str>) -> Markup {
    let t = frame.locale;
    let body = html! {
        form.card.narrow method="post" action="/sign-in" {
            h1 { (t.say("Sign in", "登入")) }
            p.quiet { (t.say("Start notebooks, databases and other services in your project.", "在您的專案中啟動筆記本、資料庫與其他服務。")) }
            input type="hidden" name="back" value=(back);
            div.field {
                label for="token" { (t.say("Access token", "存取權杖")) }
                input #token name="token" type="password" autocomplete="off" required autofocus aria-describedby="token-help"
                    aria-invalid=[complaint.map(|_| "true")];
                div #token-help {
                    @if let Some(complaint) = complaint { p.error role="alert" { (complaint) } }
                    p.hint { (t.say("Your Kubernetes bearer token. Your platform's admin can tell you where to get one.", "您的 Kubernetes 權杖。取得方式請洽平台管理員。")) }
                }
            }
            button.primary { (t.say("Sign in", "登入")) }
        }
    };
    frame.page(t.say("Sign in", "登入"), None, &body)
}

pub async fn sign_in_page(
    State(portal): State<Shared>,
    frame: Frame,
    headers: HeaderMap,
    Query(fields): Query<Fields>,
) -> Response {
    // Only the private key. Any token here would let another site sign a reader in as someone else.
    if portal.is_private_key(&fields.key) {
        return signed_in(&fields.key, &headers, &fields);
    }
    let stale = frame.locale.say("That link is no longer valid.", "這個連結已失效。");
    sign_in_form(&frame, &fields.back, (!fields.key.is_empty()).then_some(stale)).into_response()
}

pub async fn sign_in(
    State(portal): State<Shared>,
    frame: Frame,
    headers: HeaderMap,
    Form(fields): Form<Fields>,
) -> Outcome<Response> {
    let (t, token) = (frame.locale, fields.token.trim());
    let complaint = match Caller::with_token(&portal, token).await {
        Ok(_) if token.len() <= LONGEST_TOKEN => return Ok(signed_in(token, &headers, &fields)),
        Ok(_) => t.say("That token is too long for a browser to keep.", "權杖太長，瀏覽器無法保存。"),
        Err(problem) if problem.status == StatusCode::UNAUTHORIZED => {
            t.say("The cluster does not accept that token. It may have expired.", "叢集不接受這個權杖，它可能已過期。")
        }
        Err(problem) => return Err(problem),
    };
    Ok((StatusCode::UNAUTHORIZED, sign_in_form(&frame, &fields.back, Some(complaint))).into_response())
}

pub async fn sign_out(jar: CookieJar, headers: HeaderMap) -> impl IntoResponse {
    (jar.remove(cookie(cookie_name(&headers), "", &headers)), Redirect::to("/sign-in"))
}

pub async fn set_language(headers: HeaderMap, Query(fields): Query<Fields>) -> impl IntoResponse {
    let mut chosen = cookie(locale::COOKIE.into(), if fields.to == "en" { "en" } else { "zh-TW" }, &headers);
    chosen.make_permanent();
    (CookieJar::new().add(chosen), fields.go_back())
}

async fn projects_of(caller: &Caller) -> Outcome<Vec<String>> {
    let own = &caller.portal.own;
    let names =
        match Api::<Namespace>::all(own.clone()).list_metadata(&ListParams::default().limit(MOST_PROJECTS)).await {
            Ok(page) if page.metadata.continue_.as_ref().is_none_or(String::is_empty) => {
                page.iter().map(ResourceExt::name_any).collect()
            }
            Ok(_) => Vec::new(),
            Err(_) => vec![own.default_namespace().to_owned()],
        };
    let names = names.into_iter().filter(|name: &String| !name.starts_with("kube-"));
    let reviews =
        stream::iter(names).map(|name| async { caller.may("list", &name).await.map(|may| may.then_some(name)) });
    Ok(reviews.buffered(16).try_collect::<Vec<_>>().await?.into_iter().flatten().collect())
}

pub async fn projects(caller: Caller, frame: Frame, Query(fields): Query<Fields>) -> Outcome<Response> {
    let typed = Some(fields.project.trim()).filter(|typed| !typed.is_empty());
    let names =
        if let Some(typed) = typed { vec![crate::api::names::slug(typed)] } else { projects_of(&caller).await? };
    if let ([only], None) = (names.as_slice(), &fields.all) {
        return Ok(Redirect::to(&format!("/projects/{only}")).into_response());
    }
    let t = frame.locale;
    let body = html! {
        div.heading { h1 { (t.say("Your projects", "我的專案")) } }
        ul.cards {
            @for name in &names {
                li { a.card.choice href={ "/projects/" (name) } { (tile(name, name)) h2 { (name) } } }
            }
        }
        form.search action="/" {
            label for="project" { (t.say("Open a project by its name", "輸入名稱以開啟專案")) }
            div { input #project name="project" required autocapitalize="none"; button { (t.say("Open", "開啟")) } }
        }
    };
    Ok(frame.page(t.say("Your projects", "我的專案"), Some(&caller), &body).into_response())
}
