//! Choosing a project.

use axum::{
    extract::Query,
    response::{IntoResponse, Redirect, Response},
};
use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, ResourceExt, api::ListParams};
use maud::html;
use serde::Deserialize;

use super::layout::{Frame, tile};
use crate::portal::problem::Outcome;
use crate::service::Caller;

/// Each costs an access review. Past this, people type their project's name.
const MOST_PROJECTS: u32 = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    project: String,
    all: Option<String>,
}

async fn projects_of(caller: &Caller) -> Outcome<Vec<String>> {
    let own = &caller.service.own;
    let names =
        match Api::<Namespace>::all(own.clone()).list_metadata(&ListParams::default().limit(MOST_PROJECTS)).await {
            Ok(page) if page.metadata.continue_.as_ref().is_none_or(String::is_empty) => {
                page.iter().map(ResourceExt::name_any).collect()
            }
            Ok(_) => Vec::new(),
            Err(_) => vec![own.default_namespace().to_owned()],
        };
    let names = names.into_iter().filter(|name: &String| !name.starts_with("kube-"));
    let reviews =
        stream::iter(names).map(|name| async { caller.may("list", &name).await.map(|may| may.then_some(name)) });
    Ok(reviews.buffered(16).try_collect::<Vec<_>>().await?.into_iter().flatten().collect())
}

pub async fn page(caller: Caller, frame: Frame, Query(fields): Query<Fields>) -> Outcome<Response> {
    let typed = Some(fields.project.trim()).filter(|typed| !typed.is_empty());
    let names =
        if let Some(typed) = typed { vec![crate::core::api::names::slug(typed)] } else { projects_of(&caller).await? };
    if let ([only], None) = (names.as_slice(), &fields.all) {
        return Ok(Redirect::to(&format!("/projects/{only}")).into_response());
    }
    let t = frame.locale;
    let body = html! {
        div.heading { h1 { (t.your_projects()) } }
        @if names.is_empty() {
            div #no-projects .card.empty {
                h2 { (t.no_project_is_listed_for_you()) }
                p { (t.if_you_know_your_projects_name()) }
                code { (caller.name()) }
            }
        }
        ul.cards {
            @for name in &names {
                li { a.card.choice href={ "/projects/" (name) } { (tile(name, name)) h2 { (name) } } }
            }
        }
        form.search action="/" {
            label for="project" { (t.open_project_by_name()) }
            div { input #project name="project" required autocapitalize="none"; button { (t.open()) } }
        }
    };
    Ok(frame.page(t.your_projects(), Some(&caller), &body).into_response())
}
