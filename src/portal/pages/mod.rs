//! The pages. The server renders them, and each works without its script, which only keeps them fresh.

mod catalog;
mod deletion;
mod entries;
mod fields;
mod form;
mod layout;
mod list;
mod locale;
mod logs;
mod session;
mod site;
mod summary;
mod timing;
mod usage;

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri, header::CONTENT_TYPE},
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
pub use locale::Locale;
use maud::html;

use super::{Shared, problem::Problem};
use layout::Frame;

const ASSETS: [(&str, &str, &str); 3] = [
    ("/assets/portal.css", "text/css; charset=utf-8", include_str!("../assets/portal.css")),
    ("/assets/portal.js", "text/javascript; charset=utf-8", include_str!("../assets/portal.js")),
    ("/assets/icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

pub fn routes() -> Router<Shared> {
    let pages = Router::new()
        .route("/", get(session::projects))
        .route("/sign-in", get(session::sign_in_page).post(session::sign_in))
        .route("/sign-out", post(session::sign_out))
        .route("/language", get(session::set_language))
        .route("/projects/{project}", get(list::page))
        .route("/projects/{project}/changes", get(list::changes))
        .route("/projects/{project}/usage", get(usage::page))
        .route("/projects/{project}/usage.csv", get(usage::csv))
        .route("/projects/{project}/catalog", get(catalog::page))
        .route("/projects/{project}/catalog/{name}", get(form::create).post(form::create))
        .route("/projects/{project}/sites/{name}", get(site::page).post(site::set_state))
        .route("/projects/{project}/sites/{name}/edit", get(form::edit).post(form::edit))
        .route("/projects/{project}/sites/{name}/delete", get(deletion::page).post(deletion::delete))
        .route("/projects/{project}/sites/{name}/logs", get(logs::page));
    ASSETS.into_iter().fold(pages, |pages, (path, type_, text)| pages.route(path, get(([(CONTENT_TYPE, type_)], text))))
}

/// A refusal, as a page.
pub fn explain(problem: &Problem, uri: &Uri, headers: &HeaderMap) -> Response {
    let frame = Frame::of(uri, headers);
    let t = frame.locale;
    let title = match problem.status {
        StatusCode::UNAUTHORIZED => return Redirect::to(&frame.link_back("/sign-in?")).into_response(),
        StatusCode::FORBIDDEN => t.say("You may not do that", "您沒有這項權限"),
        StatusCode::NOT_FOUND => t.say("Nothing is here", "找不到這個項目"),
        _ => t.say("That did not work", "操作未完成"),
    };
    let body = html! {
        section.card.narrow {
            h1 { (title) }
            p lang="en" { (problem.message) }
            @for fault in &problem.faults { p lang="en" { (fault.message) } }
            a.button href="/" { (t.say("Go to your projects", "前往我的專案")) }
        }
    };
    (problem.status, frame.page(title, None, &body)).into_response()
}
