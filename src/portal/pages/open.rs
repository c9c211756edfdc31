//! The portal's part in opening a Site's app: the button, who it is for, and handing a sign-in over to the app's host.

use axum::{
    Extension, Form,
    extract::{Path, Query},
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Redirect, Response},
};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use maud::{Markup, html};
use serde::Deserialize;

use super::{Locale, layout::Frame};
use crate::{
    api::{Phase, Share, Site},
    portal::{
        apps::Ticket,
        auth::{SignedIn, seal::now},
        caller::{Caller, Member, Name, check_is_shown},
        headers::{escaped, host, is_loopback, local_path},
        problem::{Outcome, Problem},
    },
};

#[derive(Deserialize)]
pub struct Wish {
    app: String,
    local: bool,
    nonce: String,
    to: String,
    /// It comes from an app's tab, which has said that the sign-in ends.
    #[serde(default)]
    again: bool,
}

/// A portal that is reached on loopback serves every Site under `localhost`, on the same port.
fn address(site: &Site, headers: &HeaderMap, may_be_local: bool) -> Option<String> {
    let exposed = site.exposed()?;
    let local = host(headers).filter(|host| may_be_local && is_loopback(host));
    local
        .map(|host| format!("http://{}.localhost:{}", exposed.label, host.port_u16().unwrap_or(80)))
        .or_else(|| exposed.url.clone())
}

pub async fn hand_over(
    caller: Caller,
    signed_in: Option<Extension<SignedIn>>,
    frame: Frame,
    uri: Uri,
    headers: HeaderMap,
    Query(wish): Query<Wish>,
) -> Outcome<Response> {
    let portal = &caller.portal;
    let ends_soon = |it: &SignedIn| it.sign_in.ends_soon(now(), portal.settings.session_lifetime);
    let Some(Extension(signed_in)) = signed_in.filter(|it| !(wish.again && ends_soon(it))) else {
        let back = escaped(&uri.to_string().replace("&again=true", ""));
        return Ok(Redirect::to(&format!("/sign-in?back={back}")).into_response());
    };
    let site = portal.apps.site(&wish.app).await?;
    portal.check_may_open(&signed_in.sign_in.person, &site).await?;
    if !portal.is_serving(&site).await {
        let (project, name) = (site.namespace().unwrap_or_default(), site.name_any());
        return Ok(
            Redirect::to(&format!("/projects/{project}/sites/{name}?open={}", escaped(&wish.to))).into_response()
        );
    }
    let origin = address(&site, &headers, wish.local).ok_or_else(|| {
        Problem::said(
            StatusCode::CONFLICT,
            "GspPlatform/default has no spec.portal.appsDomain",
            "平台尚未設定 spec.portal.appsDomain，請洽平台管理員。",
        )
    })?;
    let url = format!("{origin}{}", Ticket::path(portal, &signed_in, &site, wish.nonce, wish.to));
    let title = format!("{} {}", frame.locale.say("Opening", "正在開啟"), site.name_any());
    Ok(frame.onward(&title, &url))
}

/// `wanted` is the path that the reader was on their way to. The script goes on there once the button shows.
pub async fn button(t: Locale, member: &Member, site: &Site, headers: &HeaderMap, wanted: Option<&str>) -> Markup {
    let Some(origin) = address(site, headers, true) else { return html! {} };
    let (caller, portal) = (&member.caller, &member.caller.portal);
    let may_open = portal.check_may_open(&caller.user.clone().into(), site).await.is_ok();
    html! {
        @if may_open && portal.is_serving(site).await {
            a #open .button.primary href={ (origin) (local_path(wanted.unwrap_or_default())) } target="_blank" rel="noopener"
                data-onward[wanted.is_some()] { (t.say("Open", "開啟")) }
        } @else if may_open && site.phase() == Some(Phase::Ready) && !site.is_stopped(Timestamp::now()) {
            button #unopened type="button" disabled aria-describedby="unopened-why" { (t.say("Open", "開啟")) }
            p #unopened-why .hint {
                (t.say(
                    "None of its pods has an address to open. A cluster with no real machine, such as the demo's, runs no container.",
                    "服務的 Pod 都沒有可開啟的位址。沒有實際機器的叢集（例如示範環境）不會執行任何容器。",
                ))
            }
        }
    }
}

pub fn sharing(t: Locale, member: &Member, site: &Site, headers: &HeaderMap, may_change: bool) -> Markup {
    let (has_owner, is_shared) = (site.spec.owner.is_some(), site.spec.share == Some(Share::Project));
    html! {
        form #sharing .card method="post" action=(member.site_link(&site.name_any(), "/share")) {
            h2 { (t.say("Who may open it", "誰可以開啟")) }
            input type="hidden" name="uid" value=[site.uid()];
            @if address(site, headers, true).is_none() {
                p.hint.warning { (t.say("It has no address yet. An admin sets portal.appsDomain in the platform.", "尚無網址，請管理員在平台設定 portal.appsDomain。")) }
            }
            p {
                @if is_shared || !has_owner { (t.say("Every member of the project, who can then use its files.", "專案的所有成員，他們也能使用其中的檔案。")) }
                @else { (t.say("Its owner, and the project's admins.", "擁有者與專案管理員。")) }
            }
            @if has_owner {
                p.hint { (t.say("Whoever opens it can do all that its owner can there: read their files, and find the app's password. Change that after you stop sharing.", "能開啟的人可以在其中做擁有者能做的一切：讀取擁有者的檔案，也能取得應用程式的密碼。停止分享後請更換密碼。")) }
            }
            @if may_change && has_owner {
                div.actions {
                    button #share name="share" value="Project" disabled[is_shared] { (t.say("Share", "分享")) }
                    button #unshare name="share" value="Owner" disabled[!is_shared] { (t.say("Stop sharing", "停止分享")) }
                }
            }
        }
    }
}

#[derive(Deserialize)]
pub struct Sharing {
    share: Share,
    uid: Option<String>,
}

pub async fn share(
    member: Member,
    Path(Name { name }): Path<Name>,
    Form(Sharing { share, uid }): Form<Sharing>,
) -> Outcome<Redirect> {
    let (site, _) = member.site(&name).await?;
    check_is_shown(&site, uid.as_deref())?;
    member.set_share(&site, share).await?;
    Ok(Redirect::to(&member.site_link(&name, "")))
}
