//! The project's Sites, a page at a time, and the stream that tells a page when to look again.

use std::{collections::BTreeSet, convert::Infallible, sync::Arc};

use axum::{
    extract::Query,
    response::{
        IntoResponse, Sse,
        sse::{Event, KeepAlive},
    },
};
use futures::{StreamExt, stream};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    filter::Filter,
    layout::{Frame, short_name, stale_notice},
    timing::timing,
};
use crate::client::SiteView;
use crate::core::api::{IncidentCause, Site};
use crate::portal::{
    problem::Outcome,
    words::{self, Locale},
};
use crate::service::{ColumnReader, Member, headline::Headline};

/// Each may cost a request, for its columns.
const ROWS: usize = 25;

#[derive(Deserialize)]
pub struct Watched {
    site: Option<String>,
    whose: Option<String>,
}

pub async fn changes(member: Member, Query(Watched { site, whose }): Query<Watched>) -> Outcome<impl IntoResponse> {
    let owner = whose.filter(|whose| whose == "mine").map(|_| member.caller.name().to_owned());
    let changes = member.review("watch").await?.changes(site, owner).await?;
    // A browser then comes back at once, and not after the three seconds that it would wait.
    let first = stream::iter([Event::default().retry(std::time::Duration::from_millis(500))]);
    let told =
        first.chain(changes.ready_chunks(256).map(|_| Event::default().data("changed"))).map(Ok::<_, Infallible>);
    Ok(([("x-accel-buffering", "no")], Sse::new(told).keep_alive(KeepAlive::default())))
}

pub async fn page(member: Member, frame: Frame, Query(mut filter): Query<Filter>) -> Outcome<Markup> {
    let (t, reviewed) = (frame.locale, member.review("list").await?);
    let (all, solutions, is_admin) =
        tokio::try_join!(reviewed.sites(), reviewed.solutions(), member.caller.may("act-as", &member.project))?;
    let own = all.iter().filter(|site| site.owner_name() == Some(member.caller.name())).count();
    if filter.whose.is_empty() {
        // A teacher who has none of their own has come for the class's.
        filter.whose = if is_admin && own == 0 { "all" } else { "mine" }.into();
    }
    let found = filter.apply(&all, &member, &solutions);
    filter.page = filter.page.min(found.len().saturating_sub(1) / ROWS);
    let sites = found.chunks(ROWS).nth(filter.page).unwrap_or_default();
    let reader = ColumnReader::new(&reviewed.service.own);
    let views: Vec<_> = sites.iter().map(|site| reviewed.view_with(&reader, site, t.tag())).collect();
    let views: Vec<_> = stream::iter(views).buffered(8).collect().await;
    let title_of = |name: &str| {
        solutions.iter().find(|it| it.name == name).map_or(name.to_owned(), |it| it.words(t.tag())[0].clone())
    };
    let templates: BTreeSet<_> = all.iter().map(|site| site.spec.template_ref.name.as_str()).collect();
    let templates: Vec<_> = templates.into_iter().map(|name| (name, title_of(name))).collect();
    let title = if filter.is_mine() { t.my_sites() } else { t.everyones_sites() };
    let budgets = reviewed.budgets_of(Some(member.caller.name()), None).await;
    let list = List { t, member: &member, filter: &filter, templates: &templates, is_admin, found: found.len() };
    let body = html! {
        div.heading {
            h1 { (title) }
            a.button.primary href=(member.link("/catalog")) { (t.new_site()) }
        }
        (stale_notice(t))
        (super::budget::card(t, &budgets))
        @if filter.narrows() || found.len() > 1 { (filter.form(t, &templates)) }
        div #live data-whose=(filter.whose) data-changes=(member.link(&format!("/changes?whose={}", if filter.is_mine() { "mine" } else { "all" }))) {
            @if all.len() > own { nav.tabs aria-label=(t.whose()) {
                a #mine href=(member.link("?whose=mine")) aria-current=[filter.is_mine().then_some("true")] { (t.mine()) " (" (own) ")" }
                a #everyones href=(member.link("?whose=all")) aria-current=[(!filter.is_mine()).then_some("true")] { (t.everyones()) " (" (all.len()) ")" }
            } }
            @if sites.is_empty() { (list.empty()) } @else { (list.table(sites, &views)) }
        }
    };
    Ok(frame.project_page(title, &member, &body))
}

