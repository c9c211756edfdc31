//! When and why a Site will stop, or why it did.

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use maud::{Markup, html};

use super::Locale;
use crate::{
    api::{State, StopCause},
    portal::{caller::Member, sites::SiteView},
};

const MOST_WARNINGS: usize = 5;

/// It stands on each of a project's pages, since its member may be anywhere.
pub fn warnings(t: Locale, member: &Member) -> Markup {
    let mut sites = member.caller.portal.sites.store.within(&member.project);
    sites.retain(|site| {
        site.timing().stops_soon()
            && site.owner_name() == Some(member.caller.name())
            && !site.is_stopped(Timestamp::now())
    });
    html! {
        div #warnings role="alert" data-title=[(!sites.is_empty()).then(|| t.say("Stops soon", "即將停止"))] {
            @for site in sites.iter().take(MOST_WARNINGS) {
                @if let Some((at, cause)) = site.timing().next_stop_time.as_ref().zip(site.timing().next_stop_by) {
                    p.card.notice.bad {
                        a href=(member.site_link(&site.name_any(), "")) { (site.name_any()) }
                        (t.say(" stops ", "：")) (t.time_left(&at.0.to_string())) (t.say(", ", "停止（")) (t.cause(cause))
                        (t.say(". Save your work.", "），請儲存您的工作。"))
                    }
                }
            }
        }
    }
}

/// Empty for a Site that only its member starts and stops.
pub fn timing(t: Locale, view: &SiteView) -> Markup {
    let stopped_by = view.stopped_by.filter(|&cause| cause != StopCause::Request && view.state == State::Stopped);

    html! {
        @if let Some((at, cause)) = view.next_stop_time.as_ref().zip(view.next_stop_by) {
            (t.say("Stops ", "")) (t.time_left(at)) (t.say(", ", "停止（")) (t.cause(cause)) (t.say(".", "）。"))
        }
        @if let Some(cause) = stopped_by { (t.say("Stopped ", "已停止（")) (t.cause(cause)) (t.say(". ", "）。")) }
        @if let Some(at) = view.next_start_time.as_ref().filter(|_| view.state == State::Stopped) {
            (t.say("Starts ", "")) (t.time_left(at)) (t.say(".", "啟動。"))
        }
    }
}
