//! Choosing a project.

use axum::{
    extract::Query,
    response::{IntoResponse, Redirect, Response},
};
use maud::html;
use serde::Deserialize;

use super::layout::{Frame, tile};
use crate::portal::problem::Outcome;
use crate::service::Caller;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    project: String,
    all: Option<String>,
}

pub async fn page(caller: Caller, frame: Frame, Query(fields): Query<Fields>) -> Outcome<Response> {
    let typed = Some(fields.project.trim()).filter(|typed| !typed.is_empty());
    let names =
        if let Some(typed) = typed { vec![crate::core::api::names::slug(typed)] } else { caller.projects().await? };
    let is_admin = caller.is_platform_admin().await?;
    if let ([only], None) = (names.as_slice(), &fields.all) {
        return Ok(Redirect::to(&format!("/projects/{only}")).into_response());
    }
    let t = frame.locale;
    let body = html! {
        div.heading { h1 { (t.your_projects()) } @if is_admin { a #overview .button href="/overview" { (t.overview()) } } }
        @if names.is_empty() {
            div #no-projects .card.empty {
                h2 { (t.no_project_is_listed_for_you()) }
                p { (t.if_you_know_your_projects_name()) }
                code { (caller.name()) }
            }
        }
        ul.cards {
            @for name in &names {
                @let title = if typed.is_some() { name.clone() } else { caller.service.directory.title(name) };
                li { a.card.choice href={ "/projects/" (name) } { (tile(name, &title)) h2 { (title) } @if title != *name { p.quiet { (name) } } } }
            }
        }
        form.search action="/" {
            label for="project" { (t.open_project_by_name()) }
            div { input #project name="project" required autocapitalize="none"; button { (t.open()) } }
        }
    };
    Ok(frame.page(t.your_projects(), Some(&caller), &body).into_response())
}
