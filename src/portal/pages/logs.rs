//! The logs of a Site's pods, with the caller's own rights.

use axum::extract::{Path, Query};
use k8s_openapi::api::core::v1::Pod;
use kube::{
    Api, ResourceExt,
    api::{ListParams, LogParams},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{Frame, escaped};
use crate::{
    api::{Entry, Site},
    kinds::workload_of,
    portal::{
        caller::{Member, Name},
        problem::{Outcome, Problem},
    },
};

const LAST_LINES: i64 = 500;
const MOST_BYTES: i64 = 1 << 20;

#[derive(Deserialize)]
pub struct Source {
    pod: String,
    container: String,
}

fn pods(member: &Member) -> Api<Pod> {
    Api::namespaced(member.caller.client.clone(), &member.project)
}

async fn sources(member: &Member, site: &Site) -> Outcome<Vec<Source>> {
    let is_its = |pod: &Pod| {
        let (_, kind, name) = workload_of(&pod.metadata);
        site.status.iter().flat_map(|status| &status.resources).any(|Entry { id, .. }| {
            // What stands between an object and its pods is named after the object, as a CronJob's Jobs are.
            let is_named_after =
                name.strip_prefix(&id.name).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
            (id.kind == kind && id.name == name)
                || (is_named_after && (id.kind == "CronJob" || id.group().contains('.')))
        })
    };
    let mut sources = Vec::new();
    for pod in pods(member).list(&ListParams::default()).await?.into_iter().filter(is_its) {
        let containers =
            pod.spec.iter().flat_map(|spec| spec.containers.iter().chain(spec.init_containers.iter().flatten()));
        sources.extend(containers.map(|container| Source { pod: pod.name_any(), container: container.name.clone() }));
    }
    Ok(sources)
}

/// None unless the caller may read them.
pub async fn links(member: &Member, site: &Site) -> Vec<Markup> {
    if !member.caller.may_on("get", &member.project, ("", "pods", Some("log"))).await.unwrap_or(false) {
        return Vec::new();
    }
    let link = |Source { pod, container }: Source| {
        let query = format!("/logs?pod={}&container={}", escaped(&pod), escaped(&container));
        html! { a id={ "log-" (pod) "-" (container) } href=(member.site_link(&site.name_any(), &query)) { (pod) " / " (container) } }
    };
    sources(member, site).await.into_iter().flatten().map(link).collect()
}

pub async fn page(
    member: Member,
    frame: Frame,
    Path(Name { name }): Path<Name>,
    Query(wanted): Query<Source>,
) -> Outcome<Markup> {
    let (t, (site, _)) = (frame.locale, member.site(&name).await?);
    let mut sources = sources(&member, &site).await?.into_iter();
    let Source { pod, container } = (sources
        .find(|source| source.pod == wanted.pod && source.container == wanted.container))
    .ok_or_else(|| Problem::not_found("such container in this Site"))?;
    let asked = LogParams {
        container: Some(container.clone()),
        tail_lines: Some(LAST_LINES),
        limit_bytes: Some(MOST_BYTES),
        ..LogParams::default()
    };
    let mut bytes = Vec::new();
    let read =
        futures::AsyncReadExt::read_to_end(&mut Box::pin(pods(&member).log_stream(&pod, &asked).await?), &mut bytes)
            .await;
    let body = html! {
        div.heading {
            div { h1 { (t.say("Log of ", "日誌：")) (container) } p.quiet { (pod) " · " (t.say("the last 500 lines", "最後 500 行")) } }
            div.actions {
                a.button href="" { (t.say("Refresh", "重新整理")) }
                a.button href=(member.site_link(&name, "")) { (t.say("Back to ", "返回 ")) (name) }
            }
        }
        @if let Err(error) = read { p.error { (error) } }
        pre #log .card tabindex="0" { @if bytes.is_empty() { (t.say("Nothing yet.", "目前沒有內容。")) } (String::from_utf8_lossy(&bytes)) }
    };
    Ok(frame.project_page(&name, &member, &body))
}
