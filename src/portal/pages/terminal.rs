//! A terminal in one of a Site's containers. xterm.js draws it, from a folder in the portal's image.

use axum::{
    extract::{Path, Query, State},
    http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE},
    response::IntoResponse,
};
use maud::html;

use super::layout::Frame;
use crate::client::tunnel::{Exec, Shell};
use crate::portal::{
    Shared,
    caller::Name,
    guard::CONTENT_POLICY,
    headers::escaped,
    problem::{Outcome, Problem},
};
use crate::service::Member;

const FILES: [(&str, &str); 3] =
    [("xterm.mjs", "text/javascript"), ("addon-fit.mjs", "text/javascript"), ("xterm.css", "text/css")];

pub async fn library(State(portal): State<Shared>, Path(Name { name }): Path<Name>) -> Outcome<impl IntoResponse> {
    let absent = || Problem::not_found("such file");
    let (name, type_) = FILES.into_iter().find(|(file, _)| *file == name).ok_or_else(absent)?;
    let bytes = tokio::fs::read(portal.settings.xterm_folder.join(name)).await.map_err(|_| absent())?;
    Ok(([(CONTENT_TYPE, type_), (CACHE_CONTROL, "max-age=3600")], bytes))
}

pub async fn page(
    State(portal): State<Shared>,
    member: Member,
    frame: Frame,
    Path(Name { name }): Path<Name>,
    Query(Exec { pod, .. }): Query<Exec>,
) -> Outcome<impl IntoResponse> {
    let (t, (site, _)) = (frame.locale, member.site(&name).await?);
    let all = member.shells(&site).await?;
    let shell = Shell::among(all.clone(), pod.as_deref())?;
    let socket =
        format!("/api/v1{}?terminal=xterm-256color&pod={}", member.site_link(&name, "/exec"), escaped(&shell.pod));
    let body = html! {
        div.heading {
            div { h1 { (t.terminal()) } p.quiet { (shell.pod) " / " (shell.container) } }
            div.actions {
                @for other in all.iter().filter(|other| other.pod != shell.pod) { a.button.worker href={ "?pod=" (escaped(&other.pod)) } { (other.pod) } }
                a.button href=(member.site_link(&name, "")) { (t.back_to()) (name) }
            }
        }
        @if portal.settings.xterm_folder.join(FILES[0].0).exists() {
            p #ended .hint.warning role="status" hidden { (t.the_terminal_has_ended()) " " a href="" { (t.open_another()) } }
            div #terminal data-socket=(socket) {}
            link rel="stylesheet" href="/assets/xterm/xterm.css";
            script type="module" src="/assets/terminal.js" {}
        } @else { p.error { (t.no_terminal_library(&name)) } }
    };
    // xterm.js writes style sheets.
    let policy = CONTENT_POLICY.replace("style-src 'self'", "style-src 'self' 'unsafe-inline'");
    Ok(([(CONTENT_SECURITY_POLICY, policy)], frame.project_page(&name, &member, &body)))
}
