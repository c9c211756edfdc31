//! When and why a Site will stop, or why it did.

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use maud::{Markup, html};

use crate::client::SiteView;
use crate::core::api::{Site, State, StopCause};
use crate::core::domain::project::Warnings;
use crate::portal::words::Locale;
use crate::service::Member;

const MOST_WARNINGS: usize = 5;

impl Locale {
    /// It follows the Site's name.
    pub fn stop_warning(self, site: &Site) -> Option<String> {
        let timing = Some(site.timing()).filter(|timing| timing.stops_soon() && !site.is_stopped(Timestamp::now()))?;
        let (when, why) =
            (self.words_for_time_left(timing.next_stop_time.as_ref()?.0), self.cause(timing.next_stop_by?));
        Some(self.stops_when(&when, &why))
    }
}

/// It stands on each of a project's pages, since its member may be anywhere.
pub fn warnings(t: Locale, member: &Member) -> Markup {
    let mut sites = member.caller.service.sites.store.within(&member.project);
    sites.retain(|site| site.owner_name() == Some(member.caller.name()) && t.stop_warning(site).is_some());
    let (directory, now) = (&member.caller.service.directory, Timestamp::now());
    let project = directory.marks(&member.project);
    let end = Warnings::of(project.ends_at, now).due.and(project.ends_at);
    html! {
        @if project.has_ended(now) { p #ending .card.notice.bad { (t.the_project_has_ended()) } }
        @if let Some(end) = end { p #ending .card.notice.waiting { (t.the_project_ends(&t.words_for_time_left(end))) } }
        div #warnings role="alert" data-title=[(!sites.is_empty()).then(|| t.stops_soon())] {
            @for site in sites.iter().take(MOST_WARNINGS) {
                p.card.notice.bad { a href=(member.site_link(&site.name_any(), "")) { (site.name_any()) } (t.stop_warning(site).unwrap_or_default()) }
            }
        }
    }
}

/// Empty for a Site that only its member starts and stops.
pub fn timing(t: Locale, view: &SiteView) -> Markup {
    let stopped_by = view.stopped_by.filter(|&cause| cause != StopCause::Request && view.state == State::Stopped);

    html! {
        @if let Some((at, cause)) = view.next_stop_time.as_ref().zip(view.next_stop_by) { (t.stops_at(&t.time_left(at), cause)) }
        @if let Some(cause) = stopped_by { (t.stopped_by(cause)) }
        @if let Some(at) = view.next_start_time.as_ref().filter(|_| view.state == State::Stopped) { (t.starts_at(&t.time_left(at))) }
    }
}
