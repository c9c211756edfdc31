//! The pages. The server renders them, and each works without its script, which only keeps them fresh.

mod actions;
pub mod aside;
mod bill;
mod budget;
mod catalog;
mod deletion;
mod edits;
mod entries;
mod fields;
mod filter;
mod form;
mod kept;
mod laptop;
mod layout;
mod list;

mod logs;
mod members;
mod notices;
mod open;
mod opt_out;
mod overview;
mod progress;
mod projects;
mod queue;
mod refusal;
mod reveal;
mod schedule;
mod sign_in;
mod sign_out;
mod site;
mod summary;
mod terminal;
mod timing;
mod usage;
mod work;

use axum::{
    Router,
    http::{StatusCode, Uri, header::CONTENT_TYPE},
    routing::{get, post},
};
pub use layout::Frame;

pub use refusal::explain;

use super::{Shared, auth::oidc, words::locale};
use crate::client::accounts::CODE_PAGE;

const ASSETS: [(&str, &str, &str); 9] = [
    ("portal.css", "text/css; charset=utf-8", include_str!("../assets/portal.css")),
    ("portal.js", "text/javascript; charset=utf-8", include_str!("../assets/portal.js")),
    ("live.js", "text/javascript; charset=utf-8", include_str!("../assets/live.js")),
    ("form.js", "text/javascript; charset=utf-8", include_str!("../assets/form.js")),
    ("list.js", "text/javascript; charset=utf-8", include_str!("../assets/list.js")),
    ("link.js", "text/javascript; charset=utf-8", include_str!("../assets/link.js")),
    ("tab.js", "text/javascript; charset=utf-8", include_str!("../assets/tab.js")),
    ("terminal.js", "text/javascript; charset=utf-8", include_str!("../assets/terminal.js")),
    ("icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
];

pub fn routes() -> Router<Shared> {
    let pages = Router::new()
        .route("/", get(projects::page))
        .route("/sign-in", get(sign_in::page).post(sign_in::with_token))
        .route("/sign-in/provider", get(sign_in::go_to_provider))
        .route(oidc::CALLBACK, get(sign_in::come_back))
        .route("/sign-out", get(sign_out::question).post(sign_out::sign_out))
        .route(
            "/.gsp/{name}",
            get(async |frame: Frame, uri: Uri| aside::file(frame.locale, uri.path()).ok_or(StatusCode::NOT_FOUND)),
        )
        .route("/open", get(open::hand_over))
        .route("/language", get(locale::choose))
        .route("/laptop", get(laptop::page))
        .route(CODE_PAGE, get(laptop::code_page))
        .route("/assets/xterm/{name}", get(terminal::library))
        .route("/notices", get(opt_out::page).post(opt_out::switch))
        .route("/overview", get(overview::cluster_page))
        .route("/bill", get(bill::cluster_page))
        .route("/bill.csv", get(bill::cluster_csv))
        .route("/projects/{project}/overview", get(overview::page))
        .route("/projects/{project}/bill", get(bill::page))
        .route("/projects/{project}/bill.csv", get(bill::csv))
        .route("/projects/{project}/budgets", get(budget::page).post(budget::grant))
        .route("/projects/{project}", get(list::page).post(actions::on_many))
        .route("/projects/{project}/changes", get(list::changes))
        .route("/projects/{project}/kept", get(kept::page))
        .route("/projects/{project}/kept/{name}", get(kept::confirmation).post(kept::remove))
        .route("/projects/{project}/members", get(members::page).post(members::add))
        .route("/projects/{project}/members/remove", get(members::confirmation).post(members::remove))
        .route("/projects/{project}/usage", get(usage::page))
        .route("/projects/{project}/usage.csv", get(usage::csv))
        .route("/projects/{project}/catalog", get(catalog::page))
        .route("/projects/{project}/catalog/{name}", get(form::create).post(form::create))
        .route("/projects/{project}/sites/{name}", get(site::page).post(actions::on_one))
        .route("/projects/{project}/sites/{name}/edit", get(form::edit).post(form::edit))
        .route("/projects/{project}/sites/{name}/delete", get(deletion::page).post(deletion::delete))
        .route("/projects/{project}/sites/{name}/schedule", get(schedule::page).post(schedule::page))
        .route("/projects/{project}/sites/{name}/share", post(open::share))
        .route("/projects/{project}/sites/{name}/reveal", post(reveal::page))
        .route("/projects/{project}/sites/{name}/terminal", get(terminal::page))
        .route("/projects/{project}/sites/{name}/logs", get(logs::page))
        .route("/projects/{project}/sites/{name}/logs/download", get(logs::download))
        .route("/projects/{project}/sites/{name}/logs/stream", get(logs::stream));
    ASSETS.into_iter().fold(pages, |pages, (name, type_, text)| {
        pages.route(&format!("/assets/{name}"), get(([(CONTENT_TYPE, type_)], text)))
    })
}
