//! The project's Sites, and the stream that tells a page when to look again.

use std::convert::Infallible;

use axum::response::{
    IntoResponse, Sse,
    sse::{Event, KeepAlive},
};
use futures::StreamExt;
use indexmap::IndexMap;
use kube::api::WatchParams;
use maud::{Markup, html};

use super::{
    layout::{Frame, short_name, tile},
    timing::timing,
};
use crate::portal::{caller::Member, problem::Outcome, sites::SiteView};

/// The browser then connects again, which checks its token anew and refreshes ages and columns.
const STREAM_SECONDS: u32 = 30;

pub async fn changes(member: Member) -> Outcome<impl IntoResponse> {
    member.review("watch").await?;
    let events = member.sites().watch_metadata(&WatchParams::default().timeout(STREAM_SECONDS), "0").await?;
    let told = events
        .take_while(|event| std::future::ready(event.is_ok()))
        .map(|_| Ok::<_, Infallible>(Event::default().data("changed")));
    Ok(([("x-accel-buffering", "no")], Sse::new(told).keep_alive(KeepAlive::default())))
}

pub async fn page(member: Member, frame: Frame) -> Outcome<Markup> {
    let t = frame.locale;
    let mut by_template = IndexMap::<_, Vec<SiteView>>::new();
    for site in member.views(t.tag()).await? {
        by_template.entry(site.solution.clone()).or_default().push(site);
    }
    let solutions = member.review("list").await?.solutions().await?;
    let title_of = |name: &String| {
        solutions
            .iter()
            .find(|solution| solution.name == *name)
            .map_or(name.clone(), |solution| solution.words(t.tag())[0].clone())
    };
    let body = html! {
        div.heading {
            h1 { (t.say("Sites", "我的服務")) }
            a.button.primary href=(member.link("/catalog")) { (t.say("New Site", "建立服務")) }
        }
        div #live data-changes=(member.link("/changes")) {
            @for (template, sites) in &by_template {
                section.card.flush {
                    h2.titled { (tile(template, &title_of(template))) (title_of(template)) }
                    (table(&frame, &member, sites))
                }
            }
            @if by_template.is_empty() {
                div.card.empty {
                    h2 { (t.say("No Sites yet", "還沒有任何服務")) }
                    p { (t.say("A Site is one running service, such as a notebook or a database.", "從服務目錄啟動筆記本、資料庫等服務後，會顯示在這裡。")) }
                    a #browse .button href=(member.link("/catalog")) { (t.say("Browse the catalog", "瀏覽服務目錄")) }
                }
            }
        }
    };
    Ok(frame.project_page(t.say("Sites", "我的服務"), &member, &body))
}

/// Each cell names its column, for a narrow screen that stacks them.
fn table(frame: &Frame, member: &Member, sites: &[SiteView]) -> Markup {
    let t = frame.locale;
    let own: IndexMap<_, _> =
        sites.iter().flat_map(|site| &site.columns).map(|column| (&column.key, column.label.as_str())).collect();
    let [name, phase, owner, created] =
        t.say(["Site", "State", "Owner", "Created"], ["服務", "狀態", "擁有者", "建立時間"]);
    html! {
        table.stacking.sites {
            thead { tr { @for label in [name, phase].iter().chain(own.values()).chain(&[owner, created]) { th scope="col" { (label) } } } }
            tbody { @for site in sites {
                tr {
                    th scope="row" { a id={ "site-" (site.name) } href=(member.site_link(&site.name, "")) { (site.name) } }
                    td data-label=(phase) { (t.badge(&site.phase)) small { (timing(t, site)) } }
                    @for (key, label) in &own {
                        td data-label=(label) { @for column in site.columns.iter().filter(|column| column.key == **key) { (column.value) } }
                    }
                    td data-label=(owner) title=[&site.owner] { (site.owner.as_deref().map_or("—", short_name)) }
                    td data-label=(created) { (t.ago(site.created_at.as_deref().unwrap_or_default())) }
                }
            } }
        }
    }
}
