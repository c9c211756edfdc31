//! The pools, their queues and their reservations as pictures, for the platform's admins and for a project's.

use std::{cmp::Reverse, sync::Arc};

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use maud::{Markup, html};

use super::layout::{Frame, short_name};
use crate::client::PoolView;
use crate::core::api::{ProjectUse, QueueSpec, ReservedPeriod, Site};
use crate::portal::{problem::Outcome, words::Locale};
use crate::service::{
    Caller, Member,
    overview::{Listed, Overview},
};

const MOST_PROJECTS: usize = 20;
const MOST_RESERVATIONS: usize = 20;
const HUES: usize = 6;

pub async fn cluster_page(caller: Caller, frame: Frame) -> Outcome<Markup> {
    let picture = Picture { t: frame.locale, project: None, queue: QueueSpec::default() };
    Ok(frame.cluster_page(frame.locale.overview(), &caller, &picture.render(&caller.overview().await?)))
}

pub async fn page(member: Member, frame: Frame) -> Outcome<Markup> {
    let overview = member.overview().await?;
    let picture = Picture { t: frame.locale, project: Some(&member.project), queue: member.own_queue().await };
    Ok(frame.project_page(frame.locale.overview(), &member, &picture.render(&overview)))
}

struct Picture<'a> {
    t: Locale,
    /// Nothing for the whole cluster.
    project: Option<&'a str>,
    queue: QueueSpec,
}

/// Its parts are drawn in the units of `whole`. The figures always stand beside it, so a screen reader passes over it.
fn strip(whole: impl std::fmt::Display, parts: &Markup) -> Markup {
    html! { svg.strip viewBox={ "0 0 " (whole) " 10" } preserveAspectRatio="none" aria-hidden="true" { (parts) } }
}

fn part(class: &str, from: impl std::fmt::Display, width: impl std::fmt::Display) -> Markup {
    html! { rect class=(class) x=(from) width=(width) height="10" {} }
}

fn rule(class: &str, at: i64) -> Markup {
    html! { line class=(class) x1=(at) x2=(at) y2="10" vector-effect="non-scaling-stroke" {} }
}

