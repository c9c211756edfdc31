//! The logs of a Site's pods.

use anstream::adapter::StripBytes;
use axum::{
    body::{Body, Bytes},
    extract::{Path, Query},
    response::IntoResponse,
};
use futures::{Stream, TryStreamExt};
use kube::ResourceExt;
use maud::{Markup, html};

use super::layout::Frame;
use crate::client::{Container, Wanted};
use crate::core::api::Site;
use crate::portal::{Shared, caller::Name, gateway::within_right, headers::escaped, problem::Outcome};
use crate::service::Member;
use axum::extract::State;

const LAST_LINES: u32 = 500;
const MOST_BYTES: usize = 1 << 20;

fn path(Container { pod, name, .. }: &Container) -> String {
    format!("/logs?pod={}&container={}", escaped(pod), escaped(name))
}

pub fn link(member: &Member, site: &Site, it: &Container) -> Markup {
    html! { a id={ "log-" (it.pod) "-" (it.name) } href=(member.site_link(&site.name_any(), &path(it))) { (it.pod) " / " (it.name) } }
}

/// A page is no terminal, and would show colour codes as boxes.
pub(super) fn plain(log: impl Stream<Item = std::io::Result<Bytes>>) -> impl Stream<Item = std::io::Result<Vec<u8>>> {
    let mut codes = StripBytes::new();
    log.map_ok(move |piece| codes.strip_next(&piece).flatten().copied().collect())
}

pub async fn stream(
    State(portal): State<Shared>,
    member: Member,
    Path(Name { name }): Path<Name>,
    Query(wanted): Query<Wanted>,
) -> Outcome<impl IntoResponse> {
    let wanted = Wanted { follow: true, tail: Some(LAST_LINES), ..wanted };
    let (_, log) = within_right(portal, &member, &member.site(&name).await?.0, &wanted).await?;
    Ok(([("content-type", "text/plain; charset=utf-8"), ("x-accel-buffering", "no")], Body::from_stream(plain(log))))
}

/// As far back as the node has kept it.
pub async fn download(
    State(portal): State<Shared>,
    member: Member,
    Path(Name { name }): Path<Name>,
    Query(wanted): Query<Wanted>,
) -> Outcome<impl IntoResponse> {
    let wanted = Wanted { follow: false, tail: None, ..wanted };
    let (Container { pod, name, .. }, log) =
        within_right(portal, &member, &member.site(&name).await?.0, &wanted).await?;
    let saved_as = format!("attachment; filename=\"{pod}-{name}.log\"");
    Ok((
        [("content-type", "text/plain; charset=utf-8")],
        [("content-disposition", saved_as)],
        Body::from_stream(plain(log)),
    ))
}

/// A progress bar draws over its own line.
pub(super) fn as_drawn(log: &str) -> String {
    let last = |line: &str| line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default().to_owned();
    log.split('\n').map(last).collect::<Vec<_>>().join("\n")
}

pub async fn page(
    State(portal): State<Shared>,
    member: Member,
    frame: Frame,
    Path(Name { name }): Path<Name>,
    Query(wanted): Query<Wanted>,
) -> Outcome<Markup> {
    let (t, (site, _)) = (frame.locale, member.site(&name).await?);
    let wanted = Wanted { follow: false, tail: Some(LAST_LINES), ..wanted };
    let ((container, log), mut bytes) = (within_right(portal, &member, &site, &wanted).await?, Vec::new());
    let keep_the_end = |piece: Vec<u8>| {
        bytes.extend(piece);
        bytes.drain(..bytes.len().saturating_sub(MOST_BYTES));
        std::future::ready(Ok(()))
    };
    let read = plain(log).try_for_each(keep_the_end).await;
    let here = member.site_link(&name, &path(&container));
    let stream = (!wanted.previous && !container.saved).then(|| here.replace("/logs?", "/logs/stream?"));
    let body = html! {
        div.heading {
            div {
                h1 { (t.log_of()) (container.name) }
                p.quiet { (container.pod) " · " @if container.saved { (t.its_pod_has_gone()) }
                    @else if wanted.previous { (t.before_its_last_restart()) } @else { (t.last_500_lines()) } }
            }
            div.actions {
                @if wanted.previous { a.button href=(here) { (t.current_log()) } }
                @else if container.restarts > 0 { a #previous .button href={ (here) "&previous=true" } { (t.logs_before_its_last_restart()) } }
                a #download .button href={ (here.replace("/logs?", "/logs/download?")) "&previous=" (wanted.previous) } { (t.download_all()) }
                a.button.unscripted href="" { (t.refresh()) }
                a.button href=(member.site_link(&name, "")) { (t.back_to()) (name) }
            }
        }
        @if let Err(error) = read { p.error { (error) } }
        p #unfollowed .hint.warning hidden { (t.no_more_is_coming_for_now()) }
        div.card.log tabindex="0" role="region" aria-label=(t.log()) { pre #log data-stream=[stream] { @if bytes.is_empty() { (t.nothing_yet()) } (as_drawn(&String::from_utf8_lossy(&bytes))) } }
    };
    Ok(frame.project_page(&name, &member, &body))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_progress_bar_shows_its_last_state() {
        assert_eq!(as_drawn("a\r\n\r 10%\r100%\nb\r"), "a\n100%\nb");
    }

    #[test]
    fn colour_codes_go_and_text_stays_however_the_log_is_cut() {
        let log = "\x1b[1;32m通過\x1b[0m\tok\n";
        for size in 1..=log.len() {
            let pieces =
                futures::stream::iter(log.as_bytes().chunks(size).map(|piece| Ok(Bytes::copy_from_slice(piece))));
            assert_eq!(futures::executor::block_on(plain(pieces).try_concat()).unwrap(), "通過\tok\n".as_bytes());
        }
    }
}
