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
use crate::{
    api::Site,
    member::logs::{Container, Wanted},
    portal::{
        caller::{Member, Name},
        headers::escaped,
        problem::Outcome,
    },
};

const LAST_LINES: u32 = 500;
const MOST_BYTES: usize = 1 << 20;

fn path(Container { pod, name, .. }: &Container) -> String {
    format!("/logs?pod={}&container={}", escaped(pod), escaped(name))
}

pub fn link(member: &Member, site: &Site, it: &Container) -> Markup {
    html! { a id={ "log-" (it.pod) "-" (it.name) } href=(member.site_link(&site.name_any(), &path(it))) { (it.pod) " / " (it.name) } }
}

/// A page is no terminal, and would show colour codes as boxes.
fn plain(log: impl Stream<Item = std::io::Result<Bytes>>) -> impl Stream<Item = std::io::Result<Vec<u8>>> {
    let mut codes = StripBytes::new();
    log.map_ok(move |piece| codes.strip_next(&piece).flatten().copied().collect())
}

pub async fn stream(
    member: Member,
    Path(Name { name }): Path<Name>,
    Query(wanted): Query<Wanted>,
) -> Outcome<impl IntoResponse> {
    let wanted = Wanted { follow: true, tail: Some(LAST_LINES), ..wanted };
    let (_, log) = member.log(&member.site(&name).await?.0, &wanted).await?;
    Ok(([("content-type", "text/plain; charset=utf-8"), ("x-accel-buffering", "no")], Body::from_stream(plain(log))))
}

/// As far back as the node has kept it.
pub async fn download(
    member: Member,
    Path(Name { name }): Path<Name>,
    Query(wanted): Query<Wanted>,
) -> Outcome<impl IntoResponse> {
    let wanted = Wanted { follow: false, tail: None, ..wanted };
    let (Container { pod, name, .. }, log) = member.log(&member.site(&name).await?.0, &wanted).await?;
    let saved_as = format!("attachment; filename=\"{pod}-{name}.log\"");
    Ok((
        [("content-type", "text/plain; charset=utf-8")],
        [("content-disposition", saved_as)],
        Body::from_stream(plain(log)),
    ))
}

/// A progress bar draws over its own line.
fn as_drawn(log: &str) -> String {
    let last = |line: &str| line.trim_end_matches('\r').rsplit('\r').next().unwrap_or_default().to_owned();
    log.split('\n').map(last).collect::<Vec<_>>().join("\n")
}

pub async fn page(
    member: Member,
    frame: Frame,
    Path(Name { name }): Path<Name>,
    Query(wanted): Query<Wanted>,
) -> Outcome<Markup> {
    let (t, (site, _)) = (frame.locale, member.site(&name).await?);
    let wanted = Wanted { follow: false, tail: Some(LAST_LINES), ..wanted };
    let ((container, log), mut bytes) = (member.log(&site, &wanted).await?, Vec::new());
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
                h1 { (t.say("Log of ", "日誌：")) (container.name) }
                p.quiet { (container.pod) " · " @if container.saved { (t.say("its pod has gone, and this is as much as could be saved", "Pod 已不存在，以下為保存下來的結尾")) }
                    @else if wanted.previous { (t.say("before its last restart", "上次重新啟動之前")) } @else { (t.say("from its last 500 lines", "自最後 500 行起")) } }
            }
            div.actions {
                @if wanted.previous { a.button href=(here) { (t.say("Current log", "目前的日誌")) } }
                @else if container.restarts > 0 { a #previous .button href={ (here) "&previous=true" } { (t.say("Before its last restart", "上次重新啟動之前")) } }
                a #download .button href={ (here.replace("/logs?", "/logs/download?")) "&previous=" (wanted.previous) } { (t.say("Download all", "下載完整日誌")) }
                a.button.unscripted href="" { (t.say("Refresh", "重新整理")) }
                a.button href=(member.site_link(&name, "")) { (t.say("Back to ", "返回 ")) (name) }
            }
        }
        @if let Err(error) = read { p.error { (error) } }
        p #unfollowed .hint.warning hidden { (t.say("No more is coming for now: the container has ended, or cannot be reached.", "目前沒有新的內容：容器已結束或無法連線。")) }
        div.card.log tabindex="0" role="region" aria-label=(t.say("Log", "日誌")) { pre #log data-stream=[stream] { @if bytes.is_empty() { (t.say("Nothing yet.", "目前沒有內容。")) } (as_drawn(&String::from_utf8_lossy(&bytes))) } }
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