impl Picture<'_> {
    fn render(&self, Overview { pools, holders, idle, waiting }: &Overview) -> Markup {
        let (t, now) = (self.t, Timestamp::now());
        let most = holders.first.first().map_or(1.0, |it| it.gpus);
        let waited = |site: &Site| site.waits_since().map_or(0, |since| now.duration_since(since).as_secs().max(1));
        let (longest, idlest) =
            (waiting.first.first().map_or(1, |it| waited(it)), idle.first.first().map_or(1, |it| it.idle_gpus()));
        html! {
            div.heading { h1 { (t.overview()) } }
            @if pools.is_empty() { p.card.quiet { (t.there_is_no_pool()) } }
            @for pool in pools { (self.pool(pool)) }
            div.gauges.wide {
                (self.card("holders", t.who_holds_gpus(), holders, |it| html! {
                    div.axis { span { (it.owner.as_deref().map_or("—", short_name)) @if self.project.is_none() { " " span.quiet { (it.project) } } } span { (it.gpus) } }
                    (strip(most, &part("held", 0, it.gpus)))
                }))
                (self.card("waiting", t.longest_waits(), waiting, |site| html! {
                    div.axis { (self.link(site)) span { (site.gpus().decimal()) " GPU" } }
                    (strip(longest, &part("wanted", 0, waited(site))))
                    small { (t.asked()) (t.ago(&site.waits_since().unwrap_or(now).to_string())) (self.expected(site)) }
                }))
                (self.card("idle", t.held_and_idle(), idle, |site| html! {
                    div.axis { (self.link(site)) span { (site.idle_gpus()) " / " (site.gpus().decimal()) } }
                    (strip(idlest, &part("unused", 0, site.idle_gpus())))
                    small { (site.owner_name().map_or("—", short_name)) }
                }))
            }
        }
    }

    fn card<T>(
        &self,
        id: &str,
        title: &str,
        Listed { first, count }: &Listed<T>,
        row: impl Fn(&T) -> Markup,
    ) -> Markup {
        html! { section.card id=(id) {
            h2 { (title) " " span.quiet { "(" (count) ")" } }
            @if first.is_empty() { p.quiet { @if id == "idle" { (self.t.none_or_not_measured()) } @else { (self.t.nobody()) } } }
            @else { ul.links { @for it in first { li { (row(it)) } } } }
        } }
    }

    fn link(&self, site: &Arc<Site>) -> Markup {
        let (project, name) = (site.namespace().unwrap_or_default(), site.name_any());
        html! { a href={ "/projects/" (project) "/sites/" (name) } { @if self.project.is_none() { (project) "/" } (name) } }
    }

    fn expected(&self, site: &Site) -> Markup {
        let place = self.queue.places.iter().find(|place| Some(&place.site) == site.metadata.name.as_ref());
        html! { @if let Some(at) = place.and_then(|place| place.expected_start_time.as_ref()) {
            " · " (self.t.expected_to_start()) (self.t.time_left(&at.0.to_string())) (self.t.after_expected_time())
        } }
    }

    fn pool(&self, pool: &PoolView) -> Markup {
        let t = self.t;
        let mut shown: Vec<_> = pool
            .projects
            .iter()
            .filter(|it| self.project.map_or(it.guaranteed + it.held + it.waiting > 0, |own| it.name == own))
            .collect();
        shown.sort_by_key(|it| Reverse((it.held, it.waiting, it.guaranteed)));
        let unshown = shown.split_off(shown.len().min(MOST_PROJECTS)).len();
        let starts = shown.iter().scan(0, |sum, it| Some(std::mem::replace(sum, *sum + it.held)));
        let (own, idle) =
            (shown.iter().map(|it| it.held).sum::<i64>(), pool.projects.iter().map(|it| it.idle).sum::<i64>());
        let scale = shown.iter().map(|it| it.guaranteed.max(it.held + it.waiting)).fold(1, i64::max);
        html! {
            section.card.pool id={ "pool-" (pool.name) } {
                div.heading.tight { h2 { (pool.name) } p.quiet { (t.pool_figures(&pool.held, &pool.capacity, &pool.waiting, &idle)) } }
                @if let Some(trouble) = &pool.trouble { p.hint.warning lang="en" { (trouble) } }
                div.whole { (strip(pool.capacity.max(pool.held).max(1), &html! {
                    @for (at, (it, from)) in shown.iter().zip(starts).enumerate() { (part(&format!("hued hue-{}", at % HUES), from, it.held)) }
                    (part("others", own, pool.held - own))
                })) }
                ul.shares { @for (at, it) in shown.iter().enumerate() { li class={ "hue-" (at % HUES) } { (self.share(it, scale)) } } }
                small { (t.how_to_read_shares()) @if unshown > 0 { " " (t.more_projects(&unshown)) } }
                @if !pool.reservations.is_empty() { (self.week(pool)) }
            }
        }
    }

    fn share(&self, it: &ProjectUse, scale: i64) -> Markup {
        html! {
            @if self.project.is_none() { a href={ "/projects/" (it.name) "/overview" } { (it.name) } } @else { span { (it.name) } }
            (strip(scale, &html! { (part("hued", 0, it.held)) (part("hued faint", it.held, it.waiting)) @if it.guaranteed > 0 { (rule("guarantee", it.guaranteed)) } }))
            small { (self.t.share_figures(&it.held, &it.guaranteed, &it.waiting)) }
        }
    }

    fn week(&self, pool: &PoolView) -> Markup {
        let (t, now, mut all) = (self.t, Timestamp::now(), Vec::<Vec<&ReservedPeriod>>::new());
        for period in &pool.reservations {
            match all.iter_mut().find(|periods| periods[0].name == period.name) {
                Some(periods) => periods.push(period),
                None => all.push(vec![period]),
            }
        }
        let after = |at: Timestamp| at.duration_since(now).as_secs().max(0);
        // An hour would be too thin to see on a phone.
        let block = |it: &ReservedPeriod| {
            part(
                if it.lacking > 0 { "lacking" } else { "held" },
                after(it.from.0),
                (after(it.until.0) - after(it.from.0)).max(7200),
            )
        };
        html! {
            h3 { (t.reservations_this_week()) }
            ul.shares { @for periods in all.iter().take(MOST_RESERVATIONS) { li {
                @let (first, lacking) = (periods[0], periods.iter().map(|it| it.lacking).max().unwrap_or(0));
                span { @if self.project.is_none_or(|own| own == first.project) { (first.project) } @else { (t.another_project()) } }
                (strip(PoolView::WEEK, &html! { @for day in 1..7 { (rule("day", day * 86400)) } @for it in periods { (block(it)) } }))
                small {
                    (first.gpus) " GPU · "
                    @if first.from.0 <= now { (t.under_way()) } @else { (t.time_left(&first.from.0.to_string())) }
                    @if lacking > 0 { span.error { (t.cannot_be_had(&lacking)) } }
                }
            } } }
            small { (t.how_to_read_the_week()) }
        }
    }
}
