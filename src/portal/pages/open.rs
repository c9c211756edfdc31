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

use super::layout::Frame;
use crate::core::api::{Phase, Share, Site};
use crate::portal::{
    Portal, Shared,
    auth::{SignedIn, seal::now},
    caller::Name,
    gateway::Ticket,
    headers::{escaped, host, is_loopback, local_path},
    problem::{Outcome, Problem},
    words::Locale,
};
use crate::service::{Caller, Member, check_is_shown};
use axum::extract::State;

#[derive(Deserialize)]
pub struct Target {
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
    State(portal): State<Shared>,
    // Whoever has no sign-in is sent to get one.
    _: Caller,
    signed_in: Option<Extension<SignedIn>>,
    frame: Frame,
    uri: Uri,
    headers: HeaderMap,
    Query(target): Query<Target>,
) -> Outcome<Response> {
    let portal = &portal;
    let ends_soon = |it: &SignedIn| it.sign_in.ends_soon(now(), portal.settings.session_lifetime);
    let Some(Extension(signed_in)) = signed_in.filter(|it| !(target.again && ends_soon(it))) else {
        let back = escaped(&uri.to_string().replace("&again=true", ""));
        return Ok(Redirect::to(&format!("/sign-in?back={back}")).into_response());
    };
    let site = portal.apps.site(&target.app).await?;
    portal.check_may_open(&signed_in.sign_in.person, &site).await?;
    if !portal.is_serving(&site).await {
        let (project, name) = (site.namespace().unwrap_or_default(), site.name_any());
        return Ok(
            Redirect::to(&format!("/projects/{project}/sites/{name}?open={}", escaped(&target.to))).into_response()
        );
    }
    let origin = address(&site, &headers, target.local)
        .ok_or_else(|| Problem::said(StatusCode::CONFLICT, |t| t.no_apps_domain().to_owned()))?;
    let url = format!("{origin}{}", Ticket::path(portal, &signed_in, &site, target.nonce, target.to));
    let title = format!("{} {}", frame.locale.opening(), site.name_any());
    Ok(frame.onward(&title, &url))
}

/// `wanted` is the path that the reader was on their way to. The script goes on there once the button shows.
pub async fn button(
    portal: &Portal,
    t: Locale,
    member: &Member,
    site: &Site,
    headers: &HeaderMap,
    wanted: Option<&str>,
) -> Markup {
    let Some(origin) = address(site, headers, true) else { return html! {} };

    let may_open = portal.check_may_open(&member.caller.user.clone().into(), site).await.is_ok();
    html! {
        @if may_open && portal.is_serving(site).await {
            a #open .button.primary href={ (origin) (local_path(wanted.unwrap_or_default())) } target="_blank" rel="noopener"
                data-onward[wanted.is_some()] { (t.open()) }
        } @else if may_open && site.phase() == Some(Phase::Ready) && !site.is_stopped(Timestamp::now()) {
            button #unopened type="button" disabled aria-describedby="unopened-why" { (t.open()) }
            p #unopened-why .hint {
                (t.no_pod_has_an_address())
            }
        }
    }
}

pub fn sharing(t: Locale, member: &Member, site: &Site, headers: &HeaderMap, may_change: bool) -> Markup {
    let (has_owner, is_shared) = (site.spec.owner.is_some(), site.spec.share == Some(Share::Project));
    html! {
        form #sharing .card method="post" action=(member.site_link(&site.name_any(), "/share")) {
            h2 { (t.who_may_open_it()) }
            input type="hidden" name="uid" value=[site.uid()];
            @if address(site, headers, true).is_none() {
                p.hint.warning { (t.it_has_no_address_yet()) }
            }
            p {
                @if is_shared || !has_owner { (t.every_member_of_the_project()) }
                @else { (t.its_owner()) }
            }
            @if has_owner {
                p.hint { (t.sharing_warning()) }
            }
            @if may_change && has_owner {
                div.actions {
                    button #share name="share" value="Project" disabled[is_shared] { (t.share()) }
                    button #unshare name="share" value="Owner" disabled[!is_shared] { (t.stop_sharing()) }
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
    member.patch(&site, serde_json::json!({"spec": {"share": share}})).await?;
    Ok(Redirect::to(&member.site_link(&name, "")))
}
