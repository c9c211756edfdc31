//! The few pages that the portal also shows on an app's host, under `/.gsp/`.

use axum::{
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use maud::{DOCTYPE, Markup, html};

use super::{Locale, layout::head, words};
use crate::portal::problem::Problem;

/// It goes on to a link that `park` has left in the tab.
pub const RESUME: &str = "/.gsp/resume";

fn page(t: Locale, title: &str, body: &Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang=(t.tag()) {
            (head(title, "/.gsp", &["link.js"]))
            body { main #main .inner { section.card.narrow { h1 { (title) } (body) } } }
        }
    }
}

pub fn file(t: Locale, path: &str) -> Option<Response> {
    if path == RESUME {
        let onward = html! { a #resume .button href="/" { (t.say("Continue", "繼續")) } };
        return Some(page(t, t.say("Opening", "正在開啟"), &onward).into_response());
    }
    let (_, type_, text) = super::ASSETS.iter().find(|(name, ..)| Some(*name) == path.strip_prefix("/.gsp/"))?;
    Some(([(CONTENT_TYPE, *type_)], *text).into_response())
}

/// For a link that would not fit through a sign-in. `onward` must lead back to `RESUME`.
pub fn park(t: Locale, onward: &str) -> Response {
    let link = html! { a #park .button href=(onward) { (t.say("Continue", "繼續")) } };
    ([("refresh", format!("1;url={onward}"))], page(t, t.say("Opening", "正在開啟"), &link)).into_response()
}

pub fn signed_in(t: Locale) -> Markup {
    let words = t.say("Close this tab, and go on in the one where you were.", "請關閉這個分頁，回到原本的分頁繼續。");
    page(t, t.say("You are signed in again", "已重新登入"), &html! { p { (words) } })
}

fn to_portal(t: Locale, link: &str) -> Markup {
    html! { a #portal .button href=(link) { (t.say("Go to the portal", "前往入口網站")) } }
}

pub fn refusal(t: Locale, problem: &Problem, link: &str) -> Response {
    let body = html! { p { (words::problem(t, problem)) } (to_portal(t, link)) };
    page(t, t.say("This cannot be opened", "無法開啟"), &body).into_response()
}

pub fn not_answering(t: Locale, problem: &Problem, link: &str) -> Response {
    let body = html! {
        p { (t.say("It may still be starting. This page tries again by itself. If that goes on, look at the Site's log.", "它可能還在啟動，這個頁面會自動重試。若一直沒有回應，請查看服務的日誌。")) }
        p.quiet { (words::problem(t, problem)) }
        (to_portal(t, link))
    };
    ([("refresh", "3")], page(t, t.say("The app does not answer yet", "應用程式尚未回應"), &body)).into_response()
}
