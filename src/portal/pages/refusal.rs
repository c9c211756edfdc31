//! A refusal, as a page.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};

use super::{aside, layout::Frame};
use crate::portal::{headers::escaped, problem::Problem, words};

/// `sent` is the body of the request.
pub fn explain(problem: &Problem, frame: &Frame, sent: &[u8]) -> Response {
    let (t, (project, site)) = (frame.locale, frame.place());
    let entries: Vec<(String, String)> = serde_urlencoded::from_bytes(sent).unwrap_or_default();
    let typed = entries.iter().any(|(name, _)| name == "do").then_some(entries.as_slice());
    let start = if frame.has_credentials { "/sign-in?expired&" } else { "/sign-in?" };
    let sign_in = frame.link_back(start);
    let title = match problem.status {
        StatusCode::UNAUTHORIZED if sent.is_empty() && !frame.fits_a_sign_in() => {
            return aside::park(t, &format!("{start}back={}", escaped(aside::RESUME)));
        }
        StatusCode::UNAUTHORIZED if typed.is_none() => return Redirect::to(&sign_in).into_response(),
        StatusCode::UNAUTHORIZED => t.sign_in_expired_title(),
        StatusCode::FORBIDDEN => t.you_may_not_do_that(),
        StatusCode::NOT_FOUND => t.nothing_is_here(),
        StatusCode::TOO_MANY_REQUESTS => t.please_wait_a_moment(),
        _ => t.that_did_not_work(),
    };
    let body = html! {
        section.card.narrow {
            h1 { (title) }
            @if problem.status == StatusCode::UNAUTHORIZED {
                a #sign-in-again .button.primary href=(sign_in) target="_blank" { (t.sign_in_again()) }
            } @else {
                @if problem.faults.is_empty() && (problem.words.is_some() || problem.status != StatusCode::NOT_FOUND) { p { (words::problem(t, problem)) } }
                @for fault in &problem.faults { p { (words::line(t, &fault.message)) } }
                div #ways-on .actions {
                    @if let Some((project, site)) = project.zip(site).filter(|_| problem.status != StatusCode::NOT_FOUND) {
                        a.button href={ "/projects/" (project) "/sites/" (site) } { (t.back_to()) (site) }
                    }
                    @if let Some(project) = project { a.button href={ "/projects/" (project) } { (t.the_projects_sites()) } }
                    a.button href="/?all" { (t.your_projects()) }
                }
            }
            @if let Some(entries) = typed { (way_back(frame, entries)) }
        }
    };
    (problem.status, frame.error_page(title, &body)).into_response()
}

/// It shows the form again, and saves nothing.
fn way_back(frame: &Frame, entries: &[(String, String)]) -> Markup {
    let t = frame.locale;
    html! {
        form #typed method="post" {
            p.quiet { (t.what_you_typed_is_kept()) }
            @for (name, value) in entries.iter().filter(|(name, _)| name != "do") { input type="hidden" name=(name) value=(value); }
            input type="hidden" name="do" value="preview";
            button { (t.back_to_the_form()) }
        }
    }
}
