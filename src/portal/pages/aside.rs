//! The few pages that the portal also shows on an app's host, under `/.gsp/`.

use axum::{
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use maud::{DOCTYPE, Markup, html};

use super::layout::head;
use crate::portal::{
    problem::Problem,
    words::{self, Locale},
};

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
        let onward = html! { a #resume .button href="/" { (t.go_on()) } };
        return Some(page(t, t.opening(), &onward).into_response());
    }
    let (_, type_, text) = super::ASSETS.iter().find(|(name, ..)| Some(*name) == path.strip_prefix("/.gsp/"))?;
    Some(([(CONTENT_TYPE, *type_)], *text).into_response())
}

/// For a link that would not fit through a sign-in. `onward` must lead back to `RESUME`.
pub fn park(t: Locale, onward: &str) -> Response {
    let link = html! { a #park .button href=(onward) { (t.go_on()) } };
    ([("refresh", format!("1;url={onward}"))], page(t, t.opening(), &link)).into_response()
}

pub fn signed_in(t: Locale) -> Markup {
    let words = t.close_this_tab();
    page(t, t.you_are_signed_in_again(), &html! { p { (words) } })
}

fn to_portal(t: Locale, link: &str) -> Markup {
    html! { a #portal .button href=(link) { (t.go_to_the_portal()) } }
}

pub fn refusal(t: Locale, problem: &Problem, link: &str) -> Response {
    let body = html! { p { (words::problem(t, problem)) } (to_portal(t, link)) };
    page(t, t.this_cannot_be_opened(), &body).into_response()
}

pub fn not_answering(t: Locale, problem: &Problem, link: &str) -> Response {
    let body = html! {
        p { (t.it_may_still_be_starting()) }
        p.quiet { (words::problem(t, problem)) }
        (to_portal(t, link))
    };
    ([("refresh", "3")], page(t, t.app_does_not_answer_yet(), &body)).into_response()
}