struct List<'a> {
    t: Locale,
    member: &'a Member,
    filter: &'a Filter,
    templates: &'a [(&'a str, String)],
    is_admin: bool,
    found: usize,
}

impl List<'_> {
    fn empty(&self) -> Markup {
        let Self { t, member, filter, .. } = *self;
        html! {
            div.card.empty role="status" {
                @if filter.narrows() {
                    h2 { (t.no_site_matches()) }
                    p { a href=(member.link(if filter.is_mine() { "?whose=mine" } else { "?whose=all" })) { (t.clear_the_search()) } }
                } @else {
                    h2 { (t.no_sites_yet()) }
                    p { (t.site_is_one_running_service()) }
                    a #browse .button href=(member.link("/catalog")) { (t.browse_the_catalog()) }
                }
            }
        }
    }

    fn table(&self, sites: &[Arc<Site>], views: &[SiteView]) -> Markup {
        let Self { t, member, filter, is_admin, found, .. } = *self;
        let (first, last) = (filter.page * ROWS + 1, filter.page * ROWS + sites.len());
        html! {
            form #list .card.flush method="post" action=(filter.link(member, filter.page)) {
                @if is_admin { div.selection {
                    label.tick { input #all type="checkbox" name="all"; (t.all_found(&found)) }
                    span #ticked .quiet role="status" data-words=(t.ticked()) {}
                        button #start name="state" value="Running" { (t.start()) }
                    button #stop name="state" value="Stopped" { (t.stop()) }
                } }
                table.sites {
                    thead { tr {
                        @for label in [t.site(), t.state(), t.owner(), t.created()] { th scope="col" { (label) } }
                    } }
                    tbody { @for (site, view) in sites.iter().zip(views) { (self.row(site, view)) } }
                }
                @if found > ROWS { nav.pages aria-label=(t.pages()) {
                    span #range { (t.first_to_last_of_found(&first, &last, &found)) }
                    @if first > 1 { a #previous .button href=(filter.link(member, filter.page - 1)) { (t.previous()) } }
                    @if last < found { a #next .button href=(filter.link(member, filter.page + 1)) { (t.next()) } }
                } }
            }
        }
    }

    fn row(&self, site: &Site, view: &SiteView) -> Markup {
        let (t, uid) = (self.t, site.uid().unwrap_or_default());
        let title = self.templates.iter().find(|(name, _)| *name == view.solution).map(|(_, title)| title);
        html! {
            tr id={ "row-" (uid) } {
                th scope="row" { div.named {
                    @if self.is_admin { label.tick { input id={ "tick-" (view.name) } type="checkbox" name="site" value=(uid) aria-label=(view.name); } }
                    div {
                        a id={ "site-" (view.name) } href=(self.member.site_link(&view.name, "")) { (view.name) }
                        small {
                            (title.unwrap_or(&view.solution))
                            @for column in view.columns.iter().filter(|it| !it.value.is_empty() && it.value != view.name) { " · " (column.label) " " (column.value) }
                        }
                    }
                } }
                td { (words::badge(t, Headline::of(site, Timestamp::now()))) small { (timing(t, view)) }
                    @if let Some(incident) = site.last_incident().filter(|it| it.cause != IncidentCause::Exited) { small { (words::incident(t, incident)) } }
                    @if let Some(version) = &view.available_version { small { (t.version_waits(&version)) } } }
                td.owner title=[&view.owner] { (view.owner.as_deref().map_or("—", short_name)) }
                td.created { (t.ago(view.created_at.as_deref().unwrap_or_default())) }
            }
        }
    }
}
